//! What went wrong while systems and commands ran.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::error::Error;
use core::fmt;

use crate::error::WorldError;

/// How many entries a world keeps for [`World::take_report`](crate::World::take_report).
const KEPT_BY_THE_WORLD: usize = 1024;

/// The systems that returned an error and the commands that were skipped, each in order.
/// Neither stops the rest from running. It also warns of readers that have fallen far behind.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # world! { Game {} }
/// # let mut world = World::<Game>::builder().build()?;
/// let mut schedule = Schedule::new();
/// schedule.add(|| -> SystemResult { Err("no route".into()) }).named("travel");
/// schedule.add(|mut later: Deferred<Game>| later.insert(Entity::DANGLING, Disabled));
///
/// let report = schedule.run(&mut world);
/// assert_eq!(report.errors()[0].system, "travel");
/// assert_eq!(report.skipped()[0].command, "insert");
/// assert!(report.into_result().is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
#[must_use = "it holds the errors of systems and commands; try `.into_result()?`"]
pub struct Report {
    errors: Vec<FailedSystem>,
    skipped: Vec<SkippedCommand>,
    backlogs: Vec<Backlog>,
    omitted: usize,
    /// Set where a caller is sure to take the report, so that it need not be bounded.
    awaited: bool,
}

/// A system or observer that returned an error, or a hook or observer whose
/// [chain was stopped](crate::WorldBuilder::chain_limit).
#[derive(Debug)]
#[non_exhaustive]
pub struct FailedSystem {
    /// The system's name.
    pub system: &'static str,
    /// What it returned.
    pub error: Box<dyn Error + Send + Sync>,
}

/// A command that failed, and so changed nothing.
#[derive(Debug)]
#[non_exhaustive]
pub struct SkippedCommand {
    /// The name of the system that queued it, or `a hook`, or `a buffer`.
    pub queued_by: &'static str,
    /// The method that queued it, such as `insert`.
    pub command: &'static str,
    /// Why it failed.
    pub error: WorldError,
}

/// A reader that has 16,384 or more events or removals unread, which the world must keep for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backlog {
    /// The name of the reader's system.
    pub reader: String,
    /// The event or component, as `world!` names it.
    pub type_name: &'static str,
    /// Whether it reads the removals of a component, and not events.
    pub is_removals: bool,
    /// How many are unread.
    pub unread: u64,
}

impl fmt::Display for Backlog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { reader, type_name, is_removals, unread } = self;
        let what = if *is_removals { "removals" } else { "events" };
        write!(
            f,
            "{unread} `{type_name}` {what} are kept for system `{reader}`, which has not read them: \
             read them or `clear` its reader, or run it with `run_once`"
        )
    }
}

impl Report {
    /// One that a caller is sure to take.
    pub(crate) fn awaited() -> Self {
        Self { awaited: true, ..Self::default() }
    }

    /// Whether nothing went wrong. A [backlog](Self::backlogs) is only a warning, and does not count.
    pub fn is_ok(&self) -> bool {
        self.errors.is_empty() && self.skipped.is_empty()
    }

    /// The report as an error, unless nothing went wrong.
    pub fn into_result(self) -> Result<(), Self> {
        if self.is_ok() { Ok(()) } else { Err(self) }
    }

    /// The systems that failed.
    pub fn errors(&self) -> &[FailedSystem] {
        &self.errors
    }

    /// The commands that were skipped.
    pub fn skipped(&self) -> &[SkippedCommand] {
        &self.skipped
    }

    /// The readers that were far behind when the schedule began its run, or at [`World::end_frame`](crate::World::end_frame).
    pub fn backlogs(&self) -> &[Backlog] {
        &self.backlogs
    }

    pub(crate) fn add_backlog(&mut self, backlog: Backlog) {
        self.backlogs.push(backlog);
    }

    /// How many entries were left out. Only [`World::take_report`](crate::World::take_report) leaves any out.
    pub fn omitted(&self) -> usize {
        self.omitted
    }

    fn make_room(&mut self) -> bool {
        let fits = self.awaited || self.errors.len() + self.skipped.len() < KEPT_BY_THE_WORLD;
        self.omitted += usize::from(!fits);
        fits
    }

    pub(crate) fn add_error(&mut self, error: FailedSystem) {
        if self.make_room() {
            self.errors.push(error);
        }
    }

    pub(crate) fn add_skipped(&mut self, skipped: SkippedCommand) {
        if self.make_room() {
            self.skipped.push(skipped);
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_ok() && self.backlogs.is_empty() {
            return f.write_str("nothing went wrong");
        }
        let mut separator = "";
        for FailedSystem { system, error } in &self.errors {
            write!(f, "{separator}system `{system}` failed: {error}")?;
            separator = "\n";
        }
        for SkippedCommand { queued_by, command, error } in &self.skipped {
            write!(f, "{separator}`{command}` from {queued_by} was skipped: {error}")?;
            separator = "\n";
        }
        for backlog in &self.backlogs {
            write!(f, "{separator}{backlog}")?;
            separator = "\n";
        }
        match self.omitted {
            0 => Ok(()),
            more => write!(f, "\nand {more} more"),
        }
    }
}

impl Error for Report {}
