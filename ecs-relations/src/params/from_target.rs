//! Writing a component from the same component of a link's target.

use alloc::vec::Vec;
use core::fmt;

use ecs_core::query::{QueryData, QueryFilter, With};
use ecs_core::system::{Local, ParamSet, SystemParam};
use ecs_core::{ComponentMut, Entity, Query, Writable};

use crate::link::EntityLink;
use crate::query::Linked;

/// System parameter: writes each entity's `T` from the `T` of the target of its link `L`, as in "move towards my
/// target". One query cannot, since the target may be among the entities that it writes.
///
/// The targets' values are copied first, so each entity sees its target as it was before the loop, whatever their
/// order. `D` is more data of the entity, and `F` a filter on it.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLink)]
/// struct Target(Entity);
/// #[derive(Component, Clone)]
/// struct Position(f32);
/// #[derive(Component)]
/// struct Speed(f32);
///
/// fn chase(mut chasers: FromTarget<Target, Position, &Speed>) {
///     chasers.for_each(|own, goal, speed| own.0 += (goal.0 - own.0).clamp(-speed.0, speed.0));
/// }
/// ```
#[derive(SystemParam)]
pub struct FromTarget<
    'w,
    L: EntityLink,
    T: Writable + Clone,
    D: QueryData = (),
    F: QueryFilter = (),
> {
    queries: ParamSet<
        'w,
        (
            Query<'static, (Entity, Linked<L, &'static T>), (With<T>, F)>,
            Query<'static, (&'static mut T, D), F>,
        ),
    >,
    /// Kept only for its memory.
    copies: Local<'w, Vec<(Entity, T)>>,
}

impl<L: EntityLink, T: Writable + Clone, D: QueryData, F: QueryFilter> FromTarget<'_, L, T, D, F> {
    /// Calls `f` with each entity's `T`, its target's, and its `D`, in index order. An entity whose target is dead or
    /// has no `T` is left out.
    ///
    /// It clones one `T` for each of the others, into a buffer that the system keeps between runs.
    #[inline]
    pub fn for_each(&mut self, mut f: impl FnMut(ComponentMut<'_, T>, &T, D::Item<'_>)) {
        let Self { queries, copies } = self;
        copies.clear();
        queries.p0().for_each(|(entity, theirs)| copies.push((entity, theirs.clone())));
        let mut own = queries.p1();
        for (entity, theirs) in copies.drain(..) {
            if let Some((value, data)) = own.get_mut(entity) {
                f(value, &theirs, data);
            }
        }
    }
}

impl<L: EntityLink, T: Writable + Clone, D: QueryData, F: QueryFilter> fmt::Debug
    for FromTarget<'_, L, T, D, F>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FromTarget").finish_non_exhaustive()
    }
}
