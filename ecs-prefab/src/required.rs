//! Required components, for values that are written one at a time and must come out as a bundle would.

use ecs_core::__private::requirements;
use ecs_core::prelude::*;
use ecs_core::reflect::{Reflectable, TypeRef, WorldReflect};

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

/// Those of `going` that `entity` must keep, each with a component that stays and requires it.
pub(crate) fn find_still_required<S: Reflectable>(
    world: &World<S>,
    entity: Entity,
    mut going: Vec<TypeRef<S>>,
) -> Vec<(TypeRef<S>, TypeRef<S>)> {
    let mut kept = Vec::new();
    if going.is_empty() {
        return kept;
    }
    let mut staying = world.types_of(entity);
    staying.retain(|it| !going.contains(it));
    while let Some(requirer) = staying.pop() {
        let is_required =
            |it: &mut TypeRef<S>| requirements(world, requirer.index()).any(|at| at == it.index());
        for required in going.extract_if(.., is_required) {
            kept.push((required, requirer));
            staying.push(required);
        }
    }
    kept
}
