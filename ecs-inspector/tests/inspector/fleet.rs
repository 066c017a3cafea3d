//! A game to inspect: ships with crews and targets, and one client that is sent some of them.

use std::collections::BTreeMap;

use ecs_net::prelude::v2::*;
use ecs_prefab::PrefabFiles;
use serde::{Deserialize, Serialize};

macro_rules! types {
    ($($derive:ident $item:item)*) => {$(
        #[derive($derive, Clone, Debug, Serialize, Deserialize)]
        $item
    )*};
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    Wait,
    Patrol { radius: f32 },
}

types! {
    Component pub(crate) struct Ship;
    Component pub(crate) struct Docked;
    Component pub(crate) struct Hull { pub(crate) value: u8, pub(crate) is_sealed: bool }
    Component pub(crate) struct Place(pub(crate) [f32; 2]);
    Component pub(crate) struct Drift(pub(crate) f32);
    Component pub(crate) struct Orders { pub(crate) now: Order, pub(crate) cargo: BTreeMap<String, u32>, pub(crate) fuel: Option<u64> }
    Component pub(crate) struct Chart(pub(crate) Vec<u8>);
    EntityLink pub(crate) struct Parent(pub(crate) Entity);
    EntityLinks pub(crate) struct Children(Links);
    EntityLink pub(crate) struct Target(pub(crate) Entity);
    Resource pub(crate) struct Weather { pub(crate) wind: u8, pub(crate) frames: u64 }
    Event pub(crate) struct Bell;
}

/// It has neither serde nor `Debug`.
#[derive(Component, Clone)]
pub(crate) struct Engine(#[expect(dead_code, reason = "it only gives the type a size")] u8);

world! {
    pub(crate) Fleet {
        components: [Name, Ship, Docked, Hull, Place, Drift, Orders, Chart, Engine, Parent, Children, Target],
        resources: [Weather],
        events: [Bell],
        include: [Net, PrefabFiles],
    }
}

/// A name that would run, were it ever taken for markup.
pub(crate) const HOSTILE: &str = r#"<img src=x onerror="window.hacked=1"></span>"#;
const CLIENT: ConnectionId = ConnectionId(7);

fn sail(mut moving: Query<(&mut Place, &Drift), Without<Docked>>) {
    moving.for_each(|(place, drift)| place.0[0] += drift.0);
}

fn blow(mut weather: ResMut<Weather>, mut bells: EventWriter<Bell>) {
    weather.frames += 1;
    bells.send(Bell);
}

fn sink(ships: Query<(Entity, &Hull)>, mut commands: Commands<Fleet>) {
    ships.iter().filter(|(_, hull)| hull.value == 0).for_each(|(ship, _)| commands.despawn(ship));
}

fn listen(mut bells: EventReader<Bell>) {
    bells.read().for_each(drop);
}

fn build(plugin: impl Plugin<Fleet>, schedule: &mut Schedule<Fleet>) -> World<Fleet> {
    let builder = World::builder()
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
        .relation(ToOne::<Target>::new())
        .resource(Weather { wind: 3, frames: 0 });
    builder.plugin(plugin, schedule).plugin(PrefabFiles, &mut Schedule::new()).build().unwrap()
}

pub(crate) struct Game {
    pub(crate) world: World<Fleet>,
    pub(crate) schedule: Schedule<Fleet>,
    client: (World<Fleet>, Schedule<Fleet>),
}

impl Game {
    /// `buoys` are children of one harbour, and every other one drifts.
    pub(crate) fn new(buoys: usize) -> Self {
        let (mut schedule, mut theirs) = (Schedule::new(), Schedule::new());
        let protocol = || Protocol::new().component::<Place>(Audience::Everyone);
        schedule.add_all((sail, blow, sink, listen));
        let mut world = build(ServerPlugin::new(protocol()), &mut schedule);
        let mut client = build(ClientPlugin::new(protocol()), &mut theirs);
        world.resource_mut::<Server>().connect(CLIENT);
        client.resource_mut::<Client>().connect();

        let ships =
            [("Argo", 50), ("Beagle", 5), ("Calypso", 80), (HOSTILE, 30)].map(|(name, value)| {
                let orders =
                    Orders { now: Order::Wait, cargo: [("tea".into(), 2)].into(), fuel: None };
                world.spawn((
                    Name::new(name),
                    Ship,
                    Ghost,
                    Hull { value, is_sealed: true },
                    Place([0.0; 2]),
                    orders,
                ))
            });
        let [argo, beagle, calypso, hostile] = ships;
        let patrol = Orders {
            now: Order::Patrol { radius: 0.1 },
            cargo: BTreeMap::new(),
            fuel: Some(u64::MAX),
        };
        world.insert(argo, (Target(beagle), Drift(1.0), Engine(1), patrol)).unwrap();
        world
            .insert(calypso, (Target(beagle), Docked, Drift(1.0), Chart(vec![0; 100_000])))
            .unwrap();
        world.insert(hostile, Target(calypso)).unwrap();
        let jason = world.spawn((Name::new("Jason"), Parent(argo)));
        world.spawn((Name::new("Golden fleece"), Parent(jason), Disabled));
        let harbour = world.spawn(Name::new("Harbour"));
        let buoys = Vec::from_iter(world.spawn_batch((0..buoys).map(|at| Place([at as f32, 0.0]))));
        world.insert_each(buoys.iter().copied().step_by(2), Drift(0.0));
        world.add_links::<Children>(harbour, buoys).unwrap();
        world.resource_mut::<Relevancy>().set_mode(RelevancyMode::SetIsRelevant);
        world.resource_mut::<Relevancy>().insert(CLIENT, argo);
        Self { world, schedule, client: (client, theirs) }
    }

    pub(crate) fn run_frame(&mut self) {
        let (client, theirs) = &mut self.client;
        self.schedule.run(&mut self.world).into_result().unwrap();
        for packet in self.world.resource_mut::<Server>().take_packets(CLIENT) {
            client.resource_mut::<Client>().receive(&packet.bytes);
        }
        theirs.run(client).into_result().unwrap();
        for packet in client.resource_mut::<Client>().take_packets() {
            self.world.resource_mut::<Server>().receive(CLIENT, &packet.bytes);
        }
    }
}
