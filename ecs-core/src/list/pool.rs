//! Spare blocks for lists, with a free list per size.

use alloc::vec::Vec;

struct SizeClass<T> {
    spare: Vec<Vec<T>>,
    /// How many blocks of this size the pool has allocated. It keeps no more than that, so blocks
    /// that come from outside cannot make it grow for ever.
    made: usize,
}

/// Spare blocks for [`List`](super::List)s of `T`.
///
/// Each block is an allocation of its own, so a list can outlive the pool that it drew from.
pub struct Pool<T> {
    /// Indexed by the logarithm of the capacity.
    classes: Vec<SizeClass<T>>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { classes: Vec::new() }
    }
}

impl<T> Pool<T> {
    /// An empty block for at least `capacity` values.
    pub(super) fn take(&mut self, capacity: usize) -> Vec<T> {
        let capacity = capacity.checked_next_power_of_two().expect("capacity overflow");
        let class = capacity.ilog2() as usize;
        if class >= self.classes.len() {
            self.classes.resize_with(class + 1, || SizeClass { spare: Vec::new(), made: 0 });
        }
        let class = &mut self.classes[class];
        class.spare.pop().unwrap_or_else(|| {
            class.made += 1;
            Vec::with_capacity(capacity)
        })
    }

    /// Keeps or frees an empty block.
    pub(crate) fn give(&mut self, block: Vec<T>) {
        debug_assert!(block.is_empty());
        if block.capacity().is_power_of_two()
            && let Some(class) = self.classes.get_mut(block.capacity().ilog2() as usize)
            && class.spare.len() < class.made
        {
            class.spare.push(block);
        }
    }

    /// Frees every spare block.
    pub fn shrink_to_fit(&mut self) {
        for class in &mut self.classes {
            class.made -= core::mem::take(&mut class.spare).len();
        }
    }
}
