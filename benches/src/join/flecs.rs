//! The join as a flecs query with variables. flecs tries terms in the order that they are written, so three orders
//! compete, each with and without its cache.

use flecs_ecs::prelude::*;

use super::{FACTIONS, docks, only_join, trial};
use crate::libraries::Contender;
use crate::workloads::{Trial, Workload};

pub(super) const CONTENDERS: &[Contender] = &[
    Contender::new("flecs_ecs", "ships", |workload| only_join(workload, set_up::<0, false>)),
    Contender::new("flecs_ecs", "ships_cached", |workload| only_join(workload, set_up::<0, true>)),
    Contender::new("flecs_ecs", "planets", |workload| only_join(workload, set_up::<1, false>)),
    Contender::new("flecs_ecs", "planets_cached", |workload| {
        only_join(workload, set_up::<1, true>)
    }),
    Contender::new("flecs_ecs", "rulers", |workload| only_join(workload, set_up::<2, false>)),
    Contender::new("flecs_ecs", "rulers_cached", |workload| only_join(workload, set_up::<2, true>)),
];

/// Each with the position of its `Cargo` term.
const ORDERS: [(&str, i8); 3] = [
    (
        "[in] Cargo, DockedAt($this, $dock), Planet($dock), Faction($this, $side), RuledBy($dock, $side)",
        0,
    ),
    (
        "Planet($dock), RuledBy($dock, $side), DockedAt($this, $dock), Faction($this, $side), [in] Cargo",
        4,
    ),
    (
        "RuledBy($dock, $side), Planet($dock), DockedAt($this, $dock), Faction($this, $side), [in] Cargo",
        4,
    ),
];

#[derive(Component)]
struct Cargo(u32);

fn set_up<const ORDER: usize, const CACHED: bool>(_: Workload, n: usize) -> Trial {
    let (world, docks) = (World::new(), docks(n));
    world.component_named::<Cargo>("Cargo");
    let [planet, moon] = ["Planet", "Moon"].map(|name| world.entity_named(name).id());
    let [docked_at, ruled_by, faction] = ["DockedAt", "RuledBy", "Faction"]
        .map(|name| world.entity_named(name).add(flecs::Exclusive).id());
    let factions = [(); FACTIONS].map(|()| world.entity().id());
    for dock in &docks {
        let id = world.entity().add(if dock.is_planet { planet } else { moon });
        let id = id.add((ruled_by, factions[dock.ruler])).id();
        for (side, cargo) in dock.ships {
            world.entity().set(Cargo(cargo)).add((faction, factions[side])).add((docked_at, id));
        }
    }
    let (terms, cargo) = ORDERS[ORDER];
    let cache = if CACHED { QueryCacheKind::Auto } else { QueryCacheKind::None };
    let query = world.query::<()>().expr(terms).set_cache_kind(cache).build();
    trial(&docks, (query, world), move |(query, _)| {
        let mut total = 0;
        query.run(|mut tables| {
            while tables.next() {
                total += tables
                    .field::<Cargo>(cargo)
                    .as_slice()
                    .iter()
                    .map(|cargo| u64::from(cargo.0))
                    .sum::<u64>();
            }
        });
        total
    })
}
