//! A library as a third party might write it: its dependencies are renamed, one of them is listed
//! for some targets only, it imports nothing, and it has an `Entity` and a `Result` of its own.

#![forbid(unsafe_code)]

mod plugin;

pub use {engine, links};

/// Not the ECS's.
pub struct Entity;
/// Not the standard library's.
pub struct Result;
/// Nor this.
pub struct Option;

/// A height and a vertical speed.
#[derive(engine::Component, Clone, Debug, PartialEq)]
#[component(crate = engine)]
pub struct Body {
    /// Above the ground.
    pub height: f32,
    /// Upwards.
    pub speed: f32,
}

/// A point that a body has touched.
#[derive(engine::Element, Clone)]
#[element(crate = engine)]
pub struct Contact(pub f32);

/// The body that this one hangs from.
#[links::relation]
#[derive(links::EntityLink, Clone)]
#[component(crate = links)]
pub struct Rope {
    /// That body.
    #[link]
    pub anchor: engine::Entity,
    /// How far below it this one is.
    pub length: f32,
}

/// The bodies that hang from this one.
#[derive(links::EntityLinks, Clone)]
#[component(crate = links)]
pub struct Ropes(pub links::Links);

/// All that a falling thing needs.
#[derive(engine::Bundle)]
#[bundle(crate = engine)]
pub struct Falling(pub Body, pub engine::Multi<Contact>);

/// The downward acceleration.
#[derive(engine::Resource, Clone)]
#[resource(crate = engine)]
pub struct Gravity(pub f32);

/// A body has reached the ground.
#[derive(engine::Event)]
#[event(crate = engine)]
pub struct Landed(pub engine::Entity);

engine::library! {
    /// The library's types.
    pub Physics {
        components: [Body, engine::Multi<Contact>, Rope, Ropes],
        resources: [Gravity],
        events: [Landed],
        bound: HasPhysics,
        crate: engine,
    }
}

/// A second list, with the same name in another module.
pub mod extras {
    /// A tag.
    #[derive(engine::Component, Clone)]
    #[component(crate = engine)]
    pub struct Bouncy;

    engine::library! {
        /// The optional types.
        pub Physics { components: [Bouncy], crate: engine }
    }
}

/// Registers the library's relation and its default gravity.
pub fn set_up<S: HasPhysics>(builder: engine::WorldBuilder<S>) -> engine::WorldBuilder<S> {
    let ropes = links::OneToMany::<Rope, Ropes>::new().right(links::OnDelete::Cascade);
    links::BuilderRelations::relation(builder, ropes).default_resource(Gravity(10.0))
}

/// Two lists that both build on [`struct@Physics`].
pub mod vehicles {
    /// A tag.
    #[derive(engine::Component)]
    #[component(crate = engine)]
    pub struct Wheeled;

    /// Another.
    #[derive(engine::Component)]
    #[component(crate = engine)]
    pub struct Afloat;

    engine::library! {
        /// What cars need.
        pub Cars { components: [Wheeled], include: [super::Physics], bound: HasCars, crate: engine }
    }

    engine::library! {
        /// What boats need.
        pub Boats { components: [Afloat], include: [crate::extras::Physics, crate::Physics], crate: engine }
    }

    /// The parts of a car.
    #[derive(engine::query::QueryData)]
    #[query_data(crate = engine)]
    pub struct Car {
        /// Its body.
        pub body: &'static mut super::Body,
        /// Its wheels.
        pub wheels: &'static Wheeled,
    }

    /// All the cars.
    #[derive(engine::system::SystemParam)]
    #[system_param(crate = engine)]
    pub struct Traffic<'w>(pub engine::Query<'w, Car>);

    /// Where cars move.
    #[derive(engine::schedule::GroupLabel)]
    #[group_label(crate = engine)]
    pub struct Driving;

    /// Sets up a world that has cars, through the bound of the included list.
    pub fn set_up<S: HasCars>(builder: engine::WorldBuilder<S>) -> engine::WorldBuilder<S> {
        super::set_up(builder)
    }
}
