//! What each view is told.

use ecs_prefab::WorldPrefabs;

use crate::session::*;

#[test]
fn systems_have_their_times_and_verdicts_and_one_that_is_off_holds_events_up() {
    let (mut session, _page) = Session::paused(0);
    let systems = session.look("systems", json!({}))["systems"].take();
    assert_eq!(
        (&systems[0]["writes"], &systems[0]["reads"]),
        (&json!(["Place"]), &json!(["Drift"]))
    );
    session.edit(
        "switch",
        json!({"position": 3, "name": find(&systems, "listen")["name"], "is_on": false}),
    );
    (0..3).for_each(|_| session.edit("step", json!({})));
    let runs = session.look("systems", json!({}))["runs"].take();
    let mut ran = Vec::from_iter(
        runs[2]["spans"].as_array().unwrap().iter().map(|span| span[0].as_u64().unwrap()),
    );
    ran.sort_unstable();
    assert_eq!(ran, [0, 1, 2, 4, 5, 6]);
    assert_eq!(find(&session.look("events", json!({})), "Bell")["readers"], json!([["listen", 3]]));

    let verdicts = session.look("matches", json!({"entity": session.named("Calypso")}));
    assert_eq!(each(&verdicts, "/system"), json!(["sail", "sink"]));
    assert_eq!(each(&verdicts, "/queries/0/1"), json!(["it has `Docked`", null]));
}

#[test]
fn a_wide_parent_is_read_a_page_at_a_time_and_its_scattered_children_get_advice() {
    let (mut session, _page) = Session::paused(100_000);
    let harbour = session.named("Harbour");
    let page = session.look("links", json!({"entity": harbour, "link": "Children", "from": 99_900, "columns": ["Place.0.0"], "rows": 2}));
    assert_eq!((&page["total"], &page["next"]), (&json!(100_000), &json!(99_902)));
    assert_eq!(each(&page["rows"], "/cells/0/value"), json!(["99900.0", "99901.0"]));
    let details = session.look("entity", json!({"entity": harbour}));
    assert!(
        find(&details["components"], "Children")["links"][0] == 100_000
            && details.to_string().len() < 5000
    );
    let found = session.look(
        "search",
        json!({"query": "Place, !Drift", "from": 0, "spent": 0, "columns": [], "rows": 1}),
    );
    assert_eq!(found["total"], 50_002);

    let storage = session.look("storage", json!({}));
    assert_eq!(find(&storage["columns"], "Drift")["count"], 50_002);
    assert_eq!(
        each(&storage["advice"], "/call"),
        json!([".pack::<(Drift, Place), Without<Docked>>()"])
    );
    assert_eq!(
        (&storage["advice"][0]["matches"], &storage["advice"][0]["systems"]),
        (&json!(50_001), &json!(["sail"]))
    );
}

#[test]
fn each_connection_says_why_it_does_or_does_not_receive_an_entity() {
    let (mut session, _page) = Session::paused(0);
    (0..5).for_each(|_| session.edit("step", json!({})));
    let verdicts = ["Argo", "Beagle", "Jason"].map(|name| {
        let mut client =
            session.look("connections", json!({"entity": session.named(name)}))["clients"][0]
                .take();
        assert!(client["id"] == "7" && client["ghosts"] == 1, "{client}");
        (client["verdict"]["is_sent"] == true, client["verdict"]["reason"].take())
    });
    let reasons = [
        "the game has paired the two",
        "no pair, sector, ancestor or default query gives it",
        "it has no `Ghost`, or is a `Prefab`",
    ];
    assert_eq!(
        verdicts,
        [(true, reasons[0].into()), (false, reasons[1].into()), (false, reasons[2].into())]
    );
}

#[test]
fn an_instance_goes_by_its_prefab_and_a_dead_one_by_what_it_had() {
    let (mut session, _page) = Session::paused(0);
    session
        .game
        .world
        .load_prefabs([("boats.ron", r#"{"dinghy": (components: {"Ship": ()})}"#)])
        .unwrap();
    let dinghy = session.game.world.spawn_prefab("dinghy", ()).unwrap();
    let found = session.look(
        "search",
        json!({"query": "'ding', !Prefab", "from": 0, "spent": 0, "columns": [], "rows": 9}),
    );
    assert_eq!(each(&found["rows"], "/entity/name"), json!(["dinghy"]));

    session.game.world.despawn(dinghy);
    let entries = session.look("journal", json!({"change": "despawned"}))["entries"].take();
    assert_eq!(each(&entries, "/entity/types"), json!([["Ship", "ecs_prefab::Instance"]]));
}
