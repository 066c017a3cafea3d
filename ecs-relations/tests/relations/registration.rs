use ecs_relations::Relation;
use ecs_relations::prelude::*;

use crate::family::*;

/// The first error, which is about `relation` if there is anything wrong with it.
fn error_of(relation: impl Relation<Game>) -> String {
    World::<Game>::builder().relation(relation).build().unwrap_err().to_string()
}

#[test]
fn a_link_must_be_registered_exactly_once() {
    let missing = builder().build().unwrap_err().to_string();
    assert_eq!(missing, "`Parent` is not registered: pass its relation to `.relation(..)`");
    let twice =
        builder().relation(Tree::new()).relation(ToMany::<Children>::new()).build().unwrap_err();
    assert!(twice.to_string().starts_with("`Children` is registered twice"));
}

#[test]
fn an_option_that_a_kind_lacks_is_refused() {
    for (error, component, option) in [
        (error_of(ToOne::<Follows>::new().left(OnDelete::Cascade)), "Follows", "left"),
        (error_of(ToOne::<Follows>::new().capacity(2)), "Follows", "capacity"),
        (error_of(ToMany::<Likes>::new().right(OnDelete::Unlink)), "Likes", "right"),
        (error_of(ToMany::<Likes>::new().capacity(usize::MAX)), "Likes", "capacity"),
        (error_of(ToMany::<Likes>::new().capacity(1 << 28)), "Likes", "capacity"),
        (error_of(OneToOne::<Previous, Next>::new().limit(1)), "Previous", "limit"),
        (
            error_of(OneToOne::<MarriedTo, MarriedTo>::new().left(OnDelete::Despawn)),
            "MarriedTo",
            "left",
        ),
        (error_of(OneToOne::<MarriedTo, MarriedTo>::new().acyclic(false)), "MarriedTo", "acyclic"),
        (error_of(ManyToMany::<Likes, Likes>::new().acyclic(true)), "Likes", "acyclic"),
        (error_of(Tree::new().on_delete(OnDelete::Cascade)), "Parent", "on_delete"),
    ] {
        assert!(
            error.starts_with(&format!("cannot register `{component}`: `.{option}(..)`")),
            "{error}"
        );
    }
}
