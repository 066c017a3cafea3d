//! The journal: a ring of the latest changes to a world's structure. `noting` writes it.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::fmt;

use super::hooks::HookedTypes;
use crate::entity::Entity;
use crate::registry::{Role, Schema};
use crate::remap::EntityMap;
use crate::world::{Cause, World};

/// What a [`Record`] says has happened to its entity. A component is given by its stable name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It is new or, with the cause `Reload` or `Move`, has arrived. Its components follow as insertions.
    Spawned,
    /// It has ended or, with the cause `Unload` or `Move`, has left. What it had is not listed.
    Despawned,
    /// It was despawned by a delete strategy. This is the entity that began the cascade, by its own despawn or by
    /// losing a link.
    DespawnedWith(Entity),
    /// It has gained this component or, with the cause `Replace`, a new value of it.
    Inserted(&'static str),
    /// It has lost this component.
    Removed(&'static str),
    /// This link component has gained that target.
    Linked(&'static str, Entity),
    /// This link component has lost that target.
    Unlinked(&'static str, Entity),
    /// The whole world was restored or loaded, so an id in an earlier record may name another entity. The record's own
    /// entity is [`Entity::DANGLING`].
    Rewound,
}

/// One change in a [`Journal`]. It is shown as one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The [frame](Journal::frame) in which it happened.
    pub frame: u64,
    /// The entity that it happened to.
    pub entity: Entity,
    /// What happened.
    pub change: Change,
    /// Why, as a hook would be told.
    pub cause: Cause,
    /// The system or observer that made the call or queued the command. `None` outside any.
    pub system: Option<&'static str>,
    /// The hook that queued the command. `system` is then the one that set the hook off.
    pub hook: Option<&'static str>,
}

impl Record {
    /// Whether `entity` is its subject, the target of its link, or the start of its cascade.
    pub fn concerns(&self, entity: Entity) -> bool {
        use Change::{DespawnedWith, Linked, Unlinked};
        self.entity == entity
            || matches!(self.change, DespawnedWith(it) | Linked(_, it) | Unlinked(_, it) if it == entity)
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frame, entity, change, cause, system, hook } = *self;
        write!(f, "frame {frame}: ")?;
        match change {
            Change::Spawned => write!(f, "{entity} spawned"),
            Change::Despawned => write!(f, "{entity} despawned"),
            Change::DespawnedWith(first) => write!(f, "{entity} despawned with {first}"),
            Change::Inserted(name) => write!(f, "{entity} got {name}"),
            Change::Removed(name) => write!(f, "{entity} lost {name}"),
            Change::Linked(name, target) => write!(f, "{entity} linked {name} to {target}"),
            Change::Unlinked(name, target) => write!(f, "{entity} unlinked {name} from {target}"),
            Change::Rewound => f.write_str("the world was rewound"),
        }?;
        match cause {
            Cause::Spawn | Cause::Insert | Cause::Remove | Cause::Despawn => {}
            Cause::Other(cause) => write!(f, " ({cause})")?,
            cause => write!(f, " ({cause:?})")?,
        }
        hook.map_or(Ok(()), |hook| write!(f, ", by the hook {hook}"))?;
        system.map_or(Ok(()), |system| write!(f, ", in {system}"))
    }
}

/// Who is changing the world.
#[derive(Clone, Copy, Default)]
pub(super) struct Author {
    pub(super) system: Option<&'static str>,
    pub(super) hook: Option<&'static str>,
}

/// The latest changes to a world's entities, components and links, from
/// [`start_journal`](crate::inspect::WorldInspect::start_journal). Writes to values are not among them.
///
/// It is no part of the world's state: saves, snapshots and checksums leave it out.
pub struct Journal {
    records: VecDeque<Record>,
    capacity: usize,
    total: u64,
    frame: u64,
    /// Whether the game has taken over the numbering of frames.
    is_numbered: bool,
    pub(super) author: Author,
    /// For each victim of the running despawn that no call has named, who began its cascade.
    pub(super) origins: EntityMap,
    /// The stable name of each component.
    pub(super) names: Vec<&'static str>,
    hooked_before: HookedTypes,
}

impl Journal {
    /// What it holds, oldest first. Skipping takes constant time.
    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Record> + ExactSizeIterator {
        self.records.iter()
    }

    /// The records that [concern](Record::concerns) `entity`, oldest first. This reads the whole ring.
    pub fn history(&self, entity: Entity) -> impl DoubleEndedIterator<Item = &Record> {
        self.records().filter(move |record| record.concerns(entity))
    }

    /// How many records there have been, those that the ring has dropped included.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// The number that new records get. It starts at 0, and grows as an outermost [`Schedule`](crate::Schedule) starts
    /// to run, and with [`World::end_frame`].
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// Numbers the frame. From then on it changes only by this call, which suits a game with several schedules.
    pub fn set_frame(&mut self, frame: u64) {
        (self.frame, self.is_numbered) = (frame, true);
    }

    pub(super) fn next_frame(&mut self) {
        self.frame += u64::from(!self.is_numbered && self.author.system.is_none());
    }

    pub(super) fn push(&mut self, entity: Entity, change: Change, cause: Cause) {
        let Author { system, hook } = self.author;
        self.total += 1;
        if self.records.len() == self.capacity && self.records.pop_front().is_none() {
            return;
        }
        self.records.push_back(Record { frame: self.frame, entity, change, cause, system, hook });
    }

    /// Takes back all but the first `total` records.
    pub(super) fn truncate(&mut self, total: u64) {
        let undone = self.total.saturating_sub(total);
        self.records.truncate((self.records.len() as u64).saturating_sub(undone) as usize);
        self.total -= undone;
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.records()).finish()
    }
}

impl<S: Schema> World<S> {
    pub(crate) fn open_journal(&mut self, capacity: usize) {
        self.close_journal();
        let mut names = alloc::vec![""; self.components.len()];
        for named in S::registry().by_name() {
            if named.info.about.role == Role::Component {
                names[named.index] = &named.name;
            }
        }
        self.hooks.journal = Some(Box::new(Journal {
            records: VecDeque::new(),
            capacity,
            total: 0,
            frame: 0,
            is_numbered: false,
            author: Author::default(),
            origins: EntityMap::new(),
            names,
            // The plain paths never look for a journal. This sends every call down the path that does.
            hooked_before: self.hooks.enable_for_all(),
        }));
    }

    pub(crate) fn close_journal(&mut self) {
        if let Some(journal) = self.hooks.journal.take() {
            self.hooks.enable_only(journal.hooked_before);
        }
    }

    pub(crate) fn kept_journal(&self) -> Option<&Journal> {
        self.hooks.journal.as_deref()
    }

    pub(crate) fn kept_journal_mut(&mut self) -> Option<&mut Journal> {
        self.hooks.journal.as_deref_mut()
    }
}
