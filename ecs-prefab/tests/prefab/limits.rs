//! Small files that would explode.

use crate::game::*;

fn file(count: usize, prefab: impl Fn(usize) -> String) -> String {
    let all = (1..=count).map(|at| format!(r#""p{at}": ({}),"#, prefab(at)));
    format!(r#"{{"p0": (components: {{"Speed": 1}}), {}}}"#, String::from_iter(all))
}

fn parts(count: usize, base: usize) -> String {
    let all = (0..count).map(|at| format!(r#""{at}": (base: "p{base}", via: "CarriedBy"),"#));
    format!("parts: {{{}}}", String::from_iter(all))
}

#[track_caller]
fn assert_over(text: &str, message: &str) {
    let error = refusal(&mut new_game().0, text);
    assert!(
        error.kind() == PrefabErrorKind::OverLimit && error.to_string().contains(message),
        "{error}"
    );
}

#[test]
fn nesting_is_limited_in_whichever_order_prefabs_are_written() {
    let chain = |count| file(count, |at| format!(r#"base: "p{}""#, at - 1));
    let reversed = |count| file(count, |at| format!(r#"base: "p{}""#, (at + 1) % (count + 1)));
    world_with(&chain(32));
    world_with(&reversed(32));
    for text in [chain(33), reversed(33), reversed(20_000), file(40, |at| parts(1, at - 1))] {
        assert_over(&text, "nested more than 32 deep");
    }
    // The last two would nest only in a parser that goes on after an error.
    for piece in ["(", "[", "{", "Some(", "[)", "{a:},[[]],"] {
        let brackets = format!(r#"{{"a": (components: {{"Speed": [{}"#, piece.repeat(100_000));
        assert_eq!(refusal(&mut new_game().0, &brackets).kind(), PrefabErrorKind::Syntax);
    }
}

#[test]
fn a_prefab_has_at_most_ten_thousand_entities() {
    let mut world = world_with(&file(2, |at| parts(99, at - 1)));
    world.spawn_prefab("p2", ()).unwrap();
    assert_eq!(world.query::<Entity>().count(), 1 + 99 + 99 * 99);
    assert_over(&file(2, |at| parts(100, at - 1)), "more than 10000 entities");
    assert_over(&file(10, |at| parts(10, at - 1)), "more than 10000 entities");
}

#[test]
fn many_large_prefabs_or_values_are_refused_before_any_is_built() {
    let copies = |at| if at < 3 { parts(99, at - 1) } else { r#"base: "p2""#.into() };
    assert_over(&file(1000, copies), "expand to more than 16 MiB");
    let long = format!(
        r#"components: {{"Mind": (temper: Calm, loot: {{"{}": 1}})}}"#,
        "x".repeat(100_000)
    );
    assert_over(
        &file(3, |at| if at == 1 { long.clone() } else { parts(20, at - 1) }),
        "expand to more than 16 MiB",
    );
    assert_over(&" ".repeat((2 << 20) + 1), "at most 2 MiB");
}

#[test]
fn the_limit_of_a_relation_is_checked_first() {
    let error = refusal(&mut new_game().0, &file(1, |_| parts(121, 0)));
    assert!(error.to_string().contains("more than 120 `Carries`"), "{error}");
}
