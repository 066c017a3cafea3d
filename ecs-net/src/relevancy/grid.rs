//! Square cells over a plane.

use super::Sector;

/// Cuts a plane into square [sectors](super::Sectors). A connection sees its own and a ring around it.
///
/// Give it to [`ServerPlugin::grid`](crate::ServerPlugin::grid).
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// let grid = Grid::new(50.0).ring(2); // a connection sees 5 × 5 cells
/// assert_eq!(grid.sector_at([120.0, -10.0]), Sector::Cell(2, -1));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Grid {
    cell_size: f32,
    ring: u16,
    pub(super) view_distance: Option<f32>,
}

impl Default for Grid {
    fn default() -> Self {
        Self::new(1.0)
    }
}

impl Grid {
    /// Cells of this size, with a ring of one. Panics unless the size is positive and finite.
    #[track_caller]
    pub fn new(cell_size: f32) -> Self {
        assert!(
            cell_size > 0.0 && cell_size.is_finite(),
            "a grid's cell size must be positive, not {cell_size}"
        );
        Self { cell_size, ring: 1, view_distance: None }
    }

    /// How many cells a connection sees in each direction besides its own, at least.
    pub fn ring(self, width: u16) -> Self {
        let grid = Self { ring: width, ..self };
        self.view_distance.map_or(grid, |distance| grid.view_distance(distance))
    }

    /// Shows only the ghosts within `distance` of a connection, and widens the ring to cover that.
    /// Panics unless it is finite and not negative.
    ///
    /// It costs more than cells alone. In each tick in which a connection or a ghost in its ring has moved,
    /// every ghost in that ring is tested again.
    #[track_caller]
    pub fn view_distance(self, distance: f32) -> Self {
        assert!(distance >= 0.0 && distance.is_finite(), "a view distance cannot be {distance}");
        Self {
            ring: self.ring.max((distance / self.cell_size).ceil() as u16),
            view_distance: Some(distance),
            ..self
        }
    }

    /// The sector that holds `position`.
    #[inline]
    pub fn sector_at(&self, position: [f32; 2]) -> Sector {
        let [x, y] = position.map(|part| {
            // `floor` is a library call on plain x86-64.
            let cells = part / self.cell_size;
            (cells as i32).saturating_sub(i32::from((cells as i32 as f32) > cells))
        });
        Sector::Cell(x, y)
    }

    /// `sector` and its neighbours.
    pub(super) fn around(&self, sector: Sector) -> Vec<Sector> {
        let Sector::Cell(x, y) = sector else { return vec![sector] };
        let span = |middle: i32| {
            middle.saturating_sub(self.ring.into())..=middle.saturating_add(self.ring.into())
        };
        span(x).flat_map(|x| span(y).map(move |y| Sector::Cell(x, y))).collect()
    }
}
