//! The target-to-position index that a long list of links keeps.

use alloc::vec::Vec;
use core::hash::BuildHasher;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use ecs_core::Entity;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::Entry;

/// A direct table is built if the targets' index range is at most this many times their count, and is kept
/// until the range is four times that.
const SPAN_PER_LINK: usize = 16;

/// Both forms store only positions, and read the targets from the list.
#[derive(Clone)]
enum Table {
    /// By entity index from `first` on: one cache miss where a hash table has two. Stale positions stay.
    Direct { first: u32, positions: Vec<u32> },
    /// Randomly seeded, since a file or a peer could pick colliding targets. Nothing depends on its order.
    Hashed(HashTable<u32>, DefaultHashBuilder),
}

/// Where each target of a list is.
#[derive(Clone)]
pub(super) struct Index {
    table: Table,
    len: usize,
    /// Every entry before this is a hole.
    pub(super) start: usize,
    pub(super) dead_ends: DeadEnds,
}

/// A cache of how many entries at each end of a list are dead, so that later readers can skip them. Readers
/// fill it: a despawn cannot, since it does not know who has one-way links to its victim.
#[derive(Default)]
pub(super) struct DeadEnds {
    /// Every entry before this position is dead or a hole.
    front: AtomicU32,
    /// So are this many at the back.
    back: AtomicU32,
}

/// Resets the cache: a copy may go to another world or a snapshot, where those targets may be alive.
impl Clone for DeadEnds {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl DeadEnds {
    /// `entries` from the first live target to the last. The search begins at `start`.
    pub(super) fn trim<'a, D>(
        &self,
        entries: &'a [Entry<D>],
        start: usize,
        exists: impl Fn(Entity) -> bool,
    ) -> &'a [Entry<D>] {
        let is_live = |entry: &Entry<D>| entry.as_ref().is_some_and(|link| exists(link.0));
        let (front, back) = (self.front.load(Relaxed) as usize, self.back.load(Relaxed) as usize);
        let (start, end) = (start.max(front), entries.len().saturating_sub(back));
        let start = (start..end).find(|&at| is_live(&entries[at])).unwrap_or(entries.len());
        let end = (start..end).rfind(|&at| is_live(&entries[at])).map_or(start, |last| last + 1);
        // Systems on several threads may read one list, so avoid contention by writing only on a change.
        if (start, entries.len() - end) != (front, back) {
            self.front.store(start as u32, Relaxed);
            self.back.store((entries.len() - end) as u32, Relaxed);
        }
        &entries[start..end]
    }

    /// Call when the back of the list has changed. Its first `kept` entries must be as they were.
    #[inline]
    pub(super) fn forget_from(&mut self, kept: usize) {
        *self.front.get_mut() = (*self.front.get_mut()).min(kept as u32);
        *self.back.get_mut() = 0;
    }
}

impl Default for Index {
    fn default() -> Self {
        let table = Table::Direct { first: 0, positions: Vec::new() };
        Self { table, len: 0, start: 0, dead_ends: DeadEnds::default() }
    }
}

#[inline]
pub(crate) fn spread(bits: u64) -> u64 {
    let product = bits.rotate_left(32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ (product >> 32)
}

#[inline]
fn target_at<D>(entries: &[Entry<D>], position: u32) -> Option<Entity> {
    Some(entries.get(position as usize)?.as_ref()?.0)
}

fn links<D>(entries: &[Entry<D>]) -> impl Iterator<Item = (u32, Entity)> {
    (0..).zip(entries).filter_map(|(position, entry)| Some((position, entry.as_ref()?.0)))
}

impl Table {
    /// Returns `false` if the table has no slot for `target`, and must be rebuilt.
    #[inline]
    fn try_insert<D>(&mut self, entries: &[Entry<D>], position: u32, target: Entity) -> bool {
        match self {
            Self::Direct { first, positions } => {
                // A dead target may have the index of a live one.
                let is_taken = |at| {
                    at != position
                        && target_at(entries, at)
                            .is_some_and(|other| other.index() == target.index())
                };
                let place = positions.get_mut(target.index().wrapping_sub(*first) as usize);
                place.filter(|place| !is_taken(**place)).map(|place| *place = position).is_some()
            }
            Self::Hashed(table, _) if table.len() == table.capacity() => false,
            Self::Hashed(table, seed) => {
                let rehash =
                    |&at: &u32| target_at(entries, at).map_or(0, |other| seed.hash_one(other));
                table.insert_unique(seed.hash_one(target), position, rehash);
                true
            }
        }
    }

    fn fill<D>(&mut self, entries: &[Entry<D>]) -> bool {
        links(entries).all(|(position, target)| self.try_insert(entries, position, target))
    }

    /// A table of `len` links with room for as many again.
    #[cold]
    fn of<D>(entries: &[Entry<D>], len: usize) -> Self {
        let indices = links(entries).map(|(_, target)| target.index());
        let (low, high) =
            indices.fold((u32::MAX, 0), |(low, high), index| (low.min(index), high.max(index)));
        let span = high.saturating_sub(low) as usize;
        if span < len.saturating_mul(SPAN_PER_LINK) {
            let first = low.saturating_sub(span as u32 / 2);
            let mut table = Self::Direct {
                first,
                positions: alloc::vec![0; (high - first) as usize + span / 2 + 1],
            };
            if table.fill(entries) {
                return table;
            }
        }
        let mut table =
            Self::Hashed(HashTable::with_capacity(len + len / 2 + 1), Default::default());
        table.fill(entries);
        table
    }
}

impl Index {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn find<D>(&self, entries: &[Entry<D>], target: Entity) -> Option<usize> {
        let is_it = |&at: &u32| target_at(entries, at) == Some(target);
        let found = match &self.table {
            Table::Direct { first, positions } => {
                positions.get(target.index().wrapping_sub(*first) as usize).filter(|at| is_it(at))
            }
            Table::Hashed(table, seed) => table.find(seed.hash_one(target), is_it),
        };
        found.map(|&at| at as usize)
    }

    /// Adds the last of `entries`, which is `target`.
    #[inline]
    pub(super) fn push<D>(&mut self, entries: &[Entry<D>], target: Entity) {
        let position = u32::try_from(entries.len() - 1).expect("too many links in one list");
        self.len += 1;
        self.dead_ends.forget_from(position as usize);
        if !self.table.try_insert(entries, position, target) {
            self.table = Table::of(entries, self.len);
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, target: Entity, position: usize) {
        self.len -= 1;
        if let Table::Hashed(table, seed) = &mut self.table
            && let Ok(entry) =
                table.find_entry(seed.hash_one(target), |&at| at as usize == position)
        {
            entry.remove();
        }
    }

    /// Indexes `entries`, which have no holes, afresh.
    pub(super) fn rebuild<D>(&mut self, entries: &[Entry<D>]) {
        (self.len, self.start) = (entries.len(), 0);
        self.dead_ends.forget_from(0);
        let is_snug = |positions: &Vec<u32>| positions.len() / (4 * SPAN_PER_LINK) <= entries.len();
        let is_kept = matches!(&self.table, Table::Direct { positions, .. } if is_snug(positions));
        if !(is_kept && self.table.fill(entries)) {
            self.table = Table::of(entries, self.len);
        }
    }
}
