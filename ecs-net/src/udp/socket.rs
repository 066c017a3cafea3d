//! A socket that no other host can make fail or stall.

use std::io::{self, ErrorKind};
use std::iter::successors;
use std::net::{SocketAddr, UdpSocket};

use socket2::SockRef;

/// The most that one tick reads, so that a flood cannot keep the tick from running.
pub(super) const MAX_DATAGRAMS_PER_TICK: usize = 1 << 16;

/// What each end asks for at least, so that a tick's burst fits whole.
pub(super) const BUFFER_BYTES: usize = 2 << 20;

/// Room for any datagram, since Windows reports one that does not fit as a failure of the socket.
pub(super) fn buffer() -> Box<[u8]> {
    vec![0; 1 << 16].into()
}

/// The setting that caps a socket's buffer.
pub(super) const BUFFER_LIMIT: &str = if cfg!(any(target_os = "linux", target_os = "android")) {
    "`net.core.rmem_max`"
} else if cfg!(unix) {
    "`kern.ipc.maxsockbuf`"
} else {
    "the system's limit on socket buffers"
};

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
    /// Grows each of the socket's buffers to `buffer_bytes`, or as near as the system allows. A buffer takes
    /// memory only for what waits in it.
    pub(super) fn new(socket: UdpSocket, buffer_bytes: usize) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        // Linux grants what it can, but others refuse a size that is over their limit.
        let sizes = |now: usize| {
            successors(Some(buffer_bytes), |size| Some(size / 2))
                .take_while(move |&size| size > now)
        };
        let options = SockRef::from(&socket);
        sizes(options.recv_buffer_size()?).any(|size| options.set_recv_buffer_size(size).is_ok());
        sizes(options.send_buffer_size()?).any(|size| options.set_send_buffer_size(size).is_ok());
        Ok(Self(socket))
    }

    /// How much can wait to be read, counting the system's own overhead.
    pub(super) fn buffer_bytes(&self) -> io::Result<usize> {
        SockRef::from(&self.0).recv_buffer_size()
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
