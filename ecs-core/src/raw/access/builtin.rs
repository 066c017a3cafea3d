//! What each built-in parameter declares, and how it is taken from a shared world.

use core::marker::PhantomData;

use super::declared::Target;
use super::lease::Context;
use super::{Access, ParamIn, ParamState, SystemParam};
use crate::command::{CommandBuffer, Commands, Deferred};
use crate::component::{Component, Event, Resource, Tracked, Tracking};
use crate::entity::Entity;
use crate::event::{EventReader, EventWriter, Reader, Removed, RemovedIfTracked};
use crate::index::{Index, IndexKey};
use crate::log::LogId;
use crate::raw::fetch::{InWorld, OwnedReads, Query, QueryData, QueryFilter, Ticks, Unaliased};
use crate::raw::tables::Overview;
use crate::references::{Counter, Local, On, Res, ResMut, ResourceTicks};
use crate::registry::{Schema, Stores, StoresEvent, StoresResource};
use crate::world::World;

/// Makes `$param` a system parameter, in each world `S` that meets the bounds after `in`. `declare` must name
/// all that `fetch` takes. `buffer` says that its state is a buffer of commands.
macro_rules! param {
    (
        $param:ident<$($name:ident: [$($bounds:tt)*]),*> in [$($world:tt)*] $(where [$($more:tt)*])?,
        $(state: $state:ty,)? $(cursors: $cursors:expr,)? $(buffer: $buffer:ident,)? $(check: $check:expr,)?
        declare: |$access:pat_param| $declare:expr,
        fetch: |$own:pat_param, $from:pat_param| $fetch:expr $(,)?
    ) => {
        impl<$($name: $($bounds)*),*> ParamState for $param<'_, $($name),*> {
            #[allow(unused_parens)]
            type State = ($($state)?);
            $(const CURSORS: usize = $cursors;)?

            fn new_state() -> Self::State {
                Default::default()
            }
        }

        impl<$($name),*> SystemParam for $param<'_, $($name),*> where $($name: $($bounds)*),* {
            type Item<'w> = $param<'w, $($name),*>;
        }

        impl<$($world)*> ParamIn<S> for $param<'_, $($name),*> $(where $($more)*)? {
            $(const CHECK: () = $check;)?

            fn declare($access: &mut Access) {
                $declare;
            }

            #[inline]
            fn fetch<'w>($own: &'w mut Self::State, $from: Context<'w, S>) -> Self::Item<'w> {
                $fetch
            }

            $(fn for_each_buffer($buffer: &mut Self::State, visit: &mut dyn FnMut(&mut CommandBuffer<S>)) {
                visit($buffer);
            })?
        }
    };
}

