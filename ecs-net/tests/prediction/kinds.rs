//! Every kind of link and component comes back to the server's state, whatever a client has guessed.

use ecs_net::prediction::*;
use ecs_net::prelude::v2::*;
use ecs_net::simulator::Conditions;
use fastrand::Rng;

use crate::deeds::*;
use crate::play::{TICK, round_trip};

const ROCK: u8 = ROCKS[0];

fn steady(links: Audience) -> Stage {
    Stage::new(links, OnDelete::Unlink, (round_trip(150), 0))
}

fn random_deed(rng: &mut Rng, ties: &[Tie], labels: u8) -> Deed {
    let (tie, other) = (ties[rng.usize(..ties.len())], rng.u8(..labels));
    match rng.u8(..24) {
        0..12 => Deed::Link(tie, other, rng.u8(..3)),
        12..17 => Deed::Unlink(tie, other),
        17..19 => Deed::Equip(rng.u8(..4)),
        19 => Deed::Watch(other),
        20 if other > HOUSE => Deed::Despawn(other),
        _ => Deed::Nothing,
    }
}

/// Both players and the server do things at random, and one guess in three is wrong.
fn guess_at_random(links: Audience, on_delete: OnDelete, ties: &[Tie]) {
    let mut failures = Vec::new();
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let rough = Conditions::new()
            .latency(TICK * 4)
            .jitter(TICK * 2)
            .loss(0.15)
            .reordering(0.2, TICK * 5);
        let network = if seed % 2 == 0 { round_trip(150) } else { rough };
        let (mut stage, mut labels) = (Stage::new(links, on_delete, (network, seed)), 7);
        for _ in 0..40 {
            let player = rng.usize(..2);
            let doer = [player as u8, player as u8, BALL, rng.u8(..labels)][rng.usize(..4)];
            let [mut guess, mut other] = [(); 2].map(|()| random_deed(&mut rng, ties, labels));
            if rng.u8(..10) == 0 {
                guess = Deed::Spawn(labels, rng.u8(..4));
                other = if rng.bool() { Deed::Spawn(labels, rng.u8(..4)) } else { other };
                labels += 1;
            }
            let truth = if rng.u8(..3) == 0 { other } else { guess };
            stage.order((player, doer), guess, truth);
            if rng.u8(..3) == 0 {
                let doer = rng.u8(..labels);
                let deed = match rng.u8(..12) {
                    0 => Deed::Disable(doer),
                    1 => Deed::EnableAll,
                    2 | 3 => Deed::Share(rng.bool()),
                    4 => Deed::Join(rng.u8(..2)),
                    _ => random_deed(&mut rng, ties, labels),
                };
                perform(&mut stage.server, doer, deed);
            }
            stage.run(rng.u32(1..4));
        }
        failures.extend(stage.settle().err().map(|why| format!("seed {seed}: {why}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

const TWO_SIDED: [Tie; 6] =
    [Tie::Next, Tie::Previous, Tie::Owns, Tie::Owners, Tie::Parent, Tie::Children];

#[test]
fn wrong_guesses_of_one_way_links_are_put_right() {
    guess_at_random(Audience::Everyone, OnDelete::Unlink, &[Tie::Follows, Tie::Likes]);
}

#[test]
fn wrong_guesses_of_symmetric_links_are_put_right() {
    guess_at_random(Audience::Everyone, OnDelete::Unlink, &[Tie::Spouse, Tie::Friends]);
}

#[test]
fn wrong_guesses_of_one_to_one_links_are_put_right() {
    guess_at_random(Audience::Everyone, OnDelete::Unlink, &[Tie::Next, Tie::Previous]);
}

#[test]
fn wrong_guesses_of_many_to_many_links_are_put_right() {
    guess_at_random(Audience::Everyone, OnDelete::Unlink, &[Tie::Owns, Tie::Owners]);
}

#[test]
fn wrong_guesses_in_a_tree_are_put_right() {
    guess_at_random(Audience::Everyone, OnDelete::Unlink, &[Tie::Parent, Tie::Children]);
}

#[test]
fn wrong_guesses_that_fire_delete_strategies_are_put_right() {
    for on_delete in [OnDelete::Cascade, OnDelete::Despawn] {
        guess_at_random(Audience::Everyone, on_delete, &TWO_SIDED);
    }
}

#[test]
fn wrong_guesses_of_links_whose_ends_may_disagree_are_put_right() {
    guess_at_random(Audience::Everyone, OnDelete::Nothing, &TWO_SIDED);
}

#[test]
fn wrong_guesses_of_private_links_are_put_right() {
    guess_at_random(Audience::Owner, OnDelete::Unlink, &TWO_SIDED);
    let others = [Tie::Follows, Tie::Likes, Tie::Spouse, Tie::Friends];
    guess_at_random(Audience::Owner, OnDelete::Unlink, &others);
}

#[test]
fn right_guesses_of_any_kind_cause_no_rollback() {
    let ties = [Tie::Follows, Tie::Likes, Tie::Spouse, Tie::Friends].into_iter().chain(TWO_SIDED);
    let links = ties.flat_map(|tie| {
        [Deed::Link(tie, ROCK, 1), Deed::Link(tie, ROCK, 2), Deed::Unlink(tie, ROCK)]
    });
    let others = [Deed::Equip(2), Deed::Spawn(9, 1), Deed::Watch(ROCK), Deed::Equip(0)];
    let deeds = Vec::from_iter(links.chain(others));
    for links in [Audience::Everyone, Audience::Owner] {
        let mut stage = steady(links);
        for &deed in &deeds {
            stage.order((0, 0), deed, deed);
            stage.run(4);
        }
        stage.settle().unwrap();
        assert_eq!(stage.statistics(0).rollbacks, 0, "{links:?}");
    }
}

#[test]
fn a_refused_change_of_a_symmetric_links_data_is_undone_at_both_ends() {
    let mut stage = steady(Audience::Everyone);
    perform(&mut stage.server, 0, Deed::Link(Tie::Friends, ROCK, 1));
    stage.run(20);
    stage.order((0, 0), Deed::Link(Tie::Friends, ROCK, 2), Deed::Nothing);
    stage.settle().unwrap();
}

#[test]
fn a_private_link_to_a_predicted_ghost_of_another_owner_comes_to_rest() {
    for (holder, tie) in [0, HOUSE].into_iter().flat_map(|it| TWO_SIDED.map(|tie| (it, tie))) {
        let mut stage = steady(Audience::Owner);
        perform(&mut stage.server, holder, Deed::Link(tie, BALL, 1));
        assert_eq!(stage.settle(), Ok(()), "{holder} {tie:?}");
    }
}

#[test]
fn a_spawn_that_is_taken_over_loses_the_components_that_the_servers_lacks() {
    let mut stage = steady(Audience::Everyone);
    stage.order((0, 0), Deed::Spawn(9, 1), Deed::Spawn(9, 2));
    stage.run(2);
    let guess = find(&stage.guests[0].world, 9).unwrap();
    stage.settle().unwrap();
    assert_eq!(find(&stage.guests[0].world, 9), Some(guess));
}

#[test]
fn a_ghost_that_the_server_disables_while_its_despawn_is_predicted_stays_disabled() {
    for delay in [0, 3, 6] {
        let mut stage = steady(Audience::Everyone);
        stage.order((0, 0), Deed::Despawn(ROCK), Deed::Nothing);
        stage.run(delay);
        perform(&mut stage.server, 0, Deed::Disable(ROCK));
        assert_eq!(stage.settle(), Ok(()), "{delay}");
    }
}

#[test]
fn a_replica_that_the_game_despawns_vanishes_and_is_drawn_no_more() {
    let mut stage = steady(Audience::Everyone);
    let vanished = |world: &mut World<Yard>| {
        world.run(|mut all: EventReader<Vanished>| Vec::from_iter(all.read().map(|it| it.entity)))
    };
    let world = &mut stage.guests[0].world;
    let rock = find(world, ROCK).unwrap();
    vanished(world);
    world.despawn(rock);
    stage.run(1);
    let world = &mut stage.guests[0].world;
    assert!(world.run(|drawn: Drawn<Label>| drawn.get(rock)).is_none());
    assert_eq!(vanished(world), [rock]);
}

#[test]
fn a_client_whose_simulation_is_paused_does_not_hoard_ghosts_that_have_gone() {
    let mut stage = steady(Audience::Everyone);
    stage.guests[0].schedule.in_group(NetGroup::Simulate).run_if(|| false);
    for _ in 0..400 {
        let spark = stage.server.spawn((Ghost, Label(9)));
        stage.run(1);
        stage.server.despawn(spark);
    }
    let world = &mut stage.guests[0].world;
    assert_ne!(world.run(|mut all: EventReader<Vanished>| all.read().count()), 0);
}

#[test]
fn a_replay_does_not_write_its_guess_over_a_spawn_that_has_been_taken_over() {
    for seed in 16..19 {
        let network = round_trip(150).loss(0.3).reordering(0.3, TICK * 4);
        let mut stage = Stage::new(Audience::Everyone, OnDelete::Unlink, (network, seed));
        for label in 10..40 {
            stage.order((0, 0), Deed::Spawn(label, 1), Deed::Spawn(label, 2));
            perform(&mut stage.server, 0, Deed::Link(Tie::Likes, ROCK, label));
            stage.run(2);
        }
        assert_eq!(stage.settle(), Ok(()), "{seed}");
    }
}

#[test]
fn a_back_reference_that_is_left_behind_does_not_take_the_place_of_a_link() {
    let mut stage = Stage::new(Audience::Everyone, OnDelete::Nothing, (round_trip(150), 0));
    let [holder, new, old] = ROCKS;
    perform(&mut stage.server, holder, Deed::Link(Tie::Next, old, 0));
    perform(&mut stage.server, holder, Deed::Link(Tie::Next, new, 0));
    stage.settle().unwrap();
}

#[test]
fn a_despawn_of_many_in_the_simulation_only_hides_them_too() {
    let mut stage = steady(Audience::Everyone);
    let sweep = |world: &mut World<Yard>| {
        let timeline = world.resource::<Timeline>();
        if timeline.tick() == 80 && !timeline.is_replay() {
            world.despawn_matching::<With<Label>>();
        }
    };
    stage.guests[0].schedule.in_group(NetGroup::Simulate).add(sweep);
    stage.settle().unwrap();
    assert_ne!(stage.statistics(0).rollbacks, 0);
}

#[test]
fn a_spawn_whose_despawn_is_predicted_stays_hidden_when_it_is_taken_over() {
    let mut stage = steady(Audience::Everyone);
    for deed in [Deed::Spawn(9, 0), Deed::Despawn(9)] {
        stage.order((0, 0), deed, deed);
        stage.run(3);
    }
    for _ in 0..30 {
        assert_eq!(find(&stage.guests[0].world, 9), None);
        stage.run(1);
    }
}
