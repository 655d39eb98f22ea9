//! The engine: one heap, one language's state, and the code compiled for it.
//!
//! # Soundness
//!
//! An engine can move to another thread if its language's state can. The raw pointers and `Rc`s in the
//! core's own parts lead only to memory that the engine owns, so all copies of them move together. Its host,
//! listener and back end are `Send` by their traits, and the compiler's thread owns what it is given. The
//! bound cannot see into heap objects: a language must not put in one an `Rc` that it also keeps outside.
#![allow(unsafe_code)]

use rustc_hash::FxHashMap;

use super::{Codes, Coroutine, Floor, Frame, Language, Pacing, Reporter, Runs, Target, Thread, Transfer};
use crate::abi::{EntryPoints, MAX_EXIT_VALUES, Registers};
use crate::compiler::Compiler;
use crate::heap::{Gc, Heap};
use crate::host::Host;
use crate::inlining::splitting::SplitBudget;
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

    pub(crate) thread: Thread<L>,
    pub(crate) running: Option<Gc<Coroutine<L>>>,
    pub(crate) runs: Runs<L>,
    /// What the next dispatch loop does.
    pub(crate) pending: Option<Transfer<L>>,
    /// Of the innermost dispatch loop.
    pub(crate) floor: Option<Floor<L>>,
    /// What the next poll stops for.
    pub(crate) interruption: Option<Transfer<L>>,
    /// Frames that compiled code has written back and no dispatch loop has taken yet, innermost first.
    pub(crate) unwound: Vec<Frame<L>>,
    /// While that goes on: where those frames belong, and the coroutine to go back to.
    pub(crate) unwinding: Option<(usize, Gc<Coroutine<L>>)>,
    /// The language's own state.
    pub language: L,
    /// The way to files, clocks and output.
    pub host: Box<dyn Host>,
    pub(crate) options: Options,
    pub(crate) natives: FxHashMap<usize, Gc<Target<L>>>,
    pub(crate) targets_made: u32,
    pub(crate) codes: Codes<L>,
    pub(crate) compiler: Compiler,
    pub(crate) splits: SplitBudget,
    pub(crate) pacing: Pacing,
    pub(crate) reporter: Reporter<L>,
    pub(crate) stats: Stats,
    pub(crate) entry_points: EntryPoints,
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

    /// The options that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// What it has done so far.
    pub fn stats(&self) -> Stats {
        self.stats
    }
}
