use ecs_relations::prelude::v2::*;

#[derive(Component)]
struct Health(u32);
#[derive(EntityLink)]
struct Parent(Entity);

#[derive(Component)]
#[component(require(Health))]
struct NoDefault;

#[derive(Component)]
#[component(require(Health(5)))]
struct Called;

#[derive(Component)]
#[component(require(Parent = Parent(Entity::DANGLING)))]
struct Child;

fn main() {}
