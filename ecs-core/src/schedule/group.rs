//! The tree of groups and systems that a schedule is written as, and running a group.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::time::Duration;

use super::fixed::FixedStep;
use super::label::Reference;
use super::stage::Stage;
use super::tuple::TupleCheck;
use super::{GroupLabel, Label, Threading};
use crate::command::Pending;
use crate::registry::Schema;
use crate::report::FailedSystem;
use crate::system::{BoxedSystem, Failure, QueryCheck, System, SystemOutput, SystemResult};
use crate::world::World;

/// When a system or group runs.
pub(super) struct Timing<S: Schema> {
    pub(super) before: Vec<Reference>,
    pub(super) after: Vec<Reference>,
    pub(super) conditions: Vec<BoxedSystem<S, bool>>,
}

impl<S: Schema> Timing<S> {
    fn new() -> Self {
        Self { before: Vec::new(), after: Vec::new(), conditions: Vec::new() }
    }

    /// Tells the conditions the name of their system or group.
    pub(super) fn name_conditions(&mut self, subject: &'static str) {
        self.conditions.iter_mut().for_each(|condition| condition.set_subject(subject));
    }
}

/// A system in a schedule, from [`Schedule::add`](super::Schedule::add).
pub struct Scheduled<S: Schema> {
    pub(super) system: BoxedSystem<S, Failure>,
    pub(super) timing: Timing<S>,
    /// Held from the system's run until the end of its stage.
    pub(super) failure: Failure,
    #[cfg(feature = "inspect")]
    pub(super) watch: super::watch::Watch,
}

/// A named run of systems and further groups, which ends with a flush. Nothing outside it runs at the
/// same time. From [`Schedule::group`](super::Schedule::group).
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Resource)] struct Steps(Vec<&'static str>);
/// # world! { Game { resources: [Steps] } }
/// # let mut world = World::<Game>::builder().resource(Steps(Vec::new())).build()?;
/// #[derive(GroupLabel)]
/// struct Physics;
///
/// let step = |name| move |mut steps: ResMut<Steps>| steps.0.push(name);
/// let mut schedule = Schedule::new();
/// schedule.in_group(Physics).run_if(every(2)).add_all((step("move"), step("collide")));
/// schedule.add(step("input")).before(Physics);
///
/// schedule.run(&mut world).into_result()?;
/// schedule.run(&mut world).into_result()?;
/// assert_eq!(world.resource::<Steps>().0, ["input", "input", "move", "collide"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("ComponentSystemGroup", "SystemSet", "phase"))]
pub struct Group<S: Schema> {
    pub(super) name: &'static str,
    /// The type of its label, if it has one.
    pub(super) label: Option<TypeId>,
    pub(super) timing: Timing<S>,
    pub(super) fixed: Option<FixedStep<S>>,
    max_steps: u64,
    driver: Option<Driver<S>>,
    /// In the order they were added.
    pub(super) children: Vec<Child<S>>,
    /// In the order they run.
    pub(super) steps: Vec<Step>,
}

/// Runs a group, which is its second argument, as often as it likes.
type Driver<S> =
    Box<dyn FnMut(&mut World<S>, &mut dyn FnMut(&mut World<S>)) -> SystemResult + Send>;

pub(super) enum Child<S: Schema> {
    System(Box<Scheduled<S>>),
    Group(Box<Group<S>>),
    Flush,
}

pub(super) enum Step {
    Stage(Stage),
    /// The position of the group among the children.
    Group(usize),
    Flush,
}

macro_rules! timing_methods {
    () => {
        /// Runs this earlier than `other`, which then sees its commands applied.
        #[doc(alias = "UpdateBefore")]
        pub fn before<M>(&mut self, other: impl Label<S, M>) -> &mut Self {
            self.timing.before.push(other.reference());
            self
        }

        /// Runs this later than `other`, and after its commands are applied.
        #[doc(alias = "UpdateAfter")]
        pub fn after<M>(&mut self, other: impl Label<S, M>) -> &mut Self {
            self.timing.after.push(other.reference());
            self
        }

        /// Skips this unless `condition`, a system that is run just before it, returns `true`.
        /// Several conditions are asked in order, until one says no.
        #[doc(alias = "RequireForUpdate")]
        pub fn run_if<M: 'static>(
            &mut self,
            condition: impl System<S, M, Output = bool> + Send + 'static,
        ) -> &mut Self {
            QueryCheck::<S, M, _>::PASSED.by(&condition);
            self.timing.conditions.push(BoxedSystem::new(condition, |holds| holds));
            self
        }
    };
}

