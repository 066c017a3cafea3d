//! Frames of any size, carried as one run of bytes over the reliable channel.

use std::collections::VecDeque;

use super::{MAX_PACKET, Outcome, Packet, Reader, packet, put};
use crate::DisconnectReason;

#[derive(Default)]
pub(crate) struct Outflow {
    queued: VecDeque<u8>,
    /// How many bytes have gone into packets.
    pub(crate) sent: u64,
}

impl Outflow {
    pub(crate) fn queued(&self) -> usize {
        self.queued.len()
    }

    /// How many bytes will have been sent once all that is queued has.
    pub(crate) fn end(&self) -> u64 {
        self.sent + self.queued.len() as u64
    }

    pub(crate) fn push(&mut self, frame: &[u8]) {
        let mut len = Vec::new();
        put(&mut len, frame.len() as u64);
        self.queued.extend(&len);
        self.queued.extend(frame);
    }

    /// Makes packets of at most `budget` bytes in all.
    pub(crate) fn drain(&mut self, session: u32, mut budget: usize, packets: &mut Vec<Packet>) {
        while !self.queued.is_empty() {
            let mut packet = Packet::new(packet::STREAM, session);
            put(&mut packet.bytes, self.sent);
            let len =
                budget.min(MAX_PACKET).saturating_sub(packet.bytes.len()).min(self.queued.len());
            if len == 0 {
                return;
            }
            packet.bytes.extend(self.queued.drain(..len));
            self.sent += len as u64;
            budget -= packet.bytes.len();
            packets.push(packet);
        }
        self.queued.shrink_to(16 * MAX_PACKET);
    }
}

#[derive(Default)]
pub(crate) struct Inflow {
    /// The start of a frame that is not yet whole.
    partial: Vec<u8>,
    pub(crate) received: u64,
}

impl Inflow {
    /// Takes the rest of a `STREAM` packet, and calls `whole` with each frame that it completes. It is
    /// refused as soon as a frame claims more than `limit`, which is given with its name.
    pub(crate) fn receive(
        &mut self,
        mut packet: Reader<'_>,
        (limit, name): (usize, &str),
        mut whole: impl FnMut(&[u8]) -> Outcome,
    ) -> Outcome {
        if packet.number()? != self.received {
            return Err(DisconnectReason::malformed(
                "a reliable packet is missing or out of order",
            ));
        }
        self.received += packet.0.len() as u64;
        self.partial.extend_from_slice(packet.0);
        let mut used = 0;
        loop {
            let mut rest = Reader(&self.partial[used..]);
            let len = match rest.number() {
                Ok(len) if len > limit as u64 => return Err(DisconnectReason::over_limit(name)),
                Ok(len) => len,
                Err(error) if !rest.is_empty() => return Err(error),
                Err(_) => break,
            };
            let Ok(frame) = rest.take(len) else { break };
            whole(frame)?;
            used = self.partial.len() - rest.0.len();
        }
        self.partial.drain(..used);
        if used != 0 {
            self.partial.shrink_to(16 * MAX_PACKET);
        }
        Ok(())
    }
}
