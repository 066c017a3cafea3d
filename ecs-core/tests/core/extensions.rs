//! The extension points, used as a third party would.

use std::ops::DerefMut;

use ecs_core::WorldError;
use ecs_core::ext::{
    BuilderExt, BundleView, Derived, Edit, EntityData, EntityFilter, Lookup, Owner, Victims, Where,
    WorldExt,
};
use ecs_core::prelude::*;

/// Takes its target, which must be alive, down with it.
#[derive(Component)]
#[component(owner = Sapper)]
struct Fuse(Entity);
#[derive(Component)]
struct Name(&'static str);
#[derive(Component)]
struct Aim(Entity);

world! { Game { components: [Fuse, Name, Aim] } }

struct Sapper(());

impl Owner<Fuse> for Sapper {
    type Guard<R> = Entity;
    /// What it was told.
    type State<S: Schema> = Vec<&'static str>;

    fn guard<R: DerefMut<Target = Fuse>>(fuse: R) -> Entity {
        fuse.0
    }

    fn check_insert<S: Stores<Fuse>>(
        world: &World<S>,
        _: Option<Entity>,
        fuse: &Fuse,
        bundle: BundleView<'_, S>,
    ) -> Result<(), WorldError> {
        assert_eq!(bundle.get::<Fuse>().map(|seen| seen.0), Some(fuse.0));
        if world.is_alive(fuse.0) {
            Ok(())
        } else {
            Err(WorldError::Refused(Box::new(std::fmt::Error)))
        }
    }

    fn insert<S: Stores<Fuse>>(edit: &mut Edit<'_, S, Self>, entity: Entity, fuse: Fuse) {
        edit.state_mut::<Fuse>().push("insert");
        edit.insert(entity, fuse, edit.cause());
    }

    fn remove<S: Stores<Fuse>>(edit: &mut Edit<'_, S, Self>, entity: Entity) -> Option<Fuse> {
        edit.state_mut::<Fuse>().push("remove");
        edit.take(entity)
    }

    fn add_victims<S: Stores<Fuse>>(world: &World<S>, entity: Entity, victims: &mut Victims<'_>) {
        victims.push(world.get::<Fuse>(entity).unwrap().0);
    }

    fn release<S: Stores<Fuse>>(edit: &mut Edit<'_, S, Self>, _: Entity) {
        edit.state_mut::<Fuse>().push("release");
    }
}

fn builder() -> WorldBuilder<Game> {
    World::builder().install::<Fuse>(&Sapper(()), Vec::new())
}

#[test]
fn an_owner_must_be_installed_once() {
    let missing = World::<Game>::builder().build().unwrap_err();
    assert_eq!(missing.to_string(), "`Fuse` is not registered: install its owner before `build`");
    let twice = builder().install::<Fuse>(&Sapper(()), Vec::new()).build().unwrap_err();
    assert!(twice.to_string().starts_with("`Fuse` is registered twice"));
}

#[test]
fn an_owner_that_knows_nothing_of_moving_refuses_it() {
    let (mut from, mut to) = (builder().build().unwrap(), builder().build().unwrap());
    let wall = from.spawn(Name("wall"));
    let bomb = from.spawn(Fuse(wall));
    let error = from.move_entities([wall, bomb], &mut to).unwrap_err().to_string();
    assert!(error.starts_with(&format!("entity {bomb} cannot be moved")) && error.contains("Fuse"));
    assert_eq!((from.len(), to.len()), (2, 0));
}

#[test]
fn an_owner_sees_every_change_and_can_refuse_or_add_to_it() {
    let mut world = builder().build().unwrap();
    let wall = world.spawn(());
    let refused = world.insert(wall, (Name("wall"), Fuse(Entity::DANGLING))).unwrap_err();
    assert!(refused.refusal::<std::fmt::Error>().is_some() && !world.has::<Name>(wall));

    let (dud, bomb) = (world.spawn(Fuse(wall)), world.spawn(Fuse(wall)));
    assert_eq!(world.get_mut::<Fuse>(bomb), Some(wall));
    world.remove::<Fuse>(dud);
    world.despawn(bomb);
    assert!(world.entities().eq([dud]));
    assert_eq!(*world.owner_state::<Fuse>(&Sapper(())), ["insert", "insert", "remove", "release"]);
}

struct AimsAtNamed;

impl EntityFilter for AimsAtNamed {
    type Own = &'static Aim;
    type Other = &'static Name;

    fn matches(aim: &Aim, names: Lookup<'_, '_, &Name>) -> bool {
        names.get(aim.0).is_some()
    }
}

struct TargetName;

impl EntityData for TargetName {
    type Own = &'static Aim;
    type Other = &'static Name;
    type Item<'a> = &'a Name;

    fn fetch<'a>(aim: &'a Aim, names: Lookup<'_, 'a, &Name>) -> Option<&'a Name> {
        names.get(aim.0)
    }
}

#[test]
fn other_crates_can_add_filters_and_data() {
    let mut world = builder().build().unwrap();
    let hidden = world.spawn((Name("hidden"), Disabled));
    let (hit, miss) = (world.spawn(Aim(hidden)), world.spawn(Aim(Entity::DANGLING)));

    let passing = world.query::<Entity>().matching::<Where<AimsAtNamed>>();
    assert!(passing.iter().eq([hit]));
    assert!(world.entities_matching(&passing.desc()).unwrap().eq([hit, miss]));
    assert!(world.query::<Entity>().matching::<Not<Where<AimsAtNamed>>>().iter().eq([miss]));
    let names = world.query::<Option<Derived<TargetName>>>().into_iter();
    assert!(names.map(|name| name.map(|name| name.0)).eq([Some("hidden"), None]));

    // A filter reads its own entity before the item exists, so the query may write that.
    world.query_mut::<&mut Aim>().matching::<Where<AimsAtNamed>>().for_each(|aim| aim.0 = miss);
    assert_eq!(world.query::<Derived<TargetName>>().count(), 0);
}
