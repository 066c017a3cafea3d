//! A relay between one client and the server that drops datagrams.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

pub(crate) fn loopback() -> io::Result<UdpSocket> {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))
}

/// Datagrams and their bytes as they were sent, and how many of them were dropped.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traffic {
    pub(crate) datagrams: u64,
    pub(crate) bytes: u64,
    pub(crate) dropped: u64,
}

/// Every client sends to the one `front`, which the server takes for its own address.
pub(crate) struct Relay {
    front: UdpSocket,
    server: SocketAddr,
    /// Each client's address, and the socket by which the server knows it.
    backs: Vec<(SocketAddr, UdpSocket)>,
    loss: f64,
    dice: fastrand::Rng,
    /// To the server, and from it.
    pub(crate) traffic: [Traffic; 2],
}

impl Relay {
    pub(crate) fn new(server: SocketAddr, loss_percent: f64) -> io::Result<Self> {
        let (front, dice) = (loopback()?, fastrand::Rng::with_seed(2));
        front.set_nonblocking(true)?;
        Ok(Self {
            front,
            server,
            backs: Vec::new(),
            loss: loss_percent / 100.0,
            dice,
            traffic: Default::default(),
        })
    }

    pub(crate) fn address(&self) -> io::Result<SocketAddr> {
        self.front.local_addr()
    }

    pub(crate) fn add_client(&mut self, client: SocketAddr) -> io::Result<()> {
        let back = loopback()?;
        back.set_nonblocking(true)?;
        self.backs.push((client, back));
        Ok(())
    }

    /// Passes on all that is waiting.
    pub(crate) fn pump(&mut self) -> io::Result<()> {
        let mut buffer = [0; 1500];
        let mut survives = |direction: usize, len: usize| {
            let (traffic, is_dropped) = (&mut self.traffic[direction], self.dice.f64() < self.loss);
            traffic.datagrams += 1;
            traffic.bytes += len as u64;
            traffic.dropped += u64::from(is_dropped);
            !is_dropped
        };
        while let Ok((len, from)) = self.front.recv_from(&mut buffer) {
            if let Some((_, back)) =
                self.backs.iter().find(|(client, _)| *client == from).filter(|_| survives(0, len))
            {
                back.send_to(&buffer[..len], self.server)?;
            }
        }
        for (client, back) in &self.backs {
            while let Ok((len, from)) = back.recv_from(&mut buffer) {
                if from == self.server && survives(1, len) {
                    self.front.send_to(&buffer[..len], client)?;
                }
            }
        }
        Ok(())
    }
}
