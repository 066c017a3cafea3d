//! A handle on one type of a world, and finding it by name.

use core::any::TypeId;
use core::fmt;

use super::access::{Accessor, Reflectable};
use super::error::{Outcome, ReflectError, ReflectErrorKind, suggest};
use super::probed::Probed;
use crate::registry::{Facet, Named, Role, Schema};

/// One component, resource or event type of the world `S`. It is that type's id: calls take it in place of a name, and
/// need no search. It is shown as its name.
pub struct TypeRef<S: Schema>(pub(super) &'static Named<S>);

impl<S: Reflectable> TypeRef<S> {
    /// By role, and then by index.
    #[cfg(feature = "inspect")]
    pub(crate) fn by_index() -> [alloc::vec::Vec<Self>; 3] {
        Role::ALL.map(|role| {
            let mut all = alloc::vec::Vec::from_iter(Self::all().filter(|it| it.role() == role));
            all.sort_unstable_by_key(|it| it.index());
            all
        })
    }

    pub(crate) fn all() -> impl ExactSizeIterator<Item = Self> {
        S::registry().by_name().iter().map(Self)
    }

    pub(super) fn accessor(self) -> &'static Accessor<S> {
        &S::registry().facets(Facet::Reflect)[self.0.position]
    }

    pub(super) fn probed(self) -> &'static Probed {
        &S::__PROBED[self.0.position]
    }

    /// The name under which it is saved and replicated.
    pub fn name(self) -> &'static str {
        &self.0.name
    }

    /// What the world holds it as.
    pub fn role(self) -> Role {
        self.0.info.about.role
    }

    /// Its place among the world's types of that role. It changes when `world!` does.
    pub fn index(self) -> usize {
        self.0.index
    }

    /// The Rust type.
    pub fn rust_type(self) -> TypeId {
        self.0.info.about.type_id
    }

    /// The bytes of one value, without what it has on the heap.
    pub fn size(self) -> usize {
        self.accessor().size
    }

    /// Its `version` in saves.
    pub fn version(self) -> u32 {
        self.0.info.about.version()
    }

    /// Whether it has the option `track`.
    pub fn is_tracked(self) -> bool {
        self.accessor().is_tracked
    }

    /// Whether it has the option `packed`.
    pub fn is_packed(self) -> bool {
        self.accessor().is_packed
    }

    /// Whether it lacks the option `no_clone`.
    pub fn is_cloned(self) -> bool {
        self.0.info.about.cloned
    }

    /// Whether it lacks the option `transient`.
    pub fn is_saved(self) -> bool {
        self.0.info.about.saved
    }

    /// Whether a whole value can be written, since it is `Deserialize`.
    pub fn is_deserializable(self) -> bool {
        self.probed().1.is_some()
    }

    /// Whether a part can be written: it is `Serialize` too, and serde skips none of its fields.
    pub fn is_patchable(self) -> bool {
        self.is_deserializable() && self.probed().0.is_some() && !self.accessor().skips_fields
    }
}

impl<S: Schema> Clone for TypeRef<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Schema> Copy for TypeRef<S> {}

impl<S: Schema> PartialEq for TypeRef<S> {
    fn eq(&self, other: &Self) -> bool {
        self.0.position == other.0.position
    }
}

impl<S: Schema> Eq for TypeRef<S> {}

impl<S: Schema> fmt::Display for TypeRef<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.name)
    }
}

impl<S: Schema> fmt::Debug for TypeRef<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What names a type: a string with its stable name or an alias, or a [`TypeRef`]. A name like `ecs_core::Name` may
/// be given as `Name`, unless that is another type. Sealed.
pub trait TypeKey<S: Schema>: Find<S> {}

pub trait Find<S: Schema> {
    fn __find(&self, role: Role) -> Outcome<TypeRef<S>>;
}

impl<S: Reflectable, K: Find<S>> TypeKey<S> for K {}

fn noun(role: Role) -> &'static str {
    match role {
        Role::Component => "component",
        Role::Resource => "resource",
        Role::Event => "event",
    }
}

fn unknown(message: fmt::Arguments<'_>) -> ReflectError {
    ReflectError::__new(ReflectErrorKind::UnknownType, message)
}

impl<S: Reflectable> Find<S> for TypeRef<S> {
    fn __find(&self, role: Role) -> Outcome<Self> {
        match self.role() == role {
            true => Ok(*self),
            false => Err(unknown(format_args!(
                "`{self}` is no {}, but one of the {}s",
                noun(role),
                noun(self.role())
            ))),
        }
    }
}

impl<S: Reflectable, T: AsRef<str> + ?Sized> Find<S> for &T {
    fn __find(&self, role: Role) -> Outcome<TypeRef<S>> {
        let (name, noun) = (self.as_ref(), noun(role));
        let mut exact = S::registry().find(role, name).peekable();
        let is_short = exact.peek().is_none();
        let all = S::registry().by_name().iter().take_while(|_| is_short);
        let has_crate =
            |it: &&Named<S>| it.name.split_once("::").is_some_and(|(_, short)| short == name);
        let mut found = exact.chain(all.filter(has_crate).filter(|it| it.info.about.role == role));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) if first.position != second.position => Err(unknown(
                format_args!("two {noun}s are called `{name}`: give one another `name`"),
            )),
            (Some(only), _) => Ok(TypeRef(only)),
            (None, _) => match TypeRef::<S>::all().find(|other| other.name() == name) {
                Some(other) => other.__find(role),
                None => {
                    let known =
                        TypeRef::<S>::all().filter(|it| it.role() == role).map(TypeRef::name);
                    Err(unknown(format_args!(
                        "there is no {noun} `{name}`{}",
                        suggest(name, known)
                    )))
                }
            },
        }
    }
}
