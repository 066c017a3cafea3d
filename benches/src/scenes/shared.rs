//! The scenes, written against the macros of whichever library includes this file.

#![allow(dead_code, unused_mut, unused_variables, reason = "no library needs all of it")]
#![allow(clippy::let_unit_value, reason = "some libraries cache nothing")]

use fastrand::Rng;
use glam::{Mat4, Quat, Vec3};

use super::World;
use super::types::*;
use crate::scenes::parts::{Behaviour, behave, frame_time, matrix};
use crate::workloads::{SetUp, Trial, Workload, digest};

/// A query as a closure that takes the world.
macro_rules! system {
    ($world:ident, $written:tt $read:tt $without:tt $body:expr) => {{
        let mut state = prepare!($world, $written $read $without);
        move |world: &mut World| {
            each!(any_order, world, state, $written $read $without $body);
            0
        }
    }};
}

/// The same for a sum over what is read.
macro_rules! total {
    ($world:ident, $read:tt $value:expr) => {{
        let mut state = prepare!($world, [] $read []);
        move |world: &mut World| {
            let mut sum = 0u64;
            each!(in_order, world, state, [] $read [] { sum = sum.wrapping_add($value) });
            sum
        }
    }};
}

fn hash(floats: impl IntoIterator<Item = f32>) -> u64 {
    digest(floats.into_iter().map(f32::to_bits))
}

/// The workloads that need nothing but the macros.
pub(super) fn common<const WAY: usize>(workload: Workload) -> Option<SetUp> {
    use Workload::*;
    Some(match workload {
        Whole | Dead1 | Dead5 | Dead30 | Survivors | Assembled | Tiny => movement::<WAY>,
        Frozen5 => unfrozen::<WAY>,
        StateMachine => state_machine::<WAY>,
        Matrices => matrices::<WAY>,
        Single => single::<WAY>,
        SuiteInsert => insert_four::<WAY>,
        SuiteIter => iterate_four::<WAY>,
        SuiteFragmented => fragmented::<WAY>,
        SuiteSchedule => swaps::<WAY>,
        SuiteAddRemove => add_remove::<WAY>,
        _ if workload.name().starts_with("coins") => coins::<WAY>,
        _ => return None,
    })
}

fn checked(
    operations: usize,
    world: World,
    run: impl FnMut(&mut World) -> u64 + 'static,
    check: impl FnMut(&mut World) -> u64 + 'static,
) -> Trial {
    // The world comes last, since a query of flecs must be dropped before it.
    Trial::new(
        operations,
        (run, check, world),
        |(run, _, world)| run(world),
        |(_, check, world)| check(world),
    )
}

/// A trial that is judged by the positions that it leaves.
pub(super) fn trial<const WAY: usize>(
    operations: usize,
    world: World,
    run: impl FnMut(&mut World) -> u64 + 'static,
) -> Trial {
    checked(operations, world, run, |world| {
        total!(world, [position: Position] hash(position.0.to_array()))(world)
    })
}

/// A world of moving entities with the history that `workload` names, and how many a query finds.
pub(super) fn movers<const WAY: usize>(workload: Workload, n: usize) -> (World, usize) {
    use Workload::*;
    let mut world = match workload {
        Frozen5 => new_world!([Score Frozen] [Position Velocity] [Frozen]),
        _ => new_world!([Score Boost Mood Orientation Transform Data] [Position Velocity] []),
    };
    let (count, percent) = match workload {
        Dead1 => (n / 5, 1),
        Dead5 | Frozen5 | StateMachine | Matrices => (n / 5, 5),
        Dead30 | Option30 => (n / 5, 30),
        Survivors => (n * 10, 98),
        Single => (n * 10, 0),
        Tiny => (20, 0),
        _ => (n / 5, 0),
    };
    let (mut rng, mut ids, mut found) = (Rng::with_seed(9), Vec::new(), count);
    for at in 0..count {
        let (position, velocity) =
            (Position(Vec3::new(at as f32, 0.0, 0.0)), Velocity(Vec3::new(1.0, 0.5, 0.25)));
        ids.push(match workload {
            StateMachine => spawn!(
                world,
                position,
                velocity,
                Mood(Behaviour { state: rng.u32(..3), timer: rng.f32() / 2.0 })
            ),
            Matrices => spawn!(
                world,
                position,
                Orientation(Quat::from_rotation_y(rng.f32())),
                Transform(Mat4::ZERO)
            ),
            Assembled => {
                let id = spawn!(world, position);
                if at % 2 == 0 {
                    insert!(world, id, velocity);
                } else {
                    insert!(world, id, Score(1));
                    found -= 1;
                }
                id
            }
            _ => spawn!(world, position, velocity, Score(at as u32 % 100)),
        });
    }
    if workload == Single {
        insert!(world, ids[count * 3 / 5], Data(1.0));
    }
    for id in ids.into_iter().filter(|_| rng.u32(..100) < percent) {
        match workload {
            Option30 => insert!(world, id, Boost(2.0)),
            Frozen5 => insert!(world, id, Frozen),
            _ => despawn!(world, id),
        }
        found -= usize::from(workload != Option30);
    }
    (world, found)
}

