//! A pool that lists on several threads, in or out of a world, can share.

use alloc::sync::Arc;
use core::any::Any;

use super::Pool;

#[cfg(feature = "std")]
type Lock<T> = std::sync::Mutex<T>;
#[cfg(not(feature = "std"))]
type Lock<T> = spin::mutex::SpinMutex<T>;

pub(super) struct SharedPool<T>(Lock<Pool<T>>);

impl<T> SharedPool<T> {
    /// `work` must not run user code, which could come back to this lock.
    pub(super) fn with(&self, work: impl FnOnce(&mut Pool<T>)) {
        #[cfg(feature = "std")]
        let mut pool = self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        #[cfg(not(feature = "std"))]
        let mut pool = self.0.lock();
        work(&mut pool);
    }
}

trait AnyPool: Any + Send + Sync {
    fn shrink_to_fit(&self);
}

impl<T: Send + 'static> AnyPool for SharedPool<T> {
    fn shrink_to_fit(&self) {
        self.with(Pool::shrink_to_fit);
    }
}

/// A column's share of the pool that its lists use.
#[derive(Default)]
pub struct PoolSlot(Option<Arc<dyn AnyPool>>);

impl PoolSlot {
    pub(super) fn share<T: Send + 'static>(&mut self) -> Option<Arc<SharedPool<T>>> {
        let new = || Arc::new(SharedPool::<T>(Lock::new(Pool::default()))) as _;
        let pool: Arc<dyn Any + Send + Sync> = self.0.get_or_insert_with(new).clone();
        pool.downcast().ok()
    }

    pub(crate) fn shrink_to_fit(&self) {
        if let Some(pool) = &self.0 {
            pool.shrink_to_fit();
        }
    }
}
