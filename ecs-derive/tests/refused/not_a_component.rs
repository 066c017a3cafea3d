use ecs_core::prelude::*;

struct Forgotten;

world! { Game { components: [Forgotten] } }

fn main() {}
