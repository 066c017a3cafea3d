//! `#[derive(EntityLink)]`, `#[derive(EntityLinks)]` and `#[relation]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Data, DeriveInput, Error, Field, Fields, Generics, Member, Meta, Result, Type, parse_quote,
    parse_quote_spanned,
};

use crate::attributes::{named, not_on_parameters, thread_safe};
use crate::component::ComponentOptions;
use crate::entities::{Arity, IdFields};

/// Turns `#[link]` into `#[component(link)]`.
pub(crate) fn rewrite_marks(arguments: TokenStream, mut input: DeriveInput) -> Result<TokenStream> {
    if !arguments.is_empty() {
        let message = "`#[relation]` takes no options; give them where the relation is registered";
        return Err(Error::new_spanned(arguments, message));
    }
    let Data::Struct(data) = &mut input.data else {
        return Err(Error::new_spanned(&input.ident, "`#[relation]` belongs on a link struct"));
    };
    for field in &mut data.fields {
        for mark in field.attrs.iter_mut().filter(|mark| mark.path().is_ident("link")) {
            mark.meta.require_path_only()?;
            mark.meta = parse_quote_spanned!(mark.meta.span()=> component(link));
        }
    }
    Ok(input.into_token_stream())
}

fn is_marked(field: &Field) -> Result<bool> {
    // The bare mark is still there if this derive stands above `#[relation]`.
    let mut marked = named(&field.attrs, "link").any(|mark| matches!(mark.meta, Meta::Path(_)));
    for attribute in named(&field.attrs, "component") {
        attribute.parse_nested_meta(|meta| {
            marked = true;
            match meta.path.is_ident("link") {
                true => Ok(()),
                false => Err(meta.error("a field takes only `#[component(link)]`")),
            }
        })?;
    }
    Ok(marked)
}

/// The position of the link among `fields`.
fn find_link(input: &DeriveInput, fields: &Fields) -> Result<usize> {
    let mut link = None;
    for (at, field) in fields.iter().enumerate() {
        if is_marked(field)? && link.replace(at).is_some() {
            let message = "a second link field: a component holds one link or one list of links";
            return Err(Error::new_spanned(field, message));
        }
    }
    link.or((fields.len() == 1).then_some(0)).ok_or_else(|| {
        let message = match fields.len() {
            0 => "no link field: add a field of type `Entity`, or of type `Links` for a list",
            _ => "no link field: put `#[relation]` on the struct and `#[link]` on one field",
        };
        Error::new_spanned(&input.ident, message)
    })
}

/// Whether a field is a `PhantomData`. It is not data, so it does not keep an empty list's component alive.
fn is_phantom(ty: &Type) -> bool {
    matches!(ty, Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == "PhantomData"))
}

