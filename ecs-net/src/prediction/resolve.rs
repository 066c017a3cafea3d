//! Finding a game's choices in its protocol, and naming its mistakes.

use std::any::TypeId;

use ecs_core::prelude::*;

use super::parts::{Ledger, MAX_WINDOW, Samples, Setup};
use super::settings::{Choice, Purpose};
use super::{HasNetcode, Prediction, Timeline};
use crate::{GhostOwner, Protocol};

/// Even with no latency, an input takes two ticks to come back, and is sent two early.
const MIN_WINDOW: u32 = 4;
/// The longest rewind, in ticks.
const MAX_COMPENSATION: u32 = 128;

impl<S: Schema> Protocol<S> {
    /// Adds [prediction](crate::prediction). It also replicates [`GhostOwner`] to the owner, unless the game does so
    /// itself.
    ///
    /// Needs the feature `prediction`.
    pub fn prediction(mut self, prediction: Prediction<S>) -> Self {
        self.prediction = Some(Box::new(prediction));
        self
    }

    /// Called once the protocol is complete, since a type's position depends on all others.
    pub(crate) fn resolve(mut self) -> (Self, Option<Setup<S>>) {
        let Some(prediction) = self.prediction.take() else { return (self, None) };
        let Prediction { mut setup, choices, replicate_owners } = *prediction;
        if self.position_of(TypeId::of::<GhostOwner>()).is_none() {
            self = replicate_owners(self);
        }
        let Setup { step, max_compensation, .. } = setup;
        self.settings.push(format!(
            "prediction with a step of {step:?}, and lag compensation of {max_compensation:?}"
        ));
        self.settings.extend(setup.input.as_ref().map(|input| input.name.clone()));
        setup.mistake = setup.check().err();
        for choice in choices {
            if let Err(mistake) = self.adopt(choice, &mut setup) {
                setup.mistake.get_or_insert(mistake);
            }
        }
        self.settings.sort();
        (self, Some(setup))
    }

    fn adopt(&mut self, choice: Choice<S>, setup: &mut Setup<S>) -> Result<(), String> {
        let Choice { type_id, name, purpose, opposite, add } = choice;
        let is_resource = purpose == Purpose::LocalResource;
        let mut kinds = self.kinds.iter_mut().enumerate();
        let found = kinds
            .find(|(_, kind)| kind.about.type_id == type_id && kind.is_resource() == is_resource);
        let not_replicated = |what| {
            let call = if opposite.is_some() { "relation" } else { "component" };
            Err(format!(
                "`{name}` is {what}, but not replicated: add it to the protocol with `{call}`"
            ))
        };
        let (at, kind) = match (purpose, found) {
            (Purpose::Predicted, None) => return not_replicated("predicted"),
            (Purpose::Interpolated, None) => return not_replicated("interpolated"),
            (_, None) => {
                add(setup, None);
                return Ok(());
            }
            (Purpose::Local | Purpose::LocalResource, Some(_)) => {
                let remedy =
                    if is_resource { "take it out of one" } else { "`predict` it instead" };
                return Err(format!(
                    "`{name}` is rewound as a local type, but is replicated: {remedy}"
                ));
            }
            (_, Some(found)) => found,
        };
        if kind.link.as_ref().map(|link| link.opposite) != opposite {
            return Err(format!(
                "`{name}` is predicted with another opposite than it is replicated with"
            ));
        }
        add(setup, Some((at, kind)));
        let stable_name = kind.about.stable_name();
        self.settings.push(if purpose == Purpose::Predicted {
            kind.is_predicted = true;
            format!("predicted `{stable_name}`")
        } else {
            // How far behind a client draws follows from the interval, so both sides must know it.
            let interval = kind.interval.max(1);
            (kind.is_sampled, setup.interval) = (true, setup.interval.max(interval));
            let is_compensated = setup.drawings.last().is_some_and(|it| it.is_compensated);
            let what = if is_compensated { "compensated" } else { "interpolated" };
            format!("{what} `{stable_name}`, sent at most every {interval} ticks")
        });
        Ok(())
    }
}

impl<S: Schema> Setup<S> {
    fn check(&self) -> Result<(), String> {
        let Self { step, window, max_compensation, .. } = *self;
        let what = match window {
            _ if step.is_zero() => return Err("the step of `Prediction::new` is zero".into()),
            _ if max_compensation / MAX_COMPENSATION > step => {
                return Err(format!(
                    "a `max_compensation` of {max_compensation:?} is over {MAX_COMPENSATION} ticks of {step:?}: lower it"
                ));
            }
            ..MIN_WINDOW => "short, even with no latency",
            MIN_WINDOW..=MAX_WINDOW => return Ok(()),
            _ => "long",
        };
        Err(format!(
            "a prediction window of {window} ticks is too {what}: give `window` {MIN_WINDOW} to {MAX_WINDOW}"
        ))
    }

    /// The longest rewind, in ticks.
    pub(crate) fn compensation_ticks(&self) -> f64 {
        self.max_compensation.div_duration_f64(self.step)
    }

    /// Gives the resources of either side their values, and has `build` name any mistake.
    pub(crate) fn prepare(&self, builder: WorldBuilder<S>, is_client: bool) -> WorldBuilder<S>
    where
        S: HasNetcode,
    {
        let mut samples = Samples { is_client, ..Samples::default() };
        samples.by_type.extend(self.drawings.iter().map(|drawing| (drawing.new_tracks)()));
        let builder = self.mistake.iter().cloned().fold(builder, WorldBuilder::__refuse);
        let builder = self.input.iter().fold(builder, |builder, input| (input.install)(builder));
        builder
            .resource(Timeline::new(self.step))
            .resource(Ledger::new(is_client))
            .resource(samples)
    }
}
