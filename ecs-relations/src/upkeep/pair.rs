//! Changes to both ends of a link, and the strategies that they fire.

use alloc::vec::Vec;
use core::marker::PhantomData;

use ecs_core::ext::{BundleView, WorldExt};
use ecs_core::{Cause, Entity, Hook, Stores, World};

use super::Upkeep;
use super::check::{check, check_replacement, is_clearly_allowed, note_link};
use super::end::{
    Leftovers, NewEnd, cut, drop_leftovers, recycle, sweep_in_turn, take_field, trim,
};
use crate::error::LinkError;
use crate::hooks::{self, LINK, UNLINK, UPKEEP};
use crate::link::{Edit, FieldMut, Link, LinkData, LinkField, LinkSet, field_of, same_type};
use crate::read::{links_of, side};
use crate::rules::{OnDelete, Rules};

/// A side and its opposite. They are one type in symmetric and one-way relations.
pub(super) struct Pair<Near, Far>(pub(super) PhantomData<fn(Near, Far)>);

impl<Near: Link, Far: Link> Pair<Near, Far> {
    /// Whether the two ends of a link count as one for hooks.
    #[inline(always)]
    pub(super) fn ends_are_one(rules: Rules) -> bool {
        same_type::<Near, Far>() && rules.is_mirrored()
    }

    /// Whether the `PLAIN` builds of the functions below apply. They have the commonest rules as
    /// constants and no hooks, which nearly halves the instructions.
    #[inline(always)]
    fn is_plain<S: Stores<Near> + Stores<Far>>(edit: &Edit<'_, S>) -> bool {
        side::<S, Near>(edit.world()).is_plain && !Self::has_hooks(edit)
    }

    #[inline(always)]
    pub(super) fn has_hooks<S: Stores<Near> + Stores<Far>>(edit: &Edit<'_, S>) -> bool {
        edit.has_hooks_for::<Near>() || edit.has_hooks_for::<Far>()
    }

    #[inline(always)]
    fn rules<S: Stores<Near>, const PLAIN: bool>(edit: &Edit<'_, S>) -> Rules {
        let rules = side::<S, Near>(edit.world()).rules;
        if PLAIN { rules.as_plain() } else { rules }
    }

    /// Fires the near strategy for a link from `holder` to `target` that has just been deleted.
    #[inline(always)]
    fn fire<S: Stores<Near> + Stores<Far>, const PLAIN: bool>(
        edit: &mut Edit<'_, S>,
        rules: Rules,
        (holder, target): (Entity, Entity),
        cause: Cause,
    ) -> Option<Leftovers<Far>> {
        if rules.near == OnDelete::Despawn {
            edit.__despawn_unlinked(holder, target);
        }
        if cfg!(feature = "zones") && edit.world().__has_unloaded() && rules.unlinks_far() {
            edit.sever::<Far>(target, holder);
        }
        let far =
            if rules.unlinks_far() { cut::<S, Far>(edit, target, holder, UPKEEP) } else { None };
        if !PLAIN && Self::has_hooks(edit) && hooks::is_announced::<S, Near>(edit.world(), target) {
            hooks::announce::<S, Near, UNLINK>(edit, holder, target, cause);
            if far.is_some() && !Self::ends_are_one(rules) {
                hooks::announce::<S, Far, UNLINK>(edit, target, holder, cause);
            }
        }
        far
    }

