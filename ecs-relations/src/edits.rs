//! The link calls that make many links, or change a whole list, its targets or its data.

use alloc::vec::Vec;
use core::cell::Cell;

use ecs_core::ext::WorldExt;
use ecs_core::{Cause, Entity, Schema, Stores, World};

use crate::calls::WorldLinks;
use crate::error::LinkError;
use crate::link::{EntityLinks, KEY, Link, LinkData, Links, field_of};
use crate::order::rank_links;
use crate::read::{links_of, live_links, side};
use crate::sealed::IsWorld;
use crate::upkeep::sweep;

/// Adds more [link calls](WorldLinks) to [`World`], under the same rules. Sealed.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink)] struct Parent(Entity);
/// # #[derive(EntityLinks)] struct Children(Links);
/// # world! { Game { components: [Parent, Children] } }
/// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
/// let [ship, ada, bob, eve] = [(); 4].map(|()| world.spawn(()));
/// world.add_links::<Children>(ship, [ada, bob])?;
/// world.replace_links::<Children>(ship, [eve, bob])?;
/// assert_eq!(world.link::<Parent>(ada), None);
///
/// assert_eq!(world.despawn_linked::<Children>(ship), 2);
/// assert!(world.is_alive(ship) && !world.is_alive(eve));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait EditLinks<S: Schema>: IsWorld<S> {
    /// Links each holder to its target, in order and as one call: as [`set_link`](WorldLinks::set_link) does, or for a
    /// list [`add_links`](WorldLinks::add_links).
    ///
    /// A pair that is refused changes nothing, and does not stop the rest. Returns the position of each such
    /// pair, with the reason.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// # #[derive(EntityLink)] struct Parent(Entity);
    /// # #[derive(EntityLinks)] struct Children(Links);
    /// # world! { Game { components: [Parent, Children] } }
    /// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
    /// let [ship, ada, bob] = [(); 3].map(|()| world.spawn(()));
    /// let refused = world.link_batch::<Parent>([(ada, ship), (ship, ada), (bob, ship)]);
    /// assert!(matches!(refused[..], [(1, ecs_relations::LinkError::Cycle { .. })]));
    /// assert!(world.links::<Children>(ship).eq([ada, bob]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use = "it holds the pairs that were refused"]
    fn link_batch<T: Link>(
        &mut self,
        pairs: impl IntoIterator<Item = (Entity, Entity)>,
    ) -> Vec<(usize, LinkError)>
    where
        S: Stores<T>;

    /// Makes `holder`'s list exactly `targets`, in their order. Only the links that differ are made or deleted, so
    /// the others keep their data, and no hook or strategy hears of them. Takes time in proportion to both lists.
    #[doc(alias = "replace_related")]
    fn replace_links<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        targets: impl IntoIterator<Item = Entity>,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>;

    /// Sets the data on `holder`'s link to `target`, which must exist. On a symmetric relation it sets both ends;
    /// otherwise each end has a type and data of its own. In a system, use a [`LinkWriter`](crate::LinkWriter).
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// #[derive(EntityLinks)]
    /// struct Roads(Links<u32>);
    /// # world! { Game { components: [Roads] } }
    ///
    /// let mut world = World::<Game>::builder().relation(ManyToMany::<Roads, Roads>::new()).build()?;
    /// let [york, leeds] = [(); 2].map(|()| world.spawn(()));
    /// world.add_link_with::<Roads>(york, leeds, 40)?;
    /// assert_eq!(world.link_data::<Roads>(leeds, york), Some(&0)); // the other end has the default
    /// world.set_link_data::<Roads>(york, leeds, 40)?;
    /// assert_eq!(world.link_data::<Roads>(leeds, york), Some(&40));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    fn set_link_data<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        target: Entity,
        data: LinkData<Ls>,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>,
        LinkData<Ls>: Clone;

    /// Despawns the targets of `holder`'s links as one call, and returns how many there were. What a cascade
    /// despawns with them is not counted.
    ///
    /// The holder lives on, even if it links to itself, unless a target's strategy despawns it.
    #[doc(alias = "despawn_related")]
    fn despawn_linked<T: Link>(&mut self, holder: Entity) -> usize
    where
        S: Stores<T>;
}

