//! What an interrupter sends, and calls watch for.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Waker;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

#[derive(Debug, Default)]
pub struct Signal {
    count: AtomicU64,
    /// By the number of a run. Numbers are used again, which bounds the entries.
    waiting: Mutex<FxHashMap<u32, Waker>>,
}

/// Tells whether there has been an interruption since it was made.
#[derive(Clone)]
pub struct Watch(Arc<Signal>, u64);

impl Signal {
    pub fn fire(&self) {
        self.count.fetch_add(1, SeqCst);
        let waiting = std::mem::take(&mut *self.waiting.lock());
        waiting.into_values().for_each(Waker::wake);
    }

    pub fn watch(self: &Arc<Self>) -> Watch {
        Watch(self.clone(), self.count.load(SeqCst))
    }
}

impl Watch {
    pub fn has_fired(&self) -> bool {
        self.0.count.load(SeqCst) != self.1
    }

    pub fn into_test(self) -> Box<dyn Fn() -> bool + Send> {
        Box::new(move || self.has_fired())
    }

    pub fn wake_later(&self, run: u32, waker: &Waker) {
        self.0.waiting.lock().insert(run, waker.clone());
    }
}
