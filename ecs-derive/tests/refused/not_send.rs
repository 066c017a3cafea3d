use std::cell::Cell;
use std::rc::Rc;

use ecs_core::prelude::*;

#[derive(Component)]
struct Shared(Rc<u8>);

#[derive(Resource)]
struct Counter(Cell<u8>);

fn main() {}

#[derive(Event)]
struct Notice(std::rc::Rc<u8>);

world! { Empty {} }

fn queue(commands: &mut CommandBuffer<Empty>, shared: std::rc::Rc<u8>) {
    commands.queue(move |_| drop(shared));
}
