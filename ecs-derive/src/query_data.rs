//! `#[derive(QueryData)]`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Field, Fields, Generics, Path, Result, parse_quote};

use crate::attributes::{core_path, named, only_on_type, parse_options};
use crate::entities::mentions;
use crate::fields::{self, as_tuple, assemble, with_lifetime, without_lifetimes};

/// The struct `name`, which has each field's `Item` or `Ref`, as `kind` says.
fn item_struct(
    (input, fields, core): (&DeriveInput, &Fields, &Path),
    (name, kind): (&Ident, &Ident),
    generics: &Generics,
) -> TokenStream {
    let declared = fields.iter().map(|Field { attrs, vis, ident, colon_token, ty, .. }| {
        let (docs, span) = (named(attrs, "doc"), ty.span());
        let ty = with_lifetime(ty, &input.generics, "static");
        let item = quote_spanned!(span=> <#ty as #core::query::QueryData>::#kind<'w>);
        quote!(#(#docs)* #vis #ident #colon_token #item)
    });
    let (visibility, (parameters, _, bounds)) = (&input.vis, generics.split_for_impl());
    let body = match fields {
        Fields::Named(_) => quote!(#bounds { #(#declared),* }),
        _ => quote!((#(#declared),*) #bounds;),
    };
    let doc = format!("What one entity yields for [`{}`].", input.ident);
    quote! {
        #[doc = #doc]
        #[allow(dead_code, clippy::multiple_bound_locations)]
        #visibility struct #name #parameters #body
    }
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    only_on_type(input, "query_data")?;
    let fields = fields::of(input, "query data")?;
    if fields.is_empty() {
        return Err(Error::new_spanned(
            &input.ident,
            "query data needs a field; for none, use `()`",
        ));
    }
    let mut is_mutable = fields.iter().any(|field| mentions(field.ty.to_token_stream(), "mut"));
    let mut derives = TokenStream::new();
    let core = parse_options(input, "query_data", &["mutable", "derive"], |key, meta| {
        if key == "mutable" {
            is_mutable = true;
        } else {
            let traits;
            syn::parenthesized!(traits in meta.input);
            derives = traits.parse()?;
        }
        Ok(())
    })?;
    let core = core.unwrap_or_else(core_path);

    let (name, own) = (&input.ident, &input.generics);
    let item = format_ident!("{name}Item");
    let read_only = if is_mutable { format_ident!("{name}ReadOnlyItem") } else { item.clone() };
    let plain = without_lifetimes(own);
    let mut borrowing = plain.clone();
    borrowing.params.insert(0, parse_quote!('w));
    let forms = [(&read_only, format_ident!("Ref")), (&item, format_ident!("Item"))];
    let structs = forms[..1 + usize::from(is_mutable)]
        .iter()
        .map(|(name, kind)| item_struct((input, fields, &core), (name, kind), &borrowing));
    let [make_item, make_read_only] =
        [&item, &read_only].map(|name| assemble(name, fields, |_| None));
    let item_arguments = with_lifetime(borrowing.split_for_impl().1, &borrowing, "__a");

    let mut all = plain.clone();
    all.params = own.params.clone();
    all.type_params_mut().for_each(|parameter| parameter.default = None);
    all.const_params_mut().for_each(|parameter| parameter.default = None);
    let (parameters, arguments) = (all.params.iter(), own.split_for_impl().1);
    let (plain_parameters, plain_arguments, bounds) = plain.split_for_impl();
    let bounds = bounds.iter().flat_map(|clause| &clause.predicates);
    let (parts, members) = (as_tuple(fields, own, "static"), fields.members());
    let parts_that_read = fields.iter().filter(|_| !is_mutable).map(|Field { ty, .. }| {
        let part = with_lifetime(ty, own, "static");
        quote_spanned!(ty.span()=> #core::__private::assert_reads::<#part>();)
    });
    Ok(quote! {
        #(#[derive(#derives)] #structs)*

        #core::__private::named_data! {
            unsafe impl [#(#parameters,)*] #name #arguments where [#(#bounds,)*];
            without_lifetimes [#plain_parameters] [#plain_arguments];
            parts #parts;
            item #item #item_arguments = |__parts| { #make_item };
            read_only #read_only #item_arguments = |__parts| { #make_read_only };
            check |__this| {
                // No value of the struct is ever made, so its fields would count as dead code.
                #(_ = &__this.#members;)*
                #(#parts_that_read)*
            };
        }
    })
}