param! {
    Query<D: [QueryData], F: [QueryFilter]> in [S, D, F]
        where [S: Schema, D: QueryData + InWorld<S>, F: QueryFilter + InWorld<S>],
    check: _ = Unaliased::<(D, F), S>::PROOF,
    declare: |access| {
        access.add_query(&<(D, F)>::SHAPE);
        #[cfg(feature = "inspect")]
        access.queries.push(alloc::boxed::Box::new(crate::raw::fetch::DeclaredQuery::<S>::of::<D, F>()));
    },
    fetch: |_, from| from.query(Unaliased::PROOF),
}
param! {
    Res<T: [Resource]> in [S: StoresResource<T>, T: Resource],
    declare: |access| access.add(Target::Resource(S::INDEX), false).compares_ticks |= T::__Tracking::ON,
    fetch: |_, from| Res(from.resource::<T>(), resource_ticks::<S, T>(from)),
}
param! {
    ResMut<T: [Resource]> in [S: StoresResource<T>, T: Resource],
    declare: |access| access.add(Target::Resource(S::INDEX), true).compares_ticks |= T::__Tracking::ON,
    fetch: |_, from| ResMut(from.resource_mut::<T>(), resource_ticks::<S, T>(from)),
}
param! {
    Local<T: [Default + Send + 'static]> in [S: Schema, T: Default + Send + 'static], state: T,
    declare: |_| {},
    fetch: |value, _| Local(value),
}
param! {
    Index<K: [IndexKey]> in [S: Stores<K::Component>, K: IndexKey],
    declare: |access| access.add(Target::Component(S::INDEX), false),
    fetch: |_, from| Index::new(from.column(S::INDEX), from.structure()),
}
param! {
    OwnedReads<> in [S: Schema],
    declare: |_| {},
    fetch: |_, from| from.owned_reads(),
}
param! {
    Counter<> in [S: Schema], cursors: 1,
    declare: |access| access.cursors.push(None),
    fetch: |_, from| Counter(from.cursor()),
}
param! {
    Overview<> in [S: Schema],
    declare: |_| {},
    fetch: |_, from| Overview(from.structure()),
}
param! {
    Deferred<S: [Schema]> in [S: Schema], state: CommandBuffer<S>, buffer: buffer,
    declare: |access| access.defers = true,
    fetch: |buffer, _| Deferred(buffer),
}
param! {
    Commands<S: [Schema]> in [S: Schema], state: CommandBuffer<S>, buffer: buffer,
    declare: |access| access.add(Target::Ids, true).defers = true,
    fetch: |buffer, from| Commands { buffer, allocator: from.allocator(), tables: from.structure() },
}
param! {
    EventReader<E: [Event]> in [S: StoresEvent<E>, E: Event], cursors: 1,
    declare: |access| access.add(Target::Event(S::INDEX), false).cursors.push(Some(LogId::Event(S::INDEX))),
    fetch: |_, from| EventReader(Reader::new(from.log::<E>(), from.cursor())),
}
param! {
    EventWriter<E: [Event]> in [S: StoresEvent<E>, E: Event],
    declare: |access| access.add(Target::Event(S::INDEX), true).defers = true,
    fetch: |_, from| EventWriter(from.log_mut::<E>()),
}
param! {
    On<E: [Event]> in [S: StoresEvent<E>, E: Event],
    declare: |access| access.add(Target::Event(S::INDEX), false).observed.push(S::INDEX),
    fetch: |_, from| On(from.log::<E>().next_unobserved().expect("an observer runs only for an event")),
}
param! {
    Removed<T: [Tracked]> in [S: Stores<T>, T: Tracked], cursors: 1,
    declare: |access| access.cursors.push(Some(LogId::Removed(S::INDEX))),
    fetch: |_, from| Removed(removals(from, S::INDEX), PhantomData),
}
param! {
    RemovedIfTracked<T: [Component]> in [S: Stores<T>, T: Component], cursors: T::Tracking::ON as usize,
    declare: |access| access.cursors.extend(T::Tracking::ON.then_some(Some(LogId::Removed(S::INDEX)))),
    fetch: |_, from| RemovedIfTracked(T::Tracking::ON.then(|| removals(from, S::INDEX)), PhantomData),
}

#[inline(always)]
fn resource_ticks<S: StoresResource<T>, T: Resource>(
    from: Context<'_, S>,
) -> Option<ResourceTicks<'_>> {
    let Ticks { since, now } = from.ticks();
    T::__Tracking::ON.then(|| ResourceTicks {
        changed: from.structure().resource_tick(S::INDEX),
        since,
        now,
    })
}

#[inline]
fn removals<S: Schema>(from: Context<'_, S>, component: usize) -> Reader<'_, Entity> {
    Reader::new(&from.structure().columns()[component].removed, from.cursor())
}

impl<S: Schema> ParamState for &World<S> {
    type State = ();

    fn new_state() {}
}

impl<S: Schema> SystemParam for &World<S> {
    type Item<'w> = &'w World<S>;
}

impl<S: Schema> ParamIn<S> for &World<S> {
    fn declare(access: &mut Access) {
        access.add(Target::World, false).reads_world = true;
    }

    #[inline]
    fn fetch<'w>(_: &'w mut (), from: Context<'w, S>) -> &'w World<S> {
        from.shared_world()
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
