//! Back ends: lowered IR in, a callable entry out.

#[cfg(all(feature = "cranelift", not(target_arch = "wasm32")))]
mod cranelift;
#[cfg(all(feature = "cranelift", not(target_arch = "wasm32")))]
mod memory;
#[cfg(test)]
mod tests;
// Native tests validate the modules that it emits.
#[cfg(all(feature = "wasm", any(target_arch = "wasm32", test)))]
mod wasm;
#[cfg(all(feature = "cranelift", target_arch = "x86_64", unix))]
mod x64;

use crate::base::steps::Steps;
use crate::ir::{Graph, Val};
use crate::options::CodeGenerator;

pub(crate) type Compiled = Result<Box<dyn Executable>, BackendError>;

/// Turns lowered graphs into code that the engine can call.
pub(crate) trait Backend: Send {
    fn compile(&mut self, graph: &Graph) -> Compiled;

    /// As `compile`, but the code is yet to be [loaded](Executable::load).
    fn compile_in_steps<'a>(&'a mut self, graph: &'a Graph) -> Steps<'a, Compiled> {
        Box::pin(async { self.compile(graph) })
    }

    /// Whether later compilations keep a [listing](Executable::listing). At first they do not.
    fn keep_listings(&mut self, keep: bool);

    /// Whether it takes `Op::Leave`. For one that does not, lowering spells each exit out as stores.
    fn has_exits(&self) -> bool {
        false
    }
}

/// Compiled code. Dropping it frees the code, so the engine keeps it while it may be running.
pub(crate) trait Executable: Send {
    /// Lets the host work on the code beside the program, and says whether loading it would now be quick.
    fn prepare(&mut self) -> bool {
        true
    }

    /// Makes the entry callable.
    fn load(&mut self) -> Result<(), BackendError> {
        Ok(())
    }

    /// An `extern "C" fn(vm: *mut u8, frame: u32, argc: u32) -> i32`, as an integer.
    fn entry(&self) -> usize;

    /// The address of its first byte.
    fn start(&self) -> usize {
        self.entry()
    }

    /// The size of the code in bytes.
    fn size(&self) -> usize;

    /// A generous estimate of the bytes of host stack that one activation takes.
    fn frame_bytes(&self) -> usize;

    /// The code as text, if the back end was keeping listings when it compiled this.
    fn listing(&self) -> Option<&str>;

    /// The rows of the listing at which the code of an instruction, or of none, begins or goes on.
    fn listing_origins(&self) -> &[(u32, Option<Val>)] {
        &[]
    }
}

#[derive(Debug)]
#[cfg_attr(not(any(feature = "cranelift", feature = "wasm")), allow(dead_code))]
pub(crate) enum BackendError {
    /// The host declines: it forbids code generation, or a cap is reached.
    Refused(String),
    /// A fault in the compiler.
    Internal(String),
}

impl BackendError {
    /// The graph breaks the contract between lowering and the back ends.
    #[cfg(any(feature = "cranelift", feature = "wasm"))]
    fn malformed(fault: &str) -> Self {
        BackendError::Internal(format!("the lowered graph has {fault}"))
    }
}

/// Whether compilation can run on a thread of its own.
pub(crate) const HAS_THREADS: bool = cfg!(not(target_arch = "wasm32"));

/// Whether running code must return and be called again to get the host's optimized version of it.
pub(crate) const NEEDS_REENTRY: bool = cfg!(all(target_arch = "wasm32", feature = "js"));

/// False if the crate was built without a back end for this target.
pub(crate) const EXISTS: bool = cfg!(any(
    all(target_arch = "wasm32", feature = "wasm"),
    all(not(target_arch = "wasm32"), feature = "cranelift")
));

/// Makes the back end for the target being built. Where the preferred one cannot serve, another does.
#[cfg_attr(not(all(feature = "cranelift", target_arch = "x86_64", unix)), allow(unused_variables))]
pub(crate) fn create(preferred: CodeGenerator) -> Result<Box<dyn Backend>, BackendError> {
    #[cfg(all(feature = "cranelift", target_arch = "x86_64", unix))]
    if preferred == CodeGenerator::Direct
        && let Some(direct) = x64::create()
    {
        return Ok(direct);
    }
    cfg_select! {
        all(feature = "cranelift", not(target_arch = "wasm32")) => { cranelift::create() }
        all(feature = "wasm", target_arch = "wasm32") => { wasm::create() }
        _ => { Err(BackendError::Refused("no back end".into())) }
    }
}
