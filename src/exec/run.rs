//! Runs: calls by an embedder, each in a root coroutine of its own.
//!
//! A run can be set aside, to wait for its embedder or to let others have a turn. Its compiled
//! frames write themselves back first, so all of it lies in the heap.

use super::dispatch::Stop;
use crate::abi::Link;
use crate::heap::{Gc, Value};
use crate::host::stack;
use crate::vm::{
    Alarm, Beneath, Boundary, Bounds, Coroutine, CoroutineStatus, Failure, Frame, Function, Language,
    Outcome, Progress, Run, RunEntry, RunPoint, Thread, Transfer, Vm, Wrapper,
};

/// Runs within runs use the host's stack, of which a browser's Worker has little.
const MAX_NESTED_RUNS: usize = 64;
/// The stack's reserve holds this many, so that the usual callback need not ask for room.
const SHALLOW_RUNS: usize = 4;
/// The host stack that one takes with its embedder's frames, generously.
const NESTED_RUN_BYTES: i32 = 4096;

impl<L: Language> Vm<L> {
    /// Calls a function to its end. What comes back lives until the next run.
    pub fn run(&mut self, function: Value, arguments: &[Value]) -> Result<Vec<Value>, Failure> {
        self.run_within(function, arguments, Bounds::default())
    }

    /// As [`Vm::run`], within bounds. It never pauses.
    pub fn run_within(
        &mut self,
        function: Value,
        arguments: &[Value],
        bounds: Bounds,
    ) -> Result<Vec<Value>, Failure> {
        let run = self.start(function, arguments);
        let result = match self.advance(run, Bounds { pause: None, ..bounds }) {
            Progress::Returned => Ok(self.with_results(run, |results, _| results.to_vec())),
            Progress::Failed(failure) => Err(failure),
            _ => panic!("a native function awaits only if `can_await` allows it"),
        };
        self.end(run);
        result
    }

    /// Sets a call up, for [`Vm::advance`].
    pub fn start(&mut self, function: Value, arguments: &[Value]) -> Run {
        self.start_with(|vm| {
            vm.push(function);
            arguments.iter().for_each(|&argument| vm.push(argument));
        })
    }

    /// As [`Vm::start`], where `push` pushes the function and its arguments.
    pub fn start_with(&mut self, push: impl FnOnce(&mut Self)) -> Run {
        let ((run, root), outer) = (self.new_run(), self.stacks.running);
        self.switch_to(Some(root));
        push(self);
        self.switch_to(outer);
        self.runs.entry(run).point = RunPoint::Call;
        run
    }

    /// Starts a run and advances it, in the least time that a call can take. `push` pushes the
    /// wrapper's function, the values that it keeps, the callee and its arguments.
    #[inline(always)]
    pub fn run_through(
        &mut self,
        wrapper: Wrapper<L>,
        bounds: Bounds,
        push: impl FnOnce(&mut Self),
    ) -> (Run, Progress) {
        let ((run, root), callee, link) = (self.new_run(), 1 + wrapper.kept, wrapper.mode.0);
        let progress = self.activate(
            run,
            root,
            bounds,
            #[inline(always)]
            |vm| {
                push(vm);
                vm.stacks
                    .thread
                    .frames
                    .push(Frame { then: Some(wrapper.then), ..Frame::new(wrapper.target, 1, link) });
                vm.stacks.thread.start_waiting(link);
                let next = match vm.at(callee).get::<Function<L>>() {
                    Some(function) => vm.call(callee, Some(function.target), Link::NONE),
                    None => vm.call_value(callee),
                };
                match next {
                    // Compiled code has done it all, and the wrapper would only add its value.
                    Transfer::Returned(_)
                        if vm.stacks.thread.frames.len() == 1 && !vm.heap.budget.is_spent() =>
                    {
                        vm.stacks.thread.stop_waiting(0);
                        vm.stacks.thread.frames.clear();
                        vm.set_at(callee - 1, wrapper.lead);
                        vm.runs.entry(run).point = RunPoint::Returned(callee - 1);
                        Progress::Returned
                    }
                    next => vm.go_on(run, next),
                }
            },
        );
        (run, progress)
    }

    #[inline(always)]
    fn new_run(&mut self) -> (Run, Gc<Coroutine<L>>) {
        let run = self.runs.spare.take().unwrap_or_else(|| self.add_run());
        self.heap.allow_another_run();
        (run, self.runs.entry(run).root)
    }

    /// A coroutine with an empty stack, which no guest can resume.
    pub(crate) fn new_idle_root(&mut self) -> Gc<Coroutine<L>> {
        let root = self.new_coroutine(Value::NIL);
        root.thread.borrow_mut().top = 0;
        root.status.set(CoroutineStatus::Normal);
        root
    }

    #[inline(never)]
    fn add_run(&mut self) -> Run {
        let root = self.new_idle_root();
        let index = self.runs.free.pop().unwrap_or_else(|| {
            self.runs.entries.push(None);
            self.runs.entries.len() - 1
        });
        self.runs.entries[index] = Some(RunEntry { root, innermost: root, point: RunPoint::Nowhere });
        Run(index as u32)
    }

    /// Gives a waiting run the values that its native function goes on with.
    pub fn answer(&mut self, run: Run, values: &[Value]) {
        let (outer, innermost) = (self.stacks.running, self.runs.entry(run).innermost);
        self.switch_to(Some(innermost));
        values.iter().for_each(|&value| self.push(value));
        self.switch_to(outer);
    }

