//! The `colony` example.

mod common;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

#[test]
fn a_seed_decides_the_whole_game() {
    let play = |seed| common::output("colony", &["--seed", seed, "--years", "4"]);
    let story = play("1");
    for event in
        ["Winter comes.", "begin a feud.", "make peace.", "starves.", "Year 5 begins.", "checksum "]
    {
        assert!(story.contains(event), "{event} is not in:\n{story}");
    }
    assert_eq!(story, play("1"));
    assert_ne!(story, play("2"));
    common::assert_refused("colony", &["--seed", "many"], "--seed");
}

#[test]
fn a_watched_game_shows_a_bad_edit_and_follows_a_good_one() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let units = include_str!("../colony/prefabs/units.ron");
    write("items.ron", include_str!("../colony/prefabs/items.ron"));
    write("units.ron", units);
    let mut game = Command::new(common::build("colony"))
        .args(["--watch", "--years", "5", "--prefabs"])
        .arg(folder.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(game.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut wait_for = |text| lines.find(|line| line.contains(text));
    wait_for("Year 1");
    write("units.ron", &units.replace("\"Stride\": 2", "\"Strde\": 2"));
    let refusal = wait_for("Not reloaded");
    write("units.ron", &units.replace("\"Stride\": 1", "\"Stride\": 3"));
    let reload = wait_for("Reloaded");
    game.kill().and_then(|()| game.wait()).unwrap();
    assert!(refusal.unwrap().contains("in `runner`: there is no component `Strde`"));
    assert!(reload.unwrap().contains("Reloaded worker, runner; 15 instances follow."));
}
