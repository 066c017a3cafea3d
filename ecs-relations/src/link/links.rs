//! An ordered set of links, with constant-time edits at any width.

use alloc::boxed::Box;
use core::fmt;

use ecs_core::Entity;
use ecs_core::ext::{List, Pool};

use super::index::Index;
use super::spread;

/// A link, or the hole that one left. `Entity`'s niche makes the hole free.
pub(crate) type Entry<D> = Option<(Entity, D)>;
pub(crate) type LinkPool<D> = Pool<Entry<D>>;

/// Lists up to this long are scanned and shifted. Longer ones keep an index and leave holes.
const SHORT: usize = 32;

/// The field of an [`EntityLinks`](macro@crate::EntityLinks) component: targets in order, each once,
/// with a `D` on each link.
///
/// It is an owning value, which can be built before it is inserted and kept after it is removed. In a
/// world it is read-only. A one-way list may hold dead targets, which these methods include and
/// [`links`](crate::WorldLinks::links) passes over.
///
/// Adding, finding and removing a link take constant time, amortised. A list of over 32 links allocates an
/// index for that. The serde traits need the feature `serde`.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink)] struct Parent(Entity);
/// # #[derive(EntityLinks)] struct Children(Links);
/// # world! { Game { components: [Parent, Children] } }
/// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
/// let [ada, bob] = [(); 2].map(|()| world.spawn(()));
/// let crew = Links::from([ada, bob, ada]);
/// assert_eq!(crew.len(), 2); // each target is listed once
///
/// let ship = world.spawn(Children(crew));
/// assert!(world.get::<Children>(ship).unwrap().0.contains(bob));
/// assert_eq!(world.link::<Parent>(bob), Some(ship));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Links<D = ()> {
    /// Has holes only while there is an index, and never at the end.
    entries: List<Entry<D>, 2>,
    index: Option<Box<Index>>,
}

impl<D> Links<D> {
    /// An empty list.
    #[inline]
    pub fn new() -> Self {
        Self { entries: List::default(), index: None }
    }

