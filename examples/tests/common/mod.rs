//! Runs an example as a user does.

#![allow(dead_code, reason = "each test file uses a part")]

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Builds for the whole workspace, as `cargo test --workspace` has just done. `cargo run` would choose
/// other features, and so build everything again.
pub(crate) fn build(example: &str) -> PathBuf {
    let output = Command::new(env!("CARGO"))
        .current_dir(ROOT)
        .args(["build", "--quiet", "--workspace", "--example", example])
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<serde_json::Value>()
        .find_map(|message| message.unwrap()["executable"].as_str().map(PathBuf::from))
        .expect("the example builds")
}

fn run(example: &str, arguments: &[&str]) -> Output {
    Command::new(build(example))
        .current_dir(ROOT)
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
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
