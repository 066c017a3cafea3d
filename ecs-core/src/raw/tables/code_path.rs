//! Which build of the query loops this processor can run. Running one that it cannot is undefined behaviour.

use core::fmt;

/// Which build of the query loops a world runs. Both give the same results, but for NaN payloads.
/// With debug assertions on, either runs one plain loop, which compiles faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CodePath {
    /// Compiled for the build's target.
    Portable,
    /// Compiled with AVX2, BMI1, BMI2 and POPCNT.
    Avx2,
}

impl CodePath {
    /// The fastest path that this processor can run.
    pub(crate) fn detect() -> Self {
        #[cfg(all(target_arch = "x86_64", feature = "std"))]
        let tuned = std::is_x86_feature_detected!("avx2")
            && std::is_x86_feature_detected!("bmi1")
            && std::is_x86_feature_detected!("bmi2")
            && std::is_x86_feature_detected!("popcnt");
        #[cfg(not(all(target_arch = "x86_64", feature = "std")))]
        let tuned = cfg!(all(
            target_arch = "x86_64",
            target_feature = "avx2",
            target_feature = "bmi1",
            target_feature = "bmi2",
            target_feature = "popcnt",
        ));
        if tuned { Self::Avx2 } else { Self::Portable }
    }
}

impl fmt::Display for CodePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Portable => "portable",
            Self::Avx2 => "AVX2",
        })
    }
}
