//! One client joins a still world, at the default budget.

use ecs_net::prelude::v2::*;

use crate::median;
use crate::ours::{Floats, Pair, Parent};
use crate::scenes::{Cost, Mirror};

/// Each gives the position of a ghost's parent from the ghost's own, which is not 0.
const SHAPES: [(&str, fn(usize) -> Option<usize>); 4] = [
    ("no links", |_| None),
    ("one parent", |_| Some(0)),
    ("a tree, four wide", |at| Some((at - 1) / 4)),
    ("a chain", |at| Some(at - 1)),
];

fn join(size: usize, parent: fn(usize) -> Option<usize>, is_shuffled: bool) -> Cost {
    let mut pair = Pair::new();
    let mut ghosts: Vec<_> =
        pair.server.spawn_batch((0..size).map(|_| (Ghost, Floats::default()))).collect();
    if is_shuffled {
        fastrand::Rng::with_seed(1).shuffle(&mut ghosts);
    }
    for (child, parent) in (1..size).filter_map(|at| Some((ghosts[at], ghosts[parent(at)?]))) {
        pair.server.set_link::<Parent>(child, parent).expect("it closes no cycle");
    }
    pair.tick();
    pair.connect();
    let mut cost = Cost::default();
    while pair.client.len() < size {
        cost = cost.plus(pair.tick());
        assert!(pair.client.resource::<Client>().is_open());
    }
    assert!(pair.is_mirrored());
    cost
}

pub(crate) fn print(sizes: &[usize], rounds: usize) {
    let headings = sizes.iter().map(|size| format!(" server, {size} | client, {size} |"));
    println!(
        "| ns per ghost |{}\n|---|{}",
        String::from_iter(headings),
        "--:|--:|".repeat(sizes.len())
    );
    for (name, parent) in SHAPES {
        for is_shuffled in [false, true].into_iter().filter(|&it| !it || parent(1).is_some()) {
            print!("| {name}{} |", if is_shuffled { ", ids shuffled" } else { "" });
            // The sizes take turns, so that a slow minute of the machine's hits each.
            let round =
                |_| Vec::from_iter(sizes.iter().map(|&size| join(size, parent, is_shuffled)));
            let costs = Vec::from_iter((0..rounds).map(round));
            for (at, &size) in sizes.iter().enumerate() {
                for side in [|cost: &Cost| cost.server, |cost: &Cost| cost.client] {
                    let time = median(costs.iter().map(|round| side(&round[at])).collect());
                    print!(" {} |", time.as_nanos() / size as u128);
                }
            }
            println!();
        }
    }
}
