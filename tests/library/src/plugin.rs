//! The library's systems, none of which names a world.

use links::prelude::*;

use crate::{Body, Contact, Gravity, HasPhysics, Landed, Physics, Rope};

fn fall(
    mut bodies: Query<(Entity, &mut Body), Without<Rope>>,
    gravity: Res<Gravity>,
    mut landed: EventWriter<Landed>,
) {
    bodies.for_each(|(entity, body)| {
        body.speed -= gravity.0;
        body.height += body.speed;
        if body.height <= 0.0 {
            landed.send(Landed(entity));
        }
    });
}

fn hang(mut loads: Query<(&mut Body, &Rope)>, anchors: Query<&Body, Without<Rope>>) {
    loads.for_each(|(body, rope)| {
        body.height = anchors.get(rope.anchor).map_or(0.0, |anchor| anchor.height - rope.length);
    });
}

fn touch(landed: On<Landed>, mut bodies: Query<(&Body, &mut Multi<Contact>)>) {
    if let Some((body, contacts)) = bodies.get_mut(landed.0) {
        contacts.push(Contact(body.speed));
    }
}

fn add_contacts<S: HasPhysics>(hook: &mut Hook<S>, _: &Body) {
    let entity = hook.entity();
    hook.commands().insert(entity, Multi::<Contact>::new());
}

impl<S: HasPhysics> Plugin<S> for Physics {
    fn install(self, builder: WorldBuilder<S>, schedule: &mut Schedule<S>) -> WorldBuilder<S> {
        let group = schedule.group("physics");
        group.add(fall);
        group.add(hang);
        crate::set_up(builder).on_insert(add_contacts).observer(touch)
    }
}
