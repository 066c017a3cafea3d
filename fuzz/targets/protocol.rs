//! Packets into a server or a client, at any stage of a connection, beside an honest client.

#![no_main]

#[allow(dead_code)]
#[path = "../../ecs-net/tests/net/game.rs"]
mod game;
#[allow(dead_code)]
#[path = "../../ecs-net/tests/net/link.rs"]
mod link;
mod steps;

use ecs_net::Channel;
use ecs_net::prelude::*;
use game::*;
use link::{FIRST, Session, Side};

const SUBJECT: ConnectionId = ConnectionId(9);
/// The type of a client's packets, and of the server's chunks, that carry the stream of frames.
const STREAM: u8 = 0;
/// The type of the server's packets, which are made of chunks.
const DATA: u8 = 1;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&start, input)) = input.split_first() else { return };
    let mut rig = Rig::new(start & 1 == 0);
    // No ticks leave the handshake undone. After a few, batches, values and messages are on their way.
    (0..start >> 1 & 3).for_each(|turn| rig.tick(turn, &[]));
    for (kind, bytes) in steps::read(input) {
        match (kind % 6, kind / 6) {
            (0, _) => rig.inject(bytes),
            (1, packet_type) => rig.inject(&[&[packet_type % 5], &rig.id[..], bytes].concat()),
            (2, _) => rig.extend_stream(bytes),
            (3, _) => rig.extend_stream(&[&leb128(bytes.len()), bytes].concat()),
            (4, chunk_type) => rig.send_chunk(chunk_type % 4, bytes),
            (_, turn) => rig.tick(turn, bytes),
        }
    }
    rig.tick(0, &[]);
    // This fails unless the honest client is still connected, and mirrors the server.
    rig.session.settle();
    assert_eq!(rig.client.world.get::<Count>(rig.own).map(|count| count.0), Some(77));
});

