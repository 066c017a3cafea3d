//! One value as postcard.

use alloc::vec::Vec;

use serde::Serialize;

use crate::save::error::{SaveError, SaveErrorKind, SaveResult};

/// Whether `value` as postcard is `bytes`. It stops at the first difference.
#[inline]
pub(crate) fn is_binary_of<T: Serialize + ?Sized>(bytes: &[u8], value: &T) -> bool {
    struct Compare<'a>(&'a [u8]);

    impl postcard::ser_flavors::Flavor for Compare<'_> {
        type Output = bool;

        #[inline]
        fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
            self.try_extend(&[byte])
        }

        #[inline]
        fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
            self.0 = self.0.strip_prefix(bytes).ok_or(postcard::Error::SerializeBufferFull)?;
            Ok(())
        }

        fn finalize(self) -> postcard::Result<bool> {
            Ok(self.0.is_empty())
        }
    }

    postcard::serialize_with_flavor(value, Compare(bytes)).unwrap_or(false)
}

/// Appends `value` as postcard.
#[inline]
pub(crate) fn append_binary<T: Serialize + ?Sized>(bytes: &mut Vec<u8>, value: &T) -> SaveResult {
    struct Append<'a>(&'a mut Vec<u8>);

    impl postcard::ser_flavors::Flavor for Append<'_> {
        type Output = ();

        #[inline]
        fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
            self.0.push(byte);
            Ok(())
        }

        #[inline(always)]
        fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
            // Most are numbers, for which a call to copy memory would cost more than the copy.
            match *bytes {
                [only] => self.0.push(only),
                [a, b] => self.0.extend([a, b]),
                [a, b, c] => self.0.extend([a, b, c]),
                _ => self.0.extend_from_slice(bytes),
            }
            Ok(())
        }

        fn finalize(self) -> postcard::Result<()> {
            Ok(())
        }
    }

    postcard::serialize_with_flavor(value, Append(bytes)).map_err(|error| {
        SaveError::new(
            SaveErrorKind::Unsaveable,
            format_args!("the binary form cannot hold it: {error}"),
        )
    })
}
