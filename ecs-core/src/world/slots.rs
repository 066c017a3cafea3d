//! Single values that a world finds by their type's index: resources, event logs, and the state of
//! owners.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::any::Any;
use core::marker::PhantomData;
use core::ptr::NonNull;

use crate::component::{Component, Owner};
use crate::event::Event;
use crate::log::Log;
use crate::schema::{Resource, Schema, Stores, StoresEvent, StoresResource};

/// Boxed values of different types, each of which may be missing.
pub(crate) struct Slots(Box<[Slot]>);

/// A raw `Box`, so that systems can write different slots through one shared reference.
struct Slot(Option<NonNull<dyn Any + Send + Sync>>);

// SAFETY: a slot owns a value that is `Send + Sync`.
unsafe impl Send for Slot {}
// SAFETY: as above.
unsafe impl Sync for Slot {}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some(value) = self.0 {
            // SAFETY: `set` leaked this box.
            drop(unsafe { Box::from_raw(value.as_ptr()) });
        }
    }
}

impl Slots {
    fn new(len: usize) -> Self {
        Self((0..len).map(|_| Slot(None)).collect())
    }

    pub(super) fn is_set(&self, index: usize) -> bool {
        self.0[index].0.is_some()
    }

    fn set<T: Send + Sync + 'static>(&mut self, index: usize, value: T) {
        self.0[index] = Slot(Some(NonNull::from(Box::leak(Box::new(value)))));
    }

    #[inline(always)]
    fn get<T>(&self, index: usize) -> NonNull<T> {
        self.0[index].0.expect("`build` checks that every slot is set").cast()
    }
}

/// The resources of a `World<S>`.
pub(crate) struct Resources<S>(pub(super) Slots, PhantomData<S>);

impl<S: Schema> Resources<S> {
    pub(crate) fn new() -> Self {
        Self(Slots::new(S::RESOURCES.len()), PhantomData)
    }

    pub(crate) fn has<T: Resource>(&self) -> bool
    where
        S: StoresResource<T>,
    {
        self.0.is_set(S::INDEX)
    }

    pub(crate) fn set<T: Resource>(&mut self, value: T)
    where
        S: StoresResource<T>,
    {
        self.0.set(S::INDEX, value);
    }

    /// Points at a `T`, since `StoresResource` gives each type an index of its own.
    #[inline(always)]
    pub(crate) fn pointer<T: Resource>(&self) -> NonNull<T>
    where
        S: StoresResource<T>,
    {
        self.0.get(S::INDEX)
    }

    #[inline(always)]
    pub(super) fn get<T: Resource>(&self) -> &T
    where
        S: StoresResource<T>,
    {
        // SAFETY: whoever writes through `pointer` lends out no `&World`.
        unsafe { self.pointer().as_ref() }
    }

    #[inline(always)]
    pub(crate) fn get_mut<T: Resource>(&mut self) -> &mut T
    where
        S: StoresResource<T>,
    {
        // SAFETY: `self` is exclusive.
        unsafe { self.pointer().as_mut() }
    }
}

/// The event logs of a `World<S>`.
pub(crate) struct Events<S>(Slots, PhantomData<S>);

impl<S: Schema> Events<S> {
    pub(crate) fn new() -> Self {
        let mut events = Self(Slots::new(S::EVENTS.len()), PhantomData);
        S::EVENTS.iter().for_each(|info| (info.add_log)(&mut events));
        events
    }

    pub(crate) fn add<E: Event>(&mut self)
    where
        S: StoresEvent<E>,
    {
        self.0.set(S::INDEX, Log::<E>::new());
    }

    /// Points at a `Log<E>`, since `StoresEvent` gives each type an index of its own.
    #[inline(always)]
    pub(crate) fn pointer<E: Event>(&self) -> NonNull<Log<E>>
    where
        S: StoresEvent<E>,
    {
        self.0.get(S::INDEX)
    }

    pub(crate) fn get<E: Event>(&self) -> &Log<E>
    where
        S: StoresEvent<E>,
    {
        // SAFETY: whoever writes through `pointer` lends out no `&World`.
        unsafe { self.pointer().as_ref() }
    }

    #[inline(always)]
    pub(crate) fn get_mut<E: Event>(&mut self) -> &mut Log<E>
    where
        S: StoresEvent<E>,
    {
        // SAFETY: `self` is exclusive.
        unsafe { self.pointer().as_mut() }
    }
}

/// What the owner of `T` keeps in a `World<S>`.
pub(super) type State<S, T> = <<T as Component>::Owner as Owner<T>>::State<S>;

/// The state of each owned component of a `World<S>`.
pub(super) struct OwnerStates<S>(pub(super) Slots, PhantomData<S>);

impl<S: Schema> OwnerStates<S> {
    pub(super) fn new() -> Self {
        Self(Slots::new(S::COMPONENTS.len()), PhantomData)
    }

    pub(super) fn set<T: Component>(&mut self, state: State<S, T>)
    where
        S: Stores<T>,
    {
        self.0.set(S::INDEX, state);
    }

    #[inline(always)]
    pub(super) fn get<T: Component>(&self) -> &State<S, T>
    where
        S: Stores<T>,
    {
        // SAFETY: only `set::<T>` fills the slot at `T`'s index.
        unsafe { self.0.get(S::INDEX).as_ref() }
    }

    #[inline(always)]
    pub(super) fn get_mut<T: Component>(&mut self) -> &mut State<S, T>
    where
        S: Stores<T>,
    {
        // SAFETY: as in `get`, and `self` is exclusive.
        unsafe { self.0.get(S::INDEX).as_mut() }
    }
}
