//! Tests of the query loops. They are a binary of their own, so that an optimised build of them is quick.

mod code_paths;
mod loops;
mod packs;
mod query_model;
mod sorted;
