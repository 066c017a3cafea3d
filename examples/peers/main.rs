//! Runs a game on the ggrs crate: first its sync test, then two peers that mispredict each other.

mod game;
mod socket;

use std::cell::RefCell;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;

use ecs_core::Snapshot;
use ecs_examples::Outcome;
use game::{Battle, Game, Order, Tally};
use ggrs::{
    DesyncDetection, Frame, GgrsEvent, GgrsRequest, P2PSession, PlayerHandle, PlayerType,
    PredictRepeatLast, SessionBuilder, SessionState,
};
use socket::{DELAY, Network, Socket};

const USAGE: &str = "peers [--seed N] [--frames N] [--desync] [--skip-sync-test]";
/// How many frames the sync test rolls back, which it does in every frame.
const CHECK_DISTANCE: usize = 5;
/// Enough for the handshake's five round trips, and for the last orders to arrive.
const SPARE_TICKS: i32 = 25 * DELAY;

struct Config;

impl ggrs::Config for Config {
    type Input = Order;
    type InputPredictor = PredictRepeatLast;
    type State = Snapshot<Battle>;
    type Address = PlayerHandle;
}

#[derive(Clone, Copy)]
struct Options {
    seed: u64,
    frames: Frame,
    desync: bool,
}

/// A game that ggrs drives, and a record of its rollbacks.
struct Runner {
    game: Game,
    rollbacks: usize,
    undone: Tally,
    last_frame: Frame,
    /// The checksum of `last_frame`. A rollback may correct it until that frame is confirmed.
    checksum: u64,
}

impl Runner {
    fn new(options: Options) -> Outcome<Self> {
        let (game, last_frame) = (Game::new(options.desync)?, options.frames);
        Ok(Self { game, rollbacks: 0, undone: Tally::default(), last_frame, checksum: 0 })
    }

    /// This is all that ggrs needs from a world.
    fn handle(&mut self, requests: Vec<GgrsRequest<Config>>) -> Outcome {
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let checksum = self.game.world.checksum();
                    cell.save(frame, Some(self.game.world.snapshot()), Some(checksum.into()));
                    if frame == self.last_frame {
                        self.checksum = checksum;
                    }
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    let before = self.game.tally();
                    // `cell.load()` would need a `Clone`, and `restore` only borrows.
                    let snapshot =
                        cell.data().ok_or("ggrs asked for a frame that was not saved")?;
                    self.game.world.restore(&snapshot)?;
                    self.count_rollback(before);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.game.advance([inputs[0].0, inputs[1].0])?;
                }
            }
        }
        Ok(())
    }

    fn count_rollback(&mut self, before: Tally) {
        let after = self.game.tally();
        self.rollbacks += 1;
        self.undone.spawns += before.spawns - after.spawns;
        self.undone.despawns += before.despawns - after.despawns;
        self.undone.relinks += before.relinks - after.relinks;
    }
}

fn main() -> ExitCode {
    ecs_examples::run(USAGE, |mut arguments, out| {
        let options = Options {
            seed: arguments.value("--seed")?.unwrap_or(1),
            frames: arguments.value::<u16>("--frames")?.unwrap_or(300).into(),
            desync: arguments.flag("--desync"),
        };
        let skip_sync_test = arguments.flag("--skip-sync-test");
        let [] = arguments.finish()?;

        let mut runs = Vec::new();
        if !skip_sync_test {
            runs.push(("the sync test", sync_test(options)?));
        }
        runs.extend(["peer 0", "peer 1"].into_iter().zip(play_peers(options)?));

        // Runs that agree with each other could still all be wrong in the same way.
        let plain = play_without_rollback(options)?;
        let (frames, expected) = (options.frames, plain.world.checksum());
        for (name, run) in &runs {
            if run.checksum != expected {
                return Err(format!("{name} differs from a plain run at frame {frames}").into());
            }
            if run.rollbacks == 0 {
                return Err(format!("{name} never rolled back; give more --frames").into());
            }
        }

        let played = describe(plain.tally());
        writeln!(out, "{expected:016x}  a plain run: {frames} frames with {played}")?;
        for (name, Runner { checksum, rollbacks, undone, .. }) in runs {
            let undone = describe(undone);
            writeln!(out, "{checksum:016x}  {name}: {rollbacks} rollbacks undid {undone}")?;
        }
        Ok(writeln!(out, "Every run agrees at frame {frames}, which both peers have confirmed.")?)
    })
}

fn describe(Tally { spawns, despawns, relinks }: Tally) -> String {
    format!("{spawns} spawns, {despawns} despawns and {relinks} link changes")
}

fn play_without_rollback(options: Options) -> Outcome<Game> {
    let mut game = Game::new(options.desync)?;
    for frame in 0..options.frames {
        game.advance([0, 1].map(|player| Order::scripted(options.seed, frame, player)))?;
    }
    Ok(game)
}

/// ggrs replays each frame several times, and fails if its checksum is ever another.
fn sync_test(options: Options) -> Outcome<Runner> {
    let mut session = SessionBuilder::<Config>::new()
        .with_check_distance(CHECK_DISTANCE)
        .start_synctest_session()?;
    let mut runner = Runner::new(options)?;
    // A frame is saved as it starts, so the last checksum takes one more.
    for frame in 0..=options.frames {
        for player in 0..2 {
            session.add_local_input(player, Order::scripted(options.seed, frame, player))?;
        }
        let requests =
            session.advance_frame().map_err(|error| format!("the sync test failed: {error}"))?;
        runner.handle(requests)?;
    }
    Ok(runner)
}

fn connect(network: &Rc<RefCell<Network>>, player: PlayerHandle) -> Outcome<P2PSession<Config>> {
    let other = 1 - player;
    Ok(SessionBuilder::new()
        .with_desync_detection_mode(DesyncDetection::On { interval: 1 })
        // This runs on the real clock, and a pause of the process is no lost connection.
        .with_disconnect_timeout(Duration::from_secs(3600))
        .add_player(PlayerType::Local, player)?
        .add_player(PlayerType::Remote(other), other)?
        .start_p2p_session(Socket { network: network.clone(), player })?)
}

/// Each peer guesses the other's orders, and rolls back when the real ones arrive.
fn play_peers(options: Options) -> Outcome<[Runner; 2]> {
    let network = Rc::default();
    let mut sessions = [connect(&network, 0)?, connect(&network, 1)?];
    let mut runners = [Runner::new(options)?, Runner::new(options)?];
    for tick in 0..options.frames + SPARE_TICKS {
        network.borrow_mut().tick = tick;
        for (player, (session, runner)) in sessions.iter_mut().zip(&mut runners).enumerate() {
            session.poll_remote_clients();
            if session.current_state() == SessionState::Running {
                let order = Order::scripted(options.seed, session.current_frame(), player);
                session.add_local_input(player, order)?;
                runner.handle(session.advance_frame()?)?;
            }
            for event in session.events() {
                if let GgrsEvent::DesyncDetected { frame, .. } = event {
                    return Err(format!("peer {player} detected a desync at frame {frame}").into());
                }
            }
        }
        if sessions.iter().all(|session| session.confirmed_frame() >= options.frames) {
            return Ok(runners);
        }
    }
    Err(format!("the peers did not confirm frame {} in time", options.frames).into())
}
