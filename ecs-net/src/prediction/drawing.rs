//! Values between ticks: where a client draws a ghost, and where it saw one when it gave an input.

use std::any::{Any, TypeId, type_name};
use std::collections::BTreeMap;
use std::sync::Arc;

use ecs_core::ext::{CustomParam, ParamItem, WireCodec};
use ecs_core::prelude::*;
use hashbrown::{HashMap, HashSet};

use super::HasNetcode;
use super::tracks::{AnyTracks, Moment, Track, Tracks};
use crate::ConnectionId;
use crate::protocol::{Kind, Typed};
use crate::wire::Outcome;

/// How a type is drawn between two of its values, for [`Prediction::interpolate`](super::Prediction::interpolate).
///
/// ```
/// use ecs_net::prediction::Blend;
///
/// struct Position(f32);
///
/// let blend = Blend::new(|a: &Position, b, share| Position(a.0 + (b.0 - a.0) * share))
///     .teleport_if(|a, b| (a.0 - b.0).abs() > 50.0)
///     .smooth(|at, from, to, share| Position(at.0 + (from.0 - to.0) * share))
///     .compensate();
/// ```
#[must_use = "pass it to `Prediction::interpolate`"]
pub struct Blend<T> {
    mix: fn(&T, &T, f32) -> T,
    teleport: Option<fn(&T, &T) -> bool>,
    pub(super) offset: Option<fn(&T, &T, &T, f32) -> T>,
    pub(super) is_compensated: bool,
}

impl<T> Blend<T> {
    /// `mix` gives the value that is a share, between 0 and 1, of the way from the first to the second.
    pub fn new(mix: fn(&T, &T, f32) -> T) -> Self {
        Self { mix, teleport: None, offset: None, is_compensated: false }
    }

    /// Shows a change at once, neither blended nor smoothed, if `is_jump` returns `true` for the old and the
    /// new value. Test the distance, or keep a count of teleports in the type.
    #[doc(alias = "MaxSmoothingDistance")]
    pub fn teleport_if(self, is_jump: fn(&T, &T) -> bool) -> Self {
        Self { teleport: Some(is_jump), ..self }
    }

    /// Hides the jump of a correction behind an offset that fades. `offset(value, from, to, share)` gives
    /// `value + (from - to) * share`, where a correction has replaced `from` by `to`. Only [`Drawn`] shows it.
    #[doc(alias = "GhostPredictionSmoothing")]
    pub fn smooth(self, offset: fn(&T, &T, &T, f32) -> T) -> Self {
        Self { offset: Some(offset), ..self }
    }

    /// Keeps a history of the type on both sides, for [`Seen`].
    ///
    /// The server then decodes each changed value of the type that it sends, and keeps it for
    /// [`max_compensation`](super::Prediction::max_compensation).
    pub fn compensate(self) -> Self {
        Self { is_compensated: true, ..self }
    }

    pub(super) fn is_teleport(&self, from: &T, to: &T) -> bool {
        self.teleport.is_some_and(|is_jump| is_jump(from, to))
    }

    pub(super) fn between(&self, from: &T, to: &T, share: f32) -> T
    where
        T: Clone,
    {
        match share {
            1.0.. => to.clone(),
            _ if share <= 0.0 || self.is_teleport(from, to) => from.clone(),
            _ => (self.mix)(from, to, share),
        }
    }
}

impl<T> Clone for Blend<T> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<T> std::fmt::Debug for Blend<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Blend")
            .field("is_compensated", &self.is_compensated)
            .finish_non_exhaustive()
    }
}

/// Event, on a client: a ghost is to be drawn from now on. For one that is not predicted, that is when the
/// [drawn tick](super::Timeline::drawn_tick) reaches its spawn. No frame has both this and [`Vanished`] for one entity.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq)]
#[event(transient)]
#[non_exhaustive]
pub struct Appeared {
    /// The replica, or the predicted spawn. One that was short-lived may be dead already, and only be in [`Drawn`].
    pub entity: Entity,
}

/// Event, on a client: a ghost that has [`Appeared`] is to be drawn no more. It appears again if its despawn was only
/// predicted, and wrongly.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq)]
#[event(transient)]
#[non_exhaustive]
pub struct Vanished {
    /// It is dead, unless its despawn is only predicted.
    pub entity: Entity,
}

/// Who sees a ghost in the present.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Predictor {
    Everyone,
    Only(ConnectionId),
}

