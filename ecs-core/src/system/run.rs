//! Running one system outside a schedule.

#![allow(unsafe_code)]

use alloc::collections::btree_map::{BTreeMap, Entry};
use core::any::{TypeId, type_name};

use smallvec::SmallVec;

use super::param::Sealed;
use super::unit::claim_for;
use super::{Access, Context, ParamIn, System};
use crate::command::Pending;
use crate::error::ScheduleError;
use crate::log::{Claim, LogId, SystemCursors};
use crate::schema::Schema;
use crate::support::on_unwind;
use crate::world::World;

type Places = SmallVec<[usize; 4]>;

/// What is kept of a system that `World::run` has checked.
struct Checked {
    claim: Option<Claim>,
    logs: SmallVec<[LogId; 2]>,
    busy: Places,
}

impl Checked {
    fn of<S: Schema>(
        name: &'static str,
        type_id: TypeId,
        declare: fn(&mut Access),
    ) -> Result<Self, ScheduleError> {
        let mut access = Access::default();
        declare(&mut access);
        access.check::<S>(name, false)?;
        let (claim, busy) = (claim_for(type_id, &access), access.busy::<S>().collect());
        Ok(Self { claim, logs: access.cursors.into(), busy })
    }
}

#[derive(Default)]
pub(crate) struct RunClaims(BTreeMap<TypeId, Checked>);

impl<S: Schema> World<S> {
    /// Runs one system now, on this thread, applies its commands, and returns what it returned.
    ///
    /// A closure may borrow anything, such as a window. The world remembers each function and
    /// closure by its type, so a second run sees only new changes and events. Skipped commands go to
    /// [`take_report`](Self::take_report).
    ///
    /// So from then on the world keeps events and removals for it. For a system that is not going to run
    /// again, use [`run_once`](Self::run_once).
    ///
    /// # Panics
    ///
    /// Where [`try_run`](Self::try_run) fails, with that error's message.
    #[track_caller]
    pub fn run<M, F: System<S, M>>(&mut self, system: F) -> F::Output {
        match self.try_run(system) {
            Ok(output) => output,
            Err(error) => error.panic(),
        }
    }

    /// As [`run`](Self::run), but the world does not remember the system, and so keeps nothing for it.
    /// It reads all events and removals that are still kept, and everything counts as changed.
    ///
    /// # Panics
    ///
    /// If two of the system's parameters conflict.
    #[track_caller]
    pub fn run_once<M, F: System<S, M>>(&mut self, system: F) -> F::Output {
        let mut scratch = SystemCursors::default();
        match Checked::of::<S>(type_name::<F>(), typeid::of::<(F, M)>(), F::Params::declare) {
            Ok(Checked { claim: Some(mut claim), busy, .. }) => {
                claim.bind("", &mut scratch);
                self.run_checked(system, claim.places(), &busy, Some(scratch))
            }
            Ok(Checked { claim: None, busy, .. }) => self.run_checked(system, &[], &busy, None),
            Err(error) => error.panic(),
        }
    }

    /// As [`run`](Self::run). Fails, without running it, if two of the system's parameters conflict.
    pub fn try_run<M, F: System<S, M>>(&mut self, system: F) -> Result<F::Output, ScheduleError> {
        let (name, type_id) = (type_name::<F>(), typeid::of::<(F, M)>());
        let (places, busy) = self.claim_for_run(name, type_id, F::Params::declare)?;
        Ok(self.run_checked(system, &places, &busy, None))
    }

    /// Runs a system that has passed its check. Its `places` are in `scratch` if that is given.
    fn run_checked<M, F: System<S, M>>(
        &mut self,
        mut system: F,
        places: &[usize],
        busy: &[usize],
        scratch: Option<SystemCursors>,
    ) -> F::Output {
        let (name, mut state) = (type_name::<F>(), F::Params::new_state());
        #[cfg(feature = "tracing")]
        let _span = super::unit::span(name);
        let exchange = |(world, scratch): &mut (&mut Self, Option<SystemCursors>)| {
            scratch.iter_mut().for_each(|scratch| core::mem::swap(scratch, &mut world.cursors));
        };
        Pending::default().scope(self, |pending, world| {
            let call = |(world, _): &mut (&mut Self, _)| {
                let tick = world.tables.advance_tick(1);
                let from = Context::new(world, tick, busy);
                // SAFETY: this type has passed the check, and the world is exclusive. A system that has
                // places does not take the whole world.
                system.call(unsafe {
                    let from = if places.is_empty() { from } else { from.resume(places) };
                    F::Params::fetch(&mut state, from)
                })
            };
            let mut lent = (&mut *world, scratch);
            exchange(&mut lent);
            let output = on_unwind(&mut lent, call, exchange);
            exchange(&mut lent);
            F::Params::for_each_buffer(&mut state, &mut |buffer| pending.collect(name, buffer));
            pending.flush(world);
            output
        })
    }

    /// Returns the system's places, and the owned components that it writes.
    fn claim_for_run(
        &mut self,
        name: &'static str,
        type_id: TypeId,
        declare: fn(&mut Access),
    ) -> Result<(Places, Places), ScheduleError> {
        let Checked { claim, logs, busy } = match self.run_claims.0.entry(type_id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Checked::of::<S>(name, type_id, declare)?),
        };
        let Some(claim) = claim else { return Ok((Places::new(), busy.clone())) };
        let has_run = *claim.bind(name, &mut self.cursors) != 0;
        let found = (claim.places().into(), busy.clone());
        if has_run {
            logs.clone().into_iter().for_each(|log| _ = self.trim_log(log));
        }
        Ok(found)
    }
}
