//! The client's window: keys and mouse in, one frame of the game, and its figures.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use ecs_examples::Outcome;
use ecs_examples::window::{WindowOptions, caption};
use ecs_net::prediction::*;
use ecs_net::prelude::v2::*;
use ecs_net::simulator::Conditions;
use ecs_net::udp::UdpClient;
use glam::Vec2;
use macroquad::prelude::{
    KeyCode, MouseButton, is_key_down, is_key_pressed, is_mouse_button_pressed, mouse_position,
};

use crate::game::{self, Arena, Controls, Hit, Position, TICK};
use crate::paint::{self, Flash, MIDDLE};
use crate::relay::Relay;

const FLASH_SECONDS: f32 = 0.4;

fn read_keys(world: &mut World<Arena>) -> Outcome {
    let timeline = world.resource_mut::<Timeline>();
    timeline.set_predicting(timeline.is_predicting() != is_key_pressed(KeyCode::P));
    timeline.set_interpolating(timeline.is_interpolating() != is_key_pressed(KeyCode::I));

    let controls = world.resource_mut::<Client>().input_mut::<Controls>()?;
    let held = |keys: [KeyCode; 2]| i8::from(keys.into_iter().any(is_key_down));
    controls.walk = [
        held([KeyCode::Right, KeyCode::D]) - held([KeyCode::Left, KeyCode::A]),
        held([KeyCode::Down, KeyCode::S]) - held([KeyCode::Up, KeyCode::W]),
    ];
    controls.aim = (Vec2::from(mouse_position()) - MIDDLE).to_array().map(|part| part as i16);
    if is_key_pressed(KeyCode::Space) || is_mouse_button_pressed(MouseButton::Left) {
        controls.fire.press();
    }
    Ok(())
}

/// The bytes a second that arrive, worked out twice a second.
#[derive(Default)]
struct Rate {
    bytes: u64,
    time: Duration,
    per_second: f32,
}

impl Rate {
    fn update(&mut self, bytes: u64, elapsed: Duration) {
        self.time += elapsed;
        if self.time.as_millis() >= 500 {
            let per_second = bytes.saturating_sub(self.bytes) as f32 / self.time.as_secs_f32();
            *self = Self { bytes, time: Duration::ZERO, per_second };
        }
    }
}

fn show_figures(world: &World<Arena>, rate: &Rate, server: SocketAddr) {
    let timeline = world.resource::<Timeline>();
    caption(&match world.resource::<Client>().timing() {
        Some(timing) => format!(
            "round trip {:.0} ms    {} rollbacks    {:.1} kB/s    {} ghosts here",
            timing.round_trip * TICK.as_secs_f32() * 1000.0,
            timeline.statistics().rollbacks,
            rate.per_second / 1000.0,
            world.len()
        ),
        None => format!("connecting to {server}; start it with `arena server`"),
    });
    let [prediction, interpolation] = [timeline.is_predicting(), timeline.is_interpolating()]
        .map(|is_on| if is_on { "on" } else { "OFF" });
    paint::footer(&format!(
        "WASD or arrows: walk    click or space: shoot    P: prediction {prediction}    I: interpolation {interpolation}"
    ));
}

/// With `conditions` that are not perfect, the datagrams go by way of a relay that applies them.
pub(crate) fn play(server: SocketAddr, conditions: Conditions, options: WindowOptions) -> Outcome {
    let is_relayed = conditions != Conditions::new();
    if is_relayed && server.ip() != Ipv4Addr::LOCALHOST {
        return Err("--loss, --latency and --bandwidth are only for a server at 127.0.0.1".into());
    }
    options.run("Arena", "try `arena local`, or run under xvfb-run", move || {
        let own_address: IpAddr = match server.ip() {
            address if address.is_loopback() => address,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let ((mut world, mut schedule), socket) =
            (game::client()?, UdpSocket::bind((own_address, 0))?);
        let (own_address, mut relay) =
            (socket.local_addr()?, is_relayed.then(|| Relay::new(server, conditions)).transpose()?);
        relay.iter_mut().try_for_each(|relay| relay.add_client(own_address))?;
        let (id, address) = (
            ConnectionId(fastrand::u32(..).into()),
            relay.as_ref().map_or(Ok(server), Relay::address)?,
        );
        let mut transport =
            UdpClient::connect_unauthenticated(world.resource_mut(), socket, address, id)?;
        let (mut last, mut rate, mut flashes) = (Instant::now(), Rate::default(), Vec::new());
        Ok(move || {
            let now = Instant::now();
            let elapsed = now - std::mem::replace(&mut last, now);
            read_keys(&mut world)?;
            transport.receive(world.resource_mut(), elapsed);
            world.resource_mut::<Timeline>().advance(elapsed);
            schedule.run(&mut world).into_result()?;
            transport.send(world.resource_mut());
            relay.iter_mut().try_for_each(|relay| relay.carry(own_address, elapsed))?;

            if let Some(ended) =
                world.run(|mut ended: EventReader<Disconnected>| ended.read().next().cloned())
            {
                return Err(format!("no connection to {server} ({})", ended.reason).into());
            }
            flashes.retain_mut(|Flash(_, left)| {
                *left -= elapsed.as_secs_f32() / FLASH_SECONDS;
                *left > 0.0
            });
            world.run(|mut hits: EventReader<Hit>| {
                flashes.extend(hits.read().map(|hit| Flash(hit.at, 1.0)))
            });
            world.run(|world: &World<Arena>, drawn: Drawn<Position>| {
                paint::arena(world, &drawn, &flashes)
            });
            rate.update(world.resource::<Client>().bytes_received(), elapsed);
            show_figures(&world, &rate, server);
            Ok(())
        })
    })
}
