//! The link calls on a world.

use alloc::vec::Vec;
use core::cmp::Ordering;

use ecs_core::ext::WorldExt;
use ecs_core::{Cause, Entity, Schema, Stores, World};

use crate::dot::Dot;
use crate::error::{BrokenRelation, LinkError};
use crate::link::{EntityLink, EntityLinks, KEY, Link, LinkData, LinkField, field_of};
use crate::order::{arrange, check_position, permute};
use crate::read::{links_of, live_links, side};
use crate::registry::Registry;
use crate::sealed::IsWorld;

/// Adds the link calls to [`World`]. Sealed.
///
/// A call that fails changes nothing. One that succeeds changes all its links first, in the order
/// given, and then despawns what the strategies say, which may include the holder. Reading calls
/// pass over dead targets. Adding, finding and removing one link take constant time, amortised, at
/// any width. The exceptions are the cycle check, and adding to a list that is at its limit and can have
/// dead targets, which must then be counted.
///
/// [`EditLinks`](crate::EditLinks) has more of them, and [`LinkCommands`](crate::LinkCommands) queues them from
/// a system.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink)] struct Parent(Entity);
/// # #[derive(EntityLinks)] struct Children(Links);
/// # world! { Game { components: [Parent, Children] } }
/// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
/// let [ship, ada, bob] = [(); 3].map(|()| world.spawn(()));
/// world.set_link::<Parent>(ada, ship)?;
/// world.add_links::<Children>(ship, [bob])?;
/// assert!(world.links::<Children>(ship).eq([ada, bob]));
///
/// world.remove_link::<Parent>(ada);
/// assert!(!world.is_linked::<Children>(ship, ada));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "pair")]
pub trait WorldLinks<S: Schema>: IsWorld<S> {
    /// The target of `holder`'s link, if it has one and that is alive.
    #[doc(alias = "target")]
    fn link<L: EntityLink>(&self, holder: Entity) -> Option<Entity>
    where
        S: Stores<L>;

    /// Links `holder` to `target`. An old link to another target is deleted, so its [strategy](crate::OnDelete)
    /// applies. The component's other fields are kept.
    #[doc(alias = "SetLink")]
    fn set_link<L: EntityLink>(&mut self, holder: Entity, target: Entity) -> Result<(), LinkError>
    where
        S: Stores<L>;

    /// Removes `holder`'s link component, and returns whether it had a live target.
    #[doc(alias = "TryDeleteLink")]
    fn remove_link<L: EntityLink>(&mut self, holder: Entity) -> bool
    where
        S: Stores<L>;

    /// The targets in `holder`'s list, in order.
    fn links<Ls: EntityLinks>(&self, holder: Entity) -> impl DoubleEndedIterator<Item = Entity>
    where
        S: Stores<Ls>;

    /// Whether `holder` links to `target`, by a single link or in a list.
    fn is_linked<T: Link>(&self, holder: Entity, target: Entity) -> bool
    where
        S: Stores<T>;

    /// Appends the targets that are not yet in `holder`'s list.
    #[doc(alias("add_related", "SetLinks"))]
    fn add_links<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        targets: impl IntoIterator<Item = Entity>,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>;

    /// Appends a link with `data` at this end, and the default at the far end. A link that exists keeps its place
    /// and its data; to change that, or to set both ends, use [`set_link_data`](crate::EditLinks::set_link_data).
    fn add_link_with<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        target: Entity,
        data: LinkData<Ls>,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>;

    /// As [`add_links`](Self::add_links), but the new links go in at `position`. Those that exist stay
    /// where they are. Takes time in proportion to the list.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// # #[derive(EntityLink)] struct Parent(Entity);
    /// # #[derive(EntityLinks)] struct Children(Links);
    /// # world! { Game { components: [Parent, Children] } }
    /// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
    /// let [queue, ada, bob, eve] = [(); 4].map(|()| world.spawn(()));
    /// world.add_links::<Children>(queue, [ada, bob])?;
    /// world.insert_links::<Children>(queue, 1, [eve, ada])?; // `ada` is listed already
    /// assert!(world.links::<Children>(queue).eq([ada, eve, bob]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "insert_related")]
    fn insert_links<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        position: usize,
        targets: impl IntoIterator<Item = Entity>,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>;

    /// Moves the link to `target` so that it ends up at `position`. Takes time in proportion to the
    /// list.
    fn move_link<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        target: Entity,
        position: usize,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>;

