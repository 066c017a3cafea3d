//! What loading needs of a world's owners and hooks.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::error::Error;

use crate::component::Loading;
use crate::entity::Entity;
use crate::raw::tables::Tables;
use crate::registry::Schema;
use crate::support::on_unwind;
use crate::world::World;
use crate::world::change::{Happening, Hooks};

/// The index of a component, its holder, and why its owner refuses it.
type Refusal = (usize, Entity, Box<dyn Error + Send + Sync>);

impl<S: Schema> World<S> {
    pub(crate) fn has_hooks(&self) -> bool {
        self.hooks.exist()
    }

    /// Lets each owner mend and then check a file's components, which stand in for the world's own
    /// meanwhile. No hook hears of it.
    pub(crate) fn show_to_owners(
        &mut self,
        staged: &mut Tables<S>,
        loading: Loading,
    ) -> Result<(), Refusal> {
        type Exchange<'a, S> = (&'a mut World<S>, &'a mut Tables<S>, Hooks<S>);

        let exchange = |(world, staged, hooks): &mut Exchange<'_, S>| {
            world.tables.swap_contents(staged);
            core::mem::swap(&mut world.hooks, hooks);
            world.victims.clear();
        };
        let consult = |world: &mut Self| {
            let owners = || {
                world
                    .components
                    .iter()
                    .enumerate()
                    .filter_map(|(at, info)| Some((at, info.owner.as_ref()?)))
            };
            let owners: Vec<_> = owners().collect();
            owners.iter().for_each(|(_, owner)| (owner.mend_loaded)(world, loading));
            owners.iter().try_for_each(|&(at, owner)| {
                (owner.check_loaded)(world).map_err(|(holder, reason)| (at, holder, reason))
            })
        };
        let mut state = (self, staged, Hooks::new());
        exchange(&mut state);
        let result = on_unwind(&mut state, |(world, ..)| world.midway(true, consult), exchange);
        exchange(&mut state);
        result
    }

    /// Queues the insertion hooks of every component, and lets owners queue theirs.
    pub(crate) fn announce_load(&mut self) {
        if !self.hooks.exist() {
            return;
        }
        for (index, info) in self.components.iter().enumerate() {
            if self.hooks.watch_insert(index) || info.owner.is_some() {
                for holder in self.tables.holders(index).collect::<Vec<_>>() {
                    if self.hooks.watch_insert(index) {
                        self.hooks.waiting.push_back((
                            holder,
                            self.hooks.cause,
                            Happening::Inserted(index),
                        ));
                    }
                    info.owner.iter().for_each(|owner| (owner.after_load)(self, holder));
                }
            }
        }
    }
}
