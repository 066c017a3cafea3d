//! The split borrow of a world.

use alloc::sync::Arc;
use core::any::TypeId;
use core::marker::PhantomData;
use core::ptr;
use core::ptr::NonNull;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::declared::Target;
use super::{Access, ParamIn};
use crate::component::{AsEvent, AsResource};
use crate::entity::Allocator;
use crate::log::SystemCursors;
use crate::raw::fetch::{InWorld, OwnedReads, Query, QueryData, QueryFilter, Ticks, Unaliased};
use crate::raw::storage::Unwritten;
use crate::raw::tables::{AnyTables, Slotted};
use crate::registry::Schema;
use crate::world::World;

/// The right to take one system's parameters from a world.
pub(crate) struct Lease<'w, S: Schema> {
    /// Raw, since systems on several threads write different parts of it.
    world: NonNull<World<S>>,
    tick: u64,
    /// `None` if nothing else is using the world.
    share: Option<Share<'w>>,
    /// Used in place of the world's cursors.
    own_cursors: Option<&'w SystemCursors>,
    borrow: PhantomData<&'w mut World<S>>,
}

/// What a lease may take from a world that other systems are using too.
#[derive(Clone, Copy)]
pub(super) struct Share<'w> {
    /// Nothing that conflicts with one of these is running.
    pub(super) allowed: &'w [Arc<Access>],
    /// The owned components that anything may be writing.
    pub(super) busy: &'w [usize],
}

impl Share<'_> {
    #[inline]
    fn allows(share: &Option<Self>, access: &Access) -> bool {
        share.is_none_or(|share| share.allowed.iter().any(|own| ptr::eq(&**own, access)))
    }
}

// SAFETY: a shared lease gives nothing but through `split`.
unsafe impl<S: Schema> Sync for Lease<'_, S> where World<S>: Send + Sync {}

impl<'w, S: Schema> Lease<'w, S> {
    /// For a system that has the world to itself, and stamps its writes with `tick`.
    #[inline]
    pub(crate) fn whole(world: &'w mut World<S>, tick: u64) -> Self {
        Self {
            world: NonNull::from(world),
            tick,
            share: None,
            own_cursors: None,
            borrow: PhantomData,
        }
    }

    /// For a system whose places are in `own_cursors`, if that is given, and not in the world.
    #[inline]
    pub(crate) fn with_cursors(self, own_cursors: Option<&'w SystemCursors>) -> Self {
        Self { own_cursors, ..self }
    }

    /// A part of a whole lease, with a tick that is `steps` later. Call it only for a `share` that
    /// conflicts with no other part that is in use.
    #[cfg(feature = "parallel")]
    pub(super) fn split<'a>(&'a self, steps: usize, share: Share<'a>) -> Lease<'a, S> {
        debug_assert!(self.share.is_none());
        let tick = self.tick + steps as u64;
        Lease {
            world: self.world,
            tick,
            share: Some(share),
            own_cursors: None,
            borrow: PhantomData,
        }
    }

    /// The parameters `P`. `places` are the system's among the world's cursors: none, or first the tick of its
    /// last run and then one for each reader.
    ///
    /// Panics unless `access` is that of `P`, has no conflict, and is one that this lease allows.
    #[inline]
    pub(crate) fn fetch<'a, P: ParamIn<S>>(
        &'a mut self,
        access: &'a Access,
        places: &'a [usize],
        state: &'a mut P::State,
    ) -> P::Item<'a> {
        P::fetch(state, self.start(access, places, typeid::of::<(S, P)>()))
    }

    /// The part of `fetch` that need not be compiled for each system.
    #[inline]
    fn start<'a>(
        &'a mut self,
        access: &'a Access,
        places: &'a [usize],
        made_for: TypeId,
    ) -> Context<'a, S> {
        assert!(access.allows(made_for) && Share::allows(&self.share, access));
        let mut from = Context {
            world: self.world.cast(),
            ticks: Ticks { since: 0, now: self.tick },
            cursors: places,
            own_cursors: self.own_cursors,
            declared: access,
            busy: self.share.map_or(&access.busy, |share| share.busy),
            borrow: PhantomData,
        };
        if !places.is_empty() {
            from.ticks.since = from.cursor().load(Relaxed);
            from.cursor().store(self.tick, Relaxed);
            from = from.skip_cursors(1);
        }
        from
    }
}

/// One run of one system, which only [`Lease::fetch`] starts. During `'w`, nothing that conflicts with what the
/// system has declared uses the world. Each method is for a parameter that has declared what it gives.
///
/// Each makes a reference to one field of the world, never to the whole: `Commands` writes the allocator
/// while other systems run.
pub struct Context<'w, S> {
    /// A `World<S>`.
    world: NonNull<()>,
    ticks: Ticks,
    /// The places among the world's cursors of the readers from this parameter on.
    cursors: &'w [usize],
    own_cursors: Option<&'w SystemCursors>,
    /// The owned components that this system, or one that may run beside it, writes.
    busy: &'w [usize],
    declared: &'w Access,
    borrow: PhantomData<(&'w mut (), fn(S) -> S)>,
}

