use ecs_relations::prelude::*;

#[derive(EntityLink)]
struct Number(u32);

#[derive(EntityLinks)]
struct Vector(Vec<Entity>);

fn main() {}
