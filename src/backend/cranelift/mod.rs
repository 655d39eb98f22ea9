//! Machine code, through Cranelift.

mod link;
mod translate;
#[cfg(all(windows, target_arch = "x86_64"))]
mod windows;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context};

#[cfg(not(all(windows, target_arch = "x86_64")))]
use super::memory::CodeMemory as Memory;
use super::{Backend, BackendError, Executable};
use crate::ir::Graph;
#[cfg(all(windows, target_arch = "x86_64"))]
use windows::DescribedCode as Memory;

const SETTINGS: &[(&str, &str)] = &[
    ("opt_level", "speed"),
    ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
    // Nothing unwinds through compiled code, but Windows wants to know how.
    ("unwind_info", if cfg!(all(windows, target_arch = "x86_64")) { "true" } else { "false" }),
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
        let (isa, context) = (&*self.isa, &mut self.context);
        context.clear();
        context.set_disasm(self.keep_listings);
        context.func.signature = translate::entry_signature(isa);
        let itself = link::declare_itself(&mut context.func);
        translate::translate(graph, isa, itself, &mut context.func)?;
        context.compile(isa, &mut ControlPlane::default()).map_err(|error| error.inner)?;

        let missing = || BackendError::Internal("Cranelift did not describe its code".to_owned());
        let compiled = context.take_compiled_code().ok_or_else(missing)?;
        let frame = compiled.buffer.frame_layout().ok_or_else(missing)?;
        let code = link::link(isa, &compiled)?;
        let size = code.len();
        #[cfg(all(windows, target_arch = "x86_64"))]
        let memory = Memory::new(isa, &compiled, code)?;
        #[cfg(not(all(windows, target_arch = "x86_64")))]
        let memory = Memory::new(&code)?;
        Ok(Box::new(Code {
            memory,
            size,
            frame_bytes: frame.frame_to_fp_offset as usize + FRAME_LINK_BYTES,
            listing: compiled.vcode,
        }))
    }

    fn keep_listings(&mut self, keep: bool) {
        self.keep_listings = keep;
    }
}

impl From<CodegenError> for BackendError {
    fn from(error: CodegenError) -> Self {
        match error {
            CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge => {
                BackendError::Refused(error.to_string())
            }
            CodegenError::Verifier(errors) => BackendError::Internal(errors.to_string()),
            _ => BackendError::Internal(error.to_string()),
        }
    }
}

struct Code {
    memory: Memory,
    size: usize,
    frame_bytes: usize,
    listing: Option<String>,
}

impl Executable for Code {
    fn entry(&self) -> usize {
        self.memory.start()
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
