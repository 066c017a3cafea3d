//! The kinds of relation, and registering them.

use alloc::format;
use core::any::TypeId;
use core::marker::PhantomData;

use ecs_core::ext::BuilderExt;
use ecs_core::{Schema, Stores, WorldBuilder};

use crate::link::{EntityLink, EntityLinks, Entry, Link, LinkData, LinkField};
use crate::registry::install;
use crate::rules::{OnClone, OnDelete, Rules};
use crate::sealed::IsRelation;

#[derive(Clone, Copy, Debug, Default)]
struct RelationOptions {
    clone_left: Option<OnClone>,
    clone_right: Option<OnClone>,
    on_clone: Option<OnClone>,
    left: Option<OnDelete>,
    right: Option<OnDelete>,
    on_delete: Option<OnDelete>,
    acyclic: Option<bool>,
    capacity: Option<usize>,
    limit: Option<usize>,
}

/// The most memory for a new list. Rounded up to a block, it is still a valid size on 32-bit targets.
const MAX_FIRST_BLOCK: usize = 1 << 30;

impl RelationOptions {
    /// An option that was given but does not apply, and why.
    fn misfit(
        self,
        paired: bool,
        symmetric: bool,
        has_list: bool,
        link_size: usize,
    ) -> Option<(&'static str, &'static str)> {
        let first_block = self.capacity.unwrap_or(0).saturating_mul(link_size);
        let one_side = "it has one side, so use `.on_delete(..)`";
        let one_side_to_clone = "it has one side, so use `.on_clone(..)`";
        let two_sides = "it has two sides, so use `.left(..)` or `.right(..)`";
        let two_sides_to_clone = "it has two sides, so use `.clone_left(..)` or `.clone_right(..)`";
        let all_cycles = "every link of a symmetric relation is a cycle";
        let no_list = "it has no list";
        [
            (self.left.is_some() && !paired, "left", one_side),
            (self.right.is_some() && !paired, "right", one_side),
            (self.on_delete.is_some() && paired, "on_delete", two_sides),
            (self.clone_left.is_some() && !paired, "clone_left", one_side_to_clone),
            (self.clone_right.is_some() && !paired, "clone_right", one_side_to_clone),
            (self.on_clone.is_some() && paired, "on_clone", two_sides_to_clone),
            (self.acyclic.is_some() && symmetric, "acyclic", all_cycles),
            (self.capacity.is_some() && !has_list, "capacity", no_list),
            (self.limit.is_some() && !has_list, "limit", no_list),
            (first_block > MAX_FIRST_BLOCK, "capacity", "each new list would take over 1 GiB"),
        ]
        .into_iter()
        .find_map(|(misfits, option, why)| misfits.then_some((option, why)))
    }

    /// A one-way relation passes its only type as both `A` and `B`.
    fn register<S: Stores<A> + Stores<B>, A: Link, B: Link>(
        self,
        builder: WorldBuilder<S>,
        two_way: bool,
    ) -> WorldBuilder<S> {
        let paired = TypeId::of::<A>() != TypeId::of::<B>();
        let link_size = size_of::<Entry<LinkData<A>>>().max(size_of::<Entry<LinkData<B>>>());
        let misfit = self.misfit(paired, two_way && !paired, B::Field::MANY, link_size);
        if let Some((option, why)) = misfit {
            return builder
                .reject::<A>(format!("`.{option}(..)` does not fit this relation: {why}"));
        }
        let limit = self.limit.unwrap_or(usize::MAX);
        let [near, far] =
            [self.left, self.right].map(|side| side.or(self.on_delete).unwrap_or_default());
        let (a_is_single, b_is_single) = (two_way && !A::Field::MANY, two_way && !B::Field::MANY);
        let clone_near =
            self.clone_left.or(self.on_clone).unwrap_or(OnClone::by_default(near, b_is_single));
        let clone_far =
            self.clone_right.or(self.on_clone).unwrap_or(OnClone::by_default(far, a_is_single));
        let steals = "`OnClone::Share` would take the single link at the far end from the original: \
                      use `Deep` or `Skip`";
        if clone_near == OnClone::Share && b_is_single {
            return builder.reject::<A>(steals);
        }
        if clone_far == OnClone::Share && a_is_single {
            return builder.reject::<B>(steals);
        }
        if builder.is_cloned::<A>() != builder.is_cloned::<B>()
            || builder.is_saved::<A>() != builder.is_saved::<B>()
        {
            let reason =
                "both sides of a relation must be `no_clone` or neither, and so for `transient`";
            return builder.reject::<A>(reason);
        }
        let rules = Rules {
            near,
            far,
            clone_near,
            clone_far,
            two_way,
            first: true,
            acyclic: self.acyclic.unwrap_or(paired && !A::Field::MANY),
            capacity: self.capacity.unwrap_or(1).min(limit).max(1),
            limit,
        };
        let builder = install::<S, A, B>(builder, rules);
        if paired { install::<S, B, A>(builder, rules.reversed()) } else { builder }
    }
}

