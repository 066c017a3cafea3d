//! Vectors that are borrowed and given back, so that repeated work does not allocate.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;

use super::Lock;

/// Empty vectors of any type.
#[derive(Default)]
pub(crate) struct ScratchPool(Lock<Vec<Box<dyn Any + Send>>>);

impl ScratchPool {
    /// An empty vector, with the memory of an earlier one if there is any.
    pub(crate) fn take<T: Send + 'static>(&self) -> Scratch<'_, T> {
        let spare =
            self.0.with(|all| Some(all.remove(all.iter().rposition(|own| own.is::<Vec<T>>())?)));
        let mut home: Box<Vec<T>> =
            spare.and_then(|spare| spare.downcast().ok()).unwrap_or_default();
        Scratch { items: core::mem::take(&mut *home), home: Some(home), pool: self }
    }
}

/// A vector that goes back to its pool when it is dropped.
pub(crate) struct Scratch<'a, T: Send + 'static> {
    pub(crate) items: Vec<T>,
    /// The box that it lies in while it is in the pool.
    #[expect(clippy::box_collection, reason = "the box is what erases its type")]
    home: Option<Box<Vec<T>>>,
    pool: &'a ScratchPool,
}

impl<T: Send + 'static> Drop for Scratch<'_, T> {
    fn drop(&mut self) {
        self.items.clear();
        if let Some(mut home) = self.home.take() {
            *home = core::mem::take(&mut self.items);
            self.pool.0.with(|all| all.push(home));
        }
    }
}
