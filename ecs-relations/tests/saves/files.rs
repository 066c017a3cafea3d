//! Paths, writers and readers that fail.

use std::error::Error;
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
    assert_eq!(
        error.source().unwrap().downcast_ref::<std::io::Error>().unwrap().kind(),
        ErrorKind::NotFound
    );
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
        world.load_slice(&world.save_to_vec(Format::Ron).unwrap()).unwrap();
    }
}
