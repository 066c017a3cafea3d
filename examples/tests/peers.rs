//! The `peers` example.

mod common;

#[test]
fn rollbacks_undo_spawns_despawns_and_links_and_every_run_agrees() {
    let output = common::output("peers", &["--frames", "100"]);
    let runs: Vec<&str> = output.lines().take(4).collect();
    for (run, name) in runs.iter().zip(["a plain run", "the sync test", "peer 0", "peer 1"]) {
        assert!(run.starts_with(&format!("{}  {name}:", &output[..16])), "{output}");
        assert!(!run.contains(" 0 "), "{output}");
    }
    assert_eq!(runs.len(), 4, "{output}");
}

#[test]
fn state_outside_the_world_fails_the_sync_test() {
    common::assert_refused("peers", &["--desync"], "sync test failed: Detected checksum mismatch");
}

#[test]
fn state_outside_the_world_makes_the_peers_desync() {
    common::assert_refused(
        "peers",
        &["--desync", "--skip-sync-test"],
        "detected a desync at frame",
    );
}

#[test]
fn a_run_without_a_rollback_fails() {
    common::assert_refused("peers", &["--frames", "1"], "never rolled back");
}
