//! The syntax that `world!` and `library!` share: a name, and lists of types under keys.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Ident, Path, Result, Token, Type, Visibility};

use crate::attributes::{core_path, text};
use crate::stored::Stored;

/// Whether a world holds a type as a component, a resource or an event.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Component,
    Resource,
    Event,
}

impl Role {
    pub(crate) const ALL: [Self; 3] = [Self::Component, Self::Resource, Self::Event];

    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Component => "components",
            Self::Resource => "resources",
            Self::Event => "events",
        }
    }

    pub(crate) fn from_key(key: &Ident) -> Option<Self> {
        Self::ALL.into_iter().find(|role| key == role.key())
    }

    /// The type that stands for this role.
    pub(crate) fn marker(self, core: &Path) -> TokenStream {
        let name = match self {
            Self::Component => format_ident!("AsComponent"),
            Self::Resource => format_ident!("AsResource"),
            Self::Event => format_ident!("AsEvent"),
        };
        quote!(#core::__private::#name)
    }

    /// The trait that says a world holds a type in this role.
    pub(crate) fn stores(self, core: &Path) -> TokenStream {
        let name = match self {
            Self::Component => format_ident!("Stores"),
            Self::Resource => format_ident!("StoresResource"),
            Self::Event => format_ident!("StoresEvent"),
        };
        quote!(#core::#name)
    }
}

pub(crate) struct Entry {
    pub(crate) role: Role,
    pub(crate) ty: TokenStream,
    /// The type as written, for messages.
    pub(crate) name: String,
    /// Its options as written, and parsed.
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) stored: Stored,
    /// For an included entry, the number of the library that lists it.
    pub(crate) origin: Option<u64>,
}

impl Entry {
    pub(crate) fn new(
        role: Role,
        ty: TokenStream,
        name: String,
        attributes: Vec<Attribute>,
    ) -> Result<Self> {
        Ok(Self {
            role,
            ty,
            name,
            stored: Stored::of_entry(&attributes)?,
            attributes,
            origin: None,
        })
    }
}

/// A type with the attributes before it, which are no part of its text.
struct Listed(Vec<Attribute>, Type);

impl Parse for Listed {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        Ok(Self(input.call(Attribute::parse_outer)?, input.parse()?))
    }
}

impl ToTokens for Listed {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.1.to_tokens(tokens);
    }
}

pub(crate) struct Declaration {
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) visibility: Visibility,
    pub(crate) name: Ident,
    pub(crate) entries: Vec<Entry>,
    pub(crate) includes: Vec<Path>,
    pub(crate) bound: Option<Ident>,
    pub(crate) core: Path,
}

impl Declaration {
    /// Parses a declaration that may use the keys `extra` besides the shared ones.
    pub(crate) fn parse(input: ParseStream<'_>, extra: &[&str]) -> Result<Self> {
        let mut this = Self {
            attributes: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            name: input.parse()?,
            entries: Vec::new(),
            includes: Vec::new(),
            bound: None,
            core: core_path(),
        };
        let body;
        syn::braced!(body in input);
        let mut seen = Vec::new();
        while !body.is_empty() {
            let key = body.call(Ident::parse_any)?;
            if seen.contains(&key) {
                return Err(Error::new_spanned(&key, format!("`{key}` is given twice")));
            }
            body.parse::<Token![:]>()?;
            this.parse_value(&key, &body, extra)?;
            seen.push(key);
            if !body.is_empty() {
                body.parse::<Token![,]>()?;
            }
        }
        Ok(this)
    }

    fn parse_value(&mut self, key: &Ident, body: ParseStream<'_>, extra: &[&str]) -> Result<()> {
        if let Some(role) = Role::from_key(key) {
            for (Listed(attributes, ty), name) in distinct_list(body)? {
                self.entries.push(Entry::new(role, ty.into_token_stream(), name, attributes)?);
            }
        } else if key == "crate" {
            self.core = body.parse()?;
        } else if key == "include" {
            self.includes = distinct_list(body)?.into_iter().map(|(path, _)| path).collect();
        } else if key == "bound" && extra.contains(&"bound") {
            self.bound = Some(body.parse()?);
        } else {
            let keys = [&Role::ALL.map(Role::key)[..], &["include"], extra].concat().join("`, `");
            let message = format!("unknown key `{key}`; use `{keys}` or `crate`");
            return Err(Error::new_spanned(key, message));
        }
        Ok(())
    }

    /// The type that stands for the declaration.
    pub(crate) fn marker(&self) -> TokenStream {
        let Self { attributes, visibility, name, .. } = self;
        quote! {
            #(#attributes)*
            #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
            #visibility struct #name;
        }
    }
}

/// `[a, b, ..]`, with each item's text.
fn distinct_list<T: Parse + ToTokens>(input: ParseStream<'_>) -> Result<Vec<(T, String)>> {
    let items;
    syn::bracketed!(items in input);
    let mut list: Vec<(T, String)> = Vec::new();
    for item in Punctuated::<T, Token![,]>::parse_terminated(&items)? {
        let name = text(item.to_token_stream());
        if list.iter().any(|(_, earlier)| *earlier == name) {
            return Err(Error::new_spanned(item, format!("`{name}` is listed twice")));
        }
        list.push((item, name));
    }
    Ok(list)
}
