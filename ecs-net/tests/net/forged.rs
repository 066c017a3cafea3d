//! Packets that no honest server sends, written byte by byte as docs/wire-format.md describes them.

use ecs_net::Limits;
use ecs_net::prelude::*;

use crate::game::*;
use crate::link::*;

const STREAM: u16 = 0;
const VALUES: u16 = 1;
/// The heads of whole values, in a protocol whose kinds are `Label`, `Parent` and `Children`.
const LABEL: u8 = 1 << 2;
const PARENT: u8 = 2 << 2;
const CHILDREN: u8 = 3 << 2;
const PARTIAL: u8 = 1;
const MARK: u8 = 2;

/// A client, and what a test has sent it in place of a server.
struct Victim {
    side: Side,
    session: Vec<u8>,
    number: u8,
    offset: u8,
}

impl Victim {
    /// It has been greeted, and has the ghosts 1 and 2. The first has the label "abcdefg" and an empty list.
    fn new(limit: fn(&mut Limits)) -> Self {
        let protocol = Protocol::new()
            .component::<Label>(Audience::Everyone)
            .relation::<Parent, Children>(Audience::Everyone);
        let mut side = Side::new(builder(), ClientPlugin::new(protocol.limits(limit)));
        let client = side.world.resource_mut::<Client>();
        client.connect();
        let session = client.take_packets()[0].bytes[1..5].to_vec();
        let mut victim = Self { side, session, number: 0, offset: 0 };
        victim.frame(&[0, 1]);
        let first = [&[5, 1, LABEL, 8, 7][..], b"abcdefg", &[CHILDREN, 0, 0]].concat();
        victim.frame(&[&[1, 1, 0, 0, 2], &first[..], &[5, 1, 0]].concat());
        assert_eq!(victim.label(), "abcdefg");
        victim
    }

    /// Sends a packet whose tick is its number, and returns whether it was acknowledged.
    fn chunk(&mut self, kind: u16, body: &[u8]) -> bool {
        self.number += 1;
        let header = ((body.len() as u16) << 4 | kind).to_le_bytes();
        let packet = [&[1], &self.session[..], &[self.number; 2], &header, body].concat();
        self.side.world.resource_mut::<Client>().receive(&packet);
        self.side.run().into_result().unwrap();
        self.side.world.check_relations().unwrap();
        let answers = self.side.world.resource_mut::<Client>().take_packets();
        // Its ranges are gaps and lengths, which add up to one more than the newest number.
        answers
            .iter()
            .any(|ack| ack.bytes[0] == 2 && ack.bytes[6..].iter().sum::<u8>() > self.number)
    }

    fn frame(&mut self, frame: &[u8]) {
        let piece = [&[self.offset, frame.len() as u8], frame].concat();
        self.offset += frame.len() as u8 + 1;
        self.chunk(STREAM, &piece);
    }

    fn label(&self) -> String {
        self.side.world.query::<&Label>().single().unwrap().0.clone()
    }

    #[track_caller]
    fn assert_ended(&mut self, cause: &str) {
        let endings = self.side.endings();
        assert!(
            endings.len() == 1 && endings[0].to_string().contains(cause),
            "{cause}: {endings:?}"
        );
        assert!(self.side.world.is_empty());
    }
}

#[test]
fn the_documented_bytes_change_a_word_and_edit_a_list() {
    let mut victim = Victim::new(|_| {});
    assert!(victim.chunk(VALUES, &[&[5, 0, LABEL | PARTIAL, 8, 2, 1, 1, 0][..], b"WXYZ"].concat()));
    assert_eq!(victim.label(), "abcWXYZ");
    victim.frame(&[1, 9, 0, 0, 0, 4, 2, 0, 2, 4]);
    assert_eq!(victim.side.world.query::<&Parent>().count(), 1);
}

