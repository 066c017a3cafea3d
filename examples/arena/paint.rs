//! Drawing the arena around the player.

use ecs_examples::window::SIZE;
use ecs_net::prediction::*;
use ecs_net::prelude::v2::*;
use glam::Vec2;
use macroquad::prelude::{
    Color, clear_background, draw_circle, draw_circle_lines, draw_line, draw_poly, draw_rectangle,
    draw_rectangle_lines, draw_text,
};

use crate::game::*;
use crate::rules::PLAYER_RADIUS;

const ZOOM: f32 = 1.6;
pub(crate) const MIDDLE: Vec2 = Vec2::new(SIZE.0 / 2.0, SIZE.1 / 2.0);
const ITEM_COLORS: [u32; 3] = [0xf2c14e, 0xe4572e, 0x76c893];
const OWN: u32 = 0x7fdbff;
const OTHER: u32 = 0xff7eb6;
const FAINT: u32 = 0x53648f;
const LINE: u32 = 0x232c44;

/// Where a hit was, and how much of its flash is left.
pub(crate) struct Flash(pub(crate) Vec2, pub(crate) f32);

fn item_color(item: &Item) -> Color {
    Color::from_hex(ITEM_COLORS[usize::from(item.0) % ITEM_COLORS.len()])
}

pub(crate) fn arena(world: &World<Arena>, drawn: &Drawn<Position>, flashes: &[Flash]) {
    clear_background(Color::from_hex(0x141a29));
    let eye = own_player(world).and_then(|own| drawn.get(own)).map_or(START, |at| at.0);
    let on_screen = |at: Vec2| (at - eye) * ZOOM + MIDDLE;
    let [start, end] = [Vec2::ZERO, MAP].map(on_screen);
    for line in (0..=(MAP.x / CELL * 4.0) as u8)
        .map(|at| on_screen(Vec2::splat(f32::from(at) * CELL / 4.0)))
    {
        draw_line(line.x, start.y, line.x, end.y, 1.0, Color::from_hex(LINE));
        draw_line(start.x, line.y.min(end.y), end.x, line.y.min(end.y), 1.0, Color::from_hex(LINE));
    }
    let own = world.resource::<Client>().connection().map(GhostOwner);
    let mut all = Vec::from_iter(drawn.iter().filter(|&(entity, _)| world.is_alive(entity)));
    all.sort_by_key(|&(entity, _)| (world.has::<Player>(entity), world.has::<Bullet>(entity)));
    for (entity, at) in all {
        let Vec2 { x, y } = on_screen(at.0);
        let color = Color::from_hex(if world.get(entity) == own.as_ref() { OWN } else { OTHER });
        let items =
            world.links::<Carries>(entity).filter_map(|item| world.get::<Item>(item)).zip(0u8..8);
        if let Some(player) = world.get::<Player>(entity) {
            draw_poly(x, y, 32, PLAYER_RADIUS * ZOOM, 0.0, color);
            let hits = player.hits.to_string();
            draw_text(&hits, x - 5.0 * hits.len() as f32, y + 6.0, 24.0, Color::from_hex(0x141a29));
            for (item, place) in items {
                let orbit =
                    Vec2::from_angle(f32::from(place) * 0.45 - 2.4) * (PLAYER_RADIUS * ZOOM + 9.0);
                draw_poly(x + orbit.x, y + orbit.y, 4, 6.0, 0.0, item_color(item));
            }
        } else if let Some(bullet) = world.get::<Bullet>(entity) {
            let tail = Vec2::from_array(bullet.velocity) * ZOOM * 1.5;
            draw_line(x - tail.x, y - tail.y, x, y, 3.0, Color { a: 0.4, ..color });
            draw_circle(x, y, 4.0, color);
        } else if let Some(item) = world.get::<Item>(entity) {
            if !world.has::<CarriedBy>(entity) {
                draw_poly(x, y, 4, 8.0, 0.0, item_color(item));
            }
        } else {
            draw_circle(x, y, 3.5, Color::from_hex(FAINT));
            for (item, place) in items {
                let color = Color { a: 0.5, ..item_color(item) };
                draw_rectangle(x + 5.0 + f32::from(place) * 4.0, y - 1.5, 3.0, 3.0, color);
            }
        }
    }
    for &Flash(at, left) in flashes {
        let Vec2 { x, y } = on_screen(at);
        draw_circle_lines(x, y, 36.0 - 28.0 * left, 3.0, Color::new(1.0, 1.0, 1.0, left));
    }
    small_map(drawn, eye);
}

/// The whole map, of which only the cells around the player are ever received.
fn small_map(drawn: &Drawn<Position>, eye: Vec2) {
    let scale = 192.0 / MAP.x;
    let (size, place) =
        (MAP * scale, |at: Vec2| MIDDLE * 2.0 + (at - MAP) * scale - Vec2::new(12.0, 40.0));
    let Vec2 { x, y } = place(Vec2::ZERO);
    draw_rectangle(x, y, size.x, size.y, Color::new(0.0, 0.0, 0.0, 0.85));
    draw_rectangle_lines(x, y, size.x, size.y, 2.0, Color::from_hex(FAINT));
    for Vec2 { x, y } in drawn.iter().map(|(_, at)| place(at.0)) {
        draw_rectangle(x, y, 1.0, 1.0, Color::from_hex(0x9fb4e0));
    }
    draw_circle(place(eye).x, place(eye).y, 2.5, Color::from_hex(OWN));
}

pub(crate) fn footer(text: &str) {
    draw_rectangle(0.0, SIZE.1 - 28.0, SIZE.0, 28.0, Color::new(0.0, 0.0, 0.0, 0.85));
    draw_text(text, 10.0, SIZE.1 - 9.0, 20.0, Color::from_hex(0x9fb4e0));
}
