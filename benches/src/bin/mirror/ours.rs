//! The scenes in ecs-net.

use std::time::Instant;

use ecs_net::forms::Rotation;
use ecs_net::prelude::v2::*;
use serde::{Deserialize, Serialize};

use crate::scenes::{self, CHILDREN, Cost, MOVERS, Mirror, Scene, SentPlace};

macro_rules! components {
    ($($name:ident($len:literal);)*) => {$(
        #[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
        #[component(track)]
        pub(crate) struct $name([f32; $len]);
    )*};
}

components! { Floats(3); Transform(10); Place(3); Turn(4); }

#[derive(EntityLink, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Parent(pub(crate) Entity);

#[derive(EntityLinks, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Children(Links);

world! {
    pub(crate) Game { components: [Floats, Transform, Place, Turn, Parent, Children], include: [Net] }
}

#[derive(Serialize, Deserialize)]
struct Sent<W>(W);

impl WireForm<Place> for Sent<SentPlace> {
    fn encode(place: &Place) -> Self {
        Self(WireForm::encode(&place.0))
    }

    fn decode(&self) -> Place {
        Place(self.0.decode())
    }
}

impl WireForm<Turn> for Sent<Rotation> {
    fn encode(turn: &Turn) -> Self {
        Self(WireForm::encode(&turn.0))
    }

    fn decode(&self) -> Turn {
        Turn(self.0.decode())
    }
}

const ONLY: ConnectionId = ConnectionId(1);

pub(crate) struct Pair {
    pub(crate) server: World<Game>,
    pub(crate) client: World<Game>,
    schedules: [Schedule<Game>; 2],
    /// In `Family`, the children and then the parent.
    ghosts: Vec<Entity>,
}

impl Pair {
    /// With an empty world, and the default budget.
    pub(crate) fn new() -> Self {
        let protocol = || {
            Protocol::new()
                .component::<Floats>(Audience::Everyone)
                .component::<Transform>(Audience::Everyone)
                .component_as::<Place, Sent<SentPlace>>(Audience::Everyone)
                .component_as::<Turn, Sent<Rotation>>(Audience::Everyone)
                .relation::<Parent, Children>(Audience::Everyone)
        };
        let builder = || World::builder().relation(OneToMany::<Parent, Children>::new());
        let [mut first, mut second] = [Schedule::new(), Schedule::new()];
        let [server, client] = [
            builder().plugin(ServerPlugin::new(protocol()), &mut first),
            builder().plugin(ClientPlugin::new(protocol()), &mut second),
        ]
        .map(|builder| builder.build().expect("the world is complete"));
        Self { server, client, schedules: [first, second], ghosts: Vec::new() }
    }

    pub(crate) fn of(scene: Scene) -> Self {
        let mut pair = Self::new();
        let world = &mut pair.server;
        let parent = (scene == Scene::Family).then(|| world.spawn(Ghost));
        let spawn = |_| match (scene, parent) {
            (_, Some(parent)) => world.spawn((Ghost, Parent(parent))),
            (Scene::Floats, _) => world.spawn((Ghost, Floats::default())),
            (Scene::Transforms, _) => world.spawn((Ghost, Transform([1.0; 10]))),
            _ => world.spawn((Ghost, Place::default(), Turn(scenes::turn(0, 0)))),
        };
        let count = parent.map_or(MOVERS, |_| CHILDREN);
        pair.ghosts = (0..count).map(spawn).chain(parent).collect();
        pair.connect();
        // The peer has no budget, so all of a tick's changes must fit.
        pair.server.resource_mut::<Server>().set_budget(ONLY, 1 << 20);
        pair
    }

    pub(crate) fn connect(&mut self) {
        self.server.resource_mut::<Server>().connect(ONLY);
        self.client.resource_mut::<Client>().connect();
    }

    pub(crate) fn tick(&mut self) -> Cost {
        let Self { server, client, schedules, .. } = self;
        let start = Instant::now();
        for packet in client.resource_mut::<Client>().take_packets() {
            server.resource_mut::<Server>().receive(ONLY, &packet.bytes);
        }
        schedules[0].run(server).into_result().expect("no system fails");
        let packets = server.resource_mut::<Server>().take_packets(ONLY);
        let middle = Instant::now();
        packets.iter().for_each(|packet| client.resource_mut::<Client>().receive(&packet.bytes));
        schedules[1].run(client).into_result().expect("no system fails");
        let bytes = packets.iter().map(|packet| packet.bytes.len()).sum();
        Cost { bytes, server: middle - start, client: middle.elapsed() }
    }
}

impl Mirror for Pair {
    fn play(&mut self, scene: Scene, tick: u32) -> Cost {
        let Self { server, ghosts, .. } = self;
        if scene == Scene::Family {
            let (leaver, parent) = (scenes::leaver(tick), ghosts[CHILDREN]);
            server.despawn(ghosts[leaver]);
            ghosts[leaver] = server.spawn((Ghost, Parent(parent)));
            return self.tick();
        }
        for (at, &ghost) in ghosts.iter().enumerate() {
            let place = scenes::place(at, tick);
            server.get_mut::<Floats>(ghost).into_iter().for_each(|mut floats| floats.0 = place);
            server
                .get_mut::<Transform>(ghost)
                .into_iter()
                .for_each(|mut transform| transform.0[0] = place[0]);
            server.get_mut::<Place>(ghost).into_iter().for_each(|mut old| old.0 = place);
            server
                .get_mut::<Turn>(ghost)
                .into_iter()
                .for_each(|mut old| old.0 = scenes::turn(at, tick));
        }
        self.tick()
    }

    fn is_mirrored(&mut self) -> bool {
        let [server, client] = [&self.server, &self.client].map(|world| {
            let sums = [
                scenes::digest(world.query::<&Floats>().iter().flat_map(|it| it.0)),
                scenes::digest(world.query::<&Transform>().iter().flat_map(|it| it.0)),
                scenes::digest(world.query::<&Place>().iter().flat_map(|it| it.0)),
                scenes::digest(world.query::<&Turn>().iter().flat_map(|it| it.0)),
            ];
            let children: usize = world.query::<&Children>().iter().map(|it| it.0.len()).sum();
            (world.len(), children, sums)
        });
        server == client
    }
}
