//! Lists of entities with chosen columns: the matches of a query, and the targets of a link.

use std::time::Instant;

use ecs_core::Entity;
use ecs_core::reflect::{Reflectable, Role, TypeRef, WorldReflect};
use ecs_relations::reflect::ReflectLinks;
use serde::Serialize;

use crate::game::{Brief, Game};
use crate::job::{Job, check_rows, deadline, each, stepwise};
use crate::request::Outcome;
use crate::search::{Plan, Solver};
use crate::shown::{Line, or_reason};

const MAX_COLUMNS: usize = 16;
const CELL_PARTS: usize = 48;
/// What one step of a search does at most, of either.
const PAGES_PER_STEP: usize = 512;
const SOLVER_STEPS: usize = 16;

/// A component, and a path in it.
type Column<S> = (TypeRef<S>, String);

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Cell {
    Value(Line),
    Links { total: usize, first: Option<Brief> },
}

#[derive(Serialize)]
struct Row {
    entity: Brief,
    cells: Vec<Option<Cell>>,
    variables: Vec<(String, Brief)>,
}

#[derive(Default, Serialize)]
struct Rows {
    rows: Vec<Row>,
    next: Option<usize>,
    /// `None` if counting would take as long as the search.
    total: Option<usize>,
    /// How many indices there are, to tell how far `next` has come.
    indices: usize,
    spent: u64,
    note: Option<String>,
}

fn columns<S: Reflectable>(game: &Game<'_, '_, S>, names: &[String]) -> Outcome<Vec<Column<S>>> {
    if names.len() > MAX_COLUMNS {
        return Err(format!("a table has at most {MAX_COLUMNS} columns").into());
    }
    let column = |column: &String| {
        let (name, path) = column.split_once('.').unwrap_or((column, ""));
        Ok((game.world.find_type(Role::Component, name)?, path.into()))
    };
    names.iter().map(column).collect()
}

fn row<S: Reflectable>(game: &Game<'_, '_, S>, entity: Entity, columns: &[Column<S>]) -> Row {
    let cell = |&(component, ref path): &Column<S>| {
        if game.catalog.link(component).is_some() && path.is_empty() {
            let page = game.world.link_chunk(entity, component, 0, 1).ok()?;
            let first = page.targets.first().map(|&first| game.brief(first));
            return game.has(entity, component).then_some(Cell::Links { total: page.total, first });
        }
        let value = or_reason(game.contents().preview(entity, component, CELL_PARTS)?);
        Some(Cell::Value(Line(if path.is_empty() { value } else { value.at(path).ok()?.clone() })))
    };
    Row {
        entity: game.brief(entity),
        cells: columns.iter().map(cell).collect(),
        variables: Vec::new(),
    }
}

pub(crate) fn links<S: Reflectable>(
    game: &Game<'_, '_, S>,
    (holder, link): (Entity, &str),
    (from, rows): (usize, usize),
    names: &[String],
) -> Outcome<Job<S>> {
    check_rows(rows)?;
    let (page, columns) = (game.world.link_chunk(holder, link, from, rows)?, columns(game, names)?);
    let (next, total) = (page.next, Some(page.total));
    let reply = move |rows| Rows { rows, next, total, ..Rows::default() };
    Ok(each(page.targets, move |game, target| Some(row(game, target, &columns)), reply))
}

struct Search<S: Reflectable> {
    solver: Solver<S>,
    columns: Vec<Column<S>>,
    wanted: usize,
    deadline: Instant,
    /// The entity that the solver is trying.
    trying: Option<Entity>,
    /// The next page to count, while there is one.
    uncounted: Option<usize>,
    /// Its `next` is the index that the search has reached.
    found: Rows,
}

impl<S: Reflectable> Search<S> {
    fn count(&mut self, game: &Game<'_, '_, S>, from: usize) {
        let (contents, plan) = (game.contents(), &self.solver.plan);
        let pages = from..contents.pages().min(from + PAGES_PER_STEP);
        self.uncounted = Some(pages.end).filter(|&end| end < contents.pages());
        let counted = pages.map(|page| plan.candidates(contents, page).count_ones() as usize);
        *self.found.total.get_or_insert(0) += counted.sum::<usize>();
    }

    /// Moves `next` on to a candidate, and returns that if it is near enough.
    fn next_candidate(&mut self, game: &Game<'_, '_, S>) -> Option<Entity> {
        let (contents, from) = (game.contents(), self.found.next?);
        let pages = from / 64..contents.pages().min(from / 64 + PAGES_PER_STEP);
        self.found.next = Some(pages.end * 64).filter(|_| pages.end < contents.pages());
        let index = pages.into_iter().find_map(|page| {
            let slots = self.solver.plan.candidates(contents, page)
                & u64::MAX << from.saturating_sub(page * 64);
            (slots != 0).then(|| page * 64 + slots.trailing_zeros() as usize)
        })?;
        self.found.next = Some(index);
        contents.entity_at(index as u32)
    }

    fn step(&mut self, game: &Game<'_, '_, S>) -> Outcome<bool> {
        if let Some(from) = self.uncounted {
            self.count(game, from);
            return Ok(false);
        }
        for _ in 0..SOLVER_STEPS {
            let Some(entity) = self.trying else {
                self.trying = self.next_candidate(game);
                match self.trying {
                    Some(entity) if self.found.rows.len() < self.wanted => {
                        self.solver.begin(entity)
                    }
                    None if self.found.next.is_some() => return Ok(false),
                    _ => return self.solver.check_comparisons().map(|()| true),
                }
                continue;
            };
            let Some(is_match) = self.solver.step(game)? else { continue };
            (self.trying, self.found.next) = (None, Some(entity.index() as usize + 1));
            if is_match {
                let variables =
                    self.solver.variables().map(|(name, it)| (name.into(), game.brief(it)));
                self.found.rows.push(Row {
                    variables: variables.collect(),
                    ..row(game, entity, &self.columns)
                });
                return Ok(false);
            } else if Instant::now() > self.deadline {
                return self.solver.check_comparisons().map(|()| true);
            }
        }
        Ok(false)
    }
}

/// `spent` is that of the reply before, if this goes on with the same page of results.
pub(crate) fn search<S: Reflectable>(
    game: &Game<'_, '_, S>,
    (query, spent): (&str, u64),
    (from, wanted): (u32, usize),
    names: &[String],
) -> Outcome<Job<S>> {
    check_rows(wanted)?;
    let mut plan = Plan::new(query, game)?;
    let indices = game.contents().pages() * 64;
    let search = Search {
        found: Rows {
            next: Some(from as usize),
            indices,
            note: plan.note.take(),
            ..Rows::default()
        },
        uncounted: plan.is_presence_only().then_some(0),
        solver: Solver::new(plan, spent),
        columns: columns(game, names)?,
        wanted,
        deadline: deadline(),
        trying: None,
    };
    let reply = |search: Search<S>| Rows { spent: search.solver.spent, ..search.found };
    Ok(stepwise(search, |search, game| search.step(game), reply))
}
