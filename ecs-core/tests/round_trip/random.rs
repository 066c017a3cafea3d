//! Random values of ordinary types, with the extremes that formats get wrong.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::time::Duration;

use fastrand::Rng;

pub(crate) trait Random {
    fn random(rng: &mut Rng) -> Self;
}

pub(crate) fn any<T: Random>(rng: &mut Rng) -> T {
    T::random(rng)
}

/// Implements `Random` by one of some expressions, in which `$any` makes whatever is needed.
macro_rules! random {
    ($({$($generics:tt)*})? $type:ty, |$rng:ident| $($choice:expr),+) => {
        impl<$($($generics)*)?> $crate::random::Random for $type {
            #[allow(unused_variables)]
            fn random(rng: &mut fastrand::Rng) -> Self {
                let choices: &[fn(&mut fastrand::Rng) -> Self] = &[$(|$rng| $choice),+];
                choices[rng.usize(..choices.len())](rng)
            }
        }
    };
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        random!($type, |rng| rng.$type(..), rng.$type(0..3), $type::MIN, $type::MAX);
    )*};
}

integers!(u8 u16 u32 u64 u128 i8 i16 i32 i64 i128);
random!(f32, |rng| rng.f32(), -0.0, 3.0, 1e-40, f32::MAX, f32::NEG_INFINITY, f32::NAN);
random!(f64, |rng| rng.f64(), -0.0, 3.0, 5e-324, f64::MAX, f64::INFINITY, f64::NAN);
random!(bool, |rng| rng.bool());
random!((), |rng| ());
random!(
    char,
    |rng| rng.char(..),
    rng.choice("\r\n\t\0\\'\"(#/\u{feff}\u{2028}".chars().collect::<Vec<_>>()).unwrap()
);
random!(String, |rng| some::<char, _>(rng), "a\r\nb".into(), "*/ // \"#".into(), "12v1".into());
random!(Duration, |rng| Duration::new(any(rng), rng.u32(..1_000_000_000)));
random!(std::net::Ipv4Addr, |rng| rng.u32(..).into());
random!(uuid::Uuid, |rng| uuid::Uuid::from_u128(any(rng)));
random!(glam::IVec2, |rng| glam::IVec2::from_array(any(rng)));
random!(glam::Vec3, |rng| glam::Vec3::from_array(any(rng)));
random!(glam::Quat, |rng| glam::Quat::from_array(any(rng)));
random!(glam::Mat4, |rng| glam::Mat4::from_cols_array(&any(rng)));

fn some<T: Random, C: FromIterator<T>>(rng: &mut Rng) -> C {
    (0..rng.usize(..6)).map(|_| any::<T>(rng)).collect()
}

random!({T: Random} Option<T>, |rng| None, Some(any(rng)));
random!({T: Random} Box<T>, |rng| Box::new(any(rng)));
random!({T: Random} std::ops::Range<T>, |rng| any(rng)..any(rng));
random!({T: Random, E: Random} Result<T, E>, |rng| Ok(any(rng)), Err(any(rng)));
random!({A: Random, B: Random} (A, B), |rng| (any(rng), any(rng)));
random!({T: Random, const N: usize} [T; N], |rng| std::array::from_fn(|_| any(rng)));
random!({T: Random} Vec<T>, |rng| some::<T, _>(rng));
random!({T: Random} VecDeque<T>, |rng| some::<T, _>(rng));
random!({T: Random + Ord} BinaryHeap<T>, |rng| some::<T, _>(rng));
random!({T: Random + Ord} BTreeSet<T>, |rng| some::<T, _>(rng));
random!({T: Random + Hash + Eq} HashSet<T>, |rng| some::<T, _>(rng));
random!({K: Random + Ord, V: Random} BTreeMap<K, V>, |rng| some::<(K, V), _>(rng));
random!({K: Random + Hash + Eq, V: Random} HashMap<K, V>, |rng| some::<(K, V), _>(rng));
