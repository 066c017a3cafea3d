//! How each component is stored, and where a pack would pay.

use ecs_core::inspect::{SystemQuery, WorldInspect};
use ecs_core::reflect::{Reflectable, TypeRef};
use ecs_core::{Disabled, Prefab};
use serde::Serialize;

use crate::game::Game;
use crate::job::{Job, stepwise};
use crate::request::Outcome;
use crate::shown::label;

/// A loop over fewer entities than this takes about a microsecond however they lie.
const WORTH_PACKING: usize = 1000;
const PAGES_PER_STEP: usize = 1024;

#[derive(Serialize)]
struct Column {
    name: &'static str,
    count: usize,
    bytes: usize,
    pages: usize,
    full_pages: usize,
}

/// A pack that would serve some systems' queries, and how their matches lie without it.
#[derive(Default, Serialize)]
struct Advice {
    call: String,
    types: Vec<&'static str>,
    systems: Vec<String>,
    matches: usize,
    pages: usize,
    full_pages: usize,
}

#[derive(Default, Serialize)]
struct Storage {
    columns: Vec<Column>,
    advice: Vec<Advice>,
}

/// The components that a match has or lacks.
type Conditions<S> = Vec<(TypeRef<S>, bool)>;

/// `None` if no new pack could serve the query.
fn pack_for<S: Reflectable>(
    game: &Game<'_, '_, S>,
    query: &SystemQuery<S>,
) -> Option<(Conditions<S>, Advice)> {
    let mut conditions = query.presence_terms()?;
    conditions.sort_by_key(|it| it.0.name());
    conditions.dedup();
    let (data, tags): (Conditions<S>, Vec<_>) = conditions.iter().partition(|it| it.0.size() > 0);
    let is_free = |&(it, is_required): &(TypeRef<S>, bool)| {
        is_required && !it.is_packed() && game.catalog.link(it).is_none()
    };
    if data.is_empty() || !data.iter().all(is_free) {
        return None;
    }
    let tuple = |parts: &[String]| match parts {
        [only] => only.clone(),
        _ => format!("({})", parts.join(", ")),
    };
    let types = Vec::from_iter(data.iter().map(|it| it.0.name()));
    let filter =
        tags.iter().map(|(tag, has)| format!("{}<{tag}>", if *has { "With" } else { "Without" }));
    let bundle = tuple(&Vec::from_iter(types.iter().map(|&it| it.into())));
    let call = format!(".pack::<{bundle}, {}>()", tuple(&Vec::from_iter(filter)));
    let hiding = [std::any::TypeId::of::<Disabled>(), std::any::TypeId::of::<Prefab>()];
    let hidden = game.catalog.components.iter().filter(|it| hiding.contains(&it.rust_type()));
    conditions.extend(hidden.filter(|&&tag| !tags.contains(&(tag, true))).map(|&tag| (tag, false)));
    Some((conditions, Advice { call, types, ..Advice::default() }))
}

pub(crate) fn all<S: Reflectable>(game: &mut Game<'_, '_, S>) -> Outcome<Job<S>> {
    let (mut components, mut systems) =
        (game.catalog.components.clone().into_iter(), game.systems()?.into_iter());
    let (mut packs, mut page) = (Vec::<(Conditions<S>, Advice)>::new(), 0);
    let step = move |storage: &mut Storage, game: &mut Game<'_, '_, S>| {
        if let Some(component) = components.next() {
            let it = game.world.storage_info(component)?;
            let (count, bytes, pages, full_pages) = (it.count, it.bytes, it.pages, it.full_pages);
            storage.columns.push(Column {
                name: component.name(),
                count,
                bytes,
                pages,
                full_pages,
            });
        } else if let Some((_, system)) = systems.next() {
            for pack in system.queries.iter().filter_map(|query| pack_for(game, query)) {
                let at = packs.iter().position(|known| known.0 == pack.0).unwrap_or(packs.len());
                packs.extend((at == packs.len()).then_some(pack));
                packs[at].1.systems.push(label::<S>(system.name));
            }
        } else if let Some((conditions, advice)) = packs.last_mut() {
            let contents = game.contents();
            for page in page..contents.pages().min(page + PAGES_PER_STEP) {
                let word = |&(it, has): &(_, bool)| {
                    contents.present(page, it) ^ if has { 0 } else { u64::MAX }
                };
                let matches = conditions.iter().map(word).fold(u64::MAX, |all, word| all & word);
                advice.matches += matches.count_ones() as usize;
                advice.pages += usize::from(matches != 0);
                advice.full_pages += usize::from(matches == u64::MAX);
            }
            page = Some(page + PAGES_PER_STEP).filter(|&next| next < contents.pages()).unwrap_or(0);
            // Only a full page is run as one vectorised loop.
            let pays =
                |it: &Advice| it.matches >= WORTH_PACKING && 64 * it.full_pages < it.matches / 2;
            storage.advice.extend(packs.pop_if(|_| page == 0).map(|it| it.1).filter(pays));
        } else {
            storage.advice.sort_by_key(|it| std::cmp::Reverse(it.matches * it.systems.len()));
            return Ok(true);
        }
        Ok(false)
    };
    Ok(stepwise(Storage::default(), step, |storage| storage))
}
