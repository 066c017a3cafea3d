//! Getting an altered zone past the check of its identity, as an edit of the main save could.

use ecs_core::zone::WorldZones;
use ecs_relations::WorldLinks;

use crate::game::{FORMATS, new_world};

/// Returns whether the file was taken. The world must then be sound, and otherwise unchanged.
pub(crate) fn try_zone(file: &[u8]) -> bool {
    let (mut world, save) = (new_world(), include_str!("../format-2-parked.ron"));
    let Ok(zone) = world.zone_decoder().unwrap().decode(file) else { return false };
    world.load_from_slice(save.as_bytes()).unwrap();
    let awaited = world.zones().next().unwrap().to_string();
    world.load_from_slice(save.replace(&awaited, &zone.id().to_string()).as_bytes()).unwrap();
    let before = world.checksum();
    if world.reload_decoded(zone).is_err() {
        assert_eq!(world.checksum(), before, "a zone that was refused has changed the world");
        return false;
    }
    world.check_relations().unwrap();
    // A zone keeps even an id that never lived, which only a forgery has. A load makes that dangle.
    world.load_from_slice(&world.save_to_vec(FORMATS[0]).unwrap()).unwrap();
    for format in FORMATS {
        let mut copy = new_world();
        copy.load_from_slice(&world.save_to_vec(format).unwrap()).unwrap();
        assert_eq!(copy.checksum(), world.checksum(), "a {format:?} save differs from its world");
    }
    true
}
