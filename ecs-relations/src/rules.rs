//! A relation's strategies and limits, as one of its sides sees them.

use crate::link::{Link, LinkField};

/// A delete strategy: what happens to a link's target when the link is deleted, or its holder is despawned.
///
/// | | the link is removed or replaced | its holder is despawned |
/// |---|---|---|
/// | `Unlink` | the back-reference goes | the back-reference goes |
/// | `Cascade` | the back-reference goes | the target is despawned |
/// | `Despawn` | the back-reference goes, then the target is despawned | the target is despawned |
/// | `Nothing` | the back-reference stays | the back-reference stays |
///
/// Each side of a relation has its own, set with [`left`](crate::OneToMany::left) and
/// [`right`](crate::OneToMany::right), or with [`on_delete`](crate::ToOne::on_delete) if there is only one
/// type. When the library removes a back-reference, that fires no strategy. A single link that is replaced
/// counts as deleted from its own side, whichever side made the call.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink)] struct Parent(Entity);
/// # #[derive(EntityLinks)] struct Children(Links);
/// # world! { Game { components: [Parent, Children] } }
/// // `right` is the side of `Children`, whose targets are the children.
/// let family = OneToMany::<Parent, Children>::new().right(OnDelete::Cascade);
/// let mut world = World::<Game>::builder().relation(family).build()?;
/// let ship = world.spawn(());
/// let [captain, cook] = [(); 2].map(|()| world.spawn(Parent(ship)));
///
/// world.remove_links::<Children>(ship, [cook]); // `Despawn` would despawn the cook here
/// world.despawn(ship);
/// assert!(world.is_alive(cook) && !world.is_alive(captain));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("OnDeleteTarget", "BiDirectionalDeleteStrategy"))]
pub enum OnDelete {
    /// The target lives on, and loses its back-reference.
    #[default]
    #[doc(alias = "DeleteAnotherLink")]
    Unlink,
    /// The target is despawned with the holder.
    #[doc(alias("linked_spawn", "LinkedEntityGroup"))]
    Cascade,
    /// The target is despawned with the holder, and also when the link is removed or replaced.
    #[doc(alias = "DestroyLinkedEntity")]
    Despawn,
    /// The target lives on, and keeps its back-reference.
    Nothing,
}

/// What a clone does with one side's links.
///
/// This decides what is copied, and what becomes of links that lead outside the copies. A link between
/// two copied entities always joins their copies.
///
/// Set it with [`clone_left`](crate::OneToMany::clone_left) and [`clone_right`](crate::OneToMany::clone_right),
/// or with [`on_clone`](crate::ToOne::on_clone) if there is only one type.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink, Clone)] struct Parent(Entity);
/// # #[derive(EntityLinks, Clone)] struct Children(Links);
/// # world! { Game { components: [Parent, Children] } }
/// let family = OneToMany::<Parent, Children>::new().clone_right(OnClone::Deep);
/// let mut world = World::<Game>::builder().relation(family).build()?;
/// let fleet = world.spawn(());
/// let ship = world.spawn(Parent(fleet));
/// let mast = world.spawn(Parent(ship));
///
/// let copy = world.clone_entity(ship)?;
/// assert_ne!(world.links::<Children>(copy).next().unwrap(), mast); // `Deep`: a mast of its own
/// assert_eq!(world.link::<Parent>(copy), Some(fleet)); // `Share`, by default: the same fleet
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "CopyStrategy")]
pub enum OnClone {
    /// The target is copied too. The default for a side that is `Cascade` or `Despawn`.
    Deep,
    /// The copy has no such link. The default for other sides whose opposite is a single link.
    Skip,
    /// The copy links to the same target, which gains a back-reference. The default for the rest.
    /// Refused where the opposite is a single link, which the copy would take from the original.
    Share,
}

impl OnClone {
    pub(crate) fn by_default(strategy: OnDelete, opposite_is_single: bool) -> Self {
        match strategy {
            OnDelete::Cascade | OnDelete::Despawn => Self::Deep,
            _ if opposite_is_single => Self::Skip,
            _ => Self::Share,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub(crate) near: OnDelete,
    pub(crate) far: OnDelete,
    pub(crate) clone_near: OnClone,
    pub(crate) clone_far: OnClone,
    /// Whether there is a far side at all.
    pub(crate) two_way: bool,
    /// Whether the near type is the first, whose links the cycle check follows.
    pub(crate) first: bool,
    pub(crate) acyclic: bool,
    pub(crate) capacity: usize,
    pub(crate) limit: usize,
}

impl Rules {
    /// The rules of the far side.
    #[inline(always)]
    pub(crate) fn reversed(self) -> Self {
        let (clone_near, clone_far) = (self.clone_far, self.clone_near);
        Self { near: self.far, far: self.near, clone_near, clone_far, first: !self.first, ..self }
    }

    /// Whether deleting a near link removes its back-reference.
    #[inline(always)]
    pub(crate) fn unlinks_far(self) -> bool {
        self.two_way && self.near != OnDelete::Nothing
    }

    /// Whether every near link has a live target that links back.
    #[inline(always)]
    pub(crate) fn is_backed(self) -> bool {
        self.reversed().unlinks_far()
    }

    /// Whether the two sides always agree.
    #[inline(always)]
    pub(crate) fn is_mirrored(self) -> bool {
        self.unlinks_far() && self.is_backed()
    }

    /// Whether linking and unlinking do nothing but write both ends.
    pub(crate) fn is_plain(self) -> bool {
        self.is_mirrored()
            && self.limit == usize::MAX
            && ![self.near, self.far].contains(&OnDelete::Despawn)
    }

    /// Plain rules with constant strategies, for the optimiser. Not for despawns, since it erases `Cascade`.
    #[inline(always)]
    pub(crate) fn as_plain(self) -> Self {
        Self { near: OnDelete::Unlink, far: OnDelete::Unlink, two_way: true, ..self }
    }

    /// Whether the cycle check may cache a topological order (see `levels`). A tree with back-references
    /// needs none: searching from both ends costs only as much as the smaller of the two trees being joined.
    #[inline(always)]
    pub(crate) fn keeps_order<Near: Link, Far: Link>(self) -> bool {
        ((Near::Field::MANY && Far::Field::MANY) || !self.is_mirrored()) && self.acyclic
    }

    pub(crate) fn is_forest<Near: Link, Far: Link>(self) -> bool {
        let no_cycles = self.acyclic && (self.first || self.is_mirrored());
        no_cycles && !(Near::Field::MANY && Far::Field::MANY)
    }
}
