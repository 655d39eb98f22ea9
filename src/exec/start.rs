//! Making an engine.

use super::compiled::entry_points;
use crate::abi::{MAX_EXIT_VALUES, Registers};
use crate::heap::Heap;
use crate::host::{Host, stack};
use crate::options::Options;
use crate::vm::{
    Control, Coroutine, Function, Jit, Language, Pacing, Reporter, Runs, Stacks, Stats, Target, Targets, Vm,
};

impl<L: Language> Vm<L> {
    /// An engine whose language is set up by `start`.
    pub fn new(host: Box<dyn Host>, options: Options, start: impl FnOnce(&mut Heap) -> L) -> Box<Self> {
        let mut heap = Heap::new();
        heap.register::<Function<L>>();
        heap.register::<Target<L>>();
        heap.register::<Coroutine<L>>();
        let language = start(&mut heap);
        let is_profiled = options.profile || options.profile_file.is_some() || options.explain;
        let mut vm = Box::new(Vm {
            registers: Registers { host_stack: stack::MAX_BUDGET, ..Registers::default() },
            heap,
            exit_values: [0; MAX_EXIT_VALUES],
            language,
            host,
            stacks: Stacks::new(),
            control: Control::new(),
            runs: Runs::new(),
            targets: Targets::new(entry_points::<L>()),
            jit: Jit::new(),
            pacing: Pacing::new(&options),
            reporter: Reporter::new(&options),
            stats: Stats::default(),
            options,
        });
        if is_profiled {
            vm.start_profile();
        }
        vm
    }
}
