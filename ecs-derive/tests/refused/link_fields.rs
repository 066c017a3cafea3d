use ecs_relations::prelude::*;

#[derive(EntityLink)]
struct NoFields;

#[derive(EntityLink)]
struct Unmarked(Entity, f32);

#[relation]
#[derive(EntityLink)]
struct Two(#[link] Entity, #[link] Entity);

#[derive(EntityLinks)]
enum NotAStruct {}

#[relation(cascade)]
struct WithOptions(Entity);

#[derive(Component)]
struct NotALink(#[component(link)] Entity);

fn main() {}
