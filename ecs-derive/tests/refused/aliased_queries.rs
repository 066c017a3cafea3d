use ecs_core::ext::{EntityFilter, Lookup, Where};
use ecs_core::prelude::*;

#[derive(Component)]
struct Position;
#[derive(Component)]
struct Velocity;

world! { Game { components: [Position, Velocity] } }

struct ReadsOthers;

impl EntityFilter for ReadsOthers {
    type Own = ();
    type Other = &'static Velocity;

    fn matches((): (), _: Lookup<'_, '_, &Velocity>) -> bool {
        true
    }
}

fn main() {
    let mut world = World::<Game>::builder().build().unwrap();
    _ = world.query_mut::<(&Position, &mut Position)>();
    _ = world.query_mut::<(&mut Position, &mut Position)>();
    _ = world.query_mut::<(Option<(Entity, &mut Velocity)>, (Option<&Velocity>,))>();
    _ = world.query_mut::<&mut Velocity>().matching::<Not<Where<ReadsOthers>>>();
    world.spawn((Position, (Velocity, Position)));
}
