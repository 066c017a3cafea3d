//! One entity: its components and links, and the systems that match it.

use ecs_core::Entity;
use ecs_core::reflect::{Reflectable, Role, TypeRef, WorldReflect};
use ecs_relations::reflect::ReflectLinks;
use serde::Serialize;

use crate::game::{Brief, Game};
use crate::job::{Job, done, each};
use crate::request::Outcome;
use crate::shown::{Form, Line, label, or_reason};

/// How many fields and items of one value a form has.
pub(super) const FORM_PARTS: usize = 400;
const SHOWN_LINKS: usize = 12;

/// A component or a resource.
#[derive(Serialize)]
pub(super) struct Stored {
    name: &'static str,
    value: Form,
    /// For a link: how many targets it has, and the first of them.
    links: Option<(usize, Vec<Brief>)>,
}

pub(super) fn stored<S: Reflectable>(
    game: &Game<'_, '_, S>,
    entity: Entity,
    of: TypeRef<S>,
) -> Option<Stored> {
    let value = Form(or_reason(game.contents().preview(entity, of, FORM_PARTS)?));
    let page =
        game.catalog.link(of).and_then(|_| game.world.link_chunk(entity, of, 0, SHOWN_LINKS).ok());
    let links =
        page.map(|page| (page.total, page.targets.into_iter().map(|it| game.brief(it)).collect()));
    Some(Stored { name: of.name(), value, links })
}

pub(crate) fn components<S: Reflectable>(game: &Game<'_, '_, S>, id: Entity) -> Job<S> {
    #[derive(Serialize)]
    struct Details {
        entity: Brief,
        components: Vec<Stored>,
    }

    let entity = game.brief(id);
    each(
        game.types_of(id).collect(),
        move |game, it| stored(game, id, it),
        |components| Details { entity, components },
    )
}

pub(crate) fn matches<S: Reflectable>(
    game: &mut Game<'_, '_, S>,
    entity: Entity,
) -> Outcome<Job<S>> {
    #[derive(Serialize)]
    struct Verdict {
        system: String,
        is_on: bool,
        /// Each with why the entity does not match it.
        queries: Vec<(String, Option<String>)>,
    }

    let mut systems = game.systems()?;
    systems.retain(|(_, system)| !system.queries.is_empty());
    let verdict = move |game: &Game<'_, '_, S>,
                        (_, system): (_, ecs_core::inspect::SystemInfo<S>)| {
        let queries = system.queries.iter().map(|query| {
            let mismatch = query.why_not(game.world, entity);
            (label::<S>(query.name()), mismatch.map(|it| it.to_string()))
        });
        Some(Verdict {
            system: label::<S>(system.name),
            is_on: system.is_on,
            queries: queries.collect(),
        })
    };
    Ok(each(systems, verdict, |all| all))
}

pub(crate) fn sample<S: Reflectable>(game: &Game<'_, '_, S>, component: &str) -> Outcome<Job<S>> {
    let (component, contents) =
        (game.world.find_type(Role::Component, component)?, game.contents());
    let words = (0..contents.pages()).map(|page| (page as u32, contents.present(page, component)));
    let first = words.into_iter().find(|&(_, word)| word != 0);
    let holder =
        first.and_then(|(page, word)| contents.entity_at(page * 64 + word.trailing_zeros()));
    let value = holder.and_then(|holder| contents.preview(holder, component, FORM_PARTS)?.ok());
    Ok(done(value.map(Line)))
}
