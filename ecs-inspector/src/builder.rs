//! The settings of an inspector.

use std::net::{Ipv4Addr, SocketAddr};
use std::{fmt, io};

use ecs_core::Restorable;
use ecs_core::reflect::Reflectable;

use crate::clock::{Clock, Ring};
use crate::inspector::Inspector;
use crate::server::Server;

/// A page that is left open can tell a restart from a quit only if the game comes back on the same port.
const USUAL_PORT: u16 = 5738;

/// The settings of an inspector that is yet to be started, from [`Inspector::builder`]. By default it is
/// read-only and keeps no history.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # world! { Game {} }
/// let inspector = ecs_inspector::Inspector::<Game>::builder().allow_edits().history(300).start()?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[must_use = "call `start` to get the inspector"]
pub struct InspectorBuilder<S: Reflectable> {
    ports: Vec<u16>,
    allows_edits: bool,
    ring: Option<Ring<S>>,
}

impl<S: Reflectable> Inspector<S> {
    /// Starts an inspector that is read-only, and prints its URL to standard error. Fails if it cannot open a
    /// port or start a thread.
    pub fn start() -> io::Result<Self> {
        Self::builder().start()
    }

    /// Sets up an inspector with other settings, such as one that may edit the world.
    pub fn builder() -> InspectorBuilder<S> {
        InspectorBuilder { ports: vec![USUAL_PORT, 0], allows_edits: false, ring: None }
    }
}

impl<S: Reflectable> InspectorBuilder<S> {
    /// Lets the page change the world, switch systems off, pause, and go back in time.
    pub fn allow_edits(mut self) -> Self {
        self.allows_edits = true;
        self
    }

    /// Keeps a [snapshot](ecs_core::World::snapshot) of each of the latest `frames`, for the page to go back
    /// through. Going back also needs [`allow_edits`](Self::allow_edits).
    ///
    /// It takes a snapshot in every frame, even while no page is open, and holds the memory of `frames`
    /// snapshots.
    pub fn history(mut self, frames: usize) -> Self
    where
        S: Restorable,
    {
        self.ring = (frames > 0).then(|| Ring::new(frames));
        self
    }

    /// Listens on this port of 127.0.0.1, or on any free one for 0. The default is 5738 or, if that is taken, any.
    pub fn port(mut self, port: u16) -> Self {
        self.ports = vec![port];
        self
    }

    /// Starts the server on a thread of its own, and prints its URL to standard error. Fails if the port is taken.
    pub fn start(self) -> io::Result<Inspector<S>> {
        let addresses =
            self.ports.iter().map(|&port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        let server = Server::start(&Vec::from_iter(addresses)).map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("the inspector cannot listen on port {}: {error}", self.ports[0]),
            )
        })?;
        eprintln!("Inspector: {}", server.url);
        Ok(Inspector::new(server, Clock::new(self.ring), self.allows_edits))
    }
}

impl<S: Reflectable> fmt::Debug for InspectorBuilder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InspectorBuilder")
            .field("allows_edits", &self.allows_edits)
            .finish_non_exhaustive()
    }
}
