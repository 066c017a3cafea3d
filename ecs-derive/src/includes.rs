//! Fetching the entries of included libraries.
//!
//! A macro cannot look into another crate, so each included list is fetched by calling the macro that `library!`
//! exported for it. That calls the including macro again, with its entries appended.

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::parse::ParseStream;
use syn::{Attribute, Error, Ident, LitInt, LitStr, Result};

use crate::declaration::{Declaration, Entry, Role};

/// A declaration, then an [`answer`] for each include whose macro has appended its entries.
pub(crate) struct Including {
    tokens: TokenStream,
    pub(crate) declaration: Declaration,
    answered: usize,
}

impl Including {
    /// `world` gives the name of the world that the entries end up in.
    pub(crate) fn parse(
        input: ParseStream<'_>,
        extra_keys: &[&str],
        world: impl Fn(&Ident) -> Ident,
    ) -> Result<Self> {
        let tokens = input.fork().parse()?;
        let mut declaration = Declaration::parse(input, extra_keys)?;
        let Declaration { entries, includes, core, name, .. } = &mut declaration;
        // By library, the include that first brought its entries, and whether that was the library itself.
        let (world, mut answered, mut sources) = (world(name), 0, BTreeMap::new());
        while let Some(library) = includes.get(answered).filter(|_| !input.is_empty()) {
            let list;
            syn::bracketed!(list in input);
            let own = list.parse::<LitInt>()?.base10_parse::<u64>()?;
            for at in (0usize..).take_while(|_| !list.is_empty()) {
                let (attributes, key) =
                    (list.call(Attribute::parse_outer)?, list.parse::<Ident>()?);
                let role =
                    Role::from_key(&key).ok_or_else(|| Error::new_spanned(key, "unknown list"))?;
                let (name, origin) =
                    (list.parse::<LitStr>()?.value(), list.parse::<LitInt>()?.base10_parse()?);
                let (first, was_direct) =
                    *sources.entry(origin).or_insert((answered, origin == own));
                // Two lists that one macro has made can look alike, so those that are named outright are all kept.
                if first == answered || (was_direct && origin == own) {
                    let ty = quote!(<#library as #core::__private::At<#at, #world>>::Type);
                    entries.push(Entry {
                        origin: Some(origin),
                        ..Entry::new(role, ty, name, attributes)?
                    });
                }
            }
            answered += 1;
        }
        Ok(Self { tokens, declaration, answered })
    }

    /// The call that fetches the next include for the macro `asker`, if one is left.
    pub(crate) fn next_request(&self, asker: &str) -> Option<TokenStream> {
        let Self { tokens, declaration: Declaration { includes, core, .. }, answered } = self;
        let (library, asker) = (includes.get(*answered)?, Ident::new(asker, Span::call_site()));
        Some(quote!(#library! { [#core::#asker] #tokens }))
    }
}

/// What the library `own` appends: its number, then `#[option] role "name" origin` for each entry.
pub(crate) fn answer(own: u64, entries: &[Entry]) -> TokenStream {
    let entries = entries.iter().map(|Entry { role, name, attributes, origin, .. }| {
        let (key, origin) = (format_ident!("{}", role.key()), origin.unwrap_or(own));
        quote!(#(#attributes)* #key #name #origin)
    });
    quote!([#own #(#entries)*])
}
