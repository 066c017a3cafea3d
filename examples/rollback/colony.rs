//! Nests that breed ants, which forage, befriend each other and die.

use std::time::Duration;

use ecs_examples::Outcome;
use ecs_relations::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(track)]
struct Nest {
    food: u32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(track)]
struct Ant {
    strength: f32,
}

#[derive(EntityLink, Clone, Serialize, Deserialize)]
struct Home(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
struct Workers(Links);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
struct Friends(Links<u32>);

#[derive(Event, Clone, Serialize, Deserialize)]
struct Delivery {
    nest: Entity,
    ant: Entity,
}

/// Randomness is part of the world, so it is rolled back too.
#[derive(Resource, Clone, Serialize, Deserialize)]
struct Dice(u64);
#[derive(Resource, Clone, Serialize, Deserialize)]
struct Deaths(usize);

world! {
    pub(crate) Colony {
        components: [Nest, Ant, Home, Workers, Friends],
        resources: [Dice, Deaths],
        events: [Delivery],
    }
}

impl Dice {
    fn roll(&mut self, sides: u32) -> u32 {
        let mut rng = fastrand::Rng::with_seed(self.0);
        let roll = rng.u32(..sides);
        self.0 = rng.get_seed();
        roll
    }
}

fn breed(
    mut nests: Query<(Entity, &mut Nest), Changed<Nest>>,
    mut dice: ResMut<Dice>,
    mut commands: Commands<Colony>,
) {
    for (entity, mut nest) in &mut nests {
        for _ in 0..(nest.food / 4).min(12) {
            nest.food -= 4;
            commands.spawn((Ant { strength: 1.0 + dice.roll(100) as f32 / 50.0 }, Home(entity)));
        }
    }
}

fn forage(
    mut ants: Query<(Entity, &mut Ant, &Home)>,
    (mut dice, mut deliveries, mut later): (ResMut<Dice>, EventWriter<Delivery>, Deferred<Colony>),
) {
    ants.for_each(|(entity, mut ant, home)| {
        ant.strength *= 0.97;
        if ant.strength < 0.5 {
            later.despawn(entity);
        } else if dice.roll(5) == 0 {
            deliveries.send(Delivery { nest: home.0, ant: entity });
        }
    });
}

/// Runs every few frames, so a snapshot usually finds events and removals waiting for it.
fn take_stock(
    (mut deliveries, mut dead): (EventReader<Delivery>, Removed<Ant>),
    (mut nests, mut deaths): (Query<&mut Nest>, ResMut<Deaths>),
    mut later: Deferred<Colony>,
) {
    deaths.0 += dead.read().count();
    let mut previous = None;
    for &Delivery { nest, ant } in deliveries.read() {
        if let Some(mut nest) = nests.get_mut(nest) {
            nest.food += 1;
            if let Some(friend) = previous.replace(ant).filter(|_| nest.food.is_multiple_of(7)) {
                later.add_link_with::<Friends>(ant, friend, nest.food);
            }
        }
    }
}

pub(crate) struct Simulation {
    pub(crate) world: World<Colony>,
    schedule: Schedule<Colony>,
}

impl Simulation {
    pub(crate) fn new(seed: u64) -> Outcome<Self> {
        let mut world = World::builder()
            .resource(Dice(seed))
            .resource(Deaths(0))
            .relation(OneToMany::<Home, Workers>::new().right(OnDelete::Cascade))
            .relation(ManyToMany::<Friends, Friends>::new())
            .build()?;
        world.spawn_batch((0..5).map(|_| Nest { food: 40 }));
        let mut schedule = Schedule::new();
        schedule.add(breed);
        schedule.add(forage);
        schedule
            .group("stock")
            .fixed_step(Duration::from_millis(55), || Duration::from_millis(16))
            .add(take_stock);
        Ok(Self { world, schedule })
    }

    /// Runs some frames, and returns the checksum. A friendship with an ant that has died is skipped.
    pub(crate) fn advance(&mut self, frames: u32) -> u64 {
        (0..frames).for_each(|_| _ = self.schedule.run(&mut self.world));
        self.world.checksum()
    }
}
