//! Tests of the inspector, as its page sees it: over HTTP on loopback. Those of the page itself are in `browser`.

mod edits;
mod fleet;
mod guards;
mod searches;
mod session;
mod time;
mod views;
