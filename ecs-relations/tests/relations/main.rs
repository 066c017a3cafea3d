//! Tests of the public API, in one binary so that they link once.

mod cycles;
mod deleting;
mod derives;
mod determinism;
mod family;
mod hooks;
mod lists;
mod model;
mod panics;
mod registration;
mod scale;
mod walks;
