//! The bytes of the ready-made wire forms, as a hostile peer may send them.

#![no_main]

use std::fmt::Debug;

use ecs_net::forms::{Angle, Fixed, Rotation, WireForm};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check::<Fixed<-256, 256, 500, 3>, [f32; 3]>(input, |value| value.to_vec());
    check::<Fixed<0, 100, 1>, f32>(input, |&value| vec![value]);
    check::<Fixed<-3, 5, 7, 9>, [f32; 9]>(input, |value| value.to_vec());
    check::<Angle, f32>(input, |&value| vec![value]);
    check::<Rotation, [f32; 4]>(input, |value| value.to_vec());
});

fn check<W: WireForm<T>, T: PartialEq + Debug>(input: &[u8], numbers: fn(&T) -> Vec<f32>) {
    if let Ok((form, _)) = postcard::take_from_bytes::<W>(input) {
        let value = form.decode();
        assert!(numbers(&value).iter().all(|number| number.is_finite()), "{value:?}");
        let rounded = W::encode(&value).decode();
        assert_eq!(W::encode(&rounded).decode(), rounded);
    }
}