#[test]
fn senseless_values_end_the_connection_with_a_reason() {
    let cases: [(&[u8], &str); 11] = [
        (&[4], "no shape"),
        (&[5, 3], "no shape"),
        (&[0xFF, 0xFF, 0xFF, 0xFF, 0x7F], "id is not valid"),
        (&[5, 0, 9 << 2, 0, 0], "no known type"),
        (&[5, 0, PARENT, 2, 0, 1, 1], "a link came as a value"),
        (&[5, 0, LABEL, 0, LABEL, 0, LABEL, 0, LABEL, 0, 0], "more values than there are types"),
        (&[5, 0, LABEL, 0xFF, 0xFF, 0xFF, 0x7F, 0], "max_value_bytes"),
        (&[5, 0, LABEL | PARTIAL, 8, 2, 2, 1, 0, 1, 1, 1, 1], "outside its value"),
        (&[5, 0, LABEL | PARTIAL, 0xFF, 0xFF, 0x7F, 0, 0], "grows by more than was sent"),
        (&[5, 0, LABEL, 8, 0, 7], "ends too early"),
        (&[5, 0, LABEL, 2, 0, 1, 0xFF], "Label"),
    ];
    for (values, cause) in cases {
        let mut victim = Victim::new(|_| {});
        victim.chunk(VALUES, values);
        victim.assert_ended(cause);
    }
    let mut victim = Victim::new(|_| {});
    victim.chunk(9, &[]);
    victim.assert_ended("a chunk is of no known type");
}

#[test]
fn senseless_batches_end_the_connection_with_a_reason() {
    // Each follows the batch's type, its tick, and the age of its oldest message.
    let cases: [(&[u8], &str); 11] = [
        (&[0xFF, 0xFF, 0xFF, 0x7F], "ends too early"),
        (&[0, 1, 5, 1, 0], "spawned twice"),
        (&[0, 1, 13, 0, 0], "id is not valid"),
        (&[0, 1, 12, LABEL, 1, 0, 0], "never sent"),
        (&[0, 1, 8, LABEL | PARTIAL, 0, 0, 0], "never sent"),
        (&[0, 0, 8, 2, 0, 0], "never sent"),
        (&[0, 0, 4, 0, 0, 0], "never sent"),
        (&[0, 0, 4, 2, 0, 2, 12], "never sent"),
        (&[0, 0, 4, 2, 0, 2, 5, 0], "never sent"),
        (&[0, 0, 4, 2, 0, 3, 4, 1, 9], "Children"),
        (&[0, 0, 4, 2, 0, 2, 0], "cycle"),
    ];
    for (rest, cause) in cases {
        let mut victim = Victim::new(|_| {});
        victim.frame(&[&[1, 9, 0], rest].concat());
        victim.assert_ended(cause);
    }
}

#[test]
fn what_comes_early_is_kept_only_within_the_limits() {
    let mut victim = Victim::new(|limits| {
        (limits.max_held_bytes, limits.max_unacknowledged_bytes) = (1000, 2000)
    });
    let value = [&[5, 0, LABEL | MARK, 0, 101, 0, 100][..], &[b'x'; 100]].concat();
    assert_eq!((0..50).filter(|_| victim.chunk(VALUES, &value)).count(), 6);
    let piece = |offset: u8| [&[offset][..], &[0; 936]].concat();
    assert_eq!((70..120).filter(|&offset| victim.chunk(STREAM, &piece(offset))).count(), 4);
    assert_eq!(victim.label(), "abcdefg");
}

#[test]
fn a_client_that_acknowledges_what_was_never_sent_is_dropped() {
    for ack in
        [&[99][..], &[0, 99, 1], &[0, 0, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x7F]]
    {
        let mut session = Session::new(1);
        let header = session.players[0].up[0].bytes[..5].to_vec();
        session.net().receive(FIRST, &[&header[..], ack].concat());
        session.run(1);
        assert!(session.server.endings()[0].to_string().contains("never sent"));
    }
}
