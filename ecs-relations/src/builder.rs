//! Registering relations and their hooks.

use ecs_core::ext::BuilderExt;
use ecs_core::{Entity, Hook, Schema, Stores, WorldBuilder};

use crate::hooks::{Callbacks, LINK, UNLINK};
use crate::kinds::Relation;
use crate::link::Link;
use crate::sealed::IsBuilder;

/// Adds relations to [`WorldBuilder`]. Sealed.
///
/// Each kind of relation has an example: [`ToOne`](crate::ToOne), [`ToMany`](crate::ToMany),
/// [`OneToOne`](crate::OneToOne), [`OneToMany`](crate::OneToMany) and [`ManyToMany`](crate::ManyToMany).
pub trait BuilderRelations<S: Schema>: IsBuilder<S> + Sized {
    /// Registers a relation. `build` fails, naming the type, if a link component is registered twice
    /// or not at all, or is given an option that its kind lacks.
    #[must_use]
    fn relation(self, relation: impl Relation<S>) -> Self;

    /// Calls `hook` with the holder and the target of each new `T` link, whichever side made it, once
    /// all of the call's links have changed. A symmetric link counts once, from the side that made it.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// # #[derive(EntityLink)] struct Parent(Entity);
    /// # #[derive(EntityLinks)] struct Children(Links);
    /// #[derive(Event)]
    /// struct Boarded(Entity);
    /// # world! { Game { components: [Parent, Children], events: [Boarded] } }
    ///
    /// let mut world = World::<Game>::builder()
    ///     .relation(OneToMany::<Parent, Children>::new())
    ///     .on_link::<Children>(|hook, _ship, sailor| hook.commands().send(Boarded(sailor)))
    ///     .build()?;
    /// let ship = world.spawn(());
    /// let sailor = world.spawn(Parent(ship)); // this makes a `Children` link too
    /// let boarded = world.run(|mut events: EventReader<Boarded>| events.read().next().map(|it| it.0));
    /// assert_eq!(boarded, Some(sailor));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    fn on_link<T: Link>(
        self,
        hook: impl Fn(&mut Hook<'_, S>, Entity, Entity) + Send + Sync + 'static,
    ) -> Self
    where
        S: Stores<T>;

    /// As [`on_link`](Self::on_link), for each `T` link that is deleted. In a despawn it runs first, while
    /// every victim and link is intact. It is not called when a link to an already dead target is dropped.
    #[must_use]
    fn on_unlink<T: Link>(
        self,
        hook: impl Fn(&mut Hook<'_, S>, Entity, Entity) + Send + Sync + 'static,
    ) -> Self
    where
        S: Stores<T>;
}

impl<S: Schema> BuilderRelations<S> for WorldBuilder<S> {
    fn relation(self, relation: impl Relation<S>) -> Self {
        relation.register(self)
    }

    fn on_link<T: Link>(
        self,
        hook: impl Fn(&mut Hook<'_, S>, Entity, Entity) + Send + Sync + 'static,
    ) -> Self
    where
        S: Stores<T>,
    {
        self.__expect_hooks_for::<T>().extension(|all: &mut Callbacks<S, T, LINK>| all.add(hook))
    }

    fn on_unlink<T: Link>(
        self,
        hook: impl Fn(&mut Hook<'_, S>, Entity, Entity) + Send + Sync + 'static,
    ) -> Self
    where
        S: Stores<T>,
    {
        self.__expect_hooks_for::<T>().extension(|all: &mut Callbacks<S, T, UNLINK>| all.add(hook))
    }
}
