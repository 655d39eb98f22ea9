//! The engine: one heap, one language's state, and the code compiled for it.
#![allow(unsafe_code)]

use rustc_hash::FxHashMap;

use super::code::Codes;
use super::compiler::Compiler;
use super::dispatch::Transfer;
use super::poll::Pacing;
use super::report::Reporter;
use super::run::Runs;
use super::splitting::SplitBudget;
use super::{Coroutine, Frame, Function, MAX_EXIT_VALUES, MAX_HELPER_ARGUMENTS, Registers, Target, Thread};
use crate::backend::STACK_BUDGET;
use crate::heap::{Gc, Heap, Value};
use crate::host::Host;
use crate::node::Language;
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
    pub(super) runs: Runs<L>,
    /// What the next dispatch loop does.
    pub(crate) pending: Option<Transfer<L>>,
    /// Of the innermost dispatch loop.
    pub(super) floor: Option<super::dispatch::Floor<L>>,
    /// What the next poll stops for.
    pub(super) interruption: Option<Transfer<L>>,
    /// Frames that compiled code has written back and no dispatch loop has taken yet, innermost first.
    pub(super) unwound: Vec<Frame<L>>,
    /// While that goes on: where those frames belong, and the coroutine to go back to.
    pub(super) unwinding: Option<(usize, Gc<Coroutine<L>>)>,
    /// The language's own state.
    pub language: L,
    /// The way to files, clocks and output.
    pub host: Box<dyn Host>,
    pub(super) options: Options,
    pub(super) natives: FxHashMap<usize, Gc<Target<L>>>,
    pub(super) targets_made: u32,
    pub(super) codes: Codes<L>,
    pub(super) compiler: Compiler,
    pub(super) splits: SplitBudget,
    pub(super) pacing: Pacing,
    pub(super) reporter: Reporter<L>,
    pub(super) stats: Stats,
}

// SAFETY: all that an engine points to is its own and moves with it. Its `Rc`s and `Gc`s are
// shared only with code that borrows the engine, and its host and back end are `Send`.
unsafe impl<L: Language> Send for Vm<L> {}

impl<L: Language> Vm<L> {
    /// An engine whose language is set up by `start`.
    pub fn new(host: Box<dyn Host>, options: Options, start: impl FnOnce(&mut Heap) -> L) -> Box<Self> {
        let mut heap = Heap::new();
        heap.register::<Function<L>>();
        heap.register::<Target<L>>();
        heap.register::<Coroutine<L>>();
        let language = start(&mut heap);
        let registers = Registers {
            stack: std::ptr::null_mut(),
            stack_bytes: 0,
            room: STACK_BUDGET,
            code: 0,
            exit: 0,
            argc: 0,
            call_status: 0,
            callee: 0,
            stress: 0,
            removed_bytes: 0,
            helper: [Value::NIL; MAX_HELPER_ARGUMENTS],
        };
        Box::new(Vm {
            registers,
            heap,
            exit_values: [0; MAX_EXIT_VALUES],
            thread: Thread::default(),
            running: None,
            runs: Runs::new(),
            pending: None,
            floor: None,
            interruption: None,
            unwound: Vec::new(),
            unwinding: None,
            language,
            host,
            natives: FxHashMap::default(),
            targets_made: 0,
            codes: Codes::default(),
            compiler: Compiler::default(),
            splits: SplitBudget::default(),
            pacing: Pacing::new(&options),
            reporter: Reporter::new(&options),
            stats: Stats::default(),
            options,
        })
    }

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
