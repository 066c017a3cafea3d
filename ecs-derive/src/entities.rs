//! Finding the fields that hold entity ids, and `#[derive(MapEntities)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Data, DeriveInput, Error, Field, Fields, Generics, Member, Meta, Result, Type, parse_quote,
};

use crate::attributes::{core_path, named, not_on_parameters, parse_options};

/// How many links a link field holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arity {
    One,
    Many,
}

struct IdField<'a> {
    member: Member,
    ty: &'a Type,
    treatment: Treatment,
}

#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    Mapped,
    /// It is a list of links, of which only the data is mapped here.
    Links,
    Skipped,
}

pub(crate) struct IdFields<'a> {
    /// For the struct, or each variant, its path and the fields that hold ids.
    forms: Vec<(TokenStream, Vec<IdField<'a>>)>,
    /// Whether it has a skipped field that cannot be borrowed: in a union or a packed struct.
    has_opaque: bool,
}

/// The bodies of the methods that map ids, visit them, and note the skipped ones. Each calls `__each`.
pub(crate) type Bodies = [TokenStream; 3];

impl IdField<'_> {
    fn is_remapped(&self) -> bool {
        self.treatment != Treatment::Skipped
    }
}

pub(crate) fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == word,
        TokenTree::Group(group) => mentions(group.stream(), word),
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
            (_, mark) if mark.unwrap_or_else(|| mentions(field.ty.to_token_stream(), "Entity")) => {
                let treatment = if arity.is_some() { Treatment::Links } else { Treatment::Mapped };
                found.push(IdField { member, ty: &field.ty, treatment });
            }
            (_, Some(_)) => {
                found.push(IdField { member, ty: &field.ty, treatment: Treatment::Skipped })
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
        let mut forms = match &input.data {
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
                let fields = Fields::Named(data.fields.clone());
                let fields = id_fields(&fields, None)?;
                if fields.iter().any(IdField::is_remapped) {
                    let message =
                        "the ids in a union cannot be remapped: mark the field `#[entities(skip)]`";
                    return Err(Error::new_spanned(&input.ident, message));
                }
                return Ok(Self { forms: Vec::new(), has_opaque: !fields.is_empty() });
            }
        };
        let is_packed =
            named(&input.attrs, "repr").any(|repr| mentions(repr.to_token_stream(), "packed"));
        let mut has_opaque = false;
        for (_, fields) in forms.iter_mut().filter(|_| is_packed) {
            has_opaque |= !fields.iter().all(IdField::is_remapped);
            fields.retain(IdField::is_remapped);
        }
        Ok(Self { forms, has_opaque })
    }

    /// Adds a `MapEntities` bound to each type parameter that a remapped field mentions. Bounding the field
    /// types instead would make the bounds of a recursive type circular.
    pub(crate) fn bound(&self, mut generics: Generics, core: &impl ToTokens) -> Generics {
        let fields = self.forms.iter().flat_map(|(_, fields)| fields);
        let types: Vec<_> =
            fields.filter(|field| field.is_remapped()).map(|field| field.ty).collect();
        let used = generics.type_params().map(|parameter| parameter.ident.clone());
        let used: Vec<_> = used
            .filter(|name| types.iter().any(|ty| mentions(ty.to_token_stream(), &name.to_string())))
            .collect();
        for name in used {
            generics.make_where_clause().predicates.push(parse_quote!(#name: #core::MapEntities));
        }
        generics
    }

    /// Generates code that borrows each field and runs the tokens that `call` returns for it.
    fn for_each(&self, call: impl Fn(&IdField<'_>) -> Option<TokenStream>) -> TokenStream {
        let arms = self.forms.iter().filter_map(|(path, fields)| {
            let (members, functions): (Vec<_>, Vec<_>) =
                fields.iter().filter_map(|field| Some((&field.member, call(field)?))).unzip();
            let names: Vec<_> = (0..members.len()).map(|at| format_ident!("__field{at}")).collect();
            (!members.is_empty()).then(|| quote! {
                #[allow(irrefutable_let_patterns)]
                if let #path { #(#members: #names,)* .. } = self { #(#functions(#names, __each);)* }
            })
        });
        quote!(#(#arms)*)
    }

    /// `relations` is the path of the hidden support module of `ecs_relations`, for a link component.
    pub(crate) fn fields(&self, core: &impl ToTokens, relations: Option<&TokenStream>) -> Bodies {
        let body = |method: &str, for_links: &str, notes_skipped: bool| {
            let (method, for_links) = (format_ident!("{method}"), format_ident!("{for_links}"));
            self.for_each(|IdField { ty, treatment, .. }| match treatment {
                Treatment::Mapped => {
                    Some(quote_spanned!(ty.span()=> <#ty as #core::MapEntities>::#method))
                }
                Treatment::Links => Some(quote_spanned!(ty.span()=> #relations::#for_links)),
                Treatment::Skipped => {
                    notes_skipped.then(|| quote!(<#core::__private::Probe<#ty>>::note))
                }
            })
        };
        let note = body("__note_skipped_ids", "note_skipped_link_data", true);
        let opaque = self.has_opaque.then(|| quote!(__each.add_unknown();));
        let note = quote! {
            #[allow(unused_imports)]
            use #core::__private::ProbeFallback as _;
            #opaque #note
        };
        [
            body("map_entities", "map_link_data", false),
            body("for_each_entity", "visit_link_data", false),
            note,
        ]
    }

    /// As `fields`, but uses the type's own `MapEntities` impl instead if it has one.
    pub(crate) fn own_or_fields(&self, core: &impl ToTokens) -> Bodies {
        let [map, visit, note] = self.fields(core, None);
        let [map, visit] = [(quote!(MAP), map), (quote!(VISIT), visit)].map(|(own, fields)| {
            quote! {
                #[allow(unused_imports)]
                use #core::__private::ProbeFallback as _;
                if let ::core::option::Option::Some(__own) = <#core::__private::Probe<Self>>::#own {
                    return __own(self, __each);
                }
                #fields
            }
        });
        [map, visit, note]
    }
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let ids = IdFields::of(input, None)?;
    let core = parse_options(input, "entities", &[], |_, _| Ok(()))?.unwrap_or_else(core_path);
    let (name, generics) = (&input.ident, ids.bound(input.generics.clone(), &core));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let [map, visit, note] = ids.fields(&core, None);
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #core::MapEntities for #name #arguments #bounds {
            fn map_entities(&mut self, __each: &mut dyn ::core::ops::FnMut(#core::Entity) -> #core::Entity) {
                #map
            }

            fn for_each_entity(&self, __each: &mut dyn ::core::ops::FnMut(#core::Entity)) {
                #visit
            }

            #[inline]
            fn __note_skipped_ids(&self, __each: &mut #core::__private::SkippedIds) {
                #note
            }
        }
    })
}
