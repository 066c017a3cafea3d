//! What data and filters share: matching a page of entities at a time.

#![allow(unsafe_code)]

use core::any::TypeId;
use core::ops::{BitOr, Deref};
use core::ptr::NonNull;

use crate::component::{Component, Disabled, Prefab};
use crate::schema::{Schema, Stores};
use crate::shape::Shape;
use crate::storage::{AnyTables, Set, SetView};

/// A part of a query. It cannot be named outside this crate, which seals the query traits.
///
/// Fetching relies on these methods: a slot that passes `presence` and `refine` has the data.
pub trait Term {
    type State: Clone + Send + Sync;
    /// Whether `presence` alone decides.
    const EXACT: bool = true;
    /// Whether only entities with some component pass `presence`, and so only live ones.
    const NEEDS_COMPONENT: bool = false;

    /// The pages of `block` that may have matches.
    #[inline(always)]
    fn summary(_state: &Self::State, _block: usize) -> u64 {
        u64::MAX
    }

    /// The slots of `page` that may match.
    #[inline(always)]
    fn presence(_state: &Self::State, _page: usize) -> u64 {
        u64::MAX
    }

    /// Those of `slots` that match.
    ///
    /// # Safety
    ///
    /// `slots` is not zero; they are alive, passed `presence`, and have no mutable item in use.
    #[inline(always)]
    unsafe fn refine(_state: &Self::State, _page: usize, slots: u64) -> u64 {
        slots
    }

    /// Those of the matching `slots` that this term shows in spite of a hiding tag.
    ///
    /// # Safety
    ///
    /// As for `refine`.
    #[inline(always)]
    unsafe fn reveal(_state: &Self::State, _page: usize, _slots: u64) -> Revealed {
        Revealed::default()
    }
}

/// Those of `slots` that match `T`.
///
/// # Safety
///
/// `slots` have no mutable item in use, and are alive unless `T::NEEDS_COMPONENT`.
#[inline(always)]
pub(super) unsafe fn matches<T: Term>(state: &T::State, page: usize, slots: u64) -> u64 {
    let slots = slots & T::presence(state, page);
    if T::EXACT || slots == 0 {
        return slots;
    }
    // SAFETY: checked above, or promised by the caller.
    unsafe { T::refine(state, page, slots) }
}

/// The slots for which one description lifts the hiding of `Disabled`, of `Prefab`, and of both.
#[derive(Clone, Copy, Default)]
pub struct Revealed {
    pub(super) disabled: u64,
    pub(super) prefab: u64,
    pub(super) both: u64,
}

impl Revealed {
    /// What asking for `tag` reveals of `slots`.
    #[inline(always)]
    pub(super) fn by(tag: TypeId, slots: u64) -> Self {
        Self {
            disabled: if tag == TypeId::of::<Disabled>() { slots } else { 0 },
            prefab: if tag == TypeId::of::<Prefab>() { slots } else { 0 },
            both: 0,
        }
    }

    /// Two parts of one description, whose options add up. Those of a union's branches do not.
    #[inline(always)]
    pub(super) fn and(self, other: Self) -> Self {
        let both = (self.disabled & other.prefab) | (self.prefab & other.disabled);
        self | other | Self { both, ..Self::default() }
    }

    pub(super) fn within(self, slots: u64) -> Self {
        Self {
            disabled: self.disabled & slots,
            prefab: self.prefab & slots,
            both: self.both & slots,
        }
    }

    /// The slots that are shown, given which have each tag.
    #[inline(always)]
    pub(super) fn visible(self, disabled: u64, prefab: u64) -> u64 {
        self.both | ((self.disabled | !disabled) & !prefab) | (self.prefab & !disabled)
    }
}

impl BitOr for Revealed {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self {
            disabled: self.disabled | other.disabled,
            prefab: self.prefab | other.prefab,
            both: self.both | other.both,
        }
    }
}

/// Query data or a filter whose types the world `S` all has.
pub trait InWorld<S: Schema>: Term {
    #[doc(hidden)]
    const SHAPE: Shape;

