//! A system with its type erased, together with all that it keeps between runs.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};
use core::marker::PhantomData;
use core::sync::atomic::Ordering::Relaxed;

use super::function::IntoOutcome;
use super::param::Sealed;
use super::{Access, Context, Outcome, ParamIn, System, SystemOutput};
use crate::command::{CommandBuffer, Pending};
use crate::error::ScheduleError;
use crate::log::Claim;
use crate::report::FailedSystem;
use crate::schema::Schema;
use crate::support::on_unwind;
use crate::world::World;

trait Body<S: Schema, Out>: Send {
    /// # Safety
    ///
    /// As for `Unit::run`.
    unsafe fn call(&mut self, from: Context<'_, S>) -> Out;
    fn for_each_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer<S>));
}

struct Typed<F, State, Finish, M> {
    function: F,
    state: State,
    finish: Finish,
    marker: PhantomData<fn() -> M>,
}

impl<S: Schema, M, F, Finish, Out> Body<S, Out>
    for Typed<F, <F::Params as Sealed>::State, Finish, M>
where
    F: System<S, M> + Send,
    Finish: Fn(F::Output) -> Out + Send,
{
    unsafe fn call(&mut self, from: Context<'_, S>) -> Out {
        // SAFETY: passed on to the caller.
        (self.finish)(self.function.call(unsafe { F::Params::fetch(&mut self.state, from) }))
    }

    fn for_each_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer<S>)) {
        F::Params::for_each_buffer(&mut self.state, visit);
    }
}

/// The claim that a system with this access needs, if any.
pub(super) fn claim_for(system: TypeId, access: &Access) -> Option<Claim> {
    let remembers = access.compares_ticks || !access.cursors.is_empty();
    remembers.then(|| Claim::new(system, &access.cursors))
}

impl<'w, S: Schema> Context<'w, S> {
    /// Gives the system its places, the first of which holds the tick of its last run.
    ///
    /// # Safety
    ///
    /// No system has the whole world.
    #[inline]
    pub(super) unsafe fn resume(self, places: &'w [usize]) -> Self {
        // SAFETY: passed on to the caller.
        let last_run = unsafe { self.remembered(places[0]) };
        let since = last_run.load(Relaxed);
        last_run.store(self.tick, Relaxed);
        Self { since, cursors: &places[1..], ..self }
    }
}

#[cfg(feature = "tracing")]
pub(super) fn span(name: &'static str) -> tracing::span::EnteredSpan {
    tracing::info_span!("system", name).entered()
}

pub(crate) struct Unit<S: Schema, Out> {
    pub(crate) name: &'static str,
    pub(crate) type_id: TypeId,
    pub(crate) access: Access,
    claim: Option<Claim>,
    body: Box<dyn Body<S, Out>>,
}

impl<S: Schema, Out: 'static> Unit<S, Out> {
    pub(crate) fn new<M: 'static, F: System<S, M> + Send + 'static>(
        function: F,
        finish: impl Fn(F::Output) -> Out + Send + 'static,
    ) -> Self {
        let mut access = Access::default();
        F::Params::declare(&mut access);
        let state = F::Params::new_state();
        let body = Box::new(Typed { function, state, finish, marker: PhantomData });
        Self::assemble(type_name::<F>(), TypeId::of::<F>(), access, body)
    }

    fn assemble(
        name: &'static str,
        type_id: TypeId,
        access: Access,
        body: Box<dyn Body<S, Out>>,
    ) -> Self {
        Self { name, type_id, claim: claim_for(type_id, &access), access, body }
    }

    pub(crate) fn check(&self, is_observer: bool) -> Result<(), ScheduleError> {
        self.access.check::<S>(self.name, is_observer)
    }

    /// Finds the system's places in `world`. Call it before each run.
    #[inline]
    pub(crate) fn bind(&mut self, world: &mut World<S>) {
        if let Some(claim) = &mut self.claim {
            claim.bind(self.name, &mut world.cursors);
        }
    }

    /// # Safety
    ///
    /// The unit has passed `check`, and nothing that conflicts with it is using the world.
    #[inline]
    pub(crate) unsafe fn run(&mut self, from: Context<'_, S>) -> Out {
        #[cfg(feature = "tracing")]
        let _span = span(self.name);
        // SAFETY: passed on to the caller. A system with a claim does not have the whole world.
        unsafe {
            self.body.call(self.claim.as_ref().map_or(from, |claim| from.resume(claim.places())))
        }
    }

    #[inline]
    pub(crate) fn collect_commands(&mut self, pending: &mut Pending<S>) {
        if self.access.defers {
            self.body.for_each_buffer(&mut |buffer| pending.collect(self.name, buffer));
        }
    }

    /// Runs the system on this thread, with a tick of its own. Panics if it does not pass `check`.
    pub(crate) fn run_alone(&mut self, world: &mut World<S>, pending: &mut Pending<S>) -> Out {
        assert!(self.check(true).is_ok());
        self.bind(world);
        let tick = world.tables.advance_tick(1);
        let busy: Vec<usize> = self.access.busy::<S>().collect();
        let out = on_unwind(
            self,
            // SAFETY: checked above, and the world is exclusive.
            |unit| unsafe { unit.run(Context::new(world, tick, &busy)) },
            |unit| unit.body.for_each_buffer(&mut CommandBuffer::clear),
        );
        self.collect_commands(pending);
        out
    }
}

impl<S: Schema> Unit<S, Outcome> {
    pub(crate) fn with_outcome<M: 'static>(
        function: impl System<S, M, Output: SystemOutput> + Send + 'static,
    ) -> Self {
        Self::new(function, IntoOutcome::into_outcome)
    }

    #[inline]
    pub(crate) fn report(&self, outcome: Outcome, world: &mut World<S>) {
        if let Some(error) = outcome {
            world.report.add_error(FailedSystem { system: self.name, error });
        }
    }
}
