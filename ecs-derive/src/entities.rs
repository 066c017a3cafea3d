//! Finding the fields that hold entity ids, and `#[derive(MapEntities)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Data, DeriveInput, Error, Field, Fields, Generics, Member, Meta, Result, Type, parse_quote,
};

use crate::attributes::{core_path, named, not_on_parameters, parse_options};
use crate::link::Arity;

struct IdField<'a> {
    member: Member,
    ty: &'a Type,
    /// It is a list of links, of which only the data is mapped here.
    is_links: bool,
}

/// For the struct, or each variant, its path and the fields to remap.
pub(crate) struct IdFields<'a>(Vec<(TokenStream, Vec<IdField<'a>>)>);

fn mentions_entity(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == "Entity",
        TokenTree::Group(group) => mentions_entity(group.stream()),
        _ => false,
    })
}

/// `Some(true)` for `#[entities]`, and `Some(false)` for `#[entities(skip)]`.
fn mark(field: &Field) -> Result<Option<bool>> {
    let mut found = None;
    for attribute in named(&field.attrs, "entities") {
        let is_bare = matches!(attribute.meta, Meta::Path(_));
        let is_skip = attribute.parse_args::<syn::Ident>().is_ok_and(|option| option == "skip");
        if !(is_bare || is_skip) || found.replace(is_bare).is_some() {
            let message = "a field takes one `#[entities]` or `#[entities(skip)]`";
            return Err(Error::new_spanned(attribute, message));
        }
    }
    Ok(found)
}

fn id_fields<'a>(fields: &'a Fields, link: Option<(&Member, Arity)>) -> Result<Vec<IdField<'a>>> {
    let mut found = Vec::new();
    for (member, field) in fields.members().zip(fields) {
        let arity = link.filter(|(link, _)| **link == member).map(|(_, arity)| arity);
        match (arity, mark(field)?) {
            (Some(Arity::One), Some(_)) => {
                return Err(Error::new_spanned(
                    field,
                    "a link is remapped by its relation: drop `#[entities]`",
                ));
            }
            (Some(Arity::One), None) => {}
            (_, mark) if mark.unwrap_or_else(|| mentions_entity(field.ty.to_token_stream())) => {
                found.push(IdField { member, ty: &field.ty, is_links: arity.is_some() });
            }
            _ => {}
        }
    }
    Ok(found)
}

impl<'a> IdFields<'a> {
    /// `link` is the link field, if the type is a link component.
    pub(crate) fn of(input: &'a DeriveInput, link: Option<(&Member, Arity)>) -> Result<Self> {
        let misplaced =
            |attribute| Error::new_spanned(attribute, "`#[entities]` belongs on a field");
        not_on_parameters(&input.generics, "entities")?;
        for attribute in named(&input.attrs, "entities") {
            attribute.meta.require_list().map_err(|_| misplaced(attribute))?;
        }
        parse_options(input, "entities", &[], |_, _| Ok(()))?;
        Ok(Self(match &input.data {
            Data::Struct(data) => vec![(quote!(Self), id_fields(&data.fields, link)?)],
            Data::Enum(data) => (data.variants.iter())
                .map(|variant| {
                    if let Some(attribute) = named(&variant.attrs, "entities").next() {
                        return Err(misplaced(attribute));
                    }
                    let name = &variant.ident;
                    Ok((quote!(Self::#name), id_fields(&variant.fields, None)?))
                })
                .collect::<Result<_>>()?,
            Data::Union(data) => {
                if !id_fields(&Fields::Named(data.fields.clone()), None)?.is_empty() {
                    let message =
                        "the ids in a union cannot be remapped: mark the field `#[entities(skip)]`";
                    return Err(Error::new_spanned(&input.ident, message));
                }
                Vec::new()
            }
        }))
    }

    /// Requires `MapEntities` of the fields that are a bare type parameter, or hold one. Other fields
    /// are left to the calls, so that a type can hold itself.
    pub(crate) fn bound(&self, mut generics: Generics, core: &impl ToTokens) -> Generics {
        fn mentions(tokens: TokenStream, parameter: &syn::Ident) -> bool {
            tokens.into_iter().any(|token| match token {
                TokenTree::Ident(name) => name == *parameter,
                TokenTree::Group(group) => mentions(group.stream(), parameter),
                _ => false,
            })
        }
        let types: Vec<_> =
            self.0.iter().flat_map(|(_, fields)| fields).map(|field| field.ty).collect();
        let used = generics.type_params().map(|parameter| parameter.ident.clone());
        let used: Vec<_> = used
            .filter(|name| types.iter().any(|ty| mentions(ty.to_token_stream(), name)))
            .collect();
        for name in used {
            generics.make_where_clause().predicates.push(parse_quote!(#name: #core::MapEntities));
        }
        generics
    }

    /// The bodies of the two methods, which call `__each`. `relations` is the path of that crate's
    /// plumbing, for a link component.
    pub(crate) fn fields(
        &self,
        core: &impl ToTokens,
        relations: Option<&TokenStream>,
    ) -> [TokenStream; 2] {
        [("map_entities", "map_link_data"), ("for_each_entity", "visit_link_data")].map(|(method, for_links)| {
            let (method, for_links) = (format_ident!("{method}"), format_ident!("{for_links}"));
            let arms = self.0.iter().filter(|(_, fields)| !fields.is_empty()).map(|(path, fields)| {
                let names: Vec<_> = (0..fields.len()).map(|at| format_ident!("__field{at}")).collect();
                let members = fields.iter().map(|field| &field.member);
                let calls = fields.iter().zip(&names).map(|(IdField { ty, is_links, .. }, name)| {
                    let function = match is_links {
                        true => quote_spanned!(ty.span()=> #relations::#for_links),
                        false => quote_spanned!(ty.span()=> <#ty as #core::MapEntities>::#method),
                    };
                    quote!(#function(#name, __each);)
                });
                quote! {
                    #[allow(irrefutable_let_patterns)]
                    if let #path { #(#members: #names,)* .. } = self { #(#calls)* }
                }
            });
            quote!(#(#arms)*)
        })
    }

    /// As `fields`, but a `MapEntities` of the type's own comes first.
    pub(crate) fn own_or_fields(&self, core: &impl ToTokens) -> [TokenStream; 2] {
        let [map, visit] = self.fields(core, None);
        [(quote!(MAP), map), (quote!(VISIT), visit)].map(|(own, fields)| {
            quote! {
                #[allow(unused_imports)]
                use #core::__private::NoMapEntities as _;
                if let ::core::option::Option::Some(__own) = <#core::__private::IdProbe<Self>>::#own {
                    return __own(self, __each);
                }
                #fields
            }
        })
    }
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let ids = IdFields::of(input, None)?;
    let core = parse_options(input, "entities", &[], |_, _| Ok(()))?.unwrap_or_else(core_path);
    let (name, generics) = (&input.ident, ids.bound(input.generics.clone(), &core));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let [map, visit] = ids.fields(&core, None);
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #core::MapEntities for #name #arguments #bounds {
            fn map_entities(&mut self, __each: &mut dyn ::core::ops::FnMut(#core::Entity) -> #core::Entity) {
                #map
            }

            fn for_each_entity(&self, __each: &mut dyn ::core::ops::FnMut(#core::Entity)) {
                #visit
            }
        }
    })
}
