//! The `family` example.

mod common;

#[test]
fn the_family_is_shown_at_each_step() {
    let output = common::output("family", &[]);
    for expected in [
        "0v1: Name(\"Father\"), Children(Alex, Jack, Kevin)",
        "0v1: Name(\"Father\"), Children(Kevin)\n",
        "would close a cycle",
        "some son is one:  Father\n  WithLinksAll, every son is one: (nobody)",
        "the father is one:    Jack, Kevin, Alex",
        "Cascade: the father unlinks Alex, and is then despawned:\n  64v1: Name(\"Alex\")\n\n",
        "Despawn: the father unlinks Alex, and is then despawned:\n  (nobody is left)",
        "Name(\"Kevin\"), Parent(0v1 (dead))",
    ] {
        assert!(output.contains(expected), "no {expected:?} in:\n{output}");
    }
}

#[test]
fn the_graph_alone_is_printed_with_dot() {
    let graph = common::output("family", &["--dot"]);
    assert!(graph.starts_with("digraph") && graph.contains("[label=\"Kevin\"]"), "{graph}");
    assert_eq!(graph.matches("-> \"0v1\"").count(), 3);
}
