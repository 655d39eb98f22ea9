//! Machine code for x86-64, written directly.
//!
//! A real program has hundreds of warm functions and ends within seconds, so what counts is how soon code is
//! ready. The passes have done the optimizing by now. This back end only has to choose registers, which it
//! does as it writes the code, in one walk that three quick analyses prepare:
//!
//! | File | Does |
//! |---|---|
//! | `schedule`, `values` | Orders the blocks, and finds the values that need no code |
//! | `liveness` | Finds where each value is needed |
//! | `frame` | Gives each value a word of the stack, should it lose its register |
//! | `emit` | Walks the blocks, with `registers`, `instructions`, `edges`, `calls` and `exits` |
//! | `assembler`, `opcodes` | Encodes instructions |

mod assembler;
mod calls;
mod edges;
mod emit;
mod exits;
mod frame;
mod instructions;
mod liveness;
mod moves;
mod opcodes;
mod registers;
mod schedule;
mod values;

use super::memory::CodeMemory;
use super::{Backend, BackendError, Executable};
use crate::ir::{Graph, Type};
use assembler::Size;
use emit::{Emitted, Emitter};

/// `None` on a processor from before about 2013, which lacks instructions that this back end uses.
pub(super) fn create() -> Option<Box<dyn Backend>> {
    let is_supported = is_x86_feature_detected!("avx") && is_x86_feature_detected!("bmi2");
    is_supported.then(|| Box::new(Direct { keeps_listings: false }) as _)
}

fn size_of_type(ty: Type) -> Size {
    if ty == Type::I32 { Size::Half } else { Size::Full }
}

struct Direct {
    keeps_listings: bool,
}

impl Backend for Direct {
    fn compile(&mut self, graph: &Graph) -> Result<Box<dyn Executable>, BackendError> {
        let Emitted { code, entry, frame_bytes, exits, listing } = emit::emit(graph, self.keeps_listings)?;
        let memory = CodeMemory::new(&code)?;
        Ok(Box::new(Code { memory, size: code.len(), entry, frame_bytes, listing, _exits: exits }))
    }

    fn keep_listings(&mut self, keep: bool) {
        self.keeps_listings = keep;
    }

    fn has_exits(&self) -> bool {
        true
    }
}

struct Code {
    memory: CodeMemory,
    size: usize,
    entry: usize,
    frame_bytes: usize,
    listing: Option<String>,
    /// The code holds its address.
    _exits: Box<exits::Table>,
}

impl Executable for Code {
    fn entry(&self) -> usize {
        self.memory.start() + self.entry
    }

    fn start(&self) -> usize {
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
