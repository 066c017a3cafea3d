//! The game's side: a little work on the browser's requests in each frame.

use std::collections::VecDeque;
use std::fmt;
use std::task::Poll;
use std::time::{Duration, Instant};

use ecs_core::inspect::{ScheduleInspect, WorldInspect};
use ecs_core::reflect::Reflectable;
use ecs_core::{Schedule, World};
use tokio::sync::oneshot;

use crate::clock::Clock;
use crate::edits::AUTHOR;
use crate::game::{Catalog, Game};
use crate::job::Job;
use crate::keeper::Keeper;
use crate::request::{Outcome, Reply};
use crate::routes;
use crate::server::Server;

/// No step of a job begins after this much of a frame.
const BUDGET: Duration = Duration::from_micros(500);
/// The same in a pause. The rest of it is spent waiting, so that the game's loop does not spin.
const PAUSED_BUDGET: Duration = Duration::from_millis(8);
/// How long a browser may be away before it counts as gone. A page that reloads is back sooner.
const GRACE: Duration = Duration::from_secs(3);
const TIMED_RUNS: usize = 120;

/// What there is only while a browser is attached.
struct Attached<S: Reflectable> {
    catalog: Catalog<S>,
    last_seen: Instant,
    /// They take steps in turn.
    jobs: VecDeque<(Job<S>, oneshot::Sender<Outcome<Reply>>)>,
    keeper: Keeper,
}

/// A web server that shows a world of type `S` in the browser.
///
/// It listens on loopback alone, and answers only under a URL with a random token. Dropping it stops the
/// server.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// use ecs_inspector::Inspector;
/// # world! { Game {} }
/// # let mut world = World::<Game>::builder().build()?;
/// # let (mut update, mut draw) = (Schedule::new(), Schedule::new());
///
/// let mut inspector = Inspector::builder().port(0).allow_edits().start()?;
/// assert!(inspector.url().starts_with("http://127.0.0.1:"));
///
/// // In each frame:
/// if inspector.serve(&mut world, [&mut update, &mut draw]) {
///     update.run(&mut world).into_result()?;
/// }
/// draw.run(&mut world).into_result()?; // the game is still drawn while it is paused
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "Explorer")]
pub struct Inspector<S: Reflectable> {
    server: Server,
    clock: Clock<S>,
    allows_edits: bool,
    attached: Option<Attached<S>>,
}

impl<S: Reflectable> Inspector<S> {
    pub(crate) fn new(server: Server, clock: Clock<S>, allows_edits: bool) -> Self {
        Self { server, clock, allows_edits, attached: None }
    }

    /// The address of the page. Whoever has it can do all that the page can.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Answers the browser, and returns whether the game should now run a frame, which it should unless the
    /// page has paused it. Call it before each frame, with the schedules to show.
    ///
    /// While no page is open, it does no work beyond the snapshot for a
    /// [history](crate::InspectorBuilder::history). Otherwise it works on requests for about half a
    /// millisecond, and leaves the rest for the next call. An edit is never split, and takes as long as the
    /// same call from the game would. While the game is paused, each call takes 8 ms, so that the loop does not
    /// spin. A pause ends by itself three seconds after the last page has been closed.
    ///
    /// While a page is open, the schedules [keep times](ScheduleInspect::keep_times), and the world keeps a
    /// [journal](WorldInspect::start_journal). To have one from the start, or in a game that makes over 10,000
    /// changes in every frame, start it yourself.
    #[inline]
    #[must_use = "run the frame only if this is true, or the page cannot pause the game"]
    pub fn serve<'s>(
        &mut self,
        world: &mut World<S>,
        schedules: impl IntoIterator<Item = &'s mut Schedule<S>>,
    ) -> bool {
        self.clock.begin(world);
        if self.attached.is_some() || self.server.has_visitor() {
            self.attend(world, &mut Vec::from_iter(schedules));
        }
        self.clock.tick(world)
    }

    fn attend(&mut self, world: &mut World<S>, schedules: &mut [&mut Schedule<S>]) {
        let (server, clock, start) = (&self.server, &mut self.clock, Instant::now());
        let mut attached = self.attached.take().unwrap_or_else(|| Attached {
            catalog: Catalog::new(world),
            last_seen: start,
            jobs: VecDeque::new(),
            keeper: Keeper::default(),
        });
        if attached.keeper.keep(world) {
            clock.number_new_journal(world);
        }
        let is_gone = !server.has_visitor() && start - attached.last_seen > GRACE;
        schedules
            .iter_mut()
            .for_each(|schedule| schedule.keep_times(if is_gone { 0 } else { TIMED_RUNS }));
        if is_gone {
            world.acting_as(AUTHOR, |world| clock.release(world));
            return attached.keeper.stop(world);
        }

        let Attached { catalog, last_seen, jobs, .. } = &mut attached;
        let mut game = Game { world, schedules, clock, catalog, allows_edits: self.allows_edits };
        loop {
            let budget = if game.clock.stands_still() { PAUSED_BUDGET } else { BUDGET };
            let Some(left) = budget.checked_sub(start.elapsed()) else { break };
            if server.has_visitor() {
                *last_seen = start;
            }
            let asked = match jobs.is_empty() && game.clock.stands_still() {
                true => server.requests.recv_timeout(left).ok(),
                false => server.requests.try_recv().ok(),
            };
            if let Some((request, sender)) = asked {
                *last_seen = start;
                match (!sender.is_closed()).then(|| routes::start(&mut game, request)) {
                    Some(Ok(job)) => jobs.push_front((job, sender)),
                    Some(Err(refusal)) => _ = sender.send(Err(refusal)),
                    None => {}
                }
                // The frame comes first, so that two steps in quick succession are two frames.
                if game.clock.is_stepping {
                    break;
                }
                continue;
            }
            let Some((mut job, sender)) = jobs.pop_front() else { break };
            match job(&mut game) {
                Ok(Poll::Pending) => jobs.extend((!sender.is_closed()).then_some((job, sender))),
                Ok(Poll::Ready(reply)) => _ = sender.send(Ok(reply)),
                Err(refusal) => _ = sender.send(Err(refusal)),
            }
        }
        self.attached = Some(attached);
    }
}

/// It leaves out the URL, which is a secret.
impl<S: Reflectable> fmt::Debug for Inspector<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("frame", &self.clock.frame).finish_non_exhaustive()
    }
}
