//! `#[derive(Component)]`, and the part of it that the link derives share.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{DeriveInput, Expr, Generics, Path, Result, Token, Type};

use crate::attributes::{core_path, only_on_type, parse_options, text, thread_safe};
use crate::entities::IdFields;
use crate::stored::Stored;

/// `Type`, or `Type = value`, in `require(..)`.
struct Required(Type, Option<Expr>);

impl Parse for Required {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let ty = input.parse()?;
        if !(input.is_empty() || input.peek(Token![,]) || input.peek(Token![=])) {
            return Err(input.error("write `Type` for its default, or `Type = value`"));
        }
        let value = input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self(ty, value))
    }
}

/// The options of `#[component(..)]`.
#[derive(Default)]
pub(crate) struct ComponentOptions {
    packed: bool,
    track: bool,
    write_groups: Vec<Type>,
    required: Vec<Required>,
    owner: Option<Type>,
    pub(crate) stored: Stored,
    pub(crate) crate_path: Option<Path>,
}

impl ComponentOptions {
    pub(crate) fn parse(input: &DeriveInput, known: &[&str]) -> Result<Self> {
        let mut options = Self::default();
        options.crate_path =
            parse_options(input, "component", &[known, &Stored::KEYS].concat(), |key, meta| {
                match key {
                    "packed" => options.packed = true,
                    "track" => options.track = true,
                    "owner" => options.owner = Some(meta.value()?.parse()?),
                    "write_group" => {
                        let types;
                        syn::parenthesized!(types in meta.input);
                        options.write_groups.extend(
                            Punctuated::<Type, Token![,]>::parse_separated_nonempty(&types)?,
                        );
                    }
                    "require" => {
                        let list;
                        syn::parenthesized!(list in meta.input);
                        options
                            .required
                            .extend(Punctuated::<Required, Token![,]>::parse_terminated(&list)?);
                    }
                    _ => options.stored.parse(key, meta)?,
                }
                Ok(())
            })?;
        Ok(options)
    }

    /// The `Component` impl.
    pub(crate) fn implement(
        &self,
        input: &DeriveInput,
        generics: &Generics,
        core: &impl ToTokens,
        owner: &impl ToTokens,
    ) -> TokenStream {
        let name = &input.ident;
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let tracking = tracking(core, self.track);
        let packed = self.packed;
        let groups = (self.write_groups.iter())
            .map(|group| quote_spanned!(group.span()=> #core::__private::component_id::<#group>));
        let required = self.required.iter().map(|Required(ty, value)| {
            let name = text(ty.to_token_stream());
            let make = match value {
                Some(value) => quote!(|| #value),
                None => quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default),
            };
            quote!(__to.require::<#ty>(#name, #make);)
        });
        let requirements = (!self.required.is_empty()).then(|| {
            quote! {
                const __REQUIRES: ::core::primitive::bool = true;

                fn __list_requirements(__to: &mut impl #core::__private::Requirements) {
                    #(#required)*
                }
            }
        });
        quote! {
            #[automatically_derived]
            impl #parameters #core::Component for #name #arguments #bounds {
                type Owner = #owner;
                type Tracking = #tracking;
                const PACKED: ::core::primitive::bool = #packed;
                const WRITE_GROUPS: &'static [fn() -> ::core::any::TypeId] = &[#(#groups),*];
                #requirements
            }
        }
    }
}

pub(crate) fn tracking(core: &impl ToTokens, on: bool) -> TokenStream {
    if on { quote!(#core::__private::TrackingOn) } else { quote!(#core::__private::TrackingOff) }
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    only_on_type(input, "component")?;
    let options =
        ComponentOptions::parse(input, &["packed", "track", "write_group", "require", "owner"])?;
    let core = options.crate_path.clone().unwrap_or_else(core_path);
    let owner =
        (options.owner.as_ref()).map_or_else(|| quote!(#core::ext::NoOwner), Type::to_token_stream);
    let ids = IdFields::of(input, None)?;
    let generics = ids.bound(thread_safe(input), &core);
    let stored =
        options.stored.implement(input, &generics, &core, "Component", &ids.own_or_fields(&core));
    let component = options.implement(input, &generics, &core, &owner);
    Ok(quote!(#stored #component))
}
