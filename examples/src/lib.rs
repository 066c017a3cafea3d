//! What the larger examples share: command-line handling, a window, and the inspector.

pub mod window;

use ecs_core::inspect::WorldInspect;
use ecs_core::reflect::Reflectable;
use ecs_core::{Restorable, World};
pub use ecs_examples_cli::{Arguments, Outcome, run};
use ecs_inspector::Inspector;

/// Starts an inspector that allows edits, with a journal from now on, and as much history as suits the world's size.
pub fn inspect<S: Reflectable + Restorable>(world: &mut World<S>) -> Outcome<Inspector<S>> {
    /// A snapshot of a larger world would take most of a frame.
    const MOST_ENTITIES: usize = 50_000;

    world.start_journal(100_000);
    let frames = if world.len() <= MOST_ENTITIES { 300 } else { 0 };
    Ok(Inspector::builder().allow_edits().history(frames).start()?)
}
