//! Types that travel in a smaller form.

use std::f32::consts::{PI, TAU};

use ecs_net::forms::{Angle, Fixed, Rotation};
use ecs_net::prelude::v2::*;
use ecs_net::simulator::{Conditions, SimulatedConnection};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use crate::link::{FIRST, TICK};

#[derive(Component, Debug, PartialEq)]
struct Turret {
    at: [f32; 3],
    target: Entity,
}
#[derive(Resource, Debug, PartialEq, Serialize, Deserialize)]
struct Wind(f32);

world! { Game { components: [Turret], resources: [Wind], include: [Net] } }

type Place = Fixed<-256, 256, 500, 3>;

#[derive(Serialize, Deserialize)]
struct SentTurret(Place, Entity);

impl WireForm<Turret> for SentTurret {
    fn encode(turret: &Turret) -> Self {
        Self(Place::encode(&turret.at), turret.target)
    }

    fn decode(&self) -> Turret {
        Turret { at: self.0.decode(), target: self.1 }
    }
}

impl WireForm<Wind> for Angle {
    fn encode(wind: &Wind) -> Self {
        Self::encode(&wind.0)
    }

    fn decode(&self) -> Wind {
        Wind(self.decode())
    }
}

fn protocol() -> Protocol<Game> {
    Protocol::new()
        .component_as::<Turret, SentTurret>(Audience::Everyone)
        .resource_as::<Wind, Angle>()
}

struct Pair {
    server: World<Game>,
    client: World<Game>,
    schedules: [Schedule<Game>; 2],
    link: SimulatedConnection,
}

impl Pair {
    fn new(clients_protocol: Protocol<Game>) -> Self {
        let (mut schedules, builder) =
            ([(); 2].map(|()| Schedule::new()), || World::builder().resource(Wind(0.0)));
        let mut server =
            builder().plugin(ServerPlugin::new(protocol()), &mut schedules[0]).build().unwrap();
        let mut client = builder()
            .plugin(ClientPlugin::new(clients_protocol), &mut schedules[1])
            .build()
            .unwrap();
        let mut link = SimulatedConnection::new(FIRST, Conditions::new(), 0);
        link.connect(server.resource_mut(), client.resource_mut());
        Self { server, client, schedules, link }
    }

    /// Returns how many bytes the server has sent.
    fn run(&mut self, ticks: usize) -> u64 {
        let before = self.link.traffic_to_client().bytes;
        for _ in 0..ticks {
            self.schedules[0].run(&mut self.server).into_result().unwrap();
            self.schedules[1].run(&mut self.client).into_result().unwrap();
            self.link.carry(self.server.resource_mut(), self.client.resource_mut(), TICK);
        }
        self.link.traffic_to_client().bytes - before
    }
}

fn from_bytes<W: for<'de> Deserialize<'de>>(bytes: &[u8]) -> Result<W, serde::de::value::Error> {
    W::deserialize(bytes.to_vec().into_deserializer())
}

#[test]
fn a_client_gets_the_rounded_value_with_its_own_ids_and_no_change_below_a_step() {
    let mut pair = Pair::new(protocol());
    pair.client.spawn_batch((0..70).map(|_| ()));
    let target = pair.server.spawn(Ghost);
    let turret = pair.server.spawn((Ghost, Turret { at: [1.0004, -255.9991, 999.0], target }));
    pair.server.resource_mut::<Wind>().0 = 1.5 * PI;
    pair.run(6);
    let replica = pair
        .client
        .resource::<Client>()
        .entity(GhostId::from_bits(target.to_bits()).unwrap())
        .unwrap();
    assert_ne!(replica, target);
    assert_eq!(
        pair.client.query::<&Turret>().single(),
        Ok(&Turret { at: [1.0, -256.0, 256.0], target: replica })
    );
    assert_eq!(pair.client.resource::<Wind>(), &Wind(-PI / 2.0));

    pair.server.get_mut::<Turret>(turret).unwrap().at[0] = 1.0008;
    assert_eq!(pair.run(4), 0);
    pair.server.get_mut::<Turret>(turret).unwrap().at[0] = 1.0012;
    pair.run(4);
    assert_eq!(pair.client.query::<&Turret>().single().unwrap().at[0], 1.002);
}

