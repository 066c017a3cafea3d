//! Single values that a world finds by their type's index: resources, event logs, and the state of
//! owners.

use alloc::boxed::Box;
use core::any::{Any, TypeId};
use core::cell::UnsafeCell;
use core::marker::PhantomData;

use crate::component::{AsComponent, AsEvent, AsResource, Component, Event, Owner, Resource};
use crate::log::{AnyLog, Log};
use crate::registry::{NewStorage, Role, Schema, Stores, StoresEvent, StoresResource, TypeInfo};

/// The resources of a `World<S>`.
pub(crate) type Resources<S> = Slots<S, AsResource>;
/// Its event logs.
pub(crate) type Events<S> = Slots<S, AsEvent, dyn AnyLog + Send + Sync>;
/// The state of each of its owned components.
pub(crate) type OwnerStates<S> = Slots<S, AsComponent>;
/// What the owner of `T` keeps in a `World<S>`.
pub(crate) type OwnerState<S, T> = <<T as Component>::Owner as Owner<T>>::State<S>;

/// A type for which a `World<S>` keeps a value, in the role `As`.
///
/// # Safety
///
/// In each role, no two types have the same `INDEX`.
pub(crate) unsafe trait Slotted<S, As>: Sized + 'static {
    type Value: Send + Sync + 'static;
    const INDEX: usize;
}

macro_rules! slotted {
    ($($role:ident $bound:ident $stores:ident => $value:ty;)*) => {$(
        // SAFETY: `$stores` promises it.
        unsafe impl<S: $stores<T>, T: $bound> Slotted<S, $role> for T {
            type Value = $value;
            const INDEX: usize = S::INDEX;
        }
    )*};
}

slotted! {
    AsResource Resource StoresResource => T;
    AsEvent Event StoresEvent => Log<T>;
    AsComponent Component Stores => OwnerState<S, T>;
}

/// Boxed values, by index. Systems write different ones through one shared reference.
///
/// While any may, `raw` lends out no `&Slots`. So whoever has one can read any value.
pub(crate) struct Slots<S, As, Erased: ?Sized = dyn Any + Send + Sync> {
    values: Box<[Option<(TypeId, Box<UnsafeCell<Erased>>)>]>,
    role: PhantomData<(S, As)>,
}

// SAFETY: the values are `Send + Sync`, and each is written only by a system that has declared it.
unsafe impl<S: Sync, As, Erased: ?Sized + Send + Sync> Sync for Slots<S, As, Erased> {}

impl<S, As, Erased: ?Sized> Slots<S, As, Erased> {
    pub(crate) fn has(&self, index: usize) -> bool {
        self.values[index].is_some()
    }

    #[inline(always)]
    pub(in crate::raw) fn pointer<T: Slotted<S, As>>(&self) -> *mut T::Value {
        let (made_for, value) = self.values[T::INDEX].as_ref().expect("`build` fills every slot");
        debug_assert_eq!(*made_for, TypeId::of::<T>());
        value.get().cast()
    }

    #[inline(always)]
    pub(crate) fn get<T: Slotted<S, As>>(&self) -> &T::Value {
        // SAFETY: the slot was filled for `T`, and no system is writing it.
        unsafe { &*self.pointer::<T>() }
    }

    #[inline(always)]
    pub(crate) fn get_mut<T: Slotted<S, As>>(&mut self) -> &mut T::Value {
        // SAFETY: the slot was filled for `T`, and `self` is exclusive.
        unsafe { &mut *self.pointer::<T>() }
    }
}

impl<S, As> Slots<S, As> {
    pub(crate) fn empty(len: usize) -> Self {
        Self { values: (0..len).map(|_| None).collect(), role: PhantomData }
    }

    pub(crate) fn set<T: Slotted<S, As>>(&mut self, value: T::Value) {
        self.values[T::INDEX] = Some((TypeId::of::<T>(), Box::new(UnsafeCell::new(value))));
    }
}

impl<S: Schema> Events<S> {
    pub(crate) fn new() -> Self {
        let new_log = |info: &TypeInfo<S>| match info.storage {
            NewStorage::Log(new) => Some((info.about.type_id, new())),
            _ => None,
        };
        let values = S::registry().types(Role::Event).iter().map(new_log).collect();
        Self { values, role: PhantomData }
    }

    pub(crate) fn any_mut(&mut self, index: usize) -> &mut dyn AnyLog {
        self.values[index].as_mut().expect("an event has a log").1.get_mut()
    }

    #[cfg(feature = "serde")]
    pub(crate) fn window(&self, index: usize) -> crate::log::Window {
        // SAFETY: no system is writing the log.
        unsafe { &*self.values[index].as_ref().expect("an event has a log").1.get() }.window()
    }
}
