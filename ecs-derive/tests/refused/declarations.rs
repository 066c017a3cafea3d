use ecs_core::prelude::*;

world! { Misspelt { component: [u8] } }

world! { Repeated { components: [Multi<u8>, Multi<u8>] } }

world! { IncludedTwice { include: [a::List, a::List] } }

library! { Nested { includes: [Other] } }

fn main() {}
