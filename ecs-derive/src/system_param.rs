//! `#[derive(SystemParam)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    DeriveInput, Error, GenericArgument, Generics, PathArguments, Result, Type, TypePath,
    parse_quote,
};

use crate::attributes::{core_path, only_on_type, parse_options};
use crate::fields::{self, as_tuple, assemble, with_lifetime};
use crate::tuples::nest;

/// Refuses `&'w T` inside a query, which would otherwise give a long error about lifetimes.
fn check_references(tokens: TokenStream, generics: &Generics, mut is_inside: bool) -> Result<()> {
    let tokens = Vec::from_iter(tokens);
    for (at, token) in tokens.iter().enumerate() {
        match (token, tokens.get(at + 2)) {
            (TokenTree::Group(group), _) => check_references(group.stream(), generics, is_inside)?,
            (TokenTree::Ident(name), _) => is_inside |= name == "Query",
            (TokenTree::Punct(mark), Some(TokenTree::Ident(name)))
                if is_inside
                    && mark.as_char() == '&'
                    && generics.lifetimes().any(|own| own.lifetime.ident == *name) =>
            {
                let is_world =
                    |token: &TokenTree| matches!(token, TokenTree::Ident(name) if name == "World");
                if !tokens.get(at + 3).is_some_and(is_world) {
                    let message =
                        "inside a query, write `&'static`: its items still borrow only the query";
                    return Err(Error::new_spanned(name, message));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_param_set(ty: &Type) -> bool {
    matches!(ty, Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == "ParamSet"))
}

/// What the field's type yields for `'__w`, once its own lifetimes are `'static`.
fn item_of(ty: &Type, generics: &Generics) -> TokenStream {
    if !is_param_set(ty) {
        return with_lifetime(ty, generics, "__w");
    }
    // A set's item keeps its members as they are, so only its own lifetime changes.
    let mut item: TypePath =
        syn::parse2(with_lifetime(ty, generics, "static")).expect("it is a path");
    if let Some(PathArguments::AngleBracketed(list)) =
        item.path.segments.last_mut().map(|last| &mut last.arguments)
        && let Some(GenericArgument::Lifetime(own)) = list.args.first_mut()
    {
        *own = parse_quote!('__w);
    }
    item.into_token_stream()
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    only_on_type(input, "system_param")?;
    let core = parse_options(input, "system_param", &[], |_, _| Ok(()))?.unwrap_or_else(core_path);
    let (name, own) = (&input.ident, &input.generics);
    let fields = fields::of(input, "a system parameter")?;
    fields.iter().try_for_each(|field| check_references(field.ty.to_token_stream(), own, false))?;

    let source = as_tuple(fields, own, "static");
    let items = nest(&Vec::from_iter(fields.iter().map(|field| item_of(&field.ty, own))));
    let mut generics = own.clone();
    generics.params.push(parse_quote!(__Source));
    let bounds = &mut generics.make_where_clause().predicates;
    for parameter in own.type_params().map(|parameter| &parameter.ident) {
        bounds.push(parse_quote!(#parameter: 'static));
    }
    bounds.push(parse_quote!(#source: #core::__private::Same<Type = __Source>));
    bounds.push(parse_quote!(__Source: for<'__w> #core::system::SystemParam<Item<'__w> = #items>));
    let (parameters, _, bounds) = generics.split_for_impl();
    let (_, arguments, _) = own.split_for_impl();
    let item_arguments = with_lifetime(&arguments, own, "__w");
    let wrap = assemble(name, fields, |ty| is_param_set(ty).then(|| quote!(.__retype())));
    // An unmet bound on the impl would show only where the parameter is used, and not which field is at fault.
    let (own_parameters, _, own_bounds) = own.split_for_impl();
    let checks =
        fields.iter().filter(|_| own.type_params().next().is_none()).map(|field| &field.ty);
    Ok(quote! {
        #[automatically_derived]
        #[allow(private_bounds)]
        impl #parameters #core::ext::CustomParam for #name #arguments #bounds {
            type Source = __Source;
            type Item<'__w> = #name #item_arguments;

            #[inline]
            fn wrap(__parts: #core::ext::ParamItem<'_, __Source>) -> Self::Item<'_> {
                #wrap
            }
        }

        const _: () = {
            fn __is_a_parameter<__P: #core::system::SystemParam>() {}

            fn __check #own_parameters () #own_bounds {
                #(__is_a_parameter::<#checks>();)*
            }
        };
    })
}
