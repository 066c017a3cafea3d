//! The `scene` example, on small files written here.

mod common;

use common::{assert_refused, output};

/// Node 2 is the root. It turns a quarter about z and doubles, so its child's x becomes y.
const ARM: &str = r#""nodes": [
    {"name": "hand", "matrix": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,3,1], "skin": 0},
    {"name": "elbow", "translation": [1, 0, 0], "children": [0]},
    {"translation": [10, 0, 0], "rotation": [0, 0, 0.70710678, 0.70710678], "scale": [2, 2, 2], "children": [1]}
], "skins": [{"joints": [2, 1]}]"#;
const ARM_POSITIONS: &str =
    "0\t10.0000\t2.0000\t6.0000\n1\t10.0000\t2.0000\t0.0000\n2\t10.0000\t0.0000\t0.0000\n";

fn gltf(body: &str) -> Vec<u8> {
    format!(r#"{{"asset": {{"version": "2.0"}}, {body}}}"#).into_bytes()
}

fn glb(body: &str) -> Vec<u8> {
    let mut json = gltf(body);
    json.resize(json.len().next_multiple_of(4), b' ');
    let length = json.len() as u32;
    [
        b"glTF",
        &2u32.to_le_bytes(),
        &(length + 20).to_le_bytes(),
        &length.to_le_bytes(),
        b"JSON",
        &json[..],
    ]
    .concat()
}

fn write(name: &str, bytes: &[u8]) -> String {
    let path = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, bytes).unwrap();
    path
}

#[test]
fn positions_are_in_world_space_in_every_form_of_file() {
    let marked = ["\u{feff}".as_bytes(), &gltf(&ARM.replace('\n', "\r\n"))].concat();
    for (name, bytes) in [("arm.gltf", gltf(ARM)), ("arm.glb", glb(ARM)), ("marked.gltf", marked)] {
        assert_eq!(output("scene", &[&write(name, &bytes), "--positions"]), ARM_POSITIONS);
    }
}

#[test]
fn what_the_example_does_not_need_is_not_read() {
    let unneeded = [
        r#""scenes": [{"name": "empty"}]"#,
        r#""animations": [{"channels": [{"sampler": 0, "target": {"path": "pointer"}}]}]"#,
        r#""extras": 42"#,
        r#""meshes": [{"primitives": [{"mode": 99}]}]"#,
    ];
    for part in unneeded {
        let file = write("unneeded.gltf", &gltf(&format!("{part}, {ARM}")));
        assert_eq!(output("scene", &[&file, "--positions"]), ARM_POSITIONS, "{part}");
    }
}

#[test]
fn odd_but_readable_files_give_the_same_positions() {
    let fractions = ARM.replace("[1]", "[1.0]").replace("[2, 1]", "[2e0, 1]");
    for bytes in [
        gltf(&fractions.replace(r#""skin": 0"#, r#""skin": 0.0"#)),
        gltf(&ARM.replace(r#""name""#, r#""extras": 42, "name""#)),
        [glb(ARM), b"after the end".to_vec()].concat(),
    ] {
        assert_eq!(output("scene", &[&write("odd.gltf", &bytes), "--positions"]), ARM_POSITIONS);
    }
}

#[test]
fn the_tree_shows_nesting_and_skins() {
    let expected = "node 2 at (10.000, 0.000, 0.000), joint of skin 0
  node 1 \"elbow\" at (10.000, 2.000, 0.000), joint of skin 0
    node 0 \"hand\" at (10.000, 2.000, 6.000), uses skin 0
skin 0 with joints 2 1
";
    assert_eq!(output("scene", &[&write("tree.gltf", &gltf(ARM))]), expected);
}

#[test]
fn copies_are_counted_and_timed() {
    let output = output("scene", &[&write("copies.gltf", &gltf(ARM)), "--copies", "100"]);
    assert!(output.starts_with("100 copies, 500 entities, on the "), "{output}");
}

#[test]
fn a_bad_file_gets_one_line_that_names_the_cause() {
    let mut short_length = glb(ARM);
    short_length[8..12].copy_from_slice(&3u32.to_le_bytes());
    let altered = |at: usize, byte: u8| {
        let mut file = glb(ARM);
        file[at] = byte;
        file
    };
    for (bytes, cause) in [
        (gltf(r#""nodes": [{"children": [0.5]}]"#), "0.5 is not an index"),
        (gltf(r#""nodes": [{"children": [-1]}]"#), "-1 is not an index"),
        (altered(4, 1), "GLB version 1"),
        (altered(15, 1), "JSON chunk is cut short"),
        (altered(16, b'B'), "first chunk is not JSON"),
        (gltf(r#""nodes": [{"children": [1]}, {"children": [0]}]"#), "cycle"),
        (gltf(r#""nodes": [{"children": [0]}]"#), "cycle"),
        (gltf(r#""nodes": [{"children": [1]}, {"children": [2]}, {"children": [1]}]"#), "cycle"),
        (
            gltf(r#""nodes": [{"children": [2]}, {"children": [2]}, {}]"#),
            "node 2 has more than one parent",
        ),
        (gltf(r#""nodes": [{"children": [7]}]"#), "child 7 does not exist"),
        (gltf(r#""nodes": [{"skin": 0}]"#), "skin 0 does not exist"),
        (gltf(r#""nodes": [{}], "skins": [{"joints": [1]}]"#), "joint 1 does not exist"),
        (gltf(r#""nodes": [{"rotation": [0, 0, 0, 0]}]"#), "zero rotation"),
        (br#"{"asset": {"version": "1.0"}}"#.to_vec(), "version"),
        (glb(ARM)[..40].to_vec(), "damaged"),
        (short_length, "damaged"),
        (Vec::new(), "damaged"),
    ] {
        assert_refused("scene", &[&write("bad.gltf", &bytes)], cause);
    }
}

#[test]
fn bad_arguments_are_refused() {
    assert_refused("scene", &["no-such-file.glb"], "no-such-file.glb: cannot read");
    assert_refused("scene", &[], "usage");
    assert_refused("scene", &["a.glb", "--copy", "3"], "--copy");
    assert_refused("scene", &["a.glb", "--copies", "0"], "--copies");
}
