//! Instantiation where there is no JavaScript, by functions that the engine's module imports.
//!
//! `docs/hosts.md` states their contract for whoever supplies them.
//!
//! # Soundness
//!
//! By that contract the host reads and writes only within the slices that it is given, and fills only
//! the named slot of the function table. A slot belongs to one piece of code from `add_slot` or its last
//! `clear`, and is cleared only as that code is dropped, when nothing can call it.
#![allow(unsafe_code)]

use super::Host;
use super::emit::Module;
use crate::backend::BackendError;

const INSTALLED: u32 = 0;
const REFUSED: u32 = 1;

const MAX_REASON_BYTES: usize = 512;

#[link(wasm_import_module = "trufa:code")]
unsafe extern "C" {
    /// Gives -1 if the table cannot grow.
    safe fn add_slot() -> i32;

    /// Any status but `INSTALLED` comes with a reason, which is cut to fit.
    fn install(
        slot: u32,
        module: *const u8,
        module_length: usize,
        imports: *const usize,
        import_count: usize,
        reason: *mut u8,
        reason_capacity: usize,
    ) -> u32;

    fn clear(slot: u32);

    /// Gives 0 while the host is still working on the module.
    #[cfg(feature = "wasm-extended")]
    fn prepare(slot: u32, module: *const u8, module_length: usize) -> u32;
}

pub(super) struct ImportedHost;

impl Host for ImportedHost {
    /// Only the other side knows what a module costs, so the cap is there.
    const MAX_LIVE_MODULES: usize = usize::MAX;

    fn shares_table(&self) -> bool {
        cfg!(feature = "wasm-extended")
    }

    fn add_slot(&mut self) -> Result<u32, BackendError> {
        u32::try_from(add_slot()).map_err(|_| BackendError::Refused("the function table is full".to_owned()))
    }

    #[cfg(feature = "wasm-extended")]
    fn prepare(&mut self, Module { bytes, .. }: &Module, slot: u32) -> bool {
        // SAFETY: the pointer comes with its slice's length.
        unsafe { prepare(slot, bytes.as_ptr(), bytes.len()) != 0 }
    }

    fn install(&mut self, Module { bytes, imports, .. }: &Module, slot: u32) -> Result<(), BackendError> {
        let mut buffer = [0; MAX_REASON_BYTES];
        let (reason, capacity) = (buffer.as_mut_ptr(), buffer.len());
        // SAFETY: each pointer comes with its slice's length, and the slot is empty.
        let status = unsafe {
            install(slot, bytes.as_ptr(), bytes.len(), imports.as_ptr(), imports.len(), reason, capacity)
        };
        let reason = || String::from_utf8_lossy(&buffer).trim_end_matches('\0').to_owned();
        match status {
            INSTALLED => Ok(()),
            REFUSED => Err(BackendError::Refused(reason())),
            _ => Err(BackendError::Internal(reason())),
        }
    }

    fn clear(&mut self, slot: u32) {
        // SAFETY: the slot held compiled code that has been dropped, so nothing will call it.
        unsafe { clear(slot) }
    }
}
