//! `world!`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Ident, Result};

use crate::declaration::{Declaration, Entry, Role};
use crate::includes::Including;
use crate::stored::{Stored, choice};
use crate::tuples::nest;

pub(crate) struct Input(Including);

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        Including::parse(input, &[], Ident::clone).map(Self)
    }
}

/// A type as written, without module paths or spaces: `engine::Multi<items::Item>` is `Multi<Item>`.
fn without_paths(written: &str) -> String {
    let is_word =
        |character: char| character.is_alphanumeric() || matches!(character, '_' | '#' | '$');
    let mut parts = written.split("::").peekable();
    let mut name = String::new();
    while let Some(part) = parts.next() {
        let kept =
            if parts.peek().is_some() { part.trim_end().trim_end_matches(is_word) } else { part };
        name.extend(kept.chars().filter(|character| !character.is_whitespace()));
    }
    name
}

pub(crate) fn expand(Input(input): Input) -> Result<TokenStream> {
    if let Some(request) = input.next_request("world") {
        return Ok(request);
    }
    let declaration @ Declaration { name: world, core, .. } = &input.declaration;
    let built_in = [("Disabled", quote!(#core::Disabled)), ("Prefab", quote!(#core::Prefab))]
        .map(|(name, ty)| Entry::new(Role::Component, ty, name.into(), Vec::new()));
    let built_in = built_in.into_iter().collect::<Result<Vec<_>>>()?;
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
    let private = quote!(#core::__private);
    let infos = |role| {
        let infos = of_role(role).map(|Entry { ty, name, stored, .. }| {
            let (naming, Stored { no_clone, transient, .. }) = (stored.naming(core, false), stored);
            let bare = without_paths(name);
            let entry = quote!(#private::WorldEntry {
                written: #name, bare: #bare, no_clone: #no_clone, transient: #transient, naming: #naming,
            });
            let (describe, debug) = match role {
                Role::Component => ("component", Some(quote!(&<#private::Probe<#ty>>::FORMAT))),
                Role::Resource => ("resource", None),
                Role::Event => ("event", None),
            };
            let describe = Ident::new(describe, ty.span());
            let describe = quote_spanned!(ty.span()=> #private::TypeInfo::#describe::<#ty>);
            quote!(#describe(#entry, #debug))
        });
        quote!(&[#(#infos),*])
    };
    let [components, resources, events] = Role::ALL.map(infos);
    let declared =
        Role::ALL.into_iter().flat_map(of_role).map(|Entry { role, ty, stored, .. }| {
            let role = role.marker(core);
            let (cloned, saved) = (choice(stored.no_clone), choice(stored.transient));
            quote!(#private::Declared<#role, #ty, #private::#cloned, #private::#saved>)
        });
    // One bound on a tree of tuples, since a bound per type would make builds quadratic.
    let declared = nest(&declared.collect::<Vec<_>>());
    let types = Role::ALL.into_iter().flat_map(of_role).map(|entry| &entry.ty);
    let marker = declaration.marker();
    Ok(quote! {
        #marker

        #(#stores)*

        #[automatically_derived]
        unsafe impl #core::Schema for #world {
            const COMPONENTS: &'static [#private::TypeInfo<Self>] = {
                #[allow(unused_imports)]
                use #private::ProbeFallback as _;
                #components
            };
            const RESOURCES: &'static [#private::TypeInfo<Self>] = #resources;
            const EVENTS: &'static [#private::TypeInfo<Self>] = #events;

            #[inline]
            fn registry() -> &'static #private::Registry<Self> {
                static __REGISTRY: #private::Registry<#world> = #private::Registry::new();
                &__REGISTRY
            }
        }

        #private::probe_types!(#world: #(#types),*);

        #[automatically_derived]
        #[allow(private_bounds)]
        impl<__F> #private::WorldFacets<__F> for #world where #declared: #private::TypeFacets<#world, __F> {
            fn push_to(__facets: &mut #private::Vec<__F>) {
                <#declared as #private::TypeFacets<#world, __F>>::push_to(__facets);
            }
        }
    })
}