pub(crate) fn derive(input: &DeriveInput, arity: Arity) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "only a struct can hold links"));
    };
    not_on_parameters(&input.generics, "component")?;
    let options = ComponentOptions::parse(input, &["packed", "track", "write_group", "require"])?;
    let relations = options.crate_path.clone().unwrap_or_else(|| parse_quote!(::ecs_relations));
    let private = quote!(#relations::__private);
    let core = quote!(#private::core);

    let mut others: Vec<(Member, &Field)> = data.fields.members().zip(&data.fields).collect();
    let (link, link_field) = others.remove(find_link(input, &data.fields)?);
    let (link_type, name) = (&link_field.ty, &input.ident);
    let (marker, field_bound) = match arity {
        Arity::One => (quote!(EntityLink), quote!(OneLink)),
        Arity::Many => (quote!(EntityLinks), quote!(ManyLinks)),
    };
    let checked = quote_spanned!(link_type.span()=> <#link_type as #private::#field_bound>::Field);

    let ids = IdFields::of(input, Some((&link, arity)))?;
    let mut generics = ids.bound(thread_safe(input), &core);
    if !generics.params.is_empty() {
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.push(parse_quote!(#link_type: #private::#field_bound<Field = #link_type> + #private::LinkField));
        for (_, Field { ty, .. }) in &others {
            bounds.push(parse_quote!(#ty: ::core::default::Default));
        }
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let component = options.implement(input, &generics, &core, &quote!(#private::Relations));
    let stored = options.stored.implement(
        input,
        &generics,
        &core,
        "Component",
        &ids.fields(&core, Some(&private)),
    );
    let defaults = others.iter().map(|(member, Field { ty, .. })| {
        quote_spanned!(ty.span()=> #member: <#ty as ::core::default::Default>::default())
    });
    let shown = others.iter().filter(|(_, field)| !is_phantom(&field.ty)).map(|(member, Field { ty, .. })| {
        let label = match member {
            Member::Named(name) => format!("{name}: "),
            Member::Unnamed(_) => String::new(),
        };
        quote!(#private::show_field(#label, &self.#member, <#core::__private::Probe<#ty>>::FORMAT, __f)?;)
    });
    let has_data = others.iter().any(|(_, field)| !is_phantom(&field.ty));
    let (view, view_type, view_value) = data_view(input, &generics, &data.fields, &link);

    Ok(quote! {
        const _: () = {
            #[allow(unused_imports)]
            use #core::__private::ProbeFallback as _;

            #view
            #component
            #stored

            #[automatically_derived]
            impl #parameters #relations::#marker for #name #arguments #bounds {}

            #[automatically_derived]
            unsafe impl #parameters #relations::Link for #name #arguments #bounds {
                type Field = #checked;
                type DataMut<'__a> = #view_type;
                const HAS_DATA: ::core::primitive::bool = #has_data;
                const SHOW_LINK_DATA: ::core::option::Option<#core::__private::DebugFn<#relations::LinkData<Self>>> =
                    <#core::__private::Probe<#relations::LinkData<Self>>>::FORMAT;

                #[inline]
                fn from_field(__field: Self::Field) -> Self {
                    Self { #link: __field, #(#defaults,)* }
                }

                #[inline]
                fn field(&self) -> &Self::Field {
                    &self.#link
                }

                #[inline]
                fn field_mut(&mut self) -> &mut Self::Field {
                    &mut self.#link
                }

                #[inline]
                fn data_fields(&mut self) -> Self::DataMut<'_> {
                    #view_value
                }

                fn show_data(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    #(#shown)*
                    ::core::result::Result::Ok(())
                }
            }
        };
    })
}

/// What `data_mut` returns: a struct like the user's, whose fields are `&mut` and whose link is
/// blank, so that tuple fields keep their numbers. Returns its definition, type and value.
fn data_view(
    input: &DeriveInput,
    generics: &Generics,
    fields: &Fields,
    link: &Member,
) -> (TokenStream, TokenStream, TokenStream) {
    let (name, visibility) = (&input.ident, &input.vis);
    let view = format_ident!("{name}DataMut");
    let (_, own_arguments, _) = generics.split_for_impl();
    let mut with_lifetime = generics.clone();
    with_lifetime.params.insert(0, parse_quote!('__a));
    let (parameters, arguments, bounds) = with_lifetime.split_for_impl();

    let (mut declared, mut values) = (Vec::new(), Vec::new());
    for (member, Field { vis, ident, colon_token, ty, .. }) in fields.members().zip(fields) {
        if member == *link {
            let blank = quote!(::core::marker::PhantomData);
            declared.push(quote!(#ident #colon_token #blank<&'__a mut #name #own_arguments>));
            values.push(quote!(#member: #blank));
        } else {
            declared.push(quote!(#vis #ident #colon_token &'__a mut #ty));
            values.push(quote!(#member: &mut self.#member));
        }
    }
    let body = match fields {
        Fields::Named(_) => quote!(#bounds { #(#declared),* }),
        _ => quote!((#(#declared),*) #bounds;),
    };
    let definition = quote! {
        #[allow(dead_code, missing_docs, missing_debug_implementations, unreachable_pub, unnameable_types)]
        #visibility struct #view #parameters #body
    };
    (definition, quote!(#view #arguments), quote!(#view { #(#values),* }))
}
