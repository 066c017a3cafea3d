//! The serde traits for a list of links: a sequence of targets, each with its data if that has a size.

use core::fmt;
use core::marker::PhantomData;

use ecs_core::Entity;
use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};
use serde::ser::{Serialize, SerializeSeq, Serializer};

use super::Links;

impl<D: Serialize> Serialize for Links<D> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.len()))?;
        for link in self.iter_with_data() {
            match size_of::<D>() {
                0 => list.serialize_element(&link.0)?,
                _ => list.serialize_element(&link)?,
            }
        }
        list.end()
    }
}

struct ListVisitor<D>(PhantomData<D>);

impl<'de, D: Default + Deserialize<'de>> Visitor<'de> for ListVisitor<D> {
    type Value = Links<D>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of links")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Links<D>, A::Error> {
        let mut links = Links::new();
        loop {
            let link = match size_of::<D>() {
                0 => list.next_element::<Entity>()?.map(|target| (target, D::default())),
                _ => list.next_element()?,
            };
            let Some((target, data)) = link else { return Ok(links) };
            if !links.push(target, data) {
                return Err(A::Error::custom(format_args!("it lists {target} twice")));
            }
        }
    }
}

impl<'de, D: Default + Deserialize<'de>> Deserialize<'de> for Links<D> {
    fn deserialize<T: Deserializer<'de>>(deserializer: T) -> Result<Self, T::Error> {
        deserializer.deserialize_seq(ListVisitor(PhantomData))
    }
}
