//! The world as a whole: its state, its types, its resources and its events.

use ecs_core::Entity;
use ecs_core::inspect::{WorldInspect, short_name};
use ecs_core::reflect::{Reflectable, Role, TypeRef, WorldReflect};
use serde::Serialize;

use super::entity::stored;
use crate::game::Game;
use crate::job::{Job, done, each};
use crate::shown::label;

#[derive(Serialize)]
struct Status {
    world: String,
    entities: usize,
    frame: u64,
    is_paused: bool,
    /// The first and last frame of the history, if the game keeps one.
    reach: Option<[u64; 2]>,
    allows_edits: bool,
    has_connections: bool,
}

pub(crate) fn status<S: Reflectable>(game: &Game<'_, '_, S>) -> Job<S> {
    done(Status {
        world: short_name(std::any::type_name::<S>()).to_string(),
        entities: game.world.len(),
        frame: game.clock.frame,
        is_paused: game.clock.is_paused,
        reach: game.clock.reach(),
        allows_edits: game.allows_edits,
        has_connections: cfg_select! {
            feature = "net" => game.contents().resource::<ecs_net::Server>().is_some(),
            _ => false,
        },
    })
}

#[derive(Serialize)]
struct Link {
    opposite: Option<&'static str>,
    is_list: bool,
    is_first: bool,
    is_acyclic: bool,
    on_delete: String,
}

#[derive(Serialize)]
struct Type {
    name: &'static str,
    role: String,
    size: usize,
    is_tracked: bool,
    is_packed: bool,
    is_deserializable: bool,
    is_patchable: bool,
    link: Option<Link>,
}

pub(crate) fn types<S: Reflectable>(game: &Game<'_, '_, S>) -> Job<S> {
    let describe = |game: &Game<'_, '_, S>, it: TypeRef<S>| {
        Some(Type {
            name: it.name(),
            role: format!("{:?}", it.role()),
            size: it.size(),
            is_tracked: it.is_tracked(),
            is_packed: it.is_packed(),
            is_deserializable: it.is_deserializable(),
            is_patchable: it.is_patchable(),
            link: game.catalog.link(it).map(|link| Link {
                opposite: link.opposite.map(TypeRef::name),
                is_list: link.is_list,
                is_first: link.is_first,
                is_acyclic: link.is_acyclic,
                on_delete: format!("{:?}", link.on_delete),
            }),
        })
    };
    each(game.world.types().collect(), describe, |all| all)
}

pub(crate) fn resources<S: Reflectable>(game: &Game<'_, '_, S>) -> Job<S> {
    let all = game.world.types().filter(|it| it.role() == Role::Resource);
    each(all.collect(), |game, it| stored(game, Entity::DANGLING, it), |all| all)
}

#[derive(Serialize)]
struct Log {
    name: &'static str,
    is_removals: bool,
    sent: u64,
    kept: u64,
    readers: Vec<(String, u64)>,
}

pub(crate) fn events<S: Reflectable>(game: &Game<'_, '_, S>) -> Job<S> {
    let describe = |game: &Game<'_, '_, S>, it: TypeRef<S>| {
        let log = game.world.log_info(it)?;
        let readers = log.readers.iter().map(|(name, unread)| (label::<S>(name), *unread));
        let is_removals = it.role() == Role::Component;
        Some(Log {
            name: it.name(),
            is_removals,
            sent: log.sent,
            kept: log.kept,
            readers: readers.collect(),
        })
    };
    each(game.world.types().collect(), describe, |all| all)
}