/// A relation kind with its options, for [`relation`](crate::BuilderRelations::relation). Sealed.
pub trait Relation<S: Schema>: IsRelation<S> {
    #[doc(hidden)]
    fn register(self, builder: WorldBuilder<S>) -> WorldBuilder<S>;
}

macro_rules! kind {
    (
        $(#[$doc:meta])*
        $kind:ident<$($side:ident: $bound:ident),*> as ($first:ident, $second:ident, $two_way:literal)
    ) => {
        $(#[$doc])*
        #[must_use = "pass it to `WorldBuilder::relation`"]
        pub struct $kind<$($side),*>(RelationOptions, PhantomData<($($side,)*)>);

        impl<$($side: $bound),*> $kind<$($side),*> {
            /// The relation with every option at its default.
            pub fn new() -> Self {
                Self(RelationOptions::default(), PhantomData)
            }

            /// What happens to the target when a link of the first type is deleted, such as `Parent` in
            /// `OneToMany<Parent, Children>`. Only for a pair of two types.
            pub fn left(mut self, strategy: OnDelete) -> Self {
                self.0.left = Some(strategy);
                self
            }

            /// What happens to the target when a link of the second type is deleted, such as `Children` in
            /// `OneToMany<Parent, Children>`. Only for a pair of two types.
            pub fn right(mut self, strategy: OnDelete) -> Self {
                self.0.right = Some(strategy);
                self
            }

            /// What happens to the target when a link is deleted. Only for a one-way or symmetric relation.
            pub fn on_delete(mut self, strategy: OnDelete) -> Self {
                self.0.on_delete = Some(strategy);
                self
            }

            /// What a clone does with the links of the first type, in a pair of two types.
            pub fn clone_left(mut self, policy: OnClone) -> Self {
                self.0.clone_left = Some(policy);
                self
            }

            /// What a clone does with the links of the second type, in a pair of two types.
            pub fn clone_right(mut self, policy: OnClone) -> Self {
                self.0.clone_right = Some(policy);
                self
            }

            /// What a clone does with the links of a one-way or symmetric relation.
            pub fn on_clone(mut self, policy: OnClone) -> Self {
                self.0.on_clone = Some(policy);
                self
            }

            /// Whether to refuse cycles of the first type's links. Not for symmetric relations.
            ///
            /// Each new link then costs a search. In a tree or chain, that is the depth of the target, or the
            /// size of the subtree that is moved if that is less.
            pub fn acyclic(mut self, refuse_cycles: bool) -> Self {
                self.0.acyclic = Some(refuse_cycles);
                self
            }

            /// How many links a new list has room for, within 1 GiB. Only for relations with a list.
            pub fn capacity(mut self, links: usize) -> Self {
                self.0.capacity = Some(links);
                self
            }

            /// The most live links that any one list may have. A link past that fails with
            /// [`LinkError::Full`](crate::LinkError::Full). Only for relations with a list.
            pub fn limit(mut self, links: usize) -> Self {
                self.0.limit = Some(links);
                self
            }
        }

        impl<$($side),*> Clone for $kind<$($side),*> {
            fn clone(&self) -> Self {
                Self(self.0, PhantomData)
            }
        }

        impl<$($side),*> core::fmt::Debug for $kind<$($side),*> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_tuple(stringify!($kind)).field(&self.0).finish()
            }
        }

        impl<$($side: $bound),*> Default for $kind<$($side),*> {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<S: Schema $(+ Stores<$side>)*, $($side: $bound),*> IsRelation<S> for $kind<$($side),*> {}

        impl<S: Schema $(+ Stores<$side>)*, $($side: $bound),*> Relation<S> for $kind<$($side),*> {
            fn register(self, builder: WorldBuilder<S>) -> WorldBuilder<S> {
                self.0.register::<S, $first, $second>(builder, $two_way)
            }
        }
    };
}

kind! {
    /// One link, with no back-reference. Cycles are allowed by default.
    ///
    /// The target does not know of the link, so the component stays when the target is despawned. Link calls
    /// and link filters then pass over it.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// #[derive(EntityLink)]
    /// struct Target(Entity);
    /// # world! { Game { components: [Target] } }
    ///
    /// let mut world = World::<Game>::builder().relation(ToOne::<Target>::new()).build()?;
    /// let deer = world.spawn(());
    /// let wolf = world.spawn(Target(deer));
    /// world.despawn(deer);
    /// assert_eq!(world.link::<Target>(wolf), None);
    /// assert!(world.has::<Target>(wolf));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "RegisterToOneRelationType")]
    ToOne<L: EntityLink> as (L, L, false)
}

kind! {
    /// A list of links, with no back-references. Cycles are allowed by default.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// #[derive(EntityLinks)]
    /// struct Watches(Links);
    /// # world! { Game { components: [Watches] } }
    ///
    /// let mut world = World::<Game>::builder().relation(ToMany::<Watches>::new().limit(2)).build()?;
    /// let [guard, gate, tower, well] = [(); 4].map(|()| world.spawn(()));
    /// world.add_links::<Watches>(guard, [gate, tower])?;
    /// assert!(world.add_links::<Watches>(guard, [well]).is_err()); // the list is full
    /// assert!(world.links::<Watches>(guard).eq([gate, tower]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "RegisterToManyRelationType")]
    ToMany<Ls: EntityLinks> as (Ls, Ls, false)
}

kind! {
    /// One link each way. Two types make a chain, which refuses cycles by default; the same type
    /// twice makes partners.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// #[derive(EntityLink)]
    /// struct PartnerOf(Entity);
    /// # world! { Game { components: [PartnerOf] } }
    ///
    /// let mut world = World::<Game>::builder().relation(OneToOne::<PartnerOf, PartnerOf>::new()).build()?;
    /// let ada = world.spawn(());
    /// let bob = world.spawn(PartnerOf(ada));
    /// assert_eq!(world.link::<PartnerOf>(ada), Some(bob));
    ///
    /// let eve = world.spawn(PartnerOf(ada)); // the newest link wins
    /// assert_eq!(world.link::<PartnerOf>(ada), Some(eve));
    /// assert_eq!(world.link::<PartnerOf>(bob), None);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("RegisterOneToOneRelationType", "Symmetric"))]
    OneToOne<A: EntityLink, B: EntityLink> as (A, B, true)
}

kind! {
    /// A hierarchy: `L` names the parent, and `Ls` lists the children. It refuses cycles by default.
    ///
    /// Children outlive their parent, unless you add `.right(OnDelete::Cascade)`.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// #[derive(EntityLink)]
    /// struct Parent(Entity);
    /// #[derive(EntityLinks)]
    /// struct Children(Links);
    /// # world! { Game { components: [Parent, Children] } }
    ///
    /// let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
    /// let [ship, raft] = [(); 2].map(|()| world.spawn(()));
    /// let sailor = world.spawn(Parent(ship));
    /// world.add_links::<Children>(raft, [sailor])?; // either side can make the change
    /// assert_eq!(world.link::<Parent>(sailor), Some(raft));
    /// assert!(!world.has::<Children>(ship)); // an empty list is removed
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("RegisterOneToManyRelationType", "ChildOf", "Children", "Parent", "Child"))]
    OneToMany<L: EntityLink, Ls: EntityLinks> as (L, Ls, true)
}

kind! {
    /// A list each way, or one symmetric list if the types are the same. Cycles are allowed by default.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// #[derive(EntityLinks)]
    /// struct MemberOf(Links);
    /// #[derive(EntityLinks)]
    /// struct Members(Links);
    /// # world! { Game { components: [MemberOf, Members] } }
    ///
    /// let mut world = World::<Game>::builder().relation(ManyToMany::<MemberOf, Members>::new()).build()?;
    /// let [ada, bob, choir, guild] = [(); 4].map(|()| world.spawn(()));
    /// world.add_links::<MemberOf>(ada, [choir, guild])?;
    /// world.add_links::<MemberOf>(bob, [guild])?;
    /// assert!(world.links::<Members>(guild).eq([ada, bob]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("RegisterManyToManyRelationType", "Symmetric"))]
    ManyToMany<As: EntityLinks, Bs: EntityLinks> as (As, Bs, true)
}
