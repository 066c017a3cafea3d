//! That the simulated network is as bad as it is asked to be, and no worse.

use std::time::Duration;

use ecs_net::prelude::*;
use ecs_net::simulator::{Conditions, Pipe};
use ecs_test_support::panic_message;

use crate::game::*;
use crate::link::*;

const MILLISECOND: Duration = Duration::from_millis(1);

/// Sends a numbered packet of 4 bytes each millisecond, and returns each arrival's number and delay.
fn arrivals(conditions: Conditions, seed: u64, count: u32) -> Vec<(u32, u32)> {
    let (mut pipe, mut all) = (Pipe::new(conditions, seed), Vec::new());
    for now in 0..count + 1000 {
        (now < count).then(|| pipe.send(now.to_le_bytes()));
        all.extend(
            pipe.receive(MILLISECOND).map(u32::from_le_bytes).map(|sent| (sent, now + 1 - sent)),
        );
    }
    all
}

#[test]
fn latency_and_jitter_delay_packets_but_keep_their_order() {
    let all =
        arrivals(Conditions::new().latency(50 * MILLISECOND).jitter(3 * MILLISECOND), 1, 1000);
    assert!(all.iter().map(|&(number, _)| number).eq(0..1000));
    let delays = all.iter().map(|&(_, delay)| delay);
    assert_eq!((delays.clone().min(), delays.max()), (Some(51), Some(53)));
}

#[test]
fn bursts_lengthen_the_runs_of_loss_and_keep_its_share() {
    for length in [1.0, 6.0] {
        let all = arrivals(Conditions::new().loss(0.1).bursts(length), 1, 100_000);
        let runs = all.array_windows().filter(|[a, b]| b.0 - a.0 > 1).count() as f64;
        let lost = 100_000.0 - all.len() as f64;
        assert!((9000.0..11_000.0).contains(&lost), "{lost}");
        assert!((lost / runs * 0.9 / length - 1.0).abs() < 0.1, "{lost} in {runs}");
    }
}

#[test]
fn duplication_and_reordering_touch_their_share() {
    let repeated = arrivals(Conditions::new().duplication(0.2), 1, 10_000).len();
    assert!((11_800..12_200).contains(&repeated), "{repeated}");
    let all = arrivals(Conditions::new().reordering(0.2, 100 * MILLISECOND), 1, 10_000);
    let late = all.iter().filter(|&&(_, delay)| delay > 1).count();
    assert!(all.len() == 10_000 && !all.is_sorted() && (1800..2200).contains(&late), "{late}");
}

#[test]
fn a_narrow_pipe_queues_what_it_can_and_loses_the_rest() {
    // Half of what is sent fits, and the queue takes a tenth of a second to pass.
    let all = arrivals(Conditions::new().bandwidth(2000, 200), 1, 10_000);
    assert!((5045..5055).contains(&all.len()), "{}", all.len());
    assert!((100..=103).contains(&all.last().unwrap().1));
}

#[test]
fn the_seed_decides_the_run() {
    let run = |seed| arrivals(Conditions::new().loss(0.5).jitter(9 * MILLISECOND), seed, 100);
    assert!(run(1) == run(1) && run(1) != run(2));
}

#[test]
fn senseless_conditions_are_refused_by_name() {
    assert!(panic_message(|| _ = Conditions::new().loss(10.0)).contains("`loss` takes a share"));
    assert!(
        panic_message(|| _ = Conditions::new().duplication(f64::NAN)).contains("`duplication`")
    );
    assert!(panic_message(|| _ = Conditions::new().bursts(0.5)).contains("`bursts`"));
    assert!(panic_message(|| _ = Conditions::new().bandwidth(0, 0)).contains("`bandwidth`"));
}

#[test]
fn reliable_messages_outlast_an_outage_once_each_and_in_order() {
    let rough =
        Conditions::new().latency(3 * TICK).loss(0.3).duplication(0.3).reordering(0.5, 9 * TICK);
    let mut session = Session::new(1);
    session.simulate(rough);
    session.settle();
    let (mut heard, mut orders) = (Vec::new(), Vec::new());
    for tick in 0..400 {
        let conditions = if (20..80).contains(&tick) { rough.loss(1.0) } else { rough };
        session.players[0].link.as_mut().unwrap().set_conditions(conditions, conditions);
        if tick < 100 {
            session.net().send(FIRST, Shout(Entity::DANGLING, tick.to_string())).unwrap();
            let client = session.client(0).resource_mut::<Client>();
            client.send(Order(Entity::DANGLING, tick.to_string())).unwrap();
        }
        session.run(1);
        orders
            .extend(session.server.take::<FromClient<Order>>().into_iter().map(|it| it.message.1));
        heard.extend(session.players[0].side.take::<Shout>().into_iter().map(|shout| shout.1));
    }
    assert_eq!(heard, Vec::from_iter((0..100).map(|tick| tick.to_string())));
    assert_eq!(orders, heard);
}
