//! Stopping an engine's calls from another thread.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Waker;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Lua;

/// Stops an engine's calls, from any thread. It never waits for the engine.
///
/// ```
/// use trufa::{ErrorKind, Lua};
///
/// let lua = Lua::new();
/// let interrupter = lua.interrupter();
/// let script = std::thread::spawn(move || lua.load("while true do end").exec());
/// while !script.is_finished() {
///     interrupter.interrupt();
///     std::thread::yield_now();
/// }
/// assert_eq!(script.join().unwrap().unwrap_err().kind(), ErrorKind::Interrupted);
/// ```
#[derive(Clone, Debug)]
pub struct Interrupter(Arc<Signal>);

#[derive(Debug, Default)]
pub struct Signal {
    count: AtomicU64,
    /// By the number of a run. Numbers are used again, which bounds the entries.
    waiting: Mutex<FxHashMap<u32, Waker>>,
}

/// Tells whether there has been an interruption since it was made.
#[derive(Clone)]
pub struct Watch(Arc<Signal>, u64);

impl Lua {
    /// The way to stop the calls that start from now on.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.shared.signal.get_or_init(Arc::default).clone())
    }
}

impl Interrupter {
    /// Stops the calls that have started and not ended, whether they are computing or awaiting. No
    /// `pcall`, handler or `__close` sees that. Later calls run as usual.
    pub fn interrupt(&self) {
        self.0.count.fetch_add(1, SeqCst);
        let waiting = std::mem::take(&mut *self.0.waiting.lock());
        waiting.into_values().for_each(Waker::wake);
    }
}

impl Signal {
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
