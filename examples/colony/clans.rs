//! Clans: each has workers and a store, and a standing with every other.

use ecs_prefab::HasPrefabFiles;
use ecs_relations::prelude::v2::*;
use serde::{Deserialize, Serialize};

use crate::land::{Cell, Day, Land, News, Position, Season};
use crate::work::{ARMFUL, Crew, Hand, HeldBy, Idle, Inventory, Job, Work, Worker};

/// Two clans feud while their standing is below this.
const FEUD_BELOW: i32 = -40;
const DAYS_PER_MEAL: u32 = 10;
const STARVED_AT: u32 = 3;

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Clan;

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Store;

#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct MemberOf(pub(crate) Entity);

#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Members(pub(crate) Links);

/// A number on each link, the same at both ends.
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Standings(pub(crate) Links<i32>);

#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Feuds(pub(crate) Links);

library! {
    pub(crate) Clans {
        components: [Clan, Store, MemberOf, Members, Standings, Feuds],
        include: [Land, Work],
        bound: HasClans,
    }
}

impl<S: HasClans + HasPrefabFiles> Plugin<S> for Clans {
    fn install(self, builder: WorldBuilder<S>, schedule: &mut Schedule<S>) -> WorldBuilder<S> {
        let builder = builder.require_plugin(Land, schedule).require_plugin(Work, schedule);
        schedule.in_group(Day::Plan).add_all((go_to_stores::<S>, call_off_raids::<S>));
        schedule.in_group(Day::Act).add_all((deliver::<S>, plunder::<S>, quarrel));
        let night = schedule.in_group(Day::Night);
        night.add(eat::<S>).run_if(in_state(Season::Winter)).run_if(every(DAYS_PER_MEAL));
        night.add(update_feuds::<S>).run_if(every(5));
        builder
            .relation(OneToMany::<MemberOf, Members>::new().right(OnDelete::Cascade))
            .relation(ManyToMany::<Standings, Standings>::new())
            .relation(ManyToMany::<Feuds, Feuds>::new())
            .on_enter(Season::Summer, forgive)
            .on_link::<Feuds>(|hook, a, b| announce(hook, [a, b], "begin a feud"))
            .on_unlink::<Feuds>(|hook, a, b| announce(hook, [a, b], "make peace"))
    }
}

fn announce<S: HasClans>(hook: &mut Hook<S>, clans: [Entity; 2], what: &str) {
    if let [Some(a), Some(b)] = clans.map(|clan| hook.world().get::<Name>(clan)) {
        hook.commands().send(News(format!("{a} and {b} {what}.")));
    }
}

/// Sends workers home with what they carry, and in winter, those with empty hands to an enemy's store.
fn go_to_stores<S: HasClans>(
    workers: Query<(Hand, &MemberOf), Idle>,
    (season, feuds, paths): (Res<State<Season>>, Walk<Feuds>, NameLookup<Members>),
    mut commands: Deferred<S>,
) -> SystemResult {
    let is_winter = *season.get() == Season::Winter;
    for (worker, &MemberOf(own)) in &workers {
        let clan = match worker.items().count() {
            0 if is_winter => feuds.links(own).next(),
            carried => (is_winter || carried >= ARMFUL).then_some(own),
        };
        if let Some(clan) = clan {
            commands.set_link::<Job>(worker.id, paths.lookup_from(clan, "store")?);
        }
    }
    Ok(())
}

/// Workers whose job is at a store of their own clan.
type HomeBound = PathsMeet<(Job, Only<With<Store>>, MemberOf), MemberOf>;

fn deliver<S: HasClans>(
    mut trips: LinkRows<Job, Hand, (Entity, &Position, &mut Crew), HomeBound>,
    mut commands: Deferred<S>,
) {
    trips.for_each(|worker, (), (store, at, mut crew)| {
        if at == worker.at {
            *crew.data_mut().deliveries += 1;
            commands.add_links::<Inventory>(store, worker.items());
            commands.remove_link::<Job>(worker.id);
        }
    });
}

