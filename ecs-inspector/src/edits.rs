//! The requests that change the world, or how the game runs. One that is refused changes nothing.

use ecs_core::inspect::{ScheduleInspect, WorldInspect};
use ecs_core::reflect::{Reflectable, Value, WorldReflect};
use ecs_core::{Entity, World};
use ecs_relations::reflect::ReflectLinks;

use crate::game::Game;
use crate::request::{Edit, Outcome, Typed};

/// Who the journal says has made an edit.
pub(crate) const AUTHOR: &str = "the inspector";

impl Typed {
    fn value(self) -> Outcome<Value> {
        Ok(match self {
            Self::Ron(text) => ecs_prefab::parse_value(&text)?,
            Self::Text(text) => Value::Text(text),
        })
    }
}

/// Turns a call's `false` into the reason why it did nothing.
fn or_else<S: Reflectable>(
    world: &World<S>,
    entity: Entity,
    is_done: bool,
    otherwise: &str,
) -> Outcome {
    match (is_done, world.is_alive(entity)) {
        (true, _) => Ok(()),
        (false, true) => Err(format!("entity {entity} {otherwise}").into()),
        (false, false) => Err(format!("entity {entity} is not alive").into()),
    }
}

fn switch<S: Reflectable>(
    game: &mut Game<'_, '_, S>,
    position: usize,
    name: &str,
    is_on: bool,
) -> Outcome {
    let systems = game.systems()?;
    let found = systems.get(position).filter(|(_, system)| system.name == name);
    let (schedule, system) = found.ok_or("the schedule has changed: try again")?;
    game.schedules[*schedule].set_system_on(system.id, is_on);
    Ok(())
}

pub(crate) fn apply<S: Reflectable>(game: &mut Game<'_, '_, S>, edit: Edit) -> Outcome {
    if !game.allows_edits {
        return Err(
            "the inspector is read-only: the game must start it with `.allow_edits()`".into()
        );
    } else if let Edit::Switch { position, name, is_on } = edit {
        return switch(game, position, &name, is_on);
    }
    let clock = &mut *game.clock;
    let is_of_clock =
        matches!(edit, Edit::Pause {} | Edit::Resume {} | Edit::Step {} | Edit::Seek { .. });
    game.world.acting_as(AUTHOR, |world| {
        match edit {
            Edit::Patch { entity: Some(entity), name, path, value } => {
                world.patch_value(entity, &name, &path, value.value()?)?
            }
            Edit::Patch { entity: None, name, path, value } => {
                world.patch_resource(&name, &path, value.value()?)?
            }
            Edit::Insert { entity, name, value } => {
                world.insert_value(entity, &name, value.value()?)?
            }
            Edit::Remove { entity, name } => {
                let was_there = world.remove_value(entity, &name)?;
                or_else(world, entity, was_there, &format!("has no `{name}`"))?;
            }
            Edit::Link { entity, name, target } => world.link_by_name(entity, &name, target)?,
            Edit::Unlink { entity, name, target } => {
                if !world.is_alive(target) {
                    return Err(
                        format!("entity {target} is not alive: remove the whole `{name}`").into()
                    );
                }
                let was_there = world.unlink_by_name(entity, &name, target)?;
                or_else(world, entity, was_there, &format!("has no `{name}` link to {target}"))?;
            }
            Edit::Despawn { entity } => {
                let was_alive = world.despawn(entity);
                or_else(world, entity, was_alive, "")?;
            }
            Edit::Pause {} => clock.is_paused = true,
            Edit::Resume {} => clock.is_paused = false,
            Edit::Step {} => (clock.is_paused, clock.is_stepping) = (true, true),
            Edit::Seek { frame } => clock.seek(world, frame)?,
            Edit::Switch { .. } => unreachable!("it needs the schedules, and is done above"),
        }
        // Otherwise the next move of the slider would undo it.
        if !is_of_clock {
            clock.branch(world);
        }
        Ok(())
    })
}
