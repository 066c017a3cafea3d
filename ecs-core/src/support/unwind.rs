//! Finishing work that a panic in user code interrupts.

/// Runs `work`, and runs `recover` only if `work` panics.
#[inline(always)]
pub(crate) fn on_unwind<T: ?Sized, R>(
    subject: &mut T,
    work: impl FnOnce(&mut T) -> R,
    recover: impl FnOnce(&mut T),
) -> R {
    struct Guard<'a, T: ?Sized, F: FnOnce(&mut T)>(&'a mut T, Option<F>);

    impl<T: ?Sized, F: FnOnce(&mut T)> Drop for Guard<'_, T, F> {
        #[inline(always)]
        fn drop(&mut self) {
            if let Some(recover) = self.1.take() {
                recover(self.0);
            }
        }
    }

    let mut guard = Guard(subject, Some(recover));
    let result = work(guard.0);
    guard.1 = None;
    result
}

/// Runs `work`, and once more if it panics, so `work` must skip what it has already done.
/// A second panic aborts, as it does while a `Vec` drops.
#[inline(always)]
pub(crate) fn run_to_end<T: ?Sized>(subject: &mut T, work: impl Fn(&mut T)) {
    on_unwind(subject, &work, &work);
}
