//! The `streaming` example.

mod common;

#[test]
fn a_second_process_finishes_the_journey_with_every_link() {
    let output = common::output("streaming", &["--side", "4", "--size", "200"]);
    for line in ["in 16 regions.", "A second process goes on.", "The journal has 15 quests."] {
        assert!(output.contains(line), "{line} is not in:\n{output}");
    }
    common::assert_refused("streaming", &["--side", "1"], "--side");
    common::assert_refused("streaming", &["--resume", "nowhere"], "game.save");
}
