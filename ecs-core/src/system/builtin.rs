//! What each built-in parameter declares, and how it is taken from a shared world.
//!
//! Each `fetch` makes a reference to one field of the world, never to the whole: `Commands` writes
//! the allocator while other systems run.

#![allow(unsafe_code)]

use super::access::Target;
use super::param::Sealed;
use super::{Access, Context, Local, Overview, ParamIn, Res, ResMut, SystemParam};
use crate::command::{CommandBuffer, Commands, Deferred};
use crate::component::{Component, Tracked, Tracking};
use crate::event::{Event, EventReader, EventWriter, On, Removed, RemovedIfTracked};
use crate::log::LogId;
use crate::query::{InWorld, Query, QueryData, QueryFilter};
use crate::schema::{Resource, Schema, Stores, StoresEvent, StoresResource};

/// Implements `SystemParam` for `$param<'_, ..>`.
macro_rules! param {
    ($param:ident<$($name:ident),*> where [$($bounds:tt)*], state: $state:ty, cursors: $cursors:expr) => {
        impl<$($name),*> Sealed for $param<'_, $($name),*> where $($bounds)* {
            type State = $state;
            const CURSORS: usize = $cursors;

            fn new_state() -> Self::State {
                Default::default()
            }
        }

        impl<$($name),*> SystemParam for $param<'_, $($name),*> where $($bounds)* {
            type Item<'w> = $param<'w, $($name),*>;
        }
    };
}

param!(Query<D, F> where [D: QueryData, F: QueryFilter], state: (), cursors: 0);
param!(Res<T> where [T: Resource], state: (), cursors: 0);
param!(ResMut<T> where [T: Resource], state: (), cursors: 0);
param!(Local<T> where [T: Default + Send + 'static], state: T, cursors: 0);
param!(Overview<> where [], state: (), cursors: 0);
param!(Deferred<S> where [S: Schema], state: CommandBuffer<S>, cursors: 0);
param!(Commands<S> where [S: Schema], state: CommandBuffer<S>, cursors: 0);
param!(EventReader<E> where [E: Event], state: (), cursors: 1);
param!(EventWriter<E> where [E: Event], state: (), cursors: 0);
param!(On<E> where [E: Event], state: (), cursors: 0);
param!(Removed<T> where [T: Tracked], state: (), cursors: 1);
param!(RemovedIfTracked<T> where [T: Component], state: (), cursors: T::Tracking::ON as usize);

impl<S, D, F> ParamIn<S> for Query<'_, D, F>
where
    S: Schema,
    D: QueryData + InWorld<S>,
    F: QueryFilter + InWorld<S>,
{
    fn declare(access: &mut Access) {
        access.add_query(&<(D, F)>::SHAPE);
    }

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> Query<'w, D, F> {
        const { <(D, F)>::SHAPE.assert_unaliased::<S>() };
        // SAFETY: the shape declares all that the query uses, and no filter can be added to it.
        unsafe {
            Query::bind::<S>(&(*from.world.as_ptr()).tables, from.since, from.tick, from.busy)
        }
    }
}

impl<S: StoresResource<T>, T: Resource> ParamIn<S> for Res<'_, T> {
    fn declare(access: &mut Access) {
        access.add(Target::Resource(S::INDEX), false);
    }

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> Res<'w, T> {
        // SAFETY: declared as read.
        Res(unsafe { (*from.world.as_ptr()).resources.pointer().as_ref() })
    }
}

impl<S: StoresResource<T>, T: Resource> ParamIn<S> for ResMut<'_, T> {
    fn declare(access: &mut Access) {
        access.add(Target::Resource(S::INDEX), true);
    }

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> ResMut<'w, T> {
        // SAFETY: declared as written.
        ResMut(unsafe { (*from.world.as_ptr()).resources.pointer().as_mut() })
    }
}

impl<S: Schema, T: Default + Send + 'static> ParamIn<S> for Local<'_, T> {
    fn declare(_: &mut Access) {}

    #[inline]
    unsafe fn fetch<'w>(value: &'w mut T, _: Context<'w, S>) -> Local<'w, T> {
        Local(value)
    }
}

