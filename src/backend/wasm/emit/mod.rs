//! A lowered graph as the bytes of a module, in stages:
//!
//! 1. [`structure`] orders the blocks and nests Wasm's `block`, `if` and `loop` around them.
//! 2. [`placement`] picks the values that stay on the operand stack.
//! 3. [`instructions`] selects instructions, as a list of [`code`].
//! 4. [`locals`] shares locals among the other values.
//! 5. [`module`] encodes it all.
//!
//! No stage recurses on the graph, and each takes time about linear in its size times the depth
//! to which its loops nest.

mod code;
mod instructions;
mod locals;
mod module;
mod placement;
mod structure;

use crate::backend::BackendError;
use crate::base::steps::pause;
use crate::ir::{Graph, Val};

/// What a module imports and exports.
pub(super) mod names {
    /// The import module that holds [`MEMORY`] and [`TABLE`].
    pub const ENGINE: &str = "engine";
    pub const MEMORY: &str = "memory";
    pub const TABLE: &str = "table";
    /// The import module that holds the engine's functions, named "0", "1" and so on.
    pub const FUNCTIONS: &str = "host";
    /// The one export.
    pub const ENTRY: &str = "entry";
}

/// Limits that all Wasm engines share, from the JavaScript API's specification.
const MAX_LOCALS: usize = 50_000;
const MAX_FUNCTION_BYTES: usize = 7_654_321;

/// Liftoff gives a frame slot to every local and to every entry of the operand stack.
const SLOT_BYTES: usize = 8;

/// The rest of a Liftoff frame, and the frame of the trampoline that may have called it.
const FIXED_FRAME_BYTES: usize = 128;

pub(super) struct Module {
    pub bytes: Vec<u8>,
    /// For each imported function in turn, its index in the engine's table.
    pub imports: Vec<usize>,
    pub frame_bytes: usize,
    pub listing: Option<String>,
    pub origins: Vec<(u32, Option<Val>)>,
}

/// `trampoline` is the address of the host function that does a `CallEntry`. Without one, the module imports the
/// engine's table after its memory, and calls through that.
pub(super) async fn emit(
    graph: &Graph,
    trampoline: Option<usize>,
    keep_listing: bool,
) -> Result<Module, BackendError> {
    let layout = structure::lay_out(graph);
    pause().await;
    let placements = placement::place(graph, &layout);
    pause().await;
    let body = instructions::select(graph, &layout, &placements, trampoline)?;
    pause().await;
    let locals = locals::allocate(graph, &body.code)?;
    pause().await;
    let bytes = module::encode(&body, &locals, trampoline.is_none());
    if locals.count() > MAX_LOCALS || bytes.len() > MAX_FUNCTION_BYTES {
        return Err(BackendError::Refused("the function exceeds WebAssembly's limits".to_owned()));
    }
    Ok(Module {
        bytes,
        imports: body.imports.iter().map(|import| import.function.address).collect(),
        frame_bytes: FIXED_FRAME_BYTES + SLOT_BYTES * (locals.count() + body.max_operands),
        listing: keep_listing.then(|| code::listing(&body, &locals)),
        origins: if keep_listing { body.origins } else { Vec::new() },
    })
}
