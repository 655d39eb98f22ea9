//! WebAssembly: each graph becomes a fresh module on the engine's own memory.
//!
//! [`emit`] makes the module's bytes and knows nothing of where they will run. A [`Host`]
//! instantiates them and puts their function in the engine's table, where Rust can call it.

mod emit;
#[cfg(all(target_arch = "wasm32", not(feature = "js")))]
mod imported;
#[cfg(all(target_arch = "wasm32", feature = "js"))]
mod js;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Backend, BackendError, Compiled, Executable};
use crate::base::steps::{self, Steps};
use crate::ir::{Graph, Val};
use emit::Module;

#[cfg(target_arch = "wasm32")]
pub(super) fn create() -> Result<Box<dyn Backend>, BackendError> {
    let host = cfg_select! {
        feature = "js" => { js::JsHost::new() }
        _ => { imported::ImportedHost }
    };
    Ok(Box::new(Wasm::new(host)))
}

/// What only the program running the engine can do. A slot is an index into the engine's table.
trait Host: Send + 'static {
    /// How many modules may be installed at once.
    const MAX_LIVE_MODULES: usize;

    /// Whether modules may import the engine's table, to call one another without a trampoline.
    fn shares_table(&self) -> bool;

    /// Grows the table by one empty slot.
    fn add_slot(&mut self) -> Result<u32, BackendError>;

    /// Starts or goes on with any work on the module that can be done beside the program. Says whether none is left.
    fn prepare(&mut self, _module: &Module, _slot: u32) -> bool {
        true
    }

    /// Instantiates the module and stores its function in an empty slot.
    fn install(&mut self, module: &Module, slot: u32) -> Result<(), BackendError>;

    /// Empties a slot, so that its module can be collected.
    fn clear(&mut self, slot: u32);
}

/// The slots that one back end has added. Its code shares them, as either may be dropped first.
struct Slots<H> {
    host: H,
    free: Vec<u32>,
    live: usize,
}

impl<H: Host> Slots<H> {
    fn take(&mut self) -> Result<u32, BackendError> {
        let slot = match self.free.pop() {
            Some(slot) => slot,
            None => self.host.add_slot()?,
        };
        self.live += 1;
        Ok(slot)
    }

    fn release(&mut self, slot: u32) {
        self.host.clear(slot);
        self.free.push(slot);
        self.live -= 1;
    }
}

fn lock<H>(slots: &Mutex<Slots<H>>) -> MutexGuard<'_, Slots<H>> {
    slots.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Wasm<H> {
    slots: Arc<Mutex<Slots<H>>>,
    keep_listings: bool,
}

impl<H: Host> Wasm<H> {
    fn new(host: H) -> Self {
        Wasm { slots: Arc::new(Mutex::new(Slots { host, free: Vec::new(), live: 0 })), keep_listings: false }
    }
}

impl<H: Host> Backend for Wasm<H> {
    fn compile(&mut self, graph: &Graph) -> Compiled {
        let mut code = steps::finish(self.compile_in_steps(graph))?;
        code.load()?;
        Ok(code)
    }

    fn compile_in_steps<'a>(&'a mut self, graph: &'a Graph) -> Steps<'a, Compiled> {
        Box::pin(async {
            if lock(&self.slots).live >= H::MAX_LIVE_MODULES {
                return Err(BackendError::Refused(format!("{} modules are live", H::MAX_LIVE_MODULES)));
            }
            let shares_table = lock(&self.slots).host.shares_table();
            let trampoline = (!shares_table).then_some(call_entry as *const () as usize);
            let module = emit::emit(graph, trampoline, self.keep_listings).await?;
            let slot = lock(&self.slots).take()?;
            let code = Code { slots: Arc::clone(&self.slots), slot, size: module.bytes.len(), module };
            Ok(Box::new(code) as Box<dyn Executable>)
        })
    }

    fn keep_listings(&mut self, keep: bool) {
        self.keep_listings = keep;
    }
}

type Entry = unsafe extern "C" fn(vm: *mut u8, frame: u32, argc: u32) -> i32;

/// Does `CallEntry` for modules that cannot import the table.
#[allow(unsafe_code)]
unsafe extern "C" fn call_entry(entry: Entry, vm: *mut u8, frame: u32, argc: u32) -> i32 {
    // SAFETY: only compiled code calls this, with the operands of a `CallEntry`.
    unsafe { entry(vm, frame, argc) }
}

struct Code<H: Host> {
    slots: Arc<Mutex<Slots<H>>>,
    slot: u32,
    size: usize,
    /// Without its bytes, once it is loaded.
    module: Module,
}

impl<H: Host> Drop for Code<H> {
    fn drop(&mut self) {
        lock(&self.slots).release(self.slot);
    }
}

impl<H: Host> Executable for Code<H> {
    fn prepare(&mut self) -> bool {
        lock(&self.slots).host.prepare(&self.module, self.slot)
    }

    fn load(&mut self) -> Result<(), BackendError> {
        lock(&self.slots).host.install(&self.module, self.slot)?;
        self.module.bytes = Vec::new();
        Ok(())
    }

    fn entry(&self) -> usize {
        self.slot as usize
    }

    fn size(&self) -> usize {
        self.size
    }

    fn frame_bytes(&self) -> usize {
        self.module.frame_bytes
    }

    fn listing(&self) -> Option<&str> {
        self.module.listing.as_deref()
    }

    fn listing_origins(&self) -> &[(u32, Option<Val>)] {
        &self.module.origins
    }
}
