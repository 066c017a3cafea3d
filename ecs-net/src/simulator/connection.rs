//! A transport between a server and one client, on two pipes.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Conditions, Pipe, Traffic};
use crate::{Channel, Client, ConnectionId, Packet, Server};

/// Joins a [`Server`] and one [`Client`] in one process. Make one for each client.
///
/// A reliable packet that is lost is sent again a round trip later, takes bandwidth again, and holds up the
/// reliable ones behind it.
///
/// The [module](crate::simulator) has an example.
#[derive(Debug)]
pub struct SimulatedConnection {
    connection: ConnectionId,
    to_server: Direction,
    to_client: Direction,
}

impl SimulatedConnection {
    /// A connection with these conditions in each direction. `seed` decides which packets are lost or delayed.
    pub fn new(connection: ConnectionId, conditions: Conditions, seed: u64) -> Self {
        let mut seeds = fastrand::Rng::with_seed(seed);
        let mut direction = || Direction::new(Pipe::new(conditions, seeds.u64(..)));
        Self { connection, to_server: direction(), to_client: direction() }
    }

    /// Opens the connection at both ends. What is still under way from an earlier one is lost.
    pub fn connect(&mut self, server: &mut Server, client: &mut Client) {
        [&mut self.to_server, &mut self.to_client].into_iter().for_each(Direction::start_over);
        server.connect(self.connection);
        client.connect();
    }

    /// Changes what happens to the packets that are sent from now on, as for an outage.
    pub fn set_conditions(&mut self, to_server: Conditions, to_client: Conditions) {
        self.to_server.pipe.set_conditions(to_server);
        self.to_client.pipe.set_conditions(to_client);
    }

    /// Takes both ends' packets, lets `elapsed` pass, and delivers those that have arrived by then. Call it once
    /// after each tick.
    pub fn carry(&mut self, server: &mut Server, client: &mut Client, elapsed: Duration) {
        let (up, down) = (client.take_packets(), server.take_packets(self.connection));
        self.to_server.carry(up, elapsed, |bytes| server.receive(self.connection, bytes));
        self.to_client.carry(down, elapsed, |bytes| client.receive(bytes));
    }

    /// What the client has sent.
    pub fn traffic_to_server(&self) -> Traffic {
        self.to_server.pipe.traffic()
    }

    /// What the server has sent.
    pub fn traffic_to_client(&self) -> Traffic {
        self.to_client.pipe.traffic()
    }
}

#[derive(Clone, Debug)]
struct Parcel {
    /// Which call of `connect` it belongs to.
    attempt: u64,
    /// Its place among the reliable packets, if it is one.
    number: Option<u64>,
    bytes: Vec<u8>,
}

impl AsRef<[u8]> for Parcel {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

#[derive(Debug)]
struct Direction {
    pipe: Pipe<Parcel>,
    attempt: u64,
    /// How many reliable packets have been sent, and how many delivered.
    sent: u64,
    delivered: u64,
    /// The reliable packets that were lost, each with when to send it again.
    lost: Vec<(Duration, Parcel)>,
    /// Those that have arrived before their turn, by number.
    early: BTreeMap<u64, Vec<u8>>,
}

impl Direction {
    fn new(pipe: Pipe<Parcel>) -> Self {
        Self { pipe, attempt: 0, sent: 0, delivered: 0, lost: Vec::new(), early: BTreeMap::new() }
    }

    fn start_over(&mut self) {
        (self.attempt, self.delivered) = (self.attempt + 1, self.sent);
        self.lost.clear();
        self.early.clear();
    }

    fn send(&mut self, parcel: Parcel) {
        let lost = self.pipe.try_send(parcel).filter(|parcel| parcel.number.is_some());
        self.lost.extend(lost.map(|parcel| (self.pipe.now + self.pipe.round_trip(), parcel)));
    }

    fn carry(&mut self, packets: Vec<Packet>, elapsed: Duration, mut deliver: impl FnMut(&[u8])) {
        let due = Vec::from_iter(self.lost.extract_if(.., |(time, _)| *time <= self.pipe.now));
        due.into_iter().for_each(|(_, parcel)| self.send(parcel));
        for Packet { channel, bytes } in packets {
            let number = (channel == Channel::Reliable).then_some(self.sent);
            self.sent += u64::from(number.is_some());
            self.send(Parcel { attempt: self.attempt, number, bytes });
        }
        for parcel in self.pipe.receive(elapsed).filter(|parcel| parcel.attempt == self.attempt) {
            match parcel.number {
                None => deliver(&parcel.bytes),
                Some(repeated) if repeated < self.delivered => {}
                Some(number) => _ = self.early.insert(number, parcel.bytes),
            }
            while let Some(bytes) = self.early.remove(&self.delivered) {
                self.delivered += 1;
                deliver(&bytes);
            }
        }
    }
}
