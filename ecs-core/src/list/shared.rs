//! A pool that lists on several threads, in or out of a world, can share.

use alloc::sync::Arc;
use core::any::Any;

use super::Pool;
use crate::support::Lock;

pub(crate) type SharedPool<T> = Lock<Pool<T>>;

trait AnyPool: Any + Send + Sync {
    fn shrink_to_fit(&self);
}

impl<T: Send + 'static> AnyPool for SharedPool<T> {
    fn shrink_to_fit(&self) {
        self.with(Pool::shrink_to_fit);
    }
}

/// A column's handle to the pool that its lists use.
#[derive(Default)]
pub struct PoolSlot(Option<Arc<dyn AnyPool>>);

impl PoolSlot {
    pub(crate) fn share<T: Send + 'static>(&mut self) -> Option<Arc<SharedPool<T>>> {
        let new = || Arc::new(SharedPool::<T>::default()) as _;
        let pool: Arc<dyn Any + Send + Sync> = self.0.get_or_insert_with(new).clone();
        pool.downcast().ok()
    }

    pub(crate) fn shrink_to_fit(&self) {
        if let Some(pool) = &self.0 {
            pool.shrink_to_fit();
        }
    }
}
