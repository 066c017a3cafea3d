//! A socket that no other host can make fail or stall.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};

/// The most that one tick reads, so that a flood cannot keep the tick from running.
pub(super) const MAX_DATAGRAMS_PER_TICK: usize = 1 << 16;

/// Room for any datagram, since Windows reports one that does not fit as a failure of the socket.
pub(super) fn buffer() -> Box<[u8]> {
    vec![0; 1 << 16].into()
}

pub(super) enum Arrival {
    /// Its length and its sender.
    Datagram(usize, SocketAddr),
    /// Nothing of use, though more may be waiting.
    Noise,
    /// Nothing is waiting.
    Nothing,
}

pub(super) struct Socket(UdpSocket);

impl Socket {
    pub(super) fn new(socket: UdpSocket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self(socket))
    }

    pub(super) fn receive(&self, buffer: &mut [u8]) -> io::Result<Arrival> {
        match self.0.recv_from(buffer) {
            Ok((len, sender)) => Ok(Arrival::Datagram(len, sender)),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(Arrival::Nothing),
            Err(error) if is_passing(&error) => Ok(Arrival::Noise),
            Err(error) => Err(error),
        }
    }

    /// A datagram that cannot go just now counts as lost on the way.
    pub(super) fn send(&self, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        match self.0.send_to(datagram, to) {
            Err(error) if error.kind() != ErrorKind::WouldBlock && !is_passing(&error) => {
                Err(error)
            }
            _ => Ok(()),
        }
    }
}

/// A reset or a refusal only relays an ICMP message about an earlier datagram, which anyone can forge.
fn is_passing(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::Interrupted | ErrorKind::ConnectionReset | ErrorKind::ConnectionRefused
    )
}
