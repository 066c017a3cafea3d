//! The check before decryption: netcode reads a header without bounds, and before it authenticates.

use renetcode2::{NETCODE_MAX_PACKET_BYTES, Packet, PacketType};

/// The length of the tag that authenticates an encrypted datagram.
const TAG_BYTES: usize = 16;
/// netcode adds the length of its replay window to a sequence number, which must not overflow.
const MAX_SEQUENCE: u64 = u64::MAX - 256;

/// The type of a datagram that netcode can read safely.
///
/// The first byte has the type in its low half, and the length of the sequence number in its high half.
/// That number follows, then the encrypted contents, then the tag.
pub(super) fn check(datagram: &[u8]) -> Option<PacketType> {
    let kind = Packet::packet_type_from_buffer(datagram).ok()?;
    let (prefix, rest) = datagram.split_first()?;
    let (digits, sealed) = rest.split_at_checked(usize::from(prefix >> 4))?;
    let mut sequence = [0; 8];
    sequence.get_mut(..digits.len())?.copy_from_slice(digits);
    let is_sound = datagram.len() <= NETCODE_MAX_PACKET_BYTES
        && sealed.len() >= TAG_BYTES
        && u64::from_le_bytes(sequence) <= MAX_SEQUENCE;
    is_sound.then_some(kind)
}
