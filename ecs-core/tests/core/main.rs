//! Tests of the public API, in one binary so that they link once.

mod backlogs;
mod bulk;
mod chains;
mod commands;
mod derives;
mod entities;
mod events;
mod extensions;
mod hooks;
mod lookups;
mod multi;
mod panics;
mod queries;
mod restores;
mod ron_syntax;
mod schedules;
mod storage_model;
mod systems;
mod tracking;
mod wide;
mod world;
mod write_groups;