impl<S: Schema> Scheduled<S> {
    /// Replaces the function's name: in labels, reports and spans, and as the key under which saves
    /// keep the system's cursors and last-run tick.
    pub fn named(&mut self, name: &'static str) -> &mut Self {
        self.system.name = name;
        self
    }

    timing_methods!();

    #[inline]
    pub(super) fn bind(&mut self, world: &mut World<S>) {
        self.timing.conditions.iter_mut().for_each(|condition| condition.bind(world));
        self.system.bind(world);
    }
}

impl<S: Schema> Group<S> {
    pub(super) fn new(name: &'static str) -> Self {
        let (children, steps) = (Vec::new(), Vec::new());
        Self {
            name,
            label: None,
            timing: Timing::new(),
            fixed: None,
            max_steps: u64::MAX,
            driver: None,
            children,
            steps,
        }
    }

    /// Adds a system at the end of the group.
    pub fn add<M: 'static>(
        &mut self,
        system: impl System<S, M, Output: SystemOutput> + Send + 'static,
    ) -> &mut Scheduled<S> {
        QueryCheck::<S, M, _>::PASSED.by(&system);
        self.push(BoxedSystem::fallible(system))
    }

    fn push(&mut self, system: BoxedSystem<S, Failure>) -> &mut Scheduled<S> {
        let scheduled = Scheduled {
            system,
            timing: Timing::new(),
            failure: None,
            #[cfg(feature = "inspect")]
            watch: super::watch::Watch::new(),
        };
        self.children.push_mut(Child::System(Box::new(scheduled))).system_mut()
    }

    /// Adds each of a tuple of systems at the end of the group, in order.
    pub fn add_all<M>(&mut self, systems: impl super::Systems<S, M>) -> &mut Self {
        TupleCheck::<S, M, _>::PASSED.by(&systems);
        systems.add_to(self);
        self
    }

    /// The group of this name inside this one, which is added at the end if there is none.
    pub fn group(&mut self, name: &'static str) -> &mut Self {
        let is_it = |child: &Child<S>| matches!(child, Child::Group(group) if group.name == name);
        let at = self.children.iter().position(is_it).unwrap_or_else(|| {
            self.children.push(Child::Group(Box::new(Self::new(name))));
            self.children.len() - 1
        });
        self.children[at].group_mut()
    }

    /// The group with this label, at any depth inside this one. If there is none, it is added at the end.
    pub fn in_group<L: GroupLabel>(&mut self, label: L) -> &mut Self {
        self.labelled(label.name(), TypeId::of::<L>())
    }

    fn labelled(&mut self, name: &'static str, label: TypeId) -> &mut Self {
        let path = self.path_to(name, label).unwrap_or_else(|| {
            self.children.push(Child::Group(Box::new(Self::new(name))));
            alloc::vec![self.children.len() - 1]
        });
        let group = path.into_iter().fold(self, |group, at| group.children[at].group_mut());
        group.label = Some(label);
        group
    }

    /// Whether a typed label stands for this group. One that was made by its name alone takes any type.
    pub(super) fn has_label(&self, name: &str, label: TypeId) -> bool {
        self.name == name && self.label.is_none_or(|own| own == label)
    }

    /// The positions on the way down to the least deep group with this label.
    fn path_to(&self, name: &str, label: TypeId) -> Option<Vec<usize>> {
        if self.has_label(name, label) {
            return Some(Vec::new());
        }
        let paths = self.children.iter().enumerate().filter_map(|(at, child)| match child {
            Child::Group(group) => Some([&[at][..], &group.path_to(name, label)?].concat()),
            _ => None,
        });
        paths.min_by_key(Vec::len)
    }

    /// Adds a flush at the end of the group.
    pub fn flush(&mut self) -> &mut Self {
        self.children.push(Child::Flush);
        self
    }

    timing_methods!();

    /// Runs the group once for each `step` of time, which may be not at all. `elapsed` is a system
    /// that returns the time since the schedule last ran; what is left over is kept in the world.
    /// While a condition of the group does not hold, its time stands still.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// use std::time::Duration;
    /// # #[derive(Resource)] struct Ticks(u32);
    /// # #[derive(Resource)] struct FrameTime(Duration);
    /// # world! { Game { resources: [Ticks, FrameTime] } }
    ///
    /// let frame = FrameTime(Duration::from_millis(50));
    /// let mut world = World::<Game>::builder().resource(frame).resource(Ticks(0)).build()?;
    /// let mut schedule = Schedule::new();
    /// schedule
    ///     .group("physics")
    ///     .fixed_step(Duration::from_millis(20), |frame: Res<FrameTime>| frame.0)
    ///     .add(|mut ticks: ResMut<Ticks>| ticks.0 += 1);
    ///
    /// schedule.run(&mut world).into_result()?;
    /// assert_eq!(world.resource::<Ticks>().0, 2);
    /// assert_eq!(schedule.overstep("physics", &world), Some(Duration::from_millis(10)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("FixedUpdate", "FixedStepSimulationSystemGroup"))]
    pub fn fixed_step<M: 'static>(
        &mut self,
        step: Duration,
        elapsed: impl System<S, M, Output = Duration> + Send + 'static,
    ) -> &mut Self {
        self.fixed = Some(FixedStep::new(step, BoxedSystem::new(elapsed, |elapsed| elapsed)));
        self
    }

    /// Drops the steps past `steps` in one run of the schedule, so that one slow frame does not make
    /// the next slower. By default every step is run.
    pub fn max_steps(&mut self, steps: u32) -> &mut Self {
        self.max_steps = steps.into();
        self
    }

    /// Leaves it to `driver` how often the group runs, and what happens in between. Its error is reported under the
    /// group's name.
    #[doc(hidden)]
    pub fn __drive(
        &mut self,
        driver: impl FnMut(&mut World<S>, &mut dyn FnMut(&mut World<S>)) -> SystemResult
        + Send
        + 'static,
    ) -> &mut Self {
        self.driver = Some(Box::new(driver));
        self
    }

    pub(super) fn first_name(&self) -> &'static str {
        self.children.first().map_or("", Child::name)
    }

    /// Claims cursors in the order of adding, so that systems that share a name always get the same ones.
    pub(super) fn bind(&mut self, world: &mut World<S>) {
        self.timing.conditions.iter_mut().for_each(|condition| condition.bind(world));
        if let Some(fixed) = &mut self.fixed {
            fixed.bind(self.name, world);
        }
        for child in &mut self.children {
            match child {
                Child::System(scheduled) => scheduled.bind(world),
                Child::Group(group) => group.bind(world),
                Child::Flush => {}
            }
        }
    }

    pub(super) fn run(
        &mut self,
        world: &mut World<S>,
        pending: &mut Pending<S>,
        threading: Threading,
    ) {
        if !self.timing.conditions.iter_mut().all(|condition| condition.run_alone(world, pending)) {
            return;
        }
        let due = self.fixed.as_mut().map(|fixed| fixed.take_steps(self.name, world, pending));
        let Self { name, max_steps, driver, children, steps, .. } = self;
        let mut run_once = |world: &mut World<S>| {
            for step in steps.iter_mut() {
                match step {
                    Step::Stage(stage) => stage.run(children, world, pending, threading),
                    Step::Group(at) => children[*at].group_mut().run(world, pending, threading),
                    Step::Flush => pending.flush(world),
                }
            }
            pending.flush(world);
        };
        for _ in 0..due.map_or(1, |steps| steps.min(*max_steps)) {
            let Some(driver) = driver else {
                run_once(world);
                continue;
            };
            if let Err(error) = world.as_system(name, |world| driver(world, &mut run_once)) {
                world.report.add_error(FailedSystem { system: name, error });
            }
        }
    }

    pub(super) fn overstep(&self, name: &str, world: &World<S>) -> Option<Duration> {
        let own = self.fixed.as_ref().filter(|_| self.name == name);
        own.map(|fixed| fixed.overstep(name, world)).or_else(|| {
            self.children.iter().find_map(|child| match child {
                Child::Group(group) => group.overstep(name, world),
                _ => None,
            })
        })
    }
}

impl<S: Schema> Child<S> {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::System(scheduled) => scheduled.system.name,
            Self::Group(group) => group.name,
            Self::Flush => "flush",
        }
    }

    #[inline]
    pub(super) fn system_mut(&mut self) -> &mut Scheduled<S> {
        let Self::System(scheduled) = self else { unreachable!("the child is a system") };
        scheduled
    }

    fn group_mut(&mut self) -> &mut Group<S> {
        let Self::Group(group) = self else { unreachable!("the child is a group") };
        group
    }
}
