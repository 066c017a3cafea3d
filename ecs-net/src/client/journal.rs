//! What a client that predicts is told of the server's changes, besides what they do to its world.

use std::ops::Range;

use ecs_core::prelude::*;
use hashbrown::HashMap;

use crate::GhostId;
use crate::wire::{Announcement, Header, Outcome};

/// What follows the server's changes, and is called between them.
pub(crate) trait Follower<S: Schema>: Send {
    /// The batch that follows is the next to be applied.
    fn announce(&mut self, world: &mut World<S>, batch: (Announcement, u64)) -> Outcome;
    /// A batch or a frame's values have been applied, or the connection may have changed.
    fn catch_up(&mut self, world: &mut World<S>) -> Outcome;
}

pub(super) enum Change {
    Arrived,
    Left {
        is_destroyed: bool,
    },
    /// A new value of an interpolated kind, and where it is in the journal's bytes.
    Value {
        kind: usize,
        bytes: Range<usize>,
    },
    Removed {
        kind: usize,
    },
    /// The server has given it `Disabled`, or taken that away.
    Disabled(bool),
    /// The world refused one of its links, as it may where predicted ones are in the way.
    LinkRefused,
}

pub(super) struct Note {
    pub(super) entity: Entity,
    pub(super) tick: u64,
    pub(super) change: Change,
}

/// It stays empty unless the protocol has prediction.
#[derive(Default)]
pub(super) struct Journal {
    pub(super) notes: Vec<Note>,
    pub(super) bytes: Vec<u8>,
    /// The predicted spawns that the next batch's ghosts are to take over.
    pub(super) takeovers: HashMap<GhostId, Entity>,
}

impl Journal {
    pub(super) fn note(&mut self, entity: Entity, tick: u64, change: Change) {
        self.notes.push(Note { entity, tick, change });
    }

    pub(super) fn note_value(&mut self, entity: Entity, tick: u64, kind: usize, value: &[u8]) {
        let bytes = self.bytes.len()..self.bytes.len() + value.len();
        self.bytes.extend_from_slice(value);
        self.note(entity, tick, Change::Value { kind, bytes });
    }
}

/// A packet whose values have been applied, or are held.
pub(super) struct Landed {
    pub(super) number: u64,
    pub(super) tick: u64,
    /// That of its predicted values.
    pub(super) header: Option<Header>,
}
