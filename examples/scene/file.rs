//! Reads the nodes and skins of a glTF or GLB file. Meshes, buffers and textures are not looked at.

use std::path::Path;

use ecs_examples::Outcome;
use glam::{Affine3A, Mat4, Quat, Vec3};
use gltf::json;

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
        let root =
            parse(&bytes).map_err(|error| format!("damaged, or not a glTF file: {error}"))?;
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

fn parse(bytes: &[u8]) -> Outcome<json::Root> {
    const GLB_HEADER: u32 = 12;
    // The gltf crate subtracts the header from this length without checking.
    if let [b'g', b'l', b'T', b'F', _, _, _, _, a, b, c, d, ..] = *bytes
        && u32::from_le_bytes([a, b, c, d]) < GLB_HEADER
    {
        return Err("its length is less than its header's".into());
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    // Full validation would refuse files for mesh extensions that do not matter here.
    Ok(gltf::Gltf::from_slice_without_validation(bytes)?.document.into_json())
}

fn read_node(root: &json::Root, node: &json::Node) -> Outcome<Node> {
    let transform = match node.matrix {
        Some(matrix) => Affine3A::from_mat4(Mat4::from_cols_array(&matrix)),
        None => Affine3A::from_scale_rotation_translation(
            node.scale.map_or(Vec3::ONE, Vec3::from),
            Quat::from_array(node.rotation.unwrap_or_default().0).normalize(),
            node.translation.map_or(Vec3::ZERO, Vec3::from),
        ),
    };
    if !transform.is_finite() {
        return Err("its transform has a zero rotation, or a number that is too large".into());
    }
    let skin = node.skin.map(|skin| skin.value());
    if let Some(skin) = skin.filter(|&skin| skin >= root.skins.len()) {
        return Err(format!("its skin {skin} does not exist").into());
    }
    let children = node_list(root, "child", node.children.as_deref().unwrap_or_default())?;
    Ok(Node { name: node.name.clone(), transform, children, skin })
}

fn node_list(
    root: &json::Root,
    role: &str,
    list: &[json::Index<json::Node>],
) -> Outcome<Vec<usize>> {
    let indices: Vec<usize> = list.iter().map(json::Index::value).collect();
    if let Some(missing) = indices.iter().find(|&&index| index >= root.nodes.len()) {
        return Err(format!("its {role} {missing} does not exist").into());
    }
    Ok(indices)
}
