//! Following links over any distance.

mod param;

use alloc::vec::Vec;

use ecs_core::query::{InWorld, QueryData};
use ecs_core::{Bundle, ComponentMut, Entity, Schema, Stores, World, Writable};
pub use param::Walk;

use crate::link::{EntityLink, EntityLinks, Link, LinkSet};
use crate::propagate::{Node, Unhidden, Unlinked, as_starts, propagate_all};
use crate::read::{DepthFirst, breadth_first};
use crate::sealed::IsWorld;

/// Adds walks along links to [`World`]. Sealed.
///
/// Walks see `Disabled` and `Prefab` entities and pass over dead ones. They visit an entity once, so
/// they end on cycles, and they never yield the entity they start from. Depth costs no stack.
///
/// In a system, use [`Walk`].
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink)] struct Parent(Entity);
/// # #[derive(EntityLinks)] struct Children(Links);
/// # world! { Game { components: [Parent, Children] } }
/// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
/// let ship = world.spawn(());
/// let [mast, keel] = [(); 2].map(|()| world.spawn(Parent(ship)));
/// let flag = world.spawn(Parent(mast));
/// assert!(world.ancestors::<Parent>(flag).eq([mast, ship]));
/// assert!(world.descendants::<Children>(ship).eq([mast, flag, keel]));
/// assert!(world.descendants_breadth_first::<Children>(ship).eq([mast, keel, flag]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait WorldWalks<S: Schema>: IsWorld<S> {
    /// The target of `entity`'s link, then the target of that one's, and so on.
    #[doc(alias = "iter_ancestors")]
    fn ancestors<L: EntityLink>(&self, entity: Entity) -> impl Iterator<Item = Entity>
    where
        S: Stores<L>;

    /// The last of the [ancestors](Self::ancestors), or `entity` if it has none; `None` if it is dead.
    #[doc(alias = "root_ancestor")]
    fn root<L: EntityLink>(&self, entity: Entity) -> Option<Entity>
    where
        S: Stores<L>;

    /// All that can be reached from `entity`, depth first, in list order.
    #[doc(alias = "iter_descendants_depth_first")]
    fn descendants<Ls: Link>(&self, entity: Entity) -> impl Iterator<Item = Entity>
    where
        S: Stores<Ls>;

    /// All that can be reached from `entity`, the nearest first, in list order.
    #[doc(alias = "iter_descendants")]
    fn descendants_breadth_first<Ls: Link>(&self, entity: Entity) -> impl Iterator<Item = Entity>
    where
        S: Stores<Ls>;

    /// Inserts a copy of `bundle`, such as `Disabled`, on `root` and its [descendants](Self::descendants),
    /// and returns how many that is. A bundle with a link does not compile.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// # #[derive(EntityLink)] struct Parent(Entity);
    /// # #[derive(EntityLinks)] struct Children(Links);
    /// # world! { Game { components: [Parent, Children] } }
    /// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
    /// let ship = world.spawn(());
    /// let mast = world.spawn(Parent(ship));
    /// assert_eq!(world.insert_on_subtree::<Children>(ship, Disabled), 2);
    /// assert!(world.has::<Disabled>(mast));
    /// assert_eq!(world.remove_from_subtree::<Children, Disabled>(ship), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "insert_recursive")]
    fn insert_on_subtree<Ls: Link>(
        &mut self,
        root: Entity,
        bundle: impl Bundle<S> + Clone,
    ) -> usize
    where
        S: Stores<Ls>;

    /// Drops the components of the bundle `B` from `root` and its [descendants](Self::descendants), and
    /// returns how many had any.
    #[doc(alias = "remove_recursive")]
    fn remove_from_subtree<Ls: Link, B: Bundle<S>>(&mut self, root: Entity) -> usize
    where
        S: Stores<Ls>;

    /// Computes `T` down the hierarchy of `L` and `Ls`. `compute` gets the parent's `T`, the entity's
    /// own, and its data `D`, and runs for a parent before its children.
    ///
    /// An entity is a root if it has no live parent, or its parent has no `T`. One that lacks `D`
    /// keeps its `T`, and passes that on. The walk goes from a parent to a listed child only if the
    /// child's link names it, so it does not reach cycles.
    ///
    /// [`Propagate`](crate::Propagate) does the same in a system, and has a parallel form.
    ///
    /// ```
    /// use ecs_relations::prelude::v2::*;
    ///
    /// #[derive(EntityLink)]
    /// struct Parent(Entity);
    /// #[derive(EntityLinks)]
    /// struct Children(Links);
    /// #[derive(Component)]
    /// struct Offset(f32);
    /// #[derive(Component)]
    /// struct Position(f32);
    ///
    /// world! { Game { components: [Parent, Children, Offset, Position] } }
    ///
    /// let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
    /// let ship = world.spawn((Offset(10.0), Position(0.0)));
    /// let mast = world.spawn((Offset(2.0), Position(0.0), Parent(ship)));
    /// world.propagate::<Parent, Children, Position, &Offset>(|parent, position, offset| {
    ///     position.0 = parent.map_or(0.0, |parent| parent.0) + offset.0;
    /// });
    /// assert_eq!(world.get::<Position>(mast).unwrap().0, 12.0);
    /// # Ok::<(), ecs_core::BuildError>(())
    /// ```
    fn propagate<L: EntityLink, Ls: EntityLinks, T: Writable, D: QueryData + InWorld<S>>(
        &mut self,
        compute: impl FnMut(Option<&T>, ComponentMut<'_, T>, D::Item<'_>),
    ) where
        S: Stores<L> + Stores<Ls> + Stores<T>;
}

