//! The `arena` example, on loopback.

mod common;

#[test]
fn bots_end_equal_to_the_server_in_spite_of_loss() {
    let output = common::output(
        "arena",
        &["local", "--clients", "3", "--ghosts", "800", "--ticks", "80", "--loss", "10"],
    );
    assert_eq!(output.matches(", equal\n").count(), 3, "{output}");
    assert!(!output.contains(" 0 dropped"), "{output}");
}

/// The number that follows `label` in the output.
fn figure(output: &str, label: &str) -> f64 {
    let rest = output.split_once(label).unwrap().1;
    rest.split([' ', '%']).next().unwrap().parse().unwrap()
}

#[test]
fn the_game_answers_at_once_moves_smoothly_and_agrees_on_shots_unless_it_is_plain() {
    let arguments =
        ["local", "--clients", "4", "--ghosts", "200", "--latency", "100", "--loss", "5"];
    let [output, plain] = [&[][..], &["--plain"]]
        .map(|more| common::output("arena", &[&arguments[..], more].concat()));
    let figures = |output| {
        ["its own movement: ", "stood still: ", "server agree: "].map(|it| figure(output, it))
    };
    let [delay, still, agreed] = figures(&output);
    assert!(
        delay == 0.0 && still < 1.0 && agreed > 98.0 && figure(&output, "corrections: ") > 0.0,
        "{output}"
    );
    let [delay, still, agreed] = figures(&plain);
    assert!(delay > 6.0 && still > 2.0 && agreed == 0.0, "{plain}");
}

#[test]
fn latency_and_a_narrow_link_only_make_it_take_longer() {
    let settling_ticks = |link: &[&str]| {
        let arguments =
            [&["local", "--clients", "2", "--ghosts", "800", "--ticks", "60"], link].concat();
        let output = common::output("arena", &arguments);
        assert_eq!(output.matches(", equal\n").count(), 2, "{output}");
        let before = output.split(" more to settle").next().unwrap();
        before.rsplit(' ').next().unwrap().parse::<u32>().unwrap()
    };
    let perfect = settling_ticks(&[]);
    assert!(settling_ticks(&["--latency", "200"]) >= perfect + 9);
    // These clients need about 13 kB a second.
    assert!(settling_ticks(&["--bandwidth", "6"]) > perfect + 30);
}

#[test]
fn bad_arguments_and_a_dead_link_are_errors() {
    common::assert_refused("arena", &[], "choose server, client or local");
    common::assert_refused("arena", &["local", "--loss", "101"], "--loss");
    common::assert_refused("arena", &["server", "--bots", "1001"], "--bots");
    common::assert_refused("arena", &["local", "--bandwidth", "0"], "--bandwidth");
    common::assert_refused("arena", &["local", "--clients", "2000"], "at most 1024");
    common::assert_refused(
        "arena",
        &["local", "--clients", "1", "--ghosts", "0", "--loss", "100"],
        "was lost",
    );
}
