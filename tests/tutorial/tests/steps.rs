//! Each step of the tutorial prints what its page shows.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const TUTORIAL: &str = env!("CARGO_BIN_EXE_ecs-tutorial");

fn printed(arguments: &[&str]) -> String {
    let run = Command::new(TUTORIAL).args(arguments).output().unwrap();
    assert!(
        run.status.success() && run.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );
    String::from_utf8(run.stdout).unwrap()
}

#[test]
fn each_step_that_ends_prints_what_the_page_shows() {
    for step in ["1", "2", "3", "4", "5", "7"] {
        assert_eq!(printed(&[step]), printed(&[step, "output"]), "step {step}");
    }
}

#[test]
fn the_inspected_step_prints_an_address_and_plays_on() {
    // A killed program cannot remove its own folder.
    let folder = tempfile::tempdir().unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    let mut game = Command::new(TUTORIAL)
        .arg("6")
        .env("TMPDIR", folder.path())
        .stdin(Stdio::null())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let shown = printed(&["6", "output"]);
    let lines = BufReader::new(reader).lines().take(shown.lines().count());
    let lines = Vec::from_iter(lines.map(Result::unwrap));
    game.kill().and_then(|()| game.wait()).unwrap();

    // The page has an ellipsis for the port and the token, which differ in each run.
    let (before, after) = shown.split_once('…').unwrap();
    assert!(lines[0].starts_with(before), "{lines:?}");
    assert_eq!(lines[1..], Vec::from_iter(after.lines().skip(1)));
}
