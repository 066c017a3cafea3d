//! A world with every kind of link and component, in which a test says what a client guesses and what the server does.

use std::collections::BTreeSet;

use ecs_net::prediction::*;
use ecs_net::prelude::v2::*;
use ecs_net::simulator::{Conditions, SimulatedConnection};
use serde::{Deserialize, Serialize};

use crate::play::TICK;

/// Names a ghost on both sides. It is replicated, but not predicted, and so are the next two.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Label(pub(crate) u8);
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Paint(u8);
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Golden;

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Team(u8);
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(packed, require(Drag))]
pub(crate) struct Speed(u8);
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(packed)]
pub(crate) struct Drag(u8);
#[derive(Element, Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Loot(u8);
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Watches(Entity);

#[relation]
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Follows {
    #[link]
    leader: Entity,
    distance: u8,
}
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Likes(Links<u8>);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Next(Entity);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Previous(Entity);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Spouse(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Friends(Links<u8>);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Owns(Links<u8>);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Owners(Links);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Parent(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Children(Links);

/// One of the link types.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Tie {
    Follows,
    Likes,
    Next,
    Previous,
    Spouse,
    Friends,
    Owns,
    Owners,
    Parent,
    Children,
}

/// What a ghost does. Others are named by their labels.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Deed {
    #[default]
    Nothing,
    /// Makes a link, or changes its data.
    Link(Tie, u8, u8),
    Unlink(Tie, u8),
    /// Spawns a ghost with a label and paint, and watches it. Odd paint is golden.
    Spawn(u8, u8),
    Despawn(u8),
    Watch(u8),
    /// Changes its team, speed and loot, or with 0 loses them.
    Equip(u8),
    // The rest are only for the server.
    Disable(u8),
    EnableAll,
    /// Has everyone predict it, or only its owner.
    Share(bool),
    /// Gives it to a player.
    Join(u8),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Order {
    go: Press,
    doer: u8,
    guess: Deed,
    truth: Deed,
}

world! {
    pub(crate) Yard {
        components: [
            Label, Paint, Golden, Team, Speed, Drag, Multi<Loot>, Watches,
            Follows, Likes, Next, Previous, Spouse, Friends, Owns, Owners, Parent, Children,
        ],
        resources: [Inputs<Order>],
        include: [Netcode],
    }
}

fn protocol(links: Audience) -> Protocol<Yard> {
    let prediction = Prediction::new(TICK)
        .input::<Order>()
        .predict::<Team>()
        .predict::<Speed>()
        .predict::<Drag>()
        .predict::<Multi<Loot>>()
        .predict::<Watches>()
        .predict_relation::<Follows, Follows>()
        .predict_relation::<Likes, Likes>()
        .predict_relation::<Next, Previous>()
        .predict_relation::<Spouse, Spouse>()
        .predict_relation::<Friends, Friends>()
        .predict_relation::<Owns, Owners>()
        .predict_relation::<Parent, Children>()
        .interpolate(Blend::new(|label: &Label, _, _| *label));
    Protocol::new()
        .component::<Label>(Audience::Everyone)
        .component::<Paint>(Audience::Everyone)
        .component::<Golden>(Audience::Everyone)
        .component::<Disabled>(Audience::Everyone)
        .component::<Team>(Audience::Everyone)
        .component::<Speed>(Audience::Everyone)
        .component::<Drag>(Audience::Everyone)
        .component::<Multi<Loot>>(Audience::Everyone)
        .component::<Watches>(Audience::Everyone)
        .relation::<Follows, Follows>(links)
        .relation::<Likes, Likes>(links)
        .relation::<Next, Previous>(links)
        .relation::<Spouse, Spouse>(links)
        .relation::<Friends, Friends>(links)
        .relation::<Owns, Owners>(links)
        .relation::<Parent, Children>(links)
        .prediction(prediction)
}

fn builder(on_delete: OnDelete) -> WorldBuilder<Yard> {
    World::builder()
        .pack::<(Speed, Drag), ()>()
        .relation(ToOne::<Follows>::new())
        .relation(ToMany::<Likes>::new())
        .relation(OneToOne::<Next, Previous>::new().left(on_delete))
        .relation(OneToOne::<Spouse, Spouse>::new())
        .relation(ManyToMany::<Friends, Friends>::new())
        .relation(ManyToMany::<Owns, Owners>::new().left(on_delete))
        .relation(OneToMany::<Parent, Children>::new().right(on_delete))
}

/// The ghost with a label, unless it is disabled.
pub(crate) fn find(world: &World<Yard>, label: u8) -> Option<Entity> {
    world.query::<(Entity, &Label)>().iter().find(|(_, it)| it.0 == label).map(|(it, _)| it)
}

/// A link that would close a cycle is refused, which is as good as any other outcome.
fn link(world: &mut World<Yard>, tie: Tie, [holder, target]: [Entity; 2], data: u8) {
    macro_rules! with_data {
        ($list:ty) => {{
            _ = world.add_link_with::<$list>(holder, target, data);
            _ = world.set_link_data::<$list>(holder, target, data);
        }};
    }
    match tie {
        Tie::Follows => _ = world.insert(holder, Follows { leader: target, distance: data }),
        Tie::Likes => with_data!(Likes),
        Tie::Next => _ = world.set_link::<Next>(holder, target),
        Tie::Previous => _ = world.set_link::<Previous>(holder, target),
        Tie::Spouse => _ = world.set_link::<Spouse>(holder, target),
        Tie::Friends => with_data!(Friends),
        Tie::Owns => with_data!(Owns),
        Tie::Owners => _ = world.add_links::<Owners>(holder, [target]),
        Tie::Parent => _ = world.set_link::<Parent>(holder, target),
        Tie::Children => _ = world.add_links::<Children>(holder, [target]),
    }
}

fn unlink(world: &mut World<Yard>, tie: Tie, [holder, target]: [Entity; 2]) {
    match tie {
        Tie::Follows => _ = world.remove_link::<Follows>(holder),
        Tie::Likes => _ = world.remove_links::<Likes>(holder, [target]),
        Tie::Next => _ = world.remove_link::<Next>(holder),
        Tie::Previous => _ = world.remove_link::<Previous>(holder),
        Tie::Spouse => _ = world.remove_link::<Spouse>(holder),
        Tie::Friends => _ = world.remove_links::<Friends>(holder, [target]),
        Tie::Owns => _ = world.remove_links::<Owns>(holder, [target]),
        Tie::Owners => _ = world.remove_links::<Owners>(holder, [target]),
        Tie::Parent => _ = world.remove_link::<Parent>(holder),
        Tie::Children => _ = world.remove_links::<Children>(holder, [target]),
    }
}

pub(crate) fn perform(world: &mut World<Yard>, doer: u8, deed: Deed) -> Option<()> {
    let doer = find(world, doer)?;
    match deed {
        Deed::Nothing | Deed::Spawn(..) => {}
        Deed::Link(tie, to, data) => link(world, tie, [doer, find(world, to)?], data),
        Deed::Unlink(tie, to) => unlink(world, tie, [doer, find(world, to)?]),
        Deed::Despawn(label) => _ = world.despawn(find(world, label)?),
        Deed::Disable(label) => world.insert(find(world, label)?, Disabled).ok()?,
        Deed::EnableAll => _ = world.remove_matching::<With<Disabled>, Disabled>(),
        Deed::Share(true) => world.insert(doer, PredictedBy::Everyone).ok()?,
        Deed::Share(false) => _ = world.remove::<PredictedBy>(doer),
        Deed::Join(player) => world.insert(doer, GhostOwner(PLAYERS[player as usize])).ok()?,
        Deed::Watch(label) => world.insert(doer, Watches(find(world, label)?)).ok()?,
        Deed::Equip(0) => {
            world.remove::<Team>(doer);
            world.remove::<Speed>(doer);
            world.remove::<Multi<Loot>>(doer);
        }
        Deed::Equip(level) => {
            let loot = Multi::from_iter((0..level).map(Loot));
            world.insert(doer, (Team(level), Speed(level), loot)).ok()?;
        }
    }
    Some(())
}

fn add_rules(schedule: &mut Schedule<Yard>, is_server: bool) {
    let obey = move |doers: Query<(Entity, &Label), With<Simulated>>,
                     inputs: Res<Inputs<Order>>,
                     mut commands: PredictedCommands<Yard>| {
        let orders = PLAYERS.into_iter().filter_map(|player| inputs.get(player));
        for order in orders.filter(|order| order.pressed(|it| it.go)) {
            let Some((doer, &Label(name))) = doers.iter().find(|(_, it)| it.0 == order.doer) else {
                continue;
            };
            match if is_server { order.truth } else { order.guess } {
                Deed::Spawn(label, paint) => {
                    let parts = (Label(label), Paint(paint), Speed(paint));
                    let spawn = match paint % 2 {
                        0 => commands.spawn_for(doer, parts),
                        _ => commands.spawn_for(doer, (parts, Golden)),
                    };
                    commands.insert(doer, Watches(spawn));
                }
                deed => commands.queue(move |world| _ = perform(world, name, deed)),
            }
        }
    };
    schedule.in_group(NetGroup::Simulate).add(obey);
}

const PLAYERS: [ConnectionId; 2] = [ConnectionId(1), ConnectionId(2)];

// The labels of the first ghosts. Players 0 and 1 own and predict those of their own numbers.
/// Both players predict it, and neither owns it.
pub(crate) const BALL: u8 = 2;
/// Player 0 owns it, but does not predict it.
pub(crate) const HOUSE: u8 = 3;
/// These are neither owned nor predicted.
pub(crate) const ROCKS: [u8; 3] = [4, 5, 6];

pub(crate) struct Guest {
    pub(crate) world: World<Yard>,
    pub(crate) schedule: Schedule<Yard>,
    link: SimulatedConnection,
}

/// A server and two clients, in step.
pub(crate) struct Stage {
    pub(crate) server: World<Yard>,
    schedule: Schedule<Yard>,
    pub(crate) guests: [Guest; 2],
    links: Audience,
}

impl Stage {
    pub(crate) fn new(links: Audience, on_delete: OnDelete, network: (Conditions, u64)) -> Self {
        let mut schedule = Schedule::new();
        let plugin = ServerPlugin::new(protocol(links));
        let mut server = builder(on_delete).plugin(plugin, &mut schedule).build().unwrap();
        add_rules(&mut schedule, true);
        let guests = PLAYERS.map(|id| {
            let (plugin, mut schedule) = (ClientPlugin::new(protocol(links)), Schedule::new());
            let mut world = builder(on_delete).plugin(plugin, &mut schedule).build().unwrap();
            add_rules(&mut schedule, false);
            let mut link = SimulatedConnection::new(id, network.0, network.1 * 2 + id.0);
            link.connect(server.resource_mut(), world.resource_mut());
            server.spawn((Ghost, GhostOwner(id), Label(id.0 as u8 - 1)));
            Guest { world, schedule, link }
        });
        server.spawn((Ghost, PredictedBy::Everyone, Label(BALL)));
        server.spawn((Ghost, GhostOwner(PLAYERS[0]), PredictedBy::Nobody, Label(HOUSE)));
        server.spawn_batch(ROCKS.map(|label| (Ghost, Label(label))));
        let mut stage = Self { server, schedule, guests, links };
        stage.run(60);
        stage
    }

    pub(crate) fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.schedule.run(&mut self.server).into_result().unwrap();
            for Guest { world, schedule, link } in &mut self.guests {
                world.resource_mut::<Timeline>().advance(TICK);
                schedule.run(world).into_result().unwrap();
                world.check_relations().unwrap();
                link.carry(self.server.resource_mut(), world.resource_mut(), TICK);
            }
        }
    }

    /// Has a player's client predict that `doer` does one thing, where the server has it do another.
    pub(crate) fn order(&mut self, (player, doer): (usize, u8), guess: Deed, truth: Deed) {
        let order =
            self.guests[player].world.resource_mut::<Client>().input_mut::<Order>().unwrap();
        order.go.press();
        (order.doer, order.guess, order.truth) = (doer, guess, truth);
    }

    pub(crate) fn statistics(&self, player: usize) -> PredictionStatistics {
        self.guests[player].world.resource::<Timeline>().statistics()
    }

    /// Waits for all to arrive. Fails unless the clients then have what the server has, and replay no more.
    pub(crate) fn settle(&mut self) -> Result<(), String> {
        let calm = Conditions::new().latency(TICK * 4);
        self.guests.iter_mut().for_each(|guest| guest.link.set_conditions(calm, calm));
        self.run(70);
        let before = [0, 1].map(|player| self.statistics(player).replayed_ticks);
        self.run(5);
        for (at, Guest { world, .. }) in self.guests.iter().enumerate() {
            let [found, expected] = [world, &self.server].map(|it| self.describe(it, PLAYERS[at]));
            if found != expected {
                let (extra, missing) = (&found - &expected, &expected - &found);
                return Err(format!("player {at} has {extra:?}, and lacks {missing:?}"));
            } else if self.statistics(at).replayed_ticks != before[at] {
                return Err(format!("player {at} keeps replaying"));
            }
        }
        Ok(())
    }

    /// What a player is to know of a world: all components, and each link that it is sent.
    fn describe(&self, world: &World<Yard>, player: ConnectionId) -> BTreeSet<String> {
        let label = |entity| world.get::<Label>(entity).map(|label| label.0);
        let is_sent = |entity| {
            self.links == Audience::Everyone || world.get(entity) == Some(&GhostOwner(player))
        };
        let mut lines = BTreeSet::new();
        for ghost in world.query::<Entity>().matching::<(With<Ghost>, IncludeDisabled)>().iter() {
            let mut add = |line| lines.insert(format!("{:?} {line}", label(ghost)));
            macro_rules! values {
                ($($value:ty),*) => { $(world.get::<$value>(ghost).map(|it| add(format!("{it:?}")));)* };
            }
            values!(Label, Paint, Golden, Disabled, Team, Speed, Drag, Multi<Loot>);
            let watched = world.get::<Watches>(ghost).map(|it| label(it.0));
            add(format!("watches {watched:?}"));
            let is_packed = world.query::<(&Speed, &Drag)>().iter().count();
            let team = world.get::<Team>(ghost).map(|it| world.index::<Team>().get(it).count());
            add(format!("one of {team:?}, beside {is_packed} that move"));

            // Of a private relation, the far end has only the link, in no certain order.
            macro_rules! links {
                ($tie:ident, $is_two_way:expr, $targets:expr, $data:expr) => {
                    for (at, to) in $targets.into_iter().enumerate() {
                        let rest = is_sent(ghost).then(|| (at, $data(to)));
                        if rest.is_some() || ($is_two_way && is_sent(to)) {
                            add(format!("{:?} {:?} {rest:?}", Tie::$tie, label(to)));
                        }
                    }
                };
            }
            macro_rules! singles {
                ($($tie:ident),*) => { $(links!($tie, true, world.link::<$tie>(ghost), |_| ());)* };
            }
            macro_rules! lists {
                ($($tie:ident),*) => { $(links!(
                    $tie,
                    Tie::$tie != Tie::Likes,
                    world.links::<$tie>(ghost),
                    |to| world.link_data::<$tie>(ghost, to)
                );)* };
            }
            let distance = |_| world.get::<Follows>(ghost).map(|it| it.distance);
            links!(Follows, false, world.link::<Follows>(ghost), distance);
            singles!(Next, Previous, Spouse, Parent);
            lists!(Likes, Friends, Owns, Owners, Children);
        }
        lines
    }
}
