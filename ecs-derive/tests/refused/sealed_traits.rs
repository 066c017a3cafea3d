use ecs_core::ext::Owner;
use ecs_core::prelude::*;

#[derive(Component)]
struct Data;

impl Owner<Data> for ecs_relations::__private::Relations {
    type Guard<R> = R;
    type State<S: Schema> = ();

    const IS_NONE: bool = true;

    fn guard<R>(value: R) -> R {
        value
    }
}

fn main() {}
