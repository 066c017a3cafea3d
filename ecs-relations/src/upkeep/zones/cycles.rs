//! Finding the links of arrivals that close a cycle.

use alloc::vec::Vec;

use ecs_core::__private::Arrival;
use ecs_core::Entity;
use hashbrown::{HashMap, HashSet};

/// Links without which there is no cycle, given that each passes through an arrival. Each is held by an arrival, and
/// leads out of them unless its cycle lies wholly among them. It visits only what the arrivals lead to.
pub(super) fn closing_links<Targets: Iterator<Item = Entity>>(
    arrival: &Arrival<'_>,
    targets_of: impl Fn(Entity) -> Targets,
) -> Vec<(Entity, Entity)> {
    const FINISHED: usize = usize::MAX;
    // For each entity that has been reached, its place on the path, or `FINISHED`.
    let mut places = HashMap::<Entity, usize>::new();
    let (mut path, mut closing, mut is_closing) = (Vec::new(), Vec::new(), HashSet::new());
    for &start in arrival.entities() {
        // Most have no links, or only to entities that are known to lead to no cycle.
        let is_harmless =
            |target| places.contains_key(&target) || targets_of(target).next().is_none();
        if places.contains_key(&start) || targets_of(start).all(is_harmless) {
            continue;
        }
        places.insert(start, 0);
        path.push((start, targets_of(start)));
        while let Some((holder, targets)) = path.last_mut() {
            let holder = *holder;
            let Some(target) = targets.find(|&target| !is_closing.contains(&(holder, target)))
            else {
                places.insert(holder, FINISHED);
                path.pop();
                continue;
            };
            match places.get(&target) {
                Some(&FINISHED) => {}
                Some(&first) => {
                    let link = |at: usize| (path[at].0, path.get(at + 1).map_or(target, |it| it.0));
                    let leads_out =
                        |&at: &usize| arrival.contains(link(at).0) && !arrival.contains(link(at).1);
                    let at = (first..path.len()).rfind(leads_out).unwrap_or(path.len() - 1);
                    closing.push(link(at));
                    is_closing.insert(link(at));
                    // What lies beyond that link is searched again if another leads there.
                    path.drain(at + 1..).for_each(|(entity, _)| _ = places.remove(&entity));
                }
                None => {
                    places.insert(target, path.len());
                    path.push((target, targets_of(target)));
                }
            }
        }
    }
    closing
}
