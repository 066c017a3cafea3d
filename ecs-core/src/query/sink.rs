//! What a parallel loop can emit into.

use alloc::vec::Vec;

use crate::command::{CommandBuffer, Commands, Deferred};
use crate::event::{Event, EventBuffer, EventWriter};
use crate::schema::Schema;

pub trait Sealed {}

/// What [`Query::par_for_each_with`](super::Query::par_for_each_with) can emit into. Sealed.
///
/// | pass | the closure gets `&mut` of |
/// |---|---|
/// | `&mut` of [`Commands`], [`Deferred`] or [`CommandBuffer`] | a [`CommandBuffer`] |
/// | `&mut` of [`EventWriter`] | an [`EventBuffer`] |
/// | `&mut Vec<T>` | a `Vec<T>`, whose values are appended |
/// | a tuple of these | a tuple of those |
pub trait Sink: Sealed {
    /// What one part of the loop emits into.
    type Part: Default + Send;

    #[doc(hidden)]
    fn merge(&mut self, part: Self::Part);
}

macro_rules! sink {
    (<$name:ident: $bound:ident> $sink:ty, $part:ty, |$this:ident, $from:pat_param| $merge:expr) => {
        impl<$name: $bound> Sealed for &mut $sink {}

        impl<$name: $bound> Sink for &mut $sink {
            type Part = $part;

            fn merge(&mut self, $from: $part) {
                let $this = self;
                $merge;
            }
        }
    };
}

sink!(<S: Schema> CommandBuffer<S>, CommandBuffer<S>, |sink, mut part| sink.append(&mut part));
sink!(<S: Schema> Commands<'_, S>, CommandBuffer<S>, |sink, mut part| sink.append(&mut part));
sink!(<S: Schema> Deferred<'_, S>, CommandBuffer<S>, |sink, mut part| sink.append(&mut part));
sink!(<E: Event> EventWriter<'_, E>, EventBuffer<E>, |sink, part| sink.send_batch(part.0));
sink!(<T: Send> Vec<T>, Vec<T>, |sink, part| sink.extend(part));

macro_rules! sink_tuple {
    ($($name:ident $at:tt),*) => {
        impl<$($name: Sink),*> Sealed for ($($name,)*) {}

        #[allow(unused_variables)]
        impl<$($name: Sink),*> Sink for ($($name,)*) {
            type Part = ($($name::Part,)*);

            fn merge(&mut self, part: Self::Part) {
                $(self.$at.merge(part.$at);)*
            }
        }
    };
}

for_each_tuple!(sink_tuple);
