//! Systems: functions whose parameters say what they use of a world.
//!
//! | parameter | gives |
//! |---|---|
//! | [`Query<D, F>`](crate::Query) | entities and their components |
//! | [`Res<T>`], [`ResMut<T>`] | a resource |
//! | [`Local<T>`] | a value that the system keeps between runs |
//! | [`Commands<S>`](crate::Commands), [`Deferred<S>`](crate::Deferred) | changes for the next flush |
//! | [`EventReader<E>`](crate::EventReader), [`EventWriter<E>`](crate::EventWriter) | events |
//! | [`Removed<T>`](crate::Removed) | removals |
//! | [`On<E>`](crate::On) | an observer's event |
//! | [`Overview`] | which entities are alive |
//! | [`ParamSet<(A, B, ..)>`](ParamSet) | conflicting parameters, one at a time |
//! | [`Index<K>`](crate::index::Index) | entities by a key |
//! | a tuple, or a struct that [derives it](macro@SystemParam) | each of its parts |
//! | `&World<S>` | everything, to read |
//! | `&mut World<S>`, alone | everything |
//!
//! Run one with [`World::run`](crate::World::run), or many with a [`Schedule`](crate::Schedule). Two parameters
//! conflict if one writes what the other uses, unless `With` and `Without` keep their entities apart. Such a system is
//! refused before it runs.

mod boxed;
mod function;

pub(crate) use boxed::BoxedSystem;
#[cfg(feature = "tracing")]
pub(crate) use boxed::span;
pub use ecs_derive::SystemParam;
pub(crate) use function::{Failure, Function, QueryCheck};
pub use function::{System, SystemOutput, SystemResult};

pub use crate::component::TrackedResource;
pub use crate::raw::access::{ParamIn, ParamSet, SystemParam};
pub use crate::raw::tables::Overview;
pub use crate::references::{Local, Res, ResMut};
