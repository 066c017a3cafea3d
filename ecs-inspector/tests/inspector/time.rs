//! Pausing, stepping, and going back.

use std::time::Duration;

use ecs_core::inspect::{ScheduleInspect, WorldInspect};

use ecs_net::prelude::v2::*;

use crate::fleet::*;
use crate::session::*;

fn frames_run(session: &Session) -> u64 {
    session.game.world.resource::<Weather>().frames
}

fn step(session: &mut Session, frames: usize) -> u64 {
    (0..frames).for_each(|_| session.edit("step", json!({})));
    session.look("status", json!({}))["frame"].as_u64().unwrap()
}

#[test]
fn going_back_shows_what_differs_and_going_on_drops_the_later_frames() {
    let (mut session, _page) = Session::paused(0);
    let [argo, beagle] = ["Argo", "Beagle"].map(|name| session.named(name));
    let earlier = step(&mut session, 7);
    step(&mut session, 1);
    session.edit(
        "patch",
        json!({"entity": beagle, "name": "Hull", "path": "value", "value": {"ron": "0"}}),
    );
    let latest = step(&mut session, 1);
    assert_eq!((frames_run(&session), session.game.world.is_alive(beagle)), (9, false));
    assert_eq!(session.look("status", json!({}))["reach"], json!([latest - 5, latest]));
    let history = |session: &mut Session| {
        each(&session.look("journal", json!({"entity": beagle}))["entries"], "/system")
    };
    assert_eq!(history(&mut session), json!(["sink", "the inspector"]));

    session.edit("seek", json!({"frame": earlier}));
    assert_eq!((frames_run(&session), history(&mut session)), (7, json!([])));
    let rows = &session.look("differences", json!({"frame": latest, "from": 0}))["rows"];
    assert_eq!(each(rows, "/id"), json!([null, argo, beagle, session.named("Calypso")]));
    assert_eq!(rows[3]["types"][0][1][0][1], "… 100000 items: too large to compare");
    assert_eq!(rows[0]["types"], json!([["Weather", [["frames", "7", "9"]]]]));
    assert_eq!(rows[1]["types"], json!([["Place", [["0", "7.0", "9.0"]]]]));
    assert_eq!(rows[2]["is_alive"], json!([true, false]));

    for (frame, run) in [(latest - 5, 4), (latest, 9)] {
        session.edit("seek", json!({"frame": frame}));
        assert_eq!(frames_run(&session), run);
    }
    assert_eq!(history(&mut session), json!(["sink", "the inspector"]));

    session.edit("seek", json!({"frame": earlier}));
    assert_eq!(step(&mut session, 3), earlier + 3);
    assert_eq!(
        (frames_run(&session), session.game.world.is_alive(beagle), history(&mut session)),
        (10, true, json!([]))
    );
    session.edit("resume", json!({}));
    assert!(session.serve());
}

#[test]
fn a_page_that_is_closed_leaves_the_game_running_in_the_present_and_at_no_cost() {
    let (mut session, page) = Session::paused(0);
    let latest = step(&mut session, 3);
    session.edit("seek", json!({"frame": latest - 2}));
    assert!(session.game.world.journal().is_some() && session.game.schedule.times().len() == 3);
    drop(page);
    assert!((0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(2));
        session.serve()
    }));
    assert_eq!((frames_run(&session), session.game.schedule.times().len()), (3, 0));
    assert!(session.game.world.journal().is_none());
}

#[test]
fn without_a_history_the_error_says_how_to_get_one() {
    let mut session = Session::with(0, ecs_inspector::Inspector::builder().allow_edits());
    let error = session.ask(json!({"edit": {"seek": {"frame": u64::MAX}}})).unwrap_err();
    assert!(error.to_string().contains(".history(frames)") && session.serve());
}

#[test]
fn an_edit_in_the_past_makes_that_frame_the_present_and_a_change_deep_in_a_list_shows() {
    let (mut session, _page) = Session::paused(0);
    let argo = session.named("Argo");
    session.game.world.insert(argo, Chart(vec![0; 5000])).unwrap();
    let frame = step(&mut session, 3) - 1;
    session.edit("seek", json!({"frame": frame}));
    session.edit(
        "patch",
        json!({"entity": argo, "name": "Chart", "path": "4000", "value": {"ron": "1"}}),
    );
    assert_eq!(session.look("status", json!({}))["reach"][1], frame);
    session.edit("seek", json!({"frame": frame - 1}));
    let rows = &session.look("differences", json!({"frame": frame, "from": 0}))["rows"];
    assert_eq!(rows[1]["types"][0], json!(["Chart", [["4000", "0", "1"]]]));

    let jason = session.named("Jason");
    let harbour = session.named("Harbour");
    [argo, jason]
        .into_iter()
        .for_each(|it| session.game.world.set_link::<Parent>(it, harbour).unwrap());
    let frame = step(&mut session, 1) - 1;
    session.game.world.despawn(argo);
    let rows = &session.look("differences", json!({"frame": frame, "from": 0}))["rows"];
    assert_eq!(
        find(rows, "Harbour")["types"],
        json!([["Children", [["", "[1 in both]", format!("[{argo}, 1 in both]")]]]])
    );
}

#[test]
fn the_game_s_own_journal_is_shown_from_before_the_inspector() {
    let mut session = Session::with(0, ecs_inspector::Inspector::builder());
    let world = &mut session.game.world;
    world.start_journal(10);
    world.journal_mut().unwrap().set_frame(1 << 40);
    let early = world.spawn(());
    assert_eq!(
        session.look("journal", json!({"entity": early}))["entries"][0]["frame"],
        1u64 << 40
    );
}

#[test]
fn a_new_world_gets_a_journal_unless_that_would_slow_every_frame() {
    let (mut session, _page) = Session::paused(0);
    session.game = Game::new(20_000);
    for frame in 0..4 {
        session.serve();
        assert_eq!(session.game.world.journal().is_some(), frame < 3);
        session.game.world.insert_matching::<()>(Docked);
    }
    assert_eq!(session.look("journal", json!({})), json!({"entries": [], "since": null}));
}