#[test]
fn a_peer_that_expects_another_form_is_refused() {
    let mut pair = Pair::new(protocol().resource::<Wind>());
    let reasons = |mut ended: EventReader<Disconnected>| {
        Vec::from_iter(ended.read().map(|ended| ended.reason.to_string()))
    };
    pair.client.run(reasons);
    pair.run(4);
    assert!(
        pair.client.run(reasons)[0]
            .contains("only the server has resource `Wind` (version 1, wire form 1)")
    );
}

#[test]
fn a_number_is_within_half_a_step_and_then_stays() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let numbers = [(); 3].map(|()| rng.f32() * 512.0 - 256.0);
        let (form, finest) =
            (Place::encode(&numbers), Fixed::<-128, 128, 65536>::encode(&numbers[0]));
        let rounded: [f32; 3] = form.decode();
        assert!(numbers.iter().zip(rounded).all(|(a, b)| (a - b).abs() < 0.00102));
        assert_eq!(Place::encode(&rounded), form);
        assert_eq!(Fixed::encode(&WireForm::<f32>::decode(&finest)), finest);
    }
    let ends: [f32; 3] = Place::encode(&[f32::NAN, f32::INFINITY, f32::MIN]).decode();
    assert_eq!(ends, [0.0, 256.0, -256.0]);
}

#[test]
fn an_angle_wraps_around_and_then_stays() {
    let mut rng = fastrand::Rng::with_seed(2);
    for angle in (0..20_000).map(|_| rng.f32() * 40.0 - 20.0).chain([PI, -PI, TAU]) {
        let form = Angle::encode(&angle);
        let rounded: f32 = form.decode();
        let error = ((rounded - angle + PI).rem_euclid(TAU) - PI).abs();
        assert!(error.to_degrees() < 0.003 && rounded.abs() <= PI, "{angle} {rounded}");
        assert_eq!(Angle::encode(&rounded), form);
    }
    assert_eq!(Angle::encode(&f32::INFINITY), Angle::encode(&0.0));
}

#[test]
fn a_rotation_is_within_its_stated_error_and_then_stays() {
    let mut rng = fastrand::Rng::with_seed(3);
    for round in 0..50_000 {
        // Every other one has parts that are nearly equal in size, of which rounding may swap the largest.
        let part = |rng: &mut fastrand::Rng| match round % 2 {
            0 => rng.f32() - 0.5,
            _ => f32::from(rng.i8(-1..=1)) + 0.003 * rng.f32(),
        };
        let parts = [(); 4].map(|()| part(&mut rng));
        let rounded = Rotation::encode(&parts).decode();
        let dot = |a: [f32; 4], b: [f32; 4]| {
            a.iter().zip(b).map(|(&a, b)| f64::from(a) * f64::from(b)).sum::<f64>()
        };
        let cosine = dot(parts, rounded).abs() / (dot(parts, parts) * dot(rounded, rounded)).sqrt();
        assert!(2.0 * cosine.min(1.0).acos().to_degrees() < 0.3, "{parts:?}");
        assert_eq!(Rotation::encode(&rounded).decode(), rounded, "{parts:?}");
    }
    for broken in [[0.0; 4], [f32::NAN; 4]] {
        assert_eq!(Rotation::encode(&broken).decode(), [0.0, 0.0, 0.0, 1.0]);
    }
}

#[test]
fn the_forms_take_their_stated_bytes_and_refuse_what_no_value_packs_to() {
    // One step, two and three above the lowest, at 18 bits each.
    let place: [f32; 3] = from_bytes::<Place>(&[1, 0, 8, 0, 48, 0, 0]).unwrap().decode();
    assert_eq!(place, [-255.998, -255.996, -255.994]);
    assert_eq!(from_bytes::<Place>(&[0; 6]).unwrap_err().to_string(), "a number is cut short");
    assert_eq!(from_bytes::<Place>(&[0xFF; 7]).unwrap_err().to_string(), "a number is above 256");
    assert_eq!(
        from_bytes::<Rotation>(&[0; 4]).unwrap_err().to_string(),
        "a rotation is no unit quaternion"
    );
}
