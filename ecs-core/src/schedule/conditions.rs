//! Ready-made conditions, for `run_if`. What they count is kept in the world, so saves and rollback include it.
//!
//! ```
//! use ecs_core::prelude::v2::*;
//!
//! #[derive(Event)]
//! struct Alarm;
//! #[derive(Resource)]
//! struct Patrols(u32);
//!
//! world! { Game { resources: [Patrols], events: [Alarm] } }
//!
//! let mut world = World::<Game>::builder().resource(Patrols(0)).build()?;
//! let mut schedule = Schedule::new();
//! let patrol = |mut patrols: ResMut<Patrols>| patrols.0 += 1;
//! schedule.add(patrol).run_if(not(on_event::<Alarm>)).run_if(every(3));
//! for _ in 0..7 {
//!     schedule.run(&mut world).into_result()?;
//! }
//! assert_eq!(world.resource::<Patrols>().0, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use core::marker::PhantomData;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use super::fixed::{advance, nanoseconds};
use crate::component::{Event, TrackedResource};
use crate::event::EventReader;
use crate::raw::access::ParamItem;
use crate::references::{Counter, Res};
use crate::state::{State, StateValue};
use crate::system::Function;

/// Holds if an `E` has been sent since the condition was last asked. The system's own reader still gets it.
#[doc(alias = "on_message")]
pub fn on_event<E: Event>(mut events: EventReader<'_, E>) -> bool {
    let has_arrived = !events.is_empty();
    events.clear();
    has_arrived
}

/// Holds if the tracked resource `T` has been written since the condition was last asked, and the first time.
/// Writes of the system that it is on do not count, unless that takes the whole world.
pub fn resource_changed<T: TrackedResource>(resource: Res<'_, T>) -> bool {
    resource.is_changed()
}

/// Holds while the [state](crate::state) is `value`.
pub fn in_state<T: StateValue>(value: T) -> impl Fn(Res<'_, State<T>>) -> bool + Clone {
    move |state| *state.get() == value
}

/// Holds where `condition` does not.
pub fn not<F>(condition: F) -> Negated<F> {
    Negated(condition)
}

/// Holds on each `runs`th time that it is asked: `every(3)` on the third, the sixth and so on.
///
/// # Panics
///
/// If `runs` is zero.
#[doc(alias = "rate")]
#[track_caller]
pub fn every(runs: u32) -> Every {
    assert!(runs != 0, "`every(0)` could never hold: give it a number of runs");
    Every(runs)
}

/// Holds once each `period`. `elapsed` is a system that returns the time since the schedule last ran, as for
/// [`fixed_step`](super::Group::fixed_step), but cannot take `&mut World`. A long frame makes it hold only once.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # use std::time::Duration;
/// # #[derive(Resource)] struct Waves(u32);
/// # world! { Game { resources: [Waves] } }
/// # let mut world = World::<Game>::builder().resource(Waves(0)).build()?;
/// let each_second = on_timer(Duration::from_secs(1), || Duration::from_millis(400));
/// let mut schedule = Schedule::new();
/// schedule.add(|mut waves: ResMut<Waves>| waves.0 += 1).run_if(each_second);
/// for _ in 0..5 {
///     schedule.run(&mut world).into_result()?;
/// }
/// assert_eq!(world.resource::<Waves>().0, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Panics
///
/// If `period` is zero.
#[doc(alias = "interval")]
#[track_caller]
pub fn on_timer<F>(period: Duration, elapsed: F) -> OnTimer<F> {
    assert!(!period.is_zero(), "the period of `on_timer` is zero: give it a length");
    OnTimer { period, elapsed }
}

/// The condition that [`not`] returns.
#[derive(Clone, Copy, Debug)]
pub struct Negated<F>(F);

/// The condition that [`every`] returns.
#[derive(Clone, Copy, Debug)]
pub struct Every(u32);

/// The condition that [`on_timer`] returns.
#[derive(Clone, Copy, Debug)]
pub struct OnTimer<F> {
    period: Duration,
    elapsed: F,
}

mod marker {
    /// Keeps the impls for these conditions apart from those for functions.
    pub struct ReadyMade<M>(super::PhantomData<M>);
}

impl<M, F: Function<M, Output = bool>> Function<marker::ReadyMade<M>> for Negated<F> {
    type Output = bool;
    type Params = F::Params;

    fn call(&mut self, items: ParamItem<'_, F::Params>) -> bool {
        !self.0.call(items)
    }

    fn __period(&self) -> Option<u64> {
        self.0.__period()
    }
}

impl Counter<'_> {
    /// Adds `amount`, and returns whether that completes a `period`.
    fn completes(self, amount: u64, period: u64) -> bool {
        let mut saved = self.0.load(Relaxed);
        let periods = advance(&mut saved, amount, period);
        self.0.store(saved, Relaxed);
        periods != 0
    }
}

impl Function<marker::ReadyMade<()>> for Every {
    type Output = bool;
    type Params = (Counter<'static>,);

    fn call(&mut self, (runs,): (Counter<'_>,)) -> bool {
        runs.completes(1, self.0.into())
    }

    fn __period(&self) -> Option<u64> {
        Some(self.0.into())
    }
}

impl<M, F: Function<M, Output = Duration>> Function<marker::ReadyMade<M>> for OnTimer<F> {
    type Output = bool;
    type Params = (F::Params, Counter<'static>);

    fn call(&mut self, (items, time): ParamItem<'_, Self::Params>) -> bool {
        time.completes(nanoseconds(self.elapsed.call(items)), nanoseconds(self.period))
    }

    fn __period(&self) -> Option<u64> {
        Some(nanoseconds(self.period))
    }
}