/// The recent values of the interpolated types, and the moments at which they are looked at.
#[derive(Resource, Default)]
#[resource(no_clone, transient)]
#[doc(hidden)]
pub struct Samples {
    pub(crate) by_type: Vec<Box<dyn AnyTracks>>,
    pub(crate) moment: Moment,
    /// The entities that are not drawn, since their despawn is predicted.
    #[entities(skip)]
    pub(crate) hidden: HashSet<Entity>,
    /// For each client, the moment that it was drawing when it gave the input of this tick.
    pub(crate) views: BTreeMap<ConnectionId, f64>,
    /// Who predicts each ghost that anyone does, and on a server the last tick of that.
    #[entities(skip)]
    pub(crate) predictors: HashMap<Entity, (Predictor, u64)>,
    pub(crate) is_client: bool,
    /// Whether the server has been restored or loaded since the last values were taken.
    pub(crate) is_undone: bool,
}

impl Samples {
    fn find<T: 'static>(&self) -> Option<&Tracks<T>> {
        self.by_type.iter().find_map(|tracks| (&**tracks as &dyn Any).downcast_ref())
    }

    fn find_mut<T: 'static>(&mut self) -> Option<&mut Tracks<T>> {
        self.by_type.iter_mut().find_map(|tracks| (&mut **tracks as &mut dyn Any).downcast_mut())
    }
}

/// Decodes a value of an entity and a tick, and adds it to the tracks. The last two arguments map its ids, and tell
/// the ticks of which something may be lost.
type Sample = dyn Fn(
        &mut dyn AnyTracks,
        (Entity, u64),
        (&WireCodec, &[u8]),
        &dyn Fn(Entity) -> Option<Entity>,
        &dyn Fn(u64) -> bool,
    ) -> Outcome
    + Send
    + Sync;

/// What the plugins do with one interpolated type, which they do not know.
pub(crate) struct Drawing<S: Schema> {
    /// Its position among the protocol's kinds.
    pub(crate) kind: usize,
    pub(crate) is_compensated: bool,
    pub(crate) new_tracks: Box<dyn Fn() -> Box<dyn AnyTracks> + Send + Sync>,
    pub(crate) sample: Box<Sample>,
    /// Notes a predicted entity's value after a tick.
    pub(crate) step: fn(&mut World<S>, Entity),
}

impl<S: HasNetcode> Drawing<S> {
    pub(super) fn new<T: Component + Clone>(blend: Blend<T>, (at, kind): (usize, &Kind<S>)) -> Self
    where
        S: Stores<T>,
    {
        debug_assert_eq!(kind.about.type_id, TypeId::of::<T>());
        let (typed, interval): (Arc<Typed<T>>, _) = (kind.typed(), kind.interval.max(1));
        Self {
            kind: at,
            is_compensated: blend.is_compensated,
            new_tracks: Box::new(move || Box::new(Tracks::new(blend.clone(), interval))),
            sample: Box::new(move |tracks, key, (codec, bytes), map, may_be_lost| {
                let value = (typed.decode)(codec, bytes, map)?;
                if let Some(tracks) = (tracks as &mut dyn Any).downcast_mut::<Tracks<T>>() {
                    tracks.sample(key, Some(value), may_be_lost);
                }
                Ok(())
            }),
            step: |world, entity| {
                let value = world.get::<T>(entity).cloned();
                if let Some(tracks) = world.resource_mut::<Samples>().find_mut() {
                    tracks.step(entity, value);
                }
            },
        }
    }
}

/// System parameter, on a client: the values of an [interpolated](super::Prediction::interpolate) type, as they
/// are to be drawn in this frame. Use it after [`NetGroup::Simulate`](crate::NetGroup::Simulate).
///
/// A predicted ghost is between its last two ticks, with what is left of its corrections. Any other is at the
/// [drawn tick](super::Timeline::drawn_tick), so it has no value until that reaches its spawn, and still has
/// one for a moment after it is dead. Each call blends the values anew.
///
/// ```
/// # use ecs_net::prediction::*;
/// # use ecs_net::prelude::v2::*;
/// # #[derive(Component, Clone)] struct Position([f32; 2]);
/// # fn draw_sprite(_: Entity, _: [f32; 2]) {}
/// fn draw(positions: Drawn<Position>) {
///     for (ghost, position) in positions.iter() {
///         draw_sprite(ghost, position.0);
///     }
/// }
/// ```
///
/// # Panics
///
/// A system that takes it panics if `T` is not interpolated.
pub struct Drawn<'w, T> {
    samples: Res<'w, Samples>,
    marker: std::marker::PhantomData<T>,
}

impl<T: Component + Clone> Drawn<'_, T> {
    /// The value of one entity.
    pub fn get(&self, entity: Entity) -> Option<T> {
        let tracks = self.samples.find::<T>()?;
        self.value(tracks.get(entity)?, tracks)
    }

    /// Every entity that has a value.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, T)> {
        self.samples.find::<T>().into_iter().flat_map(|tracks| {
            tracks.all.iter().filter_map(|track| Some((track.entity, self.value(track, tracks)?)))
        })
    }

    fn value(&self, track: &Track<T>, tracks: &Tracks<T>) -> Option<T> {
        let is_shown = !self.samples.hidden.contains(&track.entity);
        is_shown.then(|| track.drawn(self.samples.moment, &tracks.blend))?
    }
}

