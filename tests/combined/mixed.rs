//! All of it at once, in a random order.

use std::collections::HashMap;

use ecs_core::Snapshot;
use fastrand::Rng;

use crate::checks::assert_consistent;
use crate::game::*;
use crate::session::*;

/// Changes a server's world at random.
struct Mixer {
    rng: Rng,
    snapshots: Vec<Snapshot<Game>>,
    /// Every zone's file, since a restore can make the world wait for an old one again.
    files: HashMap<ZoneId, Vec<u8>>,
}

impl Mixer {
    fn phase(&mut self) -> Phase {
        if self.rng.bool() { Phase::Lobby } else { Phase::Fight }
    }

    fn entity(&mut self, world: &World<Game>) -> Option<Entity> {
        self.rng.choice(Vec::from_iter(world.query::<Entity>().matching::<IncludeDisabled>()))
    }

    fn zone(&mut self, world: &World<Game>) -> Option<ZoneId> {
        self.rng.choice(Vec::from_iter(world.zones()))
    }

    /// The body of a prefab, with parts down to `depth`.
    fn prefab(&mut self, depth: u32) -> String {
        let mut components = vec![
            format!(r#""Position": {}"#, self.rng.i32(0..40)),
            format!(r#""Velocity": {}"#, self.rng.i32(0..3)),
            format!(r#""Name": "{}""#, self.rng.char('a'..='c')),
            format!(r#""DespawnOnExit<Phase>": ({:?})"#, self.phase()),
        ];
        components.extend(["Unit", "Captain", "Frozen"].map(|tag| format!(r#""{tag}": ()"#)));
        components.retain(|_| self.rng.bool());
        let part = (depth > 0 && self.rng.u8(..4) > 0).then(|| self.prefab(depth - 1));
        let part = part.map_or(String::new(), |body| format!(r#""part": (via: "Parent", {body})"#));
        format!(r#"components: {{"Ghost": (), {}}}, parts: {{{part}}}"#, components.join(", "))
    }

    fn change_entity(&mut self, world: &mut World<Game>) {
        let (Some(it), Some(other)) = (self.entity(world), self.entity(world)) else { return };
        match self.rng.u8(..12) {
            0 => assert!(world.despawn(it)),
            1 => world.insert(it, Frozen).unwrap(),
            2 => _ = world.remove::<Frozen>(it),
            3 => world.insert(it, Unit).unwrap(),
            4 => _ = world.remove::<Velocity>(it),
            5 => world.insert(it, Position(self.rng.i32(0..40))).unwrap(),
            6 => world.insert(it, DespawnOnExit(self.phase())).unwrap(),
            7 => world.insert(it, Disabled).unwrap(),
            8 => _ = world.remove::<Disabled>(it),
            9 => world.insert(it, Name::new(["a", "coin"][self.rng.usize(..2)])).unwrap(),
            // A link that would close a cycle is refused.
            _ => _ = world.insert(it, Parent(other)),
        }
    }

    fn change_world(&mut self, world: &mut World<Game>) {
        match self.rng.u8(..32) {
            0..3 => _ = world.spawn((Ghost, Unit, Position(self.rng.i32(0..40)))),
            3..6 => _ = spawn_instance(world),
            6..8 => _ = load_prefab(world, &self.prefab(2)),
            8..10 => self.snapshots.push(world.snapshot()),
            10 => world.restore(self.rng.choice(&self.snapshots).unwrap()).unwrap(),
            11..14 if let Some(it) = self.entity(world) => {
                self.files.extend([unload(world, &[it])])
            }
            14..17 if let Some(zone) = self.zone(world) => {
                _ = world.reload_from_slice(&self.files[&zone]).unwrap()
            }
            17 if let Some(zone) = self.zone(world) => assert!(world.discard_zone(zone)),
            18..20 => world.resource_mut::<State<Phase>>().set(self.phase()),
            20..22 => world.run(|mut all: Query<(&mut Position, &Velocity), Without<Frozen>>| {
                all.for_each_unordered(|(mut position, velocity)| position.0 += velocity.0);
            }),
            _ => self.change_entity(world),
        }
    }

    fn play(&mut self, input: &mut Controls) {
        input.walk = self.rng.i8(-5..=5);
        match self.rng.u8(..16) {
            0 => input.freeze.press(),
            1 => input.fire.press(),
            2 => input.take_coin.press(),
            _ => {}
        }
    }
}

#[test]
fn packs_indexes_and_links_stay_right_and_the_client_converges_under_any_mix() {
    for seed in 0..2 {
        println!("seed {seed}");
        let mut mixer =
            Mixer { rng: Rng::with_seed(seed), snapshots: vec![], files: HashMap::new() };
        let lossy = steady().jitter(TICK * 2).loss(0.1);
        let mut session = Session::with(lossy, seed, &|builder| builder);
        session.link.set_conditions(steady(), steady());
        session.add_player();
        load_prefab(&mut session.server, &mixer.prefab(2));
        mixer.snapshots.push(session.server.snapshot());
        for _ in 0..6 {
            session.link.set_conditions(lossy, lossy);
            for _ in 0..40 {
                // Several changes to a step, so that an index has more than one to catch up with.
                (0..mixer.rng.u8(1..4)).for_each(|_| mixer.change_world(&mut session.server));
                assert_consistent(&session.server);
                mixer.play(session.input());
                session.run(mixer.rng.u32(..3));
            }
            session.input().walk = 0;
            session.link.set_conditions(steady(), steady());
            session.settle();
        }
    }
}
