//! The few parts of glTF that the example uses. The rest is skipped unread, so no extension or oddity in it
//! can get a file refused.

use ecs_examples::Outcome;
use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Document {
    pub(crate) asset: Asset,
    #[serde(default)]
    pub(crate) nodes: Vec<Node>,
    #[serde(default)]
    pub(crate) skins: Vec<Skin>,
}

#[derive(Deserialize)]
pub(crate) struct Asset {
    pub(crate) version: String,
}

#[derive(Deserialize)]
pub(crate) struct Node {
    pub(crate) name: Option<String>,
    pub(crate) matrix: Option<[f32; 16]>,
    pub(crate) translation: Option<[f32; 3]>,
    pub(crate) rotation: Option<[f32; 4]>,
    pub(crate) scale: Option<[f32; 3]>,
    pub(crate) children: Option<Vec<Index>>,
    pub(crate) skin: Option<Index>,
}

#[derive(Deserialize)]
pub(crate) struct Skin {
    pub(crate) name: Option<String>,
    #[serde(default)]
    pub(crate) joints: Vec<Index>,
}

/// A position in one of the document's lists. JSON has one kind of number, so `1.0` is as good as `1`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Index(pub(crate) usize);

impl TryFrom<f64> for Index {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let index = number as u32;
        if f64::from(index) == number {
            Ok(Self(index as usize))
        } else {
            Err(format!("{number} is not an index"))
        }
    }
}

impl Document {
    /// Reads a glTF or GLB file.
    pub(crate) fn parse(file: &[u8]) -> Outcome<Self> {
        let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
        let json = if file.starts_with(b"glTF") { json_of_glb(file)? } else { file };
        Ok(serde_json::from_slice(json)?)
    }
}

/// A GLB starts with five words: its mark, version and length, and its first chunk's length and type.
fn json_of_glb(file: &[u8]) -> Outcome<&[u8]> {
    const HEADER: usize = 20;

    let &[_, version, length, chunk_length, chunk_type, ..] = file.as_chunks::<4>().0 else {
        return Err("its header is cut short".into());
    };
    let [version, length, chunk_length] =
        [version, length, chunk_length].map(|word| u32::from_le_bytes(word) as usize);
    if version != 2 {
        return Err(format!("GLB version {version} is not supported; use 2").into());
    }
    if &chunk_type != b"JSON" {
        return Err("its first chunk is not JSON".into());
    }
    let chunks =
        file.get(HEADER..length).ok_or("the length in its header does not fit the file")?;
    Ok(chunks.get(..chunk_length).ok_or("its JSON chunk is cut short")?)
}
