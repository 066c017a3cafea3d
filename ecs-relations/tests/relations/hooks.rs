//! Hooks in cascades and cycles, and commands that link.

use std::sync::{Arc, Mutex};

use ecs_relations::UPKEEP;
use ecs_relations::prelude::*;

#[derive(Component, Clone)]
struct Name(&'static str);
#[derive(EntityLink)]
struct Parent(Entity);
#[derive(EntityLinks)]
struct Children(Links);
#[derive(EntityLinks)]
struct Friends(Links<u32>);

world! { Game { components: [Name, Parent, Children, Friends] } }

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn add(&self, entry: String) {
        self.0.lock().unwrap().push(entry);
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

fn builder() -> WorldBuilder<Game> {
    World::builder()
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
        .relation(ManyToMany::<Friends, Friends>::new())
}

fn name(world: &World<Game>, entity: Entity) -> &'static str {
    world.get::<Name>(entity).unwrap().0
}

/// Logs each removed name with those of its ancestors.
fn log_paths(log: &Log) -> impl Fn(&mut Hook<Game>, &Name) + use<> {
    let log = log.clone();
    move |hook, own| {
        let world = hook.world();
        world.check_relations().unwrap();
        let above = world.ancestors::<Parent>(hook.entity()).map(|ancestor| name(world, ancestor));
        log.add([own.0].into_iter().chain(above).collect::<Vec<_>>().join("<"));
    }
}

#[test]
fn removal_hooks_see_every_victim_whole_owners_first() {
    let log = Log::default();
    let mut world = builder().on_remove(log_paths(&log)).build().unwrap();
    for despawn_root in [true, false] {
        let root = world.spawn(Name("root"));
        let late = world.spawn(Name("late"));
        let mid = world.spawn((Name("mid"), Parent(root)));
        world.spawn((Name("leaf"), Parent(mid)));
        world.set_link::<Parent>(late, root).unwrap();
        if despawn_root {
            world.despawn(root);
            assert_eq!(log.take(), ["root", "mid<root", "late<root", "leaf<mid<root"]);
        } else {
            world.despawn(mid);
            assert_eq!(log.take(), ["mid<root", "leaf<mid<root"]);
        }
    }
}

#[test]
fn a_hook_may_despawn_or_adopt_during_a_cascade() {
    for case in 0..4 {
        let log = Log::default();
        let meddle = move |hook: &mut Hook<Game>, own: &Name| {
            let (world, parent) = (hook.world(), hook.entity());
            let other = world.entities().next().unwrap();
            match (own.0, case) {
                ("parent", 0) => hook.commands().despawn(other),
                ("parent", 1) => {
                    hook.commands().despawn(world.links::<Children>(parent).nth(7).unwrap())
                }
                ("parent", 2) => hook.commands().despawn(parent),
                ("parent", _) => hook.commands().add_links::<Children>(parent, [other]),
                _ => {}
            }
        };
        let mut world = builder().on_remove(log_paths(&log)).on_remove(meddle).build().unwrap();
        world.spawn(Name("other"));
        let parent = world.spawn(Name("parent"));
        world.spawn_batch((0..50).map(|_| (Name("child"), Parent(parent))));
        world.despawn(parent);
        let survivors = usize::from(case != 0);
        assert_eq!((world.len(), log.take().len()), (survivors, 52 - survivors));
        assert_eq!(world.take_report().skipped().len(), survivors);
        assert!(world.query::<&Parent>().is_empty());
    }
}

#[test]
fn a_bulk_despawn_through_a_cycle_runs_each_hook_once() {
    let (log, unlinks) = (Log::default(), Log::default());
    let record = unlinks.clone();
    let builder = builder().on_unlink::<Friends>(move |_, _, _| record.add(String::new()));
    let mut world = builder.on_remove(log_paths(&log)).build().unwrap();
    for _ in 0..1000 {
        let a = world.spawn(Name("a"));
        let b = world.spawn((Name("b"), Parent(a)));
        world.add_link_with::<Friends>(a, b, 3).unwrap();
        assert_eq!(world.despawn_matching::<With<Name>>(), 2);
        assert_eq!((world.len(), log.take().len(), unlinks.take().len()), (0, 2, 1));
    }
}

#[test]
fn link_hooks_get_holder_target_and_cause_from_either_side() {
    let log = Log::default();
    let record = |sign| {
        let log = log.clone();
        move |hook: &mut Hook<Game>, holder, target| {
            let world = hook.world();
            world.check_relations().unwrap();
            assert_eq!(hook.entity(), holder);
            log.add(format!(
                "{}{sign}{} {:?}",
                name(world, holder),
                name(world, target),
                hook.cause()
            ));
        }
    };
    let builder = builder().on_link::<Parent>(record('+')).on_unlink::<Parent>(record('-'));
    let mut world = builder.on_unlink::<Children>(record('/')).build().unwrap();
    let [p, q] = [world.spawn(Name("p")), world.spawn(Name("q"))];
    let c = world.spawn((Name("c"), Parent(p)));
    world.set_link::<Parent>(c, p).unwrap();
    world.add_links::<Children>(q, [c]).unwrap();
    assert_eq!(log.take(), ["c+p Spawn", "c-p Replace", "p/c Replace", "c+q Insert"]);
    world.clear_links::<Children>(q);
    world.set_link::<Parent>(c, p).unwrap();
    world.despawn(c);
    assert_eq!(
        log.take(),
        ["q/c Remove", "c-q Remove", "c+p Insert", "c-p Despawn", "p/c Despawn"]
    );
}

#[test]
fn component_hooks_see_upkeep() {
    let log = Log::default();
    let record = |sign| {
        let log = log.clone();
        move |hook: &mut Hook<Game>, list: &Children| {
            log.add(format!("{sign}{} {}", list.0.len(), hook.cause() == UPKEEP));
        }
    };
    let mut world = builder().on_insert(record('+')).on_remove(record('-')).build().unwrap();
    let parent = world.spawn(());
    let child = world.spawn(Parent(parent));
    world.remove_link::<Parent>(child);
    world.add_links::<Children>(parent, [child]).unwrap();
    world.remove::<Children>(parent);
    assert_eq!(log.take(), ["+1 true", "-0 true", "+1 false", "-1 false"]);
}

#[test]
fn a_link_to_an_entity_that_died_first_is_skipped() {
    let mut world = builder().build().unwrap();
    let [doomed, other] = [world.spawn(()), world.spawn(())];
    let child = world.run(|mut commands: Commands<Game>| {
        commands.despawn(doomed);
        commands.set_link::<Parent>(other, doomed);
        let child = commands.spawn(Parent(doomed));
        commands.insert(other, Name("last"));
        child
    });
    assert_eq!(world.debug(other).to_string(), "1v1: Name");
    assert_eq!(world.take_report().skipped().len(), 2);
    world.spawn_batch((0..3).map(|_| Parent(other)));
    assert!(!world.is_alive(child));
}

#[test]
fn commands_order_lists_and_edit_subtrees() {
    let mut world = builder().build().unwrap();
    let (root, [a, b, c]) = world.run(|mut commands: Commands<Game>| {
        let root = commands.spawn(());
        let [a, b, c] = ["a", "b", "c"].map(|name| commands.spawn(Name(name)));
        commands.add_links::<Children>(root, [a]);
        commands.insert_links::<Children>(root, 0, [b, c]);
        commands.move_link::<Children>(root, b, 2);
        commands.insert_on_subtree::<Children>(root, Disabled);
        commands.remove_from_subtree::<Children, Disabled>(a);
        (root, [a, b, c])
    });
    assert!(world.links::<Children>(root).eq([c, a, b]));
    assert!(world.query::<Entity>().iter().eq([a]));
    let mut buffer = CommandBuffer::new();
    buffer.sort_links_by::<Children>(root, |world, a, b| name(world, a).cmp(name(world, b)));
    world.apply(&mut buffer).into_result().unwrap();
    assert!(world.links::<Children>(root).eq([a, b, c]));
}

#[test]
fn a_link_hook_that_triggers_itself_is_stopped_and_named() {
    use crate::family::{Game, Parent, Tree, builder};

    fn adopt(hook: &mut Hook<Game>, child: Entity, _: Entity) {
        hook.commands().spawn(Parent(child));
    }

    let mut world =
        builder().relation(Tree::new()).on_link::<Parent>(adopt).chain_limit(50).build().unwrap();
    let root = world.spawn(());
    world.spawn(Parent(root));
    assert_eq!(world.len(), 52);
    assert!(world.take_report().errors()[0].system.ends_with("::adopt"));
}
