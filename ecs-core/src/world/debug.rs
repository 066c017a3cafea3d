//! Printing an entity with its components.

use alloc::boxed::Box;
use core::fmt;

use super::World;
use crate::component::{Component, Show};
use crate::entity::Entity;
use crate::registry::{Schema, Stores};

type Label<'w> = dyn Fn(Entity, &mut fmt::Formatter<'_>) -> Option<fmt::Result> + 'w;

/// An entity and its components on one line, from [`World::debug`].
pub struct EntityDebug<'w, S: Schema> {
    world: &'w World<S>,
    entity: Entity,
    label: Option<Box<Label<'w>>>,
}

impl<S: Schema> World<S> {
    /// Shows `entity` as `0v1: Position(1.0), Frozen`, with its components in declaration order.
    /// A type that is not `Debug` is shown by its name.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// #[derive(Component, Debug)]
    /// struct Position(f32);
    /// #[derive(Component)]
    /// struct Frozen;
    /// # world! { Game { components: [Position, Frozen] } }
    /// # let mut world = World::<Game>::builder().build()?;
    ///
    /// let ball = world.spawn((Position(1.0), Frozen));
    /// assert_eq!(world.debug(ball).to_string(), "0v1: Position(1.0), Frozen");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn debug(&self, entity: Entity) -> EntityDebug<'_, S> {
        EntityDebug { world: self, entity, label: None }
    }
}

impl<'w, S: Schema> EntityDebug<'w, S> {
    /// Shows the targets of links by their component `T`, as in `Parent(Father)`, instead of by id.
    /// A target without a `T` keeps its id.
    #[must_use]
    pub fn label_with<T: Component, L: fmt::Display>(self, label: impl Fn(&'w T) -> L + 'w) -> Self
    where
        S: Stores<T>,
    {
        let world = self.world;
        let label =
            move |entity, f: &mut fmt::Formatter<'_>| Some(label(world.get(entity)?).fmt(f));
        Self { label: Some(Box::new(label)), ..self }
    }

    fn write_id(&self, entity: Entity, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let note = match self.world.is_alive(entity) {
            true => "",
            false if self.world.tables.entities.is_unloaded(entity) => " (unloaded)",
            false => " (dead)",
        };
        write!(f, "{entity}{note}")
    }
}

impl<S: Schema> fmt::Display for EntityDebug<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { world, entity, .. } = *self;
        self.write_id(entity, f)?;
        if !world.is_alive(entity) {
            return Ok(());
        }
        let label = |target, f: &mut fmt::Formatter<'_>| {
            let labelled = self.label.as_ref().and_then(|label| label(target, f));
            labelled.unwrap_or_else(|| self.write_id(target, f))
        };
        let mut separator = ": ";
        for (index, info) in world.components.iter().enumerate() {
            let is_there = world.tables.columns()[index].presence().contains(entity.index());
            if let Some(component) = info.show.filter(|_| is_there) {
                f.write_str(separator)?;
                let show = Show { name: info.about.written, label: &label };
                component.show(world.tables.read(index), entity.index(), show, f)?;
                separator = ", ";
            }
        }
        Ok(())
    }
}

impl<S: Schema> fmt::Debug for EntityDebug<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