fn leb128(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

fn take_number(bytes: &mut &[u8]) -> usize {
    let len = bytes.iter().take_while(|&&byte| byte >= 0x80).count() + 1;
    let digits = bytes.split_off(..len).unwrap().iter().rev();
    digits.fold(0, |number, &byte| number << 7 | usize::from(byte & 0x7F))
}

/// How far the stream reaches in the rest of a genuine `DATA` packet.
fn stream_end(mut bytes: &[u8]) -> usize {
    let (_number, _tick, mut end) = (take_number(&mut bytes), take_number(&mut bytes), 0);
    while let Some(&[low, high]) = bytes.split_off(..2) {
        let header = u16::from_le_bytes([low, high]);
        let mut body = bytes.split_off(..usize::from(header >> 4)).unwrap();
        if header & 0xF == STREAM.into() {
            end = end.max(take_number(&mut body) + body.len());
        }
    }
    end
}

/// A server with one honest client, and a second connection, one direction of which the input controls.
struct Rig {
    session: Session,
    client: Side,
    /// An entity of that client's own, which nothing may change.
    own: Entity,
    ghosts: Vec<Entity>,
    is_upwards: bool,
    /// The session number in that connection's packets.
    id: [u8; 4],
    /// How much of the controlled direction's stream has been sent.
    offset: usize,
    /// Whether the stream has bytes that its true sender knows nothing of.
    is_forged: bool,
    forged_tick: usize,
    greeting: Vec<ecs_net::Packet>,
}

impl Rig {
    fn new(is_upwards: bool) -> Self {
        let mut session = Session::new(1);
        let mut client = Side::new(builder(), ClientPlugin::new(protocol()));
        let own = client.world.spawn(Count(77));
        client.world.resource_mut::<Client>().connect();
        session.net().connect(SUBJECT);
        let greeting = client.world.resource_mut::<Client>().take_packets();
        let id = greeting[0].bytes[1..5].try_into().unwrap();
        let ghosts = [SUBJECT, SUBJECT, FIRST]
            .map(|owner| {
                session.world().spawn((
                    Ghost,
                    GhostOwner(owner),
                    Count(0),
                    Secret(1),
                    Pose([0.0; 10]),
                ))
            })
            .into();
        Self {
            session,
            client,
            own,
            ghosts,
            is_upwards,
            id,
            offset: 0,
            is_forged: false,
            forged_tick: 0,
            greeting,
        }
    }

    fn inject(&mut self, packet: &[u8]) {
        match self.is_upwards {
            true => self.session.net().receive(SUBJECT, packet),
            false => self.client.world.resource_mut::<Client>().receive(packet),
        }
    }

    fn extend_stream(&mut self, bytes: &[u8]) {
        self.is_forged = true;
        self.send_stream(bytes);
    }

    fn send_stream(&mut self, bytes: &[u8]) {
        let piece = [&leb128(self.offset), bytes].concat();
        match self.is_upwards {
            true => self.inject(&[&[STREAM], &self.id[..], &piece].concat()),
            false => self.send_chunk(STREAM, &piece),
        }
        self.offset += bytes.len();
    }

    /// Sends a packet of one chunk, from a tick that is newer than any so far.
    fn send_chunk(&mut self, kind: u8, body: &[u8]) {
        self.forged_tick = self.forged_tick.max(self.session.net().tick() as usize) + 1;
        let header = ((body.len() as u16) << 4 | u16::from(kind)).to_le_bytes();
        self.inject(
            &[&[DATA], &self.id[..], &[0], &leb128(self.forged_tick), &header, body].concat(),
        );
    }

    /// Passes on a genuine packet in the controlled direction. `patch` is pairs of a position, counted from
    /// the packet's end, and a value.
    fn tamper(&mut self, mut packet: Vec<u8>, patch: &[u8]) {
        let is_stream = packet[0] == STREAM;
        if packet[0] == DATA {
            self.offset = self.offset.max(stream_end(&packet[5..]));
        }
        let offset_len = packet[5..].iter().take_while(|&&byte| byte >= 0x80).count() + 1;
        let mut body = packet.split_off(if is_stream { 5 + offset_len } else { 5 });
        for &[at, value] in patch.as_chunks().0 {
            body.iter_mut().nth_back(at.into()).into_iter().for_each(|byte| *byte = value);
        }
        match is_stream {
            true => self.send_stream(&body),
            false => self.inject(&[packet, body].concat()),
        }
    }

    /// Changes the server's world, and has each side send a message.
    fn play(&mut self, turn: u8) {
        let pick = |by: usize| self.ghosts[(usize::from(turn) / by) % self.ghosts.len()];
        let (a, b, world) = (pick(1), pick(3), self.session.world());
        let new = world.spawn((Ghost, Aim(a), Plan::Visit(vec![Step { to: Some(b) }])));
        self.ghosts.push(new);
        _ = match turn % 4 {
            0 => world.insert(new, (Parent(a), Friends([a].into()), Follows(b, 1))).is_ok(),
            1 => world.insert(new, (Mentor(a), Previous(b), Owners([a].into()))).is_ok(),
            2 => world.insert(a, (Spouse(new), Watches([new].into()), Label("a".into()))).is_ok(),
            _ => world.despawn(a),
        };
        world.query_mut::<&mut Count>().for_each(|mut count| count.0 += 1);
        world.query_mut::<&mut Pose>().for_each(|mut pose| pose.0[usize::from(turn) % 10] += 1.0);
        *world.resource_mut() = Weather(turn.into(), Some(b));
        self.session.net().broadcast(Shout(a, "hello".into())).unwrap();
        self.session.net().broadcast_unreliable(Shout(b, "hi".into())).unwrap();
        let replica = self.client.world.entities().last().unwrap();
        let client = self.client.world.resource_mut::<Client>();
        _ = client.send(Order(replica, "go".into()));
        _ = client.send_unreliable(Order(replica, "on".into()));
        client.set_heartbeat(turn % 8 == 7);
    }

    fn tick(&mut self, turn: u8, patch: &[u8]) {
        self.play(turn);
        let mut upwards = std::mem::take(&mut self.greeting);
        upwards.extend(self.client.world.resource_mut::<Client>().take_packets());
        for packet in upwards {
            match self.is_upwards {
                true => self.tamper(packet.bytes, patch),
                // The server would hang up on an acknowledgement of what it never sent.
                false if self.is_forged && packet.channel == Channel::Unreliable => {}
                false => self.session.net().receive(SUBJECT, &packet.bytes),
            }
        }
        self.session.run(1);
        for packet in self.session.net().take_packets(SUBJECT) {
            match self.is_upwards {
                true => self.client.world.resource_mut::<Client>().receive(&packet.bytes),
                false => self.tamper(packet.bytes, patch),
            }
        }
        self.client.run().into_result().unwrap();
        self.client.world.check_relations().unwrap();
    }
}
