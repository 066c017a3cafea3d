//! Queries as iterators.

use alloc::vec::Vec;
use core::iter::FusedIterator;

use super::loops::fold_slots;
use super::{Query, QueryData, QueryFilter};
use crate::bits::{Ones, PAGE, PageWalk};

/// A position in a query. It yields each matching slot once, and matches a page only before yielding any of
/// its slots.
struct Cursor<'a, D: QueryData, F: QueryFilter> {
    query: Query<'a, D, F>,
    pages: PageWalk,
    /// The next slot of a page in which all match; otherwise `PAGE`. Counting is cheaper than finding bits.
    next_in_full: usize,
    /// The slots that are still to come of any other page.
    slots: Ones,
    /// The page that those slots are in.
    page: Option<D::Page>,
}

impl<'a, D: QueryData, F: QueryFilter> Cursor<'a, D, F> {
    #[inline]
    fn new(query: Query<'a, D, F>) -> Self {
        let pages = query.all_pages();
        Self { query, pages, next_in_full: PAGE, slots: Ones(0), page: None }
    }

    /// The next matching slot, which is in [`Self::page`].
    #[inline(always)]
    fn next(&mut self, writing: bool) -> Option<usize> {
        let slot = self.next_in_full;
        if slot < PAGE {
            self.next_in_full += 1;
            Some(slot)
        } else if self.slots.0 != 0 {
            self.slots.next()
        } else {
            core::hint::cold_path();
            self.enter_next_page(writing)
        }
    }

    /// # Safety
    ///
    /// `next` has given a slot.
    #[inline(always)]
    unsafe fn page(&self) -> &D::Page {
        match &self.page {
            Some(page) => page,
            // SAFETY: there is a page wherever there is a slot. Debug builds check it.
            None => unsafe { core::hint::unreachable_unchecked() },
        }
    }

    /// Returns the first match of the next page that has any.
    #[inline(always)]
    fn enter_next_page(&mut self, writing: bool) -> Option<usize> {
        loop {
            let page = self.pages.next(|span| self.query.pages_in(span))?;
            // SAFETY: no item of this page has been made.
            let slots = self.query.without_hidden(unsafe { self.query.matches_with_hidden(page) });
            if slots != 0 {
                // SAFETY: as above, and the slots match.
                self.page = Some(unsafe { D::page(&self.query.state.0, page, slots, writing) });
                if slots == u64::MAX {
                    self.next_in_full = 1;
                    return Some(0);
                }
                self.slots = Ones(slots);
                return self.slots.next();
            }
        }
    }

    #[inline(always)]
    fn left_in_page(&self) -> usize {
        PAGE - self.next_in_full + self.slots.0.count_ones() as usize
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left_in_page(), Some(self.query.tables.entities.len()))
    }
}

/// The read-only items of a query, in index order.
pub struct Iter<'a, D: QueryData, F: QueryFilter>(Cursor<'a, D, F>);

/// The items of a query, in index order.
pub struct IterMut<'a, D: QueryData, F: QueryFilter>(Cursor<'a, D, F>);

impl<'a, D: QueryData, F: QueryFilter> Iterator for Iter<'a, D, F> {
    type Item = D::Ref<'a>;

