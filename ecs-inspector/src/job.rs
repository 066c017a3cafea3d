//! Requests are worked on in short steps, so that one can spread over several frames.

use std::task::Poll;
use std::time::{Duration, Instant};

use ecs_core::reflect::Reflectable;
use serde::Serialize;

use crate::game::Game;
use crate::request::{Outcome, Reply};

/// A scan of the world replies after this long with what it has found, and says where to go on.
const PATIENCE: Duration = Duration::from_millis(250);

/// The most rows in one reply.
pub(crate) const MAX_ROWS: usize = 200;

/// Takes one step at each call, of some tens of microseconds at most. The world can change between two.
pub(crate) type Job<S> = Box<dyn FnMut(&mut Game<'_, '_, S>) -> Outcome<Poll<Reply>> + Send>;

/// A job that runs `step` on `state` until that returns `true`, and then replies with `reply`.
pub(crate) fn stepwise<S: Reflectable, T: Send + 'static, R: Serialize + Send + 'static>(
    state: T,
    mut step: impl FnMut(&mut T, &mut Game<'_, '_, S>) -> Outcome<bool> + Send + 'static,
    reply: impl FnOnce(T) -> R + Send + 'static,
) -> Job<S> {
    let mut work = Some((state, reply));
    Box::new(move |game| {
        let is_done = step(&mut work.as_mut().expect("a job ends once").0, game)?;
        let done = work.take_if(|_| is_done);
        Ok(done.map_or(Poll::Pending, |(state, reply)| Poll::Ready(Reply::new(reply(state)))))
    })
}

/// A job whose answer is there already.
pub(crate) fn done<S: Reflectable>(answer: impl Serialize + Send + 'static) -> Job<S> {
    stepwise(answer, |_, _| Ok(true), |answer| answer)
}

/// A job with a step for each item. `reply` gets what `show` has made of them.
pub(crate) fn each<
    S: Reflectable,
    T: Send + 'static,
    U: Send + 'static,
    R: Serialize + Send + 'static,
>(
    items: Vec<T>,
    mut show: impl FnMut(&Game<'_, '_, S>, T) -> Option<U> + Send + 'static,
    reply: impl FnOnce(Vec<U>) -> R + Send + 'static,
) -> Job<S> {
    let mut items = items.into_iter();
    let step = move |shown: &mut Vec<U>, game: &mut Game<'_, '_, S>| {
        shown.extend(items.next().and_then(|item| show(game, item)));
        Ok(items.len() == 0)
    };
    stepwise(Vec::new(), step, reply)
}

/// When a scan that starts now should reply.
pub(crate) fn deadline() -> Instant {
    Instant::now() + PATIENCE
}

pub(crate) fn check_rows(rows: usize) -> Outcome {
    match rows {
        1..=MAX_ROWS => Ok(()),
        _ => Err(format!("ask for 1 to {MAX_ROWS} rows at a time").into()),
    }
}
