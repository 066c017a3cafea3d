//! Replacing lists, spawning trees, and what links require. The model has the rest.

use std::sync::{Arc, Mutex};

use ecs_core::WorldError;
use ecs_core::save::Format;
use ecs_relations::LinkError;
use ecs_relations::prelude::v2::*;
use ecs_test_support::on_a_small_stack;
use serde::{Deserialize, Serialize};

#[derive(EntityLink, Clone, Serialize, Deserialize)]
#[component(require(Offset))]
struct Parent(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
#[component(track)]
struct Children(Links<u8>);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
struct Friends(Links<u8>);
#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Offset(u32);

world! { Game { components: [Parent, Children, Friends, Offset, Name] } }

fn builder() -> WorldBuilder<Game> {
    World::builder()
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade).limit(3))
        .relation(ManyToMany::<Friends, Friends>::new())
}

fn part(name: &'static str) -> Tree<Game> {
    Tree::new(Name::new(name))
}

#[test]
fn replacing_a_full_list_touches_only_the_links_that_differ() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let note = |what: &'static str| {
        let heard = heard.clone();
        move |_: &mut Hook<Game>, _, target| heard.lock().unwrap().push((what, target))
    };
    let builder = builder().on_link::<Children>(note("link")).on_unlink::<Children>(note("unlink"));
    let mut world = builder.on_remove(|_, _: &Children| panic!("the list stays")).build().unwrap();
    let [parent, a, b, c, d] = [(); 5].map(|()| world.spawn(()));
    world.insert(parent, Children([(a, 1), (b, 2), (c, 3)].into_iter().collect())).unwrap();
    heard.lock().unwrap().clear();

    world.replace_links::<Children>(parent, [c, d, a]).unwrap();
    assert!(world.get::<Children>(parent).unwrap().0.iter_with_data().eq([
        (c, &3),
        (d, &0),
        (a, &1)
    ]));
    let before = world.checkpoint();
    world.replace_links::<Children>(parent, [c, d, a, d]).unwrap();
    assert!(matches!(
        world.replace_links::<Children>(parent, [a, b, c, d]),
        Err(LinkError::Full { .. })
    ));
    assert!(world.query::<()>().matching::<Changed<Children>>().since(before).is_empty());
    assert_eq!(*heard.lock().unwrap(), [("link", d), ("unlink", b)]);
    world.replace_links::<Children>(parent, [b]).unwrap();
}

#[test]
fn hooks_see_a_whole_tree_of_several_relations() {
    let sees_all = |hook: &mut Hook<Game>, _: &Name| {
        let world = hook.world();
        assert_eq!(
            (hook.cause(), world.query::<&Name>().count(), world.query::<&Offset>().count()),
            (Cause::Spawn, 4, 2)
        );
    };
    let mut world = builder().on_insert(sees_all).build().unwrap();
    let tree = part("ann")
        .with::<Friends>([part("bob")])
        .with::<Children>([part("cy").with::<Children>([part("di")])]);
    let ann = world.spawn_tree(tree).unwrap();
    let name = |entity| world.get::<Name>(entity).unwrap().as_str();
    assert!(world.owned_by(ann).into_iter().map(name).eq(["cy", "di"]));
    assert_eq!(world.lookup::<Friends>("/bob/ann/"), Ok(ann));
}

#[test]
fn a_tree_that_is_refused_leaves_no_trace() {
    let mut world = builder()
        .entity_limit(256)
        .on_insert(|_, _: &Name| panic!("no hook runs"))
        .build()
        .unwrap();
    let host = world.spawn(());
    let before = world.checksum();
    let guest = || Tree::new((Name::new("guest"), Parent(host)));
    let too_wide = part("root").with::<Children>((0..4).map(|_| part("child")));
    for tree in [too_wide, part("party").with::<Friends>((0..4).map(|_| guest()))] {
        assert!(matches!(
            world.spawn_tree(tree).unwrap_err().refusal(),
            Some(LinkError::Full { .. })
        ));
    }
    let crowd = part("crowd").with::<Friends>((0..300).map(|_| part("one")));
    assert!(matches!(world.spawn_tree(crowd), Err(WorldError::OutOfIds)));
    assert_eq!(world.checksum(), before);
}

#[test]
fn a_deep_tree_costs_no_stack_and_inherits_in_linear_time() {
    on_a_small_stack(|| {
        const DEPTH: usize = 50_000;
        let chain = || {
            (0..DEPTH)
                .fold(Tree::<Game>::new(()), |below, _| Tree::new(()).with::<Children>([below]))
        };
        drop(chain());
        let mut world = builder().build().unwrap();
        world.spawn_tree(part("top").with::<Children>([chain()])).unwrap();
        // Walking up from each would take over a billion steps.
        assert_eq!(
            world
                .query::<Inherited<Parent, &Name>>()
                .iter()
                .filter(|name| name.as_str() == "top")
                .count(),
            DEPTH + 2
        );
    });
}

