//! Setting a world up as a server.

use std::sync::{Arc, Mutex};

use ecs_core::ext::MayHaveChanged;
use ecs_core::prelude::*;
use ecs_relations::{Link, ext};

use super::Server;
use super::outbox::Scratch;
use super::records::Records;
use super::systems::{Chooser, Clock, FindLinks, Place, forget_undone, receive, send};
use crate::bits::{Bits, entity_at, ones, slot_of};
use crate::protocol::{Encoders, find_holders};
use crate::{Ghost, Grid, HasNet, Protocol, Relevancy, RelevancyMode, Sectors, groups, lock};

pub(super) const RELEVANCY_SYSTEM: &str = "work out relevancy";
pub(super) const SEND_SYSTEM: &str = "send to clients";

/// Makes a world a server. It adds the [groups](crate::groups) to the schedule, each run of which is one
/// tick. A value that cannot be sent is an error in that run's report.
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// #[derive(Component, serde::Serialize, serde::Deserialize)]
/// #[component(track)]
/// struct Position([f32; 2]);
///
/// world! { Game { components: [Position], include: [Net] } }
///
/// let protocol = Protocol::<Game>::new().component::<Position>(Audience::Everyone);
/// let plugin = ServerPlugin::new(protocol).grid(Grid::new(50.0), |at: &Position| at.0);
/// let mut tick = Schedule::new();
/// let mut world = World::builder().plugin(plugin, &mut tick).build()?;
///
/// let tree = world.spawn((Ghost, Position([120.0, 10.0])));
/// tick.run(&mut world).into_result()?;
/// assert_eq!(world.resource::<Sectors>().sector_of_ghost(tree), Some(Sector::Cell(2, 0)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "pass it to `WorldBuilder::plugin`"]
pub struct ServerPlugin<S: Schema> {
    protocol: Protocol<S>,
    grid: Option<(Grid, Place<S>)>,
    inheritance: Vec<FindLinks<S>>,
    first_tick: u64,
}

impl<S: HasNet> ServerPlugin<S> {
    /// A server that sends every ghost to everyone, until [`Relevancy`] says otherwise.
    pub fn new(protocol: Protocol<S>) -> Self {
        Self { protocol, grid: None, inheritance: Vec::new(), first_tick: 0 }
    }

    /// Places each ghost that has a `P`, and is not in a scene, in a cell of `grid`, and starts in the mode
    /// `SetIsRelevant`. If `P` is tracked, a ghost that stands still costs nothing.
    ///
    /// A connection needs a place too, or it sees no cell: see [`Sectors::follow`].
    pub fn grid<P: Component>(
        mut self,
        grid: Grid,
        position: impl Fn(&P) -> [f32; 2] + Send + 'static,
    ) -> Self
    where
        S: Stores<P>,
    {
        let (mut had, mut have) = (Bits::default(), Bits::default());
        let place: Place<S> = Box::new(move |world, since, begun, sectors| {
            find_holders::<S, P>(world, &mut have);
            had.for_each_difference(&have, |page, had, have| {
                let lost = ones(page, had & !have & !begun.word(page));
                lost.filter_map(|slot| entity_at(world, slot))
                    .for_each(|it| sectors.leave_cell(it));
            });
            std::mem::swap(&mut had, &mut have);

            let mut moved = Vec::new();
            let mut place = |(entity, value): (Entity, &P)| moved.push((entity, position(value)));
            let ghosts =
                || world.query::<(Entity, &P)>().matching::<(With<Ghost>, IncludeDisabled)>();
            ghosts().matching::<MayHaveChanged<P>>().since(since).for_each(&mut place);
            let new = begun.iter().filter_map(|slot| entity_at(world, slot));
            new.filter_map(|entity| Some((entity, world.get::<P>(entity)?))).for_each(place);
            sectors.place_unless_in_scene(&moved);
        });
        self.grid = Some((grid, place));
        self
    }

