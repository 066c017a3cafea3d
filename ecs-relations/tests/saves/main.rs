//! Tests of snapshots, saves and merges.

mod damage;
mod files;
mod fixtures;
mod game;
mod intruders;
mod merging;
mod replay;
mod text;
mod versions;