impl<T: Component> CustomParam for Drawn<'_, T> {
    type Source = Res<'static, Samples>;
    type Item<'w> = Drawn<'w, T>;

    fn wrap(samples: ParamItem<'_, Self::Source>) -> Self::Item<'_> {
        assert!(
            samples.is_client && samples.find::<T>().is_some(),
            "`Drawn<{}>` needs a client whose `Prediction` has an `interpolate` for that type",
            type_name::<T>()
        );
        Drawn { samples, marker: std::marker::PhantomData }
    }
}

/// System parameter, for lag compensation: the values of a [compensated](Blend::compensate) type, as a player
/// saw them when it gave this tick's input. Server and client give the same answer, so one system of the
/// simulation can judge a shot on both.
///
/// It has the ghosts that some client has, and those that have been despawned since. It lacks those that the
/// player predicts: the player sees them in the present, so read them from the world. A
/// [local](super::Inputs::local_mut) player sees the last tick. A client knows only its own view.
///
/// After a server is restored or loaded, it is empty for one tick, and then reaches back no further than that.
///
/// [`iter`](Self::iter) blends a value for every ghost, so call it when a shot is fired and not in every tick.
///
/// ```
/// # use ecs_net::prediction::*;
/// # use ecs_net::prelude::v2::*;
/// # #[derive(Component, Clone)] struct Position(f32);
/// fn victim(seen: &Seen<Position>, shooter: ConnectionId, aim: f32) -> Option<Entity> {
///     let misses = seen.iter(shooter).map(|(ghost, at)| (ghost, (at.0 - aim).abs()));
///     // The nearest, and not the first: the two sides have different orders.
///     let nearest = misses.min_by(|a, b| a.1.total_cmp(&b.1));
///     nearest.filter(|&(_, miss)| miss < 0.5).map(|(ghost, _)| ghost)
/// }
/// ```
///
/// # Panics
///
/// A system that takes it panics if `T` is not compensated.
#[doc(alias = "PhysicsWorldHistorySingleton")]
pub struct Seen<'w, T> {
    samples: Res<'w, Samples>,
    marker: std::marker::PhantomData<T>,
}

impl<T: Component + Clone> Seen<'_, T> {
    /// The value of one entity, as `player` saw it.
    pub fn get(&self, player: ConnectionId, entity: Entity) -> Option<T> {
        let (tracks, tick) = self.samples.find::<T>().zip(self.tick(player))?;
        self.value((player, tick), tracks.get(entity)?, tracks)
    }

    /// Every entity that had a value. The order is the same in each run, but not on both sides.
    pub fn iter(&self, player: ConnectionId) -> impl Iterator<Item = (Entity, T)> {
        self.samples.find::<T>().zip(self.tick(player)).into_iter().flat_map(
            move |(tracks, tick)| {
                let value = move |track| self.value((player, tick), track, tracks);
                tracks.all.iter().filter_map(move |track| Some((track.entity, value(track)?)))
            },
        )
    }

    /// The moment, between two ticks, that `player` saw. It is never more than
    /// [`max_compensation`](super::Prediction::max_compensation) ago.
    pub fn tick(&self, player: ConnectionId) -> Option<f64> {
        let on_the_server = (!self.samples.is_client).then_some(self.samples.moment.tick);
        self.samples.views.get(&player).copied().or(on_the_server)
    }

    fn value(
        &self,
        (player, tick): (ConnectionId, f64),
        track: &Track<T>,
        tracks: &Tracks<T>,
    ) -> Option<T> {
        match self.samples.predictors.get(&track.entity) {
            _ if self.samples.is_undone => None,
            Some(&(by, _)) if [Predictor::Everyone, Predictor::Only(player)].contains(&by) => None,
            _ => track.at(tick, &tracks.blend),
        }
    }
}

impl<T: Component> CustomParam for Seen<'_, T> {
    type Source = Res<'static, Samples>;
    type Item<'w> = Seen<'w, T>;

    fn wrap(samples: ParamItem<'_, Self::Source>) -> Self::Item<'_> {
        assert!(
            samples.find::<T>().is_some_and(|tracks| tracks.blend.is_compensated),
            "`Seen<{}>` needs an `interpolate` for that type, whose `Blend` has `compensate`",
            type_name::<T>()
        );
        Seen { samples, marker: std::marker::PhantomData }
    }
}
