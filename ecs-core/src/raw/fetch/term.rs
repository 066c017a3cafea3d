//! What data and filters share: matching a page of entities at a time.

use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr::NonNull;

use crate::bits::Span;
use crate::component::Component;
use crate::matching::Revealed;
use crate::raw::shape::Shape;
use crate::raw::storage::{Set, SetView};
use crate::raw::tables::AnyTables;
use crate::registry::{Schema, Stores};

/// A part of a query.
///
/// Fetching relies on these methods: a slot that passes `presence` and `refine` has the data. It also relies
/// on [`InWorld::SHAPE`] naming all that a term reads and writes. So only this folder implements the two.
#[expect(missing_docs, reason = "only the derive names it")]
pub trait Term {
    type State: Clone + Send + Sync;
    /// Whether `presence` alone decides.
    const EXACT: bool = true;
    /// Whether only entities with some component pass `presence`, and so only live ones.
    const NEEDS_COMPONENT: bool = false;

    /// The pages of a block, or the blocks of a region, that may have matches.
    #[inline(always)]
    fn summary(_state: &Self::State, _span: Span) -> u64 {
        u64::MAX
    }

    /// The slots of `page` that may match.
    #[inline(always)]
    fn presence(_state: &Self::State, _page: usize) -> u64 {
        u64::MAX
    }

    /// Those of `found` that match. It is not empty, and has passed `presence`.
    #[inline(always)]
    fn refine<'p>(_state: &Self::State, found: Candidates<'p>) -> Candidates<'p> {
        found
    }

    /// Those of the matches `found` that this term shows in spite of a hiding tag.
    #[inline(always)]
    fn reveal(_state: &Self::State, _found: Candidates<'_>) -> Revealed {
        Revealed::default()
    }

    /// The name of the first term, this one or a part of its tuple, that leaves none of `found`. That is as for `refine`.
    #[cfg(feature = "inspect")]
    fn failing_part(state: &Self::State, found: Candidates<'_>) -> Option<&'static str> {
        (!Self::EXACT && Self::refine(state, found).slots == 0).then(core::any::type_name::<Self>)
    }
}

/// Some slots of a page that are being matched. A filter may read their values during `'p`.
#[derive(Clone, Copy)]
pub struct Candidates<'p> {
    page: usize,
    slots: u64,
    borrow: PhantomData<&'p ()>,
}

impl<'p> Candidates<'p> {
    /// # Safety
    ///
    /// During `'p`, no mutable item of `slots` is in use. Unless nothing writes what the terms read, the result
    /// is first narrowed by `matching` a whole query: another system may be writing what that leaves out.
    #[inline(always)]
    pub(super) unsafe fn new(page: usize, slots: u64) -> Self {
        Self { page, slots, borrow: PhantomData }
    }

    #[inline(always)]
    pub(super) fn page(self) -> usize {
        self.page
    }

    #[inline(always)]
    pub(super) fn slots(self) -> u64 {
        self.slots
    }

    #[inline(always)]
    pub(super) fn within(self, slots: u64) -> Self {
        Self { slots: self.slots & slots, ..self }
    }

    /// Those that match `T`. They must be alive, unless `T::NEEDS_COMPONENT`.
    #[inline(always)]
    pub(super) fn matching<T: Term>(self, state: &T::State) -> Self {
        let found = self.within(T::presence(state, self.page));
        if T::EXACT || found.slots == 0 { found } else { T::refine(state, found) }
    }
}

/// Query data or a filter whose types the world `S` all has.
///
/// # Safety
///
/// Only this crate and `#[derive(QueryData)]` may implement this trait. No term can be used without it, so
/// it vouches for all of the term's other impls too.
pub unsafe trait InWorld<S: Schema>: Term {
    #[doc(hidden)]
    const SHAPE: Shape;

    #[doc(hidden)]
    fn bind(to: &mut Binding<'_, S>) -> Self::State;
}

/// Proof that the query `Q` never holds a second reference to a value that it writes.
pub(crate) struct Unaliased<Q, S>(PhantomData<fn(Q, S) -> (Q, S)>);

impl<Q: InWorld<S>, S: Schema> Unaliased<Q, S> {
    /// Name it in a public function, so that the error shows the user's line.
    pub(crate) const PROOF: Self = match Q::SHAPE.alias_error::<S>() {
        Some(message) => panic!("{}", message.as_str()),
        None => Self(PhantomData),
    };
}

/// The ticks of one query.
#[derive(Clone, Copy)]
pub(in crate::raw) struct Ticks {
    /// Changes after this tick are new.
    pub(in crate::raw) since: u64,
    /// Writes are stamped with this tick.
    pub(in crate::raw) now: u64,
}

/// What terms take their state from.
pub struct Binding<'b, S> {
    pub(super) tables: Unbound<AnyTables>,
    pub(super) ticks: Ticks,
    /// The whole query.
    pub(super) whole: &'static Shape,
    /// The owned components that something besides the query may be writing.
    pub(super) busy: &'b [usize],
    /// What write groups apply to: the query, or a part of it that is about other entities.
    pub(super) shape: &'static Shape,
    /// Whether the part that is being bound is about other entities.
    pub(super) is_elsewhere: bool,
    /// How many `FilterWriteGroup`s have been bound.
    pub(super) write_groups_seen: usize,
    schema: PhantomData<S>,
}