/// Puts `data` on the holder's end of a link, and if it `is_symmetric` on the target's. `replace` returns the old
/// values, which are dropped only once both ends agree again.
pub(crate) fn set_ends<D: Clone>(
    [holder, target]: [Entity; 2],
    data: D,
    is_symmetric: bool,
    mut replace: impl FnMut(Entity, Entity, D) -> Option<D>,
) {
    let _far = is_symmetric.then(|| replace(target, holder, data.clone()));
    replace(holder, target, data);
}

impl<S: Schema> EditLinks<S> for World<S> {
    fn link_batch<T: Link>(
        &mut self,
        pairs: impl IntoIterator<Item = (Entity, Entity)>,
    ) -> Vec<(usize, LinkError)>
    where
        S: Stores<T>,
    {
        // Read first, since a panic in the iterator would cancel the hooks of what is already linked.
        let (upkeep, pairs) = (side::<S, T>(self).upkeep, Vec::from_iter(pairs));
        self.edit(&KEY, Cause::Insert, |edit| upkeep.link_batch(edit, &pairs))
    }

    fn replace_links<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        targets: impl IntoIterator<Item = Entity>,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>,
    {
        let ranks: Links<usize> = targets.into_iter().zip(0..).collect();
        let field: Ls::Field = field_of(ranks.iter().map(|target| (target, Default::default())));
        let upkeep = side::<S, Ls>(self).upkeep;
        upkeep.check_replacement(self, holder, &field)?;
        let old = links_of::<S, Ls>(self, holder).iter();
        let (dropped, field) =
            (Vec::from_iter(old.filter(|&target| !ranks.contains(target))), Cell::new(Some(field)));
        let cause = match (self.has::<Ls>(holder), ranks.is_empty()) {
            (false, _) => Cause::Insert,
            (true, true) => Cause::Remove,
            (true, false) => Cause::Replace,
        };
        self.edit(&KEY, cause, |edit| {
            // The new links come first, so that the component stays. Even after a panic the old ones must then go,
            // or the list could stay over its limit.
            edit.run_to_end(|edit| {
                field.take().into_iter().for_each(|field| upkeep.link(edit, holder, field, None));
                dropped.iter().for_each(|&target| _ = upkeep.unlink(edit, holder, target));
            });
            rank_links::<S, Ls>(edit, holder, &ranks);
        });
        Ok(())
    }

    fn set_link_data<Ls: EntityLinks>(
        &mut self,
        holder: Entity,
        target: Entity,
        data: LinkData<Ls>,
    ) -> Result<(), LinkError>
    where
        S: Stores<Ls>,
        LinkData<Ls>: Clone,
    {
        if !self.is_linked::<Ls>(holder, target) {
            return Err(LinkError::not_linked(
                self.component_name::<Ls>(),
                [holder, target],
                |id| self.is_alive(id),
                |id| self.is_unloaded(id),
            ));
        }
        set_ends(
            [holder, target],
            data,
            side::<S, Ls>(self).is_symmetric(),
            |holder, target, data| {
                Some(core::mem::replace(self.link_data_mut::<Ls>(holder, target)?, data))
            },
        );
        Ok(())
    }

    fn despawn_linked<T: Link>(&mut self, holder: Entity) -> usize
    where
        S: Stores<T>,
    {
        let targets = live_links::<S, T>(self, holder).filter(|&target| target != holder);
        let count = self.despawn_each(Vec::from_iter(targets));
        // A one-way link would outlive its target.
        self.edit(&KEY, Cause::Remove, |edit| sweep::<S, T>(edit, holder));
        count
    }
}