always_copy!([S] Context<'_, S>);

impl<'w, S> Context<'w, S> {
    #[inline]
    pub(super) fn skip_cursors(self, count: usize) -> Self {
        Self { cursors: &self.cursors[count..], ..self }
    }

    /// For a [`ParamSet`](super::ParamSet), whose type does not name the world: casts `S` away, and later
    /// back to what it was.
    #[inline]
    pub(super) fn cast<W>(self) -> Context<'w, W> {
        let Self { world, ticks, cursors, own_cursors, busy, declared, .. } = self;
        Context { world, ticks, cursors, own_cursors, busy, declared, borrow: PhantomData }
    }
}

impl<'w, S: Schema> Context<'w, S> {
    #[inline(always)]
    fn world(self) -> *mut World<S> {
        self.world.as_ptr().cast()
    }

    #[inline]
    pub(super) fn whole_world(self) -> &'w mut World<S> {
        debug_assert!(self.declared.exclusive);
        // SAFETY: exclusive access conflicts with everything.
        unsafe { &mut *self.world() }
    }

    #[inline]
    pub(super) fn shared_world(self) -> &'w World<S> {
        debug_assert!(self.declared.has(Target::World, false) && self.declared.runs_alone());
        // SAFETY: no other system is running, and `Target::World` conflicts with every write of this one.
        let world = unsafe { &*self.world() };
        // Members of a `ParamSet` take turns, so it may write later.
        world.may_have_split_ticks.fetch_or(self.declared.writes_components(), Relaxed);
        world
    }

    /// The tick after which a change is new to this system, and the tick of its own writes.
    #[inline]
    pub(super) fn ticks(self) -> Ticks {
        self.ticks
    }

    /// It needs no declaration: only `&mut World` changes what this shows.
    #[inline]
    pub(super) fn structure(self) -> &'w AnyTables {
        // SAFETY: no system has the whole world, or it would have no other parameter.
        unsafe { &(*self.world()).tables }
    }

    /// The cursor of this parameter.
    #[inline]
    pub(super) fn cursor(self) -> &'w AtomicU64 {
        // SAFETY: only `&mut World` changes the table of cursors, and each is atomic.
        let all = self.own_cursors.unwrap_or(unsafe { &(*self.world()).cursors });
        all.value(self.cursors[0])
    }

    #[inline]
    pub(super) fn query<D: QueryData + InWorld<S>, F: QueryFilter + InWorld<S>>(
        self,
        _: Unaliased<(D, F), S>,
    ) -> Query<'w, D, F> {
        // SAFETY: the shape declares all that the query uses, and no filter can be added to it.
        unsafe { Query::bind::<S>(self.structure(), self.ticks, self.busy) }
    }

    /// For a parameter that has declared a read of the component, on every entity.
    #[inline]
    pub(super) fn column(self, component: usize) -> Unwritten<'w> {
        debug_assert!(self.declared.has_everywhere(component));
        Unwritten(&self.structure().columns()[component])
    }

    #[inline]
    pub(super) fn owned_reads(self) -> OwnedReads<'w> {
        OwnedReads { tables: self.structure(), busy: self.busy }
    }

    #[inline]
    pub(super) fn allocator(self) -> &'w mut Allocator {
        debug_assert!(self.declared.has(Target::Ids, true));
        // SAFETY: `Target::Ids` is declared as written.
        unsafe { &mut (*self.world()).allocator }
    }

    #[inline]
    pub(super) fn resource<T: Slotted<S, AsResource>>(self) -> &'w T::Value {
        debug_assert!(self.declared.has(Target::Resource(T::INDEX), false));
        // SAFETY: it is declared as read.
        unsafe { &*(*self.world()).resources.pointer::<T>() }
    }

    #[inline]
    pub(super) fn resource_mut<T: Slotted<S, AsResource>>(self) -> &'w mut T::Value {
        debug_assert!(self.declared.has(Target::Resource(T::INDEX), true));
        // SAFETY: it is declared as written.
        unsafe { &mut *(*self.world()).resources.pointer::<T>() }
    }

    #[inline]
    pub(super) fn log<T: Slotted<S, AsEvent>>(self) -> &'w T::Value {
        debug_assert!(self.declared.has(Target::Event(T::INDEX), false));
        // SAFETY: it is declared as read.
        unsafe { &*(*self.world()).events.pointer::<T>() }
    }

    #[inline]
    pub(super) fn log_mut<T: Slotted<S, AsEvent>>(self) -> &'w mut T::Value {
        debug_assert!(self.declared.has(Target::Event(T::INDEX), true));
        // SAFETY: it is declared as written.
        unsafe { &mut *(*self.world()).events.pointer::<T>() }
    }
}
