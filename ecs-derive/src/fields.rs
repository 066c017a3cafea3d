//! A struct whose fields stand for a tuple, as those of a system parameter and of query data do.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DeriveInput, Error, Fields, GenericParam, Generics, Result, Type, parse_quote};

use crate::tuples::nest;

/// The fields of a struct. `what` is what only a struct can be.
pub(crate) fn of<'a>(input: &'a DeriveInput, what: &str) -> Result<&'a Fields> {
    match &input.data {
        Data::Struct(data) => Ok(&data.fields),
        _ => Err(Error::new_spanned(&input.ident, format!("only a struct can be {what}"))),
    }
}

/// `tokens`, with `'lifetime` in place of each lifetime that `generics` declares.
pub(crate) fn with_lifetime(
    tokens: impl ToTokens,
    generics: &Generics,
    lifetime: &str,
) -> TokenStream {
    let mut after_apostrophe = false;
    let replace = |token: TokenTree| {
        let is_apostrophe = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '\'');
        let is_lifetime = std::mem::replace(&mut after_apostrophe, is_apostrophe);
        match token {
            TokenTree::Ident(name)
                if is_lifetime && generics.lifetimes().any(|own| own.lifetime.ident == name) =>
            {
                format_ident!("{lifetime}").into()
            }
            TokenTree::Group(old) => {
                let mut new =
                    Group::new(old.delimiter(), with_lifetime(old.stream(), generics, lifetime));
                new.set_span(old.span());
                new.into()
            }
            token => token,
        }
    };
    tokens.into_token_stream().into_iter().map(replace).collect()
}

/// The fields' types as nested tuples, with `'lifetime` in place of the struct's own.
pub(crate) fn as_tuple(fields: &Fields, generics: &Generics, lifetime: &str) -> TokenStream {
    nest(&Vec::from_iter(fields.iter().map(|field| with_lifetime(&field.ty, generics, lifetime))))
}

/// Code that takes apart the nested tuples in `__parts`, and makes the struct `name` of them. `suffix` gives
/// any code to put after the part for a field of some type.
pub(crate) fn assemble(
    name: &Ident,
    fields: &Fields,
    suffix: impl Fn(&Type) -> Option<TokenStream>,
) -> TokenStream {
    let suffixes = fields.iter().map(|field| suffix(&field.ty));
    let parts: Vec<_> =
        (0..fields.len()).map(|at| format_ident!("__part{at}").into_token_stream()).collect();
    let (pattern, members) = (nest(&parts), fields.members());
    quote! {
        let #pattern = __parts;
        #name { #(#members: #parts #suffixes),* }
    }
}

/// `generics` without its lifetimes, and with each type parameter `'static`.
pub(crate) fn without_lifetimes(generics: &Generics) -> Generics {
    let is_kept = |parameter: &&GenericParam| !matches!(parameter, GenericParam::Lifetime(_));
    let kept =
        generics.params.iter().filter(is_kept).map(|kept| with_lifetime(kept, generics, "static"));
    let mut result: Generics = parse_quote!(<#(#kept),*>);
    let bounds = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let bounds = bounds.map(|bound| with_lifetime(bound, generics, "static"));
    let types = generics.type_params().map(|parameter| &parameter.ident);
    result.where_clause = Some(parse_quote!(where #(#bounds,)* #(#types: 'static,)*));
    result
}
