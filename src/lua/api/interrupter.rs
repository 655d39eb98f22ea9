//! Stopping an engine's calls from another thread.

use std::sync::Arc;

use super::Lua;
use super::signal::Signal;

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
        self.0.fire();
    }
}
