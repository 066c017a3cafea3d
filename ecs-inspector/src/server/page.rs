//! The files of the page, which are part of the program.

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files! {
    "index.html" "style.css" "icon.svg" "api.js" "dom.js" "format.js" "main.js" "shell.js" "state.js" "widgets.js"
    "views/connections.js" "views/entities.js" "views/entity.js" "views/events.js" "views/form.js" "views/graph.js"
    "views/journal.js" "views/resources.js" "views/rows.js" "views/storage.js" "views/systems.js" "views/time.js"
    "views/tree.js"
};

/// The media type and the text of a file.
pub(super) fn file(path: &str) -> Option<(&'static str, &'static str)> {
    let path = if path.is_empty() { "index.html" } else { path };
    let &(_, text) = FILES.iter().find(|(name, _)| *name == path)?;
    let media_type = match path.rsplit('.').next()? {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((media_type, text))
}
