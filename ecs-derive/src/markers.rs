//! The derives that add little more than an empty impl.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, LitInt, LitStr, Path, Result};

use crate::attributes::{core_path, only_on_type, parse_options, thread_safe};
use crate::component::tracking;
use crate::entities::IdFields;
use crate::stored::Stored;

pub(crate) fn derive_event(input: &DeriveInput) -> Result<TokenStream> {
    only_on_type(input, "event")?;
    let mut stored = Stored::default();
    let core = parse_options(input, "event", &Stored::KEYS, |key, meta| stored.parse(key, meta))?;
    implement(input, &core.unwrap_or_else(core_path), "Event", &stored, &quote!())
}

pub(crate) fn derive_resource(input: &DeriveInput) -> Result<TokenStream> {
    only_on_type(input, "resource")?;
    let (mut stored, mut track, mut hint) = (Stored::default(), false, None);
    let keys = [&["track", "__hint"][..], &Stored::KEYS].concat();
    let core = parse_options(input, "resource", &keys, |key, meta| {
        match key {
            "track" => track = true,
            // For a resource that only a plugin can make: how to get it a value.
            "__hint" => hint = Some(meta.value()?.parse::<LitStr>()?),
            _ => stored.parse(key, meta)?,
        }
        Ok(())
    })?;
    let core = core.unwrap_or_else(core_path);
    let tracking = tracking(&core, track);
    let hint = hint.map(|hint| quote!(const __HINT: &'static str = #hint;));
    implement(input, &core, "Resource", &stored, &quote!(type __Tracking = #tracking; #hint))
}

pub(crate) fn derive_element(input: &DeriveInput) -> Result<TokenStream> {
    only_on_type(input, "element")?;
    let (mut inline, mut track) = (4usize, false);
    let mut stored = Stored::default();
    let keys = [&["inline", "track"][..], &Stored::KEYS].concat();
    let core = parse_options(input, "element", &keys, |key, meta| {
        match key {
            "inline" => inline = meta.value()?.parse::<LitInt>()?.base10_parse()?,
            "track" => track = true,
            _ => stored.parse(key, meta)?,
        }
        Ok(())
    })?;
    let core = core.unwrap_or_else(core_path);
    let tracking = tracking(&core, track);
    let items = quote! {
        type Inline = [Self; #inline];
        type Tracking = #tracking;
    };
    implement(input, &core, "Element", &stored, &items)
}

fn implement(
    input: &DeriveInput,
    core: &Path,
    marker: &str,
    stored: &Stored,
    items: &TokenStream,
) -> Result<TokenStream> {
    let ids = IdFields::of(input, None)?;
    let (name, generics) = (&input.ident, ids.bound(thread_safe(input), core));
    let stored = stored.implement(input, &generics, core, marker, &ids.own_or_fields(core));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let marker = format_ident!("{marker}");
    Ok(quote! {
        #stored

        #[automatically_derived]
        impl #parameters #core::#marker for #name #arguments #bounds { #items }
    })
}
