//! Helpers that the test suites share.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Runs `test` on `cases` values drawn with a fixed `seed`, and panics with a shrunk failure.
pub fn check<S: Strategy>(seed: u64, cases: u32, strategy: &S, test: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(strategy, |value| {
        test(value);
        Ok(())
    });
    if let Err(failure) = result {
        panic!("{failure}");
    }
}

/// Runs `work`, which must panic, and returns the message.
#[track_caller]
pub fn panic_message<R>(work: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(work)) else {
        panic!("expected a panic");
    };
    let text = payload.downcast_ref::<&str>().map(ToString::to_string);
    text.or_else(|| payload.downcast_ref().cloned()).unwrap_or_default()
}

/// Runs `work` on a 256 KiB stack.
pub fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(256 * 1024).spawn(work).unwrap();
    thread.join().unwrap_or_else(|panic| resume_unwind(panic));
}

#[derive(Debug, Default)]
struct Book {
    next_id: u64,
    live: BTreeSet<u64>,
    dropped_twice: bool,
}

/// Counts the [`Counted`] values that it has made and that are not yet dropped.
#[derive(Clone, Debug, Default)]
pub struct Ledger(Arc<Mutex<Book>>);

impl Ledger {
    /// A new value.
    pub fn value(&self, value: u32) -> Counted {
        let mut book = self.0.lock().unwrap();
        let id = book.next_id;
        book.next_id += 1;
        book.live.insert(id);
        Counted { value, id, ledger: self.clone(), armed: false }
    }

    /// A new value that panics with "armed" when it is dropped or cloned.
    pub fn armed(&self) -> Counted {
        let mut value = self.value(0);
        value.armed = true;
        value
    }

    /// How many values are live. Panics if any was dropped twice.
    #[track_caller]
    pub fn live(&self) -> usize {
        let book = self.0.lock().unwrap();
        assert!(!book.dropped_twice, "a value was dropped twice");
        book.live.len()
    }
}

/// A number whose drop is recorded.
#[derive(Debug)]
pub struct Counted {
    /// The number.
    pub value: u32,
    id: u64,
    ledger: Ledger,
    armed: bool,
}

impl Default for Counted {
    fn default() -> Self {
        Ledger::default().value(0)
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        assert!(!self.armed, "armed");
        self.ledger.value(self.value)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        let mut book = self.ledger.0.lock().unwrap();
        book.dropped_twice |= !book.live.remove(&self.id);
        drop(book);
        assert!(!self.armed || std::thread::panicking(), "armed");
    }
}