fn movement<const WAY: usize>(workload: Workload, n: usize) -> Trial {
    let ((mut world, found), dt) = (movers::<WAY>(workload, n), frame_time());
    let run =
        system!(world, [position: Position] [velocity: Velocity] [] position.0 += velocity.0 * dt);
    trial::<WAY>(found, world, run)
}

fn unfrozen<const WAY: usize>(workload: Workload, n: usize) -> Trial {
    let ((mut world, found), dt) = (movers::<WAY>(workload, n), frame_time());
    let run = system!(world, [position: Position] [velocity: Velocity] [frozen: Frozen] position.0 += velocity.0 * dt);
    trial::<WAY>(found, world, run)
}

fn state_machine<const WAY: usize>(workload: Workload, n: usize) -> Trial {
    let ((mut world, found), dt) = (movers::<WAY>(workload, n), frame_time());
    let run = system!(world, [mood: Mood, position: Position] [velocity: Velocity] [] {
        behave(&mut mood.0, &mut position.0, velocity.0, dt)
    });
    trial::<WAY>(found, world, run)
}

fn matrices<const WAY: usize>(workload: Workload, n: usize) -> Trial {
    let (mut world, found) = movers::<WAY>(workload, n);
    let run = system!(world, [transform: Transform] [position: Position, orientation: Orientation] [] {
        transform.0 = matrix(position.0, orientation.0)
    });
    let check = total!(world, [transform: Transform] hash(transform.0.to_cols_array()));
    checked(found, world, run, check)
}

fn single<const WAY: usize>(workload: Workload, n: usize) -> Trial {
    let (mut world, _) = movers::<WAY>(workload, n);
    let run =
        total!(world, [position: Position, data: Data] (position.0.x + data.0).to_bits().into());
    checked(1, world, run, |_| 0)
}

/// A world for entities with a matrix and three vectors.
fn for_four<const WAY: usize>() -> World {
    new_world!([Transform Rotation] [Position Velocity] [])
}

fn spawn_four<const WAY: usize>(world: &mut World, count: usize) {
    let transform = Transform(Mat4::from_rotation_x(1.2));
    spawn_copies!(
        world,
        count,
        (transform, Position(Vec3::Y), Rotation(Vec3::X), Velocity(Vec3::X))
    );
}

pub(super) fn four<const WAY: usize>(count: usize) -> World {
    let mut world = for_four::<WAY>();
    spawn_four::<WAY>(&mut world, count);
    world
}

fn insert_four<const WAY: usize>(_: Workload, n: usize) -> Trial {
    trial::<WAY>(n / 10, for_four::<WAY>(), move |world| {
        spawn_four::<WAY>(world, n / 10);
        0
    })
}

fn iterate_four<const WAY: usize>(_: Workload, n: usize) -> Trial {
    let mut world = four::<WAY>(n / 10);
    let run = system!(world, [position: Position] [velocity: Velocity] [] position.0 += velocity.0);
    trial::<WAY>(n / 10, world, run)
}

fn fragmented<const WAY: usize>(_: Workload, _: usize) -> Trial {
    macro_rules! kinds {
        ($($letter:ident)*) => {{
            let mut world = new_world!([$($letter)*] [Data] []);
            $(spawn_copies!(world, 20, ($letter(0.0), Data(1.0)));)*
            world
        }};
    }
    let mut world = kinds!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z);
    let run = system!(world, [data: Data] [] [] data.0 *= 2.0);
    let check = total!(world, [data: Data] hash([data.0]));
    checked(26 * 20, world, run, check)
}

