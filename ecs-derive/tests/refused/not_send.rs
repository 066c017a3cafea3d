use std::cell::Cell;
use std::rc::Rc;

use ecs_core::prelude::*;

#[derive(Component)]
struct Shared(Rc<u8>);

#[derive(Resource)]
struct Counter(Cell<u8>);

fn main() {}
