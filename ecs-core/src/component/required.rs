//! How a component says which others it requires.

use super::Writable;

/// Is told of each component in a `#[component(require(..))]`.
pub trait Requirements {
    /// `name` is the type as written, and `make` gives its value.
    fn require<T: Requirable>(&mut self, name: &'static str, make: fn() -> T);
}

/// A component that can be inserted without asking an owner.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be required",
    note = "it must be a component, and not a link or other owned one, which could be refused"
)]
pub trait Requirable: Writable {}

#[diagnostic::do_not_recommend]
impl<T: Writable> Requirable for T {}
