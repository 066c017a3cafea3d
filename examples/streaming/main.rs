//! A traveller walks across a map that is mostly on disk, and a second process finishes the journey from a save.

mod map;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use ecs_core::save::Format;
use ecs_core::zone::{Whereabouts, WorldZones, ZoneFolder};
use ecs_examples::Outcome;
use ecs_relations::prelude::v2::*;
use map::*;

const USAGE: &str = "streaming [--side REGIONS] [--size ENTITIES] [--resume FOLDER]";

fn main() -> ExitCode {
    ecs_examples::run(USAGE, |mut arguments, out| {
        let side = arguments.value("--side")?.unwrap_or(10);
        let size = arguments.value("--size")?.unwrap_or(10_000);
        let resume: Option<PathBuf> = arguments.value("--resume")?;
        let [] = arguments.finish()?;
        if !(2..=50).contains(&side) || size > 100_000 {
            return Err("--side takes 2 to 50, and --size at most 100000".into());
        }
        match resume {
            Some(folder) => Journey::new(&folder, side)?.resume(out),
            None => {
                let folder = tempfile::tempdir()?;
                Journey::new(folder.path(), side)?.begin(size, out)?;
                go_on_elsewhere(folder.path(), out)
            }
        }
    })
}

fn go_on_elsewhere(folder: &Path, out: &mut dyn Write) -> Outcome {
    writeln!(out, "Saved. A second process goes on.")?;
    out.flush()?;
    let status = Command::new(std::env::current_exe()?).arg("--resume").arg(folder).status()?;
    status.success().then_some(()).ok_or_else(|| "the second process failed".into())
}

struct Journey {
    world: World<Game>,
    zones: ZoneFolder,
    save: PathBuf,
}

impl Journey {
    fn new(folder: &Path, side: usize) -> Outcome<Self> {
        let (zones, save) = (ZoneFolder::new(folder.join("zones")), folder.join("game.save"));
        Ok(Self { world: empty_world(side)?, zones, save })
    }

    fn atlas(&self) -> &Atlas {
        self.world.resource()
    }

    fn begin(mut self, size: usize, out: &mut dyn Write) -> Outcome {
        let (side, mut total) = (self.atlas().side, 0);
        for region in 0..side * side {
            let before = self.world.len();
            add_region(&mut self.world, size)?;
            total += self.world.len() - before;
            // The regions to come have no links to any before the last row.
            self.keep_loaded(|_, other| other + side > region)?;
        }
        writeln!(out, "Made {total} entities in {} regions.", side * side)?;
        self.world.resource_mut::<Atlas>().traveller = self.world.spawn(());
        self.walk(side * side / 2, out)?;
        Ok(self.world.save_to_path(&self.save, Format::Binary)?)
    }

    fn resume(mut self, out: &mut dyn Write) -> Outcome {
        self.world.load_from_path(&self.save)?;
        let regions = self.atlas().towns.len();
        self.walk(regions, out)?;
        // Parked links are in the list, although `links` passes over them.
        let journal = self.world.get::<Journal>(self.atlas().traveller);
        let quests = journal.map_or(0, |journal| journal.0.len());
        if quests != regions - 1 {
            return Err(format!("the journal has {quests} quests of {}", regions - 1).into());
        }
        self.world.check_relations()?;
        let pruned = self.zones.prune(&self.world, &[&self.save], &[])?.len();
        Ok(writeln!(
            out,
            "No link was lost. The journal has {quests} quests. Pruned {pruned} old files."
        )?)
    }

    /// Has just those regions in the world that `is_wanted`.
    fn keep_loaded(&mut self, is_wanted: impl Fn(&Atlas, usize) -> bool) -> Outcome {
        for (region, town) in self.atlas().towns.clone().into_iter().enumerate() {
            match (self.world.whereabouts(town), is_wanted(self.atlas(), region)) {
                (Whereabouts::Alive, false) => {
                    self.zones.unload(&mut self.world, [town], Format::Binary)?;
                }
                (Whereabouts::Unloaded(zone), true) => {
                    if let Some(link) = self.zones.reload(&mut self.world, zone)?.dropped.first() {
                        return Err(link.to_string().into());
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Goes along the rows, to and fro, and takes a quest in each region that has one.
    fn walk(&mut self, until: usize, out: &mut dyn Write) -> Outcome {
        let (side, traveller) = (self.atlas().side, self.atlas().traveller);
        writeln!(out, "region   loaded  zones on disk  links checked  quests near  memory, MB")?;
        let mut links = 0;
        for step in self.atlas().visited..until {
            let (row, along) = (step / side, step % side);
            let region = row * side + if row % 2 == 0 { along } else { side - 1 - along };
            self.keep_loaded(|atlas, other| {
                atlas.distance(region, other).iter().all(|&it| it <= 1)
            })?;
            let world = &mut self.world;
            links += check_borders(world, region)?;
            let town = world.resource::<Atlas>().towns[region];
            let quest = world.links::<Contents>(town).find(|&it| world.has::<Seeks>(it));
            world.add_links::<Journal>(traveller, quest)?;
            world.resource_mut::<Atlas>().visited += 1;
            if along == side / 2 {
                let (loaded, zones) = (world.len(), world.zones().len());
                let near = world.links::<Journal>(traveller).count();
                let memory = memory_stats::memory_stats().map_or(0, |it| it.physical_mem >> 20);
                writeln!(
                    out,
                    "{region:>6} {loaded:>8} {zones:>14} {links:>14} {near:>12} {memory:>11}"
                )?;
                out.flush()?;
            }
        }
        Ok(())
    }
}
