//! A system with its type erased, together with all that it keeps between runs.

use alloc::boxed::Box;
use alloc::format;
use alloc::sync::Arc;
use core::any::{TypeId, type_name};
use core::marker::PhantomData;

use super::function::{Failure, IntoFailure, System, SystemOutput};
use crate::command::{CommandBuffer, Pending};
use crate::error::ScheduleError;
use crate::log::Claim;
use crate::raw::access::{Access, Lease, ParamIn, ParamState};
use crate::registry::Schema;
use crate::report::FailedSystem;
use crate::support::on_unwind;
use crate::world::World;

trait Body<S: Schema, Out>: Send {
    fn call(&mut self, lease: &mut Lease<'_, S>, access: &Access, places: &[usize]) -> Out;
    fn for_each_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer<S>));
    fn period(&self) -> Option<u64>;
}

struct Typed<F, State, Finish, M> {
    function: F,
    state: State,
    finish: Finish,
    marker: PhantomData<fn() -> M>,
}

impl<S: Schema, M, F, Finish, Out> Body<S, Out>
    for Typed<F, <F::Params as ParamState>::State, Finish, M>
where
    F: System<S, M> + Send,
    Finish: Fn(F::Output) -> Out + Send,
{
    fn call(&mut self, lease: &mut Lease<'_, S>, access: &Access, places: &[usize]) -> Out {
        (self.finish)(self.function.call(lease.fetch::<F::Params>(access, places, &mut self.state)))
    }

    fn for_each_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer<S>)) {
        F::Params::for_each_buffer(&mut self.state, visit);
    }

    fn period(&self) -> Option<u64> {
        self.function.__period()
    }
}

#[cfg(feature = "tracing")]
pub(crate) fn span(name: &'static str) -> tracing::span::EnteredSpan {
    tracing::info_span!("system", name).entered()
}

pub(crate) struct BoxedSystem<S: Schema, Out> {
    pub(crate) name: &'static str,
    pub(crate) type_id: TypeId,
    pub(crate) access: Arc<Access>,
    claim: Option<Claim>,
    /// For a condition that counts: the name that its count is kept under, since its own is that of every such
    /// condition.
    counter_name: Option<Box<str>>,
    body: Box<dyn Body<S, Out>>,
}

impl<S: Schema, Out: 'static> BoxedSystem<S, Out> {
    pub(crate) fn new<M: 'static, F: System<S, M> + Send + 'static>(
        function: F,
        finish: impl Fn(F::Output) -> Out + Send + 'static,
    ) -> Self {
        let access = Access::of::<S, F::Params>();
        let state = F::Params::new_state();
        let body = Box::new(Typed { function, state, finish, marker: PhantomData });
        Self::assemble(type_name::<F>(), const { TypeId::of::<F>() }, access, body)
    }

    fn assemble(
        name: &'static str,
        type_id: TypeId,
        access: Arc<Access>,
        body: Box<dyn Body<S, Out>>,
    ) -> Self {
        Self { name, type_id, claim: access.claim(type_id), counter_name: None, access, body }
    }

    pub(crate) fn check(&self, is_observer: bool) -> Result<(), ScheduleError> {
        self.access.check::<S>(self.name, is_observer)
    }

    /// Notes which system or group this is a condition of.
    pub(crate) fn set_subject(&mut self, name: &'static str) {
        self.counter_name =
            self.body.period().map(|period| format!("count to {period} for {name}").into());
    }

    /// Finds the system's places in `world`. Call it before each run.
    #[inline]
    pub(crate) fn bind(&mut self, world: &mut World<S>) {
        if let Some(claim) = &mut self.claim {
            claim.bind(self.counter_name.as_deref().unwrap_or(self.name), &mut world.cursors);
        }
    }

    /// The tick of its last run in `world`, if it compares ticks.
    #[cfg(feature = "inspect")]
    pub(crate) fn last_run(&self, world: &World<S>) -> u64 {
        self.claim.as_ref().and_then(|claim| claim.peek(self.name, &world.cursors)).unwrap_or(0)
    }

    /// Panics if the system does not pass `check`.
    #[inline]
    pub(crate) fn run(&mut self, lease: &mut Lease<'_, S>) -> Out {
        #[cfg(feature = "tracing")]
        let _span = span(self.name);
        self.body.call(lease, &self.access, self.claim.as_ref().map_or(&[], Claim::places))
    }

    #[inline]
    pub(crate) fn collect_commands(&mut self, pending: &mut Pending<S>) {
        if self.access.defers {
            self.body.for_each_buffer(&mut |buffer| pending.collect(self.name, buffer));
        }
    }

    /// Runs the system on this thread, with a tick of its own. Panics if it does not pass `check`.
    pub(crate) fn run_alone(&mut self, world: &mut World<S>, pending: &mut Pending<S>) -> Out {
        self.bind(world);
        let tick = world.tables.advance_tick(1);
        let out = on_unwind(
            self,
            |system| {
                world.as_system(system.name, |world| system.run(&mut Lease::whole(world, tick)))
            },
            |system| system.body.for_each_buffer(&mut CommandBuffer::clear),
        );
        self.collect_commands(pending);
        out
    }
}

impl<S: Schema> BoxedSystem<S, Failure> {
    pub(crate) fn fallible<M: 'static>(
        function: impl System<S, M, Output: SystemOutput> + Send + 'static,
    ) -> Self {
        Self::new(function, IntoFailure::into_failure)
    }

    #[inline]
    pub(crate) fn report(&self, failure: Failure, world: &mut World<S>) {
        if let Some(error) = failure {
            world.report.add_error(FailedSystem { system: self.name, error });
        }
    }
}
