//! The `sprites` example, without a display.

mod common;

#[test]
fn a_headless_run_times_both_simulations() {
    let output = common::output("sprites", &["--headless", "--count", "300", "--frames", "400"]);
    assert!(
        output.starts_with("300 sprites, 400 frames") && output.contains("boxed objects"),
        "{output}"
    );
}

#[test]
fn bad_options_are_refused() {
    common::assert_refused("sprites", &["--count", "0"], "--count");
    common::assert_refused("sprites", &["--screenshot", "shot.gif"], ".png");
    common::assert_refused("sprites", &["--screenshot", "no/such/shot.png"], "no folder");
    common::assert_refused("sprites", &["--headless", "--screenshot", "shot.png"], "--headless");
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_it_says_what_to_do() {
    common::assert_refused("sprites", &[], "pass --headless");
}