    #[inline(always)]
    #[expect(clippy::question_mark, reason = "`?` is a call in a debug build")]
    fn next(&mut self) -> Option<Self::Item> {
        let Some(slot) = self.0.next(false) else { return None };
        // SAFETY: the slot matches, and the query is shared during `'a`.
        Some(unsafe { D::item_ref(&self.0.query.state.0, self.0.page(), slot) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    #[inline]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(mut self, mut sum: B, mut f: G) -> B {
        for _ in 0..self.0.left_in_page() {
            sum = f(sum, self.next().expect("the page has this many left"));
        }
        let pages = self.0.pages;
        self.0.query.tuned(
            // SAFETY: as in `next`.
            #[inline(always)]
            move |query| unsafe {
                query.fold_pages(
                    pages,
                    false,
                    sum,
                    #[inline(always)]
                    move |sum, state, page, slots| {
                        fold_slots::<D, B, true, false>(
                            sum,
                            page,
                            slots,
                            #[inline(always)]
                            |sum, page, slot| f(sum, D::item_ref(state, page, slot)),
                        )
                    },
                )
            },
        )
    }
}

impl<'a, D: QueryData, F: QueryFilter> Iterator for IterMut<'a, D, F> {
    type Item = D::Item<'a>;

    #[inline(always)]
    #[expect(clippy::question_mark, reason = "`?` is a call in a debug build")]
    fn next(&mut self) -> Option<Self::Item> {
        let Some(slot) = self.0.next(true) else { return None };
        // SAFETY: the slot matches and is yielded once, and the query is exclusive during `'a`.
        Some(unsafe { D::item(&self.0.query.state.0, self.0.page(), slot) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    #[inline]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(mut self, mut sum: B, mut f: G) -> B {
        for _ in 0..self.0.left_in_page() {
            sum = f(sum, self.next().expect("the page has this many left"));
        }
        // SAFETY: as in `next`, and no item of the later pages has been made.
        unsafe { self.0.query.fold_items::<B, true>(self.0.pages, sum, f) }
    }
}

impl<D: QueryData, F: QueryFilter> FusedIterator for Iter<'_, D, F> {}

impl<D: QueryData, F: QueryFilter> FusedIterator for IterMut<'_, D, F> {}

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    /// Iterates without writing.
    #[inline]
    pub fn iter(&self) -> Iter<'_, D, F> {
        // SAFETY: while `self` is shared, it gives out no mutable item.
        Iter(Cursor::new(unsafe { self.alias() }))
    }

    /// Iterates with write access.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, D, F> {
        // SAFETY: the iterator borrows `self` exclusively.
        IterMut(Cursor::new(unsafe { self.alias() }))
    }

    /// Calls `f` once for each unordered pair of matches, the lower index first.
    ///
    /// It allocates a list of the matches, and its time grows with the square of their number.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Handshakes(u32);
    /// # world! { Game { components: [Handshakes] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// world.spawn_batch([0, 0, 0].map(Handshakes));
    /// world.query_mut::<&mut Handshakes>().for_each_pair(|a, b| {
    ///     a.0 += 1;
    ///     b.0 += 1;
    /// });
    /// assert!(world.query::<&Handshakes>().iter().all(|count| count.0 == 2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("iter_combinations", "iter_combinations_mut"))]
    pub fn for_each_pair(&mut self, mut f: impl for<'a> FnMut(D::Item<'a>, D::Item<'a>)) {
        // SAFETY: the cursor makes no item.
        let mut cursor = Cursor::new(unsafe { self.alias() });
        let all: Vec<_> =
            core::iter::from_fn(|| cursor.next(true).and_then(|slot| Some((cursor.page?, slot))))
                .collect();
        let state = &self.state.0;
        for (at, &(ref page, slot)) in all.iter().enumerate() {
            for &(ref other_page, other_slot) in &all[at + 1..] {
                // SAFETY: the two slots match and differ, and their items do not outlive the call.
                unsafe { f(D::item(state, page, slot), D::item(state, other_page, other_slot)) };
            }
        }
    }
}

impl<'w, D: QueryData, F: QueryFilter, S> IntoIterator for Query<'w, D, F, S> {
    type Item = D::Item<'w>;
    type IntoIter = IterMut<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        IterMut(Cursor::new(self.forget_world()))
    }
}

impl<'a, D: QueryData, F: QueryFilter, S> IntoIterator for &'a Query<'_, D, F, S> {
    type Item = D::Ref<'a>;
    type IntoIter = Iter<'a, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, D: QueryData, F: QueryFilter, S> IntoIterator for &'a mut Query<'_, D, F, S> {
    type Item = D::Item<'a>;
    type IntoIter = IterMut<'a, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
