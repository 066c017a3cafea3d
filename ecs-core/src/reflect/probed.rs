//! What `world!` finds out about each type's serde traits, which no bound could make optional.

use alloc::boxed::Box;
use core::any::Any;
use core::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Outcome;
use super::from_value::{Resolve, from_value};
use super::to_value::to_value;
use super::value::Value;
use crate::component::Probe;

/// Takes how many fields and items the value may have.
type ToValue = fn(&dyn Any, usize) -> Outcome<Value>;
type FromValue = fn(&Value, Resolve<'_>) -> Outcome<Box<dyn Any>>;
type ToText = fn(&dyn Any) -> &dyn Debug;

/// The conversions that one type has.
pub struct Probed(pub Option<ToValue>, pub Option<FromValue>, pub Option<ToText>);

/// `world!` implements it.
pub trait HasProbes {
    /// For each component, then each resource, then each event.
    const __PROBED: &'static [Probed];
}

fn own<T: Any>(value: &dyn Any) -> &T {
    value.downcast_ref().expect("a type's probe and its accessor have one position")
}

impl<T: Serialize + 'static> Probe<T> {
    /// Serialises it.
    pub const TO_VALUE: Option<ToValue> = Some(|value, parts| to_value(own::<T>(value), parts));
}

impl<T: DeserializeOwned + 'static> Probe<T> {
    /// Deserialises it.
    pub const FROM_VALUE: Option<FromValue> =
        Some(|value, resolve| Ok(Box::new(from_value::<T>(value, resolve)?)));
}

impl<T: Debug + 'static> Probe<T> {
    /// Its `Debug` text.
    pub const TO_TEXT: Option<ToText> = Some(|value| own::<T>(value));
}

/// The items of a [`Probe`] for a type that lacks the trait.
pub trait Unconverted {
    /// It is not `Serialize`.
    const TO_VALUE: Option<ToValue> = None;
    /// It is not `Deserialize`.
    const FROM_VALUE: Option<FromValue> = None;
    /// It is not `Debug`.
    const TO_TEXT: Option<ToText> = None;
}

impl<T> Unconverted for Probe<T> {}

/// Implements [`HasProbes`]. A constant that nothing reads has no code compiled for it.
#[doc(hidden)]
#[macro_export]
macro_rules! __probe_types {
    ($world:ty: $($type:ty),*) => {
        #[automatically_derived]
        impl $crate::__private::HasProbes for $world {
            const __PROBED: &'static [$crate::__private::Probed] = {
                #[allow(unused_imports)]
                use $crate::__private::Unconverted as _;
                &[$($crate::__private::Probed(
                    <$crate::__private::Probe<$type>>::TO_VALUE,
                    <$crate::__private::Probe<$type>>::FROM_VALUE,
                    <$crate::__private::Probe<$type>>::TO_TEXT,
                )),*]
            };
        }
    };
}
