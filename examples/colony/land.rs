//! The ground that all else stands on: places, seasons, bushes, and the news.

use ecs_core::index::Names;
use ecs_relations::prelude::v2::*;
use serde::{Deserialize, Serialize};

/// The map is this many steps wide and high.
pub(crate) const SIZE: i32 = 32;
const CELL_SIZE: i32 = 4;
pub(crate) const DAYS_PER_SEASON: u32 = 60;
const BUSHES: u32 = 14;

/// Tracked, so that it can be indexed.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Position {
    pub(crate) x: i32,
    pub(crate) y: i32,
}

/// The key of an index: the square of the map that a position is in.
pub(crate) struct Cell;

impl IndexKey for Cell {
    type Component = Position;
    type Key = (i32, i32);

    fn key(at: &Position) -> (i32, i32) {
        (at.x.div_euclid(CELL_SIZE), at.y.div_euclid(CELL_SIZE))
    }
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Bush {
    pub(crate) berries: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Season {
    Summer,
    Winter,
}

#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
#[resource(track)]
pub(crate) struct Year(pub(crate) u32);

/// The state of the random numbers. As a resource, it is saved and rolled back with the rest.
#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Dice(pub(crate) u64);

impl Dice {
    /// A number below `sides`.
    pub(crate) fn roll(&mut self, sides: u32) -> u32 {
        let mut random = fastrand::Rng::with_seed(self.0);
        let number = random.u32(..sides);
        self.0 = random.get_seed();
        number
    }

    pub(crate) fn position(&mut self) -> Position {
        let [x, y] = [(); 2].map(|()| self.roll(SIZE as u32) as i32);
        Position { x, y }
    }
}

/// A line for the player.
#[derive(Event, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct News(pub(crate) String);

library! {
    pub(crate) Land {
        components: [Position, Bush, DespawnOnExit<Season>],
        resources: [State<Season>, Year, Dice],
        events: [News],
        include: [Names],
        bound: HasLand,
    }
}

/// The parts of a day, in order. Other plugins add their systems to these.
#[derive(GroupLabel)]
pub(crate) enum Day {
    Plan,
    Act,
    Night,
}

impl<S: HasLand> Plugin<S> for Land {
    fn install(self, builder: WorldBuilder<S>, schedule: &mut Schedule<S>) -> WorldBuilder<S> {
        schedule.in_group(Day::Plan);
        schedule.in_group(Day::Act);
        schedule.in_group(Day::Night).add(turn_season).run_if(every(DAYS_PER_SEASON));
        builder
            .default_resource(Dice(0))
            .resource(Year(1))
            .state(Season::Summer)
            .on_enter(Season::Summer, grow_bushes::<S>)
            .on_exit(Season::Winter, |mut year: ResMut<Year>| year.0 += 1)
    }
}

fn turn_season(mut season: ResMut<State<Season>>) {
    let next = match season.get() {
        Season::Summer => Season::Winter,
        Season::Winter => Season::Summer,
    };
    season.set(next);
}

/// The bushes go when summer does, and so do the jobs at them, since those are links.
fn grow_bushes<S: HasLand>(mut dice: ResMut<Dice>, mut commands: Commands<S>) {
    for _ in 0..BUSHES {
        let bush = Bush { berries: 3 + dice.roll(10) };
        commands.spawn((bush, dice.position(), DespawnOnExit(Season::Summer)));
    }
}
