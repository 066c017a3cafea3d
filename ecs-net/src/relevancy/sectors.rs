//! The area filter: who is where, and who sees which areas.

use ecs_core::prelude::*;
use hashbrown::HashMap;

use super::{Grid, Relevancy};
use crate::ConnectionId;
use crate::bits::{Bits, slot_of};

/// An area that ghosts and connections can be in.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[non_exhaustive]
pub enum Sector {
    /// A cell of the [`Grid`], whose neighbours are the cells in its ring.
    Cell(i32, i32),
    /// A room or level, which has no neighbours.
    Scene(u64),
}

/// `None` for a ghost or connection that was put in a sector by hand. It passes every distance test.
type Position = Option<[f32; 2]>;

#[derive(Debug, Default)]
struct Area {
    ghosts: Vec<(Entity, Position)>,
    /// The connections that see it.
    watchers: Vec<ConnectionId>,
    /// Whether a ghost has moved within it this tick. Only tracked if there is a view distance.
    is_stirred: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Viewer {
    sector: Option<Sector>,
    position: Position,
    follows: Option<Entity>,
    has_moved: bool,
}

/// Resource, on a server: makes relevant to each connection the ghosts in its sector and that sector's
/// neighbours. Each ghost and connection is in at most one sector.
///
/// It has an effect only in the mode [`SetIsRelevant`](super::RelevancyMode::SetIsRelevant), where it adds to
/// the pairs of [`Relevancy`] and never erases those. A ghost that is despawned leaves its sector, and so does
/// a connection that ends.
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// const CELLAR: Sector = Sector::Scene(1);
///
/// fn lock_in_cellar(sectors: &mut Sectors, player: ConnectionId, avatar: Entity) {
///     sectors.ghost_enters(avatar, CELLAR);
///     sectors.connection_enters(player, CELLAR); // it now sees this scene, and no other sector
/// }
/// ```
#[derive(Resource, Debug, Default)]
#[resource(no_clone, transient)]
pub struct Sectors {
    grid: Grid,
    areas: HashMap<Sector, Area>,
    /// Each ghost's sector, and its place in that area's list.
    #[entities(skip)]
    ghosts: HashMap<Entity, (Sector, usize)>,
    viewers: HashMap<ConnectionId, Viewer>,
    /// The ghosts that have changed sector since the last tick, with the one that each left.
    #[entities(skip)]
    moves: Vec<(Entity, Option<Sector>)>,
    stirred: Vec<Sector>,
}

impl Sectors {
    /// Sectors whose cells are those of `grid`.
    pub fn new(grid: Grid) -> Self {
        Self { grid, ..Self::default() }
    }

    /// The grid.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Puts a ghost in `sector`, and so out of any other.
    pub fn ghost_enters(&mut self, ghost: Entity, sector: Sector) {
        self.move_ghost(ghost, Some(sector), None);
    }

    /// Takes a ghost out of `sector`, if that is where it is.
    pub fn ghost_leaves(&mut self, ghost: Entity, sector: Sector) {
        if self.sector_of_ghost(ghost) == Some(sector) {
            self.move_ghost(ghost, None, None);
        }
    }

    /// Puts a connection in `sector`, and so out of any other.
    pub fn connection_enters(&mut self, connection: ConnectionId, sector: Sector) {
        self.move_viewer(connection, Some(sector), None).follows = None;
    }

    /// Takes a connection out of `sector`, if that is where it is.
    pub fn connection_leaves(&mut self, connection: ConnectionId, sector: Sector) {
        if self.sector_of_connection(connection) == Some(sector) {
            self.move_viewer(connection, None, None).follows = None;
        }
    }

    /// Puts a ghost in the cell that holds `position`. [`ServerPlugin::grid`](crate::ServerPlugin::grid) does
    /// this for every ghost that is not in a scene.
    #[inline]
    pub fn place_ghost(&mut self, ghost: Entity, position: [f32; 2]) {
        self.move_ghost(ghost, Some(self.grid.sector_at(position)), Some(position));
    }

    /// Puts a connection in the cell that holds `position`.
    pub fn place_connection(&mut self, connection: ConnectionId, position: [f32; 2]) {
        self.move_viewer(connection, Some(self.grid.sector_at(position)), Some(position)).follows =
            None;
    }

