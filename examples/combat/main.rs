//! Archers hold a wall against monsters: events, an observer, hooks, a fixed step, lists and a cascade.

mod rules;
mod types;

use std::process::ExitCode;

use ecs_examples::Outcome;
use ecs_relations::prelude::*;
use types::*;

const MONSTERS: [&str; 6] =
    ["Bog ogre", "Cave newt", "Dusk hound", "Fen troll", "Grey wisp", "Moss giant"];
const GEAR: [&str; 5] = ["club", "helm", "shield", "lantern", "net"];
const LOOT: [Item; 3] = [Item::Arrow, Item::Coin, Item::Herb];

fn populate(world: &mut World<Battle>) {
    let mut dice = world.resource_mut::<Dice>().0.fork();
    for (name, y) in [("Ash", -6.0), ("Birch", 0.0), ("Cedar", 6.0)] {
        let quiver: Multi<Item> = [Item::Arrow; 14].into();
        world.spawn((Name(name), Archer { ready_at: dice.u32(..10) }, Position([0.0, y]), quiver));
    }
    for name in MONSTERS {
        let max = dice.u32(20..45);
        let monster = world.spawn((
            (Name(name), Monster, Health { now: max, max }),
            Position([30.0 + dice.f32() * 40.0, dice.f32() * 20.0 - 10.0]),
            Velocity([-2.5 - dice.f32() * 3.0, 0.0]),
            (0..dice.usize(1..5)).map(|_| LOOT[dice.usize(..LOOT.len())]).collect::<Multi<Item>>(),
        ));
        let gear = dice.usize(1..3);
        world.spawn_batch(
            dice.choose_multiple(GEAR, gear).into_iter().map(|gear| (Name(gear), WornBy(monster))),
        );
    }
}

fn fight(seed: u64) -> Outcome<World<Battle>> {
    let mut schedule = Schedule::new();
    let mut world = World::<Battle>::builder()
        .resource(Dice(fastrand::Rng::with_seed(seed)))
        .plugin(rules::Rules, &mut schedule)
        .build()?;
    populate(&mut world);
    while !world.query::<&Monster>().is_empty() {
        schedule.run(&mut world).into_result()?;
    }
    world.check_relations()?;
    Ok(world)
}

fn main() -> ExitCode {
    ecs_examples::run("combat [--seed N]", |mut arguments, out| {
        let seed = arguments.value("--seed")?.unwrap_or(1);
        let [] = arguments.finish()?;
        let world = fight(seed)?;
        let Account { lines, shots, hits, regenerated } = world.resource();
        writeln!(out, "Three archers face {} monsters (seed {seed}).", MONSTERS.len())?;
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out, "Arrows: {shots} shot, {hits} hit. Health regenerated: {regenerated}.")?;
        for (name, items) in world.query::<(&Name, &Multi<Item>)>() {
            let [arrows, coins, herbs] =
                LOOT.map(|kind| items.iter().filter(|&&item| item == kind).count());
            writeln!(out, "{} keeps arrows: {arrows}, coins: {coins}, herbs: {herbs}.", name.0)?;
        }
        Ok(writeln!(out, "Equipment left on the field: {}.", world.query::<&WornBy>().count())?)
    })
}
