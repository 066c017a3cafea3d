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

/// An inspector that is being set up, from [`Inspector::builder`].
///
/// ```
/// # use ecs_core::prelude::*;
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
    /// Starts one that is read-only, and prints its URL. Fails if no port or thread can be had.
    pub fn start() -> io::Result<Self> {
        Self::builder().start()
    }

    /// Begins one with other settings.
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

    /// Keeps a [snapshot](ecs_core::World::snapshot) of each of the latest `frames`, for the page to go back through.
    /// That takes a snapshot's time in every frame, with a browser or without, and its memory for each.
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
