//! The link calls as commands.

use core::cmp::Ordering;

use ecs_core::ext::List;
use ecs_core::{Bundle, CommandBuffer, Entity, Schema, Stores, World};

use crate::calls::WorldLinks;
use crate::edits::EditLinks;
use crate::link::{EntityLink, EntityLinks, Link, LinkData};
use crate::sealed::IsBuffer;
use crate::walk::WorldWalks;

/// Keeps the targets of a command until it is applied.
fn keep(targets: impl IntoIterator<Item = Entity>) -> List<Entity, 2> {
    let mut kept = List::default();
    targets.into_iter().for_each(|target| kept.push(target));
    kept
}

/// Declares each command once, for both the trait and its impl.
macro_rules! link_commands {
    ($(#[$about:meta])* $commands_trait:ident; $(
        $(#[$doc:meta])*
        fn $name:ident<$link:ident: $kind:ident $(, $bundle:ident)?>($commands:ident $(, $argument:ident: $type:ty)*) $(where [$($bound:tt)*])? $body:block
    )*) => {
        $(#[$about])*
        pub trait $commands_trait<S: Schema>: IsBuffer<S> {$(
            $(#[$doc])*
            fn $name<$link: $kind $(, $bundle: Bundle<S>)?>(&mut self $(, $argument: $type)*)
            where
                S: Stores<$link>, $($($bound)*)?;
        )*}

        impl<S: Schema> $commands_trait<S> for CommandBuffer<S> {$(
            #[inline]
            fn $name<$link: $kind $(, $bundle: Bundle<S>)?>(&mut self $(, $argument: $type)*)
            where
                S: Stores<$link>, $($($bound)*)?
            {
                let $commands = self;
                $body
            }
        )*}
    };
}

link_commands! {
    /// Adds the [link calls](WorldLinks) to [`CommandBuffer`], and so to `Commands` and `Deferred`.
    /// A call that fails, or whose holder has died, is skipped whole and reported. Sealed.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// # #[derive(EntityLink)] struct Parent(Entity);
    /// # #[derive(EntityLinks)] struct Children(Links);
    /// # world! { Game { components: [Parent, Children] } }
    /// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
    /// let [ship, sailor] = [(); 2].map(|()| world.spawn(()));
    /// world.run(move |mut commands: Commands<Game>| commands.set_link::<Parent>(sailor, ship));
    /// assert!(world.links::<Children>(ship).eq([sailor]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    LinkCommands;

    /// Queues [`WorldLinks::set_link`].
    fn set_link<L: EntityLink>(commands, holder: Entity, target: Entity) {
        commands.try_queue("set_link", move |world| world.set_link::<L>(holder, target));
    }

    /// Queues [`WorldLinks::remove_link`].
    fn remove_link<L: EntityLink>(commands, holder: Entity) {
        commands.queue_on("remove_link", holder, move |world| _ = world.remove_link::<L>(holder));
    }

    /// Queues [`WorldLinks::add_links`].
    fn add_links<Ls: EntityLinks>(commands, holder: Entity, targets: impl IntoIterator<Item = Entity>) {
        let targets = keep(targets);
        commands.try_queue("add_links", move |world| {
            world.add_links::<Ls>(holder, targets.iter().copied())
        });
    }

    /// Queues [`WorldLinks::add_link_with`].
    fn add_link_with<Ls: EntityLinks>(commands, holder: Entity, target: Entity, data: LinkData<Ls>) {
        commands.try_queue("add_link_with", move |world| {
            world.add_link_with::<Ls>(holder, target, data)
        });
    }

    /// Queues [`WorldLinks::insert_links`].
    fn insert_links<Ls: EntityLinks>(
        commands, holder: Entity, position: usize, targets: impl IntoIterator<Item = Entity>
    ) {
        let targets = keep(targets);
        commands.try_queue("insert_links", move |world| {
            world.insert_links::<Ls>(holder, position, targets.iter().copied())
        });
    }

    /// Queues [`WorldLinks::move_link`].
    fn move_link<Ls: EntityLinks>(commands, holder: Entity, target: Entity, position: usize) {
        commands.try_queue("move_link", move |world| world.move_link::<Ls>(holder, target, position));
    }

    /// Queues [`WorldLinks::sort_links_by`].
    fn sort_links_by<Ls: EntityLinks>(
        commands, holder: Entity, compare: impl FnMut(&World<S>, Entity, Entity) -> Ordering + Send + 'static
    ) {
        commands.queue_on("sort_links_by", holder, move |world| {
            world.sort_links_by::<Ls>(holder, compare);
        });
    }

    /// Queues [`WorldLinks::remove_links`].
    fn remove_links<Ls: EntityLinks>(commands, holder: Entity, targets: impl IntoIterator<Item = Entity>) {
        let targets = keep(targets);
        commands.queue_on("remove_links", holder, move |world| {
            world.remove_links::<Ls>(holder, targets.iter().copied());
        });
    }

    /// Queues [`WorldLinks::clear_links`].
    fn clear_links<Ls: EntityLinks>(commands, holder: Entity) {
        commands.queue_on("clear_links", holder, move |world| _ = world.clear_links::<Ls>(holder));
    }

    /// Queues [`WorldWalks::insert_on_subtree`].
    fn insert_on_subtree<Ls: Link>(commands, root: Entity, bundle: impl Bundle<S> + Clone) {
        commands.queue_on("insert_on_subtree", root, move |world| {
            world.insert_on_subtree::<Ls>(root, bundle);
        });
    }

    /// Queues [`WorldWalks::remove_from_subtree`].
    fn remove_from_subtree<Ls: Link, B>(commands, root: Entity) {
        commands.queue_on("remove_from_subtree", root, move |world| {
            world.remove_from_subtree::<Ls, B>(root);
        });
    }
}

link_commands! {
    /// As [`LinkCommands`], for the calls of [`EditLinks`]. Sealed.
    ///
    /// ```
    /// # use ecs_relations::prelude::v2::*;
    /// # #[derive(EntityLink)] struct Parent(Entity);
    /// # #[derive(EntityLinks)] struct Children(Links);
    /// # #[derive(Component)] struct Wrecked;
    /// # world! { Game { components: [Parent, Children, Wrecked] } }
    /// fn lose_cargo(wrecks: Query<Entity, With<Wrecked>>, mut commands: Commands<Game>) {
    ///     wrecks.iter().for_each(|wreck| commands.despawn_linked::<Children>(wreck));
    /// }
    /// ```
    EditLinkCommands;

    /// Queues [`EditLinks::replace_links`].
    fn replace_links<Ls: EntityLinks>(commands, holder: Entity, targets: impl IntoIterator<Item = Entity>) {
        let targets = keep(targets);
        commands.try_queue("replace_links", move |world| {
            world.replace_links::<Ls>(holder, targets.iter().copied())
        });
    }

    /// Queues [`EditLinks::set_link_data`].
    fn set_link_data<Ls: EntityLinks>(commands, holder: Entity, target: Entity, data: LinkData<Ls>)
    where [LinkData<Ls>: Clone]
    {
        commands.try_queue("set_link_data", move |world| world.set_link_data::<Ls>(holder, target, data));
    }

    /// Queues [`EditLinks::despawn_linked`].
    fn despawn_linked<T: Link>(commands, holder: Entity) {
        commands.queue_on("despawn_linked", holder, move |world| _ = world.despawn_linked::<T>(holder));
    }
}
