//! Which ghosts are in view, on the clock by which they are drawn.

use std::collections::VecDeque;

use ecs_core::prelude::*;
use hashbrown::HashSet;

use super::members::Members;
use crate::prediction::parts::{Ledger, Predictor, Samples};
use crate::prediction::{Appeared, HasNetcode, Vanished};

#[derive(Default)]
pub(super) struct Scene {
    shown: HashSet<Entity>,
    /// The ghosts that are to come into view or to go, each with the tick of that.
    due: VecDeque<(u64, Entity, bool)>,
    /// Those that have come or gone in the running update, some of them both.
    toggled: Vec<(Entity, bool)>,
    /// Those that are no longer predicted, but are still drawn as if they were.
    pub(super) released: Vec<Entity>,
}

impl Scene {
    pub(super) fn schedule(&mut self, entity: Entity, tick: u64, is_shown: bool) {
        self.due.push_back((tick, entity, is_shown));
    }

    pub(super) fn start_predicting<S: HasNetcode>(&mut self, world: &mut World<S>, entity: Entity) {
        world.resource_mut::<Samples>().predictors.insert(entity, (Predictor::Everyone, 0));
        world.resource_mut::<Ledger>().flickering.push(entity);
    }

    pub(super) fn stop_predicting<S: HasNetcode>(&mut self, world: &mut World<S>, entity: Entity) {
        let is_alive = world.is_alive(entity);
        let samples = world.resource_mut::<Samples>();
        samples.predictors.remove(&entity);
        match is_alive {
            true => self.released.push(entity),
            // It was drawn in the present, so it goes at once.
            false => samples.by_type.iter_mut().for_each(|tracks| tracks.forget(entity)),
        }
        world.resource_mut::<Ledger>().flickering.push(entity);
    }

    /// Sends the events of what has come into view or gone by the tick `drawn`.
    pub(super) fn update<S: HasNetcode>(
        &mut self,
        world: &mut World<S>,
        members: &Members,
        drawn: f64,
    ) {
        // A replay hides and reveals many that end up as they were.
        let mut flickering = std::mem::take(&mut world.resource_mut::<Ledger>().flickering);
        for entity in flickering.drain(..) {
            let is_hidden = world.resource::<Ledger>().hidden.contains_key(&entity);
            let hidden = &mut world.resource_mut::<Samples>().hidden;
            _ = if is_hidden { hidden.insert(entity) } else { hidden.remove(&entity) };
            self.show(entity, !is_hidden && world.is_alive(entity));
        }
        world.resource_mut::<Ledger>().flickering = flickering;
        while let Some((_, entity, is_shown)) = self.due.pop_front_if(|due| due.0 as f64 <= drawn) {
            let hidden = &mut world.resource_mut::<Samples>().hidden;
            if !is_shown {
                hidden.remove(&entity);
            }
            if !hidden.contains(&entity) && members.row_of(entity).is_none() {
                self.show(entity, is_shown);
            }
        }
        // An entity's changes alternate, so an even number of them is no news.
        self.toggled.sort_by_key(|&(entity, _)| entity);
        for changes in self.toggled.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() % 2 == 1) {
            match changes[0] {
                (entity, true) => world.send(Appeared { entity }),
                (entity, false) => world.send(Vanished { entity }),
            }
        }
        self.toggled.clear();
    }

    fn show(&mut self, entity: Entity, is_shown: bool) {
        let is_new = if is_shown { self.shown.insert(entity) } else { self.shown.remove(&entity) };
        self.toggled.extend(is_new.then_some((entity, is_shown)));
    }

    pub(super) fn clear<S: HasNetcode>(&mut self, world: &mut World<S>) {
        let Samples { by_type, hidden, views, predictors, .. } = world.resource_mut();
        by_type.iter_mut().for_each(|tracks| tracks.clear());
        (*hidden, *views, *predictors) = Default::default();
        let mut shown = Vec::from_iter(std::mem::take(self).shown);
        shown.sort_unstable();
        shown.into_iter().for_each(|entity| world.send(Vanished { entity }));
    }
}
