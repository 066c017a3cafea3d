//! RON whose values hold the very characters that separate values.

use ecs_core::prelude::*;
use ecs_core::save::SaveErrorKind;
use serde::{Deserialize, Serialize};

#[derive(Component, Debug, Serialize, Deserialize)]
struct Text(String);
#[derive(Component, Debug, Serialize, Deserialize)]
struct Letters(Vec<char>);
#[derive(Component, Debug, Serialize, Deserialize)]
enum Shape {
    Dot,
    Line { from: (f32, f32), to: (f32, f32) },
}
#[derive(Resource, Serialize, Deserialize)]
struct Title(String);

world! { Game { components: [Text, Letters, Shape], resources: [Title] } }

const FILE: &str = r#"Save(
    format: 1, // entities: {
    entities: {
        "0v1": { "Text": ("}, \"é\": (//\\"), "Letters": ([',', '"', '\'', ')', '山']) },
        // "1v1": { it's gone },
        "2v1": {
            "Shape": Line( // ),
                from: (0.0, 1.0), to: (2.0, 3.0),
            ) // last, and with no comma
        },
        "3v1": {},
        "4v1": {"Old": (a: [1], b: Two), "Shape":Dot,},
    },
    resources: { "Title": ("entities: {") },
)"#;

/// The whole world as text, or the error's kind and message.
fn outcome(file: &str) -> Result<Vec<String>, (SaveErrorKind, String)> {
    let builder = World::<Game>::builder().resource(Title("none".into())).skip_saved("Old");
    let mut world = builder.build().unwrap();
    world.load_from_slice(file.as_bytes()).map_err(|error| (error.kind(), error.to_string()))?;
    let entities = world.entities().map(|id| world.debug(id).to_string());
    Ok(entities.chain([world.resource::<Title>().0.clone()]).collect())
}

#[test]
fn brackets_and_commas_in_text_and_comments_separate_nothing() {
    let expected = [
        r#"0v1: Text("}, \"é\": (//\\"), Letters([',', '"', '\'', ')', '山'])"#,
        "2v1: Line { from: (0.0, 1.0), to: (2.0, 3.0) }",
        "3v1",
        "4v1: Dot",
        "entities: {",
    ];
    for (usual, unusual) in [
        ("", ""),
        (r"'\''", "'''"),
        (r#""}, \"é\": (//\\""#, r##"r#"}, "é": (//\"#"##),
        (r#""Text""#, r#""T\x65xt""#),
        (":Dot", ":/* }, */Dot"),
        (":Dot", ":\u{2028}Dot"),
    ] {
        assert_eq!(outcome(&FILE.replacen(usual, unusual, 1)).unwrap(), expected, "{unusual}");
    }
}

#[test]
fn a_slip_inside_a_value_is_reported_as_syntax_at_its_line() {
    let (kind, message) = outcome(&FILE.replace("1.0), to", "1.0) to")).unwrap_err();
    assert_eq!(kind, SaveErrorKind::Damaged);
    assert!(message.contains("line 8"), "{message}");
}

#[test]
fn a_misplaced_bracket_in_a_skipped_value_does_not_hide_the_next_one() {
    let file = FILE.replace(r#"Two), "Shape":Dot"#, r#"Two, "Shape":Dot)"#);
    let (kind, message) = outcome(&file).unwrap_err();
    assert_eq!(kind, SaveErrorKind::Damaged);
    assert!(message.contains("line 12"), "{message}");
}

#[test]
fn any_slip_of_one_character_ends_as_it_does_when_ron_reads_the_whole_file() {
    for (at, character) in FILE.char_indices() {
        for slip in ["", ",", ":", "\"", "'", "(", "}", "\\", "/"] {
            let file = [&FILE[..at], slip, &FILE[at + character.len_utf8()..]].concat();
            // Only ron reads a file that starts with a block comment.
            assert_eq!(outcome(&file), outcome(&format!("/**/{file}")), "{file}");
        }
    }
}