fn subtree<S: Stores<Ls>, Ls: Link>(world: &World<S>, root: Entity) -> Vec<Entity> {
    DepthFirst::<_, Ls>::including(world, LinkSet::One(root)).collect()
}

impl<S: Schema> WorldWalks<S> for World<S> {
    #[inline]
    fn ancestors<L: EntityLink>(&self, entity: Entity) -> impl Iterator<Item = Entity>
    where
        S: Stores<L>,
    {
        self.descendants::<L>(entity)
    }

    #[inline]
    fn root<L: EntityLink>(&self, entity: Entity) -> Option<Entity>
    where
        S: Stores<L>,
    {
        self.is_alive(entity).then(|| self.ancestors::<L>(entity).last().unwrap_or(entity))
    }

    #[inline]
    fn descendants<Ls: Link>(&self, entity: Entity) -> impl Iterator<Item = Entity>
    where
        S: Stores<Ls>,
    {
        DepthFirst::<Self, Ls>::below(self, entity)
    }

    fn descendants_breadth_first<Ls: Link>(&self, entity: Entity) -> impl Iterator<Item = Entity>
    where
        S: Stores<Ls>,
    {
        breadth_first::<Self, Ls>(self, entity)
    }

    fn insert_on_subtree<Ls: Link>(&mut self, root: Entity, bundle: impl Bundle<S> + Clone) -> usize
    where
        S: Stores<Ls>,
    {
        self.insert_each(subtree::<S, Ls>(self, root), bundle)
    }

    fn remove_from_subtree<Ls: Link, B: Bundle<S>>(&mut self, root: Entity) -> usize
    where
        S: Stores<Ls>,
    {
        self.remove_each::<B>(subtree::<S, Ls>(self, root))
    }

    #[inline]
    fn propagate<L: EntityLink, Ls: EntityLinks, T: Writable, D: QueryData + InWorld<S>>(
        &mut self,
        compute: impl FnMut(Option<&T>, ComponentMut<'_, T>, D::Item<'_>),
    ) where
        S: Stores<L> + Stores<Ls> + Stores<T>,
    {
        let unlinked = as_starts(&self.query::<Entity>().matching::<Unlinked<L, T>>());
        propagate_all(
            &mut self.query_mut::<Node<L, Ls, T, D>>().matching::<Unhidden>(),
            unlinked,
            compute,
        );
    }
}
