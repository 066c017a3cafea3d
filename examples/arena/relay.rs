//! A relay that puts a simulated network between the clients and the server.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use ecs_net::simulator::{Conditions, Pipe, Traffic};

pub(crate) fn loopback() -> io::Result<UdpSocket> {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))
}

/// One client's way to the server and back.
struct Route {
    /// The socket by which the server knows the client.
    back: UdpSocket,
    to_server: Pipe<Vec<u8>>,
    to_client: Pipe<Vec<u8>>,
}

/// Every client sends to the one `front`, which the server takes for its own address.
pub(crate) struct Relay {
    front: UdpSocket,
    server: SocketAddr,
    conditions: Conditions,
    routes: HashMap<SocketAddr, Route>,
}

/// Puts into `pipe` all that `sender` has sent to `socket`.
fn take_in(socket: &UdpSocket, sender: SocketAddr, pipe: &mut Pipe<Vec<u8>>) {
    let mut buffer = [0; 1500];
    while let Ok((len, from)) = socket.recv_from(&mut buffer) {
        if from == sender {
            pipe.send(buffer[..len].to_vec());
        }
    }
}

impl Relay {
    pub(crate) fn new(server: SocketAddr, conditions: Conditions) -> io::Result<Self> {
        let front = loopback()?;
        front.set_nonblocking(true)?;
        Ok(Self { front, server, conditions, routes: HashMap::new() })
    }

    pub(crate) fn address(&self) -> io::Result<SocketAddr> {
        self.front.local_addr()
    }

    pub(crate) fn add_client(&mut self, client: SocketAddr) -> io::Result<()> {
        let (back, seed) = (loopback()?, 2 * self.routes.len() as u64);
        back.set_nonblocking(true)?;
        let [to_server, to_client] = [seed, seed + 1].map(|seed| Pipe::new(self.conditions, seed));
        self.routes.insert(client, Route { back, to_server, to_client });
        Ok(())
    }

    /// Lets `elapsed` pass on one client's route, and passes on what is due. Call it after each tick of that
    /// client, so that `front` never holds the datagrams of another.
    pub(crate) fn carry(&mut self, client: SocketAddr, elapsed: Duration) -> io::Result<()> {
        let Some(Route { back, to_server, to_client }) = self.routes.get_mut(&client) else {
            return Ok(());
        };
        take_in(&self.front, client, to_server);
        take_in(back, self.server, to_client);
        to_server
            .receive(elapsed)
            .try_for_each(|bytes| back.send_to(&bytes, self.server).map(drop))?;
        to_client
            .receive(elapsed)
            .try_for_each(|bytes| self.front.send_to(&bytes, client).map(drop))
    }

    /// Of each client: what it has sent, and what it was sent.
    pub(crate) fn traffic(&self) -> impl Iterator<Item = [Traffic; 2]> {
        self.routes.values().map(|route| [route.to_server.traffic(), route.to_client.traffic()])
    }
}