    /// Sorts `holder`'s list, stably. `compare` gets the world and two targets.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// # #[derive(EntityLink)] struct Parent(Entity);
    /// # #[derive(EntityLinks)] struct Children(Links);
    /// #[derive(Component)]
    /// struct Age(u32);
    /// # world! { Game { components: [Parent, Children, Age] } }
    /// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
    ///
    /// let mother = world.spawn(());
    /// let [older, younger] = [9, 4].map(|age| world.spawn((Age(age), Parent(mother))));
    /// world.sort_links_by::<Children>(mother, |world, a, b| {
    ///     let age = |child| world.get::<Age>(child).map(|age| age.0);
    ///     age(a).cmp(&age(b))
    /// });
    /// assert!(world.links::<Children>(mother).eq([younger, older]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    fn sort_links_by<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        compare: impl FnMut(&World<S>, Entity, Entity) -> Ordering,
    ) where
        S: Stores<Ls>;

    /// Removes the links to `targets`, and returns how many live ones were listed.
    #[doc(alias("remove_related", "TryDeleteLinks"))]
    fn remove_links<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        targets: impl IntoIterator<Item = Entity>,
    ) -> usize
    where
        S: Stores<Ls>;

    /// Removes every link in `holder`'s list, and returns how many were live.
    fn clear_links<Ls: EntityLinks>(&mut self, holder: Entity) -> usize
    where
        S: Stores<Ls>;

    /// The data at `holder`'s end of its link to `target`.
    fn link_data<Ls: EntityLinks>(&self, holder: Entity, target: Entity) -> Option<&LinkData<Ls>>
    where
        S: Stores<Ls>;

    /// As [`link_data`](Self::link_data), to write. It changes this end only; for both ends of a symmetric
    /// link, use [`set_link_data`](crate::EditLinks::set_link_data).
    fn link_data_mut<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        target: Entity,
    ) -> Option<&mut LinkData<Ls>>
    where
        S: Stores<Ls>;

    /// Audits every link of every relation, in time linear in their number. An error is a bug in
    /// this library.
    fn check_relations(&self) -> Result<(), BrokenRelation>;

    /// Shows every relation as a Graphviz graph, for debugging.
    fn dot(&self) -> Dot<'_, S>;
}

#[inline(always)]
pub(crate) fn try_link<S: Stores<T>, T: Link>(
    world: &mut World<S>,
    holder: Entity,
    field: T::Field,
) -> Result<(), LinkError> {
    let upkeep = side::<S, T>(world).upkeep;
    world.edit(&KEY, Cause::Insert, |edit| upkeep.try_link(edit, holder, field))
}

#[inline(always)]
fn with_defaults<D: Default>(
    targets: impl IntoIterator<Item = Entity>,
) -> impl Iterator<Item = (Entity, D)> {
    targets.into_iter().map(|target| (target, D::default()))
}

impl<S: Schema> WorldLinks<S> for World<S> {
    #[inline]
    fn link<L: EntityLink>(&self, holder: Entity) -> Option<Entity>
    where
        S: Stores<L>,
    {
        live_links::<S, L>(self, holder).next()
    }

    #[inline]
    fn set_link<L: EntityLink>(&mut self, holder: Entity, target: Entity) -> Result<(), LinkError>
    where
        S: Stores<L>,
    {
        try_link::<S, L>(self, holder, field_of(with_defaults([target])))
    }

    #[inline]
    fn remove_link<L: EntityLink>(&mut self, holder: Entity) -> bool
    where
        S: Stores<L>,
    {
        let upkeep = side::<S, L>(self).upkeep;
        let target = links_of::<S, L>(self, holder).iter().next();
        target.is_some_and(|target| {
            self.edit(&KEY, Cause::Remove, |edit| upkeep.unlink(edit, holder, target))
        })
    }

    #[inline]
    fn links<Ls: EntityLinks>(&self, holder: Entity) -> impl DoubleEndedIterator<Item = Entity>
    where
        S: Stores<Ls>,
    {
        live_links::<S, Ls>(self, holder)
    }

    #[inline]
    fn is_linked<T: Link>(&self, holder: Entity, target: Entity) -> bool
    where
        S: Stores<T>,
    {
        links_of::<S, T>(self, holder).contains(target) && self.is_alive(target)
    }

