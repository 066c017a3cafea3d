//! Tests of prefab files.

mod folders;
mod game;
mod limits;
mod mistakes;
mod ownership;
mod reloading;
mod spawning;
