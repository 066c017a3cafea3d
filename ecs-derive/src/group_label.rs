//! `#[derive(GroupLabel)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

use crate::attributes::{core_path, only_on_type, parse_options};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    only_on_type(input, "group_label")?;
    let core = parse_options(input, "group_label", &[], |_, _| Ok(()))?.unwrap_or_else(core_path);
    let name = &input.ident;
    let arms = match &input.data {
        Data::Struct(data) if data.fields.is_empty() => {
            let text = name.to_string();
            quote!(Self {} => #text)
        }
        Data::Enum(data) if data.variants.iter().all(|variant| variant.fields.is_empty()) => {
            let variants = data.variants.iter().map(|variant| &variant.ident);
            let texts = variants.clone().map(|variant| format!("{name}::{variant}"));
            quote!(#(Self::#variants {} => #texts),*)
        }
        _ => {
            let message =
                "a label holds no data: use a struct with no fields, or an enum of such variants";
            return Err(Error::new_spanned(name, message));
        }
    };
    let mut generics = input.generics.clone();
    generics.make_where_clause().predicates.push(parse_quote!(Self: 'static));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #core::schedule::GroupLabel for #name #arguments #bounds {
            fn name(&self) -> &'static ::core::primitive::str {
                match *self { #arms }
            }
        }
    })
}