    #[inline]
    fn add_links<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        targets: impl IntoIterator<Item = Entity>,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>,
    {
        try_link::<S, Ls>(self, holder, field_of(with_defaults(targets)))
    }

    #[inline]
    fn add_link_with<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        target: Entity,
        data: LinkData<Ls>,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>,
    {
        try_link::<S, Ls>(self, holder, field_of([(target, data)]))
    }

    fn insert_links<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        position: usize,
        targets: impl IntoIterator<Item = Entity>,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>,
    {
        let old_len = self.links::<Ls>(holder).count();
        check_position::<S, Ls>(self, holder, position, old_len)?;
        let (upkeep, field) = (side::<S, Ls>(self).upkeep, field_of(with_defaults(targets)));
        self.edit(&KEY, Cause::Insert, |edit| {
            upkeep.try_link(edit, holder, field)?;
            if live_links::<S, Ls>(edit.world(), holder).count() > old_len {
                arrange::<S, Ls>(edit, holder, |links| {
                    links[position..].rotate_left(old_len - position)
                });
            }
            Ok(())
        })
    }

    fn move_link<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        target: Entity,
        position: usize,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>,
    {
        let Some(from) = self.links::<Ls>(holder).position(|listed| listed == target) else {
            let link = self.component_name::<Ls>();
            return Err(LinkError::not_linked(
                link,
                [holder, target],
                |id| self.is_alive(id),
                |id| self.is_unloaded(id),
            ));
        };
        check_position::<S, Ls>(self, holder, position, self.links::<Ls>(holder).count() - 1)?;
        self.edit(&KEY, Cause::Remove, |edit| match from.cmp(&position) {
            Ordering::Less => {
                arrange::<S, Ls>(edit, holder, |links| links[from..=position].rotate_left(1))
            }
            Ordering::Greater => {
                arrange::<S, Ls>(edit, holder, |links| links[position..=from].rotate_right(1))
            }
            Ordering::Equal => {}
        });
        Ok(())
    }

    fn sort_links_by<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        mut compare: impl FnMut(&World<S>, Entity, Entity) -> Ordering,
    ) where
        S: Stores<Ls>,
    {
        // Sorting a copy lets `compare` see the list, and panic, without harm.
        let mut sorted: Vec<(usize, Entity)> = self.links::<Ls>(holder).enumerate().collect();
        sorted.sort_by(|a, b| compare(self, a.1, b.1));
        if !sorted.is_sorted() {
            let sources = sorted.into_iter().map(|(source, _)| source).collect();
            self.edit(&KEY, Cause::Remove, |edit| {
                arrange::<S, Ls>(edit, holder, |links| permute(links, sources))
            });
        }
    }

    #[inline]
    fn remove_links<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        targets: impl IntoIterator<Item = Entity>,
    ) -> usize
    where
        S: Stores<Ls>,
    {
        let upkeep = side::<S, Ls>(self).upkeep;
        self.edit(&KEY, Cause::Remove, |edit| {
            targets.into_iter().filter(|&target| upkeep.unlink(edit, holder, target)).count()
        })
    }

    fn clear_links<Ls: EntityLinks>(&mut self, holder: Entity) -> usize
    where
        S: Stores<Ls>,
    {
        let (upkeep, live) = (side::<S, Ls>(self).upkeep, self.links::<Ls>(holder).count());
        if !links_of::<S, Ls>(self, holder).is_empty() {
            self.edit(&KEY, Cause::Remove, |edit| upkeep.clear(edit, holder));
        }
        live
    }

    #[inline]
    fn link_data<Ls: EntityLinks>(&self, holder: Entity, target: Entity) -> Option<&LinkData<Ls>>
    where
        S: Stores<Ls>,
    {
        links_of::<S, Ls>(self, holder).data(target).filter(|_| self.is_alive(target))
    }

    #[inline]
    fn link_data_mut<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        target: Entity,
    ) -> Option<&mut LinkData<Ls>>
    where
        S: Stores<Ls>,
    {
        self.link_data::<Ls>(holder, target)?;
        self.get_unguarded::<Ls>(&KEY, holder)?.field_mut().list_mut()?.data_mut(target)
    }

    fn check_relations(&self) -> Result<(), BrokenRelation> {
        let mut sides = self.extension::<Registry<S>>().into_iter().flatten();
        sides.try_for_each(|side| (side.audit)(self))
    }

    fn dot(&self) -> Dot<'_, S> {
        Dot::new(self)
    }
}
