//! Changing from one state to another.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{Any, TypeId, type_name};

use super::chain::Chain;
use crate::command::Pending;
use crate::component::PREFAB;
use crate::error::BuildError;
use crate::registry::{Schema, StoresResource};
use crate::report::FailedSystem;
use crate::state::{DespawnOnExit, State, StateValue};
use crate::support::on_unwind;
use crate::system::{BoxedSystem, Failure, QueryCheck, System, SystemOutput};
use crate::world::{World, WorldBuilder};

/// The systems of one state type, each with its state, in the order they were added.
struct Transitions<S: Schema, T> {
    on_enter: Vec<(T, BoxedSystem<S, Failure>)>,
    on_exit: Vec<(T, BoxedSystem<S, Failure>)>,
}

/// [`Transitions`] of any type.
pub(crate) trait AnyTransitions<S: Schema>: Any + Send {
    /// Makes one change if one is due, and then returns the name of the state's type.
    fn step(&mut self, world: &mut World<S>) -> Option<&'static str>;
}

pub(crate) type States<S> = Vec<Box<dyn AnyTransitions<S>>>;

/// Runs the systems of `state`. Each sees the commands of the one before applied.
fn run_systems<S: Schema, T: PartialEq>(
    systems: &mut [(T, BoxedSystem<S, Failure>)],
    state: &T,
    world: &mut World<S>,
) {
    Pending::default().scope(world, |pending, world| {
        for (_, system) in systems.iter_mut().filter(|(own, _)| own == state) {
            let failure = system.run_alone(world, pending);
            system.report(failure, world);
            pending.flush(world);
        }
    });
}

fn despawn_on_exit<S: Schema, T: StateValue>(world: &mut World<S>, state: &T) {
    let tables = &world.tables;
    let Some(column) = tables.index_of(TypeId::of::<DespawnOnExit<T>>()) else { return };
    let ends = |&index: &u32| {
        tables.read(column).get::<DespawnOnExit<T>>(index).0 == *state
            && !tables.columns()[PREFAB].presence().contains(index)
    };
    let ending = tables.columns()[column].presence().indices().filter(ends);
    let ending = ending.map(|index| tables.entities.id(index));
    // A client changes state at another moment than its server, which alone may end a replica.
    world.despawn_each(Vec::from_iter(ending.filter(|&entity| !world.is_shielded(entity))));
}

impl<S: StoresResource<State<T>>, T: StateValue> AnyTransitions<S> for Transitions<S, T> {
    fn step(&mut self, world: &mut World<S>) -> Option<&'static str> {
        // Claimed in one order, whichever runs first, so that systems of one name keep their own cursors.
        self.on_enter
            .iter_mut()
            .chain(&mut self.on_exit)
            .for_each(|(_, system)| system.bind(world));
        let state = world.resource_mut::<State<T>>();
        if state.is_entered {
            state.next.take_if(|next| *next == state.current);
            // The request stands until it is met, so that a snapshot or a panic meanwhile does not lose it.
            let (next, left) = (state.next.clone()?, state.current.clone());
            run_systems(&mut self.on_exit, &left, world);
            despawn_on_exit(world, &left);
            let state = world.resource_mut::<State<T>>();
            state.next.take_if(|asked| *asked == next);
            state.current = next;
        }
        let state = world.resource_mut::<State<T>>();
        state.is_entered = true;
        run_systems(&mut self.on_enter, &state.current.clone(), world);
        Some(type_name::<T>())
    }
}

impl<S: Schema> WorldBuilder<S> {
    fn transitions<T: StateValue>(&mut self) -> &mut Transitions<S, T>
    where
        S: StoresResource<State<T>>,
    {
        let all = self.world.states.get_mut();
        if !all.iter().any(|own| <dyn Any>::is::<Transitions<S, T>>(&**own)) {
            all.push(Box::new(Transitions::<S, T> { on_enter: Vec::new(), on_exit: Vec::new() }));
        }
        all.iter_mut().find_map(|own| <dyn Any>::downcast_mut(&mut **own)).expect("it was added")
    }

    /// Gives the world a [state](crate::state) of type `T`. The systems for entering `first` run when a schedule
    /// first does.
    #[doc(alias("insert_state", "init_state"))]
    pub fn state<T: StateValue>(mut self, first: T) -> Self
    where
        S: StoresResource<State<T>>,
    {
        self.transitions::<T>();
        self.resource(State { current: first, next: None, is_entered: false })
    }

    /// Adds a system that runs each time that `state` has been entered. Several run in the order they were added,
    /// and each sees the commands of the one before applied.
    #[doc(alias = "OnEnter")]
    pub fn on_enter<T: StateValue, M: 'static>(
        self,
        state: T,
        system: impl System<S, M, Output: SystemOutput> + Send + 'static,
    ) -> Self
    where
        S: StoresResource<State<T>>,
    {
        QueryCheck::<S, M, _>::PASSED.by(&system);
        self.add_transition(state, BoxedSystem::fallible(system), |all| &mut all.on_enter)
    }

    /// As [`on_enter`](Self::on_enter), for leaving `state`. The system still sees that state, the
    /// [next](State::next) one, and the entities that [end with it](DespawnOnExit).
    #[doc(alias = "OnExit")]
    pub fn on_exit<T: StateValue, M: 'static>(
        self,
        state: T,
        system: impl System<S, M, Output: SystemOutput> + Send + 'static,
    ) -> Self
    where
        S: StoresResource<State<T>>,
    {
        QueryCheck::<S, M, _>::PASSED.by(&system);
        self.add_transition(state, BoxedSystem::fallible(system), |all| &mut all.on_exit)
    }

    fn add_transition<T: StateValue>(
        mut self,
        state: T,
        system: BoxedSystem<S, Failure>,
        list: fn(&mut Transitions<S, T>) -> &mut Vec<(T, BoxedSystem<S, Failure>)>,
    ) -> Self
    where
        S: StoresResource<State<T>>,
    {
        if let Err(error) = system.check(false) {
            return self.fail(BuildError::InvalidStateSystem(error));
        }
        list(self.transitions()).push((state, system));
        self
    }
}

impl<S: Schema> World<S> {
    /// Makes the changes of [state](crate::state) that have been asked for, and any that their systems ask for in
    /// turn. A schedule calls this as it starts and ends. Errors go to the [report](Self::take_report).
    #[inline]
    pub fn apply_state_changes(&mut self) {
        if !self.states.get_mut().is_empty() {
            self.step_states_until_quiet();
        }
    }

    fn step_states_until_quiet(&mut self) {
        type Work<'w, S> = (States<S>, &'w mut World<S>);

        let step = |(states, world): &mut Work<'_, S>| {
            let mut chain = Chain::default();
            while let Some(system) = states.iter_mut().find_map(|state| state.step(world)) {
                if let Err(runaway) = chain.step(1, world.chain_limit) {
                    return world.report.add_error(FailedSystem { system, error: runaway.into() });
                }
            }
        };
        // A system may have replaced the world by one that has its own.
        let put_back = |(states, world): &mut Work<'_, S>| {
            if world.states.get_mut().is_empty() {
                core::mem::swap(states, world.states.get_mut());
            }
        };
        // Taken out meanwhile, so that a schedule which one of the systems runs starts no second change.
        let mut work = (core::mem::take(self.states.get_mut()), self);
        on_unwind(&mut work, step, put_back);
        put_back(&mut work);
    }
}
