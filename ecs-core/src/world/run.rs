//! Running one system or one buffer of commands outside a schedule, and what is reported of them.

use alloc::collections::btree_map::{BTreeMap, Entry};
use alloc::sync::Arc;
use core::any::{TypeId, type_name};

use smallvec::SmallVec;

use super::World;
use crate::command::{CommandBuffer, Pending};
use crate::error::ScheduleError;
use crate::log::{Claim, SystemCursors};
use crate::raw::access::{Access, Lease, ParamIn, ParamState};
use crate::registry::Schema;
use crate::report::Report;
use crate::support::on_unwind;
use crate::system::{QueryCheck, System};

/// The access of a system that has passed its check, and its claim on a world's cursors.
type Checked = (Arc<Access>, Option<Claim>);

/// The systems that [`World::run`] has run, by their types.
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
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Health(u32);
    /// # world! { Game { components: [Health] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// world.spawn_batch([Health(3), Health(4)]);
    /// let mut lines = Vec::new();
    /// world.run(|all: Query<&Health>| lines.extend(all.iter().map(|health| health.0.to_string())));
    /// assert_eq!(lines, ["3", "4"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// Where [`try_run`](Self::try_run) fails, with that error's message.
    #[doc(alias = "run_system_cached")]
    #[track_caller]
    pub fn run<M, F: System<S, M>>(&mut self, system: F) -> F::Output {
        QueryCheck::<S, M, _>::PASSED.by(&system);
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
    #[doc(alias = "run_system_once")]
    #[track_caller]
    pub fn run_once<M, F: System<S, M>>(&mut self, system: F) -> F::Output {
        QueryCheck::<S, M, _>::PASSED.by(&system);
        let (mut scratch, access) = (SystemCursors::default(), Access::of::<S, F::Params>());
        if let Err(error) = access.check::<S>(type_name::<F>(), false) {
            error.panic();
        }
        let Some(mut claim) = access.claim(typeid::of::<(F, M)>()) else {
            return self.run_checked(system, &access, &[], None);
        };
        claim.bind("", &mut scratch);
        self.run_checked(system, &access, claim.places(), Some(&scratch))
    }

    /// As [`run`](Self::run). Fails, without running it, if two of the system's parameters conflict.
    pub fn try_run<M, F: System<S, M>>(&mut self, system: F) -> Result<F::Output, ScheduleError> {
        QueryCheck::<S, M, _>::PASSED.by(&system);
        let (name, type_id) = (type_name::<F>(), typeid::of::<(F, M)>());
        let (access, places) = self.claim_for_run(name, type_id, Access::of::<S, F::Params>)?;
        Ok(self.run_checked(system, &access, &places, None))
    }

    /// Runs a system that has passed its check. Its `places` are in `scratch` if that is given.
    fn run_checked<M, F: System<S, M>>(
        &mut self,
        mut system: F,
        access: &Access,
        places: &[usize],
        scratch: Option<&SystemCursors>,
    ) -> F::Output {
        let (name, mut state) = (type_name::<F>(), F::Params::new_state());
        #[cfg(feature = "tracing")]
        let _span = crate::system::span(name);
        Pending::default().scope(self, |pending, world| {
            let tick = world.tables.advance_tick(1);
            let output = world.as_system(name, |world| {
                let mut lease = Lease::whole(world, tick).with_cursors(scratch);
                system.call(lease.fetch::<F::Params>(access, places, &mut state))
            });
            F::Params::for_each_buffer(&mut state, &mut |buffer| pending.collect(name, buffer));
            pending.flush(world);
            output
        })
    }

    /// Returns the system's access, and its places among the world's cursors.
    fn claim_for_run(
        &mut self,
        name: &'static str,
        type_id: TypeId,
        declare: fn() -> Arc<Access>,
    ) -> Result<(Arc<Access>, SmallVec<[usize; 4]>), ScheduleError> {
        let (access, claim) = match self.run_claims.0.entry(type_id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let access = declare();
                access.check::<S>(name, false)?;
                entry.insert((access.clone(), access.claim(type_id)))
            }
        };
        let access = access.clone();
        let Some(claim) = claim else { return Ok((access, SmallVec::new())) };
        let has_run = *claim.bind(name, &mut self.cursors) != 0;
        let places = claim.places().into();
        if has_run {
            access.cursors.iter().flatten().for_each(|&log| _ = self.trim_log(log));
        }
        Ok((access, places))
    }
}

impl<S: Schema> World<S> {
    /// What has gone wrong outside a schedule since the last call: in [`run`](Self::run), and in the
    /// hooks and observers of direct calls. The world keeps the first 1,024 entries.
    pub fn take_report(&mut self) -> Report {
        core::mem::take(&mut self.report)
    }

    /// Runs `work`, and returns what went wrong during it.
    pub(crate) fn reporting(&mut self, work: impl FnOnce(&mut Self)) -> Report {
        let awaited = Report::awaited();
        let mut state = (core::mem::replace(&mut self.report, awaited), self);
        let put_back = |(outer, world): &mut (Report, &mut Self)| {
            core::mem::swap(outer, &mut world.report);
        };
        on_unwind(&mut state, |(_, world)| work(world), put_back);
        put_back(&mut state);
        state.0
    }

    /// Applies the commands of `buffer` in order, and leaves it empty.
    #[doc(alias = "Playback")]
    pub fn apply(&mut self, buffer: &mut CommandBuffer<S>) -> Report {
        self.reporting(|world| buffer.apply(world, "a buffer"))
    }
}
