//! Reading helper attributes strictly: a misspelt or misplaced one is an error, never ignored.

use proc_macro2::{TokenStream, TokenTree};
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Data, DeriveInput, Error, Generics, Path, Result, parse_quote};

pub(crate) fn core_path() -> Path {
    parse_quote!(::ecs_core)
}

/// Parses a type's `#[name(..)]` attributes, and calls `option` for each key in `known` that is present.
/// Returns the path given as `crate`.
pub(crate) fn parse_options(
    input: &DeriveInput,
    name: &str,
    known: &[&str],
    mut option: impl FnMut(&str, &ParseNestedMeta<'_>) -> Result<()>,
) -> Result<Option<Path>> {
    let mut crate_path = None;
    let mut seen = Vec::new();
    for attribute in named(&input.attrs, name) {
        attribute.parse_nested_meta(|meta| {
            let mut keys = known.iter().chain(&["crate"]);
            let Some(&key) = keys.clone().find(|key| meta.path.is_ident(key)) else {
                let found = quote::ToTokens::to_token_stream(&meta.path);
                let keys = keys.by_ref().filter(|key| !key.starts_with("__"));
                let keys: Vec<String> = keys.map(|key| format!("`{key}`")).collect();
                let keys = keys.join(", ");
                return Err(meta.error(format!("unknown {name} option `{found}`; use {keys}")));
            };
            if seen.contains(&key) && !["write_group", "require", "alias"].contains(&key) {
                return Err(meta.error(format!("the option `{key}` is given twice")));
            }
            seen.push(key);
            if key == "crate" {
                crate_path = Some(meta.value()?.parse()?);
                return Ok(());
            }
            option(key, &meta)
        })?;
    }
    Ok(crate_path)
}

pub(crate) fn named<'a>(
    attributes: &'a [Attribute],
    name: &'a str,
) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |attribute| attribute.path().is_ident(name))
}

/// Refuses `#[name(..)]` on fields, variants and generic parameters.
pub(crate) fn only_on_type(input: &DeriveInput, name: &str) -> Result<()> {
    let inner: Vec<&Vec<Attribute>> = match &input.data {
        Data::Struct(data) => data.fields.iter().map(|field| &field.attrs).collect(),
        Data::Union(data) => data.fields.named.iter().map(|field| &field.attrs).collect(),
        Data::Enum(data) => (data.variants.iter())
            .flat_map(|variant| {
                variant.fields.iter().map(|field| &field.attrs).chain([&variant.attrs])
            })
            .collect(),
    };
    inner.into_iter().try_for_each(|attributes| refuse(attributes, name))?;
    not_on_parameters(&input.generics, name)
}

pub(crate) fn not_on_parameters(generics: &Generics, name: &str) -> Result<()> {
    let types = generics.type_params().map(|parameter| &parameter.attrs);
    let consts = generics.const_params().map(|parameter| &parameter.attrs);
    let lifetimes = generics.lifetimes().map(|parameter| &parameter.attrs);
    types.chain(consts).chain(lifetimes).try_for_each(|attributes| refuse(attributes, name))
}

fn refuse(attributes: &[Attribute], name: &str) -> Result<()> {
    let Some(attribute) = named(attributes, name).next() else {
        return Ok(());
    };
    let message = match attribute.parse_args::<syn::Ident>() {
        Ok(option) if option == "link" => {
            "only a field of a struct that derives `EntityLink` or `EntityLinks` can be a link"
                .into()
        }
        _ => format!("`#[{name}(..)]` belongs on the type itself"),
    };
    Err(Error::new_spanned(attribute, message))
}

/// The type's generics, bounded so that only its thread-safe instances get the impl. A type with no
/// parameters is left for the trait's own bounds to check, whose error is clearer.
pub(crate) fn thread_safe(input: &DeriveInput) -> Generics {
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
        let bound =
            parse_quote!(#name #arguments: ::core::marker::Send + ::core::marker::Sync + 'static);
        generics.make_where_clause().predicates.push(bound);
    }
    generics
}

/// Tokens spaced as a person writes a type.
pub(crate) fn text(tokens: TokenStream) -> String {
    let mut out = String::new();
    let mut after_word = false;
    for token in tokens {
        let is_word = matches!(token, TokenTree::Ident(_) | TokenTree::Literal(_));
        if (is_word && after_word) || out.ends_with(',') {
            out.push(' ');
        }
        out.push_str(&token.to_string());
        after_word = is_word;
    }
    out
}
