//! Which job each request starts.

use ecs_core::reflect::Reflectable;

use crate::edits;
use crate::game::Game;
use crate::job::{Job, done};
use crate::request::{Look, Outcome, Request};
use crate::views::{differences, entity, journal, rows, storage, systems, world};

pub(crate) fn start<S: Reflectable>(
    game: &mut Game<'_, '_, S>,
    request: Request,
) -> Outcome<Job<S>> {
    let look = match request {
        Request::Look(look) => look,
        Request::Edit(edit) => return edits::apply(game, edit).map(done),
    };
    Ok(match look {
        Look::Status {} => world::status(game),
        Look::Types {} => world::types(game),
        Look::Search { query, from, spent, columns, rows } => {
            rows::search(game, (&query, spent), (from, rows), &columns)?
        }
        Look::Links { entity, link, from, columns, rows } => {
            rows::links(game, (entity, &link), (from, rows), &columns)?
        }
        Look::Entity { entity } => entity::components(game, entity),
        Look::Matches { entity } => entity::matches(game, entity)?,
        Look::Journal { entity, change } => journal::latest(game, entity, change),
        Look::Sample { component } => entity::sample(game, &component)?,
        Look::Systems {} => systems::all(game)?,
        Look::Resources {} => world::resources(game),
        Look::Events {} => world::events(game),
        Look::Storage {} => storage::all(game)?,
        #[cfg(feature = "net")]
        Look::Connections { entity } => crate::views::connections::all(game, entity),
        Look::Differences { frame, from } => differences::from(game, frame, from)?,
    })
}