/// Workers whose job is at a store of a clan that feuds with theirs.
type Raiding = PathsMeet<(Job, MemberOf, Feuds), MemberOf>;

fn plunder<S: HasClans>(
    raids: LinkRows<Job, Hand, (&Position, Option<&Inventory>), Raiding>,
    mut commands: Deferred<S>,
) {
    for (raider, (), (_, stock)) in raids.iter().filter(|(raider, (), (at, _))| *at == raider.at) {
        if let Some(item) = stock.and_then(|stock| stock.0.iter().next_back()) {
            commands.set_link::<HeldBy>(item, raider.id);
        }
        commands.remove_link::<Job>(raider.id);
    }
}

/// Peace has been made while these were on their way.
fn call_off_raids<S: HasClans>(
    raiders: Query<Entity, (WithLink<Job, With<Store>>, Not<Or<(HomeBound, Raiding)>>)>,
    mut commands: Deferred<S>,
) {
    raiders.iter().for_each(|raider| commands.remove_link::<Job>(raider));
}

/// Workers of two clans who are in one cell lower the clans' standing.
fn quarrel(
    workers: Query<(Entity, &Position, &MemberOf), With<Worker>>,
    cells: Index<Cell>,
    mut standings: LinkWriter<Standings>,
) -> SystemResult {
    for (worker, at, ours) in &workers {
        let neighbours = workers.iter_among(cells.get(&Cell::key(at)));
        // Each pair counts once. A clan has no standing with itself.
        for (.., theirs) in neighbours.filter(|&(other, ..)| worker < other) {
            if let Some(&standing) = standings.get(ours.0, theirs.0) {
                standings.set(ours.0, theirs.0, standing - 1)?;
            }
        }
    }
    Ok(())
}

/// Each summer lifts the standings out of a feud, but leaves a grudge.
fn forgive(clans: Query<Entity, With<Clan>>, mut standings: LinkWriter<Standings>) -> SystemResult {
    let clans = Vec::from_iter(&clans);
    for (at, &a) in clans.iter().enumerate() {
        for &b in &clans[..at] {
            standings.set(
                a,
                b,
                standings.get(a, b).map_or(0, |&standing| standing.max(FEUD_BELOW / 2)),
            )?;
        }
    }
    Ok(())
}

/// Only the feuds that begin or end touch their links, so only those reach the hooks.
fn update_feuds<S: HasClans>(clans: Query<(Entity, &Standings)>, mut commands: Deferred<S>) {
    for (clan, standings) in &clans {
        let enemies = standings.0.iter_with_data().filter(|&(_, &standing)| standing < FEUD_BELOW);
        commands.replace_links::<Feuds>(clan, enemies.map(|(enemy, _)| enemy));
    }
}

/// Each store feeds its clan, the hungriest first.
fn eat<S: HasClans>(
    stores: Query<(&MemberOf, Linked<MemberOf, &Name>, Option<&Inventory>), With<Store>>,
    (mut workers, members): (Query<(Entity, &Name, &mut Worker)>, Holders<MemberOf>),
    mut commands: Deferred<S>,
) {
    for (clan, clan_name, stock) in &stores {
        let mut food = stock.into_iter().flat_map(|stock| stock.0.iter());
        let mut diners = Vec::from_iter(workers.iter_among_mut(members.of(clan.0)));
        diners.sort_by_key(|(.., worker)| std::cmp::Reverse(worker.hunger));
        for (id, name, worker) in diners {
            let meal = food.next();
            worker.hunger = if meal.is_some() { 0 } else { worker.hunger + 1 };
            if let Some(meal) = meal {
                commands.despawn(meal);
            } else if worker.hunger == STARVED_AT {
                commands.send(News(format!("{name} of {clan_name} starves.")));
                commands.despawn(id);
            }
        }
    }
}
