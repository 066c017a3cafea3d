//! Tests of the public API, on an in-process link but for `datagrams`, `tokens` and `udp`.

mod budgets;
mod datagrams;
mod features;
mod game;
mod hostile;
mod link;
mod messages;
mod relevancy;
mod rewinds;
mod scenarios;
mod set_up;
mod shapes;
mod simulation;
mod tap;
mod tokens;
mod udp;
