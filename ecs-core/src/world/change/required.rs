//! Giving an entity the components that its others require.

use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::entity::Entity;
use crate::error::BuildError;
use crate::raw::bundle::Bundle;
use crate::raw::shape::Shape;
use crate::raw::storage::Requirement;
use crate::registry::Schema;
use crate::support::on_unwind;
use crate::world::{Cause, World};

#[derive(Default)]
pub(in crate::world) struct Required {
    /// By component, each that it requires and that one's index. Empty if no component requires any.
    lists: Vec<Vec<(usize, Requirement)>>,
    /// Set while values come from a file or another world, which has had its say already.
    pub(in crate::world) is_suspended: bool,
}

/// The components that `component` requires directly. All are given by index.
pub fn requirements<S: Schema>(world: &World<S>, component: usize) -> impl Iterator<Item = usize> {
    world.required.lists.get(component).into_iter().flatten().map(|&(index, _)| index)
}

/// Gives `entity` the required components that inserting a bundle of `components` would.
pub fn meet_requirements<S: Schema>(world: &mut World<S>, entity: Entity, components: &[usize]) {
    world.change(true, Cause::Insert, |world| {
        if world.takes_required(entity) {
            world.add_required_by(entity, components.into(), world.hooks.cause);
        }
    });
}

impl<S: Schema> World<S> {
    /// Finds the column of each required type.
    pub(in crate::world) fn resolve_requirements(&mut self) -> Result<(), BuildError> {
        for (index, info) in self.components.iter().enumerate() {
            let Some(list) = info.list_requirements else { continue };
            let mut listed = Vec::new();
            list(&mut listed);
            let resolve = |required: Requirement| match self.tables.index_of(required.type_id) {
                Some(index) => Ok((index, required)),
                None => Err(BuildError::MissingRequired {
                    component: info.about.written,
                    required: required.name,
                }),
            };
            self.required.lists.resize_with(self.components.len(), Vec::new);
            self.required.lists[index] =
                listed.into_iter().map(resolve).collect::<Result<_, _>>()?;
            if info.owner.is_some() {
                // An owner inserts at moments when no user code may run, so its requirements wait as hooks do.
                self.hooks.enable_for(index);
            }
        }
        Ok(())
    }

    /// Runs `work`, during which no required component is added.
    pub(crate) fn suspend_required<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.with_suspension(true, work)
    }

    /// Runs `work`, during which they are added, whatever the enclosing call has asked for.
    pub(super) fn resume_required<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.with_suspension(false, work)
    }

    fn with_suspension<R>(&mut self, is_suspended: bool, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = core::mem::replace(&mut self.required.is_suspended, is_suspended);
        let result = on_unwind(self, work, |world| world.required.is_suspended = outer);
        self.required.is_suspended = outer;
        result
    }

    /// Whether a bundle holds all that its components require.
    pub(in crate::world) fn is_self_sufficient<B: Bundle<S>>(&self) -> bool {
        let mut own = SmallVec::<[usize; 16]>::new();
        B::for_each_index(&mut |index| own.push(index));
        own.iter()
            .flat_map(|&index| &self.required.lists[index])
            .all(|(index, _)| own.contains(index))
    }

    #[inline(never)]
    pub(in crate::world) fn add_required_by_bundle(&mut self, entity: Entity, bundle: &Shape) {
        let mut own = SmallVec::<[usize; 16]>::new();
        bundle.for_each_written(&mut |index| own.push(index));
        self.add_required(entity, own, self.hooks.cause);
    }

    /// Adds what any component of each of `copies` requires.
    #[inline]
    pub(in crate::world) fn complete_copies(&mut self, copies: impl Iterator<Item = Entity>) {
        if self.required.lists.is_empty() {
            return;
        }
        let lists = self.required.lists.iter().enumerate();
        let requirers = SmallVec::<[usize; 16]>::from_iter(
            lists.filter_map(|(at, list)| list.first().map(|_| at)),
        );
        copies.for_each(|copy| self.add_required(copy, requirers.iter().copied(), Cause::Clone));
    }

    fn takes_required(&self, entity: Entity) -> bool {
        !self.required.lists.is_empty() && !self.required.is_suspended && self.is_alive(entity)
    }

    /// Adds what those of `requirers` that `entity` has require.
    pub(in crate::world) fn add_required(
        &mut self,
        entity: Entity,
        requirers: impl IntoIterator<Item = usize>,
        cause: Cause,
    ) {
        if self.takes_required(entity) {
            let present = requirers.into_iter().filter(|&at| self.has_column(at, entity)).collect();
            self.add_required_by(entity, present, cause);
        }
    }

    fn has_column(&self, component: usize, entity: Entity) -> bool {
        self.tables.columns()[component].presence().contains(entity.index())
    }

    /// Adds what the components in `queue` require, and then what that requires in turn. So of two values for one
    /// type, the one that is asked for more directly wins.
    fn add_required_by(&mut self, entity: Entity, mut queue: SmallVec<[usize; 16]>, cause: Cause) {
        let mut next = 0;
        while let Some(&requirer) = queue.get(next) {
            next += 1;
            for at in 0..self.required.lists[requirer].len() {
                let (index, ref required) = self.required.lists[requirer][at];
                if !self.has_column(index, entity) {
                    self.tables.put_required(index, entity, required);
                    self.announce_insertion(index, entity, cause);
                    queue.push(index);
                }
            }
        }
    }
}
