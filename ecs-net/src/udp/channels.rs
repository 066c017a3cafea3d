//! One end of a connection's reliable and unreliable channels.

use std::collections::VecDeque;
use std::time::Duration;

use renet2::{ChannelConfig, ConnectionConfig, DisconnectReason, RenetClient, SendType};

use super::payload::{self, MAX_ACK_RANGES, RELIABLE_CHANNEL, UNRELIABLE_CHANNEL};
use super::resends::{RESEND_TIME, ResendClock};
use crate::{Channel, Packet};

/// What renet2 may hold for one channel, in one direction.
const CHANNEL_BYTES: usize = 5 << 20;
/// How far a reliable message may be ahead of the one that is awaited. renet2 keeps each early message with
/// its whole packet, but counts only the message, so tiny ones would take memory without bound. This is more
/// than the full packets that fit in `CHANNEL_BYTES`.
const MESSAGE_WINDOW: u64 = 8192;

pub(super) struct Channels {
    /// Both directions have the same channels, so renet2's client serves for either end.
    renet: RenetClient,
    /// Reliable packets that wait for room, since overfilling that channel would disconnect.
    held: VecDeque<Vec<u8>>,
    /// The id of the reliable message that is awaited.
    next_message: u64,
    pending_acks: PendingAcks,
    clock: ResendClock,
}

impl Channels {
    pub(super) fn new() -> Self {
        let reliable = SendType::ReliableOrdered { resend_time: RESEND_TIME };
        let unreliable = SendType::Unreliable { ordered_reliable_substrate: false };
        let channels = [(RELIABLE_CHANNEL, reliable), (UNRELIABLE_CHANNEL, unreliable)].map(
            |(channel_id, send_type)| ChannelConfig {
                channel_id,
                max_memory_usage_bytes: CHANNEL_BYTES,
                send_type,
            },
        );
        let config = ConnectionConfig {
            // The protocol keeps its own budget, and renet2 would silently drop what exceeds this one.
            available_bytes_per_tick: u64::MAX,
            ..ConnectionConfig::from_shared_channels(channels.into())
        };
        let mut renet = RenetClient::new(config, false);
        renet.set_connected();
        let (held, pending_acks, clock) = Default::default();
        Self { renet, held, next_message: 0, pending_acks, clock }
    }

    pub(super) fn advance(&mut self, elapsed: Duration) {
        self.renet.update(self.clock.advance(elapsed));
    }

    /// Why the channels can carry nothing more, if so.
    pub(super) fn failure(&self) -> Option<DisconnectReason> {
        self.renet.disconnect_reason()
    }

    /// Takes in a decrypted payload, and calls `deliver` with each packet that is now due. Returns `false`
    /// if the payload is dropped. It is not acknowledged then, so an honest peer sends its reliable part again.
    pub(super) fn receive(&mut self, bytes: &[u8], mut deliver: impl FnMut(&[u8])) -> bool {
        let accepted = payload::check(bytes).filter(|summary| {
            summary.last_message.is_none_or(|id| id < self.next_message + MESSAGE_WINDOW)
                && summary.sequence.is_none_or(|sequence| self.pending_acks.admit(sequence))
        });
        if let Some(summary) = &accepted {
            summary.newest_acknowledged.into_iter().for_each(|it| self.clock.note_acknowledged(it));
            self.renet.process_packet(bytes);
            while let Some(packet) = self.renet.receive_message(RELIABLE_CHANNEL) {
                self.next_message += 1;
                deliver(&packet);
            }
            while let Some(packet) = self.renet.receive_message(UNRELIABLE_CHANNEL) {
                deliver(&packet);
            }
        }
        accepted.is_some()
    }

    /// Queues `packets`, and calls `transmit` with each payload that is due.
    pub(super) fn send(&mut self, packets: Vec<Packet>, mut transmit: impl FnMut(&[u8])) {
        for Packet { channel, bytes } in packets {
            match channel {
                Channel::Reliable => self.held.push_back(bytes),
                Channel::Unreliable
                    if self.renet.can_send_message(UNRELIABLE_CHANNEL, bytes.len()) =>
                {
                    self.renet.send_message(UNRELIABLE_CHANNEL, bytes);
                }
                Channel::Unreliable => {}
            }
        }
        while let Some(bytes) = self
            .held
            .pop_front_if(|bytes| self.renet.can_send_message(RELIABLE_CHANNEL, bytes.len()))
        {
            self.renet.send_message(RELIABLE_CHANNEL, bytes);
        }
        for bytes in self.renet.get_packets_to_send() {
            let summary = payload::check(bytes).unwrap_or_default();
            if summary.ack_ranges != 0 {
                self.pending_acks.ranges = summary.ack_ranges;
            }
            if let Some(sequence) = summary.last_message.and(summary.sequence) {
                self.clock.note_sent(sequence);
            }
            transmit(bytes);
        }
    }

    /// Whether reliable packets wait for room.
    pub(super) fn is_backed_up(&self) -> bool {
        !self.held.is_empty()
    }
}

/// Follows the length of renet2's private list of ranges to acknowledge. renet2 trims that list for a packet
/// that comes in order, but not for a late one, and ends the connection once the list is too long to send.
#[derive(Default)]
struct PendingAcks {
    /// One more than the highest sequence number so far.
    next_sequence: u64,
    /// An upper bound on the list's length. Each outgoing acknowledgement reveals the true length.
    ranges: u8,
}

impl PendingAcks {
    /// Notes a packet, unless it could make the list too long.
    fn admit(&mut self, sequence: u64) -> bool {
        if sequence < self.next_sequence && self.ranges == MAX_ACK_RANGES {
            return false;
        }
        let may_open_range = sequence != self.next_sequence || self.ranges == 0;
        self.ranges = MAX_ACK_RANGES.min(self.ranges + u8::from(may_open_range));
        self.next_sequence = self.next_sequence.max(sequence + 1);
        true
    }
}
