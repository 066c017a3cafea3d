//! How `World::debug` shows a link component: `Likes(1v1: 0.8, 2v1: 0.5; since: 3)`.

use core::fmt;

use ecs_core::ext::Show;

use super::{Link, LinkData, LinkField};

pub(crate) fn show_link<T: Link>(
    value: &T,
    show: Show<'_>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    write!(f, "{}(", show.name())?;
    let links = value.field().view();
    for (at, target) in links.iter().enumerate() {
        f.write_str(if at == 0 { "" } else { ", " })?;
        show.entity(target, f)?;
        if size_of::<LinkData<T>>() != 0
            && let (Some(data), Some(debug)) = (links.data(target), T::SHOW_LINK_DATA)
        {
            f.write_str(": ")?;
            debug(data, f)?;
        }
    }
    value.show_data(f)?;
    f.write_str(")")
}

/// Shows one data field, as `..` if it is not `Debug`.
pub fn show_field<T>(
    label: &str,
    value: &T,
    debug: Option<super::DebugFn<T>>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    write!(f, "; {label}")?;
    match debug {
        Some(debug) => debug(value, f),
        None => f.write_str(".."),
    }
}
