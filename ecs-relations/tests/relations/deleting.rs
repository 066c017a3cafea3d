use ecs_relations::prelude::*;
use ecs_test_support::{Counted, Ledger};

use crate::family::*;

#[test]
fn despawn_fires_only_from_its_own_side() {
    let (mut world, [parent, other, leaves, moves, dropped]) =
        world_with(Tree::new().right(OnDelete::Despawn));
    world.add_links::<Children>(parent, [leaves, moves, dropped]).unwrap();
    assert!(world.remove_link::<Parent>(leaves));
    world.add_links::<Children>(other, [moves]).unwrap();
    assert_eq!(world.remove_links::<Children>(parent, [dropped, dropped, moves]), 1);
    assert!(world.entities().eq([parent, other, leaves, moves]));
    assert!(!world.has::<Children>(parent));
}

#[test]
fn a_call_is_ok_even_if_its_holder_is_among_the_victims() {
    let (mut world, [old, new, child]) = world_with(cascading().left(OnDelete::Despawn));
    world.add_links::<Children>(old, [new, child]).unwrap();
    assert_eq!(world.set_link::<Parent>(child, new), Ok(()));
    assert!(world.is_empty());
}

#[test]
fn a_one_way_link_outlives_its_target_but_is_passed_over() {
    let (mut world, [holder, gone, stays]) = world_with(Tree::new());
    world.insert(holder, Follows { leader: gone, distance: 2.0 }).unwrap();
    world.add_links::<Likes>(holder, [gone, stays]).unwrap();
    world.despawn(gone);
    let heir = world.spawn(());
    assert_eq!(heir.index(), gone.index());

    assert_eq!(world.get::<Follows>(holder).unwrap().leader, gone);
    assert_eq!(
        (world.link::<Follows>(holder), world.link_data::<Likes>(holder, gone)),
        (None, None)
    );
    assert!(world.links::<Likes>(holder).eq([stays]));
    assert!(!world.remove_link::<Follows>(holder) && !world.has::<Follows>(holder));
    assert_eq!(world.remove_links::<Likes>(holder, [stays]), 1);
    assert!(!world.has::<Likes>(holder));
}

#[test]
fn despawning_through_a_cycle_of_two_relations_empties_the_world() {
    let (mut world, []) = world_with(cascading());
    for _ in 0..1000 {
        let a = world.spawn(Name("a"));
        let b = world.spawn((Name("b"), Parent(a)));
        world.add_link_with::<Likes>(a, b, 1.0).unwrap();
        world.add_link_with::<Likes>(b, a, 2.0).unwrap();
        let matches: Vec<Entity> =
            world.query::<Entity>().matching::<With<Name>>().iter().collect();
        matches.into_iter().for_each(|entity| _ = world.despawn(entity));
        assert!(world.is_empty());
    }
}

#[test]
fn a_plain_link_beside_a_cascade_is_harmless_in_either_declaration_order() {
    fn despawn_owner<S: Stores<Parent> + Stores<Children> + Stores<Previous> + Stores<Next>>() {
        let builder = World::<S>::builder().relation(cascading());
        let mut world = builder.relation(OneToOne::<Previous, Next>::new()).build().unwrap();
        let owned = world.spawn(());
        let owner = world.spawn((Children(Links::from([owned])), Next(owned)));
        assert!(world.despawn(owner) && world.is_empty());
    }
    world! { Forwards { components: [Parent, Children, Previous, Next] } }
    world! { Backwards { components: [Next, Previous, Children, Parent] } }
    despawn_owner::<Forwards>();
    despawn_owner::<Backwards>();
}

#[test]
fn partners_are_dropped_once_when_a_world_is_cleared_or_dropped() {
    #[derive(EntityLinks)]
    struct Partners(Links<Counted>);
    world! { Small { components: [Parent, Children, Partners, Follows] } }

    for clear in [false, true] {
        let ledger = Ledger::default();
        let builder =
            World::<Small>::builder().relation(cascading()).relation(ToOne::<Follows>::new());
        let unlinks = std::sync::Arc::new(std::sync::Mutex::new(0));
        let counter = unlinks.clone();
        let builder = builder.on_unlink::<Partners>(move |_, _, _| *counter.lock().unwrap() += 1);
        let mut world = builder.relation(ManyToMany::<Partners, Partners>::new()).build().unwrap();
        let parent = world.spawn(());
        let [a, b] = [(); 2].map(|()| world.spawn(Parent(parent)));
        world.add_link_with::<Partners>(a, b, ledger.value(1)).unwrap();
        *world.link_data_mut::<Partners>(b, a).unwrap() = ledger.value(2);
        world.set_link::<Follows>(parent, a).unwrap();
        assert_eq!(ledger.live(), 2);
        if clear {
            world.clear();
            assert_eq!((world.len(), ledger.live()), (0, 0));
        }
        drop(world);
        assert_eq!((ledger.live(), *unlinks.lock().unwrap()), (0, usize::from(clear)));
    }
}
