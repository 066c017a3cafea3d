//! Single values that a world finds by their type's index: resources, event logs, and the state of
//! owners.

use alloc::alloc::Layout;
use alloc::boxed::Box;
use core::any::{Any, TypeId};
use core::cell::UnsafeCell;
use core::marker::PhantomData;

use crate::component::{Component, Event, Owner, Resource};
use crate::log::{AnyLog, Log, Window};
use crate::registry::{NewStorage, Role, Schema, Stores, StoresEvent, StoresResource, TypeInfo};

/// Boxed values, by index. Systems write different ones through one shared reference.
///
/// While any may, `raw` lends out no `&Resources` or `&Events`. So whoever has one can read any value.
struct Slots<D: ?Sized>(Box<[Option<Box<UnsafeCell<D>>>]>);

type AnyValue = dyn Any + Send + Sync;

// SAFETY: the values are `Send + Sync`, and each is written only by a system that has declared it.
unsafe impl<D: ?Sized + Send + Sync> Sync for Slots<D> {}

impl Slots<AnyValue> {
    fn empty(len: usize) -> Self {
        Self((0..len).map(|_| None).collect())
    }

    fn set<T: Send + Sync + 'static>(&mut self, index: usize, value: T) {
        self.0[index] = Some(Box::new(UnsafeCell::new(value)));
    }
}

/// The callers below give each `index` one type `T`, that of the value that they have stored there.
impl<D: ?Sized> Slots<D> {
    #[inline(always)]
    fn cell(&self, index: usize) -> &UnsafeCell<D> {
        self.0[index].as_deref().expect("`build` checks that every slot is set")
    }

    #[inline(always)]
    fn pointer<T>(&self, index: usize) -> *mut T {
        debug_assert_eq!(Layout::for_value(self.cell(index)), Layout::new::<T>());
        self.cell(index).get().cast()
    }

    #[inline(always)]
    fn get<T>(&self, index: usize) -> &T {
        // SAFETY: the slot holds a `T`, and no system is writing it.
        unsafe { &*self.pointer(index) }
    }

    #[inline(always)]
    fn get_mut<T>(&mut self, index: usize) -> &mut T {
        // SAFETY: the slot holds a `T`, and `self` is exclusive.
        unsafe { &mut *self.pointer(index) }
    }
}

/// Returns `index`, which an unsafe trait has promised to be that of `T`.
#[inline(always)]
fn checked<S: Schema, T: 'static>(role: Role, index: usize) -> usize {
    debug_assert_eq!(S::registry().types(role)[index].about.type_id, TypeId::of::<T>());
    index
}

/// The resources of a `World<S>`.
pub(crate) struct Resources<S>(Slots<AnyValue>, PhantomData<S>);

impl<S: Schema> Resources<S> {
    pub(crate) fn new() -> Self {
        Self(Slots::empty(S::RESOURCES.len()), PhantomData)
    }

    pub(crate) fn has(&self, index: usize) -> bool {
        self.0.0[index].is_some()
    }

    pub(crate) fn set<T: Resource>(&mut self, value: T)
    where
        S: StoresResource<T>,
    {
        self.0.set(checked::<S, T>(Role::Resource, S::INDEX), value);
    }

    #[inline(always)]
    pub(in crate::raw) fn pointer<T: Resource>(&self) -> *mut T
    where
        S: StoresResource<T>,
    {
        self.0.pointer(S::INDEX)
    }

    #[inline(always)]
    pub(crate) fn get<T: Resource>(&self) -> &T
    where
        S: StoresResource<T>,
    {
        self.0.get(S::INDEX)
    }

    #[inline(always)]
    pub(crate) fn get_mut<T: Resource>(&mut self) -> &mut T
    where
        S: StoresResource<T>,
    {
        self.0.get_mut(S::INDEX)
    }
}

/// The event logs of a `World<S>`.
pub(crate) struct Events<S>(Slots<dyn AnyLog + Send + Sync>, PhantomData<S>);

impl<S: Schema> Events<S> {
    pub(crate) fn new() -> Self {
        let new_log = |info: &TypeInfo<S>| match info.storage {
            NewStorage::Log(new) => Some(new()),
            _ => None,
        };
        Self(Slots(S::registry().types(Role::Event).iter().map(new_log).collect()), PhantomData)
    }

    pub(crate) fn any_mut(&mut self, index: usize) -> &mut dyn AnyLog {
        self.0.0[index].as_mut().expect("an event has a log").get_mut()
    }

    #[cfg(feature = "serde")]
    pub(crate) fn window(&self, index: usize) -> Window {
        // SAFETY: no system is writing the log.
        unsafe { &*self.0.cell(index).get() }.window()
    }

    #[inline(always)]
    pub(in crate::raw) fn pointer<E: Event>(&self) -> *mut Log<E>
    where
        S: StoresEvent<E>,
    {
        self.0.pointer(checked::<S, E>(Role::Event, S::INDEX))
    }

    #[inline(always)]
    pub(crate) fn get<E: Event>(&self) -> &Log<E>
    where
        S: StoresEvent<E>,
    {
        self.0.get(checked::<S, E>(Role::Event, S::INDEX))
    }

    #[inline(always)]
    pub(crate) fn get_mut<E: Event>(&mut self) -> &mut Log<E>
    where
        S: StoresEvent<E>,
    {
        self.0.get_mut(checked::<S, E>(Role::Event, S::INDEX))
    }
}

/// What the owner of `T` keeps in a `World<S>`.
pub(crate) type OwnerState<S, T> = <<T as Component>::Owner as Owner<T>>::State<S>;

/// The state of each owned component of a `World<S>`.
pub(crate) struct OwnerStates<S>(Slots<AnyValue>, PhantomData<S>);

impl<S: Schema> OwnerStates<S> {
    pub(crate) fn new() -> Self {
        Self(Slots::empty(S::COMPONENTS.len()), PhantomData)
    }

    pub(crate) fn has(&self, index: usize) -> bool {
        self.0.0[index].is_some()
    }

    pub(crate) fn set<T: Component>(&mut self, state: OwnerState<S, T>)
    where
        S: Stores<T>,
    {
        self.0.set(checked::<S, T>(Role::Component, S::INDEX), state);
    }

    #[inline(always)]
    pub(crate) fn get<T: Component>(&self) -> &OwnerState<S, T>
    where
        S: Stores<T>,
    {
        self.0.get(S::INDEX)
    }

    #[inline(always)]
    pub(crate) fn get_mut<T: Component>(&mut self) -> &mut OwnerState<S, T>
    where
        S: Stores<T>,
    {
        self.0.get_mut(S::INDEX)
    }
}
