//! The engine: one heap, one language's state, and the code compiled for it.
//!
//! # Soundness
//!
//! An engine can move to another thread if its language's state can. The raw pointers and `Rc`s in the
//! core's own parts lead only to memory that the engine owns, so all copies of them move together. Its host,
//! listener and back end are `Send` by their traits, and the compiler's thread owns what it is given. The
//! bound cannot see into heap objects: a language must not put in one an `Rc` that it also keeps outside.
#![allow(unsafe_code)]

use super::{Control, Jit, Language, Pacing, Reporter, Runs, Stacks, Targets};
use crate::abi::{MAX_EXIT_VALUES, Registers};
use crate::heap::Heap;
use crate::host::Host;
use crate::options::Options;

/// What an engine has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Compilations that were installed.
    pub compiled: u64,
    /// Calls into compiled code from outside it.
    pub entered: u64,
    /// Exits from compiled code.
    pub exits: u64,
    /// Times that installed code was dropped.
    pub invalidated: u64,
    /// Compilations that failed.
    pub failed: u64,
    /// Garbage collections.
    pub collections: u64,
}

/// An engine for the language `L`. Engines share nothing.
#[repr(C)]
pub struct Vm<L: Language> {
    // Compiled code knows where the first three fields are: see `registers::Head`.
    pub(crate) registers: Registers,
    /// The objects.
    pub heap: Heap,
    pub(crate) exit_values: [u64; MAX_EXIT_VALUES],

    /// The language's own state.
    pub language: L,
    /// The way to files, clocks and output.
    pub host: Box<dyn Host>,
    pub(crate) options: Options,

    pub(crate) stacks: Stacks<L>,
    pub(crate) control: Control<L>,
    pub(crate) runs: Runs<L>,
    pub(crate) targets: Targets<L>,
    pub(crate) jit: Jit<L>,
    pub(crate) pacing: Pacing,
    pub(crate) reporter: Reporter<L>,
    pub(crate) stats: Stats,
}

// SAFETY: all that the engine points to moves with it, as argued above.
unsafe impl<L: Language + Send> Send for Vm<L> {}

impl<L: Language> Vm<L> {
    /// Drops the engine, all but the memory of its strings. Those stay readable until the heap is dropped.
    pub fn into_strings(self) -> Heap {
        let mut heap = self.heap;
        heap.drop_objects();
        heap
    }

    /// Ends the compiler's thread, so that dropping the engine leaves nothing of it behind.
    #[cfg_attr(not(all(feature = "lua", unix)), allow(dead_code))]
    pub(crate) fn join_compiler(&mut self) {
        self.jit.compiler.join_thread();
    }

    /// The options that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// What it has done so far.
    pub fn stats(&self) -> Stats {
        self.stats
    }
}
