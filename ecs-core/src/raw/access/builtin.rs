//! What each built-in parameter declares, and how it is taken from a shared world.

use core::marker::PhantomData;

use super::declared::{Access, Target};
use super::lease::Context;
use super::param::{ParamIn, ParamState, SystemParam};
use crate::command::{CommandBuffer, Commands, Deferred};
use crate::component::{Component, Event, Resource, Tracked, Tracking};
use crate::event::{EventReader, EventWriter, On, Removed, RemovedIfTracked};
use crate::log::LogId;
use crate::raw::fetch::{InWorld, Query, QueryData, QueryFilter, Unaliased};
use crate::raw::tables::Overview;
use crate::references::{Local, Res, ResMut};
use crate::registry::{Schema, Stores, StoresEvent, StoresResource};
use crate::world::World;

/// Implements `SystemParam` for `$param<'_, ..>`.
macro_rules! param {
    ($param:ident<$($name:ident),*> where [$($bounds:tt)*], state: $state:ty, cursors: $cursors:expr) => {
        impl<$($name),*> ParamState for $param<'_, $($name),*> where $($bounds)* {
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
    fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> Query<'w, D, F> {
        from.query(const { Unaliased::check() })
    }
}

impl<S: StoresResource<T>, T: Resource> ParamIn<S> for Res<'_, T> {
    fn declare(access: &mut Access) {
        access.add(Target::Resource(S::INDEX), false);
    }

    #[inline]
    fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> Res<'w, T> {
        Res(from.resource())
    }
}

impl<S: StoresResource<T>, T: Resource> ParamIn<S> for ResMut<'_, T> {
    fn declare(access: &mut Access) {
        access.add(Target::Resource(S::INDEX), true);
    }

    #[inline]
    fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> ResMut<'w, T> {
        ResMut(from.resource_mut())
    }
}

impl<S: Schema, T: Default + Send + 'static> ParamIn<S> for Local<'_, T> {
    fn declare(_: &mut Access) {}

    #[inline]
    fn fetch<'w>(value: &'w mut T, _: Context<'w, S>) -> Local<'w, T> {
        Local(value)
    }
}

impl<S: Schema> ParamIn<S> for Overview<'_> {
    fn declare(_: &mut Access) {}

    #[inline]
    fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> Overview<'w> {
        Overview(from.structure())
    }
}

impl<S: Schema> ParamIn<S> for Deferred<'_, S> {
    fn declare(access: &mut Access) {
        access.defers = true;
    }

    #[inline]
    fn fetch<'w>(buffer: &'w mut Self::State, _: Context<'w, S>) -> Deferred<'w, S> {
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
    fn fetch<'w>(buffer: &'w mut Self::State, from: Context<'w, S>) -> Commands<'w, S> {
        Commands { buffer, allocator: from.allocator(), tables: from.structure() }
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
    fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> EventReader<'w, E> {
        EventReader::new(from.log(), from.cursor())
    }
}

impl<S: StoresEvent<E>, E: Event> ParamIn<S> for EventWriter<'_, E> {
    fn declare(access: &mut Access) {
        access.defers = true;
        access.add(Target::Event(S::INDEX), true);
    }

    #[inline]
    fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> EventWriter<'w, E> {
        EventWriter(from.log_mut())
    }
}

impl<S: StoresEvent<E>, E: Event> ParamIn<S> for On<'_, E> {
    fn declare(access: &mut Access) {
        access.add(Target::Event(S::INDEX), false);
        access.observed.push(S::INDEX);
    }

    #[inline]
    fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> On<'w, E> {
        let log = from.log::<E>();
        On(log.from(log.window.unobserved).next().expect("an observer runs only for an event"))
    }
}

impl<S: Stores<T>, T: Tracked> ParamIn<S> for Removed<'_, T> {
    fn declare(access: &mut Access) {
        access.cursors.push(LogId::Removed(S::INDEX));
    }

    #[inline]
    fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> Removed<'w, T> {
        Removed::new(&from.structure().columns()[S::INDEX].removed, from.cursor())
    }
}

impl<S: Stores<T>, T: Component> ParamIn<S> for RemovedIfTracked<'_, T> {
    fn declare(access: &mut Access) {
        access.cursors.extend(T::Tracking::ON.then_some(LogId::Removed(S::INDEX)));
    }

    #[inline]
    fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> RemovedIfTracked<'w, T> {
        let log = &from.structure().columns()[S::INDEX].removed;
        RemovedIfTracked::new(T::Tracking::ON.then(|| (log, from.cursor())))
    }
}

/// The parameter list of a system that takes `&mut World<S>`.
pub struct WholeWorld<S>(PhantomData<S>);

impl<S: Schema> ParamState for WholeWorld<S> {
    type State = ();

    fn new_state() {}
}

impl<S: Schema> SystemParam for WholeWorld<S> {
    type Item<'w> = &'w mut World<S>;
}

impl<S: Schema> ParamIn<S> for WholeWorld<S> {
    fn declare(access: &mut Access) {
        access.exclusive = true;
    }

    #[inline]
    fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> &'w mut World<S> {
        from.whole_world()
    }
}
