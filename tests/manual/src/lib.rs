//! Makes each code block of the README and the manual a doctest.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    recipes "docs/recipes.md"
    components "docs/components.md"
    queries "docs/queries.md"
    systems "docs/systems.md"
    relations "docs/relations.md"
    prefabs "docs/prefabs.md"
    by_name "docs/types-by-name.md"
    prefab_files "docs/prefab-files.md"
    saving "docs/saving.md"
    zones "docs/zones.md"
    networking "docs/networking.md"
    prediction "docs/prediction.md"
    inspector "docs/inspector.md"
}
