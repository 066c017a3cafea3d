//! Structs as query data.
//!
//! One blanket impl cannot serve them, since it would overlap that for `&T`. So the derive calls the macro
//! below, which passes every method on to the tuple of the struct's fields.

/// Fails to compile for a field that writes, in a struct that is not known to.
pub fn assert_reads<D: ReadsAsDeclared>() {}

#[diagnostic::on_unimplemented(
    message = "the field of type `{Self}` may write, but its struct is taken to only read",
    note = "add `#[query_data(mutable)]` to the struct"
)]
pub trait ReadsAsDeclared {}

#[diagnostic::do_not_recommend]
impl<D: super::ReadOnlyData> ReadsAsDeclared for D {}

/// The impls of `#[derive(QueryData)]`, which alone may call it.
///
/// # Safety
///
/// `item` and `read_only` must borrow for `'__a`, as the tuple's items do.
#[doc(hidden)]
#[macro_export]
macro_rules! __named_data {
    (
        unsafe impl [$($parameters:tt)*] $name:ty where [$($bounds:tt)*];
        without_lifetimes [$($plain:tt)*] [$($arguments:tt)*];
        parts $parts:ty;
        item $item:ty = |$items:ident| $make_item:block;
        read_only $read_only:ty = |$refs:ident| $make_read_only:block;
        check |$this:ident| $check:block;
    ) => {
        #[allow(private_bounds, unreachable_pub, unnameable_types, missing_debug_implementations)]
        #[allow(type_alias_bounds, clippy::multiple_bound_locations)]
        const _: () = {
            // The fields' types are named in this block, so it imports nothing that could hide one of them.
            use $crate::__private as __ecs;

            // The fields' types are written once, here. Inside an impl, a generic parameter such as `__S` could give
            // one of them another meaning, so that the struct would declare one access and make another.
            type __Parts $($plain)* where $($bounds)* = $parts;

            // These keep the fields' types, which may be private, out of the public impls.
            pub struct __State $($plain)* (<__Parts $($arguments)* as __ecs::Term>::State) where $($bounds)*;
            pub struct __Page $($plain)* (<__Parts $($arguments)* as $crate::query::QueryData>::Page) where $($bounds)*;

            impl $($plain)* ::core::clone::Clone for __State $($arguments)* where $($bounds)* {
                #[inline(always)]
                fn clone(&self) -> Self {
                    Self(::core::clone::Clone::clone(&self.0))
                }
            }

            impl $($plain)* ::core::marker::Copy for __Page $($arguments)* where $($bounds)* {}

            impl $($plain)* ::core::clone::Clone for __Page $($arguments)* where $($bounds)* {
                #[inline(always)]
                fn clone(&self) -> Self {
                    *self
                }
            }

            #[allow(dead_code)]
            fn __check<$($parameters)*>($this: &$name) where $($bounds)* $check

            impl<$($parameters)*> __ecs::Term for $name where $($bounds)* {
                type State = __State $($arguments)*;
                const EXACT: bool = <__Parts $($arguments)* as __ecs::Term>::EXACT;
                const NEEDS_COMPONENT: bool = <__Parts $($arguments)* as __ecs::Term>::NEEDS_COMPONENT;

                #[inline(always)]
                fn summary(state: &Self::State, span: __ecs::Span) -> u64 {
                    <__Parts $($arguments)* as __ecs::Term>::summary(&state.0, span)
                }

                #[inline(always)]
                fn presence(state: &Self::State, page: usize) -> u64 {
                    <__Parts $($arguments)* as __ecs::Term>::presence(&state.0, page)
                }

                #[inline(always)]
                fn refine<'__p>(state: &Self::State, found: __ecs::Candidates<'__p>) -> __ecs::Candidates<'__p> {
                    <__Parts $($arguments)* as __ecs::Term>::refine(&state.0, found)
                }

                #[inline(always)]
                fn reveal(state: &Self::State, found: __ecs::Candidates<'_>) -> __ecs::Revealed {
                    <__Parts $($arguments)* as __ecs::Term>::reveal(&state.0, found)
                }
            }

            // SAFETY: it is the tuple's shape and state.
            unsafe impl<$($parameters)* __S: $crate::Schema> $crate::query::InWorld<__S> for $name
            where
                __Parts $($arguments)*: $crate::query::InWorld<__S>,
                $($bounds)*
            {
                const SHAPE: __ecs::Shape = <__Parts $($arguments)* as $crate::query::InWorld<__S>>::SHAPE;

                #[inline(always)]
                fn bind(to: &mut __ecs::Binding<'_, __S>) -> Self::State {
                    __State(<__Parts $($arguments)* as $crate::query::InWorld<__S>>::bind(to))
                }
            }

            impl<$($parameters)*> $crate::query::QueryData for $name where $($bounds)* {
                type Item<'__a> = $item;
                type Ref<'__a> = $read_only;
                type Page = __Page $($arguments)*;
                const IS_PAGE_CHEAP: bool = <__Parts $($arguments)* as $crate::query::QueryData>::IS_PAGE_CHEAP;
                const HAS_PACKED: bool = <__Parts $($arguments)* as $crate::query::QueryData>::HAS_PACKED;

                #[inline(always)]
                fn breaks(page: Self::Page) -> u64 {
                    <__Parts $($arguments)* as $crate::query::QueryData>::breaks(page.0)
                }

                #[inline(always)]
                unsafe fn in_run<const __N: usize, const __WRITING: bool, __R>(
                    page: Self::Page,
                    start: usize,
                    visit: impl ::core::ops::FnOnce(Self::Page) -> __R,
                ) -> __R {
                    // SAFETY: passed on to the caller.
                    unsafe {
                        <__Parts $($arguments)* as $crate::query::QueryData>::in_run::<__N, __WRITING, __R>(
                            page.0,
                            start,
                            #[inline(always)]
                            move |page| visit(__Page(page)),
                        )
                    }
                }

                #[inline(always)]
                unsafe fn member<'__a>(state: &Self::State, position: usize, index: u32) -> Self::Item<'__a> {
                    // SAFETY: passed on to the caller.
                    let $items = unsafe { <__Parts $($arguments)* as $crate::query::QueryData>::member(&state.0, position, index) };
                    $make_item
                }

                #[inline(always)]
                unsafe fn page(state: &Self::State, page: usize, slots: u64, writing: bool) -> Self::Page {
                    // SAFETY: passed on to the caller.
                    __Page(unsafe { <__Parts $($arguments)* as $crate::query::QueryData>::page(&state.0, page, slots, writing) })
                }

                #[inline(always)]
                unsafe fn item<'__a>(state: &Self::State, page: &Self::Page, slot: usize) -> Self::Item<'__a> {
                    // SAFETY: passed on to the caller.
                    let $items = unsafe { <__Parts $($arguments)* as $crate::query::QueryData>::item(&state.0, &page.0, slot) };
                    $make_item
                }

                #[inline(always)]
                unsafe fn item_ref<'__a>(state: &Self::State, page: &Self::Page, slot: usize) -> Self::Ref<'__a> {
                    // SAFETY: passed on to the caller.
                    let $refs = unsafe { <__Parts $($arguments)* as $crate::query::QueryData>::item_ref(&state.0, &page.0, slot) };
                    $make_read_only
                }
            }

            // SAFETY: the tuple only reads. `for` puts the check off until the impl is used.
            unsafe impl<$($parameters)*> __ecs::OnlyReads for $name
            where
                for<'__a> __Parts $($arguments)*: $crate::query::ReadOnlyData,
                $($bounds)*
            {
            }
        };
    };
}
