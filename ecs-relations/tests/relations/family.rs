//! The world that most tests use.

use ecs_relations::prelude::*;

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Name(pub(crate) &'static str);
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Offset(pub(crate) u32);
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Global(pub(crate) u32);

#[derive(EntityLink, Clone)]
pub(crate) struct Parent(pub(crate) Entity);
#[derive(EntityLinks, Clone)]
pub(crate) struct Children(pub(crate) Links);
#[derive(EntityLink, Clone)]
pub(crate) struct Previous(pub(crate) Entity);
#[derive(EntityLink, Clone)]
pub(crate) struct Next(pub(crate) Entity);
#[derive(EntityLink, Clone)]
pub(crate) struct MarriedTo(pub(crate) Entity);
#[derive(EntityLinks, Clone)]
pub(crate) struct Likes(pub(crate) Links<f32>);

#[relation]
#[derive(EntityLink, Clone)]
pub(crate) struct Follows {
    #[link]
    pub(crate) leader: Entity,
    pub(crate) distance: f32,
}

world! {
    pub(crate) Game {
        components: [Name, Offset, Global, Parent, Children, Previous, Next, MarriedTo, Likes, Follows],
    }
}

pub(crate) type Tree = OneToMany<Parent, Children>;

/// Everything registered but the tree.
pub(crate) fn builder() -> WorldBuilder<Game> {
    World::builder()
        .relation(OneToOne::<Previous, Next>::new())
        .relation(OneToOne::<MarriedTo, MarriedTo>::new())
        .relation(ToMany::<Likes>::new())
        .relation(ToOne::<Follows>::new())
}

/// A world with this tree relation, and `N` bare entities.
pub(crate) fn world_with<const N: usize>(tree: Tree) -> (World<Game>, [Entity; N]) {
    let mut world = builder().relation(tree).build().unwrap();
    let entities = [(); N].map(|()| world.spawn(()));
    (world, entities)
}

pub(crate) fn cascading() -> Tree {
    Tree::new().right(OnDelete::Cascade)
}

/// The children of `parent`, once the world has passed its audit.
#[track_caller]
pub(crate) fn children(world: &World<Game>, parent: Entity) -> Vec<Entity> {
    world.check_relations().unwrap();
    world.links::<Children>(parent).collect()
}
