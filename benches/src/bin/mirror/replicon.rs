//! The scenes in bevy_replicon. It is given the same wire forms, and replicates `ChildOf`, as its manual says to.

use std::time::Instant;

use bevy_replicon::prelude::*;
use bevy_replicon::test_app::ServerTestAppExt;
use ecs_net::forms::{Rotation, WireForm};
use older_bevy::ecs::schedule::SingleThreadedExecutor;
use older_bevy::prelude::*;
use older_bevy::state::app::StatesPlugin;
use older_bevy::time::TimePlugin;
// For the derives.
use older_bevy::ecs as bevy_ecs;
use serde::{Deserialize, Serialize};

use crate::scenes::{self, CHILDREN, Cost, MOVERS, Mirror, Scene, SentPlace};

macro_rules! components {
    ($($name:ident($len:literal) $(as $sent:ident($form:ty))?;)*) => {$(
        #[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
        struct $name([f32; $len]);

        $(
            #[derive(Serialize, Deserialize)]
            struct $sent($form);

            impl From<$name> for $sent {
                fn from(value: $name) -> Self {
                    Self(WireForm::encode(&value.0))
                }
            }

            impl From<$sent> for $name {
                fn from(sent: $sent) -> Self {
                    Self(sent.0.decode())
                }
            }
        )?
    )*};
}

components! { Floats(3); Pose(10); Place(3) as Placed(SentPlace); Turn(4) as Turned(Rotation); }

pub(crate) struct Pair {
    server: App,
    client: App,
    /// In `Family`, the children and then the parent.
    ghosts: Vec<Entity>,
}

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, RepliconPlugins.set(ServerPlugin::new(PostUpdate))))
        .replicate::<Floats>()
        .replicate::<Pose>()
        .replicate_as::<Place, Placed>()
        .replicate_as::<Turn, Turned>()
        .replicate::<ChildOf>()
        .finish();
    // With so little to run side by side, handing systems to other threads would only cost it time.
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    app
}

impl Pair {
    pub(crate) fn of(scene: Scene) -> Self {
        let (mut server, mut client) = (app(), app());
        server.connect_client(&mut client);
        let world = server.world_mut();
        let parent = (scene == Scene::Family).then(|| world.spawn(Replicated).id());
        let spawn = |_| match (scene, parent) {
            (_, Some(parent)) => world.spawn((Replicated, ChildOf(parent))).id(),
            (Scene::Floats, _) => world.spawn((Replicated, Floats::default())).id(),
            (Scene::Transforms, _) => world.spawn((Replicated, Pose([1.0; 10]))).id(),
            _ => world.spawn((Replicated, Place::default(), Turn(scenes::turn(0, 0)))).id(),
        };
        let count = parent.map_or(MOVERS, |_| CHILDREN);
        let ghosts = (0..count).map(spawn).chain(parent).collect();
        Self { server, client, ghosts }
    }

    fn tick(&mut self) -> Cost {
        let start = Instant::now();
        self.server.update();
        let server = start.elapsed();
        let sent = self.server.world().resource::<ServerMessages>().iter_sent();
        let bytes = sent.map(|(_, _, message)| message.len()).sum();
        self.server.exchange_with_client(&mut self.client);
        let start = Instant::now();
        self.client.update();
        let client = start.elapsed();
        self.server.exchange_with_client(&mut self.client);
        Cost { bytes, server, client }
    }
}

impl Mirror for Pair {
    fn play(&mut self, scene: Scene, tick: u32) -> Cost {
        let (server, ghosts) = (self.server.world_mut(), &mut self.ghosts);
        if scene == Scene::Family {
            let (leaver, parent) = (scenes::leaver(tick), ghosts[CHILDREN]);
            server.despawn(ghosts[leaver]);
            ghosts[leaver] = server.spawn((Replicated, ChildOf(parent))).id();
            return self.tick();
        }
        for (at, &ghost) in ghosts.iter().enumerate() {
            let place = scenes::place(at, tick);
            server.get_mut::<Floats>(ghost).into_iter().for_each(|mut floats| floats.0 = place);
            server.get_mut::<Pose>(ghost).into_iter().for_each(|mut pose| pose.0[0] = place[0]);
            server.get_mut::<Place>(ghost).into_iter().for_each(|mut old| old.0 = place);
            server
                .get_mut::<Turn>(ghost)
                .into_iter()
                .for_each(|mut old| old.0 = scenes::turn(at, tick));
        }
        self.tick()
    }

    fn is_mirrored(&mut self) -> bool {
        let [server, client] = [self.server.world_mut(), self.client.world_mut()].map(|world| {
            let sums = [
                scenes::digest(world.query::<&Floats>().iter(world).flat_map(|it| it.0)),
                scenes::digest(world.query::<&Pose>().iter(world).flat_map(|it| it.0)),
                scenes::digest(world.query::<&Place>().iter(world).flat_map(|it| it.0)),
                scenes::digest(world.query::<&Turn>().iter(world).flat_map(|it| it.0)),
            ];
            let children: usize = world.query::<&Children>().iter(world).map(|it| it.len()).sum();
            let mut ghosts = world.query_filtered::<(), Or<(With<Replicated>, With<Remote>)>>();
            (ghosts.iter(world).count(), children, sums)
        });
        server == client
    }
}
