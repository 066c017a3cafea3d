use ecs_relations::prelude::v2::*;

#[derive(Component)]
struct Planet;
#[derive(EntityLink)]
struct DockedAt(Entity);

fn unwrapped_filter(_: Query<Entity, PathsMeet<(DockedAt, With<Planet>), ()>>) {}

fn no_link(_: Query<Entity, PathsMeet<DockedAt, Planet>>) {}

fn main() {}