    /// Lets ghosts inherit along the links `L`, such as `Parent`: a ghost counts as paired with a connection,
    /// or as matching the default query, if any of its ancestors does. Every `L` is read each tick.
    ///
    /// ```
    /// # use ecs_net::prelude::v2::*;
    /// # #[derive(EntityLink)] struct CarriedBy(Entity);
    /// # world! { Game { components: [CarriedBy], include: [Net] } }
    /// // Whoever receives a player also receives the ghosts that it carries.
    /// fn plugin(protocol: Protocol<Game>) -> ServerPlugin<Game> {
    ///     ServerPlugin::new(protocol).inherit::<CarriedBy>()
    /// }
    /// ```
    pub fn inherit<L: Link>(mut self) -> Self
    where
        S: Stores<L>,
    {
        self.inheritance.push(|world, links| {
            world.query::<(Entity, &L)>().matching::<IncludeDisabled>().for_each(
                |(child, link)| {
                    let parents = ext::targets(link).filter(|&parent| world.is_alive(parent));
                    links.extend(parents.map(|parent| (slot_of(parent), slot_of(child))));
                },
            );
        });
        self
    }

    /// Starts ticks and packet numbers high, so that a test can pass the limits of smaller counters.
    #[doc(hidden)]
    pub fn first_tick(mut self, tick: u64) -> Self {
        self.first_tick = tick;
        self
    }
}

impl<S: HasNet> Plugin<S> for ServerPlugin<S> {
    fn install(self, builder: WorldBuilder<S>, schedule: &mut Schedule<S>) -> WorldBuilder<S> {
        let Self { protocol, grid, inheritance, first_tick } = self;
        #[cfg(feature = "prediction")]
        let (protocol, prediction) = protocol.resolve();
        let server = Server {
            is_predicted: protocol.is_predicted(),
            schema: protocol.schema(),
            encoders: Encoders::new(&protocol, false),
            limits: protocol.limits,
            // Tick 0 stands for "nothing has been sent".
            tick: first_tick + 1,
            ..Server::default()
        };
        let mut builder = builder.resource(server);
        let (grid, place) = grid.unzip();
        if let Some(grid) = grid {
            let mut relevancy = Relevancy::default();
            relevancy.set_mode(RelevancyMode::SetIsRelevant);
            builder = builder.resource(Sectors::new(grid)).default_resource(relevancy);
        }
        let builder = crate::prepare(builder, schedule, &protocol);

        let (codec, records) =
            (protocol.limits.codec(), Arc::new(Mutex::new(Records::new(&protocol))));
        let protocol = Arc::new(protocol);
        let mut chooser = Chooser::new(place, inheritance);
        let (for_receiving, held, mut clock) =
            (protocol.clone(), records.clone(), Clock::default());
        schedule
            .group(groups::RECEIVE)
            .add(move |world: &mut World<S>| {
                forget_undone(world);
                receive(world, &for_receiving, &codec)
            })
            .named("receive from clients");
        schedule
            .group(groups::RELEVANCY)
            .add(move |world: &mut World<S>| chooser.run(world, &mut lock(&held)))
            .named(RELEVANCY_SYSTEM);
        #[cfg(feature = "prediction")]
        let shared =
            super::referee::Shared { protocol: protocol.clone(), records: records.clone() };
        let mut scratch = Scratch::default();
        let send = move |world: &mut World<S>| {
            send(world, &protocol, &mut lock(&records), (&mut clock, &mut scratch))
        };
        schedule.group(groups::SEND).add(send).named(SEND_SYSTEM);
        #[cfg(feature = "prediction")]
        if let Some(setup) = prediction {
            return (setup.serve)(setup, (builder, schedule), shared);
        }
        builder
    }
}

impl<S: Schema> std::fmt::Debug for ServerPlugin<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ServerPlugin").field("protocol", &self.protocol).finish_non_exhaustive()
    }
}
