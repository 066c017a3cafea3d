//! Files on disk, and watching them.

use std::fs;
use std::time::Duration;

use crate::game::*;

#[test]
fn a_folder_gives_its_ron_files_but_not_what_editors_leave() {
    let (folder, mut world) = (tempfile::tempdir().unwrap(), new_game().0);
    let path = |name| folder.path().join(name);
    fs::create_dir(path("more")).unwrap();
    for name in ["units.ron", ".#units.ron", "units.ron~", "notes.txt"] {
        fs::write(path(name), UNITS).unwrap();
    }
    fs::write(path("more/Boss.RON"), r#"{"boss": (base: "archer")}"#).unwrap();
    assert_eq!(world.load_prefab_folder(folder.path()).unwrap().changed.len(), 4);

    fs::write(path("wide.ron"), b"\xff\xfe{\0}\0").unwrap();
    let error = world.load_prefab_folder(folder.path()).unwrap_err().to_string();
    assert!(error.ends_with("wide.ron:1: save the file as UTF-8"), "{error}");
    let error = world.load_prefab_folder(path("missing")).unwrap_err();
    assert!(
        error.kind() == PrefabErrorKind::Io && error.to_string().contains("missing"),
        "{error}"
    );
    assert!(PrefabWatcher::new(path("missing")).is_err());
    assert_eq!(world.resource::<Prefabs>().names().len(), 4);
}

#[test]
fn a_watcher_follows_a_file_that_is_saved_by_renaming_and_a_folder_that_is_replaced() {
    let (outer, mut world) = (tempfile::tempdir().unwrap(), world_with(UNITS));
    let (folder, goblin) =
        (outer.path().join("prefabs"), world.spawn_prefab("goblin", ()).unwrap());
    fs::create_dir(&folder).unwrap();
    let mut watcher = PrefabWatcher::new(&folder).unwrap();
    assert!(watcher.poll(&mut world).is_none());
    let save = |speed: &str| {
        fs::write(folder.join(".new"), edited(&[["(2.0)", speed]])).unwrap();
        fs::rename(folder.join(".new"), folder.join("units.ron")).unwrap();
    };
    // `None` waits for an error.
    let mut reaches = |speed: Option<f32>| {
        (0..3000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            let is_refused = watcher.poll(&mut world).is_some_and(|loaded| loaded.is_err());
            speed.map_or(is_refused, |speed| world.get(goblin) == Some(&Speed(speed)))
        })
    };
    save("3");
    assert!(reaches(Some(3.0)));
    fs::remove_dir_all(&folder).unwrap();
    assert!(reaches(None));
    fs::create_dir(&folder).unwrap();
    save("4");
    assert!(reaches(Some(4.0)));
    save("5");
    assert!(reaches(Some(5.0)));
}
