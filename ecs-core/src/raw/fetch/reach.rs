//! Filters that other crates define on what an entity leads to.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::any::{Any, TypeId};
use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU64, AtomicUsize};

use super::filter::IsFilter;
use super::lookup::Elsewhere;
use super::term::{Binding, Candidates, Term, Unbound};
use super::{InWorld, Lookup, QueryData, QueryFilter, ReadOnlyData};
use crate::bits::{PAGE, Presence, Span, pages_of};
use crate::component::{Component, Owner};
use crate::entity::{Entity, EntitySet};
use crate::raw::shape::Shape;
use crate::raw::storage::Set;
use crate::raw::tables::{AnyTables, Overview, Tables};
use crate::registry::Schema;
use crate::support::Once;

/// A test on the entities that an entity leads to, used in a query as [`Reaching<Self>`].
///
/// A query starts by testing one entity at a time. Each time that the work done has doubled, it
/// offers to [find all](Self::find_all) the matches at once for a few times as much. So it costs
/// about what the better of the two would, whatever else narrows it.
///
/// ```
/// use ecs_core::ext::{EntitySet, Reach, ReachFilter, Reaching};
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Aim(Entity);
/// # #[derive(Component)] struct Boss;
/// # world! { Game { components: [Aim, Boss] } }
///
/// struct AimsAtBoss;
///
/// impl ReachFilter for AimsAtBoss {
///     type Own = &'static Aim;
///     type Other = ();
///     type Target = With<Boss>;
///     type Extension = ();
///
///     fn matches(aim: &Aim, reach: Reach<'_, Self>, work: &mut usize) -> bool {
///         *work += 1;
///         reach.is_target(aim.0)
///     }
///
///     // A boss does not know who aims at it, so there is no quicker way.
///     fn find_all(_: Reach<'_, Self>, _: usize) -> Option<EntitySet> {
///         None
///     }
/// }
///
/// # let mut world = World::<Game>::builder().build()?;
/// let (boss, barrel) = (world.spawn(Boss), world.spawn(()));
/// let hero = world.spawn(Aim(boss));
/// world.spawn(Aim(barrel));
/// assert_eq!(world.query::<Entity>().matching::<Reaching<AimsAtBoss>>().single()?, hero);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait ReachFilter {
    /// What the test reads of the entity. One that lacks it does not match.
    type Own: ReadOnlyData;
    /// What the test reads of any entity.
    type Other: ReadOnlyData;
    /// The filter that it applies to other entities.
    type Target: QueryFilter;
    /// The [extension](crate::ext::BuilderExt::extension) that it needs.
    type Extension: Any + Send + Sync;
    /// Whether what `find_all` returns must still be tested.
    const FINDS_EXTRAS: bool = false;

    /// Whether the entity passes. Adds the number of entities that it looked at to `work`.
    fn matches(
        own: <Self::Own as QueryData>::Ref<'_>,
        reach: Reach<'_, Self>,
        work: &mut usize,
    ) -> bool;

    /// Every entity that passes, or `None` if that means looking at more than `budget` entities.
    /// Whether [`Targets::readable`] allows a type must not change the answer.
    fn find_all(reach: Reach<'_, Self>, budget: usize) -> Option<EntitySet>;
}

/// The query filter for a [`ReachFilter`].
pub struct Reaching<T>(PhantomData<T>);

/// What one query has learnt. Nothing that the filter reads can change while the query lives.
struct Memo {
    work: AtomicUsize,
    next_offer: AtomicUsize,
    found: Once<EntitySet>,
    /// By page, if this filter is inside another, which may ask about one entity many times. It is made
    /// once the work done has paid for it.
    answers: Option<Once<Box<[Answers]>>>,
    /// The owned components that something may be writing.
    busy: smallvec::SmallVec<[usize; 4]>,
}

/// The slots of a page that have been tested, and those of them that passed.
#[derive(Default)]
struct Answers {
    tested: AtomicU64,
    passed: AtomicU64,
}

#[derive(Clone)]
pub struct ReachState<Own, Other, Target, Extension> {
    own: Own,
    other: Other,
    target: Target,
    extension: Option<Extension>,
    memo: Arc<Memo>,
}

type StateOf<T> = ReachState<
    <<T as ReachFilter>::Own as Term>::State,
    Elsewhere<<T as ReachFilter>::Other>,
    Elsewhere<<T as ReachFilter>::Target>,
    Unbound<<T as ReachFilter>::Extension>,
>;

