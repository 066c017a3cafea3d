//! Lists of any length as nested tuples.

use proc_macro2::TokenStream;
use quote::quote;

/// Nests `parts` into tuples of at most twelve, the most for which traits are implemented.
pub(crate) fn nest(parts: &[TokenStream]) -> TokenStream {
    if parts.len() <= 12 {
        return quote!((#(#parts,)*));
    }
    nest(&parts.chunks(12).map(nest).collect::<Vec<_>>())
}
