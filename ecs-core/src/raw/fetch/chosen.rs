//! Going through some or all of a query's matches, in an order that is worked out first.

use core::cmp::Ordering;

use super::data::{item_at, item_ref_at};
use super::term::Candidates;
use super::{Query, QueryData, QueryFilter};
use crate::bits::{indices_in, locate};
use crate::entity::Entity;
use crate::support::Scratch;

/// Indices of matches of one query, each at most once, with the keys that they were sorted by.
struct Chosen<'a, K: Send + 'static>(Scratch<'a, (K, u32)>);

impl<K: Send + 'static> Chosen<'_, K> {
    /// Calls `fetch` at most once with each index.
    fn yielding<T>(
        self,
        mut fetch: impl FnMut(u32) -> T,
    ) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        (0..self.0.items.len()).map(move |at| fetch(self.0.items[at].1))
    }
}

/// The methods that yield the matches which `$choose` gives: to read, and to write.
macro_rules! chosen {
    (
        $(#[$doc:meta])*
        $read:ident, $write:ident[$($parameters:tt)*]($argument:ident: $type:ty) by $choose:ident
    ) => {
        $(#[$doc])*
        pub fn $read<$($parameters)*>(&self, $argument: $type) -> impl DoubleEndedIterator<Item = D::Ref<'_>> + ExactSizeIterator {
            // SAFETY: each index matches, and while `self` is shared, it gives out no mutable item.
            self.$choose($argument).yielding(|index| unsafe { item_ref_at::<D>(&self.state.0, index) })
        }

        #[doc = concat!("As [`", stringify!($read), "`](Self::", stringify!($read), "), with write access.")]
        pub fn $write<$($parameters)*>(&mut self, $argument: $type) -> impl DoubleEndedIterator<Item = D::Item<'_>> + ExactSizeIterator {
            let state = &self.state.0;
            // SAFETY: each index matches and is fetched once, and the items borrow the query exclusively.
            self.$choose($argument).yielding(|index| unsafe { item_at::<D>(state, index) })
        }
    };
}

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    chosen! {
        /// Iterates in the order of `key`, and among equal keys in index order. `key` is called once for each
        /// match. The world keeps the memory, so a second call does not allocate.
        ///
        /// Each call sorts all the matches anew.
        ///
        /// ```
        /// use ecs_core::prelude::v2::*;
        ///
        /// #[derive(Component)]
        /// struct Layer(u8);
        ///
        /// world! { Game { components: [Layer] } }
        ///
        /// let mut world = World::<Game>::builder().build()?;
        /// let [bird, sky, plane] = [2, 0, 2].map(|layer| world.spawn(Layer(layer)));
        /// let sprites = world.query::<(Entity, &Layer)>();
        /// assert!(sprites.iter_sorted_by_key(|(_, layer)| layer.0).map(|(id, _)| id).eq([sky, bird, plane]));
        /// # Ok::<(), ecs_core::BuildError>(())
        /// ```
        #[doc(alias = "sort_by_key")]
        iter_sorted_by_key, iter_sorted_by_key_mut[K: Ord + Send + 'static](key: impl FnMut(D::Ref<'_>) -> K) by choose_by_key
    }

    chosen! {
        /// As [`iter_sorted_by_key`](Self::iter_sorted_by_key), for floats and borrowed keys. It is slower, since
        /// each comparison fetches both items.
        #[doc(alias("sort_by", "order_by"))]
        iter_sorted_by, iter_sorted_by_mut[](compare: impl for<'a> FnMut(D::Ref<'a>, D::Ref<'a>) -> Ordering) by choose_by
    }

    chosen! {
        /// Iterates over those of `entities` that match, each once and in index order. It looks at no others, so
        /// this is how to narrow a query to what an [index](crate::index) or a list of links gives.
        ///
        /// It sorts the list. To keep your own order, call [`get`](Self::get) for each entity.
        /// [`Index`](crate::index::Index) has an example.
        #[doc(alias = "iter_many")]
        iter_among, iter_among_mut[](entities: impl IntoIterator<Item = Entity>) by choose_among
    }

    fn choose_all<K: Send + 'static>(&self, mut key: impl FnMut(u32) -> K) -> Chosen<'_, K> {
        let mut all = self.tables.scratch.take();
        let indices = self.matches().flat_map(|(page, slots)| indices_in(page, slots));
        indices.for_each(|index| all.items.push((key(index), index)));
        Chosen(all)
    }

    // An unstable sort needs no memory, and the indices make it stable. Whatever the comparison does, a sort keeps
    // each element once.
    fn choose_by_key<K: Ord + Send + 'static>(
        &self,
        mut key: impl FnMut(D::Ref<'_>) -> K,
    ) -> Chosen<'_, K> {
        // SAFETY: the index matches, and mutable items borrow the query exclusively.
        let mut all =
            self.choose_all(|index| key(unsafe { item_ref_at::<D>(&self.state.0, index) }));
        all.0.items.sort_unstable();
        all
    }

    fn choose_by(
        &self,
        mut compare: impl for<'a> FnMut(D::Ref<'a>, D::Ref<'a>) -> Ordering,
    ) -> Chosen<'_, ()> {
        // SAFETY: as in `choose_by_key`.
        let item = |index| unsafe { item_ref_at::<D>(&self.state.0, index) };
        let mut all = self.choose_all(|_| ());
        all.0
            .items
            .sort_unstable_by(|&((), a), &((), b)| compare(item(a), item(b)).then(a.cmp(&b)));
        all
    }

    fn choose_among(&self, entities: impl IntoIterator<Item = Entity>) -> Chosen<'_, ()> {
        let matches = |entity: &Entity| {
            let (page, slot) = locate(entity.index());
            // SAFETY: mutable items borrow the query exclusively.
            let found = unsafe { Candidates::new(page, 1 << slot) }.matching::<(D, F)>(&self.state);
            found.slots() != 0 && self.without_hidden(found) != 0
        };
        let alive = entities.into_iter().filter(|&entity| self.tables.entities.is_alive(entity));
        let mut chosen = self.tables.scratch.take();
        chosen.items.extend(alive.filter(matches).map(|entity| ((), entity.index())));
        chosen.items.sort_unstable();
        chosen.items.dedup();
        Chosen(chosen)
    }
}