/// What a [`ReachFilter`] may look at. Hidden entities are seen like any other.
pub struct Reach<'a, T: ReachFilter + ?Sized>(&'a StateOf<T>);

always_copy!([T: ReachFilter + ?Sized] Reach<'_, T>);

impl<'a, T: ReachFilter + ?Sized> Reach<'a, T> {
    /// Which entities are alive.
    #[inline(always)]
    pub fn overview(self) -> Overview<'a> {
        Overview(&self.0.target.tables)
    }

    /// The filter's extension, if the world has it.
    #[inline(always)]
    pub fn extension(self) -> Option<&'a T::Extension> {
        self.0.extension.as_deref()
    }

    /// Reads `T::Other`.
    #[inline(always)]
    pub fn others(self) -> Lookup<'a, 'a, T::Other> {
        self.0.other.lookup()
    }

    /// Whether `entity` is alive and matches `T::Target`.
    #[inline(always)]
    pub fn is_target(self, entity: Entity) -> bool {
        self.0.target.contains(entity)
    }

    /// All the entities that match `T::Target`.
    pub fn targets(self) -> Targets<'a> {
        Targets { tables: &self.0.target.tables, busy: &self.0.memo.busy, filter: &self.0.target }
    }
}

/// A `Target` filter, whatever its type.
trait TargetFilter {
    fn summary(&self, span: Span) -> u64;
    fn matches(&self, page: usize, slots: u64) -> u64;
}

impl<Target: Term> TargetFilter for Elsewhere<Target> {
    fn summary(&self, span: Span) -> u64 {
        Target::summary(&self.state, span)
    }

    fn matches(&self, page: usize, slots: u64) -> u64 {
        self.among(page, slots)
    }
}

/// The targets of a [`ReachFilter`], without its type.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    tables: &'a AnyTables,
    busy: &'a [usize],
    filter: &'a dyn TargetFilter,
}

impl<'a> Targets<'a> {
    fn among(self, among: &'a Presence) -> impl Iterator<Item = Entity> {
        let (entities, filter) = (&self.tables.entities, self.filter);
        pages_of(among.page_limit(), move |span| among.summary(span) & filter.summary(span))
            .flat_map(move |page| entities.ids_in(page, filter.matches(page, among.word(page))))
    }

    /// Every target, in index order.
    pub fn iter(self) -> impl Iterator<Item = Entity> {
        self.among(&self.tables.entities.alive)
    }

    /// The targets that have a component, in index order.
    pub fn having<U: Component>(self, component: Readable<'a, U>) -> impl Iterator<Item = Entity> {
        self.among(component.set.column().presence())
    }

    /// Reads an owned component that the filter has not declared, unless the query or a system that
    /// may be running writes it.
    pub fn readable<U: Component>(self) -> Option<Readable<'a, U>> {
        let Self { tables, busy, .. } = self;
        OwnedReads { tables, busy }.readable(tables.index_of(TypeId::of::<U>())?)
    }
}

/// System parameter: reads owned components without declaring them, where nothing may be writing them.
#[derive(Clone, Copy)]
pub struct OwnedReads<'a> {
    pub(in crate::raw) tables: &'a AnyTables,
    /// The owned components that something may be writing.
    pub(in crate::raw) busy: &'a [usize],
}

impl<'a> OwnedReads<'a> {
    /// For tables that nothing writes.
    pub(crate) fn of<S: Schema>(tables: &'a Tables<S>) -> Self {
        Self { tables, busy: &[] }
    }

    /// Which entities are alive.
    pub fn overview(self) -> Overview<'a> {
        Overview(self.tables)
    }

    /// The component `U`, whose index in the world is `component`.
    pub fn readable<U: Component>(self, component: usize) -> Option<Readable<'a, U>> {
        let Self { tables, busy } = self;
        let is_free = !U::Owner::IS_NONE.0 && !busy.contains(&component);
        Some(Readable { tables, set: Set::of(&tables.columns()[component]).filter(|_| is_free)? })
    }
}

/// A component that nothing is writing, from [`Targets::readable`].
pub struct Readable<'a, U> {
    tables: &'a AnyTables,
    set: &'a Set<U>,
}

always_copy!([U] Readable<'_, U>);

impl<'a, U: Component> Readable<'a, U> {
    /// The `U` of `entity`.
    #[inline(always)]
    pub fn get(self, entity: Entity) -> Option<&'a U> {
        self.set.get(entity.index()).filter(|_| self.tables.entities.is_current(entity))
    }
}

