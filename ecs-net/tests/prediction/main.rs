//! Tests of prediction, interpolation and lag compensation, seeded and on the in-process link.

mod cheats;
mod clocks;
mod deeds;
mod drawing;
mod features;
mod game;
mod kinds;
mod links;
mod mistakes;
mod play;
mod rollbacks;
mod sectors;
mod shots;
mod simulation;
mod spawns;
