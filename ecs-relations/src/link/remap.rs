//! Remapping the ids in a list of links.

use ecs_core::__private::SkippedIds;
use ecs_core::{Entity, MapEntities};

use super::Links;

/// For a list that is an ordinary field, and no link component's. Targets that are mapped to one id
/// become one link.
impl<D: MapEntities> MapEntities for Links<D> {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        map_link_data(self, map);
        *self =
            core::mem::take(self).take_all().map(|(target, data)| (map(target), data)).collect();
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
        visit_link_data(self, visit);
        self.iter().for_each(visit);
    }

    fn __note_skipped_ids(&self, skipped: &mut SkippedIds) {
        note_skipped_link_data(self, skipped);
    }
}

/// Maps the ids in the data on each link, and leaves the targets.
pub fn map_link_data<D: MapEntities>(links: &mut Links<D>, map: &mut dyn FnMut(Entity) -> Entity) {
    links.data_iter_mut().for_each(|data| data.map_entities(map));
}

/// Visits the ids that [`map_link_data`] maps.
pub fn visit_link_data<D: MapEntities>(links: &Links<D>, visit: &mut dyn FnMut(Entity)) {
    links.iter_with_data().for_each(|(_, data)| data.for_each_entity(visit));
}

/// Notes the ids that the data on each link leaves alone on purpose.
pub fn note_skipped_link_data<D: MapEntities>(links: &Links<D>, skipped: &mut SkippedIds) {
    links.iter_with_data().for_each(|(_, data)| data.__note_skipped_ids(skipped));
}
