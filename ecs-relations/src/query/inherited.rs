//! Data that an entity has itself, or takes from its nearest ancestor.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::marker::PhantomData;

use ecs_core::__private::Shared;
use ecs_core::Entity;
use ecs_core::ext::{EntityData, Lookup};
use ecs_core::query::ReadOnlyData;
use spin::mutex::SpinMutex;

use crate::link::{EntityLink, LinkField};

/// Most hierarchies are shallow, and this many steps need no memory.
const PLAIN_STEPS: usize = 8;

const CHUNK: usize = 256;

/// By entity index: once a search has passed the entity, which one has its data, if any has.
#[derive(Default)]
struct Known(Vec<Option<Box<[Option<Option<Entity>>; CHUNK]>>>);

impl Known {
    fn of(&mut self, entity: Entity) -> &mut Option<Option<Entity>> {
        let (chunk, at) = (entity.index() as usize / CHUNK, entity.index() as usize % CHUNK);
        self.0.resize(self.0.len().max(chunk + 1), None);
        &mut self.0[chunk].get_or_insert_with(|| Box::new([None; CHUNK]))[at]
    }
}

/// What the long searches of one query have found, and the entities that the running one has passed.
#[derive(Default)]
pub struct Sources(SpinMutex<(Known, Vec<Entity>)>);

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
        let (known, passed) = &mut *self.0.lock();
        let mut entity = start;
        let source = loop {
            if has_data(entity) {
                break Some(entity);
            }
            // From here on the entity is alive, so its index stands for it.
            let Some(next) = parent(entity) else { break None };
            match known.of(entity) {
                // On a cycle this is the `None` of this very search, which is right: none of it had the data.
                Some(source) => break *source,
                unknown => *unknown = Some(None),
            }
            passed.push(core::mem::replace(&mut entity, next));
        };
        passed.drain(..).for_each(|entity| *known.of(entity) = Some(source));
        source
    }
}
