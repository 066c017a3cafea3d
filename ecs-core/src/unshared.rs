//! Letting a value that is only `Send` live in a world that is `Sync`.

#![allow(unsafe_code)]

/// A value that can be reached only through `&mut`.
#[derive(Default)]
pub(crate) struct Unshared<T>(T);

// SAFETY: a shared reference gives no access to the value.
unsafe impl<T> Sync for Unshared<T> {}

impl<T> Unshared<T> {
    pub(crate) fn get_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
