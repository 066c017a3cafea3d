//! A live inspector in the browser: entities and their history, systems and their times, storage, events, connections,
//! and time travel.
//!
//! One line starts it and prints a URL, and one in the frame loop serves it.
//!
//! ```
//! use ecs_core::prelude::v2::*;
//! use ecs_inspector::Inspector;
//!
//! world! { Game {} }
//!
//! let (mut world, mut schedule) = (World::<Game>::builder().build()?, Schedule::new());
//! let mut inspector = Inspector::start()?;
//! for _ in 0..100 {
//!     if inspector.serve(&mut world, [&mut schedule]) {
//!         schedule.run(&mut world).into_result()?;
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! - `net`: shows the connections of `ecs-net`, and why each does or does not receive a ghost.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod builder;
mod clock;
mod edits;
mod game;
mod inspector;
mod job;
mod keeper;
mod request;
mod routes;
mod search;
mod server;
mod shown;
mod views;

pub use builder::InspectorBuilder;
pub use inspector::Inspector;
