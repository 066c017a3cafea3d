//! The messages that wait for one connection.

use std::collections::VecDeque;
use std::sync::Arc;

use ecs_core::Entity;

use super::packer::Packer;
use crate::wire::{MESSAGE_OVERHEAD, chunk};

/// A message, encoded once for all who get it.
pub(super) struct Letter {
    pub(super) bytes: Vec<u8>,
    /// The entities in it.
    pub(super) names: Vec<Entity>,
    /// The tick that it belongs to.
    pub(super) tick: u64,
}

#[derive(Default)]
pub(super) struct Mailbag {
    reliable: VecDeque<Arc<Letter>>,
    /// How many of the first one's names need no more waiting for.
    pub(super) names_passed: usize,
    pub(super) bytes: usize,
    unreliable: Vec<Arc<Letter>>,
    unreliable_bytes: usize,
}

impl Mailbag {
    /// Returns whether all that waits is within `limit`.
    pub(super) fn push(&mut self, letter: Arc<Letter>, limit: usize) -> bool {
        self.bytes += letter.bytes.len() + MESSAGE_OVERHEAD;
        self.reliable.push_back(letter);
        self.bytes <= limit
    }

    pub(super) fn first(&self) -> Option<&Arc<Letter>> {
        self.reliable.front()
    }

    pub(super) fn pop(&mut self) -> Option<Arc<Letter>> {
        let letter = self.reliable.pop_front()?;
        self.bytes -= letter.bytes.len() + MESSAGE_OVERHEAD;
        self.names_passed = 0;
        Some(letter)
    }

    /// Drops it if it can never fit in `budget` beside the tick's earlier ones.
    pub(super) fn push_unreliable(&mut self, letter: Arc<Letter>, budget: usize) {
        if self.unreliable_bytes + letter.bytes.len() + chunk::HEADER < budget {
            self.unreliable_bytes += letter.bytes.len() + chunk::HEADER;
            self.unreliable.push(letter);
        }
    }

    /// Packs each unreliable message that leaves `spare` bytes of the budget.
    pub(super) fn pack_unreliable(&mut self, packer: &mut Packer<'_>, spare: usize) {
        self.unreliable.retain(|letter| !packer.add(chunk::MESSAGE, &letter.bytes, spare));
    }

    /// Packs those that still fit, and drops the others, which would be stale by the next tick.
    pub(super) fn finish_unreliable(&mut self, packer: &mut Packer<'_>) {
        self.pack_unreliable(packer, 0);
        self.unreliable.clear();
        self.unreliable_bytes = 0;
    }
}
