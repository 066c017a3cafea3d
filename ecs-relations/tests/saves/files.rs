//! Paths, writers and readers that fail.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use ecs_core::save::{Format, SaveErrorKind};
use ecs_relations::prelude::*;

use crate::game::*;

#[test]
fn saving_to_a_path_replaces_the_file_whole_or_not_at_all() {
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("saves-{}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    let path = folder.join("slot 1 – säve");
    let mut world = builder().save_limits(|limits| limits.max_entity_index = 64).build().unwrap();
    for _ in 0..2 {
        world.spawn(Frozen);
        world.save_to_path(&path, Format::Binary).unwrap();
    }
    #[cfg(unix)]
    {
        let link = folder.join("latest");
        std::os::unix::fs::symlink(&path, &link).unwrap();
        world.spawn(Frozen);
        world.save_to_path(&link, Format::Ron).unwrap();
        fs::remove_file(link).unwrap();
    }
    let saved = world.checksum();
    for (path, cause) in
        [(folder.clone(), "not a regular file"), (folder.join("no/such"), "cannot save to")]
    {
        assert!(world.save_to_path(path, Format::Ron).unwrap_err().to_string().contains(cause));
    }
    world.spawn(());
    assert_eq!(
        world.save_to_path(&path, Format::Binary).unwrap_err().kind(),
        SaveErrorKind::OverLimit
    );

    world.load_from_path(&path).unwrap();
    assert_eq!((world.checksum(), fs::read_dir(&folder).unwrap().count()), (saved, 1));
    fs::remove_dir_all(folder).unwrap();
    let error = world.load_from_path(&path).unwrap_err();
    assert_eq!(error.reason::<std::io::Error>().unwrap().kind(), ErrorKind::NotFound);
}

/// Runs itself again in a process whose files cannot grow, as on a full disk.
#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_leaves_the_old_save_and_no_litter() {
    let mut world = new_world();
    if let Some(path) = std::env::var_os("CRAMPED_SAVE") {
        world.spawn(Name("x".repeat(100_000)));
        return assert_eq!(
            world.save_to_path(path, Format::Binary).unwrap_err().kind(),
            SaveErrorKind::Io
        );
    }
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("cramped-{}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    let path = folder.join("slot");
    world.save_to_path(&path, Format::Binary).unwrap();
    let old = fs::read(&path).unwrap();
    let output = std::process::Command::new("sh")
        .args(["-c", r#"trap '' XFSZ; ulimit -f 8; exec "$0" a_write_that_fails_halfway"#])
        .arg(std::env::current_exe().unwrap())
        .env("CRAMPED_SAVE", &path)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (old, 1));
    fs::remove_dir_all(folder).unwrap();
}

#[test]
fn a_full_writer_is_an_error() {
    let error = new_world().save(&mut [0; 10][..], Format::Binary).unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Io);
}

#[test]
fn a_type_that_the_binary_form_cannot_read_back_is_refused_when_saving() {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    #[serde(untagged)]
    enum Either {
        Number(u8),
    }

    #[derive(Component, serde::Serialize, serde::Deserialize)]
    struct Sparse {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        value: Option<u8>,
    }

    world! { Odd { components: [Either, Sparse] } }
    for is_untagged in [true, false] {
        let mut world = World::<Odd>::builder().build().unwrap();
        _ = if is_untagged {
            world.spawn(Either::Number(1))
        } else {
            world.spawn(Sparse { value: None })
        };
        assert_eq!(
            world.save_to_vec(Format::Binary).unwrap_err().kind(),
            SaveErrorKind::Unsaveable
        );
        world.load_from_slice(&world.save_to_vec(Format::Ron).unwrap()).unwrap();
    }
}
