//! Tests of the public API, in one binary so that they link once.

mod code_paths;
mod derives;
mod entities;
mod extensions;
mod multi;
mod panics;
mod queries;
mod query_model;
mod storage_model;
mod tracking;
mod world;
mod write_groups;
