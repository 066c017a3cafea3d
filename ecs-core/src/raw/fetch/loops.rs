//! The tuned loops over a query's matches. Each is compiled once for any processor and once for AVX2.
//!
//! Every closure here is `inline(always)`, or it would be compiled apart from the loop, and so without AVX2.

use core::ops::Range;

use super::term::Term;
use super::{Query, QueryData, QueryFilter, ReadOnlyData};
use crate::bits::{Bounds, Ones, PAGE, PageWalk, locate};
use crate::raw::tables::CodePath;

/// A debug build gains nothing from runs or AVX2, and would take three times as long to compile with them.
/// `--cfg ecs_tuned_loops` keeps them, so that they can be tested with assertions and sanitizers.
const IS_TUNED: bool = cfg!(any(not(debug_assertions), ecs_tuned_loops));

/// Without `std`, AVX2 is chosen only where the whole build has it.
const HAS_TWO_PATHS: bool = IS_TUNED && cfg!(all(target_arch = "x86_64", feature = "std"));

/// In index order, a page is searched for runs only if its matches are in at most this many stretches. Each
/// switch between runs and single slots is a branch that the processor cannot predict.
const MOST_STRETCHES: u32 = 5;

/// The first slot of each aligned run of `N` matches, where `N` is 4 or 8. `continuing` are the matches
/// that are in one run with the slot before.
#[inline(always)]
fn run_starts<const N: usize>(continuing: u64) -> u64 {
    let fours = continuing >> 1 & continuing >> 2 & continuing >> 3;
    let starts = if N == 4 { fours } else { fours & fours >> 4 & continuing >> 4 };
    starts & (u64::MAX / ((1 << N) - 1))
}

/// Folds over the run of `N` slots from `start`. A fixed count with no test inside is what lets the compiler
/// vectorise.
///
/// # Safety
///
/// As for [`QueryData::in_run`].
#[inline(always)]
unsafe fn fold_run<D: QueryData, B, const N: usize, const WRITING: bool>(
    mut sum: B,
    (page, start): (D::Page, usize),
    each: &mut impl FnMut(B, &D::Page, usize) -> B,
) -> B {
    // SAFETY: passed on to the caller.
    unsafe {
        D::in_run::<N, WRITING, B>(
            page,
            start,
            #[inline(always)]
            move |page| {
                for offset in 0..N {
                    sum = each(sum, &page, start + offset);
                }
                sum
            },
        )
    }
}

