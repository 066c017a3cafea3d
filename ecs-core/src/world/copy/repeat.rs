//! Instances that a replay makes again, on the entity that they had the first time.
//!
//! Only a prefab without links is taken. With one, a repeat would have to find the copy of each part, and undo whatever
//! has been done to the far ends.

use alloc::format;

use smallvec::SmallVec;

use super::clone::{Cloneable, Cloner, Original};
use crate::bits::{Ones, PAGE};
use crate::command::Commands;
use crate::component::PREFAB;
use crate::entity::Entity;
use crate::error::WorldError;
use crate::raw::bundle::{Bundle, BundleView};
use crate::raw::tables::Tables;
use crate::registry::{Facet, Schema};
use crate::world::{Cause, World, WorldExt};

/// An extension, with the call that makes an instance stop following its prefab's file. `ecs-prefab` sets it and `ecs-net`
/// uses it, and neither knows the other.
pub struct DetachInstance<S: Schema>(pub fn(&mut World<S>, Entity));

impl<S: Schema> Default for DetachInstance<S> {
    fn default() -> Self {
        Self(|_, _| {})
    }
}

impl<S: Cloneable> Commands<'_, S> {
    /// As [`instantiate`](Self::instantiate), for an instance that [`World::__instantiate_again`] can repeat.
    #[doc(hidden)]
    pub fn __instantiate_unlinked<B: Bundle<S>>(
        &mut self,
        name: &'static str,
        prefab: Entity,
        overrides: B,
    ) -> Entity {
        self.instantiate_if(name, prefab, overrides, move |world| {
            world.repeatable_types(prefab).map(drop)
        })
    }
}

impl<S: Cloneable> World<S> {
    /// Inserts on `instance` what an `instantiate` would give to a new entity. Its other components stay.
    #[doc(hidden)]
    pub fn __instantiate_again<B: Bundle<S>>(
        &mut self,
        prefab: Entity,
        instance: Entity,
        overrides: B,
    ) -> Result<(), WorldError> {
        let mut types = self.repeatable_types(prefab)?;
        if !self.is_alive(instance) {
            return Err(self.absence(instance));
        }
        BundleView::check(self, Some(instance), &overrides)?;
        B::for_each_index(&mut |overridden| types.retain(|index| *index != overridden));

        let cloners = S::registry().facets::<Cloner<S>>(Facet::Clone);
        let mut copies = core::mem::take(&mut self.cloning.copies);
        copies.clear();
        copies.insert(prefab, instance);
        let result = self.batch(Cause::Clone, |world| {
            let mut replaced = SmallVec::<[usize; 8]>::new();
            B::SHAPE.for_each_written(&mut |index| {
                replaced.extend(world.has_at(index, instance).then_some(index))
            });
            // Announcing a removal runs the insertion hooks that wait, so all come before the first write.
            for &index in types.iter().chain(&replaced) {
                if world.has_at(index, instance) {
                    world.announce_removal(index, instance, Cause::Clone);
                }
            }
            for clone in types.iter().filter_map(|&index| cloners[index].0) {
                clone(world, &[Original::with_copy(prefab, instance)], false, &copies);
            }
            // An assembly announces only the components that are new.
            replaced
                .iter()
                .for_each(|&index| world.announce_insertion(index, instance, Cause::Clone));
            world.assemble(|world| world.insert(instance, overrides))?;
            world.complete_copies(core::iter::once(instance));
            Ok(())
        });
        self.cloning.copies = copies;
        result
    }

    /// The components that an instance of `prefab` is given. Fails if one of them has an owner.
    fn repeatable_types(&self, prefab: Entity) -> Result<SmallVec<[usize; 32]>, WorldError> {
        if !self.is_alive(prefab) {
            return Err(self.absence(prefab));
        }
        let cloners = S::registry().facets::<Cloner<S>>(Facet::Clone);
        let in_word = |word| {
            Ones(self.tables.types_of::<S>(prefab, word, u64::MAX).0)
                .map(move |bit| word * PAGE + bit)
        };
        let all = (0..Tables::<S>::TYPE_WORDS).flat_map(in_word);
        let types =
            SmallVec::from_iter(all.filter(|&index| index != PREFAB && cloners[index].0.is_some()));
        match types.iter().map(|&index: &usize| &self.components[index]).find(|it| it.owner.is_some()) {
            None => Ok(types),
            Some(owned) => Err(WorldError::Refused(
                format!(
                    "prefab {prefab} cannot be predicted, since its `{}` is a link or has an `ext::Owner`: take that out \
                     of the prefab and give it in the overrides, and make each part a prefab of its own",
                    owned.about.written
                )
                .into(),
            )),
        }
    }
}
