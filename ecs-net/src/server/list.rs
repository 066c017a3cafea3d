//! A list of links as it was last seen, and the edits that this tick made to it.

use std::cell::{Cell, OnceCell};

use ecs_core::Entity;
use hashbrown::HashMap;

use crate::bits::{Slot, slot_of};
use crate::few::Few;

/// Lists up to this long are never indexed.
const SHORT: usize = 16;
/// A longer one is indexed once it has been searched this often since it changed.
const SEARCHES: u8 = 8;

pub(super) struct Listed {
    pub(super) target: Entity,
    /// The tick since which it has been in the list.
    pub(super) added: u64,
    pub(super) data: Box<[u8]>,
}

#[derive(Default)]
pub(super) struct List {
    pub(super) links: Vec<Listed>,
    positions: OnceCell<HashMap<Entity, u32>>,
    searches: Cell<u8>,
    /// The whole value, serialised, unless it is nothing but targets.
    pub(super) encoded: Vec<u8>,
    /// The last tick with edits, and of those edits: the positions of the links that are new, were moved or have
    /// new data, and the links that went.
    pub(super) edited: u64,
    pub(super) placed: Vec<u32>,
    pub(super) dropped: Vec<Listed>,
}

impl List {
    pub(super) fn position(&self, target: Entity) -> Option<usize> {
        self.searches.set(self.searches.get().saturating_add(1));
        if self.links.len() <= SHORT || self.searches.get() <= SEARCHES {
            return self.links.iter().rposition(|link| link.target == target);
        }
        let index = || self.links.iter().map(|link| link.target).zip(0..).collect();
        self.positions.get_or_init(index).get(&target).map(|&position| position as usize)
    }

    /// Takes the list's new state, and returns whether it differs. `data` is empty if links have none.
    pub(super) fn update(&mut self, targets: &[Entity], data: Vec<Box<[u8]>>, tick: u64) -> bool {
        let is_same_data = || self.links.iter().zip(&data).all(|(old, new)| old.data == *new);
        if self.links.iter().map(|link| &link.target).eq(targets) && is_same_data() {
            return false;
        }
        let sources = self.find_sources(targets);
        let stays = longest_rising(&sources);
        let mut old = std::mem::replace(&mut self.links, Vec::with_capacity(targets.len()));
        let mut data = data.into_iter();
        self.placed.clear();
        for (position, (&target, source)) in targets.iter().zip(sources).enumerate() {
            let data = data.next();
            let mut link = Listed { target, added: tick, data: Box::default() };
            if let Some(source) = source {
                // What stays in `old` with a tick is what has gone.
                link.added = std::mem::take(&mut old[source].added);
            }
            let is_new_data =
                data.as_ref().zip(source).is_some_and(|(new, at)| old[at].data != *new);
            if !stays[position] || is_new_data {
                self.placed.push(position as u32);
            }
            link.data = data.unwrap_or_default();
            self.links.push(link);
        }
        self.dropped.clear();
        self.dropped.extend(old.into_iter().filter(|link| link.added != 0));
        self.searches.take();
        self.positions.take();
        self.edited = tick;
        true
    }

    /// Where each of `targets` has been until now. Most follow the one before them, and need no search.
    fn find_sources(&self, targets: &[Entity]) -> Vec<Option<usize>> {
        let mut next = 0;
        let find = |&target: &Entity| {
            let is_next = self.links.get(next).is_some_and(|link| link.target == target);
            let source = if is_next { Some(next) } else { self.position(target) };
            source.inspect(|source| next = source + 1)
        };
        targets.iter().map(find).collect()
    }
}

/// Marks as many of the old positions as can keep their order. Only the other links need to be placed.
fn longest_rising(sources: &[Option<usize>]) -> Vec<bool> {
    if sources.iter().flatten().is_sorted() {
        return sources.iter().map(Option::is_some).collect();
    }
    // For each length, where the rising sequence of that length ends that ends lowest.
    let mut ends: Vec<usize> = Vec::new();
    let mut before = vec![None; sources.len()];
    for (at, source) in sources.iter().enumerate().filter(|(_, source)| source.is_some()) {
        let len = ends.partition_point(|&end| sources[end] < *source);
        before[at] = len.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(len) {
            Some(end) => *end = at,
            None => ends.push(at),
        }
    }
    let mut stays = vec![false; sources.len()];
    std::iter::successors(ends.last().copied(), |&at| before[at]).for_each(|at| stays[at] = true);
    stays
}

/// A list: the slot of the ghost that holds it, and its kind.
pub(super) type ListKey = (Slot, u32);

const PAGE: usize = 64;

/// Which lists have each entity.
#[derive(Default)]
pub(super) struct Listings {
    /// In pages, by the target's slot: the target, which may be dead, and the holder's slot and the kind.
    by_target: HashMap<usize, Box<[Few<(Entity, u32, u32)>; PAGE]>>,
}

impl Listings {
    pub(super) fn insert(&mut self, target: Entity, (holder, kind): ListKey) {
        let slot = slot_of(target);
        let page = self.by_target.entry(slot / PAGE);
        let page = page.or_insert_with(|| Box::new(std::array::from_fn(|_| Few::default())));
        page[slot % PAGE].insert((target, holder as u32, kind));
    }

    pub(super) fn remove(&mut self, target: Entity, (holder, kind): ListKey) {
        let slot = slot_of(target);
        if let Some(page) = self.by_target.get_mut(&(slot / PAGE)) {
            page[slot % PAGE].remove((target, holder as u32, kind));
        }
    }

    pub(super) fn lists_of(&self, target: Entity) -> impl Iterator<Item = ListKey> {
        let slot = slot_of(target);
        let all = self
            .by_target
            .get(&(slot / PAGE))
            .into_iter()
            .flat_map(move |page| page[slot % PAGE].iter());
        all.filter(move |listing| listing.0 == target)
            .map(|(_, holder, kind)| (holder as Slot, kind))
    }
}
