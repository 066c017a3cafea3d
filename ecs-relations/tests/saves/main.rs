//! Tests of snapshots, saves and merges.

mod by_name;
mod damage;
mod files;
mod fixtures;
mod game;
mod intruders;
mod labels;
mod large;
mod merging;
mod replay;
mod skipped_ids;
mod text;
mod versions;
mod zones;
