use ecs_core::prelude::v2::*;

world! { Game {} }

fn main() {
    let mut world = World::<Game>::builder().build().unwrap();
    world.spawn(DynamicBundle::<Game>::new());
}
