//! The layers of each library, as `docs/architecture.md` draws them.

mod scan;

use std::path::{Path, PathBuf};

use scan::{Layers, Source};

const CORE: Layers = Layers {
    order: "support bits entity error report remap log list component state raw::storage registry \
            raw::shape raw::tables raw::bundle matching raw::fetch references index event command query \
            raw::access raw system world schedule \
            save::error save::limits save::value save::format save::rules save::staging save::codec \
            save::reserved save::replay save::load save::write save::io save::wire save::zone save \
            reflect inspect opaque",
    exceptions: &[
        // An owner is handed the world whose component it guards, and the bundle that is going in.
        ("component::owner", "world"),
        ("component::owner", "registry"),
        ("component::owner", "raw::bundle"),
        // A bundle shows the world to those owners.
        ("raw::bundle", "world"),
        // Commands and systems name the world that they run on.
        ("command", "world"),
        ("raw::access", "world"),
        ("system", "world"),
    ],
};

const RELATIONS: Layers = Layers {
    order: "sealed link error rules read hooks upkeep order reflect registry kinds builder dot calls \
            edits tree propagate walk query params commands ext",
    // Reading a link needs the state of its owner, which is where upkeep lives.
    exceptions: &[("read", "upkeep")],
};

const PREFAB: Layers = Layers {
    order: "error grammar hints syntax file catalog flatten merge ownership required blueprint links catch_up load calls plugin watch",
    exceptions: &[],
};

const INSPECTOR: Layers = Layers {
    order: "request server clock keeper game job shown search edits views routes inspector builder",
    exceptions: &[],
};

const DERIVE: Layers = Layers {
    order: "tuples attributes entities stored component markers bundle link fields system_param query_data group_label declaration includes library world",
    exceptions: &[],
};

fn sources_in(folder: &Path, root: &Path, found: &mut Vec<Source>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            sources_in(&path, root, found);
        } else {
            let text = std::fs::read_to_string(&path).unwrap();
            found.push(Source::new(path.strip_prefix(root).unwrap(), &text));
        }
    }
}

fn sources_of(library: &str) -> Vec<Source> {
    let root: PathBuf = [env!("CARGO_MANIFEST_DIR"), "..", "..", library, "src"].iter().collect();
    let mut found = Vec::new();
    sources_in(&root, &root, &mut found);
    found
}

#[test]
fn each_module_imports_only_from_earlier_layers() {
    let libraries = [
        ("ecs-core", CORE),
        ("ecs-relations", RELATIONS),
        ("ecs-prefab", PREFAB),
        ("ecs-inspector", INSPECTOR),
        ("ecs-derive", DERIVE),
    ];
    for (library, layers) in libraries {
        let faults = layers.faults(&sources_of(library));
        assert!(faults.is_empty(), "in {library}:\n{}", faults.join("\n"));
    }
}

#[test]
fn unsafe_code_is_only_in_raw() {
    for source in sources_of("ecs-core").iter().filter(|source| !source.is_in("raw")) {
        let is_declaration =
            |after: &String| source.is_in("registry::schema") && after.as_str() == "trait";
        assert!(source.after_unsafe.iter().all(is_declaration), "`{}` is unsafe", source.module);
    }
}

#[test]
fn the_check_finds_each_way_to_break_a_layer() {
    let layers = Layers { order: "low high", exceptions: &[("low::allowed", "high")] };
    let faults = |file: &str, text: &str| {
        let allowed = Source::new(Path::new("low/allowed.rs"), "use crate::high::Thing;");
        layers.faults(&[allowed, Source::new(Path::new(file), text)])
    };
    assert_eq!(faults("high.rs", "pub(in crate::high) use crate::low::{A, B};"), [""; 0]);
    let upward = ["`low::file` imports `high::Thing`, from a later layer"];
    assert_eq!(faults("low/file.rs", "use crate::{low::A, high::Thing};"), upward);
    assert_eq!(faults("low/file.rs", "fn f() { super::super::high::Thing; }"), upward);
    let through_root = ["`low` imports `Thing`, from a later layer"];
    assert_eq!(faults("low/mod.rs", "use crate::Thing;"), through_root);
    assert_eq!(faults("new.rs", ""), ["`new` is in no layer"]);
    assert_eq!(layers.faults(&[]), ["`low::allowed` no longer needs its exception for `high`"]);
}
