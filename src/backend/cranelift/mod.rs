//! Machine code, through Cranelift.
//!
//! Cranelift can free only whole modules, so each compilation gets a module of its own.
//!
//! # Soundness
//!
//! Freeing a module's memory is safe once none of its code can run. Its one entry is given out only
//! through the `Executable` that owns the module, and the engine drops that only after a full collection
//! has found no activation of it.
#![allow(unsafe_code)]

mod translate;

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError, default_libcall_names};

use super::{Backend, BackendError, Executable};
use crate::ir::Graph;

const SETTINGS: &[(&str, &str)] = &[
    ("opt_level", "speed"),
    ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
    // Nothing unwinds through compiled code.
    ("unwind_info", "false"),
    // A frame larger than a page must not step over the stack's guard.
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
];

/// The return address and the saved frame pointer, which Cranelift's frame size leaves out.
const FRAME_LINK_BYTES: usize = 16;

pub(super) fn create() -> Result<Box<dyn Backend>, BackendError> {
    let mut flags = settings::builder();
    for (name, value) in SETTINGS {
        flags.set(name, value).map_err(|error| BackendError::Internal(error.to_string()))?;
    }
    let isa = cranelift_native::builder()
        .map_err(|reason| BackendError::Refused(reason.to_owned()))?
        .finish(settings::Flags::new(flags))
        .map_err(|error| BackendError::Refused(error.to_string()))?;
    Ok(Box::new(Cranelift { isa, context: Context::new(), keep_listings: false }))
}

struct Cranelift {
    isa: OwnedTargetIsa,
    /// Kept for its allocations.
    context: Context,
    keep_listings: bool,
}

impl Backend for Cranelift {
    fn compile(&mut self, graph: &Graph) -> Result<Box<dyn Executable>, BackendError> {
        let mut builder = JITBuilder::with_isa(self.isa.clone(), default_libcall_names());
        builder.symbol_lookup_fn(Box::new(rounding_function));
        let mut memory = Memory(None);
        let module = memory.0.insert(JITModule::new(builder));

        let context = &mut self.context;
        context.clear();
        context.set_disasm(self.keep_listings);
        context.func.signature = translate::entry_signature(&*self.isa);
        let id = module.declare_anonymous_function(&context.func.signature)?;
        let itself = module.declare_func_in_func(id, &mut context.func);
        translate::translate(graph, &*self.isa, itself, &mut context.func)?;
        module.define_function(id, context)?;
        module.finalize_definitions()?;

        let missing = || BackendError::Internal("Cranelift did not describe its code".to_owned());
        let compiled = context.take_compiled_code().ok_or_else(missing)?;
        let frame = compiled.buffer.frame_layout().ok_or_else(missing)?;
        Ok(Box::new(Code {
            entry: module.get_finalized_function(id) as usize,
            size: compiled.code_buffer().len(),
            frame_bytes: frame.frame_to_fp_offset as usize + FRAME_LINK_BYTES,
            listing: compiled.vcode,
            _memory: memory,
        }))
    }

    fn keep_listings(&mut self, keep: bool) {
        self.keep_listings = keep;
    }
}

/// Without SSE 4.1, Cranelift rounds by calling these, and would panic if the process lacked them.
fn rounding_function(name: &str) -> Option<*const u8> {
    extern "C" fn floor(x: f64) -> f64 {
        x.floor()
    }
    extern "C" fn ceil(x: f64) -> f64 {
        x.ceil()
    }
    match name {
        "floor" => Some(floor as *const u8),
        "ceil" => Some(ceil as *const u8),
        _ => None,
    }
}

impl From<ModuleError> for BackendError {
    fn from(error: ModuleError) -> Self {
        match error {
            ModuleError::Allocation { .. }
            | ModuleError::Backend(_)
            | ModuleError::Compilation(CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge) => {
                BackendError::Refused(error.to_string())
            }
            ModuleError::Compilation(CodegenError::Verifier(errors)) => {
                BackendError::Internal(errors.to_string())
            }
            _ => BackendError::Internal(error.to_string()),
        }
    }
}

/// Frees a module's pages, which merely dropping the module would leak.
struct Memory(Option<JITModule>);

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: either compilation failed and no entry was given out, or the `Executable` is
            // being dropped, which the engine does only once the code can no longer run.
            unsafe { module.free_memory() }
        }
    }
}

struct Code {
    entry: usize,
    size: usize,
    frame_bytes: usize,
    listing: Option<String>,
    _memory: Memory,
}

impl Executable for Code {
    fn entry(&self) -> usize {
        self.entry
    }

    fn size(&self) -> usize {
        self.size
    }

    fn frame_bytes(&self) -> usize {
        self.frame_bytes
    }

    fn listing(&self) -> Option<&str> {
        self.listing.as_deref()
    }
}
