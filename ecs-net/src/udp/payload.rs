//! The check after decryption: reads a packet of renet2's before renet2 does.
//!
//! renet2 indexes and subtracts with the numbers in a slice of a large message, unchecked. No packet of our
//! protocol is large enough to be sliced, so every slice is refused. Anything else that is malformed would
//! make renet2 end the connection.

use octets::Octets;

pub(super) const RELIABLE_CHANNEL: u8 = 0;
pub(super) const UNRELIABLE_CHANNEL: u8 = 1;

/// The first byte of a packet. 2 and 3 are slices.
const RELIABLE_MESSAGES: u8 = 0;
const UNRELIABLE_MESSAGES: u8 = 1;
const ONLY_ACKS: u8 = 4;
const ONLY_SEQUENCE: u8 = 5;

/// A packet that says nothing.
pub(super) const EMPTY: [u8; 1] = [ONLY_ACKS];

/// The parts of the byte that starts the acknowledgements.
const RANGE_COUNT: u8 = 0x3F;
const HAS_SEQUENCE: u8 = 0x40;
const HAS_DELAY: u8 = 0x80;

/// The most ranges of sequence numbers that one packet can acknowledge.
pub(super) const MAX_ACK_RANGES: u8 = RANGE_COUNT;

/// What matters of a well-formed packet.
#[derive(Default)]
pub(super) struct Summary {
    /// Its number, if it asks to be acknowledged.
    pub(super) sequence: Option<u64>,
    /// The highest id among its reliable messages.
    pub(super) last_message: Option<u64>,
    /// How many ranges it acknowledges.
    pub(super) ack_ranges: u8,
    /// The highest sequence number in them.
    pub(super) newest_acknowledged: Option<u64>,
}

/// `None` if the packet is not one that an honest peer sends.
pub(super) fn check(payload: &[u8]) -> Option<Summary> {
    let (mut bytes, mut summary) = (Octets::with_slice(payload), Summary::default());
    match bytes.get_u8().ok()? {
        RELIABLE_MESSAGES => {
            summary.sequence = Some(bytes.get_varint().ok()?);
            for _ in 0..message_count(&mut bytes, RELIABLE_CHANNEL)? {
                summary.last_message = summary.last_message.max(Some(bytes.get_varint().ok()?));
                skip_message(&mut bytes)?;
            }
        }
        UNRELIABLE_MESSAGES => {
            for _ in 0..message_count(&mut bytes, UNRELIABLE_CHANNEL)? {
                skip_message(&mut bytes)?;
            }
        }
        ONLY_ACKS => {}
        ONLY_SEQUENCE => {
            summary.sequence = Some(bytes.get_varint().ok()?);
            return (bytes.cap() == 0).then_some(summary);
        }
        _ => return None,
    }
    if bytes.cap() != 0 {
        read_acks(&mut bytes, &mut summary)?;
    }
    (bytes.cap() == 0).then_some(summary)
}

fn message_count(bytes: &mut Octets<'_>, channel: u8) -> Option<u16> {
    bytes.get_u8().ok().filter(|&named| named == channel)?;
    bytes.get_u16().ok()
}

fn skip_message(bytes: &mut Octets<'_>) -> Option<()> {
    let len = usize::try_from(bytes.get_varint().ok()?).ok()?;
    bytes.skip(len).ok()
}

fn read_acks(bytes: &mut Octets<'_>, summary: &mut Summary) -> Option<()> {
    let header = bytes.get_u8().ok().filter(|header| header & RANGE_COUNT != 0)?;
    summary.ack_ranges = header & RANGE_COUNT;
    if header & HAS_SEQUENCE != 0 && summary.sequence.replace(bytes.get_varint().ok()?).is_some() {
        return None;
    }
    if header & HAS_DELAY != 0 {
        bytes.get_varint().ok()?;
    }
    // Each range is a gap and a length, both less one. The end of the last must fit in 64 bits.
    let mut end = 0u64;
    for _ in 0..2 * summary.ack_ranges {
        end = end.checked_add(bytes.get_varint().ok()? + 1)?;
    }
    // The first gap is written as it is, and a range's end is past its last number.
    summary.newest_acknowledged = end.checked_sub(2);
    Some(())
}