/// `find_all` may look at this many entities for each that has been tested so far. Its steps are much cheaper.
const BUDGET_FACTOR: usize = 32;

impl<T: ReachFilter> Reaching<T> {
    #[cold]
    fn offer(state: &StateOf<T>, work: usize) {
        let memo = &state.memo;
        memo.next_offer.store(work.saturating_mul(2), Relaxed);
        if let Some(found) = T::find_all(Reach(state), work.saturating_mul(BUDGET_FACTOR)) {
            memo.next_offer.store(usize::MAX, Relaxed);
            memo.found.get_or_init(|| found);
        }
        let is_settled = memo.found.get().is_some() && !T::FINDS_EXTRAS;
        if let Some(answers) = memo.answers.as_ref().filter(|_| !is_settled) {
            let pages = 0..state.target.tables.entities.page_count();
            answers.get_or_init(|| pages.map(|_| Answers::default()).collect());
        }
    }

    /// Tests each of `asked`, and returns the slots that pass.
    #[inline(always)]
    fn test(state: &StateOf<T>, asked: Candidates<'_>) -> u64 {
        if asked.slots() == 0 {
            return 0;
        }
        let memo = &*state.memo;
        let (earlier, mut work, mut kept) = (memo.work.load(Relaxed), 0, 0);
        for (slot, item) in asked.read::<T::Own>(&state.own) {
            kept |= u64::from(T::matches(item, Reach(state), &mut work)) << slot;
            if earlier + work >= memo.next_offer.load(Relaxed) {
                Self::offer(state, earlier + work);
                if let Some(found) = memo.found.get().filter(|_| !T::FINDS_EXTRAS) {
                    return kept | (asked.slots() & !1 << slot & found.word(asked.page()));
                }
            }
        }
        memo.work.store(earlier + work, Relaxed);
        kept
    }
}

impl<T: ReachFilter> Term for Reaching<T> {
    type State = StateOf<T>;
    const EXACT: bool = false;

    #[inline(always)]
    fn summary(state: &Self::State, span: Span) -> u64 {
        let found = state.memo.found.get().map_or(u64::MAX, |found| found.summary(span));
        found & T::Own::summary(&state.own, span)
    }

    #[inline(always)]
    fn presence(state: &Self::State, page: usize) -> u64 {
        T::Own::presence(&state.own, page)
    }

    #[inline(always)]
    fn refine<'p>(state: &Self::State, mut asked: Candidates<'p>) -> Candidates<'p> {
        let (memo, page) = (&*state.memo, asked.page());
        if let Some(found) = memo.found.get() {
            asked = asked.within(found.word(page));
            if !T::FINDS_EXTRAS {
                return asked;
            }
        }
        let slots = asked.slots();
        let answers = memo.answers.as_ref().and_then(Once::get).map(|pages| &pages[page]);
        let known = answers.map_or(0, |answers| slots & answers.tested.load(Acquire));
        let passed = Self::test(state, asked.within(!known));
        let Some(answers) = answers else { return asked.within(passed) };
        if known != slots {
            answers.passed.fetch_or(passed, Relaxed);
            answers.tested.fetch_or(slots, Release);
        }
        asked.within(answers.passed.load(Relaxed))
    }
}

// SAFETY: the shape names all that is bound.
unsafe impl<S: Schema, T> InWorld<S> for Reaching<T>
where
    T: ReachFilter<Own: InWorld<S>, Other: InWorld<S>, Target: InWorld<S>>,
{
    const SHAPE: Shape = Shape::All(&[
        Shape::Peek(&T::Own::SHAPE),
        Shape::Elsewhere(&Shape::All(&[T::Other::SHAPE, T::Target::SHAPE])),
        Shape::Test,
    ]);

    fn bind(to: &mut Binding<'_, S>) -> Self::State {
        let mut busy = smallvec::SmallVec::from_slice(to.busy);
        to.whole.for_each_written(&mut |index| busy.push(index));
        // Looking for targets costs something per page, even where there are none.
        let first_offer = (to.tables.entities.page_count() / 4).max(PAGE);
        let (found, answers) = (Once::new(), to.is_elsewhere.then(Once::new));
        let memo = Memo { work: 0.into(), next_offer: first_offer.into(), found, answers, busy };
        ReachState {
            own: T::Own::bind(to),
            other: Elsewhere::bind(to),
            target: Elsewhere::bind(to),
            extension: to.tables.try_map(AnyTables::extension),
            memo: Arc::new(memo),
        }
    }
}

impl<T: ReachFilter> IsFilter for Reaching<T> {}
