//! The entities that a client predicts. Each has a row in every history.

use std::ops::{Index, IndexMut, Range};

use ecs_core::Entity;
use hashbrown::HashMap;

use crate::prediction::parts::MAX_WINDOW;
use crate::wire::{Number, SpawnKey};

#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub(super) entity: Entity,
    /// `None` for a predicted spawn that the server has not yet made.
    pub(super) ghost: Option<Number>,
    /// That of a predicted spawn, until its tick is confirmed.
    pub(super) key: Option<SpawnKey>,
    /// Whether nothing has been predicted of it yet, so that nothing can have been wrong.
    pub(super) is_new: bool,
}

pub(crate) struct Members {
    by_row: Vec<Option<Member>>,
    rows: HashMap<Entity, usize>,
    free: Vec<usize>,
    /// How many ticks a row holds.
    pub(super) ring: usize,
}

impl Members {
    pub(super) fn new(window: u32) -> Self {
        let ring = window.min(MAX_WINDOW) as usize + 2;
        Self { by_row: Vec::new(), rows: HashMap::new(), free: Vec::new(), ring }
    }

    /// Returns its row.
    pub(super) fn insert(&mut self, entity: Entity) -> usize {
        let row = self.free.pop().unwrap_or(self.by_row.len());
        self.by_row.resize(self.by_row.len().max(row + 1), None);
        self.by_row[row] = Some(Member { entity, ghost: None, key: None, is_new: false });
        self.rows.insert(entity, row);
        row
    }

    pub(super) fn remove(&mut self, row: usize) -> Member {
        let member = self[row];
        self.by_row[row] = None;
        self.rows.remove(&member.entity);
        self.free.push(row);
        member
    }

    pub(super) fn row_of(&self, entity: Entity) -> Option<usize> {
        self.rows.get(&entity).copied()
    }

    pub(super) fn get(&self, row: usize) -> Option<Member> {
        self.by_row[row]
    }

    /// All rows, free ones included, for a loop that removes some.
    pub(super) fn rows(&self) -> Range<usize> {
        0..self.by_row.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, Member)> {
        self.by_row.iter().enumerate().filter_map(|(row, member)| Some((row, (*member)?)))
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        self.by_row.iter_mut().flatten()
    }

    /// Where a row's values are in a history.
    pub(super) fn slots(&self, row: usize) -> Range<usize> {
        row * self.ring..(row + 1) * self.ring
    }

    /// Where its value of one tick is.
    pub(super) fn slot(&self, row: usize, tick: u64) -> usize {
        row * self.ring + (tick % self.ring as u64) as usize
    }
}

impl Index<usize> for Members {
    type Output = Member;

    fn index(&self, row: usize) -> &Member {
        self.by_row[row].as_ref().expect("the row is in use")
    }
}

impl IndexMut<usize> for Members {
    fn index_mut(&mut self, row: usize) -> &mut Member {
        self.by_row[row].as_mut().expect("the row is in use")
    }
}
