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

#[test]
fn bad_arguments_and_a_dead_link_are_errors() {
    common::assert_refused("arena", &[], "choose server, client or local");
    common::assert_refused("arena", &["local", "--loss", "101"], "--loss");
    common::assert_refused("arena", &["local", "--clients", "2000"], "at most 1024");
    common::assert_refused(
        "arena",
        &["local", "--clients", "1", "--ghosts", "0", "--loss", "100"],
        "was lost",
    );
}
