//! Spawning linked entities in one expression.

use alloc::vec::Vec;
use core::fmt;

use ecs_core::__private::SpawnGroup;
use ecs_core::bundle::DynamicBundle;
use ecs_core::{Bundle, CommandBuffer, Commands, Entity, Schema, Stores, World, WorldError};

use crate::calls::try_link;
use crate::link::{Link, field_of};
use crate::sealed::IsSpawner;

type Join<S> = fn(&mut World<S>, Entity, Entity) -> Result<(), WorldError>;

/// An entity that is yet to be spawned, with those that it links to, by any relations and at any depth.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLink)]
/// struct Parent(Entity);
/// #[derive(EntityLinks)]
/// struct Children(Links);
///
/// world! { Game { components: [Name, Parent, Children] } }
///
/// let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
/// let part = |name| Tree::new(Name::new(name));
/// let ship = world.spawn_tree(part("ship").with::<Children>([
///     part("hull"),
///     part("mast").with::<Children>([part("sail"), part("flag")]),
/// ]))?;
/// let flag = world.lookup::<Children>("ship/mast/flag")?;
/// assert_eq!(world.root::<Parent>(flag), Some(ship));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "pass it to `spawn_tree`"]
#[doc(alias = "with_children")]
#[doc(alias("children!", "related!"))]
pub struct Tree<S: Schema> {
    bundle: DynamicBundle<S>,
    below: Branches<S>,
}

struct Branches<S: Schema>(Vec<(Join<S>, Tree<S>)>);

/// Flat, so that depth costs no stack.
impl<S: Schema> Drop for Branches<S> {
    fn drop(&mut self) {
        while let Some((_, mut tree)) = self.0.pop() {
            self.0.append(&mut tree.below.0);
        }
    }
}

impl<S: Schema> Tree<S> {
    /// One entity, with the components of `bundle`.
    pub fn new(bundle: impl Bundle<S>) -> Self {
        DynamicBundle::new().with(bundle).into()
    }

    /// Adds entities that the root links to by `T`, in order. Of several under a single link, the last wins.
    pub fn with<T: Link>(mut self, targets: impl IntoIterator<Item = Self>) -> Self
    where
        S: Stores<T>,
    {
        let join: Join<S> = |world, holder, target| {
            Ok(try_link::<S, T>(world, holder, field_of([(target, Default::default())]))?)
        };
        self.below.0.extend(targets.into_iter().map(|target| (join, target)));
        self
    }

    /// The entities depth first, in the order that they were written.
    fn flatten(self) -> SpawnGroup<S> {
        let mut group = SpawnGroup { bundles: Vec::new(), joins: Vec::new() };
        let mut waiting = Vec::from([(None, self)]);
        while let Some((link, Tree { bundle, mut below })) = waiting.pop() {
            let at = group.bundles.len();
            group.bundles.push(bundle);
            group.joins.extend(link.map(|(holder, join)| (holder, at, join)));
            waiting.extend(below.0.drain(..).rev().map(|(join, tree)| (Some((at, join)), tree)));
        }
        group
    }
}

impl<S: Schema> From<DynamicBundle<S>> for Tree<S> {
    fn from(bundle: DynamicBundle<S>) -> Self {
        Self { bundle, below: Branches(Vec::new()) }
    }
}

impl<S: Schema> fmt::Debug for Tree<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tree")
            .field("root", &self.bundle)
            .field("links", &self.below.0.len())
            .finish()
    }
}

/// Lets a world, or commands, spawn a [`Tree`], which has an example. Sealed.
pub trait SpawnTree<S: Schema>: IsSpawner<S> {
    /// The root's id or the error from a world, the root's reserved id from `Commands`, and otherwise nothing.
    type Output;

    /// Spawns the whole tree as one call, so hooks see all of it. If ids run out, or a link is refused, none of
    /// it is spawned.
    ///
    /// Its bundles may also link to existing entities. Those links are made after the tree's own. If several of
    /// them are valid alone but refused together, a link that one of them has already taken from another holder
    /// is not restored.
    fn spawn_tree(&mut self, tree: Tree<S>) -> Self::Output;
}

impl<S: Schema> SpawnTree<S> for World<S> {
    type Output = Result<Entity, WorldError>;

    fn spawn_tree(&mut self, tree: Tree<S>) -> Self::Output {
        tree.flatten().spawn(self)
    }
}

impl<S: Schema> SpawnTree<S> for Commands<'_, S> {
    type Output = Entity;

    fn spawn_tree(&mut self, tree: Tree<S>) -> Entity {
        tree.flatten().queue(self, "spawn_tree")
    }
}

impl<S: Schema> SpawnTree<S> for CommandBuffer<S> {
    type Output = ();

    fn spawn_tree(&mut self, tree: Tree<S>) {
        self.try_queue("spawn_tree", |world| world.spawn_tree(tree).map(drop));
    }
}
