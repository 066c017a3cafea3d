//! A father and three sons: linking and unlinking from either side, the link filters, and each
//! delete strategy.

use std::io::Write;
use std::process::ExitCode;

use ecs_core::query::{InWorld, QueryFilter};
use ecs_examples_cli::Outcome;
use ecs_relations::prelude::v2::*;

#[derive(Component, Debug)]
struct Name(&'static str);
#[derive(EntityLink)]
struct Parent(Entity);
#[derive(EntityLinks)]
struct Children(Links);

#[derive(Component)]
struct Knight;

world! { Game { components: [Name, Knight, Parent, Children] } }

struct Family {
    world: World<Game>,
    father: Entity,
    sons: [Entity; 3],
}

impl Family {
    /// `strategy` says what becomes of a son when the father's link to him is deleted.
    fn new(strategy: OnDelete) -> Outcome<Self> {
        let mut world = World::<Game>::builder()
            .relation(OneToMany::<Parent, Children>::new().right(strategy).capacity(4))
            .build()?;
        let father = world.spawn(Name("Father"));
        // From a son's side, by spawning with a link or by setting one...
        let alex = world.spawn((Name("Alex"), Parent(father)));
        let jack = world.spawn(Name("Jack"));
        world.set_link::<Parent>(jack, father)?;
        // ...or from the father's.
        let kevin = world.spawn(Name("Kevin"));
        world.add_links::<Children>(father, [kevin])?;
        Ok(Self { world, father, sons: [alex, jack, kevin] })
    }

    fn print(&self, out: &mut dyn Write, title: &str) -> Outcome {
        self.world.check_relations()?;
        writeln!(out, "{title}")?;
        for entity in self.world.entities() {
            writeln!(out, "  {}", self.world.debug(entity).label_with(|name: &Name| name.0))?;
        }
        if self.world.is_empty() {
            writeln!(out, "  (nobody is left)")?;
        }
        Ok(writeln!(out)?)
    }
}

fn link_and_unlink(out: &mut dyn Write) -> Outcome {
    let mut family = Family::new(OnDelete::Unlink)?;
    let Family { father, sons: [alex, jack, kevin], .. } = family;
    family.print(out, "Alex and Jack link to their father, and he links to Kevin:")?;
    family.world.remove_link::<Parent>(alex);
    family.print(out, "Alex unlinks from his side:")?;
    family.world.remove_links::<Children>(father, [jack]);
    family.print(out, "The father unlinks Jack:")?;
    if let Err(error) = family.world.set_link::<Parent>(father, kevin) {
        writeln!(out, "Kevin cannot be his father's parent:\n  {error}\n")?;
    }
    Ok(())
}

fn names<F: QueryFilter + InWorld<Game>>(world: &World<Game>) -> String {
    let names: Vec<&str> =
        world.query::<&Name>().matching::<F>().iter().map(|name| name.0).collect();
    if names.is_empty() { "(nobody)".into() } else { names.join(", ") }
}

fn filters(out: &mut dyn Write) -> Outcome {
    type IsKnight = With<Knight>;
    let Family { mut world, father, sons } = Family::new(OnDelete::Unlink)?;
    for (title, knights) in
        [("Only Alex is a knight:", &sons[..1]), ("All are knights:", &[father, sons[1], sons[2]])]
    {
        knights.iter().try_for_each(|&knight| world.insert(knight, Knight))?;
        writeln!(out, "{title}")?;
        writeln!(
            out,
            "  WithLink, the father is one:    {}",
            names::<WithLink<Parent, IsKnight>>(&world)
        )?;
        writeln!(
            out,
            "  WithLinksAny, some son is one:  {}",
            names::<WithLinksAny<Children, IsKnight>>(&world)
        )?;
        writeln!(
            out,
            "  WithLinksAll, every son is one: {}\n",
            names::<WithLinksAll<Children, IsKnight>>(&world)
        )?;
    }
    Ok(())
}

fn strategies(out: &mut dyn Write) -> Outcome {
    for strategy in [OnDelete::Unlink, OnDelete::Cascade, OnDelete::Despawn, OnDelete::Nothing] {
        let mut family = Family::new(strategy)?;
        family.world.remove_links::<Children>(family.father, [family.sons[0]]);
        family.world.despawn(family.father);
        family.print(
            out,
            &format!("{strategy:?}: the father unlinks Alex, and is then despawned:"),
        )?;
    }
    Ok(())
}

fn main() -> ExitCode {
    ecs_examples_cli::run("family [--dot]", |mut arguments, out| {
        let dot = arguments.flag("--dot");
        let [] = arguments.finish()?;
        if dot {
            let world = Family::new(OnDelete::Unlink)?.world;
            return Ok(write!(out, "{}", world.dot().label_with(|name: &Name| name.0))?);
        }
        link_and_unlink(out)?;
        filters(out)?;
        strategies(out)
    })
}
