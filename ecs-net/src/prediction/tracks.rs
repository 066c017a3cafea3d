//! The recent values of one interpolated type. A server keeps them just as its clients do, so that both come to the
//! same blend.

use std::any::Any;
use std::collections::VecDeque;

use ecs_core::Entity;
use hashbrown::HashMap;

use super::Blend;

/// A correction of which less than this share is left is over.
const NEGLIGIBLE: f32 = 1.0 / 1024.0;

/// The moment at which a client draws.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moment {
    /// For ghosts that are not predicted.
    pub(crate) tick: f64,
    /// For those that are: how far from the last tick but one to the last.
    pub(crate) overstep: f32,
}

/// What was drawn before a correction, what replaced it, and the share of their difference that is still shown.
struct Correction<T> {
    from: T,
    to: T,
    share: f32,
}

pub(super) struct Track<T> {
    pub(super) entity: Entity,
    /// Oldest first. `None` says that from then on there is no value.
    samples: VecDeque<(u64, Option<T>)>,
    /// While it is predicted: its values in the last two ticks, if it has any.
    steps: Option<Option<[T; 2]>>,
    /// It has been drawn, so it must not wait unseen for the drawn time to reach its first sample.
    was_predicted: bool,
    correction: Option<Correction<T>>,
}

impl<T: Clone> Track<T> {
    /// The server's value at a moment between two ticks, or its last.
    pub(super) fn at(&self, tick: f64, blend: &Blend<T>) -> Option<T> {
        let next = self.samples.partition_point(|&(sampled, _)| sampled as f64 <= tick);
        let (start, from) = &self.samples[next.checked_sub(1)?];
        let from = from.as_ref()?;
        Some(match self.samples.get(next) {
            Some((end, Some(to))) => {
                blend.between(from, to, ((tick - *start as f64) / (end - start) as f64) as f32)
            }
            _ => from.clone(),
        })
    }

    fn unsmoothed(&self, moment: Moment, blend: &Blend<T>) -> Option<T> {
        match &self.steps {
            Some(steps) => {
                steps.as_ref().map(|[from, to]| blend.between(from, to, moment.overstep))
            }
            None => {
                let first = self.samples.front().filter(|_| self.was_predicted);
                self.at(first.map_or(moment.tick, |first| moment.tick.max(first.0 as f64)), blend)
            }
        }
    }

    pub(super) fn drawn(&self, moment: Moment, blend: &Blend<T>) -> Option<T> {
        let value = self.unsmoothed(moment, blend)?;
        Some(match (&self.correction, blend.offset) {
            (Some(Correction { from, to, share }), Some(offset)) => {
                offset(&value, from, to, *share)
            }
            _ => value,
        })
    }
}

pub(super) struct Tracks<T> {
    pub(super) blend: Blend<T>,
    /// The fewest ticks from one of the server's values to the next.
    interval: u64,
    /// Their order follows from what has happened, and not from a hash.
    pub(super) all: Vec<Track<T>>,
    positions: HashMap<Entity, usize>,
    /// Of the moments before this tick, none is asked for any more.
    horizon: u64,
    /// The entities that have lost their value, with the ticks of that.
    endings: VecDeque<(u64, Entity)>,
    /// Those that have a correction.
    corrected: Vec<Entity>,
    /// What was drawn of the entities that may be about to get one.
    before: Vec<(Entity, T)>,
}

impl<T: Clone> Tracks<T> {
    pub(super) fn new(blend: Blend<T>, interval: u64) -> Self {
        Self {
            blend,
            interval,
            all: Vec::new(),
            positions: HashMap::new(),
            horizon: 0,
            endings: VecDeque::new(),
            corrected: Vec::new(),
            before: Vec::new(),
        }
    }

    pub(super) fn get(&self, entity: Entity) -> Option<&Track<T>> {
        Some(&self.all[*self.positions.get(&entity)?])
    }

    fn get_or_add(&mut self, entity: Entity) -> &mut Track<T> {
        let at = *self.positions.entry(entity).or_insert(self.all.len());
        if at == self.all.len() {
            self.all.push(Track {
                entity,
                samples: VecDeque::new(),
                steps: None,
                was_predicted: false,
                correction: None,
            });
        }
        &mut self.all[at]
    }

    /// Adds the server's value of `tick`. `may_be_lost` tells the ticks of which something may not have arrived.
    pub(super) fn sample(
        &mut self,
        (entity, tick): (Entity, u64),
        value: Option<T>,
        may_be_lost: &dyn Fn(u64) -> bool,
    ) {
        if value.is_none() && !self.positions.contains_key(&entity) {
            return;
        }
        self.endings.extend(value.is_none().then_some((tick, entity)));
        let (interval, horizon) = (self.interval, self.horizon);
        let samples = &mut self.get_or_add(entity).samples;
        // A batch can be late, and so take away a component of which newer values are here.
        while samples.pop_back_if(|(last, _)| *last >= tick).is_some() {}
        if let Some(&(last, ref rested @ Some(_))) = samples.back()
            && value.is_some()
            && !(last + interval..tick)
                .step_by(interval as usize)
                .take(MAX_SAMPLES)
                .all(may_be_lost)
        {
            // The server had a chance to send a change, and sent none. So the move began only in this tick.
            samples.push_back((tick - 1, rested.clone()));
        }
        samples.push_back((tick, value));
        while samples.get(1).is_some_and(|&(next, _)| next <= horizon)
            || samples.len() > MAX_SAMPLES
        {
            samples.pop_front();
        }
    }

