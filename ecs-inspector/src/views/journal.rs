//! The latest records of the journal: all, or those about one entity.

use std::collections::{HashMap, HashSet};

use ecs_core::inspect::{Change, Record, WorldInspect, short_name};
use ecs_core::reflect::{Reflectable, Role, WorldReflect};
use ecs_core::{Cause, Entity};
use serde::Serialize;

use crate::edits::AUTHOR;
use crate::game::{Brief, Game};
use crate::job::{Job, MAX_ROWS, stepwise};
use crate::shown::label;

const RECORDS_PER_STEP: usize = 1024;
/// How many of a dead entity's components are given.
const MAX_TYPES: usize = 8;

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
    /// The frame of the oldest record that was looked at. `None` if the world has no journal.
    since: Option<u64>,
}

/// A word for the change, with the component and the other entity that it names.
fn describe(record: &Record) -> (&'static str, Option<&'static str>, Option<Entity>) {
    match (record.change, record.cause) {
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
    }
}

fn entry<S: Reflectable>(game: &Game<'_, '_, S>, record: &Record) -> Entry {
    let (change, component, other) = describe(record);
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

/// Goes through the journal from its end.
struct Reading {
    about: Option<Entity>,
    change: Option<String>,
    /// The number of the last record that was looked at.
    number: u64,
    found: Entries,
    /// What the dead among the entries were given, to tell what they were.
    had: HashMap<Entity, Vec<&'static str>>,
    /// Those whose spawn has yet to be reached.
    unborn: HashSet<Entity>,
}

impl Reading {
    fn wants<S: Reflectable>(&self, game: &Game<'_, '_, S>, record: &Record) -> bool {
        let is_about = |it| {
            record.change == Change::Rewound
                || (record.concerns(it) && !is_repeat(game, record, it))
        };
        self.found.entries.len() < MAX_ROWS
            && self.about.is_none_or(is_about)
            && self.change.as_ref().is_none_or(|change| change == describe(record).0)
    }

    fn step<S: Reflectable>(&mut self, game: &Game<'_, '_, S>) -> bool {
        let Some(journal) = game.world.journal() else { return true };
        let mut records =
            journal.records().rev().skip(journal.total().saturating_sub(self.number) as usize);
        for record in records.by_ref().take(RECORDS_PER_STEP) {
            self.number = self.number.saturating_sub(1);
            let is_our_seek = record.change == Change::Rewound && record.system == Some(AUTHOR);
            if is_our_seek || game.clock.has_undone(self.number, record.frame) {
                continue;
            }
            let is_wanted = self.wants(game, record);
            if self.found.entries.len() < MAX_ROWS {
                self.found.since = Some(record.frame);
            }
            if is_wanted {
                self.found.entries.push(entry(game, record));
                self.unborn.extend(Some(record.entity).filter(|&it| !game.world.is_alive(it)));
            }
            match record.change {
                Change::Inserted(name) if self.unborn.contains(&record.entity) => {
                    self.had.entry(record.entity).or_default().push(name);
                }
                Change::Spawned | Change::Rewound => _ = self.unborn.remove(&record.entity),
                _ => {}
            }
            if is_wanted {
                break;
            }
        }
        let is_complete = self.found.entries.len() == MAX_ROWS && self.unborn.is_empty();
        records.len() == 0 || self.number == 0 || is_complete
    }

    fn reply(mut self) -> Entries {
        for Entry { entity, .. } in &mut self.found.entries {
            // The first were given at its spawn.
            entity
                .types
                .extend(self.had.get(&entity.id).into_iter().flatten().rev().take(MAX_TYPES));
        }
        self.found
    }
}

pub(crate) fn latest<S: Reflectable>(
    game: &Game<'_, '_, S>,
    about: Option<Entity>,
    change: Option<String>,
) -> Job<S> {
    let journal = game.world.journal();
    let found = Entries { entries: Vec::new(), since: journal.map(|_| game.clock.frame) };
    let number = journal.map_or(0, |it| it.total());
    let reading =
        Reading { about, change, number, found, had: HashMap::new(), unborn: HashSet::new() };
    stepwise(reading, |reading, game| Ok(reading.step(game)), Reading::reply)
}