    /// Lends the values that a run has returned, which live until it ends, and the language's state.
    ///
    /// # Panics
    /// If it has not returned.
    #[inline]
    pub fn with_results<T>(&mut self, run: Run, read: impl FnOnce(&[Value], &mut L) -> T) -> T {
        let &mut RunEntry { root, point: RunPoint::Returned(first), .. } = self.runs.entry(run) else {
            panic!("the run has not returned")
        };
        let parked = (self.stacks.running != Some(root)).then(|| root.thread.borrow());
        read(&parked.as_deref().unwrap_or(&self.stacks.thread).values()[first..], &mut self.language)
    }

    /// Lets a run go on. A native function may do this too, for a run within its own: the outer
    /// run's bounds hold for both, and the inner one may collect garbage.
    ///
    /// # Panics
    /// If the run is going on already, or has returned or failed.
    pub fn advance(&mut self, run: Run, bounds: Bounds) -> Progress {
        let entry = self.runs.entry(run);
        let (innermost, point) = (entry.innermost, std::mem::replace(&mut entry.point, RunPoint::Nowhere));
        self.activate(run, innermost, bounds, |vm| {
            let next = match point {
                RunPoint::Call => vm.call_value(0),
                RunPoint::Node => Transfer::Interpret,
                RunPoint::Results(first) => Transfer::Returned(first),
                RunPoint::Returned(_) | RunPoint::Nowhere => panic!("the run cannot go on"),
            };
            vm.go_on(run, next)
        })
    }

    #[inline(always)]
    fn may_nest_run(&self) -> bool {
        let depth = self.runs.active.len();
        depth < SHALLOW_RUNS || depth < MAX_NESTED_RUNS && stack::has_room()
    }

    /// Makes a run's coroutine the running one while `body` lasts.
    #[inline(always)]
    fn activate(
        &mut self,
        run: Run,
        innermost: Gc<Coroutine<L>>,
        bounds: Bounds,
        body: impl FnOnce(&mut Self) -> Progress,
    ) -> Progress {
        if !self.may_nest_run() {
            return Progress::Failed(Failure::TooDeep);
        }
        let (outer, is_bounded) =
            (self.stacks.running.filter(|_| !self.runs.active.is_empty()), !bounds.is_empty());
        let may_overdraw = self.heap.allow_overdraft(false);
        self.note_boundary(true);
        self.runs.active.push((run, outer));
        if is_bounded {
            self.runs.bounds.push(bounds);
        }
        let host_stack = self.take_host_stack(NESTED_RUN_BYTES);
        outer.inspect(|outer| outer.status.set(CoroutineStatus::Normal));
        innermost.status.set(CoroutineStatus::Running);
        self.switch_to(Some(innermost));

        let progress = body(self);

        self.running().status.set(CoroutineStatus::Normal);
        // A root that has returned stays in place, where the next run will want it.
        if outer.is_some() || !matches!(progress, Progress::Returned) {
            self.switch_to(outer);
        }
        outer.inspect(|outer| outer.status.set(CoroutineStatus::Running));
        self.runs.active.pop();
        self.note_boundary(false);
        if outer.is_none() && !matches!(progress, Progress::Paused) {
            self.jit.share = None;
        }
        if is_bounded {
            self.runs.bounds.pop();
        }
        self.registers.host_stack = host_stack;
        self.heap.allow_overdraft(may_overdraw);
        progress
    }

    #[inline(never)]
    fn go_on(&mut self, run: Run, next: Transfer<L>) -> Progress {
        let root = self.runs.entry(run).root;
        let stop = self.dispatch(Boundary { coroutine: root, depth: 0, beneath: Beneath::Nothing }, next);
        let (progress, point) = self.progress_at(stop);
        *self.runs.entry(run) = RunEntry { root, innermost: self.running(), point };
        progress
    }

    fn progress_at(&mut self, stop: Stop<L>) -> (Progress, RunPoint) {
        let failure = match stop {
            Stop::Returned => return (Progress::Returned, RunPoint::Returned(0)),
            Stop::Blocked(Transfer::Wait) => return (Progress::Waiting, RunPoint::Results(self.top())),
            Stop::Blocked(Transfer::Stop(Alarm::Pause, results)) => {
                self.runs.latest_reading = None;
                return (Progress::Paused, results.map_or(RunPoint::Node, RunPoint::Results));
            }
            Stop::Blocked(Transfer::Stop(alarm, _)) => alarm.failure(),
            Stop::Blocked(Transfer::Request(Outcome::Halt(code))) => Failure::Halted(code),
            Stop::Blocked(_) => Failure::Error(self.at(self.top() - 1)),
        };
        (Progress::Failed(failure), RunPoint::Nowhere)
    }

    /// Forgets a run that is not going on, however far it has come. Its coroutines are finished.
    #[inline(always)]
    pub fn end(&mut self, run: Run) {
        let &mut RunEntry { root, innermost, .. } = self.runs.entry(run);
        if self.runs.spare.is_none()
            && !root.is_known.get()
            && self.with_thread(root, Thread::clear_for_reuse)
        {
            self.runs.spare = Some(run);
        } else {
            self.remove_run(run, innermost);
        }
    }

    #[inline(never)]
    fn remove_run(&mut self, run: Run, innermost: Gc<Coroutine<L>>) {
        self.runs.entries[run.0 as usize] = None;
        self.runs.free.push(run.0 as usize);
        if self.stacks.running == Some(innermost) {
            self.switch_to(None);
        }
        let mut ended = Some(innermost);
        while let Some(coroutine) = ended {
            coroutine.status.set(CoroutineStatus::Finished);
            coroutine.drop_stack();
            ended = coroutine.resumer.take();
        }
    }
}
