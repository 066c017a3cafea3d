//! The join as a filter.

use ecs_relations::prelude::v2::*;

use super::{FACTIONS, docks, only_join, trial};
use crate::libraries::{Contender, OURS};
use crate::workloads::{Trial, Workload};

pub(super) const CONTENDER: Contender =
    Contender::new(OURS, "", |workload| only_join(workload, set_up));

#[derive(Component)]
struct Cargo(u32);
#[derive(Component)]
struct Planet;
#[derive(Component)]
struct Moon;
#[derive(EntityLink)]
struct DockedAt(Entity);
#[derive(EntityLinks)]
struct Docked(Links);
#[derive(EntityLink)]
struct RuledBy(Entity);
#[derive(EntityLink)]
struct Faction(Entity);

world! { Space { components: [Cargo, Planet, Moon, DockedAt, Docked, RuledBy, Faction] } }

type AtHome = PathsMeet<(DockedAt, Only<With<Planet>>, RuledBy), Faction>;

fn set_up(_: Workload, n: usize) -> Trial {
    let builder = World::<Space>::builder().relation(OneToMany::<DockedAt, Docked>::new());
    let builder = builder.relation(ToOne::<RuledBy>::new()).relation(ToOne::<Faction>::new());
    let (mut world, docks) = (builder.build().expect("the world is complete"), docks(n));
    let factions = [(); FACTIONS].map(|()| world.spawn(()));
    for dock in &docks {
        let ruler = RuledBy(factions[dock.ruler]);
        let id =
            if dock.is_planet { world.spawn((Planet, ruler)) } else { world.spawn((Moon, ruler)) };
        world.spawn_batch(
            dock.ships
                .map(|(faction, cargo)| (Cargo(cargo), DockedAt(id), Faction(factions[faction]))),
        );
    }
    trial(&docks, world, |world| {
        world.query::<&Cargo>().matching::<AtHome>().iter().map(|cargo| u64::from(cargo.0)).sum()
    })
}
