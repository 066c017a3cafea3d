//! The sprites as entities.

use ecs_core::prelude::*;
use ecs_examples::Outcome;
use ecs_examples::window::SIZE;

use crate::picture::SIDE;

/// The seconds that one update covers.
pub(crate) const STEP: f32 = 1.0 / 60.0;
const GRAVITY: f32 = 120.0;

#[derive(Component)]
pub(crate) struct Transform {
    pub(crate) position: [f32; 2],
}

#[derive(Component)]
pub(crate) struct RigidBody {
    velocity: [f32; 2],
}

#[derive(Component)]
pub(crate) struct Graphic {
    pub(crate) texture: u16,
    pub(crate) tint: [u8; 4],
}

#[derive(Resource)]
struct Time {
    delta: f32,
}

world! { pub(crate) Sprites { components: [Transform, RigidBody, Graphic], resources: [Time] } }

/// The same sprites on every run.
pub(crate) fn sprites(count: u32) -> impl Iterator<Item = (Transform, RigidBody, Graphic)> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(move |_| {
        let position = [rng.f32() * (SIZE.0 - SIDE), rng.f32() * SIZE.1];
        let velocity = [rng.f32() * 80.0 - 40.0, rng.f32() * 200.0];
        let tint = [rng.u8(110..), rng.u8(110..), rng.u8(110..), u8::MAX];
        (Transform { position }, RigidBody { velocity }, Graphic { texture: 0, tint })
    })
}

/// Falls, bounces off the sides, and comes back in at the top.
#[inline]
pub(crate) fn advance(transform: &mut Transform, body: &mut RigidBody, delta: f32) {
    let ([x, y], [across, down]) = (transform.position, body.velocity);
    let (is_outside, has_fallen) = (!(0.0..=SIZE.0 - SIDE).contains(&x), y > SIZE.1);
    let across = if is_outside { across.copysign(-x) } else { across };
    let down = if has_fallen { down * 0.2 } else { down } + GRAVITY * delta;
    let y = if has_fallen { y - (SIZE.1 + SIDE) } else { y };
    body.velocity = [across, down];
    transform.position = [x + across * delta, y + down * delta];
}

fn fall(mut bodies: Query<(&mut Transform, &mut RigidBody)>, time: Res<Time>) {
    let delta = time.delta;
    bodies.for_each(|(transform, body)| advance(transform, body, delta));
}

pub(crate) struct Simulation {
    pub(crate) world: World<Sprites>,
    schedule: Schedule<Sprites>,
}

impl Simulation {
    pub(crate) fn new(count: u32) -> Outcome<Self> {
        let mut world = World::builder().resource(Time { delta: STEP }).build()?;
        world.spawn_batch(sprites(count));
        let mut schedule = Schedule::new();
        schedule.add(fall);
        Ok(Self { world, schedule })
    }

    pub(crate) fn update(&mut self) {
        self.schedule.run(&mut self.world).into_result().expect("no system fails");
    }
}
