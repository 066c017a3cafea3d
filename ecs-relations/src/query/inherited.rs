//! Data that an entity has itself, or takes from its nearest ancestor.

use alloc::vec::Vec;
use core::marker::PhantomData;

use ecs_core::__private::Shared;
use ecs_core::Entity;
use ecs_core::ext::{EntityData, Lookup};
use ecs_core::query::ReadOnlyData;
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use spin::mutex::SpinMutex;

use crate::link::{EntityLink, LinkField};

/// Most hierarchies are shallow, and this many steps need no memory.
const PLAIN_STEPS: usize = 8;

/// For each entity that a long search of one query has passed, where its data is.
#[derive(Default)]
pub struct Sources(SpinMutex<HashMap<Entity, Option<Entity>>>);

/// What [`Inherited`](super::Inherited) derives.
pub struct Nearest<L, D>(PhantomData<(L, D)>);

impl<L: EntityLink, D: ReadOnlyData> EntityData for Nearest<L, D> {
    type Own = Entity;
    type Other = (D, (&'static L, Shared<Sources>));
    type Item<'a> = D::Ref<'a>;

    #[inline]
    fn fetch<'a>(mut entity: Entity, others: Lookup<'_, 'a, Self::Other>) -> Option<D::Ref<'a>> {
        let (data, rest) = others.split();
        let (links, sources) = rest.split();
        let parent = |child| links.get(child)?.field().view().only();
        for _ in 0..PLAIN_STEPS {
            if let Some(found) = data.get(entity) {
                return Some(found);
            }
            entity = parent(entity)?;
        }
        data.get(
            sources.get(entity)?.search(entity, &parent, &|entity| data.get(entity).is_some())?,
        )
    }
}

impl Sources {
    /// The first entity from `start` up that has the data. No entity is passed twice in all searches together.
    fn search(
        &self,
        start: Entity,
        parent: &dyn Fn(Entity) -> Option<Entity>,
        has_data: &dyn Fn(Entity) -> bool,
    ) -> Option<Entity> {
        let (mut known, mut passed, mut next) = (self.0.lock(), Vec::new(), Some(start));
        let source = loop {
            let Some(entity) = next else { break None };
            match known.entry(entity) {
                // On a cycle this is the `None` of this very search, which is right: none of it had the data.
                Entry::Occupied(entry) => break *entry.get(),
                Entry::Vacant(_) if has_data(entity) => break Some(entity),
                Entry::Vacant(entry) => _ = entry.insert(None),
            }
            passed.push(entity);
            next = parent(entity);
        };
        known.extend(passed.into_iter().map(|entity| (entity, source)));
        source
    }
}
