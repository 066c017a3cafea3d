//! Callbacks on the insertion and removal of components.

use alloc::boxed::Box;
use alloc::collections::{BTreeSet, VecDeque};
use alloc::sync::Weak;
use alloc::vec::Vec;
use core::any::Any;

use super::context::{Cause, Hook, Queued};
use crate::bits::PAGE;
use crate::component::Component;
use crate::entity::Entity;
use crate::raw::bundle::Bundle;
use crate::raw::shape::Shape;
use crate::registry::{Schema, Stores};
use crate::world::{World, WorldBuilder};

/// The second argument is the removed value, if it has already left the world.
type Callback<S> = Box<dyn Fn(&mut Hook<'_, S>, Option<&dyn Any>) + Send + Sync>;

struct Callbacks<S: Schema> {
    on_insert: Vec<Callback<S>>,
    on_remove: Vec<Callback<S>>,
    /// Whether the type has any of those, or its owner has hooks of its own for it.
    is_hooked: bool,
}

/// A change whose hooks are deferred until both ends of every link agree again.
pub(in crate::world) enum Happening<S: Schema> {
    Inserted(usize),
    Removed(usize, Box<dyn Any + Send + Sync>),
    /// An owner's hook, such as `on_link`, and the second entity to call it with.
    Custom(fn(&mut Hook<'_, S>, Entity), Entity),
}

type Waiting<S> = VecDeque<(Entity, Cause, Happening<S>)>;

/// An index of the values that wait for their removal hooks: holder, component index, and distance from the
/// back of the queue, which does not change as the front is popped.
struct Removals(BTreeSet<(Entity, usize, usize)>);

impl Removals {
    fn of<S: Schema>(waiting: &Waiting<S>) -> Self {
        let removal = |(distance, (entity, _, happening)): (usize, &(Entity, _, _))| match happening
        {
            Happening::Removed(component, _) => Some((*entity, *component, distance)),
            _ => None,
        };
        Self(waiting.iter().rev().enumerate().filter_map(removal).collect())
    }

    /// The first value in `waiting` that `entity` has lost of this component.
    fn next<'w, S: Schema>(
        &self,
        waiting: &'w Waiting<S>,
        entity: Entity,
        component: usize,
    ) -> Option<&'w Box<dyn Any + Send + Sync>> {
        let mut still_waiting =
            self.0.range((entity, component, 0)..(entity, component, waiting.len()));
        let &(_, _, distance) = still_waiting.next_back()?;
        match &waiting[waiting.len() - 1 - distance].2 {
            Happening::Removed(_, value) => Some(value),
            _ => None,
        }
    }
}

/// A world's hooks, and the state of the call that is running them.
pub(crate) struct Hooks<S: Schema> {
    /// By component index; empty if the world has no hook.
    callbacks: Vec<Callbacks<S>>,
    /// The `filter_bit` of each component that has a hook. Most others are ruled out by one test of this word.
    filter: u64,
    pub(in crate::world) waiting: Waiting<S>,
    /// The components that owners have inserted, and whose requirements are to be added before any hook runs.
    pub(in crate::world) unmet: Vec<(Entity, Cause, usize)>,
    pub(in crate::world) queued: Queued<S>,
    /// The cause of the running call.
    pub(in crate::world) cause: Cause,
    /// Alive while an enclosing call is going to apply `queued`. That call holds the `Arc`, so this expires
    /// when it returns, even if the world was swapped out in the meantime.
    pub(in crate::world) enclosing: Weak<()>,
    /// Set if the enclosing call is `batch`, whose cause overrides that of each call inside it.
    pub(in crate::world) enclosing_cause: Option<Cause>,
    /// What hooks are told during a replay. Unlike a batch, that does not change when they run.
    pub(in crate::world) forced_cause: Option<Cause>,
    #[cfg(feature = "inspect")]
    pub(super) journal: Option<Box<super::journal::Journal>>,
}

/// By component, whether it has a hook. It is empty if the world has none.
#[cfg(feature = "inspect")]
pub(super) struct HookedTypes(Vec<bool>);

#[cfg(feature = "inspect")]
impl<S: Schema> Hooks<S> {
    /// Has every component count as hooked, and returns which did.
    pub(super) fn enable_for_all(&mut self) -> HookedTypes {
        let before = HookedTypes(self.callbacks.iter().map(|it| it.is_hooked).collect());
        (0..S::COMPONENTS.len()).for_each(|component| self.enable_for(component));
        before
    }

    pub(super) fn enable_only(&mut self, HookedTypes(hooked): HookedTypes) {
        self.callbacks.truncate(hooked.len());
        self.filter = 0;
        for (component, is_hooked) in hooked.into_iter().enumerate() {
            self.callbacks[component].is_hooked = is_hooked;
            self.filter |= if is_hooked { filter_bit(component) } else { 0 };
        }
    }
}

#[inline(always)]
const fn filter_bit(component: usize) -> u64 {
    1 << (component % PAGE)
}

impl<S: Schema> Hooks<S> {
    pub(in crate::world) fn new() -> Self {
        Self {
            callbacks: Vec::new(),
            filter: 0,
            waiting: VecDeque::new(),
            unmet: Vec::new(),
            queued: Queued::default(),
            cause: Cause::Insert,
            enclosing: Weak::new(),
            enclosing_cause: None,
            forced_cause: None,
            #[cfg(feature = "inspect")]
            journal: None,
        }
    }

    #[inline(always)]
    pub(in crate::world) fn exist(&self) -> bool {
        !self.callbacks.is_empty()
    }

    pub(in crate::world) fn enable(&mut self) {
        let none = || Callbacks { on_insert: Vec::new(), on_remove: Vec::new(), is_hooked: false };
        self.callbacks.resize_with(S::COMPONENTS.len(), none);
    }

    /// Notes that a component has a hook of any kind.
    pub(in crate::world) fn enable_for(&mut self, component: usize) {
        self.enable();
        self.callbacks[component].is_hooked = true;
        self.filter |= filter_bit(component);
    }

    #[inline(always)]
    pub(in crate::world) fn exist_for(&self, component: usize) -> bool {
        self.filter & filter_bit(component) != 0
            && (S::COMPONENTS.len() <= PAGE || self.callbacks[component].is_hooked)
    }

    #[inline(always)]
    pub(in crate::world) fn exist_for_any<B: Bundle<S>>(&self) -> bool {
        let (mut bits, mut any) = (0, false);
        B::for_each_index(&mut |index| bits |= filter_bit(index));
        if self.filter & bits != 0 {
            B::for_each_index(&mut |index| any |= self.exist_for(index));
        }
        any
    }

    /// Whether any hook or command of a hook is waiting.
    #[inline(always)]
    pub(in crate::world) fn have_work(&self) -> bool {
        !self.waiting.is_empty() || !self.unmet.is_empty() || !self.queued.commands.is_empty()
    }

    #[inline(always)]
    pub(in crate::world) fn watch_insert(&self, component: usize) -> bool {
        self.exist_for(component) && !self.callbacks[component].on_insert.is_empty()
    }

    #[inline(always)]
    pub(in crate::world) fn watch_remove(&self, component: usize) -> bool {
        self.exist_for(component) && !self.callbacks[component].on_remove.is_empty()
    }

    pub(in crate::world) fn is_nested(&self) -> bool {
        self.enclosing.strong_count() > 0
    }

    #[inline]
    pub(in crate::world) fn batch_cause(&self) -> Option<Cause> {
        self.enclosing_cause.filter(|_| self.is_nested())
    }

    /// Notes the cause of the call that is starting. Out of line, to keep each caller small.
    #[inline(never)]
    pub(in crate::world) fn begin(&mut self, cause: Cause) {
        self.cause = self.cause_or(cause);
    }

    /// The enclosing batch's cause if there is one, and otherwise `cause`.
    #[inline]
    pub(in crate::world) fn cause_or(&self, cause: Cause) -> Cause {
        self.batch_cause().unwrap_or(cause)
    }
}

fn callback<S: Stores<T>, T: Component>(
    hook: impl Fn(&mut Hook<'_, S>, &T) + Send + Sync + 'static,
) -> Callback<S> {
    let name = core::any::type_name_of_val(&hook);
    Box::new(move |context, removed| {
        let removed = removed.and_then(<dyn Any>::downcast_ref);
        if let Some(value) = removed.or_else(|| context.world().get::<T>(context.entity())) {
            context.call_as(name, |context| hook(context, value));
        }
    })
}

impl<S: Schema> WorldBuilder<S> {
    /// The hooks of a component, to add one to.
    fn watch(&mut self, component: usize) -> &mut Callbacks<S> {
        self.world.hooks.enable_for(component);
        self.world.watched[component / PAGE] |= filter_bit(component);
        &mut self.world.hooks.callbacks[component]
    }

    /// Calls `hook` with each `T` that an entity gets, once the whole call has been stored.
    /// A value that replaces another counts. Several hooks run in the order they were added.
    #[doc(alias("on_add", "on_set", "OnAdd", "OnSet"))]
    pub fn on_insert<T: Component>(
        mut self,
        hook: impl Fn(&mut Hook<'_, S>, &T) + Send + Sync + 'static,
    ) -> Self
    where
        S: Stores<T>,
    {
        self.watch(S::INDEX).on_insert.push(callback(hook));
        self
    }

    /// Calls `hook` with each `T` that an entity is about to lose, or, if relation upkeep takes it,
    /// has just lost. A value that is replaced counts. Dropping a world runs no hooks; [`World::clear`] does.
    ///
    /// In a despawn every victim is still whole. Holders come before what they hold, level by level
    /// in list order, and an entity's components in the order that `world!` declares them.
    #[doc(alias("OnRemove", "on_discard"))]
    pub fn on_remove<T: Component>(
        mut self,
        hook: impl Fn(&mut Hook<'_, S>, &T) + Send + Sync + 'static,
    ) -> Self
    where
        S: Stores<T>,
    {
        self.watch(S::INDEX).on_remove.push(callback(hook));
        self
    }
}

impl<S: Schema> World<S> {
    /// Queues the insertion hooks of a component that `entity` has just gained.
    #[inline(always)]
    pub(in crate::world) fn announce_insertion(
        &mut self,
        component: usize,
        entity: Entity,
        cause: Cause,
    ) {
        if self.hooks.exist_for(component) {
            self.note_insertion(entity, component, cause);
            if self.hooks.watch_insert(component) {
                self.hooks.waiting.push_back((entity, cause, Happening::Inserted(component)));
            }
        }
    }

    /// Runs the removal hooks of a component that `entity` may have.
    pub(in crate::world) fn announce_removal(
        &mut self,
        component: usize,
        entity: Entity,
        cause: Cause,
    ) {
        // In a batch, the insertion hooks of this very value may still be waiting.
        if self.hooks.watch_remove(component) || self.hooks.watch_insert(component) {
            self.run_waiting_hooks();
            self.with_hook(entity, cause, |hook| {
                let callbacks = &hook.world().hooks.callbacks[component].on_remove;
                callbacks.iter().for_each(|callback| callback(hook, None));
            });
        }
    }

    /// Runs the removal hooks of what a bundle is about to replace, and queues its insertion hooks.
    /// Owners announce the components that they add.
    #[inline(never)]
    pub(in crate::world) fn announce_write(&mut self, bundle: &Shape, entity: Entity) {
        self.announce_write_of(|visit| bundle.for_each_written(&mut |index| visit(index)), entity);
    }

    /// As `announce_write`, for the components that `for_each` visits.
    #[inline(always)]
    pub(in crate::world) fn announce_write_of(
        &mut self,
        for_each: impl Fn(&mut dyn FnMut(usize)),
        entity: Entity,
    ) {
        let components = self.components;
        let has = |world: &Self, index: usize| {
            world.tables.columns()[index].presence().contains(entity.index())
        };
        for_each(&mut |index| {
            if has(self, index) && !self.is_assembling {
                self.announce_removal(index, entity, self.hooks.cause_or(Cause::Replace));
            }
        });
        for_each(&mut |index| {
            let replaces = has(self, index);
            // During assembly the hook for the replaced value is still waiting, and will see the new one.
            let is_news =
                if replaces { !self.is_assembling } else { components[index].owner.is_none() };
            if is_news {
                let cause =
                    if replaces { self.hooks.cause_or(Cause::Replace) } else { self.hooks.cause };
                self.announce_insertion(index, entity, cause);
            }
        });
    }

    pub(in crate::world) fn run_waiting_hooks(&mut self) {
        if !self.hooks.unmet.is_empty() {
            for (entity, cause, component) in core::mem::take(&mut self.hooks.unmet) {
                self.add_required(entity, [component], cause);
            }
        }
        let mut removals = None;
        while let Some((entity, cause, happening)) = self.hooks.waiting.pop_front() {
            self.with_hook(entity, cause, |hook| {
                let Hooks { callbacks, waiting, .. } = &hook.world().hooks;
                let (callbacks, removed) = match &happening {
                    Happening::Custom(notice, other) => return notice(hook, *other),
                    Happening::Removed(index, value) => (&callbacks[*index].on_remove, Some(value)),
                    Happening::Inserted(index) => {
                        // The same call may have taken the value away again, and put another in its place.
                        let removals = removals.get_or_insert_with(|| Removals::of(waiting));
                        (&callbacks[*index].on_insert, removals.next(waiting, entity, *index))
                    }
                };
                callbacks
                    .iter()
                    .for_each(|callback| callback(hook, removed.map(|value| &**value as _)));
            });
        }
    }
}
