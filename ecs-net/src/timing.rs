//! What the server has measured of a connection.

use crate::wire::{Outcome, Reader, put};

/// On the wire, times are in sixteenths of a tick, and loss is in thousandths.
const SCALES: [f32; 3] = [16.0, 16.0, 1000.0];

/// A connection's round trip, jitter and loss. Times are in the server's ticks.
///
/// The server measures them by the packets that it sends, and passes them on to the client. It sends nothing
/// while nothing changes, so the figures are not updated then, unless the client has [asked for a
/// heartbeat](crate::Client::set_heartbeat).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "NetworkSnapshotAck")]
pub struct Timing {
    /// The server's [tick](crate::Server::tick). On a client, that of the newest packet so far.
    pub server_tick: u64,
    /// From the tick that makes a packet to the first tick that has its acknowledgement, on average. It is at least 1.
    pub round_trip: f32,
    /// The mean deviation of the round trip from that average.
    pub jitter: f32,
    /// The share of the server's recent packets that were not acknowledged in time, from 0 to 1.
    pub loss: f32,
}

impl Timing {
    /// Appends all but the tick, which the packet has.
    pub(crate) fn put(&self, bytes: &mut Vec<u8>) {
        for (figure, scale) in [self.round_trip, self.jitter, self.loss].into_iter().zip(SCALES) {
            put(bytes, (figure * scale).round() as u64);
        }
    }

    pub(crate) fn read(mut bytes: Reader<'_>, server_tick: u64) -> Outcome<Self> {
        let [round_trip, jitter, loss] =
            SCALES.map(|scale| bytes.number().map(|figure| figure as f32 / scale));
        Ok(Self { server_tick, round_trip: round_trip?, jitter: jitter?, loss: loss?.min(1.0) })
    }
}
