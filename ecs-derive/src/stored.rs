//! The options on cloning and saving, which every kind of type and every `world!` entry takes.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::{Attribute, Data, DeriveInput, Error, Generics, LitInt, LitStr, Result};

use crate::entities::Bodies;

#[derive(Default)]
pub(crate) struct Stored {
    pub(crate) no_clone: bool,
    pub(crate) transient: bool,
    name: Option<LitStr>,
    version: Option<u32>,
    aliases: Vec<LitStr>,
}

fn parse_name(meta: &ParseNestedMeta<'_>) -> Result<LitStr> {
    let name: LitStr = meta.value()?.parse()?;
    match name.value().is_empty() {
        true => Err(Error::new_spanned(name, "a name cannot be empty")),
        false => Ok(name),
    }
}

/// Whether a field of the type, or of one of its variants, has one of serde's options that leave it out.
fn skips_fields(input: &DeriveInput) -> bool {
    let fields = match &input.data {
        Data::Struct(data) => Vec::from_iter(&data.fields),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(_) => Vec::new(),
    };
    let options = fields.iter().flat_map(|field| &field.attrs).filter_map(|attribute| {
        attribute.meta.require_list().ok().filter(|list| list.path.is_ident("serde"))
    });
    options.flat_map(|list| list.tokens.clone()).any(|token| {
        ["skip", "skip_serializing", "skip_deserializing"].contains(&token.to_string().as_str())
    })
}

pub(crate) fn choice(opted_out: bool) -> syn::Ident {
    format_ident!("{}", if opted_out { "OptedOut" } else { "OptedIn" })
}

impl Stored {
    pub(crate) const KEYS: [&str; 5] = ["no_clone", "transient", "name", "version", "alias"];

    /// `key` is one of `KEYS`.
    pub(crate) fn parse(&mut self, key: &str, meta: &ParseNestedMeta<'_>) -> Result<()> {
        match key {
            "no_clone" => self.no_clone = true,
            "transient" => self.transient = true,
            "name" => self.name = Some(parse_name(meta)?),
            "version" => self.version = Some(meta.value()?.parse::<LitInt>()?.base10_parse()?),
            _ => self.aliases.push(parse_name(meta)?),
        }
        Ok(())
    }

    /// Reads the attributes of an entry, each of which is one option.
    pub(crate) fn of_entry(attributes: &[Attribute]) -> Result<Self> {
        let (mut stored, mut seen) = (Self::default(), Vec::new());
        for attribute in attributes {
            let option = syn::meta::parser(|meta| {
                let Some(key) = Self::KEYS.into_iter().find(|key| meta.path.is_ident(key)) else {
                    let keys = Self::KEYS.join("`, `");
                    return Err(meta.error(format!("unknown option for an entry; use `{keys}`")));
                };
                if key != "alias" && seen.contains(&key) {
                    return Err(meta.error(format!("the option `{key}` is given twice")));
                }
                seen.push(key);
                stored.parse(key, &meta)
            });
            option.parse2(attribute.meta.to_token_stream())?;
        }
        Ok(stored)
    }

    pub(crate) fn naming(&self, core: &impl ToTokens, is_generic: bool) -> TokenStream {
        let Self { name, version, aliases, .. } = self;
        if name.is_none() && version.is_none() && aliases.is_empty() {
            return quote!(#core::__private::Naming::PLAIN);
        }
        let optional = |value: Option<TokenStream>| match value {
            Some(value) => quote!(::core::option::Option::Some(#value)),
            None => quote!(::core::option::Option::None),
        };
        let name = optional(name.as_ref().map(ToTokens::to_token_stream));
        let version = optional(version.as_ref().map(ToTokens::to_token_stream));
        quote! {
            #core::__private::Naming { name: #name, is_generic: #is_generic, version: #version, aliases: &[#(#aliases),*], is_element: false }
        }
    }

    /// The `Stored` impl for a role, with the bodies of its methods.
    pub(crate) fn implement(
        &self,
        input: &DeriveInput,
        generics: &Generics,
        core: &impl ToTokens,
        role: &str,
        [map, visit, note]: &Bodies,
    ) -> TokenStream {
        let (name, role) = (&input.ident, format_ident!("As{role}"));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let (cloned, saved) = (choice(self.no_clone), choice(self.transient));
        let naming = self.naming(core, !input.generics.params.is_empty());
        let skips = skips_fields(input).then(|| {
            quote!(
                const __SKIPS_FIELDS: ::core::primitive::bool = true;
            )
        });
        quote! {
            #[automatically_derived]
            impl #parameters #core::__private::Stored<#core::__private::#role> for #name #arguments #bounds {
                type Cloned = #core::__private::#cloned;
                type Saved = #core::__private::#saved;
                const NAMING: #core::__private::Naming = #naming;
                #skips

                #[inline]
                fn map_ids(&mut self, __each: &mut dyn ::core::ops::FnMut(#core::Entity) -> #core::Entity) {
                    #map
                }

                #[inline]
                fn for_each_id(&self, __each: &mut dyn ::core::ops::FnMut(#core::Entity)) {
                    #visit
                }

                #[inline]
                fn note_skipped_ids(&self, __each: &mut #core::__private::SkippedIds) {
                    #note
                }
            }
        }
    }
}
