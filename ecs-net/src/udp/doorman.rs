//! Finding out whose token a connection request holds.
//!
//! netcode ignores a request for an id that is connected, and does not say which id. It offers no way to open a
//! token either. So a second netcode server, which has no clients and whose answers are never sent, opens it.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use renetcode2::{NetcodeServer, Packet, ServerResult};

use super::{PROTOCOL_ID, SOCKET_ID};
use crate::ConnectionId;

/// What tells one token from another: the tag that ends its sealed part. Its expiry comes first, to sort by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TokenId(u64, [u8; 16]);

impl TokenId {
    /// That of a connection request, which need not be genuine.
    pub(super) fn of(datagram: &mut [u8]) -> Option<Self> {
        match Packet::decode(datagram, PROTOCOL_ID, None, None, true).ok()?.1 {
            Packet::ConnectionRequest { expire_timestamp, data, .. } => {
                Some(Self(expire_timestamp, *data.last_chunk()?))
            }
            _ => None,
        }
    }
}

pub(super) struct Doorman {
    netcode: NetcodeServer,
    /// The tokens that the real server has answered, until they expire. It remembers at most 2,048.
    answered: BTreeSet<TokenId>,
}

impl Doorman {
    /// `netcode` must have the real server's key and address.
    pub(super) fn new(netcode: NetcodeServer) -> Self {
        Self { netcode, answered: BTreeSet::new() }
    }

    pub(super) fn advance(&mut self, elapsed: Duration) {
        self.netcode.update(elapsed);
        let now = self.netcode.current_time().as_secs();
        while self.answered.first().is_some_and(|&TokenId(expiry, _)| expiry <= now) {
            self.answered.pop_first();
        }
    }

    pub(super) fn note_answered(&mut self, token: TokenId) {
        self.answered.insert(token);
    }

    /// Whose token the request holds, if that is genuine and unused. Anyone on the path can replay a used one.
    pub(super) fn identify(
        &mut self,
        token: TokenId,
        request: &mut [u8],
        sender: SocketAddr,
    ) -> Option<ConnectionId> {
        if self.answered.contains(&token) {
            return None;
        }
        match self.netcode.process_packet(SOCKET_ID.into(), sender, request) {
            ServerResult::ConnectionAccepted { client_id, .. } => Some(ConnectionId(client_id)),
            _ => None,
        }
    }
}
