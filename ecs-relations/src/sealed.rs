//! A seal for each extension trait, so that none can be implemented for another's type.

use ecs_core::{CommandBuffer, Commands, Schema, World, WorldBuilder};

pub trait IsWorld<S> {}
pub trait IsBuilder<S> {}
pub trait IsBuffer<S> {}
pub trait IsRelation<S> {}
pub trait IsSpawner<S> {}

impl<S: Schema> IsWorld<S> for World<S> {}
impl<S: Schema> IsBuilder<S> for WorldBuilder<S> {}
impl<S: Schema> IsBuffer<S> for CommandBuffer<S> {}
impl<S: Schema> IsSpawner<S> for World<S> {}
impl<S: Schema> IsSpawner<S> for Commands<'_, S> {}
impl<S: Schema> IsSpawner<S> for CommandBuffer<S> {}
