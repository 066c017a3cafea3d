//! Runs an example as a user does.

#![allow(dead_code, reason = "each test file uses a part")]

use std::process::{Command, Output};

fn run(example: &str, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO"))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .args(["run", "--quiet", "--example", example, "--"])
        .args(arguments)
        .output()
        .unwrap()
}

/// What a successful run prints.
pub(crate) fn output(example: &str, arguments: &[&str]) -> String {
    let output = run(example, arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Asserts that the run fails with one line that has `cause`, and prints nothing else.
#[track_caller]
pub(crate) fn assert_refused(example: &str, arguments: &[&str], cause: &str) {
    let output = run(example, arguments);
    let error = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{error}");
    assert!(error.contains(cause) && error.lines().count() == 1, "{error}");
    assert!(output.stdout.is_empty());
}
