use ecs_relations::prelude::*;

struct Speed;

#[derive(EntityLink)]
struct Follows(#[component(link)] Entity, Speed);

fn main() {}
