//! Edits, and those that are refused.

use ecs_inspector::Inspector;

use crate::fleet::*;
use crate::session::*;

/// Each field of a form that can be written, with what the page would send for it.
fn writable(field: &Value, found: &mut Vec<(Value, Value)>) {
    let notation =
        if field["kind"] == "text" || field["kind"] == "entity" { "text" } else { "ron" };
    found
        .extend(field["path"].as_str().map(|path| (json!(path), json!({notation: field["text"]}))));
    field["parts"].as_array().unwrap().iter().for_each(|part| writable(part, found));
}

#[test]
fn every_field_of_a_form_can_be_written_back_as_it_is_shown() {
    let (mut session, _page) = Session::paused(0);
    let mut written = 0;
    for entity in ["Argo", "Calypso", HOSTILE].map(|name| session.named(name)) {
        let before = session.look("entity", json!({"entity": entity}));
        for component in before["components"].as_array().unwrap() {
            let mut fields = Vec::new();
            writable(&component["value"], &mut fields);
            for (path, value) in fields {
                session.edit("patch", json!({"entity": entity, "name": component["name"], "path": path, "value": value}));
                written += 1;
            }
        }
        assert_eq!(session.look("entity", json!({"entity": entity})), before);
    }
    assert!(written > 45, "{written}");
}

#[test]
fn edits_take_the_normal_route_and_are_signed() {
    let (mut session, _page) = Session::paused(0);
    let [argo, beagle, jason] = ["Argo", "Beagle", "Jason"].map(|name| session.named(name));
    session.edit("patch", json!({"entity": argo, "name": "Orders", "path": "now", "value": {"ron": "Patrol(radius: 2)"}}));
    session.edit("patch", json!({"name": "Weather", "path": "wind", "value": {"ron": "9"}}));
    session.edit("insert", json!({"entity": argo, "name": "Docked", "value": {"ron": "()"}}));
    session.edit("remove", json!({"entity": argo, "name": "Engine"}));
    session.edit("link", json!({"entity": jason, "name": "Parent", "target": beagle}));
    session.edit("unlink", json!({"entity": argo, "name": "Target", "target": beagle}));
    session.edit("despawn", json!({"entity": beagle}));
    let world = &session.game.world;
    assert!(matches!(world.get::<Orders>(argo).unwrap().now, Order::Patrol { radius: 2.0 }));
    assert_eq!(
        [
            world.has::<Docked>(argo),
            world.has::<Engine>(argo),
            world.has::<Target>(argo),
            world.is_alive(jason)
        ],
        [true, false, false, false]
    );
    assert_eq!(world.resource::<Weather>().wind, 9);

    let entries = &session.look("journal", json!({"entity": jason}))["entries"];
    assert_eq!(each(entries, "/change"), json!(["despawned", "linked", "unlinked"]));
    assert_eq!(each(entries, "/other/id"), json!([beagle, beagle, argo]));
    assert_eq!(entries[0]["system"], "the inspector");
}

fn state(session: &mut Session) -> Value {
    let entities = Vec::from_iter(session.game.world.entities());
    let mut all = Vec::from_iter(
        entities.into_iter().map(|it| session.look("entity", json!({"entity": it}))),
    );
    all.extend(["resources", "status", "journal"].map(|name| session.look(name, json!({}))));
    all.into()
}

#[test]
fn a_refused_edit_changes_nothing_and_says_why() {
    let (mut session, _page) = Session::paused(0);
    let (argo, jason, dead) = (session.named("Argo"), session.named("Jason"), "999v1");
    let patch = |name, path, ron| json!({"patch": {"entity": argo, "name": name, "path": path, "value": {"ron": ron}}});
    let before = state(&mut session);
    for (edit, cause) in [
        (patch("Hull", "value", "300"), "`Hull.value`: invalid value: integer `300`, expected u8"),
        (patch("Hull", "value", "1,5"), "expected the end"),
        (patch("Hull", "value", ""), "expected a value"),
        (patch("Hull", "valu", "1"), "the nearest is `value`"),
        (patch("Engine", "", "1"), "not `Deserialize`"),
        (patch("Orders", "now", &"[".repeat(5000)), "nested more than"),
        (
            json!({"insert": {"entity": argo, "name": "Hull", "value": {"ron": "(value: 1)"}}}),
            "missing field `is_sealed`",
        ),
        (json!({"remove": {"entity": argo, "name": "Docked"}}), "has no `Docked`"),
        (json!({"link": {"entity": argo, "name": "Parent", "target": jason}}), "cycle"),
        (json!({"link": {"entity": argo, "name": "Hull", "target": jason}}), "is not a link"),
        (
            json!({"unlink": {"entity": argo, "name": "Target", "target": jason}}),
            "has no `Target` link to",
        ),
        (json!({"unlink": {"entity": argo, "name": "Target", "target": dead}}), "is not alive"),
        (json!({"despawn": {"entity": dead}}), "is not alive"),
        (
            json!({"switch": {"position": 0, "name": "other", "is_on": false}}),
            "the schedule has changed",
        ),
        (json!({"seek": {"frame": u64::MAX}}), "is not in the history"),
    ] {
        let error = session.ask(json!({"edit": edit})).unwrap_err();
        assert!(error["error"].as_str().unwrap().contains(cause), "{error}");
    }
    assert_eq!(state(&mut session), before);
}

#[test]
fn it_is_read_only_unless_the_game_allows_edits() {
    let mut session = Session::with(0, Inspector::builder().history(5));
    let argo = session.named("Argo");
    let name = session.look("systems", json!({}))["systems"][0]["name"].take();
    for edit in [
        json!({"despawn": {"entity": argo}}),
        json!({"pause": {}}),
        json!({"seek": {"frame": 0}}),
        json!({"switch": {"position": 0, "name": name, "is_on": false}}),
    ] {
        assert!(session.ask(json!({"edit": edit})).unwrap_err().to_string().contains("read-only"));
    }
    assert!(session.serve() && session.game.world.is_alive(argo));
}
