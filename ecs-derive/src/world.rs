//! `world!`.
//!
//! A macro cannot look into another crate, so each included list is fetched by calling the macro
//! that `library!` exported for it. That calls `world!` again, with its entries appended.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Error, Ident, LitStr, Result};

use crate::declaration::{Declaration, Entry, Role};

/// A declaration, then `[role "name" ..]` for each include that has answered.
pub(crate) struct Input {
    tokens: TokenStream,
    declaration: Declaration,
    answered: usize,
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let tokens = input.fork().parse()?;
        let mut declaration = Declaration::parse(input, "include")?;
        let Declaration { entries, includes, core, name: world, .. } = &mut declaration;
        let mut answered = 0;
        while let Some(library) = includes.get(answered).filter(|_| !input.is_empty()) {
            let list;
            syn::bracketed!(list in input);
            for at in (0usize..).take_while(|_| !list.is_empty()) {
                let key: Ident = list.parse()?;
                entries.push(Entry {
                    role: Role::from_key(&key)
                        .ok_or_else(|| Error::new_spanned(key, "unknown list"))?,
                    ty: quote!(<#library as #core::__private::At<#at, #world>>::Type),
                    name: list.parse::<LitStr>()?.value(),
                });
            }
            answered += 1;
        }
        Ok(Self { tokens, declaration, answered })
    }
}

pub(crate) fn expand(Input { tokens, declaration, answered }: Input) -> Result<TokenStream> {
    let Declaration { name: world, core, .. } = &declaration;
    if let Some(library) = declaration.includes.get(answered) {
        return Ok(quote!(#library! { [#core::world] #tokens }));
    }
    let built_in = [("Disabled", quote!(#core::Disabled)), ("Prefab", quote!(#core::Prefab))]
        .map(|(name, ty)| Entry { role: Role::Component, ty, name: name.into() });
    let of_role =
        |role| built_in.iter().chain(&declaration.entries).filter(move |entry| entry.role == role);

    let stores = Role::ALL.into_iter().flat_map(|role| {
        of_role(role).enumerate().map(move |(index, Entry { ty, .. })| {
            let stores = role.stores(core);
            quote! {
                #[automatically_derived]
                unsafe impl #stores<#ty> for #world {
                    const INDEX: ::core::primitive::usize = #index;
                }
            }
        })
    });
    let components = of_role(Role::Component).map(|Entry { ty, name, .. }| {
        let info = quote_spanned!(ty.span()=> #core::__private::ComponentInfo::of::<#ty>);
        quote!(#info(#name, &<#core::__private::DebugProbe<#ty>>::FORMAT))
    });
    let resources = of_role(Role::Resource).map(|entry| &entry.name);
    let events = of_role(Role::Event).map(|Entry { ty, name, .. }| {
        quote_spanned!(ty.span()=> #core::__private::EventInfo::of::<#ty>(#name))
    });
    let marker = declaration.marker();
    Ok(quote! {
        #marker

        #(#stores)*

        #[automatically_derived]
        unsafe impl #core::Schema for #world {
            const COMPONENTS: &'static [#core::__private::ComponentInfo<Self>] = {
                #[allow(unused_imports)]
                use #core::__private::NoDebug as _;
                &[#(#components),*]
            };
            const RESOURCES: &'static [&'static ::core::primitive::str] = &[#(#resources),*];
            const EVENTS: &'static [#core::__private::EventInfo<Self>] = &[#(#events),*];
        }
    })
}
