//! The connections of `ecs-net`, and why each does or does not receive an entity.

use ecs_core::Entity;
use ecs_core::reflect::Reflectable;
use ecs_net::{Client, ConnectionId, Relevancy, Server, Timing};
use serde::Serialize;

use crate::game::Game;
use crate::job::{Job, each};

#[derive(Serialize)]
struct Verdict {
    is_relevant: bool,
    is_sent: bool,
    reason: String,
}

#[derive(Default, Serialize)]
struct Connection {
    /// Text, since a number in JavaScript has only 53 bits.
    id: String,
    /// The round trip and the jitter in ticks, and the loss.
    timing: Option<[f32; 3]>,
    bytes_received: u64,
    bytes_sent: u64,
    bytes_resent: u64,
    rate: usize,
    ghosts: usize,
    backlog: usize,
    missed_inputs: u64,
    verdict: Option<Verdict>,
}

#[derive(Serialize)]
struct Connections {
    clients: Vec<Connection>,
    /// In a client's world.
    server: Option<Connection>,
}

fn figures(timing: Timing) -> [f32; 3] {
    [timing.round_trip, timing.jitter, timing.loss]
}

fn client<S: Reflectable>(
    game: &Game<'_, '_, S>,
    id: ConnectionId,
    about: Option<Entity>,
) -> Option<Connection> {
    let (server, relevancy) =
        (game.contents().resource::<Server>()?, game.contents().resource::<Relevancy>()?);
    let statistics = server.statistics(id)?;
    let verdict = about.map(|entity| {
        let relevance = server.relevancy_reason(relevancy, id, entity);
        Verdict {
            is_relevant: relevance.is_relevant(),
            is_sent: server.has_sent(id, entity),
            reason: relevance.to_string(),
        }
    });
    Some(Connection {
        id: id.0.to_string(),
        timing: server.timing(id).map(figures),
        bytes_received: statistics.bytes_received,
        bytes_sent: statistics.bytes_sent,
        bytes_resent: statistics.bytes_resent,
        rate: statistics.rate,
        ghosts: statistics.ghosts,
        backlog: statistics.backlog,
        missed_inputs: statistics.missed_inputs,
        verdict,
    })
}

pub(crate) fn all<S: Reflectable>(game: &Game<'_, '_, S>, about: Option<Entity>) -> Job<S> {
    let server = game.contents().resource::<Client>().and_then(|client| {
        Some(Connection {
            id: client.connection()?.0.to_string(),
            timing: client.timing().map(figures),
            bytes_received: client.bytes_received(),
            ..Connection::default()
        })
    });
    let ids = game.contents().resource::<Server>().into_iter().flat_map(Server::connections);
    each(
        ids.take(crate::job::MAX_ROWS).collect(),
        move |game, id| client(game, id, about),
        |clients| Connections { clients, server },
    )
}