    /// Adds whichever ends of a checked link are missing.
    #[inline(always)]
    fn connect<S: Stores<Near> + Stores<Far>, const PLAIN: bool>(
        edit: &mut Edit<'_, S>,
        (holder, target): (Entity, Entity),
        data: LinkData<Near>,
        shell: &mut Option<Near>,
    ) {
        let (world, rules) = (edit.world(), Self::rules::<S, PLAIN>(edit));
        let has_near = || links_of::<S, Near>(world, holder).contains(target);
        let has_far = || links_of::<S, Far>(world, target).contains(holder);
        let (has_near, has_far) = match rules.is_mirrored() {
            // The ends always agree, so look at only one, and prefer a single link to a list.
            true => [if Far::Field::MANY { has_near() } else { has_far() }; 2].into(),
            false => (has_near(), !rules.two_way || has_far()),
        };
        if has_near && has_far {
            return;
        }
        let has_far = has_far || (same_type::<Near, Far>() && holder == target);

        let near = (!has_near).then(|| NewEnd::prepare(world, holder, data, shell));
        let far = (!has_far)
            .then(|| NewEnd::<Far>::prepare(world, target, Default::default(), &mut None));
        let (cause, replace) =
            if PLAIN { (UPKEEP, UPKEEP) } else { (edit.cause(), edit.replace_cause()) };
        // No closures here: they would not be inlined.
        let (mut old_target, mut old_holder) = (None, None);
        if let Some(end) = near {
            old_target = end.write(edit, holder, target, cause);
        }
        if let Some(end) = far {
            old_holder = end.write(edit, target, holder, UPKEEP);
        }
        if rules.keeps_order::<Near, Far>() {
            if !has_near {
                note_link::<S, Near>(edit.world(), holder, target);
            }
            if !has_far {
                note_link::<S, Far>(edit.world(), target, holder);
            }
        }
        let (mut of_target, mut of_holder) = (None, None);
        if let Some(old) = old_target {
            of_target = Self::fire::<S, PLAIN>(edit, rules, (holder, old), replace);
        }
        if let Some(old) = old_holder {
            of_holder =
                Pair::<Far, Near>::fire::<S, PLAIN>(edit, rules.reversed(), (target, old), replace);
        }
        drop_leftovers(of_target);
        drop_leftovers(of_holder);
        if !PLAIN && Self::has_hooks(edit) {
            if !has_near {
                hooks::announce::<S, Near, LINK>(edit, holder, target, cause);
            }
            if !has_far && !Self::ends_are_one(rules) {
                hooks::announce::<S, Far, LINK>(edit, target, holder, cause);
            }
        }

        if Near::Field::MANY && !has_near && !rules.is_backed() {
            sweep_in_turn::<S, Near>(edit, holder, target);
        }
        if Far::Field::MANY && !has_far && !rules.unlinks_far() {
            sweep_in_turn::<S, Far>(edit, target, holder);
        }
    }

    /// Adds the checked links of `field`.
    #[inline(always)]
    fn connect_all<S: Stores<Near> + Stores<Far>, const PLAIN: bool>(
        edit: &mut Edit<'_, S>,
        holder: Entity,
        mut field: Near::Field,
        mut shell: Option<Near>,
    ) {
        match field.view_mut() {
            FieldMut::One(target) => {
                Self::connect::<S, PLAIN>(edit, (holder, *target), Default::default(), &mut shell)
            }
            FieldMut::Many(links) => {
                for (target, data) in links.take_all() {
                    Self::connect::<S, PLAIN>(edit, (holder, target), data, &mut shell);
                }
            }
        }
    }

    #[inline(never)]
    fn check_and_link<S: Stores<Near> + Stores<Far>>(
        &self,
        edit: &mut Edit<'_, S>,
        holder: Entity,
        field: Near::Field,
    ) -> Result<(), LinkError> {
        if !edit.world().is_alive(holder) {
            return Err(LinkError::absent(edit.world(), holder));
        }
        check::<S, Near, Far>(edit.world(), Some(holder), field.view(), LinkSet::Empty)?;
        self.link(edit, holder, field, None);
        Ok(())
    }

    /// Deletes one link, and returns whether it was there with a live target.
    #[inline(always)]
    fn disconnect<S: Stores<Near> + Stores<Far>, const PLAIN: bool>(
        edit: &mut Edit<'_, S>,
        holder: Entity,
        target: Entity,
    ) -> bool {
        let (rules, cause) =
            (Self::rules::<S, PLAIN>(edit), if PLAIN { UPKEEP } else { edit.cause() });
        let Some(near) = cut::<S, Near>(edit, holder, target, cause) else {
            return false;
        };
        let far = Self::fire::<S, PLAIN>(edit, rules, (holder, target), cause);
        let had_far_end = far.is_some();
        drop_leftovers(Some(near));
        drop_leftovers(far);
        if !rules.is_backed() {
            trim::<S, Near>(edit, holder);
        }
        had_far_end || edit.world().is_alive(target)
    }
}

impl<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link> Upkeep<S, Near> for Pair<Near, Far> {
    fn check(
        &self,
        world: &World<S>,
        holder: Option<Entity>,
        field: &Near::Field,
        bundle: BundleView<'_, S>,
    ) -> Result<(), LinkError> {
        let opposite = if same_type::<Near, Far>() { None } else { bundle.get::<Far>() };
        check::<S, Near, Far>(world, holder, field.view(), LinkSet::of(opposite))
    }

