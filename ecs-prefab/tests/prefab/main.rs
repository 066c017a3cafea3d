//! Tests of prefab files.

mod folders;
mod game;
mod limits;
mod mistakes;
mod reloading;
mod spawning;
