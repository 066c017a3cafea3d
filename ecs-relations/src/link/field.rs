//! One view of the two kinds of link field, so that each algorithm is written once.

use core::slice;

use ecs_core::Entity;

use super::{Entry, Links};

/// `Entity` or `Links<D>`. Sealed: its methods use types that cannot be named outside.
pub trait LinkField: Sized + Send + Sync + 'static {
    /// The data on each link.
    type Data: Default + Send + Sync + 'static;
    /// Whether this is a list.
    const MANY: bool;

    /// A field that links to nothing.
    fn blank() -> Self;
    /// The links, to read.
    fn view(&self) -> LinkSet<'_, Self::Data>;
    /// The targets, dead or alive, with the data on each link.
    fn edges(&self) -> impl Iterator<Item = (Entity, &Self::Data)>;
    /// The links, to write.
    fn view_mut(&mut self) -> FieldMut<'_, Self::Data>;

    /// The list, if this is one.
    #[inline(always)]
    fn list_mut(&mut self) -> Option<&mut Links<Self::Data>> {
        match self.view_mut() {
            FieldMut::Many(links) => Some(links),
            FieldMut::One(_) => None,
        }
    }
}

/// What the field of an `EntityLink` must be.
#[diagnostic::on_unimplemented(
    message = "the link field of an `EntityLink` must be an `Entity`, not `{Self}`",
    note = "for a list, use `Links` and derive `EntityLinks`"
)]
pub trait OneLink: LinkField {
    /// `Self`; naming it checks the bound.
    type Field;
}

/// What the field of an `EntityLinks` must be.
#[diagnostic::on_unimplemented(
    message = "the link field of an `EntityLinks` must be `Links` or `Links<D>`, not `{Self}`",
    note = "for a single link, use `Entity` and derive `EntityLink`"
)]
pub trait ManyLinks: LinkField {
    /// `Self`; naming it checks the bound.
    type Field;
}

impl OneLink for Entity {
    type Field = Self;
}

impl<D: Default + Send + Sync + 'static> ManyLinks for Links<D> {
    type Field = Self;
}

impl LinkField for Entity {
    type Data = ();
    const MANY: bool = false;

    #[inline(always)]
    fn blank() -> Self {
        Self::DANGLING
    }

    #[inline(always)]
    fn view(&self) -> LinkSet<'_, ()> {
        LinkSet::One(*self)
    }

    #[inline(always)]
    fn edges(&self) -> impl Iterator<Item = (Entity, &())> {
        core::iter::once((*self, &()))
    }

    #[inline(always)]
    fn view_mut(&mut self) -> FieldMut<'_, ()> {
        FieldMut::One(self)
    }
}

impl<D: Default + Send + Sync + 'static> LinkField for Links<D> {
    type Data = D;
    const MANY: bool = true;

    #[inline(always)]
    fn blank() -> Self {
        Self::new()
    }

    #[inline(always)]
    fn view(&self) -> LinkSet<'_, D> {
        LinkSet::Many(self)
    }

    #[inline(always)]
    fn edges(&self) -> impl Iterator<Item = (Entity, &D)> {
        self.iter_with_data()
    }

    #[inline(always)]
    fn view_mut(&mut self) -> FieldMut<'_, D> {
        FieldMut::Many(self)
    }
}

pub enum FieldMut<'a, D> {
    One(&'a mut Entity),
    Many(&'a mut Links<D>),
}

/// The targets of a link field, or of none.
pub enum LinkSet<'a, D> {
    Empty,
    One(Entity),
    Many(&'a Links<D>),
}

impl<D> Clone for LinkSet<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for LinkSet<'_, D> {}

impl<'a, D> LinkSet<'a, D> {
    #[inline(always)]
    pub(crate) fn of<T: super::Link<Field: LinkField<Data = D>>>(component: Option<&'a T>) -> Self {
        component.map_or(Self::Empty, |component| component.field().view())
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Empty => 0,
            Self::One(_) => 1,
            Self::Many(links) => links.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The target, if there is exactly one.
    #[inline(always)]
    pub(crate) fn only(self) -> Option<Entity> {
        self.iter().next().filter(|_| self.len() == 1)
    }

    #[inline(always)]
    pub(crate) fn contains(self, target: Entity) -> bool {
        self.position(target).is_some()
    }

    /// Where `target` is, for [`Links::remove_at`].
    #[inline(always)]
    pub(crate) fn position(self, target: Entity) -> Option<usize> {
        match self {
            Self::Empty => None,
            Self::One(only) => (only == target).then_some(0),
            Self::Many(links) => links.position(target),
        }
    }

    #[inline(always)]
    pub(crate) fn data(self, target: Entity) -> Option<&'a D> {
        match self {
            Self::Many(links) => links.data(target),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn iter(self) -> Targets<'a, D> {
        match self {
            Self::Empty => Targets { one: None, many: [].iter() },
            Self::One(only) => Targets { one: Some(only), many: [].iter() },
            Self::Many(links) => Targets { one: None, many: links.entries().iter() },
        }
    }

    /// As `iter`, for a caller that passes over the dead: a long run of them at either end is left out. That is
    /// remembered, so `exists` must hold for an unloaded target too.
    #[inline(always)]
    pub(crate) fn iter_in_world(self, exists: impl Fn(Entity) -> bool) -> Targets<'a, D> {
        match self {
            Self::Many(links) => Targets { one: None, many: links.entries_in_world(exists).iter() },
            _ => self.iter(),
        }
    }
}

/// The targets of a [`LinkSet`], dead or alive, in order.
pub(crate) struct Targets<'a, D> {
    one: Option<Entity>,
    many: slice::Iter<'a, Entry<D>>,
}

impl<D> Targets<'_, D> {
    /// Exact, since a list never ends in a hole.
    #[inline(always)]
    pub(crate) fn is_exhausted(&self) -> bool {
        self.one.is_none() && self.many.len() == 0
    }
}

impl<D> Iterator for Targets<'_, D> {
    type Item = Entity;

    #[inline(always)]
    fn next(&mut self) -> Option<Entity> {
        self.one.take().or_else(|| self.many.find_map(|entry| Some(entry.as_ref()?.0)))
    }

    #[inline(always)]
    fn fold<A, F: FnMut(A, Entity) -> A>(self, mut sum: A, mut fold: F) -> A {
        if let Some(target) = self.one {
            sum = fold(sum, target);
        }
        for (target, _) in self.many.flatten() {
            sum = fold(sum, *target);
        }
        sum
    }
}

impl<D> DoubleEndedIterator for Targets<'_, D> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Entity> {
        self.many
            .by_ref()
            .rev()
            .find_map(|entry| Some(entry.as_ref()?.0))
            .or_else(|| self.one.take())
    }
}

/// A field with these links. A single-link field keeps only the last.
#[inline(always)]
pub(crate) fn field_of<F: LinkField>(links: impl IntoIterator<Item = (Entity, F::Data)>) -> F {
    let mut field = F::blank();
    for (target, data) in links {
        match field.view_mut() {
            FieldMut::One(link) => *link = target,
            FieldMut::Many(list) => _ = list.push(target, data),
        }
    }
    field
}