impl<S: Schema> ParamIn<S> for Overview<'_> {
    fn declare(_: &mut Access) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> Overview<'w> {
        // SAFETY: it reads only what `&mut World` alone changes.
        Overview(unsafe { &(*from.world.as_ptr()).tables })
    }
}

impl<S: Schema> ParamIn<S> for Deferred<'_, S> {
    fn declare(access: &mut Access) {
        access.defers = true;
    }

    #[inline]
    unsafe fn fetch<'w>(buffer: &'w mut Self::State, _: Context<'w, S>) -> Deferred<'w, S> {
        Deferred(buffer)
    }

    fn for_each_buffer(buffer: &mut Self::State, visit: &mut dyn FnMut(&mut CommandBuffer<S>)) {
        visit(buffer);
    }
}

impl<S: Schema> ParamIn<S> for Commands<'_, S> {
    fn declare(access: &mut Access) {
        access.defers = true;
        access.add(Target::Ids, true);
    }

    #[inline]
    unsafe fn fetch<'w>(buffer: &'w mut Self::State, from: Context<'w, S>) -> Commands<'w, S> {
        let world = from.world.as_ptr();
        // SAFETY: the allocator is declared as written, and no system changes the entity table.
        let (allocator, tables) = unsafe { (&mut (*world).allocator, &(*world).tables) };
        Commands { buffer, allocator, tables }
    }

    fn for_each_buffer(buffer: &mut Self::State, visit: &mut dyn FnMut(&mut CommandBuffer<S>)) {
        visit(buffer);
    }
}

impl<S: StoresEvent<E>, E: Event> ParamIn<S> for EventReader<'_, E> {
    fn declare(access: &mut Access) {
        access.add(Target::Event(S::INDEX), false);
        access.cursors.push(LogId::Event(S::INDEX));
    }

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> EventReader<'w, E> {
        // SAFETY: the log is declared as read.
        unsafe {
            let log = (*from.world.as_ptr()).events.pointer().as_ref();
            EventReader::new(log, from.remembered(from.cursors[0]))
        }
    }
}

impl<S: StoresEvent<E>, E: Event> ParamIn<S> for EventWriter<'_, E> {
    fn declare(access: &mut Access) {
        access.defers = true;
        access.add(Target::Event(S::INDEX), true);
    }

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> EventWriter<'w, E> {
        // SAFETY: declared as written.
        EventWriter(unsafe { (*from.world.as_ptr()).events.pointer().as_mut() })
    }
}

impl<S: StoresEvent<E>, E: Event> ParamIn<S> for On<'_, E> {
    fn declare(access: &mut Access) {
        access.add(Target::Event(S::INDEX), false);
        access.observed.push(S::INDEX);
    }

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> On<'w, E> {
        // SAFETY: declared as read.
        let log = unsafe { (*from.world.as_ptr()).events.pointer::<E>().as_ref() };
        On(log.from(log.window.unobserved).next().expect("an observer runs only for an event"))
    }
}

impl<S: Stores<T>, T: Tracked> ParamIn<S> for Removed<'_, T> {
    fn declare(access: &mut Access) {
        access.cursors.push(LogId::Removed(S::INDEX));
    }

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> Removed<'w, T> {
        // SAFETY: only `&mut World` removes components.
        unsafe {
            let tables = &(*from.world.as_ptr()).tables;
            Removed::new(&tables.columns()[S::INDEX].removed, from.remembered(from.cursors[0]))
        }
    }
}

impl<S: Stores<T>, T: Component> ParamIn<S> for RemovedIfTracked<'_, T> {
    fn declare(access: &mut Access) {
        access.cursors.extend(T::Tracking::ON.then_some(LogId::Removed(S::INDEX)));
    }

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> RemovedIfTracked<'w, T> {
        // SAFETY: only `&mut World` removes components.
        RemovedIfTracked::new(T::Tracking::ON.then(|| unsafe {
            let tables = &(*from.world.as_ptr()).tables;
            (&tables.columns()[S::INDEX].removed, from.remembered(from.cursors[0]))
        }))
    }
}
