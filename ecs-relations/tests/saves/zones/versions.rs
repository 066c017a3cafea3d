//! Zones that outlive the program that wrote them.

use serde::{Deserialize, Serialize};

use super::*;

/// A save with an unloaded zone and parked links, and that zone's file. Once released, never change them.
const FIXTURES: [[&[u8]; 2]; 2] = [
    [include_bytes!("../format-2-parked.bin"), include_bytes!("../format-2-zone.bin")],
    [include_bytes!("../format-2-parked.ron"), include_bytes!("../format-2-zone.ron")],
];

#[test]
fn the_fixtures_open_whole_and_their_zone_returns() {
    for [save, zone] in FIXTURES {
        let mut world = new_world();
        world.load_from_slice(save).unwrap();
        let mut story = describe(&world);
        let Reloaded { despawned, dropped, .. } = world.reload_from_slice(zone).unwrap();
        story.push(format!("despawned on arrival: {despawned:?}"));
        story.extend(dropped.iter().map(ToString::to_string).chain(describe(&world)));
        assert_eq!(story, Vec::from_iter(include_str!("../format-2-zone.txt").lines()));
    }
}

mod sequel {
    use super::*;

    #[derive(Component, Serialize, Deserialize)]
    #[component(version = 2)]
    pub(super) struct Health(pub(super) i64);
    #[derive(EntityLink, Serialize, Deserialize)]
    pub(super) struct Parent(pub(super) Entity);
    #[derive(EntityLinks, Serialize, Deserialize)]
    #[component(version = 2)]
    pub(super) struct Children(pub(super) Links);

    world! { pub(super) Sequel { components: [Health, Parent, Children] } }
}

mod first {
    use super::*;

    world! { pub(super) First { components: [Health, Parent, Children, Frozen] } }
}

#[test]
fn migrations_apply_to_a_zone_and_cannot_leave_half_a_link() {
    for format in FORMATS {
        let relation = OneToMany::<Parent, Children>::new();
        let mut old = World::<first::First>::builder().relation(relation).build().unwrap();
        let parent = old.spawn((health(3), Frozen));
        let [kept, lost] = [(); 2].map(|()| old.spawn(Parent(parent)));
        let file = old.unload_to_vec([parent], format).unwrap().1;

        let mut new = World::<sequel::Sequel>::builder()
            .relation(OneToMany::<sequel::Parent, sequel::Children>::new())
            .migrate(1, |old: Health| sequel::Health(i64::from(old.now) * 10))
            .migrate(1, |old: Children| sequel::Children(old.0.iter().take(1).collect()));
        new = new.skip_saved("Frozen");
        let mut new = new.build().unwrap();
        new.load_from_slice(&old.save_to_vec(format).unwrap()).unwrap();
        let dropped = new.reload_from_slice(&file).unwrap().dropped;
        assert_eq!(
            Vec::from_iter(dropped.iter().map(|it| (it.holder, it.target))),
            [(lost, parent)]
        );
        assert_eq!(new.get::<sequel::Health>(parent).unwrap().0, 30);
        assert!(new.links::<sequel::Children>(parent).eq([kept]));
        new.check_relations().unwrap();
    }
}

#[test]
fn a_zone_with_a_type_that_the_game_has_lost_is_refused() {
    let relation = OneToMany::<Parent, Children>::new();
    let mut old = World::<first::First>::builder().relation(relation).build().unwrap();
    let ice = old.spawn(Frozen);
    let file = old.unload_to_vec([ice], Format::Ron).unwrap().1;
    let relation = OneToMany::<sequel::Parent, sequel::Children>::new();
    let mut new = World::<sequel::Sequel>::builder().relation(relation).build().unwrap();
    new.load_from_slice(&old.save_to_vec(Format::Ron).unwrap()).unwrap();
    assert_eq!(new.reload_from_slice(&file).unwrap_err().kind(), SaveErrorKind::UnknownType);
    assert_eq!(new.zones().len(), 1);
}
