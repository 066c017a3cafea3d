//! Loads the nodes of a glTF or GLB file as a hierarchy, and propagates their transforms.

mod document;
mod file;
mod stage;

use std::io::Write;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use ecs_examples::Outcome;
use ecs_relations::prelude::*;
use file::SceneFile;
use glam::Affine3A;
use stage::{Children, Global, Index, JointOf, Joints, Local, Name, Root, SkinnedBy, Stage};

const USAGE: &str = "scene FILE [--positions | --copies N] [--inspect]";

fn main() -> ExitCode {
    ecs_examples::run(USAGE, |mut arguments, out| {
        let positions = arguments.flag("--positions");
        let copies: Option<NonZeroU32> = arguments.value("--copies")?;
        let inspects = arguments.flag("--inspect");
        let [path] = arguments.finish()?.map(PathBuf::from);
        if positions && copies.is_some() {
            return Err(
                format!("--positions and --copies exclude each other; usage: {USAGE}").into()
            );
        }

        let in_file = |error| format!("{}: {error}", path.display());
        let file = SceneFile::read(&path).map_err(in_file)?;
        let mut world = stage::new_world()?;
        let root = stage::spawn_scene(&mut world, &file).map_err(in_file)?;
        stage::propagate(&mut world);
        match copies {
            Some(copies) => time_copies(&mut world, root, copies.get(), out),
            None if positions => print_positions(&world, out),
            None => print_tree(&world, root, out),
        }?;
        out.flush()?;
        if inspects { turn_for_ever(world) } else { Ok(()) }
    })
}

/// Gives the inspector something that moves.
fn turn_for_ever(mut world: World<Stage>) -> Outcome {
    fn turn(mut roots: Query<&mut Local, With<Root>>) {
        roots.for_each(|local| local.0 *= Affine3A::from_rotation_y(0.01));
    }

    let (mut inspector, mut schedule) = (ecs_examples::inspect(&mut world)?, Schedule::new());
    schedule.add_all((turn, stage::propagate));
    loop {
        if inspector.serve(&mut world, [&mut schedule]) {
            schedule.run(&mut world).into_result()?;
            std::thread::sleep(Duration::from_millis(16));
        }
    }
}

fn print_positions(world: &World<Stage>, out: &mut dyn Write) -> Outcome {
    let mut nodes: Vec<_> = world.query::<(&Index, &Global)>().into_iter().collect();
    nodes.sort_by_key(|(index, _)| index.0);
    for (index, global) in nodes {
        let [x, y, z] = global.0.translation.to_array();
        writeln!(out, "{}\t{x:.4}\t{y:.4}\t{z:.4}", index.0)?;
    }
    Ok(())
}

fn print_tree(world: &World<Stage>, root: Entity, out: &mut dyn Write) -> Outcome {
    /// Past this depth, indenting would make the output quadratic.
    const MAX_INDENT: usize = 40;

    let described = world.query::<(&Index, &Name, Option<&Global>)>();
    let indices = |entities: &mut dyn Iterator<Item = Entity>| -> String {
        let indices = entities.filter_map(|entity| Some(world.get::<Index>(entity)?.0.to_string()));
        indices.collect::<Vec<_>>().join(" ")
    };
    let mut pending = vec![(root, 0)];
    while let Some((entity, depth)) = pending.pop() {
        pending.extend(world.links::<Children>(entity).rev().map(|child| (child, depth + 1)));
        let Some((index, name, global)) = described.get(entity) else {
            continue;
        };
        let title = if name.0.is_empty() {
            index.0.to_string()
        } else {
            format!("{} {:?}", index.0, name.0)
        };
        write!(out, "{}", "  ".repeat((depth - 1).min(MAX_INDENT)))?;
        match global.map(|global| global.0.translation.to_array()) {
            Some([x, y, z]) => write!(out, "node {title} at ({x:.3}, {y:.3}, {z:.3})")?,
            None => write!(
                out,
                "skin {title} with joints {}",
                indices(&mut world.links::<Joints>(entity))
            )?,
        }
        if world.has::<JointOf>(entity) {
            write!(out, ", joint of skin {}", indices(&mut world.links::<JointOf>(entity)))?;
        }
        if let Some(skin) = world.link::<SkinnedBy>(entity) {
            write!(out, ", uses skin {}", indices(&mut [skin].into_iter()))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn time_copies(
    world: &mut World<Stage>,
    prefab: Entity,
    copies: u32,
    out: &mut dyn Write,
) -> Outcome {
    if world.len() as u64 * (u64::from(copies) + 1) > u64::from(u32::MAX) {
        return Err(format!("{copies} copies are more entities than a world can hold").into());
    }
    let size = world.insert_on_subtree::<Children>(prefab, Prefab);
    let start = Instant::now();
    let roots =
        (0..copies).map(|_| world.instantiate(prefab, ())).collect::<Result<Vec<_>, _>>()?;
    let spawned = Instant::now();
    let mut offset = 0.0;
    world.query_mut::<&mut Local>().matching::<With<Root>>().for_each(|local| {
        offset += 1.0;
        local.0.translation.x += offset;
    });
    let moved = Instant::now();
    stage::propagate(world);
    let propagated = Instant::now();
    world.check_relations()?;
    let joints = roots
        .iter()
        .map(|&root| stage::count_own_joints(world, prefab, root))
        .sum::<Outcome<usize>>()?;

    let total = size * roots.len();
    writeln!(out, "{copies} copies, {total} entities, on the {} code path", world.code_path())?;
    writeln!(out, "{joints} joints, each linked in order to a skin of its own copy")?;
    for (step, time, count) in [
        ("instantiate", spawned - start, total),
        ("move roots", moved - spawned, roots.len()),
        ("propagate", propagated - moved, world.len()),
    ] {
        let millis = time.as_secs_f64() * 1e3;
        writeln!(out, "{step:<11} {millis:>10.3} ms {:>8.1} ns each", millis * 1e6 / count as f64)?;
    }
    Ok(())
}
