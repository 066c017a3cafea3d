//! The derives that add little more than an empty impl.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, LitInt, Result};

use crate::attributes::{core_path, only_on_type, parse_options, thread_safe};
use crate::component::tracking;

/// Implements `marker`, whose only option is `#[attribute(crate = ..)]`.
pub(crate) fn derive_marker(
    input: &DeriveInput,
    attribute: &str,
    marker: &str,
) -> Result<TokenStream> {
    only_on_type(input, attribute)?;
    let core = parse_options(input, attribute, &[], |_, _| Ok(()))?.unwrap_or_else(core_path);
    let marker = format_ident!("{marker}");
    Ok(implement(input, &quote!(#core::#marker), &quote!()))
}

pub(crate) fn derive_element(input: &DeriveInput) -> Result<TokenStream> {
    only_on_type(input, "element")?;
    let (mut inline, mut track) = (4usize, false);
    let core = parse_options(input, "element", &["inline", "track"], |key, meta| {
        match key {
            "inline" => inline = meta.value()?.parse::<LitInt>()?.base10_parse()?,
            _ => track = true,
        }
        Ok(())
    })?;
    let core = core.unwrap_or_else(core_path);
    let tracking = tracking(&core, track);
    let items = quote! {
        type Inline = [Self; #inline];
        type Tracking = #tracking;
    };
    Ok(implement(input, &quote!(#core::Element), &items))
}

fn implement(input: &DeriveInput, marker: &TokenStream, items: &TokenStream) -> TokenStream {
    let (name, generics) = (&input.ident, thread_safe(input));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #marker for #name #arguments #bounds { #items }
    }
}
