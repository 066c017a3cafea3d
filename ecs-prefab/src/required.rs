//! Required components, for values that are written one at a time and must come out as a bundle would.

use ecs_core::__private::requirements;
use ecs_core::prelude::*;
use ecs_core::reflect::{Reflectable, TypeRef};

/// How many types inserting `component` can add, itself included. That is more than for any type that it requires,
/// unless the two require each other.
pub(crate) fn count_with_required<S: Reflectable>(
    world: &World<S>,
    component: TypeRef<S>,
) -> usize {
    let (mut found, mut next) = (vec![component.index()], 0);
    while let Some(&requirer) = found.get(next) {
        next += 1;
        for required in requirements(world, requirer) {
            if !found.contains(&required) {
                found.push(required);
            }
        }
    }
    found.len()
}
