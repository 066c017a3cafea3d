//! Turning the terms of a query into steps, in an order in which each variable gets a value before it is used.

use ecs_core::Entity;
use ecs_core::inspect::Contents;
use ecs_core::reflect::{Reflectable, Role, TypeRef, WorldReflect};

use super::comparison::Comparison;
use super::syntax::{self, Argument, Kind, Span, Term};
use crate::game::Game;
use crate::request::{Outcome, Refusal};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operand {
    /// By position among the plan's variables.
    Variable(usize),
    Id(Entity),
}

/// The entity that is searched for.
const THIS: Operand = Operand::Variable(0);

pub(super) enum Check<S: Reflectable> {
    Has(Operand, TypeRef<S>, Option<Comparison>),
    /// Without a target, any live one will do.
    Linked(Operand, TypeRef<S>, Option<Operand>),
    /// In lower case.
    Named(String),
    Id(u32, Option<u32>),
}

pub(super) enum Step<S: Reflectable> {
    /// Passes if the check gives this answer.
    Check(Check<S>, bool),
    /// Gives the variable each target of a link in turn.
    Follow(Operand, TypeRef<S>, usize),
    /// Gives the variable each entity that has the component in turn.
    Scan(TypeRef<S>, usize),
}

pub(crate) struct Plan<S: Reflectable> {
    pub(super) text: String,
    /// Each with the term that it comes from.
    pub(super) steps: Vec<(Step<S>, Span)>,
    /// `this` first. Each `_` is one, with an empty name.
    pub(super) variables: Vec<String>,
    /// What `$this` must have or lack. These rule out 64 entities at a time, before any step.
    presence: Vec<(TypeRef<S>, bool)>,
    /// It must have one of these, if it is searched for by name.
    names: Option<Vec<TypeRef<S>>>,
    index: Option<u32>,
    /// Why the text was taken for a name.
    pub(crate) note: Option<String>,
}

impl<S: Reflectable> Plan<S> {
    /// A word that is a component but for its case stands for that. Other plain words are searched for as a name.
    pub(crate) fn new(text: &str, game: &Game<'_, '_, S>) -> Outcome<Self> {
        Self::of_query(text, game).or_else(|refusal| {
            let (words, components) = (text.trim(), &game.catalog.components);
            if words.contains(|it| "!$(),.<=>~|&\"".contains(it)) || refusal.place.is_none() {
                return Err(refusal);
            } else if let Some(component) =
                components.iter().find(|it| it.name().eq_ignore_ascii_case(words))
            {
                return Self::of_query(component.name(), game);
            }
            Ok(Self { note: Some(refusal.error), ..Self::of_query(&format!("\"{words}\""), game)? })
        })
    }

    fn of_query(text: &str, game: &Game<'_, '_, S>) -> Outcome<Self> {
        let (steps, presence, variables) = (Vec::new(), Vec::new(), vec!["this".into()]);
        let mut plan = Self {
            text: text.into(),
            steps,
            variables,
            presence,
            names: None,
            index: None,
            note: None,
        };
        let mut waiting = Vec::new();
        for term in syntax::parse(text)? {
            let (is_wanted, span) = (!term.is_negated, term.span.clone());
            let check = plan.resolve(term, game)?;
            match check {
                Check::Has(THIS, component, None) => {
                    plan.presence.push((component, is_wanted));
                    continue;
                }
                _ if !is_wanted => {}
                Check::Has(THIS, component, _) | Check::Linked(THIS, component, _) => {
                    plan.presence.push((component, true))
                }
                Check::Named(_) => plan.names = Some(game.catalog.names.clone()),
                Check::Id(index, _) => plan.index = Some(index),
                _ => {}
            }
            waiting.push((check, is_wanted, span));
        }
        plan.order(waiting, game)?;
        Ok(plan)
    }

    fn operand(&mut self, argument: &Argument<'_>) -> Operand {
        let name = match *argument {
            Argument::Id(entity) => return Operand::Id(entity),
            Argument::Variable(name) => name,
            Argument::Any => "",
        };
        let known = self.variables.iter().position(|it| it == name && !name.is_empty());
        Operand::Variable(known.unwrap_or_else(|| {
            self.variables.push(name.into());
            self.variables.len() - 1
        }))
    }

