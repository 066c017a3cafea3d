//! Paths of links, and the filter on where two of them end.

use core::marker::PhantomData;

use ecs_core::__private::Passes;
use ecs_core::Entity;
use ecs_core::ext::{EntityFilter, Lookup};
use ecs_core::query::{QueryData, QueryFilter, ReadOnlyData};

use crate::link::{Link, LinkField};

/// A step of a [`LinkPath`] that stays where it is, and goes on only from an entity that passes the filter `F`.
///
/// [`PathsMeet`](super::PathsMeet) has an example.
pub struct Only<F>(PhantomData<F>);

type Read<'a, T> = <<T as Step>::Data as QueryData>::Ref<'a>;

/// One step, from the entity `at`, of which `Data` has been read.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a step of a path",
    note = "a step is a link component, or a filter inside `Only<..>`"
)]
pub trait Step {
    type Data: ReadOnlyData;
    const BRANCHES: bool;

    /// Whether it leads to an entity, dead or alive, that passes `test`.
    fn any(data: &Read<'_, Self>, at: Entity, test: impl FnMut(Entity) -> bool) -> bool;
    fn leads_to(data: &Read<'_, Self>, at: Entity, goal: Entity) -> bool;
}

#[diagnostic::do_not_recommend]
impl<T: Link> Step for T {
    type Data = &'static T;
    const BRANCHES: bool = T::Field::MANY;

    #[inline(always)]
    fn any(link: &&T, _: Entity, test: impl FnMut(Entity) -> bool) -> bool {
        link.field().edges().map(|(target, _)| target).any(test)
    }

    #[inline(always)]
    fn leads_to(link: &&T, _: Entity, goal: Entity) -> bool {
        link.field().view().contains(goal)
    }
}

impl<F: QueryFilter> Step for Only<F> {
    type Data = Passes<F>;
    const BRANCHES: bool = false;

    #[inline(always)]
    fn any((): &(), at: Entity, mut test: impl FnMut(Entity) -> bool) -> bool {
        test(at)
    }

    #[inline(always)]
    fn leads_to((): &(), at: Entity, goal: Entity) -> bool {
        at == goal
    }
}

type Reader<'q, 'a, T> = Lookup<'q, 'a, <T as Steps>::Data>;

/// Steps as a list of pairs, `(First, (Second, ()))`.
pub trait Steps {
    type Data: ReadOnlyData;
    const BRANCHES: bool;
    const IS_EMPTY: bool = false;

    /// Whether they lead from `start` to a live entity that passes `test`.
    fn any(
        read: Reader<'_, '_, Self>,
        start: Entity,
        test: &mut impl FnMut(Entity) -> bool,
    ) -> bool;
    /// Whether they lead from `start` to `goal`, which may be dead.
    fn lead_to(read: Reader<'_, '_, Self>, start: Entity, goal: Entity) -> bool;
}

impl Steps for () {
    type Data = ();
    const BRANCHES: bool = false;
    const IS_EMPTY: bool = true;

    #[inline(always)]
    fn any(
        alive: Lookup<'_, '_, ()>,
        start: Entity,
        test: &mut impl FnMut(Entity) -> bool,
    ) -> bool {
        test(start) && alive.get(start).is_some()
    }

    #[inline(always)]
    fn lead_to(_: Lookup<'_, '_, ()>, start: Entity, goal: Entity) -> bool {
        start == goal
    }
}

impl<First: Step, Rest: Steps> Steps for (First, Rest) {
    type Data = (First::Data, Rest::Data);
    const BRANCHES: bool = First::BRANCHES || Rest::BRANCHES;

    #[inline(always)]
    fn any(
        read: Reader<'_, '_, Self>,
        start: Entity,
        test: &mut impl FnMut(Entity) -> bool,
    ) -> bool {
        let (first, rest) = read.split();
        first
            .get(start)
            .is_some_and(|data| First::any(&data, start, |next| Rest::any(rest, next, test)))
    }

    #[inline(always)]
    fn lead_to(read: Reader<'_, '_, Self>, start: Entity, goal: Entity) -> bool {
        let (first, rest) = read.split();
        first.get(start).is_some_and(|data| lead_to::<First, Rest>((&data, rest), start, goal))
    }
}

/// A last step needs no search, however long its list is.
#[inline(always)]
fn lead_to<First: Step, Rest: Steps>(
    (data, rest): (&Read<'_, First>, Reader<'_, '_, Rest>),
    start: Entity,
    goal: Entity,
) -> bool {
    match Rest::IS_EMPTY {
        true => First::leads_to(data, start, goal),
        false => First::any(data, start, |next| Rest::lead_to(rest, next, goal)),
    }
}

/// Seals [`LinkPath`]. The first step is apart, since a query reads its own entities a page at a time.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a path",
    note = "a path is a link component, or a tuple of up to six of those and of filters inside `Only<..>`"
)]
pub trait SplitPath {
    type First: Step;
    type Rest: Steps;
}

/// A way from an entity to others, for [`PathsMeet`](super::PathsMeet): a link component, or a tuple of up to six
/// steps, each a link component or [`Only`]. `()` leads to the entity itself. Sealed.
pub trait LinkPath: SplitPath {}

impl<T: SplitPath> LinkPath for T {}

#[diagnostic::do_not_recommend]
impl<T: Link> SplitPath for T {
    type First = T;
    type Rest = ();
}

impl SplitPath for () {
    type First = Only<()>;
    type Rest = ();
}

macro_rules! paths {
    (@pairs) => { () };
    (@pairs $first:ident $($rest:ident)*) => { ($first, paths!(@pairs $($rest)*)) };
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Step, $($rest: Step),*> SplitPath for ($first, $($rest,)*) {
            type First = $first;
            type Rest = paths!(@pairs $($rest)*);
        }

        paths!($($rest)*);
    };
}

paths!(A B C D E F);

/// What [`PathsMeet`](super::PathsMeet) tests.
pub struct Meet<A, B>(PhantomData<(A, B)>);

impl<A: LinkPath, B: LinkPath> EntityFilter for Meet<A, B> {
    type Own = (Entity, <A::First as Step>::Data, <B::First as Step>::Data);
    type Other = (<A::Rest as Steps>::Data, <B::Rest as Steps>::Data);

    /// Goes to each end of one path, and asks whether the other leads there too. The one that cannot branch is the
    /// cheaper to go along.
    #[inline(always)]
    fn matches(
        (start, a, b): <Self::Own as QueryData>::Ref<'_>,
        others: Lookup<'_, '_, Self::Other>,
    ) -> bool {
        let (rest_of_a, rest_of_b) = others.split();
        if <(A::First, A::Rest)>::BRANCHES {
            let test = &mut |end| lead_to::<A::First, A::Rest>((&a, rest_of_a), start, end);
            B::First::any(&b, start, |next| B::Rest::any(rest_of_b, next, test))
        } else {
            let test = &mut |end| lead_to::<B::First, B::Rest>((&b, rest_of_b), start, end);
            A::First::any(&a, start, |next| A::Rest::any(rest_of_a, next, test))
        }
    }
}
