//! The `colony` example.

mod common;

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
