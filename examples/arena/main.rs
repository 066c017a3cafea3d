//! An action game: players shoot and pick up items, on a sectored map among thousands of ghosts.

mod brain;
mod game;
mod host;
mod local;
mod measure;
mod paint;
mod relay;
mod rules;
mod view;

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::num::NonZeroU32;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use ecs_examples::window::WindowOptions;
use ecs_examples::{Arguments, Outcome};
use ecs_net::prelude::*;
use ecs_net::simulator::Conditions;
use ecs_net::udp::{Security, UdpServer};

const USAGE: &str = "arena server [--address A] [--ghosts N] [--bots N] [--ticks N] [--inspect] \
                     | arena client [--address A] [--frames N] [--screenshot FILE.png] [NETWORK] \
                     | arena local [--clients N] [--ghosts N] [--ticks N] [--plain] [NETWORK], \
                     where NETWORK is [--loss PERCENT] [--latency MS] [--bandwidth KB]";
const DEFAULT_ADDRESS: SocketAddr =
    SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 5737);
const MAX_GHOSTS: u32 = 1_000_000;
const MAX_BOTS: u32 = 1000;
/// What a narrow link holds before it loses datagrams.
const QUEUE_BYTES: usize = 64 << 10;

fn count(arguments: &mut Arguments, name: &'static str, default: u32, most: u32) -> Outcome<u32> {
    match arguments.value(name)?.unwrap_or(default) {
        count if count > most => Err(format!("{name}: {count} is more than {most}").into()),
        count => Ok(count),
    }
}

fn ghost_count(arguments: &mut Arguments) -> Outcome<u32> {
    count(arguments, "--ghosts", 5000, MAX_GHOSTS)
}

/// `--latency` is the round trip. `--bandwidth` is in kilobytes a second, for each client in each direction.
fn conditions(arguments: &mut Arguments) -> Outcome<Conditions> {
    let loss = arguments.value("--loss")?.unwrap_or(0.0);
    if !(0.0..=100.0).contains(&loss) {
        return Err(format!("--loss: {loss} is not a percentage from 0 to 100").into());
    }
    let round_trip: u32 = arguments.value("--latency")?.unwrap_or(0);
    let conditions =
        Conditions::new().loss(loss / 100.0).latency(Duration::from_millis(round_trip.into()) / 2);
    Ok(arguments.value("--bandwidth")?.map_or(conditions, |kilobytes: NonZeroU32| {
        conditions.bandwidth(u64::from(kilobytes.get()) * 1000, QUEUE_BYTES)
    }))
}

fn main() -> ExitCode {
    ecs_examples::run(USAGE, |mut arguments, out| match arguments.subcommand().as_deref() {
        Some("server") => {
            let address = arguments.value("--address")?.unwrap_or(DEFAULT_ADDRESS);
            let (ghosts, ticks) = (ghost_count(&mut arguments)?, arguments.value("--ticks")?);
            let bots = count(&mut arguments, "--bots", 5, MAX_BOTS)?;
            let inspects = arguments.flag("--inspect");
            let [] = arguments.finish()?;
            serve(address, host::server(ghosts, bots)?, (ticks, inspects), out)
        }
        Some("client") => {
            let address = arguments.value("--address")?.unwrap_or(DEFAULT_ADDRESS);
            let options = WindowOptions::parse(&mut arguments)?;
            let conditions = conditions(&mut arguments)?;
            let [] = arguments.finish()?;
            view::play(address, conditions, options)
        }
        Some("local") => {
            let clients = arguments.value("--clients")?.map_or(8, NonZeroU32::get);
            let (ghosts, ticks) =
                (ghost_count(&mut arguments)?, arguments.value("--ticks")?.unwrap_or(300));
            let (conditions, is_plain) = (conditions(&mut arguments)?, arguments.flag("--plain"));
            let [] = arguments.finish()?;
            local::run(local::Options { clients, ghosts, ticks, conditions, is_plain }, out)
        }
        _ => Err(format!("choose server, client or local; usage: {USAGE}").into()),
    })
}

/// Serves anyone who can reach `address`, which is why that is loopback unless you say otherwise.
fn serve(
    address: SocketAddr,
    (mut world, mut schedule): game::Game,
    (ticks, inspects): (Option<u64>, bool),
    out: &mut dyn Write,
) -> Outcome {
    if address.ip().is_unspecified() {
        return Err(format!(
            "--address: clients cannot send to {address}; give the address that they use"
        )
        .into());
    }
    let socket =
        UdpSocket::bind(address).map_err(|error| format!("cannot listen on {address}: {error}"))?;
    let address = socket.local_addr()?;
    let mut transport = UdpServer::new(socket, address, 64, Security::Unauthenticated)?;
    writeln!(out, "Serving {} ghosts on {address}, without authentication.", world.len())?;
    let mut inspector = inspects.then(|| ecs_examples::inspect(&mut world)).transpose()?;
    let (mut last, mut due) = (Instant::now(), Instant::now());
    for _ in 0..ticks.unwrap_or(u64::MAX) {
        let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed();
        transport.receive(world.resource_mut(), elapsed)?;
        if inspector.as_mut().is_none_or(|it| it.serve(&mut world, [&mut schedule])) {
            schedule.run(&mut world).into_result()?;
        }
        transport.send(world.resource_mut());
        world.run(|mut joined: EventReader<Connected>, mut left: EventReader<Disconnected>| {
            joined.read().try_for_each(|joined| writeln!(out, "{} joined", joined.connection))?;
            left.read()
                .try_for_each(|left| writeln!(out, "{} left ({})", left.connection, left.reason))?;
            out.flush()
        })?;
        // Clients count on the rate, so a sleep that was too long is made up for. A stall is not.
        due = (due + game::TICK).max(last);
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
    }
    Ok(())
}
