//! Which ghosts each connection receives.

mod grid;
mod inherit;
mod reason;
mod sectors;

use ecs_core::prelude::*;
pub use grid::Grid;
use hashbrown::HashMap;
pub(crate) use inherit::Lineage;
pub use reason::RelevancyReason;
pub use sectors::{Sector, Sectors};

use crate::ConnectionId;
use crate::bits::{Bits, Slot, WORLD, slot_of};

/// How the set of pairs in [`Relevancy`] is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "GhostRelevancyMode")]
pub enum RelevancyMode {
    /// Every connection receives every ghost.
    #[default]
    Disabled,
    /// A connection receives a ghost if the pair is in the set, or the ghost matches the default query.
    SetIsRelevant,
    /// A connection receives a ghost unless the pair is in the set. The default query has no effect.
    SetIsIrrelevant,
}

/// The ghosts that are paired with one connection.
#[derive(Debug, Default)]
pub(crate) struct Pairs {
    by_hand: Bits,
    by_sector: Bits,
    inherited: Bits,
    /// The pages in which one of the three sets has changed since the last tick.
    pub(crate) stale_pages: Bits,
}

impl Pairs {
    fn set(&mut self, layer: fn(&mut Self) -> &mut Bits, slot: Slot, is_member: bool) -> bool {
        let is_changed = layer(self).set(slot, is_member);
        if is_changed {
            self.stale_pages.set(slot / 64, true);
        }
        is_changed
    }
}

/// Resource, on a server: decides which ghosts each connection receives.
///
/// It has a set of (connection, ghost) pairs, a default query, and a [mode](RelevancyMode) that says what those
/// mean. Changes take effect in the tick's relevancy group. Despawns and disconnects remove their pairs. To
/// choose by position, use [`Sectors`].
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// # world! { Game { include: [Net] } }
/// # let (mut server_tick, mut client_tick) = (Schedule::new(), Schedule::new());
/// # let mut server = World::<Game>::builder().plugin(ServerPlugin::new(Protocol::new()), &mut server_tick).build()?;
/// # let mut client = World::<Game>::builder().plugin(ClientPlugin::new(Protocol::new()), &mut client_tick).build()?;
/// # let player = ConnectionId(1);
/// # server.resource_mut::<Server>().connect(player);
/// # client.resource_mut::<Client>().connect();
/// let [own_card, _other_card] = [(); 2].map(|()| server.spawn(Ghost));
/// let relevancy = server.resource_mut::<Relevancy>();
/// relevancy.set_mode(RelevancyMode::SetIsRelevant);
/// relevancy.insert(player, own_card);
/// # for _ in 0..2 {
/// #     for packet in client.resource_mut::<Client>().take_packets() {
/// #         server.resource_mut::<Server>().receive(player, &packet.bytes);
/// #     }
/// #     server_tick.run(&mut server).into_result()?;
/// #     for packet in server.resource_mut::<Server>().take_packets(player) {
/// #         client.resource_mut::<Client>().receive(&packet.bytes);
/// #     }
/// #     client_tick.run(&mut client).into_result()?;
/// # }
///
/// // Once the packets have been carried, the player's client has only that card.
/// assert_eq!(client.query::<&Ghost>().count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Resource, Debug, Default)]
#[resource(no_clone, transient)]
#[doc(alias("GhostRelevancy", "GhostRelevancySet"))]
pub struct Relevancy {
    mode: RelevancyMode,
    default_query: Option<QueryDesc>,
    pub(crate) pairs: HashMap<ConnectionId, Pairs>,
    /// The entity that each slot of a `by_hand` set stands for.
    #[entities(skip)]
    named: HashMap<Slot, Entity>,
    /// Entities in `named` that were not ghosts last tick. Nothing reports their despawn, so they are polled.
    #[entities(skip)]
    unwatched: Vec<Entity>,
    /// The matches of the default query and their descendants, as of the last tick.
    by_default: Bits,
}

impl Relevancy {
    /// The mode.
    pub fn mode(&self) -> RelevancyMode {
        self.mode
    }

    /// Changes the mode. The set is kept.
    pub fn set_mode(&mut self, mode: RelevancyMode) {
        self.mode = mode;
    }

    /// The query whose matches are relevant to everyone under `SetIsRelevant`.
    pub fn default_query(&self) -> Option<&QueryDesc> {
        self.default_query.as_ref()
    }

    /// Changes the default query; with `None` it matches nothing. Under `SetIsRelevant`, it runs once in each
    /// tick, for all connections together.
    ///
    /// ```
    /// # use ecs_net::prelude::v2::*;
    /// # #[derive(Component)] struct Beacon;
    /// fn show_beacons_to_all(mut relevancy: ResMut<Relevancy>) {
    ///     relevancy.set_default_query(Some(QueryDesc::new().with::<Beacon>()));
    /// }
    /// ```
    #[doc(alias = "DefaultRelevancyQuery")]
    pub fn set_default_query(&mut self, query: Option<QueryDesc>) {
        self.default_query = query;
    }