    /// Keeps a connection wherever `ghost` is, such as its player, from this tick's relevancy group on.
    ///
    /// Placing the connection by hand ends that.
    ///
    /// ```
    /// # use ecs_net::prelude::v2::*;
    /// # #[derive(Component)] struct Position([f32; 2]);
    /// # world! { Game { components: [Position], include: [Net] } }
    /// fn admit(mut joined: EventReader<Connected>, mut sectors: ResMut<Sectors>, mut commands: Commands<Game>) {
    ///     for event in joined.read() {
    ///         let avatar = commands.spawn((Ghost, Position([0.0, 0.0])));
    ///         sectors.follow(event.connection, avatar);
    ///     }
    /// }
    /// ```
    pub fn follow(&mut self, connection: ConnectionId, ghost: Entity) {
        self.viewers.entry(connection).or_default().follows = Some(ghost);
    }

    /// The sector that a ghost is in.
    pub fn sector_of_ghost(&self, ghost: Entity) -> Option<Sector> {
        self.ghosts.get(&ghost).map(|&(sector, _)| sector)
    }

    /// The sector that a connection is in.
    pub fn sector_of_connection(&self, connection: ConnectionId) -> Option<Sector> {
        self.viewers.get(&connection)?.sector
    }

    /// The ghosts in `sector`.
    pub fn ghosts_in(&self, sector: Sector) -> impl Iterator<Item = Entity> {
        self.areas.get(&sector).into_iter().flat_map(|area| &area.ghosts).map(|&(ghost, _)| ghost)
    }

    /// The connections in `sector`.
    pub fn connections_in(&self, sector: Sector) -> impl Iterator<Item = ConnectionId> {
        let watchers = self.watchers(Some(sector)).iter().copied();
        watchers.filter(move |&watcher| self.sector_of_connection(watcher) == Some(sector))
    }

    fn watchers(&self, sector: Option<Sector>) -> &[ConnectionId] {
        sector.and_then(|sector| self.areas.get(&sector)).map_or(&[], |area| &area.watchers)
    }

    fn edit_area(&mut self, sector: Sector, edit: impl FnOnce(&mut Area)) {
        let area = self.areas.entry(sector).or_default();
        edit(area);
        if area.ghosts.is_empty() && area.watchers.is_empty() {
            self.areas.remove(&sector);
        } else if self.grid.view_distance.is_some()
            && !std::mem::replace(&mut area.is_stirred, true)
        {
            self.stirred.push(sector);
        }
    }

    /// As `place_ghost` for each, but leaves a ghost that is in a scene.
    pub(crate) fn place_unless_in_scene(&mut self, ghosts: &[(Entity, [f32; 2])]) {
        // A pass of its own lets the cache misses overlap.
        let sector_of =
            |(ghost, _): &(Entity, _)| self.ghosts.get(ghost).map(|&(sector, _)| sector);
        for (old, &(ghost, position)) in
            Vec::from_iter(ghosts.iter().map(sector_of)).into_iter().zip(ghosts)
        {
            let sector = self.grid.sector_at(position);
            match old {
                Some(Sector::Scene(_)) => {}
                // Only a view distance needs to know where in its cell a ghost is.
                Some(old) if old == sector && self.grid.view_distance.is_none() => {}
                _ => self.move_ghost(ghost, Some(sector), Some(position)),
            }
        }
    }

    /// Takes a ghost that has lost its position out of its cell, but not out of a scene.
    pub(crate) fn leave_cell(&mut self, ghost: Entity) {
        if !matches!(self.sector_of_ghost(ghost), Some(Sector::Scene(_))) {
            self.move_ghost(ghost, None, None);
        }
    }

    pub(crate) fn move_ghost(&mut self, ghost: Entity, sector: Option<Sector>, position: Position) {
        let old = self.ghosts.get(&ghost).copied();
        match (old, sector) {
            (None, None) => return,
            (Some((old, at)), Some(new)) if old == new => {
                return self.edit_area(old, |area| area.ghosts[at].1 = position);
            }
            _ => self.moves.push((ghost, old.map(|(sector, _)| sector))),
        }
        if let Some((old, at)) = self.ghosts.remove(&ghost) {
            let mut shifted = None;
            self.edit_area(old, |area| {
                area.ghosts.swap_remove(at);
                shifted = area.ghosts.get(at).map(|&(ghost, _)| (ghost, (old, at)));
            });
            self.ghosts.extend(shifted);
        }
        if let Some(sector) = sector {
            self.ghosts.insert(
                ghost,
                (sector, self.areas.get(&sector).map_or(0, |area| area.ghosts.len())),
            );
            self.edit_area(sector, |area| area.ghosts.push((ghost, position)));
        }
    }

