//! Storing the value of a required component, for code that does not know its type.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;

use super::{Column, Set};
use crate::component::{Requirable, Requirements};

/// One component that another requires.
pub(crate) struct Requirement {
    pub(crate) name: &'static str,
    pub(crate) type_id: TypeId,
    /// Makes a value and stores it at an index, with a tick. Panics if the column is of another type.
    pub(in crate::raw) store: Box<dyn Fn(&mut Column, u32, u64) + Send + Sync>,
}

impl Requirements for Vec<Requirement> {
    fn require<T: Requirable>(&mut self, name: &'static str, make: fn() -> T) {
        let store = move |column: &mut Column, index, tick| {
            Set::of_mut(column).expect("it is the type's column").insert(
                index,
                make(),
                tick,
                || {},
            );
        };
        self.push(Requirement { name, type_id: TypeId::of::<T>(), store: Box::new(store) });
    }
}
