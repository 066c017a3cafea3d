//! The `combat` example.

mod common;

#[test]
fn the_account_depends_only_on_the_seed() {
    let account = common::output("combat", &["--seed", "7"]);
    assert_eq!(account, common::output("combat", &["--seed=7"]));
    assert_ne!(account.lines().nth(1), common::output("combat", &["--seed", "8"]).lines().nth(1));
    assert_eq!(account.matches(" kills ").count() + account.matches("over the wall").count(), 6);
    assert!(
        account.contains("goes with") && account.ends_with("left on the field: 0.\n"),
        "{account}"
    );
    common::assert_refused("combat", &["--seed", "many"], "--seed");
}
