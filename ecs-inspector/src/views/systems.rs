//! The systems of the schedules, and the times of their latest runs.

use std::collections::HashMap;

use ecs_core::inspect::{RunTimes, ScheduleInspect, SystemId, SystemInfo};
use ecs_core::reflect::{Reflectable, TypeRef};
use serde::{Serialize, Serializer};

use crate::game::Game;
use crate::job::{Job, each};
use crate::request::Outcome;
use crate::shown::label;

/// A fixed step that has fallen behind can run its systems any number of times.
const MAX_SPANS: usize = 1000;

#[derive(Serialize)]
struct System {
    schedule: usize,
    name: &'static str,
    label: String,
    groups: Vec<&'static str>,
    conditions: Vec<String>,
    stage: usize,
    is_on: bool,
    takes_world: bool,
    reads: Vec<&'static str>,
    writes: Vec<&'static str>,
    queries: Vec<String>,
}

/// In microseconds.
#[derive(Serialize)]
struct Run {
    schedule: usize,
    duration: f32,
    /// For each: the position of its system, its start, its duration and its thread.
    spans: Vec<(usize, f32, f32, usize)>,
}

struct Systems<S: Reflectable> {
    systems: Vec<(usize, SystemInfo<S>)>,
    runs: Vec<(usize, RunTimes)>,
}

fn system<S: Reflectable>(&(schedule, ref info): &(usize, SystemInfo<S>)) -> System {
    let names = |types: &[TypeRef<S>]| types.iter().map(|it| it.name()).collect();
    System {
        schedule,
        name: info.name,
        label: label::<S>(info.name),
        groups: info.groups.clone(),
        conditions: info.conditions.iter().map(|it| label::<S>(it)).collect(),
        stage: info.stage,
        is_on: info.is_on,
        takes_world: info.takes_world,
        reads: names(&info.reads),
        writes: names(&info.writes),
        queries: info.queries.iter().map(|it| label::<S>(it.name())).collect(),
    }
}

impl<S: Reflectable> Serialize for Systems<S> {
    fn serialize<To: Serializer>(&self, to: To) -> Result<To::Ok, To::Error> {
        #[derive(Serialize)]
        struct Shown {
            systems: Vec<System>,
            runs: Vec<Run>,
        }

        let positions: HashMap<SystemId, usize> =
            self.systems.iter().map(|it| it.1.id).zip(0..).collect();
        let micros = |time: std::time::Duration| time.as_secs_f32() * 1e6;
        let runs = self.runs.iter().map(|&(schedule, ref run)| {
            let spans = run.systems.iter().filter_map(|it| {
                Some((
                    *positions.get(&it.system)?,
                    micros(it.start),
                    micros(it.duration),
                    it.thread,
                ))
            });
            Run { schedule, duration: micros(run.duration), spans: spans.collect() }
        });
        Shown { systems: self.systems.iter().map(system).collect(), runs: runs.collect() }
            .serialize(to)
    }
}

pub(crate) fn all<S: Reflectable>(game: &mut Game<'_, '_, S>) -> Outcome<Job<S>> {
    let systems = game.systems()?;
    let counts = game.schedules.iter().map(|schedule| schedule.times().len()).enumerate();
    let places = counts.flat_map(|(schedule, count)| (0..count).map(move |at| (schedule, at)));
    let copy = |game: &Game<'_, '_, S>, (schedule, at): (usize, usize)| {
        let run = game.schedules.get(schedule)?.times().nth(at)?;
        let mut copy = RunTimes::default();
        copy.duration = run.duration;
        copy.systems.extend(run.systems.iter().take(MAX_SPANS));
        Some((schedule, copy))
    };
    Ok(each(places.collect(), copy, |runs| Systems { systems, runs }))
}
