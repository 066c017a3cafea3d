//! A client's messages, let through at the rate that the limits allow.
//!
//! After a stall of the server or the network, many arrive at once, and without a clock that looks like a flood.
//! So the surplus waits. A flood is told by a surplus that goes on growing past what the client has saved up.

use std::collections::VecDeque;

use crate::wire::{MAX_HEADER, MESSAGE_OVERHEAD, Outcome, Reader, Recent};
use crate::{DisconnectReason, Limits};

/// In how many ticks a surplus may reach a new height above the savings, before it is gone.
const MAX_GROWING_TICKS: u32 = 3;

pub(super) struct Inbox {
    /// How many more may pass now.
    allowed: usize,
    /// The allowance that the client has left unused, up to that of one time-out.
    saved: usize,
    waiting: VecDeque<Vec<u8>>,
    waiting_bytes: usize,
    /// Since none waited: the most that have, and in how many ticks that has risen.
    highest: usize,
    growing_ticks: u32,
    /// As `allowed`, for unreliable messages. Any more of those are dropped.
    unreliable_allowed: usize,
    recent: Recent,
}

impl Inbox {
    pub(super) fn new(limits: &Limits) -> Self {
        Self {
            allowed: limits.message_burst,
            saved: 0,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            highest: 0,
            growing_ticks: 0,
            unreliable_allowed: limits.message_burst,
            recent: Recent::default(),
        }
    }

    /// Takes in a message, and gives it back if it may pass now.
    pub(super) fn admit(&mut self, message: Vec<u8>, limits: &Limits) -> Outcome<Option<Vec<u8>>> {
        if self.allowed != 0 {
            self.allowed -= 1;
            return Ok(Some(message));
        }
        self.waiting_bytes += message.len() + MESSAGE_OVERHEAD;
        self.waiting.push_back(message);
        match self.waiting_bytes > limits.max_queued_bytes || limits.messages_per_tick == 0 {
            true => Err(DisconnectReason::over_limit("messages_per_tick")),
            false => Ok(None),
        }
    }

    /// Takes the rest of a `MESSAGES` packet, and calls `pass` with those that are new and within the rate.
    pub(super) fn admit_unreliable(
        &mut self,
        mut packet: Reader<'_>,
        limits: &Limits,
        mut pass: impl FnMut(Vec<u8>),
    ) -> Outcome {
        let is_new = self.recent.admit(packet.number()?);
        while is_new && self.unreliable_allowed != 0 && !packet.is_empty() {
            let message = packet.slice()?;
            if message.len() > limits.max_message_bytes.saturating_add(MAX_HEADER) {
                return Err(DisconnectReason::over_limit("max_message_bytes"));
            }
            self.unreliable_allowed -= 1;
            pass(message.to_vec());
        }
        Ok(())
    }

    /// Grants one tick's allowance, and calls `pass` with the waiting messages that it covers.
    pub(super) fn tick(&mut self, limits: &Limits, mut pass: impl FnMut(Vec<u8>)) -> Outcome {
        self.growing_ticks += u32::from(self.waiting.len() > self.highest.max(self.saved));
        self.highest = self.highest.max(self.waiting.len());
        if self.growing_ticks > MAX_GROWING_TICKS {
            return Err(DisconnectReason::over_limit("messages_per_tick"));
        }
        self.unreliable_allowed = self
            .unreliable_allowed
            .saturating_add(limits.messages_per_tick)
            .min(limits.message_burst);
        let allowance = self.allowed.saturating_add(limits.messages_per_tick);
        self.allowed = allowance.min(limits.message_burst);
        let most = limits
            .messages_per_tick
            .saturating_mul(limits.timeout_ticks.try_into().unwrap_or(usize::MAX));
        self.saved = self.saved.saturating_add(allowance - self.allowed).min(most);
        for message in self.waiting.drain(..self.allowed.min(self.waiting.len())) {
            self.allowed -= 1;
            self.waiting_bytes -= message.len() + MESSAGE_OVERHEAD;
            pass(message);
        }
        if self.waiting.is_empty() {
            (self.waiting, self.highest, self.growing_ticks) = Default::default();
        }
        Ok(())
    }

    /// The messages that still wait, for a client that has left. Leaving is no way around the rate, so they are at
    /// most one burst.
    pub(super) fn take_last(&mut self, limits: &Limits) -> impl Iterator<Item = Vec<u8>> {
        std::mem::take(&mut self.waiting).into_iter().take(limits.message_burst)
    }
}
