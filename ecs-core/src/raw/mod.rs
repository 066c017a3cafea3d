//! All the unsafe code of the crate, behind safe types.
//!
//! What is `pub(crate)` here is sound however the rest of the crate calls it. What is visible only inside
//! this folder may rest on the facts that `docs/architecture.md` lists, even where it is not marked `unsafe`.

#![allow(unsafe_code)]

pub(crate) mod access;
pub(crate) mod bundle;
pub(crate) mod fetch;
pub(crate) mod shape;
pub(crate) mod storage;
pub(crate) mod tables;
