//! The modes, and sectors.

use ecs_core::save::Format;
use ecs_core::zone::WorldZones;
use ecs_net::prelude::*;

use crate::game::*;
use crate::link::*;

#[test]
fn all_twelve_combinations_of_mode_set_and_default_query() {
    // Neither, in the set, matching the query, and both.
    let expected = [
        (RelevancyMode::Disabled, [true, true, true, true]),
        (RelevancyMode::SetIsRelevant, [false, true, true, true]),
        (RelevancyMode::SetIsIrrelevant, [true, false, true, false]),
    ];
    let mut session = Session::new(1);
    let ghosts = [(); 4].map(|()| session.world().spawn(Ghost));
    let prefab = session.world().spawn((Ghost, Prefab, Beacon));
    session.world().insert_each([ghosts[2], ghosts[3]], Beacon);
    session.relevancy().set_default_query(Some(QueryDesc::new().with::<Beacon>().include_prefab()));
    [ghosts[1], ghosts[3], prefab]
        .into_iter()
        .for_each(|ghost| _ = session.relevancy().insert(FIRST, ghost));
    for (mode, received) in expected {
        session.relevancy().set_mode(mode);
        session.settle();
        assert_eq!(
            (ghosts.map(|ghost| session.replica(ghost).is_some()), session.replica(prefab)),
            (received, None)
        );
    }
}

#[test]
fn despawns_and_disconnects_clean_up() {
    let mut session = Session::new(2);
    session.relevancy().set_mode(RelevancyMode::SetIsRelevant);
    let [old, kept] = [(); 2].map(|()| session.world().spawn(Ghost));
    for (connection, ghost) in [(1, old), (1, kept), (2, kept)] {
        session.relevancy().insert(ConnectionId(connection), ghost);
    }
    let sectors = session.world().resource_mut::<Sectors>();
    sectors.ghost_enters(old, Sector::Scene(1));
    sectors.connection_enters(ConnectionId(2), Sector::Scene(1));
    session.settle();

    session.world().despawn(old);
    let new = session.world().spawn(Ghost);
    session.settle();
    assert_eq!(
        (new.index(), session.replica(new), session.client(1).len()),
        (old.index(), None, 1)
    );
    session.net().disconnect(ConnectionId(2), "go away");
    session.run(1);
    let sectors = session.server.world.resource::<Sectors>();
    assert_eq!(
        (
            sectors.ghosts_in(Sector::Scene(1)).count(),
            sectors.connections_in(Sector::Scene(1)).count()
        ),
        (0, 0)
    );
    assert_eq!(session.relevancy().len(), 1);
}

fn on_a_grid(grid: Grid, players: usize) -> Session {
    let mut session =
        Session::serving(ServerPlugin::new(protocol()).grid(grid, |place: &Place| place.0));
    (0..players).for_each(|_| session.join(builder(), protocol()));
    session.run(2);
    session
}

#[test]
fn a_ghost_that_loses_its_position_leaves_its_cell_but_not_a_scene() {
    let mut session = on_a_grid(Grid::new(10.0), 1);
    let [item, actor, replaced] = [(); 3].map(|()| session.world().spawn((Ghost, Place([1.0; 2]))));
    let sectors = session.world().resource_mut::<Sectors>();
    sectors.connection_enters(FIRST, Sector::Cell(0, 0));
    sectors.ghost_enters(actor, Sector::Scene(1));
    session.settle();
    assert!(session.replica(item).is_some());

    session.world().remove_each::<Place>([item, actor]);
    session.world().despawn(replaced);
    let by_hand = session.world().spawn((Ghost, Place([1.0; 2])));
    session.world().remove::<Place>(by_hand);
    session.world().resource_mut::<Sectors>().ghost_enters(by_hand, Sector::Cell(1, 1));
    session.settle();
    let sectors = session.server.world.resource::<Sectors>();
    assert_eq!(
        [item, actor, by_hand].map(|ghost| sectors.sector_of_ghost(ghost)),
        [None, Some(Sector::Scene(1)), Some(Sector::Cell(1, 1))]
    );
    assert_eq!((session.replica(item), by_hand.index()), (None, replaced.index()));
}

#[test]
fn moving_between_watched_sectors_sends_nothing_and_pairs_set_by_hand_stay() {
    let mut session = on_a_grid(Grid::new(10.0), 1);
    let [walker, friend] = [(); 2].map(|()| session.world().spawn((Ghost, Place([-0.5, 5.0]))));
    session.relevancy().insert(FIRST, friend);
    session.world().resource_mut::<Sectors>().connection_enters(FIRST, Sector::Cell(0, 0));
    session.settle();
    let sent = session.net().statistics(FIRST).unwrap().bytes_sent;
    assert_eq!(session.world().resource::<Sectors>().ghosts_in(Sector::Cell(-1, 0)).count(), 2);

    session.world().insert(walker, Place([19.0, -9.0])).unwrap();
    session.world().insert(friend, Place([500.0, 0.0])).unwrap();
    session.settle();
    assert_eq!(session.net().statistics(FIRST).unwrap().bytes_sent, sent);

    let sectors = session.world().resource_mut::<Sectors>();
    sectors.connection_leaves(FIRST, Sector::Cell(5, 5));
    assert!(sectors.connections_in(Sector::Cell(0, 0)).eq([FIRST]));
    sectors.connection_leaves(FIRST, Sector::Cell(0, 0));
    session.settle();
    assert_eq!([walker, friend].map(|ghost| session.replica(ghost).is_some()), [false, true]);
}