impl<'b, S: Schema> Binding<'b, S> {
    /// The state and shape of the query `Q`.
    ///
    /// It is the only part of a query that depends on `S`. The compiler keeps the methods of one type together,
    /// so with this one apart, it can reuse all those of `Query` when a game adds a component.
    ///
    /// # Safety
    ///
    /// The tables are those of a `World<S>`, and stay borrowed for as long as any state is used.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn bind<Q: InWorld<S>>(
        tables: &AnyTables,
        ticks: Ticks,
        busy: &'b [usize],
    ) -> (Q::State, &'static Shape) {
        let shape = const { &Q::SHAPE };
        (Q::bind(&mut Self::new(tables, ticks, shape, busy)), shape)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new(tables: &AnyTables, ticks: Ticks, shape: &'static Shape, busy: &'b [usize]) -> Self {
        debug_assert_eq!(tables.columns().len(), S::COMPONENTS.len());
        let (tables, schema) = (Unbound(NonNull::from(tables)), PhantomData);
        Self {
            tables,
            ticks,
            whole: shape,
            busy,
            shape,
            is_elsewhere: false,
            write_groups_seen: 0,
            schema,
        }
    }

    /// The binding for a part that is about other entities.
    pub(super) fn elsewhere(&self, shape: &'static Shape) -> Self {
        Self { shape, is_elsewhere: true, write_groups_seen: 0, ..*self }
    }

    #[inline(always)]
    pub(super) fn set<T: Component>(&self) -> SetView<T>
    where
        S: Stores<T>,
    {
        debug_assert!(S::INDEX < self.tables.columns().len());
        // SAFETY: `Stores` promises that this column exists and holds `T`, and `bind` that it stays borrowed.
        unsafe { SetView::new(Set::cast(self.tables.columns().get_unchecked(S::INDEX))) }
    }
}

/// A shared reference into a world, for the state of a term. The query that holds the state has the
/// lifetime; an associated type that had it would make queries invariant in it.
pub struct Unbound<T>(NonNull<T>);

impl<T> Unbound<T> {
    #[inline(always)]
    pub(super) fn map<U>(&self, part: impl FnOnce(&T) -> &U) -> Unbound<U> {
        Unbound(NonNull::from(part(self)))
    }

    pub(super) fn try_map<U>(&self, part: impl FnOnce(&T) -> Option<&U>) -> Option<Unbound<U>> {
        part(self).map(|part| Unbound(NonNull::from(part)))
    }
}

always_copy!([T] Unbound<T>);

impl<T> Deref for Unbound<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: promised by the caller of `Binding::bind`.
        unsafe { self.0.as_ref() }
    }
}

// SAFETY: it stands for a `&T`.
unsafe impl<T: Sync> Send for Unbound<T> {}
// SAFETY: it stands for a `&T`.
unsafe impl<T: Sync> Sync for Unbound<T> {}

/// The methods of a term that requires component `T`, given its state as `$state => $set`.
macro_rules! requires_component {
    ($state:ident => $set:expr) => {
        const NEEDS_COMPONENT: bool = true;

        #[inline(always)]
        fn summary($state: &Self::State, span: crate::bits::Span) -> u64 {
            $set.column().presence().summary(span)
        }

        #[inline(always)]
        fn presence($state: &Self::State, page: usize) -> u64 {
            $set.word(page)
        }

        #[inline(always)]
        fn reveal(_: &Self::State, found: Candidates<'_>) -> crate::matching::Revealed {
            crate::matching::Revealed::by(core::any::TypeId::of::<T>(), found.slots())
        }
    };
}

/// Implements [`InWorld`], given a term's shape and how it is bound.
macro_rules! in_world {
    ([$($parameters:tt)*] $term:ty, $shape:expr, |$to:pat_param| $bind:expr) => {
        // SAFETY: the shape names all that is bound.
        unsafe impl<$($parameters)*> InWorld<S> for $term {
            const SHAPE: Shape = $shape;

            #[inline(always)]
            fn bind($to: &mut super::term::Binding<'_, S>) -> Self::State {
                $bind
            }
        }
    };
}

pub(super) use in_world;
pub(super) use requires_component;

macro_rules! term_tuple {
    ($($name:ident $at:tt),*) => {
        #[allow(unused_variables, unused_mut)]
        impl<$($name: Term),*> Term for ($($name,)*) {
            type State = ($($name::State,)*);
            const EXACT: bool = true $(&& $name::EXACT)*;
            const NEEDS_COMPONENT: bool = false $(|| $name::NEEDS_COMPONENT)*;

            #[inline(always)]
            fn summary(state: &Self::State, span: Span) -> u64 {
                u64::MAX $(& $name::summary(&state.$at, span))*
            }

            #[inline(always)]
            fn presence(state: &Self::State, page: usize) -> u64 {
                u64::MAX $(& $name::presence(&state.$at, page))*
            }

            #[inline(always)]
            fn refine<'p>(state: &Self::State, mut found: Candidates<'p>) -> Candidates<'p> {
                $(if found.slots != 0 {
                    found = $name::refine(&state.$at, found);
                })*
                found
            }

            #[inline(always)]
            fn reveal(state: &Self::State, found: Candidates<'_>) -> Revealed {
                Revealed::default() $(.and($name::reveal(&state.$at, found)))*
            }

            #[cfg(feature = "inspect")]
            fn failing_part(state: &Self::State, found: Candidates<'_>) -> Option<&'static str> {
                None $(.or_else(|| $name::failing_part(&state.$at, found)))*
            }
        }

        #[allow(unused_variables, clippy::unused_unit)]
        // SAFETY: the shape names all that is bound.
        unsafe impl<S: Schema, $($name: InWorld<S>),*> InWorld<S> for ($($name,)*) {
            const SHAPE: Shape = Shape::All(&[$($name::SHAPE),*]);

            #[inline(always)]
            fn bind(to: &mut Binding<'_, S>) -> Self::State {
                ($($name::bind(to),)*)
            }
        }
    };
}

for_each_tuple!(term_tuple);
