//! Frames of any size in one run of bytes, each after its length.

use std::collections::VecDeque;

use super::{MAX_PACKET, Outcome, Reader, put};
use crate::DisconnectReason;

pub(crate) fn push_frame(stream: &mut VecDeque<u8>, frame: &[u8]) {
    let mut len = Vec::new();
    put(&mut len, frame.len() as u64);
    stream.extend(&len);
    stream.extend(frame);
}

/// Cuts a stream into frames.
#[derive(Default)]
pub(crate) struct Frames {
    /// The start of a frame that is not yet whole.
    partial: Vec<u8>,
    pub(crate) received: u64,
}

impl Frames {
    /// Takes the stream's next bytes, and calls `whole` with each frame that they complete. They are refused as soon
    /// as a frame claims more than `limit`, which is given with its name.
    pub(crate) fn extend(
        &mut self,
        bytes: &[u8],
        (limit, name): (usize, &str),
        mut whole: impl FnMut(&[u8]) -> Outcome,
    ) -> Outcome {
        self.received += bytes.len() as u64;
        self.partial.extend_from_slice(bytes);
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
