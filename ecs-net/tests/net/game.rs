//! A game that replicates one of everything, and what a client should have of it.

use std::collections::BTreeMap;

use ecs_net::prelude::*;
use serde::{Deserialize, Serialize};

macro_rules! types {
    ($($derive:ident $item:item)*) => {$(
        #[derive($derive, Clone, Debug, Serialize, Deserialize)]
        $item
    )*};
}

types! {
    Component #[component(track)] pub(crate) struct Count(pub(crate) u32);
    Component pub(crate) struct Label(pub(crate) String);
    Component pub(crate) struct Aim(pub(crate) Entity);
    Component pub(crate) struct Secret(pub(crate) u32);
    Component pub(crate) struct Beacon;
    Component #[component(track)] pub(crate) struct Place(pub(crate) [f32; 2]);
    Component #[component(track)] pub(crate) struct Pose(pub(crate) [f32; 10]);
    EntityLink #[component(track)] pub(crate) struct Parent(pub(crate) Entity);
    EntityLinks pub(crate) struct Children(pub(crate) Links);
    EntityLinks pub(crate) struct Friends(pub(crate) Links<u8>);
    EntityLinks pub(crate) struct Watches(pub(crate) Links);
    EntityLink pub(crate) struct Mentor(pub(crate) Entity);
    EntityLinks pub(crate) struct Pupils(pub(crate) Links);
    EntityLink pub(crate) struct Follows(#[component(link)] pub(crate) Entity, pub(crate) u32);
    EntityLink pub(crate) struct Previous(pub(crate) Entity);
    EntityLink pub(crate) struct Next(pub(crate) Entity);
    EntityLink #[component(track)] pub(crate) struct Spouse(pub(crate) Entity);
    EntityLinks pub(crate) struct Owners(pub(crate) Links<u8>);
    EntityLinks pub(crate) struct Holdings(pub(crate) Links<u8>);
    MapEntities pub(crate) struct Step { pub(crate) to: Option<Entity> }
    Component pub(crate) enum Plan { Rest, Visit(#[entities] Vec<Step>) }
    Resource pub(crate) struct Weather(pub(crate) u32, pub(crate) Option<Entity>);
    Event pub(crate) struct Shout(pub(crate) Entity, pub(crate) String);
    MapEntities pub(crate) struct Order(pub(crate) Entity, pub(crate) String);
}

world! {
    pub(crate) Game {
        components: [
            Count, Label, Aim, Secret, Beacon, Place, Multi<Entity>, Parent, Children, Friends, Watches,
            Mentor, Pupils, Follows, Previous, Next, Spouse, Owners, Holdings, Plan, Pose,
        ],
        resources: [Weather],
        events: [Shout, FromClient<Order>],
        include: [Net],
    }
}

pub(crate) fn protocol() -> Protocol<Game> {
    Protocol::new()
        .component::<Count>(Audience::Everyone)
        .component::<Label>(Audience::Everyone)
        .component::<Aim>(Audience::Everyone)
        .component::<Multi<Entity>>(Audience::Everyone)
        .component::<Secret>(Audience::Owner)
        .relation::<Parent, Children>(Audience::Everyone)
        .relation::<Friends, Friends>(Audience::Everyone)
        .relation::<Watches, Watches>(Audience::Owner)
        .relation::<Mentor, Pupils>(Audience::Everyone)
        .relation::<Follows, Follows>(Audience::Everyone)
        .relation::<Previous, Next>(Audience::Everyone)
        .relation::<Spouse, Spouse>(Audience::Everyone)
        .relation::<Owners, Holdings>(Audience::Everyone)
        .component::<Plan>(Audience::Everyone)
        .component::<Pose>(Audience::Everyone)
        .resource::<Weather>()
        .client_message::<Order>()
        .server_message::<Shout>()
}

pub(crate) fn builder() -> WorldBuilder<Game> {
    builder_with(OneToMany::new().right(OnDelete::Despawn))
}

pub(crate) fn builder_with(tree: OneToMany<Parent, Children>) -> WorldBuilder<Game> {
    World::builder()
        .resource(Weather(0, None))
        .relation(tree)
        .relation(ToOne::<Follows>::new())
        .relation(OneToOne::<Previous, Next>::new())
        .relation(OneToOne::<Spouse, Spouse>::new())
        .relation(ManyToMany::<Owners, Holdings>::new())
        .relation(ManyToMany::<Friends, Friends>::new())
        .relation(ToMany::<Watches>::new())
        .relation(OneToMany::<Mentor, Pupils>::new().left(OnDelete::Nothing).acyclic(false))
}

/// Each ghost that `name` names, as text in which any other entity is left out or `None`.
fn describe(
    world: &World<Game>,
    name: impl Fn(Entity) -> Option<GhostId>,
    is_owned: impl Fn(Entity) -> bool,
) -> BTreeMap<Option<GhostId>, String> {
    let ghosts = world.entities().filter_map(|entity| {
        let names =
            |targets: &mut dyn Iterator<Item = Entity>| Vec::from_iter(targets.filter_map(&name));
        let friends = world
            .links::<Friends>(entity)
            .filter_map(|to| Some((name(to)?, world.link_data::<Friends>(entity, to))));
        let text = format!(
            "{:?} {:?} aim {:?} {:?} up {:?} down {:?} friends {:?} mentor {:?} {:?} own {:?} {:?}",
            world.get::<Count>(entity),
            world.get::<Label>(entity),
            world.get::<Aim>(entity).map(|aim| name(aim.0)),
            world
                .get::<Multi<Entity>>(entity)
                .map(|list| Vec::from_iter(list.iter().map(|&listed| name(listed)))),
            world.link::<Parent>(entity).and_then(&name),
            names(&mut world.links::<Children>(entity)),
            Vec::from_iter(friends),
            world.link::<Mentor>(entity).and_then(&name),
            names(&mut world.links::<Pupils>(entity)),
            world.get::<Secret>(entity).filter(|_| is_owned(entity)),
            names(&mut world.links::<Watches>(entity).filter(|_| is_owned(entity))),
        );
        let owners = world
            .links::<Owners>(entity)
            .filter_map(|to| Some((name(to)?, world.link_data::<Owners>(entity, to))));
        let holdings = world
            .links::<Holdings>(entity)
            .filter_map(|to| Some((name(to)?, world.link_data::<Holdings>(entity, to))));
        let singles = [
            world.link::<Previous>(entity),
            world.link::<Next>(entity),
            world.link::<Spouse>(entity),
        ];
        let text = format!(
            "{text} singles {:?} follows {:?} owners {:?} holdings {:?} plan {:?} {:?}",
            singles.map(|target| target.and_then(&name)),
            world.get::<Follows>(entity).and_then(|link| Some((name(link.0)?, link.1))),
            Vec::from_iter(owners),
            Vec::from_iter(holdings),
            world.get::<Plan>(entity).map(|plan| match plan {
                Plan::Rest => Vec::new(),
                Plan::Visit(steps) => steps.iter().map(|step| step.to.map(&name)).collect(),
            }),
            world.get::<Pose>(entity),
        );
        Some((Some(name(entity)?), text))
    });
    let Weather(number, entity) = world.resource();
    ghosts.chain([(None, format!("{number} {:?}", entity.map(&name)))]).collect()
}

/// Asserts that a client has just what is relevant to it.
#[track_caller]
pub(crate) fn assert_mirrors(
    server: &World<Game>,
    client: &World<Game>,
    is_relevant: impl Fn(Entity) -> bool,
) {
    let owner = client.resource::<Client>().connection().map(GhostOwner);
    let name =
        |entity| server.resource::<Server>().ghost_id(entity).filter(|_| is_relevant(entity));
    let expected = describe(server, name, |entity| server.get(entity) == owner.as_ref());
    let found = describe(client, |entity| client.get(entity).copied(), |_| true);
    for (ghost, text) in &expected {
        assert_eq!(found.get(ghost), Some(text), "{ghost:?}");
    }
    assert_eq!(
        (found.len(), client.query::<&Ghost>().count() + 1),
        (expected.len(), expected.len())
    );
}
