use ecs_relations::prelude::*;

#[derive(Component)]
struct Position;
#[derive(EntityLink, Clone)]
struct Follows(Entity);

world! { Game { components: [Position, Follows] } }

fn main() {
    let mut world = World::<Game>::builder().build().unwrap();
    // With a self link, or two holders of one target, these would alias.
    _ = world.query_mut::<(&mut Position, Linked<Follows, &Position>)>();
    _ = world.query_mut::<&mut Follows>().matching::<WithAncestor<Follows>>();
    world.insert_matching::<()>(Follows(Entity::DANGLING));
}
