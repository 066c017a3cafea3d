//! A compile-time description of a query or bundle, and the checks made on it.
//!
//! There is no unsafe block here, but soundness rests on it: a shape that leaves out a read or a write, or a
//! check that misses an alias, lets two references to one value exist while one of them writes.

use crate::registry::Schema;

/// What a query or bundle does with each component, which is named by its index in the world.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Requires the component and reads it.
    Read(usize),
    /// Requires the component and writes it.
    Write(usize),
    /// Requires the component.
    With(usize),
    /// Requires every part.
    All(&'static [Shape]),
    /// Requires one of the parts.
    Any(&'static [Shape]),
    /// Requires that the part does not match.
    Not(&'static Shape),
    /// Uses the part where it matches.
    Optional(&'static Shape),
    /// Reads only while matching, before the entity's item exists.
    Peek(&'static Shape),
    /// Reads other entities than the matched one.
    Elsewhere(&'static Shape),
    /// A test that presence alone does not decide.
    Test,
    /// Lifts the hiding of the built-in tag with this index.
    Include(usize),
    /// Applies write groups.
    WriteGroups,
}

/// What a part of a shape is inside.
#[derive(Clone, Copy)]
enum Place {
    Item,
    Peek,
    Elsewhere,
}

impl Shape {
    /// How many references to `component` can exist at once. Inside a peek, only reads of other entities
    /// can meet an item that is in use.
    const fn borrows(&self, component: usize, place: Place) -> usize {
        match (*self, place) {
            (Self::Read(_) | Self::Write(_), Place::Peek) => 0,
            (Self::Read(index) | Self::Write(index), _) => (index == component) as usize,
            (Self::All(parts) | Self::Any(parts), _) => {
                let (mut sum, mut at) = (0, 0);
                while at < parts.len() {
                    sum += parts[at].borrows(component, place);
                    at += 1;
                }
                sum
            }
            (Self::Peek(part), Place::Item) => part.borrows(component, Place::Peek),
            (Self::Not(part) | Self::Optional(part) | Self::Peek(part), _) => {
                part.borrows(component, place)
            }
            (Self::Elsewhere(part), _) => part.borrows(component, Place::Elsewhere),
            (Self::With(_) | Self::Test | Self::Include(_) | Self::WriteGroups, _) => 0,
        }
    }

    /// A component that `self` writes and `whole` borrows more than once.
    const fn aliased(&self, whole: &Self) -> Option<usize> {
        match *self {
            Self::Write(index) if whole.borrows(index, Place::Item) > 1 => Some(index),
            Self::All(parts) => {
                let mut at = 0;
                while at < parts.len() {
                    if let Some(index) = parts[at].aliased(whole) {
                        return Some(index);
                    }
                    at += 1;
                }
                None
            }
            Self::Optional(part) => part.aliased(whole),
            _ => None,
        }
    }

    /// Whether it reads `component` of other entities than the matched one.
    const fn reads_elsewhere(&self, component: usize) -> bool {
        match *self {
            Self::Elsewhere(part) => part.borrows(component, Place::Elsewhere) > 0,
            Self::All([first, rest @ ..]) | Self::Any([first, rest @ ..]) => {
                first.reads_elsewhere(component) || Self::All(rest).reads_elsewhere(component)
            }
            Self::Not(part) | Self::Optional(part) | Self::Peek(part) => {
                part.reads_elsewhere(component)
            }
            _ => false,
        }
    }

    /// Whether it has a peek, at any depth.
    pub(crate) fn peeks(&self) -> bool {
        match *self {
            Self::Peek(_) => true,
            Self::All(parts) | Self::Any(parts) => parts.iter().any(Self::peeks),
            Self::Not(part) | Self::Optional(part) => part.peeks(),
            _ => false,
        }
    }

    /// The compile error for a query that could alias a mutable component.
    pub(crate) const fn alias_error<S: Schema>(&self) -> Option<Message> {
        let Some(index) = self.aliased(self) else { return None };
        let name = S::COMPONENTS[index].about.written;
        let parts: &[&str] = match self.reads_elsewhere(index) {
            false => &[
                "this query writes `",
                name,
                "` and also reads or writes it a second time: name it once",
            ],
            true => &[
                "this query writes `",
                name,
                "` and also reads it through a link, which may lead to the same entity: to write it from its \
                 target's, take the parameter `FromTarget<YourLink, ",
                name,
                ">`; otherwise read first and write afterwards, with two queries in a `ParamSet`",
            ],
        };
        Some(Message::join(parts))
    }

    /// Stops compilation if a bundle holds a component twice.
    pub(crate) const fn assert_distinct<S: Schema>(&self) {
        if let Some(index) = self.aliased(self) {
            let name = S::COMPONENTS[index].about.written;
            let parts =
                ["this bundle holds `", name, "` twice: an entity has one value of each component"];
            panic!("{}", Message::join(&parts).as_str());
        }
    }

    /// Whether it is nothing but `With` and `Without`, and tuples of them.
    pub(crate) const fn is_presence_only(&self) -> bool {
        match *self {
            Self::With(_) | Self::Not(&Self::With(_)) | Self::All([]) => true,
            Self::All([first, rest @ ..]) => {
                first.is_presence_only() && Self::All(rest).is_presence_only()
            }
            _ => false,
        }
    }

    /// Whether a bundle holds any component.
    pub(crate) const fn holds_any(&self) -> bool {
        match *self {
            Self::All([first, rest @ ..]) => first.holds_any() || Self::All(rest).holds_any(),
            Self::Write(_) => true,
            _ => false,
        }
    }

    /// Calls `visit` with each component that a query writes, or that a bundle holds.
    #[inline]
    pub(crate) fn for_each_written(&self, visit: &mut impl FnMut(usize)) {
        match *self {
            Self::Write(index) => visit(index),
            Self::All(parts) => parts.iter().for_each(|part| part.for_each_written(visit)),
            Self::Optional(part) => part.for_each_written(visit),
            _ => {}
        }
    }

    /// A hash of a bundle's component set, whatever its order and nesting, and whatever the order of
    /// the world's types. A collision only makes two sets share pages.
    pub(crate) const fn signature<S: Schema>(&self) -> u64 {
        match *self {
            Self::Write(index) => S::COMPONENTS[index].label,
            Self::All(parts) => {
                let (mut sum, mut at) = (0u64, 0);
                while at < parts.len() {
                    sum = sum.wrapping_add(parts[at].signature::<S>());
                    at += 1;
                }
                sum
            }
            _ => 0,
        }
    }
}

/// The text of a compile error; `panic!` cannot format in a constant.
pub(crate) struct Message {
    buffer: [u8; 1024],
    len: usize,
}

impl Message {
    /// Leaves out any part that does not fit.
    const fn join(mut parts: &[&str]) -> Self {
        let mut message = Self { buffer: [0; 1024], len: 0 };
        while let [part, later @ ..] = parts {
            let (_, unused) = message.buffer.split_at_mut(message.len);
            if part.len() <= unused.len() {
                unused.split_at_mut(part.len()).0.copy_from_slice(part.as_bytes());
                message.len += part.len();
            }
            parts = later;
        }
        message
    }

    pub(crate) const fn as_str(&self) -> &str {
        match core::str::from_utf8(self.buffer.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}