    /// Adds the value of a predicted entity after one more tick.
    pub(super) fn step(&mut self, entity: Entity, value: Option<T>) {
        if value.is_some() || self.positions.contains_key(&entity) {
            let track = self.get_or_add(entity);
            let last = track.steps.take().flatten().map(|[_, last]| last);
            track.steps = Some(value.map(|value| [last.unwrap_or_else(|| value.clone()), value]));
        }
    }
}

/// The most that a track keeps, as when a client's clock is not advanced.
const MAX_SAMPLES: usize = 256;

/// The [`Tracks`] of any type.
pub(crate) trait AnyTracks: Any + Send + Sync {
    /// Has an entity drawn from its samples again.
    fn stop_predicting(&mut self, entity: Entity);
    /// Says that an entity has no value from `tick` on.
    fn end(&mut self, entity: Entity, tick: u64);
    fn forget(&mut self, entity: Entity);
    /// Forgets what only moments before `drawn` would need, or before `seen` if the type is compensated.
    fn expire(&mut self, drawn: u64, seen: u64);
    /// Notes what is drawn of an entity whose prediction is about to change.
    fn begin_correction(&mut self, entity: Entity, moment: Moment);
    /// Gives those entities the offsets that keep them where they were drawn.
    fn end_corrections(&mut self, moment: Moment);
    /// Leaves `share` of each offset.
    fn decay(&mut self, share: f32);
    /// Forgets all but the latest values, which then count as having always been so.
    fn forget_past(&mut self);
    fn clear(&mut self);
}

impl<T: Clone + Send + Sync + 'static> AnyTracks for Tracks<T> {
    fn stop_predicting(&mut self, entity: Entity) {
        if let Some(&at) = self.positions.get(&entity) {
            (self.all[at].steps, self.all[at].was_predicted) = (None, true);
            if self.all[at].samples.back().is_none_or(|(_, value)| value.is_none()) {
                self.forget(entity);
            }
        }
    }

    fn end(&mut self, entity: Entity, tick: u64) {
        self.sample((entity, tick), None, &|_| false);
    }

    fn forget(&mut self, entity: Entity) {
        if let Some(at) = self.positions.remove(&entity) {
            self.all.swap_remove(at);
            self.positions.extend(self.all.get(at).map(|moved| (moved.entity, at)));
        }
    }

    fn expire(&mut self, drawn: u64, seen: u64) {
        self.horizon = if self.blend.is_compensated { drawn.min(seen) } else { drawn };
        while let Some((tick, entity)) =
            self.endings.pop_front_if(|(tick, _)| *tick <= self.horizon)
        {
            let is_over = |track: &Track<T>| {
                track.steps.is_none()
                    && matches!(track.samples.back(), Some(&(last, None)) if last == tick)
            };
            if self.get(entity).is_some_and(is_over) {
                self.forget(entity);
            }
        }
    }

    fn begin_correction(&mut self, entity: Entity, moment: Moment) {
        let track = self.get(entity).filter(|_| self.blend.offset.is_some());
        let drawn = track.and_then(|track| track.drawn(moment, &self.blend));
        self.before.extend(drawn.map(|drawn| (entity, drawn)));
    }

    fn end_corrections(&mut self, moment: Moment) {
        for (entity, from) in self.before.drain(..) {
            let Some(&at) = self.positions.get(&entity) else { continue };
            let track = &mut self.all[at];
            let to = track.unsmoothed(moment, &self.blend);
            let to = to.filter(|to| !self.blend.is_teleport(&from, to));
            let correction = to.map(|to| Correction { from, to, share: 1.0 });
            if std::mem::replace(&mut track.correction, correction).is_none() {
                self.corrected.push(entity);
            }
        }
    }

    fn decay(&mut self, share: f32) {
        self.corrected.sort_unstable();
        self.corrected.dedup();
        self.corrected.retain(|entity| {
            let Some(&at) = self.positions.get(entity) else { return false };
            let correction = &mut self.all[at].correction;
            correction.take_if(|correction| {
                correction.share *= share;
                correction.share < NEGLIGIBLE
            });
            correction.is_some()
        });
    }

    fn forget_past(&mut self) {
        let tracks = std::mem::take(&mut self.all);
        self.clear();
        for mut track in tracks {
            let latest = track.samples.pop_back().and_then(|(_, value)| value);
            self.sample((track.entity, 0), latest, &|_| false);
        }
    }

    fn clear(&mut self) {
        *self = Self::new(self.blend.clone(), self.interval);
    }
}
