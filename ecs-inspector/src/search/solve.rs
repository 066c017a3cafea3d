//! Trying one entity against a plan, a step at a time, so that the search can stop anywhere and go on in the next frame.

use ecs_core::Entity;
use ecs_core::reflect::Reflectable;
use ecs_relations::reflect::ReflectLinks;

use super::comparison::COMPARED_PARTS;
use super::plan::{Check, Operand, Plan, Step};
use crate::game::Game;
use crate::request::{Outcome, Refusal};
use crate::shown::or_reason;

/// The most steps for one page of results, past the free ones.
const STEP_LIMIT: u64 = 1_000_000;
/// Each entity has this many steps for nothing, so that a query whose cost only grows with the world never runs out.
const FREE_STEPS: u64 = 64;
/// How many targets are read at a time.
const BATCH: usize = 64;

/// A variable that is being given one value after another.
struct Choice {
    step: usize,
    /// The next first from the back.
    values: Vec<Entity>,
    /// Where more are to be read from: a place in a list of links, or a page.
    more: Option<usize>,
}

pub(crate) struct Solver<S: Reflectable> {
    pub(crate) plan: Plan<S>,
    values: Vec<Entity>,
    choices: Vec<Choice>,
    /// `None` while the latest choice needs its next value.
    next: Option<usize>,
    steps_for_this: u64,
    pub(crate) spent: u64,
}

impl<S: Reflectable> Solver<S> {
    pub(crate) fn new(plan: Plan<S>, spent: u64) -> Self {
        let values = vec![Entity::DANGLING; plan.variables.len()];
        Self { plan, values, choices: Vec::new(), next: None, steps_for_this: 0, spent }
    }

    pub(crate) fn begin(&mut self, this: Entity) {
        self.choices.clear();
        (self.values[0], self.next, self.steps_for_this) = (this, Some(0), 0);
    }

    /// The variables that have names, but for `$this`, as they were in the last match.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (&str, Entity)> {
        let all = self.plan.variables.iter().map(String::as_str).zip(self.values.iter().copied());
        all.skip(1).filter(|(name, _)| !name.is_empty())
    }

    /// Fails if a comparison has been tried, but has never fitted a value.
    pub(crate) fn check_comparisons(&self) -> Outcome {
        self.plan.steps.iter().try_for_each(|(step, _)| match step {
            Step::Check(Check::Has(.., Some(it)), _) if let Some(doubt) = &it.doubt => {
                Err(Refusal::at(&self.plan.text, &it.span, doubt))
            }
            _ => Ok(()),
        })
    }

    /// Takes one step, and returns whether the entity matches once that is known.
    pub(crate) fn step(&mut self, game: &Game<'_, '_, S>) -> Outcome<Option<bool>> {
        self.steps_for_this += 1;
        if let Some(choice) = self.choices.last().filter(|_| self.steps_for_this > FREE_STEPS) {
            self.spent = self.spent.saturating_add(1);
            if self.spent > STEP_LIMIT {
                let cause = format_args!(
                    "stopped after {STEP_LIMIT} steps: narrow down what this term can be"
                );
                return Err(Refusal::at(&self.plan.text, &self.plan.steps[choice.step].1, cause));
            }
        }
        let Some(at) = self.next else {
            return self.choose(game);
        };
        match self.plan.steps.get_mut(at) {
            None => return Ok(Some(true)),
            Some((Step::Check(check, is_wanted), _)) => {
                self.next = (holds(check, &self.values, game)? == *is_wanted).then_some(at + 1);
            }
            Some(_) => {
                self.choices.push(Choice { step: at, values: Vec::new(), more: Some(0) });
                self.next = None;
            }
        }
        Ok(None)
    }

    /// Gives the latest choice its next value, reads more of those, or gives it up.
    fn choose(&mut self, game: &Game<'_, '_, S>) -> Outcome<Option<bool>> {
        let Some(choice) = self.choices.last_mut() else { return Ok(Some(false)) };
        match (&self.plan.steps[choice.step].0, choice.values.pop(), choice.more) {
            (&(Step::Follow(.., variable) | Step::Scan(_, variable)), Some(value), _) => {
                (self.values[variable], self.next) = (value, Some(choice.step + 1));
            }
            (&Step::Follow(holder, link, _), None, Some(from)) => {
                let page =
                    game.world.link_chunk(value_of(holder, &self.values), link, from, BATCH)?;
                let alive = page.targets.into_iter().filter(|&it| game.world.is_alive(it));
                (choice.values, choice.more) = (alive.rev().collect(), page.next);
            }
            (&Step::Scan(component, _), None, Some(page)) => {
                let contents = game.contents();
                let holders = contents.present(page, component);
                let slots = (0..64).rev().filter(|slot| holders >> slot & 1 != 0);
                choice
                    .values
                    .extend(slots.filter_map(|slot| contents.entity_at(page as u32 * 64 + slot)));
                choice.more = Some(page + 1).filter(|&next| next < contents.pages());
            }
            _ => _ = self.choices.pop(),
        }
        Ok(None)
    }
}

fn value_of(operand: Operand, values: &[Entity]) -> Entity {
    match operand {
        Operand::Variable(at) => values[at],
        Operand::Id(entity) => entity,
    }
}

fn holds<S: Reflectable>(
    check: &mut Check<S>,
    values: &[Entity],
    game: &Game<'_, '_, S>,
) -> Outcome<bool> {
    let (this, value) = (values[0], |operand| value_of(operand, values));
    Ok(match *check {
        Check::Has(of, component, None) => game.has(value(of), component),
        Check::Has(of, component, Some(ref mut comparison)) => {
            let found = game.contents().preview(value(of), component, COMPARED_PARTS);
            found.is_some_and(|found| comparison.holds_for(&or_reason(found)))
        }
        Check::Linked(holder, link, Some(target)) => {
            game.world.is_linked_by_name(value(holder), link, value(target))?
        }
        Check::Linked(holder, link, None) => {
            let page = game.world.link_chunk(value(holder), link, 0, BATCH)?;
            page.next.is_some() || page.targets.iter().any(|&it| game.world.is_alive(it))
        }
        Check::Named(ref part) => {
            let name = game.catalog.name_of(game.contents(), this);
            name.is_some_and(|name| name.to_lowercase().contains(part))
        }
        Check::Id(index, generation) => {
            this.index() == index && generation.is_none_or(|it| it == this.generation())
        }
    })
}
