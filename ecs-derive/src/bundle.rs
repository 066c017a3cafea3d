//! `#[derive(Bundle)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

use crate::attributes::{core_path, only_on_type, parse_options, thread_safe};
use crate::tuples::nest;

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    only_on_type(input, "bundle")?;
    let core = parse_options(input, "bundle", &[], |_, _| Ok(()))?.unwrap_or_else(core_path);
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "only a struct can be a bundle"));
    };
    let bundle = quote!(#core::__private::BundleParts<__S, ()>);
    let own = thread_safe(input);
    let (own_parameters, _, own_bounds) = own.split_for_impl();
    let mut generics = own.clone();
    generics.params.push(parse_quote!(__S: #core::Schema));
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    for field in &types {
        generics.make_where_clause().predicates.push(parse_quote!(#field: #core::Bundle<__S>));
    }
    let members: Vec<_> = data.fields.members().collect();
    let tuple = nest(&types.iter().map(|field| quote!(#field)).collect::<Vec<_>>());
    let values = nest(&members.iter().map(|member| quote!(self.#member)).collect::<Vec<_>>());
    let own_values = nest(&members.iter().map(|member| quote!(__this.#member)).collect::<Vec<_>>());
    let name = &input.ident;
    let (parameters, _, bounds) = generics.split_for_impl();
    let (_, arguments, _) = input.generics.split_for_impl();
    let part = quote!(#core::__private::BundleParts<__S, _>);
    Ok(quote! {
        #[automatically_derived]
        impl #own_parameters #core::__private::BundleForm for #name #arguments #own_bounds {
            type Form = ();
        }

        #[automatically_derived]
        unsafe impl #parameters #bundle for #name #arguments #bounds {
            const SHAPE: #core::__private::Shape = <#tuple as #bundle>::SHAPE;
            const OWNED: ::core::primitive::bool = <#tuple as #bundle>::OWNED;
            const __REQUIRES: ::core::primitive::bool = <#tuple as #bundle>::__REQUIRES;

            #[inline]
            fn find(&self, __index: ::core::primitive::usize) -> ::core::option::Option<&dyn ::core::any::Any> {
                ::core::option::Option::None #(.or_else(|| <#types as #part>::find(&self.#members, __index)))*
            }

            #[inline]
            fn check(
                &self,
                __entity: ::core::option::Option<#core::Entity>,
                __whole: #core::ext::BundleView<'_, __S>,
            ) -> ::core::result::Result<(), #core::WorldError> {
                #(<#types as #part>::check(&self.#members, __entity, __whole)?;)*
                ::core::result::Result::Ok(())
            }

            #[inline]
            fn write(self, __to: &mut #core::__private::BundleWriter<'_, __S>) {
                <#tuple as #bundle>::write(#values, __to);
            }

            #[inline]
            fn writer(__page: #core::__private::OpenPage<__S>) -> impl ::core::ops::Fn(Self, ::core::primitive::usize) {
                let __write = <#tuple as #bundle>::writer(__page);
                move |__this: Self, __slot| __write(#own_values, __slot)
            }

            #[inline]
            fn for_each_index(__visit: &mut impl ::core::ops::FnMut(::core::primitive::usize)) {
                <#tuple as #bundle>::for_each_index(__visit);
            }

            fn __box_parts(self, __take: &mut dyn ::core::ops::FnMut(#core::__private::BoxedPart<__S>)) {
                <#tuple as #bundle>::__box_parts(#values, __take);
            }

            #[inline]
            fn erase(__from: &mut #core::__private::BundleWriter<'_, __S>) -> ::core::primitive::bool {
                <#tuple as #bundle>::erase(__from)
            }
        }
    })
}
