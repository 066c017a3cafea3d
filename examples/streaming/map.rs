//! A square map of regions. Each is one town with all that it owns, and has links to its neighbours.

use ecs_examples::Outcome;
use ecs_relations::prelude::v2::*;
use serde::{Deserialize, Serialize};

/// How many houses of a region belong to the next town, and how many of its quests lead there.
const ESTATES: usize = 20;
const QUESTS: usize = 5;
/// A house and the things in it.
const HOUSEHOLD: usize = 10;

/// The region that an entity was made in.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Home(usize);
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct Worth(u32);

#[derive(EntityLink, Serialize, Deserialize)]
pub(crate) struct Inside(Entity);
#[derive(EntityLinks, Serialize, Deserialize)]
pub(crate) struct Contents(Links);
#[derive(EntityLinks, Serialize, Deserialize)]
pub(crate) struct TradesWith(Links);
#[derive(EntityLink, Serialize, Deserialize)]
pub(crate) struct Landlord(Entity);
#[derive(EntityLinks, Serialize, Deserialize)]
pub(crate) struct Estates(Links);
/// On a quest: the thing to fetch.
#[derive(EntityLink, Serialize, Deserialize)]
pub(crate) struct Seeks(Entity);
#[derive(EntityLink, Serialize, Deserialize)]
pub(crate) struct TakenBy(Entity);
#[derive(EntityLinks, Serialize, Deserialize)]
pub(crate) struct Journal(pub(crate) Links);

#[derive(Resource, Serialize, Deserialize)]
pub(crate) struct Atlas {
    pub(crate) side: usize,
    /// By region. The ids stay good while a town is unloaded.
    pub(crate) towns: Vec<Entity>,
    pub(crate) traveller: Entity,
    /// How many regions the traveller has been to.
    pub(crate) visited: usize,
}

world! {
    pub(crate) Game {
        components: [Home, Worth, Inside, Contents, TradesWith, Landlord, Estates, Seeks, TakenBy, Journal],
        resources: [Atlas],
    }
}

pub(crate) fn empty_world(side: usize) -> Outcome<World<Game>> {
    Ok(World::builder()
        .resource(Atlas { side, towns: Vec::new(), traveller: Entity::DANGLING, visited: 0 })
        .relation(OneToMany::<Inside, Contents>::new().right(OnDelete::Cascade))
        .relation(ManyToMany::<TradesWith, TradesWith>::new())
        .relation(OneToMany::<Landlord, Estates>::new())
        .relation(ToOne::<Seeks>::new())
        .relation(OneToMany::<TakenBy, Journal>::new())
        .build()?)
}

impl Atlas {
    /// How many steps apart two regions are, along each axis.
    pub(crate) fn distance(&self, a: usize, b: usize) -> [usize; 2] {
        [(a % self.side).abs_diff(b % self.side), (a / self.side).abs_diff(b / self.side)]
    }

    fn neighbours(&self, region: usize) -> impl Iterator<Item = usize> {
        let is_next = move |&other: &usize| self.distance(region, other).iter().sum::<usize>() == 1;
        (0..self.side * self.side).filter(is_next)
    }

    /// The neighbour whose town owns houses of this region, and to which its quests lead.
    fn liege(&self, region: usize) -> Option<usize> {
        self.neighbours(region).filter(|&other| other < region).last()
    }
}

/// Adds the next region, of about `size` entities. Its earlier neighbours must be loaded.
pub(crate) fn add_region(world: &mut World<Game>, size: usize) -> Outcome {
    let atlas = world.resource::<Atlas>();
    let home = Home(atlas.towns.len());
    let partners =
        Vec::from_iter(atlas.neighbours(home.0).filter_map(|it| atlas.towns.get(it).copied()));
    let liege = atlas.liege(home.0).map(|region| atlas.towns[region]);

    let town = world.spawn(home);
    world.resource_mut::<Atlas>().towns.push(town);
    world.add_links::<TradesWith>(town, partners)?;
    let houses = (0..(size / HOUSEHOLD).max(ESTATES)).map(|_| (home, Inside(town)));
    let houses = Vec::from_iter(world.spawn_batch(houses));
    for &house in &houses {
        world.spawn_batch((1..HOUSEHOLD as u32).map(|worth| (home, Worth(worth), Inside(house))));
    }
    if let Some(liege) = liege {
        world.add_links::<Estates>(liege, houses[..ESTATES].iter().copied())?;
        let things = world.descendants::<Contents>(liege).filter(|&it| world.has::<Worth>(it));
        for thing in Vec::from_iter(things.take(QUESTS)) {
            world.spawn((home, Inside(town), Seeks(thing)));
        }
    }
    Ok(())
}

/// Checks the links out of a region whose neighbours are loaded, against the rules that made them, and counts them.
pub(crate) fn check_borders(world: &World<Game>, region: usize) -> Outcome<usize> {
    let atlas = world.resource::<Atlas>();
    let (town, liege) = (atlas.towns[region], atlas.liege(region));
    let home = |entity| world.get::<Home>(entity).map(|home| home.0);
    let leading_to_liege = |link: fn(&World<Game>, Entity) -> Option<Entity>| {
        let targets = world.links::<Contents>(town).filter_map(|it| link(world, it));
        targets.filter(|&target| home(target) == liege).count()
    };
    let vassals = atlas.neighbours(region).filter(|&it| atlas.liege(it) == Some(region)).count();
    let has_liege = usize::from(liege.is_some());
    let counts = [
        ("trade routes", world.links::<TradesWith>(town).count(), atlas.neighbours(region).count()),
        ("estates", world.links::<Estates>(town).count(), ESTATES * vassals),
        (
            "landlords",
            leading_to_liege(|world, it| world.link::<Landlord>(it)),
            ESTATES * has_liege,
        ),
        ("quests", leading_to_liege(|world, it| world.link::<Seeks>(it)), QUESTS * has_liege),
    ];
    match counts.iter().find(|(_, found, made)| found != made) {
        Some((links, found, made)) => {
            Err(format!("region {region} has {found} {links} of {made}").into())
        }
        None => Ok(counts.iter().map(|count| count.1).sum()),
    }
}