/// Four kinds of entity, with two to four of five floats.
pub(super) fn letters<const WAY: usize>(n: usize) -> World {
    let mut world = new_world!([C D E] [A B] []);
    spawn_copies!(world, n / 10, (A(1.0), B(2.0)));
    spawn_copies!(world, n / 10, (A(1.0), B(2.0), C(3.0)));
    spawn_copies!(world, n / 10, (A(1.0), B(2.0), C(3.0), D(4.0)));
    spawn_copies!(world, n / 10, (A(1.0), B(2.0), C(3.0), E(5.0)));
    world
}

/// A trial of the three swaps on [`letters`].
pub(super) fn swapping<const WAY: usize>(
    n: usize,
    mut world: World,
    run: impl FnMut(&mut World) -> u64 + 'static,
) -> Trial {
    let check = total!(world, [a: A, c: C] hash([a.0, c.0]));
    checked(n / 10 * 6, world, run, check)
}

/// The systems are plain calls, which spares a library the cost of its scheduler.
fn swaps<const WAY: usize>(_: Workload, n: usize) -> Trial {
    let mut world = letters::<WAY>(n);
    let mut first = system!(world, [a: A, b: B] [] [] std::mem::swap(&mut a.0, &mut b.0));
    let mut second = system!(world, [c: C, d: D] [] [] std::mem::swap(&mut c.0, &mut d.0));
    let mut third = system!(world, [c: C, e: E] [] [] std::mem::swap(&mut c.0, &mut e.0));
    swapping::<WAY>(n, world, move |world| first(world) + second(world) + third(world))
}

fn add_remove<const WAY: usize>(_: Workload, n: usize) -> Trial {
    let mut world = new_world!([B] [A] []);
    let ids: Vec<_> = (0..n / 10).map(|at| spawn!(world, A(at as f32))).collect();
    let first = ids[0];
    let run = move |world: &mut World| {
        ids.iter().for_each(|&id| insert!(world, id, B(0.0)));
        let world = std::hint::black_box(world);
        ids.iter().for_each(|&id| remove!(world, id, B));
        0
    };
    checked(n / 5, world, run, move |world| {
        insert!(world, first, B(1.0));
        total!(world, [a: A, b: B] hash([a.0, b.0]))(world)
    })
}

/// Each entity tosses a coin for each of the first few letters.
fn coins<const WAY: usize>(workload: Workload, n: usize) -> Trial {
    let mut numbers = workload.name().split('_').filter_map(|part| part.parse::<u32>().ok());
    let (types, wanted) =
        (numbers.next().expect("it is in the name"), numbers.next().expect("so is this"));
    let mut world = match wanted {
        1 => new_world!([Score B C D E F G H I J K L M N O P] [A] []),
        4 => new_world!([Score E F G H I J K L M N O P] [A B C D] []),
        _ => new_world!([Score I J K L M N O P] [A B C D E F G H] []),
    };
    let (mut rng, mut found) = (Rng::with_seed(10), 0);
    for _ in 0..(n << 16) / crate::N {
        // Not every library can spawn an entity with nothing.
        let (id, tosses) = (spawn!(world, Score(0)), rng.u32(..1 << types));
        macro_rules! toss {
            ($($letter:ident)*) => {{
                let mut bits = 0..;
                $(if bits.next().is_some_and(|bit| tosses >> bit & 1 != 0) {
                    insert!(world, id, $letter(1.0));
                })*
            }};
        }
        toss!(A B C D E F G H I J K L M N O P);
        found += usize::from(tosses.trailing_ones() >= wanted);
    }
    let check = total!(world, [a: A] hash([a.0]));
    match wanted {
        1 => {
            let run = system!(world, [a: A] [] [] a.0 += 1.0);
            checked(found, world, run, check)
        }
        4 => {
            let run = system!(world, [a: A] [b: B, c: C, d: D] [] a.0 += b.0 + c.0 + d.0);
            checked(found, world, run, check)
        }
        _ => {
            let run = system!(world, [a: A] [b: B, c: C, d: D, e: E, f: F, g: G, h: H] [] {
                a.0 += b.0 + c.0 + d.0 + e.0 + f.0 + g.0 + h.0
            });
            checked(found, world, run, check)
        }
    }
}
