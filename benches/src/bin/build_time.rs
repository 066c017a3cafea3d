//! Times builds of generated games, and a clean build of the library beside one of bevy_ecs.

use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitCode};
use std::time::Instant;
use std::{env, fs};

use ecs_benches::cli::{self, Fallible};
use pico_args::Arguments;

const USAGE: &str = "\
Times builds in a temporary folder. CARGO_BUILD_JOBS limits the cores that they use.

usage: build_time [PART]... [--sizes A,B]

  debug, release   a game with as many systems as components, with its dependencies already built,
                   and again after adding one component
  bevy_debug,      the same game on bevy_ecs
  bevy_release
  ours, bevy_ecs   a clean release build of the library, with default features
  --sizes A,B      numbers of components (default 10,50,100,500)";

const PARTS: [&str; 6] = ["debug", "release", "bevy_debug", "bevy_release", "ours", "bevy_ecs"];
const BEVY: &str = "bevy_ecs = \"0.20\"\n";

/// What differs between the games on two libraries.
struct Dialect {
    prelude: &'static str,
    /// The loop of a system, up to the body of its closure.
    for_each: &'static str,
    add_system: &'static str,
    /// `main`, from the names of the components and the calls that add the systems.
    main: fn(&str, &str) -> String,
}

const OUR_DIALECT: Dialect = Dialect {
    prelude: "ecs_relations::prelude",
    for_each: "query.for_each(|(written, read)|",
    add_system: "add",
    main: |names, set_up| {
        format!(
            "world! {{ Game {{ components: [{names}] }} }}
            fn main() {{
                let mut world = World::<Game>::builder().build().unwrap();
                world.spawn((C0(0.0), C1(1.0)));
                let mut schedule = Schedule::new();
                {set_up}
                schedule.run(&mut world).into_result().unwrap();
            }}\n"
        )
    },
};

const BEVY_DIALECT: Dialect = Dialect {
    prelude: "bevy_ecs::prelude",
    for_each: "query.iter_mut().for_each(|(mut written, read)|",
    add_system: "add_systems",
    main: |_, set_up| {
        format!(
            "fn main() {{
                let mut world = World::new();
                world.spawn((C0(0.0), C1(1.0)));
                let mut schedule = Schedule::default();
                {set_up}
                schedule.run(&mut world);
            }}\n"
        )
    },
};

fn main() -> ExitCode {
    cli::run(USAGE, build_time)
}

fn build_time(mut arguments: Arguments) -> Fallible {
    let sizes = cli::sizes(&mut arguments, 2, &[10, 50, 100, 500])?;
    let parts = cli::positional(arguments, "--sizes, --help")?;
    cli::check_names("part", &parts, &PARTS)?;

    let ours: String = ["ecs-core", "ecs-relations"]
        .map(|name| format!("{name} = {{ path = {:?} }}\n", repository().join(name)))
        .concat();
    for (part, profile, dependencies, dialect) in [
        ("debug", "dev", ours.as_str(), &OUR_DIALECT),
        ("release", "release", &ours, &OUR_DIALECT),
        ("bevy_debug", "dev", BEVY, &BEVY_DIALECT),
        ("bevy_release", "release", BEVY, &BEVY_DIALECT),
    ] {
        if cli::selects(&parts, part) {
            games(&Project::new(part, dependencies)?, dialect, part, profile, &sizes)?;
        }
    }
    let mut libraries = vec![("ours", ours.as_str()), ("bevy_ecs", BEVY)];
    libraries.retain(|(part, _)| cli::selects(&parts, part));
    if !libraries.is_empty() {
        println!("| clean release build | seconds |\n|---|--:|");
    }
    for (part, dependencies) in libraries {
        let seconds = Project::new(part, dependencies)?.build("release", "fn main() {}")?;
        println!("| {part} | {seconds:.1} |");
    }
    Ok(())
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is in a workspace")
}

fn games(
    project: &Project,
    dialect: &Dialect,
    part: &str,
    profile: &str,
    sizes: &[usize],
) -> Fallible {
    eprintln!("building the dependencies ({part})");
    project.build(profile, "fn main() {}")?;
    println!("| components | {part} build, s | after adding one, s |\n|--:|--:|--:|");
    for &size in sizes {
        // Otherwise the game before this one would have filled the incremental cache.
        project.cargo(&["clean", "--package", "game", "--profile", profile])?;
        let first = project.build(profile, &game(dialect, size, size))?;
        let again = project.build(profile, &game(dialect, size + 1, size))?;
        println!("| {size} | {first:.1} | {again:.1} |");
    }
    println!();
    Ok(())
}

/// The source of a game in which each system writes one component and reads the next.
fn game(dialect: &Dialect, components: usize, systems: usize) -> String {
    let Dialect { prelude, for_each, add_system, main } = dialect;
    let mut source = format!("use {prelude}::*;\n");
    let (mut names, mut set_up) = (String::new(), String::new());
    for at in 0..components {
        source += &format!("#[derive(Component)]\npub struct C{at}(pub f32);\n");
        names += &format!("C{at}, ");
    }
    for at in 0..systems {
        let next = (at + 1) % systems;
        source += &format!(
            "fn system{at}(mut query: Query<(&mut C{at}, &C{next})>) {{
                {for_each} written.0 += read.0);
            }}\n"
        );
        set_up += &format!("schedule.{add_system}(system{at});\n");
    }
    source + &main(&names, &set_up)
}

/// A package in a temporary folder, which goes when this is dropped.
struct Project(PathBuf);

impl Project {
    fn new(name: &str, dependencies: &str) -> Fallible<Self> {
        let folder = env::temp_dir().join(format!("ecs-build-time-{}-{name}", process::id()));
        fs::create_dir(&folder)
            .map_err(|error| format!("cannot make {}: {error}", folder.display()))?;
        let project = Self(folder);
        let package =
            "[package]\nname = \"game\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n";
        fs::write(project.0.join("Cargo.toml"), format!("{package}{dependencies}"))?;
        // The repository's lock file pins the versions, and fetching now keeps downloads untimed.
        fs::copy(repository().join("Cargo.lock"), project.0.join("Cargo.lock"))?;
        fs::create_dir(project.0.join("src"))?;
        fs::write(project.0.join("src/main.rs"), "")?;
        project.cargo(&["fetch"])?;
        Ok(project)
    }

    /// The seconds that it takes to build with `source` as the program.
    fn build(&self, profile: &str, source: &str) -> Fallible<f64> {
        fs::write(self.0.join("src/main.rs"), source)?;
        let start = Instant::now();
        self.cargo(&["build", "--offline", "--profile", profile])?;
        Ok(start.elapsed().as_secs_f64())
    }

    fn cargo(&self, arguments: &[&str]) -> Fallible {
        let output = Command::new(env!("CARGO"))
            .args(arguments)
            .current_dir(&self.0)
            // A shared target folder or a compiler cache would hide work.
            .env("CARGO_TARGET_DIR", self.0.join("target"))
            .env("RUSTC_WRAPPER", "")
            .output()
            .map_err(|error| format!("cannot run cargo: {error}"))?;
        if output.status.success() {
            return Ok(());
        }
        let log = String::from_utf8_lossy(&output.stderr);
        Err(format!("`cargo {}` failed:\n{log}", arguments.join(" ")).into())
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
