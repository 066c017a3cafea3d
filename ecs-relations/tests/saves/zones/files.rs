//! Zone files that cannot be written, or must not be read.

use std::path::PathBuf;
use std::{fs, io};

use super::*;

/// Takes so many bytes. Then it fails, or with none left over, its flush does.
struct FullDisk(usize);

impl io::Write for FullDisk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(self.0);
        self.0 -= taken;
        if taken == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(taken) }
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.0 == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }
}

fn empty_folder(name: &str) -> PathBuf {
    let path =
        PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}", std::process::id()));
    _ = fs::remove_dir_all(&path);
    fs::create_dir_all(&path).unwrap();
    path
}

#[test]
fn a_write_that_fails_at_any_byte_loses_no_entity() {
    let mut world = small_world().0;
    let (before, chosen) = (state(&world), some_of(&world));
    let len = small_world().0.unload_to_vec(chosen.clone(), Format::Binary).unwrap().1.len();
    for room in 0..=len {
        let error = world.unload(chosen.clone(), FullDisk(room), Format::Binary).unwrap_err();
        assert_eq!((error.kind(), world.checksum()), (SaveErrorKind::Io, before.0));
    }
    assert_eq!(state(&world), before);
    world.unload(chosen, FullDisk(len + 1), Format::Binary).unwrap();
}

#[test]
fn a_file_that_is_cut_or_has_any_byte_changed_is_refused() {
    for format in FORMATS {
        let mut world = small_world().0;
        let file = world.unload_to_vec(some_of(&world), format).unwrap().1;
        let before = state(&world);
        for at in 0..file.len() {
            let mut altered = file.clone();
            altered[at] ^= 1;
            assert!(
                world.reload_from_slice(&file[..at]).is_err()
                    && world.reload_from_slice(&altered).is_err(),
                "{at}"
            );
        }
        assert_eq!(state(&world), before);
        world.reload_from_slice(&file).unwrap();
    }
}

#[test]
fn a_text_file_survives_a_change_of_line_ends() {
    let mut world = small_world().0;
    let file = world.unload_to_vec(some_of(&world), Format::Ron).unwrap().1;
    let text = String::from_utf8(file).unwrap().replace('\n', "\r\n");
    world.reload_from_slice(format!("\u{feff}{text}").as_bytes()).unwrap();
}

#[test]
fn a_file_that_the_world_does_not_wait_for_is_refused_with_the_reason() {
    let mut world = new_world();
    let wolf = world.spawn(health(1));
    let old = world.unload_to_vec([wolf], Format::Binary).unwrap().1;
    let refusal = |world: &mut World<Game>, file: &[u8], reason: &str| {
        let (before, error) = (state(world), world.reload_from_slice(file).unwrap_err());
        assert!(error.to_string().contains(reason), "{error}");
        assert_eq!((error.kind(), state(world)), (SaveErrorKind::WrongZone, before));
    };
    refusal(&mut new_world(), &old, "another world");
    world.reload_from_slice(&old).unwrap();
    refusal(&mut world, &old, "loaded already");
    world.insert(wolf, health(2)).unwrap();
    let (zone, new) = world.unload_to_vec([wolf], Format::Binary).unwrap();
    refusal(&mut world, &old, "stale");
    let save = world.save_to_vec(Format::Binary).unwrap();
    refusal(&mut world, &save, "whole world");
    assert_eq!(new_world().merge_from_slice(&save).unwrap_err().kind(), SaveErrorKind::WrongZone);
    world.discard_zone(zone);
    refusal(&mut world, &new, "discarded");
}

#[test]
fn a_crash_between_a_zone_and_the_save_loses_nothing_and_pruning_keeps_what_is_needed() {
    let path = empty_folder("zones");
    let (folder, save) = (ZoneFolder::new(path.join("zones")), path.join("game.save"));
    let mut world = new_world();
    assert_eq!(folder.prune(&world, &[], &[]).unwrap(), []);
    let wolf = world.spawn(health(0));
    let rewrite = |world: &mut World<Game>, now| {
        Vec::from_iter(world.zones())
            .into_iter()
            .for_each(|it| _ = folder.reload(world, it).unwrap());
        world.insert(wolf, health(now)).unwrap();
        folder.unload(world, [wolf], Format::Binary).unwrap()
    };
    let saved = rewrite(&mut world, 1);
    fs::write(&save, world.save_to_vec(Format::Binary).unwrap()).unwrap();
    let (remembered, snapshot) = (rewrite(&mut world, 2), world.snapshot());
    let (forgotten, live) = (rewrite(&mut world, 3), rewrite(&mut world, 4));
    fs::write(path.join("zones/notes.zone"), "not ours").unwrap();

    assert!(folder.prune(&world, &[&path.join("missing.save")], &[]).is_err());
    assert_eq!(folder.prune(&world, &[&save], &[&snapshot]).unwrap(), [forgotten]);
    assert!([saved, remembered, live].iter().all(|&zone| folder.path(zone).exists()));
    assert!(path.join("zones/notes.zone").exists());

    let mut restarted = new_world();
    restarted.load_from_slice(&fs::read(&save).unwrap()).unwrap();
    folder.reload(&mut restarted, saved).unwrap();
    assert_eq!(restarted.get::<Health>(wolf).unwrap().now, 1);

    fs::copy(folder.path(saved), folder.path(live)).unwrap();
    let error = folder.reload(&mut world, live).unwrap_err();
    assert!(error.to_string().contains(&format!("{live}.zone")), "{error}");
    fs::remove_dir_all(path).unwrap();
}

#[test]
fn a_folder_that_cannot_be_made_loses_no_entity() {
    let path = empty_folder("blocked");
    fs::write(path.join("zones"), "in the way").unwrap();
    let mut world = small_world().0;
    let (before, chosen) = (state(&world), some_of(&world));
    let error = ZoneFolder::new(path.join("zones")).unload(&mut world, chosen, Format::Binary);
    assert_eq!((error.unwrap_err().kind(), state(&world)), (SaveErrorKind::Io, before));
    fs::remove_dir_all(path).unwrap();
}

#[test]
fn a_forged_zone_cannot_break_a_relation() {
    const IDS: [&str; 9] = ["0v1", "1v1", "1v2", "2v1", "64v1", "128v1", "192v1", "256v1", "900v7"];
    let (mut rng, mut taken) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..400 {
        let mut text = String::from("(format: 2, partial: true, entities: {");
        for holder in ["64v1", "128v1", "192v1"] {
            let [parent, a, b, c, d] = [(); 5].map(|()| IDS[rng.usize(..IDS.len())]);
            let mut links = vec![
                format!(r#""Parent": ("{parent}")"#),
                format!(r#""Children": ({:?})"#, &[a, b][..rng.usize(..3)]),
                format!(r#""Owners": ([("{c}", 1)])"#),
                format!(r#""Holdings": ([("{d}", 1)])"#),
                format!(r#""Knows": (["{a}"])"#),
            ];
            links.retain(|_| rng.u8(..4) != 0);
            text += &format!(r#""{holder}": {{{}}},"#, links.join(","));
        }
        taken += usize::from(super::forged::try_zone((text + "})").as_bytes()));
    }
    assert!(taken > 200, "{taken}");
}
