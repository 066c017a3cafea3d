//! The replies to the requests that only look. `page/api.js` has their types as the page sees them.

#[cfg(feature = "net")]
pub(crate) mod connections;
pub(crate) mod differences;
pub(crate) mod entity;
pub(crate) mod journal;
pub(crate) mod rows;
pub(crate) mod storage;
pub(crate) mod systems;
pub(crate) mod world;