    fn resolve(&mut self, term: Term<'_>, game: &Game<'_, '_, S>) -> Outcome<Check<S>> {
        let (name, arguments, test) = match term.kind {
            Kind::Named(text) => return Ok(Check::Named(text.to_lowercase())),
            Kind::Id(index, generation) => return Ok(Check::Id(index, generation)),
            Kind::Type { name, arguments, test } => (name, arguments, test),
        };
        let component = game.world.find_type(Role::Component, name.0);
        let component = component.map_err(|error| {
            match test.is_some() && name.0.starts_with(char::is_lowercase) {
                true => {
                    let cause =
                        format_args!("a field follows its component, as in `Component.{}`", name.0);
                    Refusal::at(&self.text, &name.1, cause)
                }
                false => Refusal::at(&self.text, &name.1, error),
            }
        })?;
        let is_link = game.catalog.link(component).is_some();
        let (holder, target) = match (&arguments[..], &test) {
            ([], _) => return Ok(Check::Has(THIS, component, test.map(Comparison::new))),
            ([(of, _)], _) if !is_link => {
                return Ok(Check::Has(self.operand(of), component, test.map(Comparison::new)));
            }
            ([.., (_, span)], _) if !is_link => {
                let cause = format_args!("`{component}` is not a link, so it takes one entity");
                return Err(Refusal::at(&self.text, span, cause));
            }
            (_, Some(test)) => {
                let cause = "compare a component of the target in a term of its own, as in `Hull($t).value < 10`";
                return Err(Refusal::at(&self.text, &test.span, cause));
            }
            ([(target, _)], None) => (THIS, target),
            ([(holder, _), .., (target, _)], None) => (self.operand(holder), target),
        };
        let target = (!matches!(target, Argument::Any)).then(|| self.operand(target));
        Ok(Check::Linked(holder, component, target))
    }

    /// Checks come as early as they can. Where none can, a link is followed, and only if none can be is there a scan.
    fn order(
        &mut self,
        mut waiting: Vec<(Check<S>, bool, Span)>,
        game: &Game<'_, '_, S>,
    ) -> Outcome {
        let mut bound = vec![0];
        loop {
            let free = |operand| match operand {
                Operand::Variable(at) if !bound.contains(&at) => Some(at),
                _ => None,
            };
            let free_in = |check: &Check<S>| match *check {
                Check::Has(of, ..) => [free(of), None],
                Check::Linked(holder, _, target) => [free(holder), target.and_then(free)],
                _ => [None; 2],
            };
            let ready = waiting.extract_if(.., |it| free_in(&it.0) == [None; 2]);
            self.steps.extend(
                ready.map(|(check, is_wanted, span)| (Step::Check(check, is_wanted), span)),
            );
            let Some((.., first)) = waiting.first() else { return Ok(()) };

            let choices = waiting.iter().filter(|it| it.1).filter_map(|(check, _, span)| {
                let opposite = |link| game.catalog.link(link).and_then(|link| link.opposite);
                let (cost, step) = match (check, free_in(check)) {
                    (&Check::Linked(holder, link, _), [None, Some(target)]) => {
                        (0, Step::Follow(holder, link, target))
                    }
                    (&Check::Linked(_, link, Some(target)), [Some(holder), None])
                        if let Some(back) = opposite(link) =>
                    {
                        (0, Step::Follow(target, back, holder))
                    }
                    (&(Check::Has(_, of, _) | Check::Linked(_, of, _)), [Some(holder), _]) => {
                        (1, Step::Scan(of, holder))
                    }
                    _ => return None,
                };
                Some((cost, step, span.clone()))
            });
            let Some((_, step, span)) = choices.min_by_key(|choice| choice.0) else {
                let cause = "a variable under `!` needs a term without one that says what it is";
                return Err(Refusal::at(&self.text, first, cause));
            };
            if let Step::Follow(.., variable) | Step::Scan(_, variable) = step {
                bound.push(variable);
            }
            self.steps.push((step, span));
        }
    }

    /// Whether `candidates` alone decides.
    pub(crate) fn is_presence_only(&self) -> bool {
        self.steps.is_empty()
    }

    /// The entities of a page that are worth trying. Hidden ones are among them.
    pub(crate) fn candidates(&self, contents: Contents<'_, S>, page: usize) -> u64 {
        let mut slots = contents.alive(page);
        if let Some(index) = self.index {
            slots &= u64::from(index as usize / 64 == page) << (index % 64);
        }
        if let Some(names) = &self.names {
            slots &= names.iter().fold(0, |any, &name| any | contents.present(page, name));
        }
        self.presence.iter().fold(slots, |slots, &(component, is_wanted)| {
            let holders = contents.present(page, component);
            slots & if is_wanted { holders } else { !holders }
        })
    }
}
