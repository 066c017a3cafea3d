//! A connection between two peers in one process, on which every message arrives late.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use ggrs::{Message, NonBlockingSocket, PlayerHandle};

/// How many ticks a message takes. It is less than the 8 frames that ggrs predicts, so no peer has to wait.
pub(crate) const DELAY: i32 = 4;

/// Its time is counted in ticks, so a busy machine gets the same rollbacks as an idle one.
#[derive(Default)]
pub(crate) struct Network {
    pub(crate) tick: i32,
    /// The messages on their way to each player, with the tick at which they arrive.
    inboxes: [VecDeque<(i32, Message)>; 2],
}

/// One player's end. A player's number is also its address.
pub(crate) struct Socket {
    pub(crate) network: Rc<RefCell<Network>>,
    pub(crate) player: PlayerHandle,
}

impl NonBlockingSocket<PlayerHandle> for Socket {
    fn send_to(&mut self, message: &Message, &to: &PlayerHandle) {
        let Network { tick, inboxes } = &mut *self.network.borrow_mut();
        inboxes[to].push_back((*tick + DELAY, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(PlayerHandle, Message)> {
        let Network { tick, inboxes } = &mut *self.network.borrow_mut();
        let inbox = &mut inboxes[self.player];
        let arrived = inbox.partition_point(|(arrival, _)| arrival <= tick);
        inbox.drain(..arrived).map(|(_, message)| (1 - self.player, message)).collect()
    }
}
