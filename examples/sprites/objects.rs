//! The same simulation as boxed objects with a virtual `update`, for comparison.

use crate::simulation::{Graphic, RigidBody, Transform, advance, sprites};

pub(crate) trait GameObject {
    fn update(&mut self, delta: f32);
    fn position(&self) -> [f32; 2];
}

struct Sprite {
    transform: Transform,
    body: RigidBody,
    _graphic: Graphic,
}

impl GameObject for Sprite {
    fn update(&mut self, delta: f32) {
        advance(&mut self.transform, &mut self.body, delta);
    }

    fn position(&self) -> [f32; 2] {
        self.transform.position
    }
}

pub(crate) fn spawn(count: u32) -> Vec<Box<dyn GameObject>> {
    let boxed = |(transform, body, _graphic)| Box::new(Sprite { transform, body, _graphic }) as _;
    sprites(count).map(boxed).collect()
}