#[test]
fn rings_view_distances_and_scenes_agree_with_geometry() {
    for (ring, distance) in [(0, None), (1, None), (2, None), (1, Some(17.0))] {
        let grid = Grid::new(10.0).ring(ring);
        let mut session =
            on_a_grid(distance.map_or(grid, |distance| grid.view_distance(distance)), 2);
        let mut rng = fastrand::Rng::with_seed(ring.into());
        let mut place = || Place([rng.f32(), rng.f32()].map(|part| part * 80.0 - 40.0));
        let mut all: Vec<Entity> =
            session.world().spawn_batch((0..100).map(|_| (Ghost, place()))).collect();
        (0..2).for_each(|at| {
            session.world().resource_mut::<Sectors>().follow(ConnectionId(at as u64 + 1), all[at])
        });
        for round in 0..40 {
            for _ in 0..5 {
                let at = session.rng.usize(..if round % 2 == 0 { 100 } else { 4 });
                if at > 50 {
                    session.world().despawn(all[at]);
                    all[at] = session.world().spawn(Ghost);
                }
                session.world().insert(all[at], place()).unwrap();
            }
            let indoors = if round > 30 { &all[1..4] } else { &[][..] };
            indoors.iter().for_each(|&ghost| {
                session.world().resource_mut::<Sectors>().ghost_enters(ghost, Sector::Scene(9))
            });
            session.settle();
            let server = &session.server.world;
            for (player, own) in session.players.iter().zip(&all) {
                assert_mirrors(server, &player.side.world, |ghost| {
                    let [Some(&Place([x, y])), Some(&Place([u, v]))] =
                        [*own, ghost].map(|entity| server.get(entity))
                    else {
                        return false;
                    };
                    let cells = |a: f32, b: f32| ((a / 10.0).floor() - (b / 10.0).floor()).abs();
                    match (indoors.contains(own), indoors.contains(&ghost), distance) {
                        (false, false, Some(distance)) => (x - u).hypot(y - v) <= distance,
                        (false, false, None) => cells(x, u).max(cells(y, v)) <= ring.into(),
                        (inside, also_inside, _) => inside && also_inside,
                    }
                });
            }
        }
    }
}

#[test]
fn the_pair_of_a_dead_entity_that_was_no_ghost_does_not_pass_to_its_successor() {
    let mut session = Session::serving(ServerPlugin::new(protocol()).inherit::<Parent>());
    session.join(builder(), protocol());
    session.relevancy().set_mode(RelevancyMode::SetIsRelevant);
    let root = session.world().spawn(Beacon);
    session.relevancy().insert(FIRST, root);
    session.settle();
    session.world().despawn(root);
    let successor = session.world().spawn(Beacon);
    assert_eq!(successor.index(), root.index());
    session.world().spawn((Ghost, Parent(successor)));
    session.settle();
    assert!(session.client(0).is_empty() && session.relevancy().is_empty());
}

#[test]
fn an_unloaded_ghost_is_hidden_and_returns_with_its_links() {
    let mut session = Session::new(1);
    let parent = session.world().spawn(Ghost);
    let children = [(); 3].map(|()| session.world().spawn((Ghost, Parent(parent))));
    session.settle();
    let left = |session: &mut Session| session.players[0].side.take::<ecs_net::GhostLeft>();
    left(&mut session);
    let file = session.world().unload_to_vec([children[1]], Format::Binary).unwrap().1;
    session.settle();
    assert_eq!(Vec::from_iter(left(&mut session).iter().map(|it| it.is_destroyed)), [false]);
    session.world().reload_from_slice(&file).unwrap();
    session.settle();
    let (parent, children) = (session.replica(parent), children.map(|it| session.replica(it)));
    assert!(session.client(0).links::<Children>(parent.unwrap()).map(Some).eq(children));
}

#[test]
fn each_reason_is_given_and_agrees_with_what_arrives() {
    use ecs_net::RelevancyReason::*;

    let mut session = Session::serving(ServerPlugin::new(protocol()).inherit::<Parent>());
    session.join(builder(), protocol());
    let [paired, in_sector, other] = [(); 3].map(|()| session.world().spawn(Ghost));
    let (heir, beacon) =
        (session.world().spawn((Ghost, Parent(paired))), session.world().spawn((Ghost, Beacon)));
    let all = [paired, in_sector, heir, beacon, other, session.world().spawn(())];
    session.relevancy().insert(FIRST, paired);
    session.relevancy().set_default_query(Some(QueryDesc::new().with::<Beacon>()));
    session.run(2);
    let sectors = session.world().resource_mut::<Sectors>();
    sectors.ghost_enters(in_sector, Sector::Scene(1));
    sectors.connection_enters(FIRST, Sector::Scene(1));
    for (mode, reasons) in [
        (
            RelevancyMode::SetIsRelevant,
            [Paired, InSector, Inherited, ByDefault, NotPaired, NotAGhost],
        ),
        (
            RelevancyMode::SetIsIrrelevant,
            [Excluded, NotExcluded, AncestorExcluded, NotExcluded, NotExcluded, NotAGhost],
        ),
        (
            RelevancyMode::Disabled,
            [Unfiltered, Unfiltered, Unfiltered, Unfiltered, Unfiltered, NotAGhost],
        ),
    ] {
        session.relevancy().set_mode(mode);
        session.settle();
        let world = &session.server.world;
        let (server, relevancy) = (world.resource::<Server>(), world.resource::<Relevancy>());
        assert_eq!(all.map(|it| server.relevancy_reason(relevancy, FIRST, it)), reasons);
        let arrived = all.map(|it| session.replica(it).is_some());
        assert_eq!(
            [reasons.map(|it| it.is_relevant()), all.map(|it| server.has_sent(FIRST, it))],
            [arrived; 2]
        );
        assert_eq!(server.relevancy_reason(relevancy, ConnectionId(9), paired), NoConnection);
    }
}
