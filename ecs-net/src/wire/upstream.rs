//! A client's stream, which the transport's reliable channel carries.

use std::collections::VecDeque;

use super::{Frames, MAX_PACKET, Outcome, Packet, Reader, packet, push_frame, put};
use crate::DisconnectReason;

#[derive(Default)]
pub(crate) struct Outflow {
    queued: VecDeque<u8>,
    /// How many bytes have gone into packets.
    sent: u64,
}

impl Outflow {
    pub(crate) fn queued(&self) -> usize {
        self.queued.len()
    }

    pub(crate) fn push(&mut self, frame: &[u8]) {
        push_frame(&mut self.queued, frame);
    }

    pub(crate) fn drain(&mut self, session: u32, packets: &mut Vec<Packet>) {
        while !self.queued.is_empty() {
            let mut packet = Packet::new(packet::STREAM, session);
            put(&mut packet.bytes, self.sent);
            let len = self.queued.len().min(MAX_PACKET - packet.bytes.len());
            packet.bytes.extend(self.queued.drain(..len));
            self.sent += len as u64;
            packets.push(packet);
        }
        self.queued.shrink_to(16 * MAX_PACKET);
    }
}

#[derive(Default)]
pub(crate) struct Inflow(Frames);

impl Inflow {
    /// Takes the rest of a `STREAM` packet, and goes on as [`Frames::extend`].
    pub(crate) fn receive(
        &mut self,
        mut packet: Reader<'_>,
        limit: (usize, &str),
        whole: impl FnMut(&[u8]) -> Outcome,
    ) -> Outcome {
        if packet.number()? != self.0.received {
            return Err(DisconnectReason::malformed(
                "a reliable packet is missing or out of order",
            ));
        }
        self.0.extend(packet.0, limit, whole)
    }
}