#[test]
fn a_link_gets_what_it_requires_from_either_side_but_not_in_a_load() {
    let mut world = builder()
        .on_link::<Parent>(|hook, child, _| {
            assert_eq!(hook.world().has::<Offset>(child), hook.cause() != Cause::Load);
        })
        .build()
        .unwrap();
    let [parent, a, b] = [(); 3].map(|()| world.spawn(()));
    world.set_link::<Parent>(a, parent).unwrap();
    world.add_links::<Children>(parent, [b]).unwrap();
    let c = world.spawn((Parent(parent), Offset(4)));
    assert_eq!([a, b, c].map(|child| world.remove::<Offset>(child).unwrap().0), [0, 0, 4]);

    let file = world.save_to_vec(Format::Ron).unwrap();
    world.load_from_slice(&file).unwrap();
    world.merge_from_slice(&file).unwrap();
    assert_eq!((world.len(), world.query::<&Offset>().count()), (8, 0));
}

#[test]
fn a_path_that_leads_nowhere_or_to_two_says_where() {
    let mut world = builder().build().unwrap();
    let ship = world
        .spawn_tree(part("ship").with::<Children>([part("gun"), part("gun"), part("mast")]))
        .unwrap();
    let error = |path| world.lookup::<Children>(path).unwrap_err().to_string();
    assert_eq!(error("boat/gun"), r#"no entity is named "boat""#);
    assert_eq!(error("ship/sail"), format!(r#"no entity is named "sail" below entity {ship}"#));
    assert!(
        error("ship/gun").contains(r#"are both named "gun""#) && error("gun") == error("ship/gun")
    );

    // An instance does not clash with its prefab, whose parts can still be reached.
    world.insert_on_subtree::<Children>(ship, Prefab);
    let copy = world.instantiate(ship, ()).unwrap();
    let masts = world.run(|paths: NameLookup<Children>| {
        [paths.lookup("ship/mast"), paths.lookup_from(ship, "mast")]
    });
    assert_eq!(masts.map(|mast| world.link::<Parent>(mast.unwrap())), [Some(copy), Some(ship)]);
}

#[test]
fn rows_write_either_end_and_holders_are_found_while_their_back_references_are_written() {
    let mut world = builder().build().unwrap();
    let [parent, a, b] = [(); 3].map(|()| world.spawn(Name::new("")));
    world.insert(parent, Children([(b, 5), (a, 7)].into_iter().collect())).unwrap();
    world.run(|mut rows: LinkRows<Children, &mut Name, &mut Offset>| {
        rows.for_each(|name, &data, offset| {
            **name = Name::new(format!("{}{data}", name.as_str()));
            offset.0 = data.into();
        });
    });
    assert_eq!(
        (world.get::<Name>(parent).unwrap().as_str(), world.get(a)),
        ("57", Some(&Offset(7)))
    );
    assert_eq!(world.run(|children: Holders<Parent>| children.of(parent)), [a, b]);
    assert_eq!(
        world.run(|children: Holders<Parent>, _: LinkWriter<Children>| children.of(parent)),
        [a, b]
    );
}

#[test]
fn an_entity_that_loses_its_place_in_a_tree_dies_with_all_its_components() {
    #[derive(EntityLink)]
    struct Weapon(Entity);
    #[derive(EntityLink)]
    struct Wielder(Entity);

    world! { Duel { components: [Weapon, Wielder, Offset] } }

    let relation = OneToOne::<Weapon, Wielder>::new().left(OnDelete::Despawn);
    let mut world = World::<Duel>::builder().relation(relation).build().unwrap();
    let hero = world.spawn_tree(Tree::new(()).with::<Weapon>([1, 2].map(Offset).map(Tree::new)));
    let kept = world.get::<Weapon>(hero.unwrap()).unwrap().0;
    assert!(world.query::<(Entity, &Offset)>().iter().eq([(kept, &Offset(2))]));
    assert_eq!(world.len(), 2);
}

#[test]
fn hooks_hear_once_of_a_new_list_that_is_written_twice_and_see_the_whole_entity() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let note = {
        let heard = heard.clone();
        move |hook: &mut Hook<Game>, list: &Children| {
            heard.lock().unwrap().push((list.0.len(), hook.world().has::<Name>(hook.entity())));
        }
    };
    let mut world = builder().on_insert(note).build().unwrap();
    let [old, older] = [(); 2].map(|()| world.spawn(()));
    let list = |target| Children([(target, 0)].into_iter().collect());

    let tree = Tree::new((list(old), Name::new("root"))).with::<Children>([part("new")]);
    let root = world.spawn_tree(tree).unwrap();
    assert_eq!(std::mem::take(&mut *heard.lock().unwrap()), [(2, true)]);

    world.remove::<Name>(root);
    world.instantiate(root, (list(older), Name::new("copy"))).unwrap();
    assert_eq!(*heard.lock().unwrap(), [(3, true)]);
}
