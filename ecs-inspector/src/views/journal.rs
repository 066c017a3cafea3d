//! The latest records of the journal: all, or those about one entity.

use ecs_core::inspect::{Change, Record, WorldInspect, short_name};
use ecs_core::reflect::{Reflectable, Role, WorldReflect};
use ecs_core::{Cause, Entity};
use serde::Serialize;

use crate::edits::AUTHOR;
use crate::game::{Brief, Game};
use crate::job::{Job, MAX_ROWS, stepwise};
use crate::shown::label;

const RECORDS_PER_STEP: usize = 1024;

#[derive(Serialize)]
struct Entry {
    frame: u64,
    entity: Brief,
    change: &'static str,
    component: Option<&'static str>,
    /// The target of the link, or the start of the cascade.
    other: Option<Brief>,
    /// Left out where the change says it all.
    cause: Option<String>,
    system: Option<String>,
    hook: Option<String>,
}

#[derive(Serialize)]
struct Entries {
    /// The latest first.
    entries: Vec<Entry>,
    /// The frame of the oldest record that was looked at.
    since: u64,
}

fn entry<S: Reflectable>(game: &Game<'_, '_, S>, record: &Record) -> Entry {
    let (change, component, other) = match (record.change, record.cause) {
        (Change::Spawned, Cause::Reload | Cause::Move) => ("arrived", None, None),
        (Change::Spawned, _) => ("spawned", None, None),
        (Change::Despawned, Cause::Unload | Cause::Move) => ("left", None, None),
        (Change::Despawned, _) => ("despawned", None, None),
        (Change::DespawnedWith(first), _) => ("despawned", None, Some(first)),
        (Change::Inserted(name), Cause::Replace) => ("replaced", Some(name), None),
        (Change::Inserted(name), _) => ("inserted", Some(name), None),
        (Change::Removed(name), _) => ("removed", Some(name), None),
        (Change::Linked(name, target), _) => ("linked", Some(name), Some(target)),
        (Change::Unlinked(name, target), _) => ("unlinked", Some(name), Some(target)),
        _ => ("rewound", None, None),
    };
    let cause = match (change, record.cause) {
        ("unlinked", Cause::Despawn) => Some("target despawned".into()),
        ("replaced", _) | (_, Cause::Spawn | Cause::Insert | Cause::Remove | Cause::Despawn) => {
            None
        }
        (_, Cause::Other(cause)) => Some(short_name(cause).to_string()),
        (_, cause) => Some(format!("{cause:?}").to_lowercase()),
    };
    let [system, hook] = [record.system, record.hook].map(|it| it.map(label::<S>));
    let (entity, other) = (game.brief(record.entity), other.map(|it| game.brief(it)));
    Entry { frame: record.frame, entity, change, component, other, cause, system, hook }
}

/// The far end of a two-way link has a record of its own, so this one would only repeat it.
fn is_repeat<S: Reflectable>(game: &Game<'_, '_, S>, record: &Record, entity: Entity) -> bool {
    let (Change::Linked(name, _) | Change::Unlinked(name, _)) = record.change else { return false };
    let opposite = |link| game.catalog.link(link)?.opposite.filter(|&far| far != link);
    record.entity != entity
        && game.world.find_type(Role::Component, name).is_ok_and(|it| opposite(it).is_some())
}

pub(crate) fn latest<S: Reflectable>(game: &Game<'_, '_, S>, about: Option<Entity>) -> Job<S> {
    // The number of the last record that was looked at.
    let mut number = game.world.journal().map_or(0, |it| it.total());
    let step = move |found: &mut Entries, game: &mut Game<'_, '_, S>| {
        let Some(journal) = game.world.journal() else { return Ok(true) };
        let mut records =
            journal.records().rev().skip(journal.total().saturating_sub(number) as usize);
        for record in records.by_ref().take(RECORDS_PER_STEP) {
            number = number.saturating_sub(1);
            let is_our_seek = record.change == Change::Rewound && record.system == Some(AUTHOR);
            if is_our_seek || game.clock.has_undone(number, record.frame) {
                continue;
            }
            found.since = record.frame.min(found.since);
            let is_about = |it| {
                record.change == Change::Rewound
                    || (record.concerns(it) && !is_repeat(game, record, it))
            };
            if about.is_none_or(is_about) {
                found.entries.push(entry(game, record));
                break;
            }
        }
        Ok(records.len() == 0 || number == 0 || found.entries.len() == MAX_ROWS)
    };
    stepwise(Entries { entries: Vec::new(), since: game.clock.frame }, step, |found| found)
}
