//! Tests of the public API, in one binary so that they link once.

mod acyclic;
mod batches;
mod cloning;
mod cycles;
mod deleting;
mod derives;
mod determinism;
mod edges;
mod edits;
mod family;
mod filters;
mod hooks;
mod interplay;
mod journal;
mod lists;
mod model;
mod panics;
mod propagation;
mod registration;
mod scale;
mod walks;