    fn link(
        &self,
        edit: &mut Edit<'_, S>,
        holder: Entity,
        field: Near::Field,
        shell: Option<Near>,
    ) {
        Self::connect_all::<S, false>(edit, holder, field, shell);
    }

    fn try_link(
        &self,
        edit: &mut Edit<'_, S>,
        holder: Entity,
        field: Near::Field,
    ) -> Result<(), LinkError> {
        if Self::is_plain(edit)
            && let Some(target) = field.view().only()
            && is_clearly_allowed::<S, Near, Far>(edit.world(), holder, target)
        {
            Self::connect_all::<S, true>(edit, holder, field, None);
            return Ok(());
        }
        self.check_and_link(edit, holder, field)
    }

    fn check_replacement(
        &self,
        world: &World<S>,
        holder: Entity,
        field: &Near::Field,
    ) -> Result<(), LinkError> {
        check_replacement::<S, Near, Far>(world, holder, field.view())
    }

    fn link_batch(
        &self,
        edit: &mut Edit<'_, S>,
        pairs: &[(Entity, Entity)],
    ) -> Vec<(usize, LinkError)> {
        let (is_plain, mut refused) = (Self::is_plain(edit), Vec::new());
        for (at, &(holder, target)) in pairs.iter().enumerate() {
            if is_plain && is_clearly_allowed::<S, Near, Far>(edit.world(), holder, target) {
                Self::connect::<S, true>(edit, (holder, target), Default::default(), &mut None);
            } else if let Err(error) =
                self.check_and_link(edit, holder, field_of([(target, Default::default())]))
            {
                refused.push((at, error));
            }
        }
        refused
    }

    fn unlink(&self, edit: &mut Edit<'_, S>, holder: Entity, target: Entity) -> bool {
        match Self::is_plain(edit) {
            true => Self::disconnect::<S, true>(edit, holder, target),
            false => Self::disconnect::<S, false>(edit, holder, target),
        }
    }

    fn unlinked(&self, edit: &mut Edit<'_, S>, holder: Entity, field: &Near::Field) {
        let rules = side::<S, Near>(edit.world()).rules;
        edit.run_to_end(|edit| {
            for target in field.view().iter() {
                Self::fire::<S, false>(edit, rules, (holder, target), edit.cause());
            }
        });
    }

    fn clear(&self, edit: &mut Edit<'_, S>, holder: Entity) {
        let Some(mut field) = take_field::<S, Near>(edit, holder) else {
            return;
        };
        let _emptied =
            if Near::HAS_DATA { None } else { edit.discard::<Near>(holder, edit.cause()) };
        self.unlinked(edit, holder, &field);
        recycle::<S, Near>(edit, &mut field);
    }

    fn announce_despawn(&self, hook: &mut Hook<'_, S>) {
        let (world, holder) = (hook.world(), hook.entity());
        if !hooks::exist::<S, Near, UNLINK>(world) && !hooks::exist::<S, Far, UNLINK>(world) {
            return;
        }
        let rules = side::<S, Near>(world).rules;
        let is_one = Self::ends_are_one(rules);
        for target in hooks::announced_links::<S, Near>(world, holder) {
            // A target that is dying too announces its own end.
            let dies_too = hook.is_dying(target);
            if !(is_one && dies_too && target < holder) {
                hooks::call::<S, Near, UNLINK>(hook, target);
            }
            let loses_end =
                rules.unlinks_far() && links_of::<S, Far>(world, target).contains(holder);
            if loses_end && !dies_too && !is_one {
                hooks::call::<S, Far, UNLINK>(&mut hook.about(target), holder);
            }
        }
    }

    fn release(&self, edit: &mut Edit<'_, S>, holder: Entity) {
        let rules = side::<S, Near>(edit.world()).rules;
        let unlinks = rules.unlinks_far();
        if !unlinks && !Near::Field::MANY {
            return;
        }
        let Some(mut field) = take_field::<S, Near>(edit, holder) else {
            return;
        };
        if unlinks {
            edit.run_to_end(|edit| {
                for target in field.view().iter() {
                    if !edit.is_dying(target)
                        && cut::<S, Far>(edit, target, holder, UPKEEP).is_some()
                    {
                        edit.__note_link::<Far>((target, holder), UNLINK, edit.cause());
                    }
                }
            });
        }
        recycle::<S, Near>(edit, &mut field);
    }
}
