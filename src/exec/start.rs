//! Making an engine.

use rustc_hash::FxHashMap;

use super::compiled::entry_points;
use crate::abi::{MAX_EXIT_VALUES, MAX_HELPER_ARGUMENTS, Registers};
use crate::backend::STACK_BUDGET;
use crate::compiler::Compiler;
use crate::heap::{Heap, Value};
use crate::host::Host;
use crate::inlining::splitting::SplitBudget;
use crate::options::Options;
use crate::vm::{Codes, Coroutine, Function, Language, Pacing, Reporter, Runs, Stats, Target, Thread, Vm};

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
            entry_points: entry_points::<L>(),
            options,
        })
    }
}
