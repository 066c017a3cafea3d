//! Hooks that panic, ids that share an index, and the plumbing of the macros used by hand.

use ecs_core::ext::Owner;
use ecs_relations::prelude::*;
use ecs_test_support::{Counted, Ledger, panic_message};

#[derive(Component)]
struct Cargo(Counted);
#[derive(EntityLink)]
struct Parent(Entity);
#[derive(EntityLinks)]
struct Children(Links);

world! { Game { components: [Cargo, Parent, Children] } }

fn builder() -> WorldBuilder<Game> {
    World::builder().relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
}

#[test]
fn a_cascade_is_completed_in_spite_of_a_panicking_hook() {
    for builder in [
        builder().on_remove::<Cargo>(|_, cargo| assert!(cargo.0.value != 3, "hooked")),
        builder().on_unlink::<Parent>(|_, _, _| panic!("hooked")),
    ] {
        let (mut world, ledger) = (builder.build().unwrap(), Ledger::default());
        let top = world.spawn(());
        let parent = world.spawn(Parent(top));
        world.spawn_batch((0..6).map(|n| (Parent(parent), Cargo(ledger.value(n)))));
        assert_eq!(panic_message(|| world.despawn(parent)), "hooked");
        assert_eq!((world.len(), ledger.live(), world.has::<Children>(top)), (1, 0, false));
        world.check_relations().unwrap();
    }
}

#[test]
fn both_ends_are_written_before_a_link_hook_panics() {
    let builder = builder().on_link::<Children>(|_, _, _| panic!("linked"));
    let mut world = builder.on_unlink::<Children>(|_, _, _| panic!("unlinked")).build().unwrap();
    let [parent, a, b] = [(); 3].map(|()| world.spawn(()));
    assert_eq!(panic_message(|| world.add_links::<Children>(parent, [a, b])), "linked");
    assert_eq!(panic_message(|| world.remove_link::<Parent>(a)), "unlinked");
    assert!(world.links::<Children>(parent).eq([b]));
    world.check_relations().unwrap();
}

#[test]
fn a_wide_list_tells_apart_ids_that_share_an_index() {
    let id = |index: u64, generation: u64| Entity::from_bits(index << 32 | generation).unwrap();
    let mut expected: Vec<Entity> = (0..100).map(|index| id(index, 1)).collect();
    expected.extend([id(7, 2), Entity::DANGLING, id(4_000_000_000, 1)]);
    let mut links: Links = expected.iter().copied().collect();
    while let Some(target) = expected.get(7 % expected.len().max(1)).copied() {
        assert!(expected.iter().all(|&listed| links.contains(listed)) && !links.contains(id(7, 3)));
        assert_eq!((links.remove(target), links.remove(target)), (Some(()), None));
        expected.retain(|&listed| listed != target);
        assert!(links.iter().eq(expected.iter().copied()));
    }
}

#[test]
fn a_component_that_borrows_the_owner_of_links_is_refused() {
    #[derive(Component)]
    #[component(owner = ecs_relations::__private::Relations)]
    struct Mole;

    impl Owner<Mole> for ecs_relations::__private::Relations {
        type Guard<R> = R;
        type State<S: Schema> = ();

        fn guard<R: std::ops::DerefMut<Target = Mole>>(value: R) -> R {
            value
        }
    }

    world! { Burrow { components: [Mole] } }
    let error = World::<Burrow>::builder().build().unwrap_err();
    assert!(error.to_string().starts_with("`Mole` is not registered"));
}
