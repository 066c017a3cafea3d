//! How the world differs from one frame of its history.

use std::time::Instant;

use ecs_core::Entity;
use ecs_core::inspect::Contents;
use ecs_core::reflect::{Reflectable, Role, TypeRef, WorldReflect};
use serde::Serialize;

use crate::game::Game;
use crate::job::{Job, deadline, stepwise};
use crate::request::Outcome;
use crate::shown::{Difference, is_cut, or_reason};

const ROWS: usize = 100;
/// Reading this many takes milliseconds, which only a paused game has.
const COMPARED_PARTS: usize = 50_000;

/// Each pair has the world first, and the other frame second.
#[derive(Serialize)]
struct Row {
    /// `None` for the resources.
    id: Option<Entity>,
    name: Option<String>,
    is_alive: [bool; 2],
    types: Vec<(&'static str, Difference)>,
}

#[derive(Serialize)]
struct Differences {
    rows: Vec<Row>,
    next: Option<u32>,
    indices: usize,
}

fn compare<S: Reflectable>(
    both: [Contents<'_, S>; 2],
    entity: Entity,
    types: impl Iterator<Item = TypeRef<S>>,
) -> Vec<(&'static str, Difference)> {
    let differs = |of: TypeRef<S>| {
        let values = both.map(|it| it.preview(entity, of, COMPARED_PARTS).map(or_reason));
        (values[0] != values[1] || values.iter().flatten().any(is_cut))
            .then(|| (of.name(), Difference(values)))
    };
    // A snapshot has no value of the others.
    types.filter(|it| it.is_cloned()).filter_map(differs).collect()
}

pub(crate) fn from<S: Reflectable>(
    game: &Game<'_, '_, S>,
    frame: u64,
    from: u32,
) -> Outcome<Job<S>> {
    let indices =
        64 * game.contents().pages().max(Contents::from(game.clock.snapshot(frame)?).pages());
    let resources = game.world.types().filter(|it| it.role() == Role::Resource && from == 0);
    let (mut resources, deadline) = (Vec::from_iter(resources).into_iter(), deadline());
    let step = move |found: &mut Differences, game: &mut Game<'_, '_, S>| {
        if !game.clock.stands_still() {
            return Err("pause the game to compare frames".into());
        }
        let both = [game.contents(), game.clock.snapshot(frame)?.into()];
        if let Some(resource) = resources.next() {
            let types = compare(both, Entity::DANGLING, [resource].into_iter());
            found.rows.extend((!types.is_empty()).then_some(Row {
                id: None,
                name: None,
                is_alive: [true; 2],
                types,
            }));
            return Ok(false);
        }
        let Some(index) = found.next.filter(|&index| (index as usize) < indices) else {
            found.next = None;
            return Ok(true);
        };
        let ids = both.map(|it| it.entity_at(index));
        for id in [ids[0], ids[1].filter(|_| ids[0] != ids[1])].into_iter().flatten() {
            let (is_alive, page) = (ids.map(|it| it == Some(id)), index as usize / 64);
            let is_held = |&of: &TypeRef<S>| {
                both.iter().any(|it| it.present(page, of) >> (index % 64) & 1 != 0)
            };
            let types = compare(both, id, game.catalog.components.iter().copied().filter(is_held));
            if !types.is_empty() || is_alive != [true; 2] {
                let name = both.into_iter().find_map(|it| game.catalog.name_of(it, id));
                found.rows.push(Row { id: Some(id), name, is_alive, types });
            }
        }
        found.next = index.checked_add(1);
        Ok(found.rows.len() >= ROWS || Instant::now() > deadline)
    };
    Ok(stepwise(Differences { rows: Vec::new(), next: Some(from), indices }, step, |found| found))
}
