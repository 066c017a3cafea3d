//! The client's window: the whole map, of which only the part near the player is ever received.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Instant;

use ecs_examples::Outcome;
use ecs_examples::window::{SIZE, WindowOptions, caption};
use ecs_net::prelude::*;
use ecs_net::udp::UdpClient;
use macroquad::prelude::{
    Color, KeyCode, clear_background, draw_circle, draw_line, draw_rectangle, is_key_down,
};

use crate::game::{self, Arena, CELL, Carries, Item, MAP, Position, Steer};

const SCALE: f32 = SIZE.0 / MAP[0];
const ITEM_COLORS: [u32; 3] = [0xf2c14e, 0xe4572e, 0x76c893];

fn pressed_direction() -> [i8; 2] {
    let held = |keys: [KeyCode; 2]| i8::from(keys.into_iter().any(is_key_down));
    [
        held([KeyCode::Right, KeyCode::D]) - held([KeyCode::Left, KeyCode::A]),
        held([KeyCode::Down, KeyCode::S]) - held([KeyCode::Up, KeyCode::W]),
    ]
}

fn draw(world: &World<Arena>) {
    clear_background(Color::from_hex(0x141a29));
    let (line, step) = (Color::from_hex(0x2b3550), CELL * SCALE);
    for at in (1..=(MAP[0] / CELL) as u8).map(|cell| f32::from(cell) * step) {
        draw_line(at, 0.0, at, SIZE.1, 1.0, line);
        draw_line(0.0, at, SIZE.0, at, 1.0, line);
    }
    for (entity, position) in world.query::<(Entity, &Position)>() {
        let [x, y] = position.0.map(|part| part * SCALE);
        draw_rectangle(x - 2.0, y - 2.0, 4.0, 4.0, Color::from_hex(0x9fb4e0));
        for (item, offset) in
            world.links::<Carries>(entity).filter_map(|item| world.get::<Item>(item)).zip(1u8..8)
        {
            draw_rectangle(
                x + f32::from(offset) * 3.0,
                y - 1.0,
                2.0,
                2.0,
                Color::from_hex(ITEM_COLORS[usize::from(item.0) % 3]),
            );
        }
    }
    let own = world.resource::<Client>().connection();
    for (position, owner) in world.query::<(&Position, &GhostOwner)>() {
        let color = if Some(owner.0) == own { 0xffffff } else { 0xff7eb6 };
        draw_circle(position.0[0] * SCALE, position.0[1] * SCALE, 7.0, Color::from_hex(color));
    }
}

pub(crate) fn play(server: SocketAddr, options: WindowOptions) -> Outcome {
    options.run("Arena", "try `arena local`, or run under xvfb-run", move || {
        let own_address: IpAddr = match server.ip() {
            address if address.is_loopback() => address,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let ((mut world, mut schedule), socket) =
            (game::client()?, UdpSocket::bind((own_address, 0))?);
        let id = ConnectionId(fastrand::u32(..).into());
        let mut transport =
            UdpClient::connect_unauthenticated(world.resource_mut(), socket, server, id)?;
        let (mut last, mut direction, mut departed) = (Instant::now(), [0; 2], 0);
        Ok(move || {
            transport.receive(
                world.resource_mut(),
                std::mem::replace(&mut last, Instant::now()).elapsed(),
            );
            schedule.run(&mut world).into_result()?;
            world.run(
                |mut left: EventReader<GhostLeft>, mut ended: EventReader<Disconnected>| {
                    departed += left.read().count();
                    ended.read().next().map_or(Ok(()), |ended| {
                        Err(format!("no connection to {server} ({})", ended.reason))
                    })
                },
            )?;
            let client = world.resource_mut::<Client>();
            let is_connected = client.connection().is_some();
            if is_connected && std::mem::replace(&mut direction, pressed_direction()) != direction {
                client.send(Steer(direction))?;
            }
            transport.send(client);
            draw(&world);
            caption(&match is_connected {
                true => format!(
                    "{} ghosts here, {departed} have left    arrow keys or WASD to walk",
                    world.len()
                ),
                false => format!("connecting to {server}; start it with `arena server`"),
            });
            Ok(())
        })
    })
}
