//! Tests of the public API, on an in-process link but for `crowds`, `datagrams`, `reconnecting`, `tokens` and `udp`.

mod budgets;
mod changes;
mod crowds;
mod datagrams;
mod features;
mod forged;
mod forms;
mod game;
mod hostile;
mod link;
mod messages;
mod reconnecting;
mod relevancy;
mod rewinds;
mod scenarios;
mod set_up;
mod shapes;
mod sharing;
mod simulation;
mod simulator;
mod tap;
mod timing;
mod tokens;
mod udp;
mod unreliable;