    /// # Safety
    ///
    /// The tables are those of a `World<S>`, and stay borrowed for as long as the state is used.
    #[doc(hidden)]
    unsafe fn bind(to: &mut Binding<'_>) -> Self::State;
}

/// What terms take their state from.
pub struct Binding<'w> {
    pub(super) tables: &'w AnyTables,
    /// Changes after this tick are new.
    pub(super) since: u64,
    /// Writes are stamped with this tick.
    pub(super) tick: u64,
    /// The whole query.
    pub(super) whole: &'static Shape,
    /// The owned components that something besides the query may be writing.
    pub(super) busy: &'w [usize],
    /// The description that write groups apply to: the query, or a part of it about other entities.
    pub(super) shape: &'static Shape,
    /// Whether the part that is being bound is about other entities.
    pub(super) is_elsewhere: bool,
    /// How many `FilterWriteGroup`s have been bound.
    pub(super) write_groups_seen: usize,
}

impl Binding<'_> {
    /// The binding for a part that is about other entities.
    pub(super) fn elsewhere(&self, shape: &'static Shape) -> Self {
        Self { shape, is_elsewhere: true, write_groups_seen: 0, ..*self }
    }

    /// # Safety
    ///
    /// As for [`InWorld::bind`].
    #[inline(always)]
    pub(super) unsafe fn set<S: Stores<T>, T: Component>(&self) -> SetView<T> {
        // SAFETY: `Stores` promises that this column of a `World<S>` exists and holds `T`.
        unsafe { SetView::new(Set::cast(self.tables.columns().get_unchecked(S::INDEX))) }
    }
}

/// A shared reference whose lifetime the query keeps, so that queries are covariant in it.
pub struct Unbound<T>(NonNull<T>);

impl<T> Unbound<T> {
    /// # Safety
    ///
    /// The result is not used after the borrow of `value` ends.
    #[inline(always)]
    pub(super) unsafe fn new(value: &T) -> Self {
        Self(NonNull::from(value))
    }
}

impl<T> Clone for Unbound<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<T> Deref for Unbound<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: promised by the caller of `new`.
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
        fn summary($state: &Self::State, block: usize) -> u64 {
            $set.column().presence().summary(block)
        }

        #[inline(always)]
        fn presence($state: &Self::State, page: usize) -> u64 {
            $set.word(page)
        }

        #[inline(always)]
        unsafe fn reveal(_: &Self::State, _: usize, slots: u64) -> super::term::Revealed {
            super::term::Revealed::by(core::any::TypeId::of::<T>(), slots)
        }
    };
}

pub(super) use requires_component;

macro_rules! term_tuple {
    ($($name:ident $at:tt),*) => {
        #[allow(unused_variables, unused_mut, unused_unsafe)]
        impl<$($name: Term),*> Term for ($($name,)*) {
            type State = ($($name::State,)*);
            const EXACT: bool = true $(&& $name::EXACT)*;
            const NEEDS_COMPONENT: bool = false $(|| $name::NEEDS_COMPONENT)*;

            #[inline(always)]
            fn summary(state: &Self::State, block: usize) -> u64 {
                u64::MAX $(& $name::summary(&state.$at, block))*
            }

            #[inline(always)]
            fn presence(state: &Self::State, page: usize) -> u64 {
                u64::MAX $(& $name::presence(&state.$at, page))*
            }

            #[inline(always)]
            unsafe fn refine(state: &Self::State, page: usize, mut slots: u64) -> u64 {
                $(if slots != 0 {
                    // SAFETY: a subset of the caller's slots.
                    slots = unsafe { $name::refine(&state.$at, page, slots) };
                })*
                slots
            }

            #[inline(always)]
            unsafe fn reveal(state: &Self::State, page: usize, slots: u64) -> Revealed {
                // SAFETY: what matches the tuple matches each part.
                unsafe { Revealed::default() $(.and($name::reveal(&state.$at, page, slots)))* }
            }
        }

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<S: Schema, $($name: InWorld<S>),*> InWorld<S> for ($($name,)*) {
            const SHAPE: Shape = Shape::All(&[$($name::SHAPE),*]);

            #[inline(always)]
            unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
                // SAFETY: passed on to the caller.
                unsafe { ($($name::bind(to),)*) }
            }
        }
    };
}

for_each_tuple!(term_tuple);
