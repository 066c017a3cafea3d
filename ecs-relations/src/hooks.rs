//! Callbacks on the making and deleting of links.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::marker::PhantomData;

use ecs_core::ext::WorldExt;
use ecs_core::{Cause, Entity, Hook, Schema, Stores, World};

use crate::link::{Edit, Link};
use crate::read::{links_of, side};

/// What `on_insert` and `on_remove` are told when the library adds or removes a link component to
/// keep the far end of a link in step.
pub const UPKEEP: Cause = Cause::Other("ecs_relations::upkeep");

/// The values of the `WHEN` parameter below: a link is made, or deleted.
pub(crate) const LINK: bool = true;
pub(crate) const UNLINK: bool = false;

type Callback<S> = Box<dyn Fn(&mut Hook<'_, S>, Entity, Entity) + Send + Sync>;

pub(crate) struct Callbacks<S: Schema, T, const WHEN: bool>(Vec<Callback<S>>, PhantomData<T>);

impl<S: Schema, T, const WHEN: bool> Callbacks<S, T, WHEN> {
    pub(crate) fn add(
        &mut self,
        hook: impl Fn(&mut Hook<'_, S>, Entity, Entity) + Send + Sync + 'static,
    ) {
        let name = core::any::type_name_of_val(&hook);
        self.0.push(Box::new(move |context, holder, target| {
            context.call_as(name, |context| hook(context, holder, target));
        }));
    }
}

impl<S: Schema, T, const WHEN: bool> Default for Callbacks<S, T, WHEN> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

pub(crate) fn exist<S: Schema, T: Link, const WHEN: bool>(world: &World<S>) -> bool {
    world.extension::<Callbacks<S, T, WHEN>>().is_some()
}

/// Whether hooks take a `T` link to `target` as being there. They hear of a link being parked only if it has a
/// back-reference, by which the zone finds it. Any other counts for them until it is deleted.
#[inline]
pub(crate) fn is_announced<S: Stores<T>, T: Link>(world: &World<S>, target: Entity) -> bool {
    world.is_alive(target) || (world.is_unloaded(target) && !side::<S, T>(world).rules.is_backed())
}

/// The targets of `holder` that are [announced](is_announced).
pub(crate) fn announced_links<S: Stores<T>, T: Link>(
    world: &World<S>,
    holder: Entity,
) -> impl Iterator<Item = Entity> {
    links_of::<S, T>(world, holder).iter().filter(|&target| is_announced::<S, T>(world, target))
}

/// Runs the hooks for the link from the hook's entity to `target`.
pub(crate) fn call<S: Schema, T: Link, const WHEN: bool>(hook: &mut Hook<'_, S>, target: Entity) {
    let holder = hook.entity();
    if let Some(callbacks) = hook.world().extension::<Callbacks<S, T, WHEN>>() {
        callbacks.0.iter().for_each(|callback| callback(hook, holder, target));
    }
}

/// Tells the journal of a link that is made or deleted, and queues its hooks.
#[inline(never)]
pub(crate) fn announce<S: Stores<T>, T: Link, const WHEN: bool>(
    edit: &mut Edit<'_, S>,
    holder: Entity,
    target: Entity,
    cause: Cause,
) {
    edit.__note_link::<T>((holder, target), WHEN, cause);
    queue::<S, T, WHEN>(edit, holder, target, cause);
}

/// Queues those hooks, to run once all of the running call's links have changed.
#[inline]
pub(crate) fn queue<S: Schema, T: Link, const WHEN: bool>(
    edit: &mut Edit<'_, S>,
    holder: Entity,
    target: Entity,
    cause: Cause,
) {
    if exist::<S, T, WHEN>(edit.world()) {
        edit.notify(holder, target, cause, call::<S, T, WHEN>);
    }
}
