//! A copy of every link and link component, kept by hooks alone.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use ecs_relations::prelude::*;

use super::naive::Model;
use super::sides::*;

/// A side, a holder, and a target or, for the component itself, `None`.
type Fact = (usize, Entity, Option<Entity>);

#[derive(Clone, Default)]
pub(super) struct Shadow(Arc<Mutex<BTreeSet<Fact>>>);

/// A symmetric link whose ends always agree is announced from one end only.
fn fact(model: &Model, side: usize, holder: Entity, target: Entity) -> Fact {
    let rules = model.sides[side];
    match rules.opposite == Some(side) && rules.strategy != OnDelete::Nothing {
        true => (side, holder.min(target), Some(holder.max(target))),
        false => (side, holder, Some(target)),
    }
}

impl Shadow {
    fn set(&self, fact: Fact, holds: bool) {
        let mut facts = self.0.lock().unwrap();
        assert!(if holds { facts.insert(fact) } else { facts.remove(&fact) }, "{fact:?} twice");
    }

    pub(super) fn watch<T: Sample>(
        &self,
        builder: WorldBuilder<Game>,
        model: &Model,
    ) -> WorldBuilder<Game>
    where
        Game: Stores<T>,
    {
        let link = |holds| {
            let (shadow, model) = (self.clone(), model.clone());
            move |_: &mut Hook<Game>, holder, target| {
                shadow.set(fact(&model, T::SIDE, holder, target), holds)
            }
        };
        let component = |holds| {
            let shadow = self.clone();
            move |hook: &mut Hook<Game>, _: &T| shadow.set((T::SIDE, hook.entity(), None), holds)
        };
        let builder = builder.on_link::<T>(link(true)).on_unlink::<T>(link(false));
        builder.on_insert(component(true)).on_remove(component(false))
    }

    pub(super) fn compare(&self, world: &World<Game>, model: &Model) {
        let mut expected = BTreeSet::new();
        for side in 0..model.sides.len() {
            for holder in world.entities() {
                expected.extend(
                    with_side!(side, <T> world.has::<T>(holder)).then_some((side, holder, None)),
                );
                // Nothing leads a zone to a link that has no back-reference, so hooks do not hear of its parking.
                let targets = model.all_targets(side, holder).into_iter().filter(|target| {
                    model.alive.contains(target)
                        || !(model.is_dead(*target) || model.is_backed(side))
                });
                expected.extend(targets.map(|target| fact(model, side, holder, target)));
            }
        }
        let mut facts = self.0.lock().unwrap();
        // Only a link without a back-reference may outlive its target unannounced.
        facts.retain(|&(side, _, target)| {
            target.is_none_or(|target| !model.is_dead(target)) || model.is_backed(side)
        });
        assert_eq!(*facts, expected);
    }
}
