//! Clones, prefabs, and the ids inside them.

use std::collections::{BTreeMap, HashSet};

use ecs_core::{BuildError, WorldError};
use ecs_relations::LinkError;
use ecs_relations::prelude::*;
use ecs_test_support::{Counted, Ledger, on_a_small_stack, panic_message};

#[derive(Component, Clone, Debug, PartialEq)]
struct Name(&'static str);
#[derive(Component, Clone, Debug, PartialEq)]
struct Aim(Entity);
#[derive(Component, Clone)]
struct Payload(#[allow(dead_code)] Counted);
#[derive(Component)]
#[component(no_clone)]
struct Socket;
#[derive(Component)]
struct Foreign;
#[derive(EntityLink, Clone)]
struct Parent(Entity);
#[derive(EntityLinks, Clone)]
struct Children(Links);
#[derive(EntityLinks, Clone)]
struct Owns(Links);
#[derive(EntityLink, Clone)]
struct Partner(Entity);

#[derive(MapEntities, Clone, Debug, PartialEq)]
enum Order {
    Wait,
    Guard(u8, Entity),
    Escort {
        of: Vec<(Entity, f32)>,
        #[entities]
        then: Box<Order>,
    },
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Plans<T> {
    maybe: Option<Entity>,
    by_id: BTreeMap<Entity, [Entity; 1]>,
    known: HashSet<Entity>,
    #[entities]
    nested: T,
    #[entities(skip)]
    made_from: Entity,
}

/// Its ids are hidden from the derive.
#[derive(Element, Clone, Debug, PartialEq)]
struct Packed(u64);

impl MapEntities for Packed {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.0 = map(Entity::from_bits(self.0).unwrap()).to_bits();
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
        visit(Entity::from_bits(self.0).unwrap());
    }
}

#[derive(EntityLinks, Clone)]
struct Debts {
    #[component(link)]
    to: Links<Option<Entity>>,
    witness: Option<Entity>,
}

world! {
    Game {
        components: [
            Name, Aim, Payload, Socket, #[no_clone] Foreign, Parent, Children, Owns, Partner,
            Plans<Order>, Multi<Packed>, Multi<Entity>, Debts,
        ],
    }
}

world! { Reversed { components: [Partner, Owns, Children, Parent, Aim] } }

fn relations<S>(tree: OneToMany<Parent, Children>) -> WorldBuilder<S>
where
    S: Stores<Parent> + Stores<Children> + Stores<Owns> + Stores<Partner>,
{
    World::builder()
        .relation(tree.right(OnDelete::Cascade))
        .relation(ToMany::<Owns>::new().on_clone(OnClone::Deep))
        .relation(OneToOne::<Partner, Partner>::new())
}

fn builder(tree: OneToMany<Parent, Children>) -> WorldBuilder<Game> {
    relations(tree).relation(ToMany::<Debts>::new())
}

fn new_world() -> World<Game> {
    builder(OneToMany::new()).build().unwrap()
}

#[test]
fn references_are_remapped_under_either_declaration_order() {
    macro_rules! check {
        ($world:expr) => {{
            let mut world = $world;
            let [outsider, root] = [world.spawn(()), world.spawn(())];
            let second = world.spawn((Parent(root), Aim(outsider), Partner(outsider)));
            let first = world.spawn(Aim(second));
            world.insert_links::<Children>(root, 0, [first]).unwrap();
            world.insert(root, Aim(first)).unwrap();

            let copy = world.clone_entity(root).unwrap();
            let [new_first, new_second] = world.links::<Children>(copy).collect::<Vec<_>>()[..]
            else {
                panic!()
            };
            let aims =
                [copy, new_first, new_second].map(|entity| world.get::<Aim>(entity).unwrap().0);
            assert_eq!(aims, [new_first, new_second, outsider]);
            assert_eq!(
                (world.link::<Partner>(outsider), world.has::<Partner>(new_second)),
                (Some(second), false)
            );
            world.check_relations().unwrap();
        }};
    }
    check!(new_world());
    check!(relations::<Reversed>(OneToMany::new()).build().unwrap());
}

#[test]
fn ids_are_remapped_wherever_they_are_nested() {
    let plans = |inner, outer, made_from| Plans {
        maybe: Some(inner),
        by_id: BTreeMap::from([(inner, [outer]), (outer, [inner])]),
        known: HashSet::from([inner, outer]),
        nested: Order::Escort { of: vec![(inner, 1.0)], then: Box::new(Order::Guard(3, inner)) },
        made_from,
    };
    let mut world = new_world();
    let [outer, inner] = [world.spawn(()), world.spawn(())];
    let lists = (Multi::from([Packed(inner.to_bits())]), Multi::from([outer, inner]));
    let debts = Debts { to: [(outer, Some(inner))].into_iter().collect(), witness: Some(inner) };
    world.insert(inner, (plans(inner, outer, inner), lists, debts, Socket, Foreign)).unwrap();

    let copy = world.clone_entity(inner).unwrap();
    assert_eq!(world.get(copy), Some(&plans(copy, outer, inner)));
    assert_eq!(world.get::<Multi<Packed>>(copy).unwrap()[..], [Packed(copy.to_bits())]);
    assert_eq!(world.get::<Multi<Entity>>(copy).unwrap()[..], [outer, copy]);
    assert_eq!(world.link_data::<Debts>(copy, outer), Some(&Some(copy)));
    assert_eq!(world.get::<Debts>(copy).unwrap().witness, Some(copy));
    assert!(!world.has::<Socket>(copy) && !world.has::<Foreign>(copy));

    let mut seen = Vec::new();
    [Order::Wait, plans(inner, outer, inner).nested]
        .for_each_entity(&mut |entity| seen.push(entity));
    assert_eq!(seen, [inner, inner]);
}

#[test]
fn an_entity_reached_twice_is_copied_once() {
    let mut world = new_world();
    let root = world.spawn(());
    let a = world.spawn(Parent(root));
    let b = world.spawn(Parent(a));
    world.add_links::<Owns>(root, [b]).unwrap();
    let copy = world.clone_entity(root).unwrap();
    assert_eq!(world.len(), 6);
    assert!(world.links::<Owns>(copy).eq(world.descendants::<Children>(copy).skip(1)));
}

fn outline(world: &World<Game>, root: Entity) -> Vec<(&'static str, usize)> {
    let entry =
        |entity| (world.get::<Name>(entity).unwrap().0, world.ancestors::<Parent>(entity).count());
    world.descendants::<Children>(root).map(entry).collect()
}

#[test]
fn a_nested_prefab_is_stamped_out_directly_and_by_commands() {
    let log = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = log.clone();
    let record = move |hook: &mut Hook<Game>, name: &Name| {
        hook.world().check_relations().unwrap();
        seen.lock().unwrap().push((name.0, hook.cause()));
    };
    let mut world = builder(OneToMany::new()).on_insert(record).build().unwrap();
    let prefab = world.spawn(Name("ship"));
    let [mast, hull] = ["mast", "hull"].map(|name| world.spawn((Name(name), Parent(prefab))));
    world.spawn((Name("flag"), Parent(mast), Disabled));
    world.move_link::<Children>(prefab, hull, 0).unwrap();
    assert_eq!(world.insert_on_subtree::<Children>(prefab, Prefab), 4);
    let dump = |world: &World<Game>| {
        Vec::from_iter(
            world
                .query::<Entity>()
                .matching::<(With<Prefab>, IncludeDisabled)>()
                .iter()
                .map(|e| world.debug(e).to_string()),
        )
    };
    let before = dump(&world);
    log.lock().unwrap().clear();

    let first = world.instantiate(prefab, Name("first")).unwrap();
    assert_eq!(
        *log.lock().unwrap(),
        ["hull", "mast", "flag", "first"].map(|name| (name, Cause::Clone))
    );
    let (second, third) = world.run(|mut commands: Commands<Game>, mut later: Deferred<Game>| {
        later.instantiate(prefab, ());
        let second = commands.instantiate(prefab, ());
        (second, commands.clone_entity(second))
    });
    for root in [first, second, third] {
        assert_eq!(outline(&world, root), [("hull", 1), ("mast", 1), ("flag", 2)]);
    }
    assert_eq!((world.len(), world.query::<&Name>().count(), dump(&world)), (20, 12, before));
}

#[test]
fn a_clone_that_cannot_be_made_leaves_nothing_behind() {
    let mut world = builder(OneToMany::new().limit(2)).entity_limit(7).build().unwrap();
    let top = world.spawn(());
    let [child, _] = [world.spawn(Parent(top)), world.spawn(Parent(top))];
    let [other, dead] = [world.spawn(()), world.spawn(())];
    world.despawn(dead);
    let before = world.dot().to_string();
    let is_full = |error: WorldError| matches!(error.refusal(), Some(LinkError::Full { .. }));

    assert!(matches!(world.clone_entity(dead), Err(WorldError::Dead(_))));
    assert!(matches!(world.instantiate(top, Parent(dead)), Err(WorldError::Dead(_))));
    assert!(is_full(world.clone_entity(child).unwrap_err()));
    assert!(is_full(world.instantiate(top, Children([other].into())).unwrap_err()));
    world.spawn(());
    assert!(matches!(world.clone_entity(top), Err(WorldError::OutOfIds)));
    let reserved = world.run(|mut commands: Commands<Game>| commands.clone_entity(dead));
    assert_eq!(
        (world.len(), world.is_alive(reserved), world.dot().to_string()),
        (5, false, before)
    );
}

#[test]
fn a_panic_in_clone_removes_the_copies() {
    let (mut world, ledger) = (new_world(), Ledger::default());
    let top = world.spawn(());
    let middle = world.spawn((Parent(top), Payload(ledger.value(0))));
    world.spawn((Parent(middle), Payload(ledger.armed())));
    assert_eq!(panic_message(|| world.clone_entity(middle)), "armed");
    assert_eq!((world.len(), ledger.live(), world.check_relations()), (3, 2, Ok(())));
    assert_eq!(panic_message(|| drop(world)), "armed");
}

#[test]
fn a_clone_impl_cannot_forge_a_link() {
    #[derive(EntityLink)]
    struct Forged(Entity);

    impl Clone for Forged {
        fn clone(&self) -> Self {
            Self(Entity::DANGLING)
        }
    }

    world! { Small { components: [Forged] } }
    let mut world =
        World::<Small>::builder().relation(OneToOne::<Forged, Forged>::new()).build().unwrap();
    let entity = world.spawn(());
    world.set_link::<Forged>(entity, entity).unwrap();
    assert!(panic_message(|| world.clone_entity(entity)).contains("must keep its links"));
    assert_eq!(world.len(), 1);
}

#[test]
fn policies_that_would_break_a_relation_are_refused() {
    let reason = |result: Result<(), BuildError>| result.unwrap_err().to_string();
    let steals = reason(builder(OneToMany::new().clone_right(OnClone::Share)).build().map(drop));
    assert!(steals.contains("`Children`") && steals.contains("Share"), "{steals}");
    assert!(
        reason(builder(OneToMany::new().on_clone(OnClone::Skip)).build().map(drop))
            .contains("clone_left")
    );

    world! { Lopsided { components: [Parent, #[no_clone] Children] } }
    let lopsided = World::<Lopsided>::builder().relation(OneToMany::<Parent, Children>::new());
    assert!(reason(lopsided.build().map(drop)).contains("both sides"));
}

#[test]
fn a_chain_a_million_deep_clones_on_a_small_stack() {
    on_a_small_stack(|| {
        let mut world = relations::<Reversed>(OneToMany::new()).build().unwrap();
        let top = world.spawn(());
        (1..1_000_000).fold(top, |last, _| world.spawn(Parent(last)));
        let copy = world.clone_entity(top).unwrap();
        assert_eq!(
            (world.len(), world.descendants::<Children>(copy).count()),
            (2_000_000, 999_999)
        );
    });
}