    /// How many links there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.index.as_ref().map_or(self.entries.len(), |index| index.len())
    }

    /// Whether there are no links.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether `target` is listed.
    #[inline]
    pub fn contains(&self, target: Entity) -> bool {
        self.position(target).is_some()
    }

    /// The targets, in order.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Entity> + Clone {
        self.iter_with_data().map(|(target, _)| target)
    }

    /// The targets and the data on each link, in order.
    #[inline]
    pub fn iter_with_data(&self) -> impl DoubleEndedIterator<Item = (Entity, &D)> + Clone {
        self.entries().iter().flatten().map(|(target, data)| (*target, data))
    }

    /// The data on the link to `target`.
    #[inline]
    pub fn data(&self, target: Entity) -> Option<&D> {
        Some(&self.entries[self.position(target)?].as_ref()?.1)
    }

    /// The data on the link to `target`, to write.
    #[inline]
    pub fn data_mut(&mut self, target: Entity) -> Option<&mut D> {
        let position = self.position(target)?;
        Some(&mut self.entries[position].as_mut()?.1)
    }

    /// Appends a link, unless `target` is listed, and returns whether it did.
    #[inline]
    pub fn push(&mut self, target: Entity, data: D) -> bool {
        let is_new = !self.contains(target);
        if is_new {
            self.push_new(target, data);
        }
        is_new
    }

    /// Removes the link to `target`, and returns its data.
    pub fn remove(&mut self, target: Entity) -> Option<D> {
        self.remove_at(self.position(target)?)
    }

    /// The entries from the first link on.
    #[inline(always)]
    pub(crate) fn entries(&self) -> &[Entry<D>] {
        match &self.index {
            Some(index) => &self.entries[index.start..],
            None => &self.entries,
        }
    }

    /// As `entries`, but a wide list leaves out the dead targets at its ends, in constant amortised time.
    /// The list is in the world that `exists` asks.
    #[inline(always)]
    pub(super) fn entries_in_world(&self, exists: impl Fn(Entity) -> bool) -> &[Entry<D>] {
        match &self.index {
            Some(index) => index.dead_ends.trim(&self.entries, index.start, exists),
            None => &self.entries,
        }
    }

    /// Where `target` is, holes counted.
    #[inline(always)]
    pub(crate) fn position(&self, target: Entity) -> Option<usize> {
        match &self.index {
            Some(index) => index.find(&self.entries, target),
            None => (self.entries.iter())
                .position(|entry| entry.as_ref().is_some_and(|entry| entry.0 == target)),
        }
    }

    /// As `push_new`, with blocks from `pool`. A new list gets room for `capacity` links.
    #[inline(always)]
    pub(crate) fn push_pooled(
        &mut self,
        target: Entity,
        data: D,
        capacity: usize,
        pool: &mut LinkPool<D>,
    ) {
        self.entries.reserve(if self.is_empty() { capacity } else { 1 }, pool);
        self.push_new(target, data);
    }

    /// Drops every link and gives the memory to `pool`.
    #[inline]
    pub(crate) fn recycle(&mut self, pool: &mut LinkPool<D>) {
        self.index = None;
        self.entries.recycle(pool);
    }

    /// Appends a link to a target that is not listed.
    #[inline(always)]
    pub(crate) fn push_new(&mut self, target: Entity, data: D) {
        self.entries.push(Some((target, data)));
        if self.index.is_some() || self.entries.len() > SHORT {
            self.index_last(target);
        }
    }

    fn index_last(&mut self, target: Entity) {
        match &mut self.index {
            Some(index) => {
                index.push(&self.entries, target);
            }
            None => self.index.insert(Box::default()).rebuild(&self.entries),
        }
    }

    #[inline(always)]
    pub(crate) fn remove_at(&mut self, position: usize) -> Option<D> {
        match self.index {
            Some(_) => self.leave_hole(position),
            None => Some(self.entries.remove(position)?.1),
        }
    }

    fn leave_hole(&mut self, position: usize) -> Option<D> {
        let index = self.index.as_mut()?;
        let (target, data) = self.entries[position].take()?;
        index.remove(target, position);
        let mut end = self.entries.len();
        if position == index.start || position + 1 == end {
            end = self.entries.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
            if end < self.entries.len() {
                self.entries.truncate(end);
                index.dead_ends.forget_from(end);
            }
            index.start = (index.start..end).find(|&at| self.entries[at].is_some()).unwrap_or(0);
        }
        // Rebuilding is expensive, so wait until three quarters of the entries are holes.
        if index.len() * 4 < end {
            self.rearrange(|_| {});
        }
        Some(data)
    }

    /// Closes the holes, and lets `permute` reorder the links. It must not panic.
    pub(crate) fn rearrange(&mut self, permute: impl FnOnce(&mut [Entry<D>])) {
        let mut len = 0;
        let entries = &mut *self.entries;
        for at in 0..entries.len() {
            // Branch-free: swapping two holes does no harm, and a branch here would be mispredicted.
            let is_link = entries[at].is_some();
            entries.swap(len, at);
            len += usize::from(is_link);
        }
        self.entries.truncate(len);
        permute(&mut self.entries);
        if let Some(index) = &mut self.index {
            index.rebuild(&self.entries);
        }
    }

    /// Replaces each target by what `map` returns, or drops its link on `None`. `map` must be injective.
    pub(crate) fn retarget(&mut self, mut map: impl FnMut(Entity) -> Option<Entity>) {
        let mut is_whole = true;
        for entry in self.entries.iter_mut() {
            *entry = entry.take().and_then(|(target, data)| Some((map(target)?, data)));
            is_whole &= entry.is_some();
        }
        if !is_whole || self.index.is_some() {
            self.rearrange(|_| {});
        }
    }

    pub(super) fn data_iter_mut(&mut self) -> impl Iterator<Item = &mut D> {
        self.entries.iter_mut().flatten().map(|(_, data)| data)
    }

    /// Whether to sweep out dead targets after adding `target`: always in a short list, and with a chance of
    /// about 16 in `len` in a long one. It depends only on saved state, so replays agree.
    #[inline]
    pub(crate) fn is_sweep_due(&self, target: Entity) -> bool {
        let len = self.len() as u64;
        len <= SHORT as u64 || spread(target.to_bits() ^ len.rotate_left(20)) % len < 16
    }

    /// Moves the links out, in order, and leaves the list fit only to be dropped.
    #[inline]
    pub(crate) fn take_all(&mut self) -> impl Iterator<Item = (Entity, D)> {
        self.entries.iter_mut().filter_map(Option::take)
    }
}

impl<D> Default for Links<D> {
    fn default() -> Self {
        Self::new()
    }
}

impl<D> FromIterator<(Entity, D)> for Links<D> {
    /// A repeated target counts once, with its first data.
    #[inline]
    fn from_iter<I: IntoIterator<Item = (Entity, D)>>(links: I) -> Self {
        let mut list = Self::new();
        for (target, data) in links {
            list.push(target, data);
        }
        list
    }
}

impl<D: Default> FromIterator<Entity> for Links<D> {
    /// A repeated target counts once.
    #[inline]
    fn from_iter<I: IntoIterator<Item = Entity>>(targets: I) -> Self {
        targets.into_iter().map(|target| (target, D::default())).collect()
    }
}

impl<D: Default, const N: usize> From<[Entity; N]> for Links<D> {
    fn from(targets: [Entity; N]) -> Self {
        targets.into_iter().collect()
    }
}

impl<D: PartialEq> PartialEq for Links<D> {
    fn eq(&self, other: &Self) -> bool {
        self.iter_with_data().eq(other.iter_with_data())
    }
}

impl<D: Eq> Eq for Links<D> {}

impl<D: fmt::Debug> fmt::Debug for Links<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match size_of::<D>() {
            0 => f.debug_list().entries(self.iter()).finish(),
            _ => f.debug_map().entries(self.iter_with_data()).finish(),
        }
    }
}
