//! Two captains who recruit soldiers, capture each other's squads and dismiss their own.

use ecs_examples::Outcome;
use ecs_relations::prelude::v2::*;
use serde::{Deserialize, Serialize};

/// What one player does in one frame.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Order {
    #[default]
    Wait,
    /// Spawns a soldier who starts a squad.
    Recruit,
    /// Spawns a soldier in the newest squad.
    Reinforce,
    /// Links the opponent's oldest squad to this player's captain.
    Capture,
    /// Despawns the leader of the oldest squad, and so its members.
    Dismiss,
}

impl Order {
    /// Stands in for a controller. Every run with one seed gets the same orders.
    pub(crate) fn scripted(seed: u64, frame: i32, player: usize) -> Self {
        let turn = frame as u64 * 2 + player as u64;
        match fastrand::Rng::with_seed(seed.rotate_left(32) ^ turn).u32(..12) {
            0..2 => Self::Recruit,
            2..5 => Self::Reinforce,
            5 => Self::Capture,
            6..8 => Self::Dismiss,
            _ => Self::Wait,
        }
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Soldier {
    joined: u32,
}

#[derive(EntityLink, Clone, Serialize, Deserialize)]
struct Leader(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
struct Followers(Links);

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Captains([Entity; 2]);
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Orders([Order; 2]);
#[derive(Resource, Clone, Serialize, Deserialize)]
struct Clock(u32);

/// What has happened so far. It is rolled back too, so it falls by what a rollback undoes.
#[derive(Resource, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) spawns: usize,
    pub(crate) despawns: usize,
    pub(crate) relinks: usize,
}

world! {
    pub(crate) Battle {
        components: [Soldier, Leader, Followers],
        resources: [Captains, Orders, Clock, Tally],
    }
}

fn tick(mut clock: ResMut<Clock>) {
    clock.0 += 1;
}

/// The mistake that `--desync` makes: a `Local` is no part of the world, so no restore resets it.
fn tick_in_a_local(mut count: Local<u32>, mut clock: ResMut<Clock>) {
    *count += 1;
    clock.0 = *count;
}

fn obey<const PLAYER: usize>(
    (captains, orders, clock): (Res<Captains>, Res<Orders>, Res<Clock>),
    (followers, mut tally): (Walk<Followers>, ResMut<Tally>),
    mut commands: Commands<Battle>,
) {
    let (captain, opponent) = (captains.0[PLAYER], captains.0[1 - PLAYER]);
    let order = orders.0[PLAYER];
    let target = match order {
        Order::Wait => None,
        Order::Recruit => Some(captain),
        Order::Reinforce => followers.links(captain).next_back(),
        Order::Capture => followers.links(opponent).next(),
        Order::Dismiss => followers.links(captain).next(),
    };
    let Some(target) = target else { return };
    match order {
        Order::Wait => {}
        Order::Recruit | Order::Reinforce => {
            commands.spawn((Soldier { joined: clock.0 }, Leader(target)));
            tally.spawns += 1;
        }
        Order::Capture => {
            commands.set_link::<Leader>(target, captain);
            tally.relinks += 1;
        }
        Order::Dismiss => {
            commands.despawn(target);
            tally.despawns += 1 + followers.descendants(target).count();
        }
    }
}

pub(crate) struct Game {
    pub(crate) world: World<Battle>,
    schedule: Schedule<Battle>,
}

impl Game {
    pub(crate) fn new(desync: bool) -> Outcome<Self> {
        let mut world = World::builder()
            .resource(Captains([Entity::DANGLING; 2]))
            .resource(Orders::default())
            .resource(Clock(0))
            .resource(Tally::default())
            .relation(OneToMany::<Leader, Followers>::new().right(OnDelete::Cascade))
            .build()?;
        let captains = [(); 2].map(|()| world.spawn(Soldier { joined: 0 }));
        world.resource_mut::<Captains>().0 = captains;

        let mut schedule = Schedule::new();
        match desync {
            false => schedule.add(tick),
            true => schedule.add(tick_in_a_local),
        };
        schedule.add(obey::<0>);
        // Otherwise the second player could give an order to a squad that the first has just dismissed.
        schedule.flush();
        schedule.add(obey::<1>);
        Ok(Self { world, schedule })
    }

    /// Runs one frame.
    pub(crate) fn advance(&mut self, orders: [Order; 2]) -> Outcome {
        self.world.resource_mut::<Orders>().0 = orders;
        Ok(self.schedule.run(&mut self.world).into_result()?)
    }

    pub(crate) fn tally(&self) -> Tally {
        *self.world.resource::<Tally>()
    }
}
