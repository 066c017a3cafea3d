//! Filling one tick's packets with chunks, within a budget.

use super::flight::{Cargo, Flight};
use crate::wire::{MAX_PACKET, Packet, chunk, packet, put, size_of_number};

pub(super) struct Packer<'a> {
    packets: &'a mut Vec<Packet>,
    flight: &'a mut Flight,
    session: u32,
    tick: u64,
    /// What is left of the budget, before the open packet.
    room: usize,
    is_open: bool,
    /// The open packet. Its header is written as soon as it is opened.
    pub(super) bytes: Vec<u8>,
    pub(super) cargo: Cargo,
    /// The start and type of the open chunk.
    chunk: Option<(usize, u16)>,
}

impl<'a> Packer<'a> {
    pub(super) fn new(
        (packets, flight): (&'a mut Vec<Packet>, &'a mut Flight),
        (session, tick): (u32, u64),
        room: usize,
    ) -> Self {
        let (bytes, cargo) = Default::default();
        Self { packets, flight, session, tick, room, is_open: false, bytes, cargo, chunk: None }
    }

    /// What is left of the budget.
    #[inline]
    pub(super) fn room(&self) -> usize {
        self.room - self.bytes.len()
    }

    /// Changes what is left of the budget.
    pub(super) fn set_room(&mut self, room: usize) {
        self.room = room + self.bytes.len();
    }

    /// How many more bytes the open packet can take, if `spare` bytes of the budget are to be left.
    #[inline]
    pub(super) fn space(&self, spare: usize) -> usize {
        let limit = MAX_PACKET.min(self.room.saturating_sub(spare));
        if self.is_open { limit.saturating_sub(self.bytes.len()) } else { 0 }
    }

    /// What a packet takes before its first chunk's body.
    pub(super) fn overhead(&self) -> usize {
        5 + size_of_number(self.flight.next_number() + 1)
            + size_of_number(self.tick)
            + chunk::HEADER
    }

    /// Starts a chunk that has space for `len` bytes, in a new packet if need be. Returns `false`, and starts none, if
    /// that would leave less than `spare` bytes of the budget.
    pub(super) fn begin(&mut self, kind: u16, len: usize, spare: usize) -> bool {
        self.end_chunk();
        if self.space(spare) < chunk::HEADER + len {
            if self.overhead() + len > MAX_PACKET.min(self.room().saturating_sub(spare)) {
                return false;
            }
            self.open();
        }
        self.chunk = Some((self.bytes.len(), kind));
        self.bytes.extend([0; chunk::HEADER]);
        true
    }

    /// Adds a whole chunk, if there is room as for [`begin`](Self::begin).
    pub(super) fn add(&mut self, kind: u16, body: &[u8], spare: usize) -> bool {
        self.begin(kind, body.len(), spare).then(|| self.bytes.extend_from_slice(body)).is_some()
    }

    fn end_chunk(&mut self) {
        if let Some((start, kind)) = self.chunk.take() {
            let len = (self.bytes.len() - start - chunk::HEADER) as u16;
            let header = len << chunk::TYPE_BITS | kind;
            self.bytes[start..][..chunk::HEADER].copy_from_slice(&header.to_le_bytes());
        }
    }

    /// Starts a packet, even if no chunk follows.
    pub(super) fn open(&mut self) {
        self.close();
        self.bytes = Packet::new(packet::DATA, self.session).bytes;
        put(&mut self.bytes, self.flight.next_number());
        put(&mut self.bytes, self.tick);
        self.is_open = true;
    }

    pub(super) fn is_open(&self) -> bool {
        self.is_open
    }

    /// Hands over the open packet, if there is one.
    pub(super) fn close(&mut self) {
        self.end_chunk();
        if std::mem::take(&mut self.is_open) {
            let bytes = std::mem::take(&mut self.bytes);
            self.room -= bytes.len();
            self.flight.push(self.tick, bytes.len(), std::mem::take(&mut self.cargo));
            self.packets.push(Packet { channel: crate::Channel::Unreliable, bytes });
        }
    }
}
