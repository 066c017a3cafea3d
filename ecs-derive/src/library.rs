//! `library!`: a list of types that `world!` can include from another crate.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Result, Visibility};

use crate::declaration::{Declaration, Entry};

pub(crate) struct Input(Declaration);

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        Declaration::parse(input, "bound").map(Self)
    }
}

pub(crate) fn expand(Input(declaration): Input) -> Result<TokenStream> {
    let Declaration { visibility, name, entries, core, .. } = &declaration;
    let positions = entries.iter().enumerate().map(|(at, Entry { ty, .. })| {
        quote! {
            #[automatically_derived]
            impl<__S> #core::__private::At<#at, __S> for #name {
                type Type = #ty;
            }
        }
    });
    let bound = declaration.bound.as_ref().map(|bound| {
        let stores = entries.iter().map(|Entry { role, ty, .. }| {
            let stores = role.stores(core);
            quote!(#stores<#ty>)
        });
        let bounds = quote!(#core::Schema #(+ #stores)*);
        let doc = format!("A world that includes [`struct@{name}`].");
        quote! {
            #[doc = #doc]
            #visibility trait #bound: #bounds {}
            impl<__S: #bounds> #bound for __S {}
        }
    });
    let (marker, callback) = (declaration.marker(), callback(&declaration));
    Ok(quote!(#marker #(#positions)* #bound #callback))
}

/// The macro, named like the list, that hands the entries back to `world!`.
fn callback(Declaration { visibility, name, entries, .. }: &Declaration) -> TokenStream {
    // Exported macros share the crate root, where two lists of one name must not collide.
    let mut hasher = DefaultHasher::new();
    let place = name.span().unwrap();
    (place.file(), place.line(), place.column()).hash(&mut hasher);
    let unique = format_ident!("__ecs_library_{name}_{:x}", hasher.finish());
    let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    let answer = entries.iter().map(|Entry { role, name, attributes, .. }| {
        let key = format_ident!("{}", role.key());
        quote!(#(#attributes)* #key #name)
    });
    quote! {
        #[doc(hidden)]
        #[allow(unused_macros)]
        #export
        macro_rules! #unique {
            ([$($world:tt)*] $($declaration:tt)*) => {
                $($world)*! { $($declaration)* [#(#answer)*] }
            };
        }
        #[doc(hidden)]
        #[allow(unused_imports)]
        #visibility use #unique as #name;
    }
}
