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
//! | a tuple | each of its parts |
//! | `&mut World<S>`, alone | everything |

mod access;
mod builtin;
pub(crate) mod custom;
mod function;
mod param;
mod run;
mod set;
mod unit;
mod values;

pub(crate) use access::Access;
pub(crate) use function::Outcome;
pub use function::{System, SystemOutput, SystemResult};
pub(crate) use param::Context;
pub use param::{ParamIn, SystemParam};
pub(crate) use run::RunClaims;
pub(crate) use set::Members;
pub use set::ParamSet;
pub(crate) use unit::Unit;
pub use values::{Local, Overview, Res, ResMut};
