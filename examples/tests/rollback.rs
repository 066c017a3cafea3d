//! The `rollback` example.

mod common;

#[test]
fn every_replay_ends_with_one_checksum() {
    let output = common::output("rollback", &["--frames", "41"]);
    let checksums: Vec<&str> = output.lines().map(|line| &line[..16]).collect();
    assert_ne!(checksums[0], checksums[1]);
    assert_eq!(checksums[1..5], [checksums[1]; 4], "{output}");
    common::assert_refused("rollback", &["--replay", "Cargo.toml"], "line 1");
}
