//! A scene as entities: a hierarchy of nodes, and skins that share joints.

use std::collections::HashSet;

use ecs_examples::Outcome;
use ecs_relations::LinkError;
use ecs_relations::prelude::*;
use glam::Affine3A;
use serde::{Deserialize, Serialize};

use crate::file::SceneFile;

/// Marks the entity that holds one copy of the scene.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Root;
/// The index of a node or skin in the file.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Index(pub(crate) usize);
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Name(pub(crate) std::sync::Arc<str>);
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Local(pub(crate) Affine3A);
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Global(pub(crate) Affine3A);

#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Parent(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Children(Links);
/// On a skin.
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Joints(Links);
/// On a node: the skins that it is a joint of.
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct JointOf(Links);
/// On a node: the skin that deforms its mesh.
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct SkinnedBy(Entity);

world! {
    pub(crate) Stage {
        components: [Root, Index, Name, Local, Global, Parent, Children, Joints, JointOf, SkinnedBy],
    }
}

pub(crate) fn new_world() -> Outcome<World<Stage>> {
    Ok(World::builder()
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
        .relation(ManyToMany::<Joints, JointOf>::new())
        .relation(ToOne::<SkinnedBy>::new())
        .build()?)
}

fn name(given: Option<&str>) -> Name {
    Name(given.unwrap_or_default().into())
}

/// Spawns the file's nodes and skins under a new root.
pub(crate) fn spawn_scene(world: &mut World<Stage>, file: &SceneFile) -> Outcome<Entity> {
    let nodes = file.nodes.iter().enumerate().map(|(at, node)| {
        (Index(at), name(node.name.as_deref()), Local(node.transform), Global::default())
    });
    let nodes: Vec<Entity> = world.spawn_batch(nodes).collect();
    link_children(world, file, &nodes)?;

    let root = world.spawn((Root, Local(Affine3A::IDENTITY), Global::default()));
    let top: Vec<Entity> =
        nodes.iter().copied().filter(|&node| !world.has::<Parent>(node)).collect();
    world.add_links::<Children>(root, top)?;

    let skins = file.skins.iter().enumerate().map(|(at, skin)| {
        let joints = Joints(skin.joints.iter().map(|&joint| nodes[joint]).collect());
        (Index(at), name(skin.name.as_deref()), joints, Parent(root))
    });
    let skins: Vec<Entity> = world.spawn_batch(skins).collect();
    for (node, &entity) in file.nodes.iter().zip(&nodes) {
        if let Some(skin) = node.skin {
            world.set_link::<SkinnedBy>(entity, skins[skin])?;
        }
    }
    Ok(root)
}

fn link_children(world: &mut World<Stage>, file: &SceneFile, nodes: &[Entity]) -> Outcome {
    // A cycle can also give a node two parents, and is the better thing to report.
    let mut shared_child = None;
    for (parent, node) in file.nodes.iter().enumerate() {
        for &child in &node.children {
            if world.link::<Parent>(nodes[child]).is_some_and(|first| first != nodes[parent]) {
                shared_child.get_or_insert(child);
            }
            world.set_link::<Parent>(nodes[child], nodes[parent]).map_err(|error| match error {
                LinkError::Cycle { .. } => {
                    format!("the nodes form a cycle: node {parent} has its own ancestor {child} as a child")
                }
                other => other.to_string(),
            })?;
        }
    }
    shared_child
        .map_or(Ok(()), |child| Err(format!("node {child} has more than one parent").into()))
}

pub(crate) fn propagate(world: &mut World<Stage>) {
    world.propagate::<Parent, Children, Global, &Local>(|parent, global, local| {
        global.0 = parent.map_or(local.0, |parent| parent.0 * local.0);
    });
}

/// Checks that each skin of a copy lists that copy's nodes as the prefab's does, and counts them.
pub(crate) fn count_own_joints(
    world: &World<Stage>,
    prefab: Entity,
    copy: Entity,
) -> Outcome<usize> {
    let joints = |root| {
        let members: HashSet<Entity> = world.descendants::<Children>(root).collect();
        let joints = world.links::<Children>(root).flat_map(|skin| world.links::<Joints>(skin));
        joints.map(move |joint| Some(world.get::<Index>(*members.get(&joint)?)?.0))
    };
    match joints(copy).eq(joints(prefab)) {
        true => Ok(joints(copy).count()),
        false => Err(format!("a skin of copy {copy} does not list its own joints").into()),
    }
}
