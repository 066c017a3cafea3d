//! Parked links.

use super::*;

fn reasons(reloaded: &Reloaded) -> Vec<(&str, Entity, Entity, DropReason)> {
    reloaded.dropped.iter().map(|it| (it.link, it.holder, it.target, it.reason)).collect()
}

#[test]
fn parked_links_keep_their_places_while_the_others_are_reordered() {
    let mut world = new_world();
    let parent = world.spawn(());
    let [a, b, c, d] = [(); 4].map(|()| world.spawn(Parent(parent)));
    let file = world.unload_to_vec([b], Format::Binary).unwrap().1;
    assert!(world.links::<Children>(parent).eq([a, c, d]));
    world.move_link::<Children>(parent, d, 0).unwrap();
    let e = world.spawn(());
    world.insert_links::<Children>(parent, 2, [e]).unwrap();
    assert!(world.links::<Children>(parent).eq([d, a, e, c]));
    let copy = world.clone_entity(parent).unwrap();
    world.reload_from_slice(&file).unwrap();
    assert!(world.links::<Children>(parent).eq([d, b, a, e, c]));
    assert_eq!(world.links::<Children>(copy).count(), 4);
}

#[test]
fn a_wide_one_way_list_neither_sweeps_nor_skips_its_parked_links() {
    let mut world = new_world();
    let known = Vec::from_iter((0..300).map(|_| world.spawn(())));
    let holder = world.spawn(Knows(known.iter().copied().collect()));
    let file = world.unload_to_vec(known.iter().copied(), Format::Binary).unwrap().1;
    assert_eq!(world.links::<Knows>(holder).count(), 0);
    assert_eq!(world.descendants::<Knows>(holder).count(), 0);
    assert_eq!(world.query::<()>().matching::<WithLinksAny<Knows, ()>>().count(), 0);
    for _ in 0..1000 {
        let passer = world.spawn(());
        world.add_links::<Knows>(holder, [passer]).unwrap();
        world.despawn(passer);
    }
    world.reload_from_slice(&file).unwrap();
    assert!(world.links::<Knows>(holder).eq(known));
}

#[test]
fn a_child_whose_parent_has_died_is_despawned_on_arrival() {
    let mut world = new_world();
    let [parent, friend] = [(); 2].map(|()| world.spawn(()));
    let child = world.spawn(Parent(parent));
    let toy = world.spawn(Parent(child));
    let file = world.unload_to_vec([child, friend], Format::Binary).unwrap().1;
    world.despawn(parent);
    let reloaded = world.reload_from_slice(&file).unwrap();
    assert_eq!(reasons(&reloaded), [("Parent", child, parent, DropReason::TargetDead)]);
    assert_eq!((reloaded.entities, reloaded.despawned), (vec![friend], vec![child, toy]));
}

#[test]
fn a_link_that_would_close_a_cycle_is_dropped_and_the_new_ones_stay() {
    let relation = OneToMany::<Parent, Children>::new();
    let builder = World::<Game>::builder().resource(Tally::default()).relation(relation);
    let builder = builder.relation(ManyToMany::<Owners, Holdings>::new().limit(1));
    let mut world = builder.relation(ToMany::<Knows>::new()).build().unwrap();
    let [top, thing, other] = [(); 3].map(|()| world.spawn(()));
    let middle = world.spawn(Parent(top));
    let bottom = world.spawn(Parent(middle));
    world.add_links::<Owners>(thing, [middle]).unwrap();
    let file = world.unload_to_vec([middle], Format::Binary).unwrap().1;
    world.set_link::<Parent>(top, bottom).unwrap();
    world.add_links::<Owners>(thing, [other]).unwrap();
    assert_eq!(
        reasons(&world.reload_from_slice(&file).unwrap()),
        [
            ("Parent", middle, top, DropReason::Cycle),
            ("Owners", thing, middle, DropReason::OverLimit)
        ]
    );
    assert!(world.ancestors::<Parent>(top).eq([bottom, middle]));
    assert!(world.links::<Owners>(thing).eq([other]));
    world.check_relations().unwrap();
}

#[test]
fn a_discarded_zone_takes_what_it_owns_elsewhere() {
    let mut world = new_world();
    let parent = world.spawn(());
    let [early, late] = [(); 2].map(|()| world.spawn(Parent(parent)));
    let files = [early, late].map(|it| world.unload_to_vec([it], Format::Binary).unwrap().1);
    let zone = world.unload_to_vec([parent], Format::Binary).unwrap().0;
    world.reload_from_slice(&files[0]).unwrap();
    world.discard_zone(zone);
    assert_eq!(world.whereabouts(early), Whereabouts::Dead);
    assert_eq!(world.reload_from_slice(&files[1]).unwrap().despawned, [late]);
}

#[test]
fn propagation_follows_a_parent_out_and_back() {
    let relation = OneToMany::<Parent, Children>::new();
    let builder = World::<Game>::builder().resource(Tally::default()).relation(relation);
    let builder = builder.relation(ManyToMany::<Owners, Holdings>::new());
    let mut world = builder.relation(ToMany::<Knows>::new()).build().unwrap();
    let parent = world.spawn(health(0));
    let child = world.spawn((health(0), Parent(parent)));
    let depth = |world: &mut World<Game>| {
        world.run(|mut tree: Propagate<Parent, Children, Health, ()>| {
            tree.run(|above, mut own, ()| own.now = above.map_or(0, |above| above.now + 1));
        });
        world.get::<Health>(child).unwrap().now
    };
    assert_eq!(depth(&mut world), 1);
    let file = world.unload_to_vec([parent], Format::Binary).unwrap().1;
    assert_eq!(depth(&mut world), 0);
    world.reload_from_slice(&file).unwrap();
    assert_eq!(depth(&mut world), 1);
}