/// Folds over `slots`: by runs where it can, and in index order only if `ORDERED`.
///
/// # Safety
///
/// `page` was made with `slots`, of which no mutable item is in use, and if `WRITING` no item at all. `each`
/// fetches only the slot that it is given.
#[inline(always)]
pub(super) unsafe fn fold_slots<D: QueryData, B, const ORDERED: bool, const WRITING: bool>(
    mut sum: B,
    page: D::Page,
    mut slots: u64,
    mut each: impl FnMut(B, &D::Page, usize) -> B,
) -> B {
    if const { !IS_TUNED } {
        while slots != 0 {
            sum = each(sum, &page, slots.trailing_zeros() as usize);
            slots &= slots - 1;
        }
        return sum;
    }
    let continuing = slots & (slots << 1) & !D::breaks(page);
    let mut starts = Ones(0);
    if continuing == u64::MAX << 1 {
        // SAFETY: the whole page is one run.
        return unsafe { fold_run::<D, B, PAGE, WRITING>(sum, (page, 0), &mut each) };
    } else if const { !ORDERED } {
        let starts = run_starts::<4>(continuing);
        slots &= !(starts * 0xF);
        for start in Ones(starts) {
            // SAFETY: these four are a run, and are no longer in `slots`.
            sum = unsafe { fold_run::<D, B, 4, WRITING>(sum, (page, start), &mut each) };
        }
    } else if continuing != 0 && (slots & !continuing).count_ones() <= MOST_STRETCHES {
        starts = Ones(run_starts::<8>(continuing));
        slots &= !(starts.0 * 0xFF);
    }
    loop {
        let before_next_run = starts.0.wrapping_sub(1) & !starts.0;
        for slot in Ones(slots & before_next_run) {
            sum = each(sum, &page, slot);
        }
        let Some(start) = starts.next().filter(|_| ORDERED) else { return sum };
        slots &= !before_next_run;
        // SAFETY: these eight are a run, and are no longer in `slots`.
        sum = unsafe { fold_run::<D, B, 8, WRITING>(sum, (page, start), &mut each) };
    }
}

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    /// Calls `f` with each item, in index order, on the world's fastest [`CodePath`](crate::CodePath).
    #[doc(alias("each", "ForEach", "IJobEntity"))]
    #[inline]
    pub fn for_each<'a>(&'a mut self, mut f: impl FnMut(D::Item<'a>)) {
        // SAFETY: the items borrow the query exclusively.
        unsafe {
            self.fold_items::<(), true>(
                self.all_pages(),
                (),
                #[inline(always)]
                move |(), item| f(item),
            )
        };
    }

    /// As [`for_each`](Self::for_each), through a shared borrow of a query that only reads.
    #[inline]
    pub fn for_each_ref<'a>(&'a self, mut f: impl FnMut(D::Item<'a>))
    where
        D: ReadOnlyData,
    {
        // SAFETY: no item of this query is mutable.
        unsafe {
            self.fold_items::<(), true>(
                self.all_pages(),
                (),
                #[inline(always)]
                move |(), item| f(item),
            )
        };
    }

    /// As [`for_each`](Self::for_each), in whichever order is fastest. That pays where some entities have
    /// died or do not match, and most of all over a [pack](crate::WorldBuilder::pack).
    ///
    /// The order is unspecified, and may differ after a restore or a load. `f` is `Fn + Sync` so that a
    /// result does not come to depend on it by accident.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Heat(f32);
    /// # world! { Game { components: [Heat] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// let ember = world.spawn(Heat(80.0));
    /// world.query_mut::<&mut Heat>().for_each_unordered(|heat| heat.0 *= 0.5);
    /// assert_eq!(world.get::<Heat>(ember).unwrap().0, 40.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn for_each_unordered<'a>(&'a mut self, f: impl Fn(D::Item<'a>) + Sync) {
        // SAFETY: the items borrow the query exclusively.
        unsafe {
            match self.members() {
                Some(members) => self.for_each_member(members, 0..members.len(), f),
                None => self.fold_items::<(), false>(
                    self.all_pages(),
                    (),
                    #[inline(always)]
                    move |(), item| f(item),
                ),
            }
        }
    }

    /// Whether the unordered loops of this query run over a [pack](crate::WorldBuilder::pack).
    pub fn uses_pack(&self) -> bool {
        self.members().is_some()
    }

    /// The entity indices of the pack that this query matches exactly, by position.
    #[inline(always)]
    pub(super) fn members(&self) -> Option<&[u32]> {
        if D::HAS_PACKED { self.tables.pack_matching(self.shape) } else { None }
    }

    #[inline(always)]
    pub(super) fn all_pages(&self) -> PageWalk {
        PageWalk::new(self.tables.entities.page_count())
    }

    /// # Safety
    ///
    /// `members` are this query's, and no other item of those at `positions` is used during `'a`.
    #[inline]
    pub(super) unsafe fn for_each_member<'a>(
        &self,
        members: &[u32],
        positions: Range<usize>,
        f: impl Fn(D::Item<'a>),
    ) {
        if const { D::HAS_PACKED } {
            let (first, members) = (positions.start, &members[positions]);
            self.tuned(
                #[inline(always)]
                move |query| {
                    for (offset, &index) in members.iter().enumerate() {
                        debug_assert!({
                            let (page, slot) = locate(index);
                            <(D, F)>::presence(&query.state, page) >> slot & 1 != 0
                        });
                        // SAFETY: passed on to the caller.
                        f(unsafe { D::member(&query.state.0, first + offset, index) });
                    }
                },
            );
        }
    }

    /// # Safety
    ///
    /// Unless the data is read-only, no other item of `pages` is used during `'a`.
    #[inline]
    pub(super) unsafe fn fold_items<'a, B, const ORDERED: bool>(
        &self,
        pages: PageWalk<impl Bounds>,
        start: B,
        f: impl FnMut(B, D::Item<'a>) -> B,
    ) -> B {
        // SAFETY: passed on to the caller.
        unsafe {
            if const { HAS_TWO_PATHS } && self.runs_avx2() {
                return self.with_avx2(
                    #[inline(always)]
                    move |query| query.fold_items_on::<B, ORDERED, true>(pages, start, f),
                );
            }
            self.fold_items_on::<B, ORDERED, false>(pages, start, f)
        }
    }

    /// `AVX2` only gives each code path a copy of its own. Every function below then has one caller, so the
    /// compiler inlines it whatever its size.
    ///
    /// # Safety
    ///
    /// As for `fold_items`.
    #[inline(always)]
    unsafe fn fold_items_on<'a, B, const ORDERED: bool, const AVX2: bool>(
        &self,
        pages: PageWalk<impl Bounds>,
        start: B,
        mut f: impl FnMut(B, D::Item<'a>) -> B,
    ) -> B {
        // SAFETY: passed on to the caller, and each match is fetched once.
        unsafe {
            self.fold_pages(
                pages,
                true,
                start,
                #[inline(always)]
                move |sum, state, page, slots| {
                    fold_slots::<D, B, ORDERED, true>(
                        sum,
                        page,
                        slots,
                        #[inline(always)]
                        |sum, page, slot| f(sum, D::item(state, page, slot)),
                    )
                },
            )
        }
    }

    /// Folds over each of `pages` that has matches, with those slots.
    ///
    /// # Safety
    ///
    /// No mutable item of `pages` is in use, and `visit` makes none but of the slots that it is given.
    #[inline(always)]
    pub(super) unsafe fn fold_pages<B>(
        &self,
        mut pages: PageWalk<impl Bounds>,
        writing: bool,
        mut sum: B,
        mut visit: impl FnMut(B, &D::State, D::Page, u64) -> B,
    ) -> B {
        let state = &self.state.0;
        while let Some((block, in_block)) = pages.next_block(
            #[inline(always)]
            |span| self.pages_in(span),
        ) {
            let hiding = self.tables.pages_with_hidden(block);
            for at in in_block {
                let (page, may_hide) = (block * PAGE + at, hiding >> at & 1 != 0);
                // SAFETY: each page is matched once, before any of its items is made.
                unsafe {
                    let found = self.matches_with_hidden(page);
                    let slots = if may_hide { self.without_hidden(found) } else { found.slots() };
                    if slots != 0 {
                        sum = visit(sum, state, D::page(state, page, slots, writing), slots);
                    }
                }
            }
        }
        sum
    }

    /// Runs `work` on the world's code path.
    #[inline]
    pub(super) fn tuned<R>(&self, work: impl FnOnce(&Self) -> R) -> R {
        if const { HAS_TWO_PATHS } && self.runs_avx2() {
            // SAFETY: just checked.
            return unsafe { self.with_avx2(work) };
        }
        work(self)
    }

    #[inline(always)]
    fn runs_avx2(&self) -> bool {
        self.tables.code_path() == CodePath::Avx2
    }

    /// The query is an argument of `work`, and not a capture, so that the compiler knows that no write to a value
    /// changes it.
    ///
    /// # Safety
    ///
    /// `runs_avx2` holds.
    #[cfg_attr(
        all(target_arch = "x86_64", feature = "std"),
        target_feature(enable = "avx2,bmi1,bmi2,popcnt")
    )]
    #[inline]
    unsafe fn with_avx2<R>(&self, work: impl FnOnce(&Self) -> R) -> R {
        debug_assert_eq!(CodePath::detect(), CodePath::Avx2);
        work(self)
    }
}
