//! The plugin, which has instances follow the files when they return from a zone.

use ecs_core::__private::DetachInstance;
use ecs_core::WorldError;
use ecs_core::ext::{BuilderExt, WorldExt};
use ecs_core::prelude::*;

use crate::catalog::{HasPrefabFiles, Instance, PrefabFiles, Prefabs};
use crate::catch_up::catch_up;

impl<S: HasPrefabFiles> Plugin<S> for PrefabFiles {
    fn install(self, builder: WorldBuilder<S>, schedule: &mut Schedule<S>) -> WorldBuilder<S> {
        schedule.add(retry_waiting::<S>).named("update prefab instances whose parts are back");
        let builder = builder.extension(|detach: &mut DetachInstance<S>| {
            detach.0 = |world, root| drop(world.remove::<Instance>(root));
        });
        builder.resource(Prefabs::new()).on_insert(|hook: &mut Hook<'_, S>, instance: &Instance| {
            let is_old = || {
                let revisions = &hook.world().resource::<Prefabs>().catalog.revisions;
                revisions.get(&instance.revision).is_some_and(|revision| !revision.is_current)
            };
            if hook.cause() == Cause::Reload && is_old() {
                let root = hook.entity();
                hook.commands().try_queue("follow_prefab", move |world| follow(world, vec![root]));
            }
        })
    }
}

/// The first change that an instance cannot take goes to the world's report.
fn follow<S: HasPrefabFiles>(world: &mut World<S>, roots: Vec<Entity>) -> Result<(), WorldError> {
    let mut skipped = Vec::new();
    catch_up(world, roots, &mut skipped);
    skipped.into_iter().next().map_or(Ok(()), |(_, error)| Err(error.into()))
}

/// No hook tells of the return of a part, which has no component of ours.
fn retry_waiting<S: HasPrefabFiles>(prefabs: Res<Prefabs>, mut commands: Deferred<S>) {
    if !prefabs.waiting.is_empty() {
        commands.try_queue("follow_prefab", |world| {
            let mut waiting = std::mem::take(&mut world.resource_mut::<Prefabs>().waiting);
            let ready = waiting.extract_if(.., |&mut (_, part)| !world.is_unloaded(part));
            let ready = ready.map(|(root, _)| root).collect();
            world.resource_mut::<Prefabs>().waiting = waiting;
            follow(world, ready)
        });
    }
}
