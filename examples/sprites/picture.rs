//! The creature: a round puff with two feelers.

use macroquad::prelude::{FilterMode, Texture2D};

/// The width and height in pixels.
pub(crate) const SIDE: f32 = ROWS.len() as f32;

const ROWS: [&str; 14] = [
    "..#........#..",
    "...#......#...",
    "....######....",
    "..##oooooo##..",
    ".#oooooooooo#.",
    ".#oo##oo##oo#.",
    "#ooo##oo##ooo#",
    "#oooooooooooo#",
    "#o--o#oo#o--o#",
    "#ooooo##ooooo#",
    ".#oooooooooo#.",
    ".#----------#.",
    "..#--####--#..",
    "...##....##...",
];

pub(crate) fn creature() -> Texture2D {
    let color = |pixel| match pixel {
        b'#' => [20, 16, 32, 255],
        b'o' => [255, 255, 255, 255],
        b'-' => [200, 185, 200, 255],
        _ => [0; 4],
    };
    let bytes: Vec<u8> = ROWS.concat().bytes().flat_map(color).collect();
    let texture = Texture2D::from_rgba8(SIDE as u16, SIDE as u16, &bytes);
    texture.set_filter(FilterMode::Nearest);
    texture
}
