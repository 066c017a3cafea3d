//! Reads the nodes and skins of a glTF or GLB file. Meshes, buffers and textures are not looked at.

use std::path::Path;

use ecs_examples::Outcome;
use glam::{Affine3A, Mat4, Quat, Vec3};

use crate::document::{self, Document, Index};

pub(crate) struct Node {
    pub(crate) name: Option<String>,
    pub(crate) transform: Affine3A,
    pub(crate) children: Vec<usize>,
    pub(crate) skin: Option<usize>,
}

pub(crate) struct Skin {
    pub(crate) name: Option<String>,
    pub(crate) joints: Vec<usize>,
}

/// A file whose indices are all in range. It may still have cycles.
pub(crate) struct SceneFile {
    pub(crate) nodes: Vec<Node>,
    pub(crate) skins: Vec<Skin>,
}

impl SceneFile {
    pub(crate) fn read(path: &Path) -> Outcome<Self> {
        let bytes =
            std::fs::read(path).map_err(|error| format!("cannot read the file: {error}"))?;
        let root = Document::parse(&bytes)
            .map_err(|error| format!("damaged, or not a glTF file: {error}"))?;
        if root.asset.version.split('.').next() != Some("2") {
            return Err(
                format!("glTF version {:?} is not supported; use 2", root.asset.version).into()
            );
        }
        let nodes = root.nodes.iter().enumerate().map(|(at, node)| {
            read_node(&root, node).map_err(|error| format!("node {at} is damaged: {error}"))
        });
        let skins = root.skins.iter().enumerate().map(|(at, skin)| {
            let joints = node_list(&root, "joint", &skin.joints);
            let joints = joints.map_err(|error| format!("skin {at} is damaged: {error}"))?;
            Ok(Skin { name: skin.name.clone(), joints })
        });
        Ok(Self { nodes: nodes.collect::<Result<_, _>>()?, skins: skins.collect::<Outcome<_>>()? })
    }
}

fn read_node(root: &Document, node: &document::Node) -> Outcome<Node> {
    let transform = match node.matrix {
        Some(matrix) => Affine3A::from_mat4(Mat4::from_cols_array(&matrix)),
        None => Affine3A::from_scale_rotation_translation(
            node.scale.map_or(Vec3::ONE, Vec3::from),
            node.rotation.map_or(Quat::IDENTITY, Quat::from_array).normalize(),
            node.translation.map_or(Vec3::ZERO, Vec3::from),
        ),
    };
    if !transform.is_finite() {
        return Err("its transform has a zero rotation, or a number that is too large".into());
    }
    let skin = node.skin.map(|skin| skin.0);
    if let Some(skin) = skin.filter(|&skin| skin >= root.skins.len()) {
        return Err(format!("its skin {skin} does not exist").into());
    }
    let children = node_list(root, "child", node.children.as_deref().unwrap_or_default())?;
    Ok(Node { name: node.name.clone(), transform, children, skin })
}

fn node_list(root: &Document, role: &str, list: &[Index]) -> Outcome<Vec<usize>> {
    let indices: Vec<usize> = list.iter().map(|index| index.0).collect();
    if let Some(missing) = indices.iter().find(|&&index| index >= root.nodes.len()) {
        return Err(format!("its {role} {missing} does not exist").into());
    }
    Ok(indices)
}