    /// Adds a pair, and returns whether it is new.
    pub fn insert(&mut self, connection: ConnectionId, ghost: Entity) -> bool {
        let slot = slot_of(ghost);
        match self.named.get(&slot) {
            Some(&named) if named == ghost => {}
            Some(named) if named.generation() > ghost.generation() => return false,
            _ if ghost == Entity::DANGLING => return false,
            named => {
                // An older entity in this slot has died, and its pairs go with it.
                named.copied().into_iter().for_each(|old| self.forget(old));
                self.named.insert(slot, ghost);
                self.unwatched.push(ghost);
            }
        }
        self.pairs.entry(connection).or_default().set(|pairs| &mut pairs.by_hand, slot, true)
    }

    /// Removes a pair that [`insert`](Self::insert) added, and returns whether it was there. A ghost that the
    /// connection sees through [`Sectors`] stays relevant.
    pub fn remove(&mut self, connection: ConnectionId, ghost: Entity) -> bool {
        let pairs = self
            .pairs
            .get_mut(&connection)
            .filter(|_| self.named.get(&slot_of(ghost)) == Some(&ghost));
        pairs.is_some_and(|pairs| pairs.set(|pairs| &mut pairs.by_hand, slot_of(ghost), false))
    }

    /// Whether [`insert`](Self::insert) has added the pair.
    pub fn contains(&self, connection: ConnectionId, ghost: Entity) -> bool {
        let pairs =
            self.pairs.get(&connection).filter(|_| self.named.get(&slot_of(ghost)) == Some(&ghost));
        pairs.is_some_and(|pairs| pairs.by_hand.contains(slot_of(ghost)))
    }

    /// How many pairs [`insert`](Self::insert) has added.
    pub fn len(&self) -> usize {
        self.pairs.values().map(|pairs| pairs.by_hand.len()).sum()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.pairs.values().all(|pairs| pairs.by_hand.is_empty())
    }

    /// Removes every pair that [`insert`](Self::insert) added.
    pub fn clear(&mut self) {
        for pairs in self.pairs.values_mut() {
            pairs.by_hand.exchange(&mut Bits::default(), &mut pairs.stale_pages);
        }
        self.named.clear();
    }

    /// Removes the pairs of an entity that has died.
    fn forget(&mut self, entity: Entity) {
        let slot = slot_of(entity);
        if self.named.get(&slot) == Some(&entity) {
            self.named.remove(&slot);
            self.pairs
                .values_mut()
                .for_each(|pairs| _ = pairs.set(|pairs| &mut pairs.by_hand, slot, false));
        }
    }

    /// Removes the pairs of the dead, given the entities that have stopped being ghosts.
    pub(crate) fn forget_dead(
        &mut self,
        ended: &[Entity],
        is_alive: impl Fn(Entity) -> bool,
        is_ghost: impl Fn(Entity) -> bool,
    ) {
        let mut suspects = std::mem::take(&mut self.unwatched);
        suspects.extend(ended);
        suspects.retain(|&entity| {
            if !is_alive(entity) {
                self.forget(entity);
            }
            !is_ghost(entity) && self.named.get(&slot_of(entity)) == Some(&entity)
        });
        suspects.sort_unstable();
        suspects.dedup();
        self.unwatched = suspects;
    }

    /// Takes in the default query's matches, and passes membership down `lineage`. Pages that change for
    /// every connection are noted in `stale_pages`.
    pub(crate) fn settle(
        &mut self,
        mut by_default: Bits,
        lineage: &Lineage,
        is_relinked: bool,
        stale_pages: &mut Bits,
    ) {
        let mut heirs = Bits::default();
        lineage.add_heirs(&by_default, &mut heirs);
        heirs.iter().for_each(|heir| _ = by_default.set(heir, true));
        self.by_default.exchange(&mut by_default, stale_pages);
        let has_heirs = is_relinked || !lineage.is_empty();
        for pairs in self
            .pairs
            .values_mut()
            .filter(|pairs| has_heirs && (is_relinked || !pairs.stale_pages.is_empty()))
        {
            heirs.clear();
            lineage.add_heirs(&pairs.by_hand, &mut heirs);
            if self.mode == RelevancyMode::SetIsRelevant {
                lineage.add_heirs(&pairs.by_sector, &mut heirs);
            }
            pairs.inherited.exchange(&mut heirs, &mut pairs.stale_pages);
        }
    }

    /// The slots of `page` that a connection with these pairs receives, if they are ghosts.
    #[inline]
    pub(crate) fn word(&self, pairs: &Pairs, page: usize) -> u64 {
        let in_set = pairs.by_hand.word(page) | pairs.inherited.word(page);
        match self.mode {
            _ if page == WORLD => u64::MAX,
            RelevancyMode::Disabled => u64::MAX,
            RelevancyMode::SetIsRelevant => {
                in_set | pairs.by_sector.word(page) | self.by_default.word(page)
            }
            RelevancyMode::SetIsIrrelevant => !in_set,
        }
    }
}

/// A ghost that is mapped to `Entity::DANGLING`, as in a load, loses its pairs.
impl MapEntities for Relevancy {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        let mut all = Vec::new();
        for (&connection, pairs) in &self.pairs {
            all.extend(pairs.by_hand.iter().map(|slot| (connection, self.named[&slot])));
        }
        self.clear();
        all.into_iter().for_each(|(connection, ghost)| _ = self.insert(connection, map(ghost)));
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
        self.named.values().copied().for_each(visit);
    }
}