    fn move_viewer(
        &mut self,
        connection: ConnectionId,
        sector: Option<Sector>,
        position: Position,
    ) -> &mut Viewer {
        let (old, grid) = (self.viewers.get(&connection).copied().unwrap_or_default(), self.grid);
        if old.sector != sector {
            for seen in old.sector.into_iter().flat_map(|sector| grid.around(sector)) {
                self.edit_area(seen, |area| area.watchers.retain(|&watcher| watcher != connection));
            }
            for seen in sector.into_iter().flat_map(|sector| grid.around(sector)) {
                self.edit_area(seen, |area| area.watchers.push(connection));
            }
        }
        let has_moved = old.has_moved
            || old.sector != sector
            || (grid.view_distance.is_some() && old.position != position);
        self.viewers
            .entry(connection)
            .insert(Viewer { sector, position, has_moved, ..old })
            .into_mut()
    }

    pub(crate) fn forget_connection(&mut self, connection: ConnectionId) {
        self.move_viewer(connection, None, None);
        self.viewers.remove(&connection);
    }

    /// Removes the entities that were placed since the last tick but are not ghosts.
    pub(crate) fn forget_strays(&mut self, is_ghost: impl Fn(Entity) -> bool) {
        let strays: Vec<Entity> = self
            .moves
            .iter()
            .map(|&(entity, _)| entity)
            .filter(|&entity| !is_ghost(entity))
            .collect();
        strays.into_iter().for_each(|stray| self.move_ghost(stray, None, None));
    }

    /// Applies the changes since the last tick to `relevancy`.
    pub(crate) fn update(&mut self, relevancy: &mut Relevancy) {
        let mut followers: Vec<_> = self
            .viewers
            .iter()
            .filter_map(|(&id, viewer)| Some((id, *self.ghosts.get(&viewer.follows?)?)))
            .collect();
        followers.sort_unstable();
        for (connection, (sector, at)) in followers {
            self.move_viewer(connection, Some(sector), self.areas[&sector].ghosts[at].1);
        }

        let moves = std::mem::take(&mut self.moves);
        // Leaving comes first, since a new ghost may have taken a dead one's slot.
        for is_member in [false, true] {
            for &(ghost, old) in &moves {
                for &watcher in
                    self.watchers(if is_member { self.sector_of_ghost(ghost) } else { old })
                {
                    relevancy.pairs.entry(watcher).or_default().set(
                        |pairs| &mut pairs.by_sector,
                        slot_of(ghost),
                        is_member,
                    );
                }
            }
        }
        for sector in self.stirred.drain(..) {
            let Some(area) = self.areas.get_mut(&sector) else { continue };
            area.is_stirred = false;
            area.watchers.iter().for_each(|watcher| {
                _ = self.viewers.get_mut(watcher).map(|viewer| viewer.has_moved = true)
            });
        }

        let mut seen = Bits::default();
        for (&connection, viewer) in self.viewers.iter_mut().filter(|(_, viewer)| viewer.has_moved)
        {
            viewer.has_moved = false;
            seen.clear();
            let is_near =
                |position: Position| match (self.grid.view_distance, viewer.position, position) {
                    (Some(distance), Some([x, y]), Some([u, v])) => {
                        (x - u).powi(2) + (y - v).powi(2) <= distance.powi(2)
                    }
                    _ => true,
                };
            let around = viewer.sector.into_iter().flat_map(|sector| self.grid.around(sector));
            for &(ghost, position) in around.flat_map(|sector| &self.areas[&sector].ghosts) {
                if is_near(position) {
                    seen.set(slot_of(ghost), true);
                }
            }
            let pairs = relevancy.pairs.entry(connection).or_default();
            pairs.by_sector.exchange(&mut seen, &mut pairs.stale_pages);
        }
    }
}

/// A ghost that is mapped to `Entity::DANGLING`, as in a load, leaves its sector and loses its followers.
impl MapEntities for Sectors {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        let places = self
            .ghosts
            .iter()
            .map(|(&ghost, &(sector, at))| (ghost, sector, self.areas[&sector].ghosts[at].1));
        let mut places = Vec::from_iter(places);
        places.sort_unstable_by_key(|place| place.0);
        places.iter().for_each(|place| self.move_ghost(place.0, None, None));
        let mut map = |entity| Some(map(entity)).filter(|&mapped| mapped != Entity::DANGLING);
        for (ghost, sector, position) in places {
            map(ghost).into_iter().for_each(|ghost| self.move_ghost(ghost, Some(sector), position));
        }
        self.viewers
            .values_mut()
            .for_each(|viewer| viewer.follows = viewer.follows.and_then(&mut map));
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
        let followed = self.viewers.values().filter_map(|viewer| viewer.follows);
        self.ghosts.keys().copied().chain(followed).for_each(visit);
    }
}
