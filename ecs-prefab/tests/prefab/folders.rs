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
    assert!(error.ends_with("wide.ron: save the file as UTF-8"), "{error}");
    let error = world.load_prefab_folder(path("missing")).unwrap_err();
    assert!(
        error.kind() == PrefabErrorKind::Io && error.to_string().contains("missing"),
        "{error}"
    );
    assert!(PrefabWatcher::new(path("missing")).is_err());
    assert_eq!(world.resource::<Prefabs>().names().len(), 4);
}

#[test]
fn a_watcher_loads_a_file_that_is_saved_by_renaming() {
    let (folder, mut world) = (tempfile::tempdir().unwrap(), world_with(UNITS));
    let goblin = world.spawn_prefab("goblin", ()).unwrap();
    let watcher = PrefabWatcher::new(folder.path()).unwrap();
    assert!(watcher.poll(&mut world).is_none());
    fs::write(folder.path().join(".new"), edited(&[["(2.0)", "3"]])).unwrap();
    fs::rename(folder.path().join(".new"), folder.path().join("units.ron")).unwrap();
    let has_followed = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        watcher.poll(&mut world);
        world.get(goblin) == Some(&Speed(3.0))
    });
    assert!(has_followed);
}
