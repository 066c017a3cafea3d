//! The systems of a battle.

use std::time::Duration;

use ecs_relations::prelude::*;

use crate::types::*;

const ARROW_SPEED: f32 = 30.0;
const RANGE: f32 = 45.0;
const MONSTER_RADIUS: f32 = 1.0;
const RELOAD_FRAMES: u32 = 16;

pub(crate) struct Rules;

impl Plugin<Battle> for Rules {
    fn install(
        self,
        builder: WorldBuilder<Battle>,
        schedule: &mut Schedule<Battle>,
    ) -> WorldBuilder<Battle> {
        schedule.add(|mut frame: ResMut<Frame>| frame.0 += 1);
        schedule.add(shoot);
        schedule.add(travel);
        schedule.add(collide);
        schedule.add(count_hits);
        schedule.add(leave_the_field).after(collide);
        schedule.group("healing").fixed_step(Duration::from_secs(1), || FRAME).add(regenerate);
        builder
            .resource(Frame::default())
            .resource(Account::default())
            .relation(OneToMany::<WornBy, Equipment>::new().right(OnDelete::Cascade))
            .observer(wound)
            .on_remove(tell_of_lost_equipment)
    }
}

fn offset(from: Position, to: Position) -> ([f32; 2], f32) {
    let [x, y] = [to.0[0] - from.0[0], to.0[1] - from.0[1]];
    ([x, y], (x * x + y * y).sqrt())
}

fn shoot(
    mut archers: Query<(Entity, &mut Archer, &Position, &mut Multi<Item>)>,
    monsters: Query<&Position, With<Monster>>,
    (frame, mut dice, mut account): (Res<Frame>, ResMut<Dice>, ResMut<Account>),
    mut commands: Commands<Battle>,
) {
    archers.for_each(|(entity, archer, &position, items)| {
        let offsets = monsters.iter().map(|&monster| offset(position, monster));
        let nearest = offsets.min_by(|a, b| a.1.total_cmp(&b.1));
        if frame.0 >= archer.ready_at
            && let Some((aim, distance)) = nearest.filter(|&(_, distance)| distance < RANGE)
            && let Some(arrow) = items.iter().position(|&item| item == Item::Arrow)
        {
            items.swap_remove(arrow);
            archer.ready_at = frame.0 + RELOAD_FRAMES;
            account.shots += 1;
            let [x, y] = aim.map(|part| part / distance * ARROW_SPEED);
            let velocity = Velocity([x, y + dice.0.f32() * 2.0 - 1.0]);
            commands.spawn((
                Arrow { archer: entity, damage: dice.0.u32(5..12) },
                position,
                velocity,
            ));
        }
    });
}

fn travel(mut moving: Query<(&mut Position, &Velocity)>) {
    moving.for_each(|(position, velocity)| {
        position.0 = [0, 1].map(|axis| position.0[axis] + velocity.0[axis] * FRAME.as_secs_f32());
    });
}

fn collide(
    mut arrows: Query<(Entity, &Arrow, &Position)>,
    monsters: Query<(Entity, &Position), With<Monster>>,
    (mut later, mut hits): (Deferred<Battle>, EventWriter<Hit>),
) {
    arrows.par_for_each_with(
        (&mut later, &mut hits),
        |(entity, arrow, &position), (later, hits)| {
            let mut struck =
                monsters.iter().filter(|&(_, &at)| offset(position, at).1 < MONSTER_RADIUS);
            if let Some((monster, _)) = struck.next() {
                hits.send(Hit { archer: arrow.archer, monster, damage: arrow.damage });
                later.despawn(entity);
            } else if offset(Position([0.0; 2]), position).1 > 2.0 * RANGE {
                later.despawn(entity);
            }
        },
    );
}

fn count_hits(mut hits: EventReader<Hit>, mut account: ResMut<Account>) {
    account.hits += hits.read().count();
}

/// The observer of hits. The archer who kills a monster gets its inventory.
fn wound(
    hit: On<Hit>,
    mut healths: Query<&mut Health>,
    mut bearers: Query<(&Name, &mut Multi<Item>)>,
    (frame, mut account, mut later): (Res<Frame>, ResMut<Account>, Deferred<Battle>),
) {
    // An earlier hit of this frame may have killed it.
    let Some(health) = healths.get_mut(hit.monster) else { return };
    health.now = health.now.saturating_sub(hit.damage);
    if health.now == 0
        && let Some([(archer, items), (monster, loot)]) =
            bearers.get_disjoint([hit.archer, hit.monster])
    {
        account.tell(
            &frame,
            &format!("{} kills {} (items taken: {})", archer.0, monster.0, loot.len()),
        );
        items.extend(loot.drain(..));
        later.despawn(hit.monster);
    }
}

fn leave_the_field(
    monsters: Query<(Entity, &Name, &Position), With<Monster>>,
    (frame, mut account, mut later): (Res<Frame>, ResMut<Account>, Deferred<Battle>),
) {
    for (monster, name, _) in monsters.iter().filter(|(.., position)| position.0[0] <= 0.0) {
        account.tell(&frame, &format!("{} gets over the wall", name.0));
        later.despawn(monster);
    }
}

fn regenerate(mut healths: Query<&mut Health>, mut account: ResMut<Account>) {
    for health in healths.iter_mut().filter(|health| health.now < health.max) {
        health.now += 1;
        account.regenerated += 1;
    }
}

/// The cascade has claimed the monster and its equipment, but both can still be read.
fn tell_of_lost_equipment(hook: &mut Hook<Battle>, worn: &WornBy) {
    let name = |entity| hook.world().get::<Name>(entity).map_or("?", |name| name.0);
    let line = format!("{:9}  its {} goes with {}", "", name(hook.entity()), name(worn.0));
    hook.commands().queue(|world| world.resource_mut::<Account>().lines.push(line));
}
