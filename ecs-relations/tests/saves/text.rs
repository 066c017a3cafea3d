//! RON as people edit it.

use ecs_core::save::Format;
use ecs_relations::prelude::*;

use crate::game::*;

fn loaded(text: &str) -> World<Game> {
    let mut world = new_world();
    world.load(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
    world
}

#[test]
fn layout_comments_order_and_line_ends_do_not_matter() {
    let plain = r#"(format:1,versions:{"Mind":3},resources:{"Tally":(sum:4,leader:Some("5v2"))},entities:{"0v1":{"Name":("Zoë\n山田 مريم"),"Children":(["5v2"])},"5v2":{"Mind":Chase("0v1"),"Parent":("0v1"),"Frozen":()}})"#;
    let edited = r#"#![enable(implicit_some)]
// A comment, in any script: заметка
(
    entities: {
        "5v2": { "Frozen": Frozen, /* here /* too */ */ "Parent": Parent("0v1",), "Mind": Chase("0v1"), },
        // The root.
        "0v1" : {
            "Children": ( [ "5v2", ], ), // trailing
            "Name": ("Zoë
山田 مريم"),
        },
    },
    resources: { "Tally": ( leader: "5v2", sum: 4, ), },
    versions: { "Mind": 3, },
    format: 1,
) // the end"#;
    let expected = loaded(plain);
    assert_eq!(expected.len(), 2);
    for text in [
        edited.into(),
        format!("\u{feff}{}", edited.replace('\n', "\r\n")),
        edited.replace("    ", "\t"),
    ] {
        let world = loaded(&text);
        assert_eq!(
            (world.checksum(), describe(&world)),
            (expected.checksum(), describe(&expected))
        );
    }
}

#[test]
fn entities_can_be_added_and_deleted_without_touching_the_replay_state() {
    let mut world = new_world();
    let doomed = world.spawn(Health { now: 1, rate: 0.0 });
    let hunter = world.spawn((Mind::Chase(doomed), Knows([doomed].into())));
    let text = String::from_utf8(world.save_to_vec(Format::Ron).unwrap()).unwrap();
    let mut world = loaded(&text.replacen("\"0v1\": {", "\"200v7\": {", 1));
    world.spawn_batch((0..300).map(|_| Frozen));
    assert_eq!(
        (world.len(), world.debug(hunter).to_string()),
        (302, "64v1: Chase(DANGLING)".into())
    );
    assert_eq!(
        world.query::<Entity>().matching::<Added<Health>>().single().unwrap().to_string(),
        "200v7"
    );
}

#[test]
fn text_in_another_encoding_is_refused_with_advice() {
    let utf16: Vec<u8> = "\u{feff}(format: 1)".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(new_world().load_from_slice(&utf16).unwrap_err().to_string().contains("UTF-8"));
}
