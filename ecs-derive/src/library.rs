//! `library!`: a list of types that `world!` can include from another crate.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Result, Visibility};

use crate::declaration::{Declaration, Entry};
use crate::includes::{Including, answer};

pub(crate) struct Input(Including);

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        Including::parse(input, &["bound"], |_| format_ident!("__S")).map(Self)
    }
}

pub(crate) fn expand(Input(input): Input) -> Result<TokenStream> {
    if let Some(request) = input.next_request("library") {
        return Ok(request);
    }
    let declaration @ Declaration { visibility, name, entries, core, .. } = &input.declaration;
    let positions = entries.iter().enumerate().map(|(at, Entry { ty, .. })| {
        quote! {
            #[automatically_derived]
            #[doc(hidden)]
            impl<__S> #core::__private::At<#at, __S> for #name {
                type Type = #ty;
            }
        }
    });
    let bound = declaration.bound.as_ref().map(|bound| {
        let stores = entries.iter().map(|Entry { role, ty, .. }| {
            let stores = role.stores(core);
            let ty = in_any_world(ty);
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
    let (marker, callback) = (declaration.marker(), callback(declaration));
    Ok(quote!(#marker #(#positions)* #bound #callback))
}

/// An entry's type without the parameter `__S`, on which an included one does not really depend.
fn in_any_world(ty: &TokenStream) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(name) if name == "__S" => quote!(()),
        token => quote!(#token),
    };
    ty.clone().into_iter().map(replace).collect()
}

/// The macro, named like the list, that hands the entries back to `world!` or another `library!`.
fn callback(Declaration { visibility, name, entries, .. }: &Declaration) -> TokenStream {
    // Exported macros share the crate root, where two lists of one name must not collide. The same number tells
    // whether two includes lead to one library.
    let mut hasher = DefaultHasher::new();
    let place = name.span().unwrap();
    (place.file(), place.line(), place.column(), name.to_string()).hash(&mut hasher);
    ["CARGO_CRATE_NAME", "CARGO_PKG_VERSION"].map(std::env::var_os).hash(&mut hasher);
    entries.iter().for_each(|entry| entry.name.hash(&mut hasher));
    let unique = format_ident!("__ecs_library_{name}_{:x}", hasher.finish());
    let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    let answer = answer(hasher.finish(), entries);
    quote! {
        #[doc(hidden)]
        #[allow(unused_macros)]
        #export
        macro_rules! #unique {
            ([$($world:tt)*] $($declaration:tt)*) => {
                $($world)*! { $($declaration)* #answer }
            };
        }
        #[doc(hidden)]
        #[allow(unused_imports)]
        #visibility use #unique as #name;
    }
}
