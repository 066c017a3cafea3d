//! What a parallel loop can emit into.

use alloc::vec::Vec;

use crate::command::{CommandBuffer, Commands, Deferred};
use crate::component::Event;
use crate::event::{EventBuffer, EventWriter};
use crate::raw::fetch::{Query, QueryData, QueryFilter};
use crate::registry::Schema;

pub trait Sealed {}

/// What [`Query::par_for_each_with`] can emit into. Sealed.
///
/// | pass | the closure gets `&mut` of |
/// |---|---|
/// | `&mut` of [`Commands`], [`Deferred`] or [`CommandBuffer`] | a [`CommandBuffer`] |
/// | `&mut` of [`EventWriter`] | an [`EventBuffer`] |
/// | `&mut Vec<T>` | a `Vec<T>`, whose values are appended |
/// | a tuple of these | a tuple of those |
///
/// Needs the feature `parallel`.
pub trait Sink: Sealed {
    /// What one part of the loop emits into.
    type Part: Default + Send;

    #[doc(hidden)]
    fn merge(&mut self, part: Self::Part);
}

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    /// As [`par_for_each`](Self::par_for_each), but `f` can emit commands, events or values. They
    /// reach `sink` in index order, whatever the number of threads.
    ///
    /// Needs the feature `parallel`.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Fuse(u32);
    /// # #[derive(Event)] struct Blast(Entity);
    /// # world! { Game { components: [Fuse], events: [Blast] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// fn burn(mut bombs: Query<(Entity, &mut Fuse)>, mut later: Deferred<Game>, mut blasts: EventWriter<Blast>) {
    ///     bombs.par_for_each_with((&mut later, &mut blasts), |(bomb, fuse), (later, blasts)| {
    ///         fuse.0 -= 1;
    ///         if fuse.0 == 0 {
    ///             blasts.send(Blast(bomb));
    ///             later.despawn(bomb);
    ///         }
    ///     });
    /// }
    ///
    /// world.spawn_batch([Fuse(1), Fuse(5)]);
    /// world.run(burn);
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "ParallelWriter")]
    pub fn par_for_each_with<'a, K: Sink>(
        &'a mut self,
        mut sink: K,
        f: impl Fn(D::Item<'a>, &mut K::Part) + Sync,
    ) {
        self.par_collect(f).for_each(|part| sink.merge(part));
    }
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
