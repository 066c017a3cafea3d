//! Tests of the public API, on an in-process link but for `udp`.

mod budgets;
mod game;
mod hostile;
mod link;
mod messages;
mod relevancy;
mod rewinds;
mod scenarios;
mod set_up;
mod simulation;
mod udp;
