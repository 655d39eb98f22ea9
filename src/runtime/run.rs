//! Runs: calls by an embedder, each in a root coroutine of its own.
//!
//! A run can be set aside, to wait for its embedder or to let others have a turn. Its compiled
//! frames write themselves back first, so all of it lies in the heap.

use std::time::Duration;

use super::dispatch::{Floor, Stop, Transfer};
use super::stack::Link;
use super::{Coroutine, CoroutineStatus, Frame, Function, Outcome, Thread, Vm, Wrapper};
use crate::heap::{Gc, Tracer, Value};
use crate::node::Language;

/// Runs within runs use the host's stack, of which a browser's Worker has little.
const MAX_NESTED_RUNS: usize = 64;
/// The host stack that one takes with its embedder's frames, generously.
const NESTED_RUN_BYTES: i32 = 4096;

/// A call that has been started. It holds its values alive until [`Vm::end`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run(u32);

impl Run {
    /// A small number, which no other run has until this one ends.
    pub fn number(self) -> u32 {
        self.0
    }

    /// The inverse of [`Run::number`].
    pub fn numbered(number: u32) -> Run {
        Run(number)
    }
}

/// When a run must stop. Times are on the clock of [`Host::now`](crate::host::Host::now).
#[derive(Default)]
#[non_exhaustive]
pub struct Bounds {
    /// When it fails with [`Failure::TimedOut`].
    pub deadline: Option<Duration>,
    /// Polls ask this whether it fails with [`Failure::Cancelled`].
    pub is_cancelled: Option<Box<dyn Fn() -> bool + Send>>,
    /// When it pauses. Only a run that has this may wait, and only if it is within no other.
    pub pause: Option<Duration>,
}

impl Bounds {
    #[inline]
    fn is_empty(&self) -> bool {
        self.deadline.is_none() && self.is_cancelled.is_none() && self.pause.is_none()
    }
}

/// How far a run has come.
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress {
    /// It has returned: see [`Vm::with_results`].
    Returned,
    /// It has failed.
    Failed(Failure),
    /// A native function has asked for [`Outcome::Await`].
    Waiting,
    /// Its turn is over.
    Paused,
}

/// Why a run gave no results.
#[derive(Debug)]
#[non_exhaustive]
pub enum Failure {
    /// An error that nothing caught.
    Error(Value),
    /// A native function ended it with this code.
    Halted(i32),
    /// Its deadline passed. No guest handler has run.
    TimedOut,
    /// Its embedder cancelled it. No guest handler has run.
    Cancelled,
    /// Too many runs were going on within one another.
    TooDeep,
}

/// Why the [`Bounds`] stop a run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Alarm {
    Deadline,
    Cancellation,
    Pause,
}

enum Point {
    /// The function at the stack's bottom is yet to be called.
    Call,
    /// The top frame's node comes next.
    Node,
    /// The top frame takes the values from this position up.
    Results(usize),
    /// Its results lie from this position up.
    Returned(usize),
    /// It is running, or has failed.
    Nowhere,
}

struct Entry<L: Language> {
    root: Gc<Coroutine<L>>,
    innermost: Gc<Coroutine<L>>,
    point: Point,
}

pub(super) struct Runs<L: Language> {
    entries: Vec<Option<Entry<L>>>,
    free: Vec<usize>,
    /// A run that has ended and is kept for the next: a new stack costs more than a short call.
    spare: Option<Run>,
    /// The runs that are going on, outermost first, with the coroutine that each displaced.
    active: Vec<(Run, Option<Gc<Coroutine<L>>>)>,
    /// Of those among them that have any.
    bounds: Vec<Bounds>,
}

impl<L: Language> Runs<L> {
    pub fn new() -> Self {
        Runs { entries: Vec::new(), free: Vec::new(), spare: None, active: Vec::new(), bounds: Vec::new() }
    }

    pub fn trace(&self, tracer: &mut Tracer) {
        for entry in self.entries.iter().flatten() {
            tracer.object(entry.root);
            tracer.object(entry.innermost);
        }
        self.active.iter().for_each(|&(_, displaced)| tracer.optional(displaced));
    }

    #[inline]
    fn entry(&mut self, run: Run) -> &mut Entry<L> {
        self.entries[run.0 as usize].as_mut().expect("the run is this engine's")
    }
}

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
        let ((run, root), outer) = (self.new_run(), self.running);
        self.switch_to(Some(root));
        push(self);
        self.switch_to(outer);
        self.runs.entry(run).point = Point::Call;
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
                vm.thread
                    .frames
                    .push(Frame { then: Some(wrapper.then), ..Frame::new(wrapper.target, 1, link) });
                vm.thread.start_waiting(link);
                let next = match vm.at(callee).get::<Function<L>>() {
                    Some(function) => vm.call(callee, Some(function.target), Link::NONE),
                    None => vm.call_value(callee),
                };
                match next {
                    // Compiled code has done it all, and the wrapper would only add its value.
                    Transfer::Returned(_) if vm.thread.frames.len() == 1 && !vm.heap.budget.is_spent() => {
                        vm.thread.stop_waiting(0);
                        vm.thread.frames.clear();
                        vm.set_at(callee - 1, wrapper.lead);
                        vm.runs.entry(run).point = Point::Returned(callee - 1);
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

    #[inline(never)]
    fn add_run(&mut self) -> Run {
        let root = self.new_coroutine(Value::NIL);
        root.thread.borrow_mut().top = 0;
        root.status.set(CoroutineStatus::Normal);
        let index = self.runs.free.pop().unwrap_or_else(|| {
            self.runs.entries.push(None);
            self.runs.entries.len() - 1
        });
        self.runs.entries[index] = Some(Entry { root, innermost: root, point: Point::Nowhere });
        Run(index as u32)
    }

    /// Gives a waiting run the values that its native function goes on with.
    pub fn answer(&mut self, run: Run, values: &[Value]) {
        let (outer, innermost) = (self.running, self.runs.entry(run).innermost);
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
        let &mut Entry { root, point: Point::Returned(first), .. } = self.runs.entry(run) else {
            panic!("the run has not returned")
        };
        let parked = (self.running != Some(root)).then(|| root.get().thread.borrow());
        read(&parked.as_deref().unwrap_or(&self.thread).values()[first..], &mut self.language)
    }

    /// Lets a run go on. A native function may do this too, for a run within its own: the outer
    /// run's bounds hold for both, and the inner one may collect garbage.
    ///
    /// # Panics
    /// If the run is going on already, or has returned or failed.
    pub fn advance(&mut self, run: Run, bounds: Bounds) -> Progress {
        let entry = self.runs.entry(run);
        let (innermost, point) = (entry.innermost, std::mem::replace(&mut entry.point, Point::Nowhere));
        self.activate(run, innermost, bounds, |vm| {
            let next = match point {
                Point::Call => vm.call_value(0),
                Point::Node => Transfer::Interpret,
                Point::Results(first) => Transfer::Returned(first),
                Point::Returned(_) | Point::Nowhere => panic!("the run cannot go on"),
            };
            vm.go_on(run, next)
        })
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
        if self.runs.active.len() >= MAX_NESTED_RUNS {
            return Progress::Failed(Failure::TooDeep);
        }
        let (outer, is_bounded) = (self.running.filter(|_| !self.runs.active.is_empty()), !bounds.is_empty());
        let (room, may_overdraw) = (self.registers.room, self.heap.allow_overdraft(false));
        self.runs.active.push((run, outer));
        if is_bounded {
            self.runs.bounds.push(bounds);
        }
        self.registers.room -= NESTED_RUN_BYTES;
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
        if is_bounded {
            self.runs.bounds.pop();
        }
        self.registers.room = room;
        self.heap.allow_overdraft(may_overdraw);
        progress
    }

    #[inline(never)]
    fn go_on(&mut self, run: Run, next: Transfer<L>) -> Progress {
        let root = self.runs.entry(run).root;
        let stop = self.dispatch(&Floor { coroutine: root, depth: 0, nested: false }, next);
        let (progress, point) = self.progress_at(stop);
        *self.runs.entry(run) = Entry { root, innermost: self.running(), point };
        progress
    }

    fn progress_at(&mut self, stop: Stop<L>) -> (Progress, Point) {
        let failure = match stop {
            Stop::Returned => return (Progress::Returned, Point::Returned(0)),
            Stop::Blocked(Transfer::Wait) => return (Progress::Waiting, Point::Results(self.top())),
            Stop::Blocked(Transfer::Stop(Alarm::Pause, results)) => {
                return (Progress::Paused, results.map_or(Point::Node, Point::Results));
            }
            Stop::Blocked(Transfer::Stop(Alarm::Deadline, _)) => Failure::TimedOut,
            Stop::Blocked(Transfer::Stop(Alarm::Cancellation, _)) => Failure::Cancelled,
            Stop::Blocked(Transfer::Request(Outcome::Halt(code))) => Failure::Halted(code),
            Stop::Blocked(_) => Failure::Error(self.at(self.top() - 1)),
        };
        (Progress::Failed(failure), Point::Nowhere)
    }

    /// The coroutines of a run that is not going on, innermost first. Their frames are all visible.
    pub fn coroutines_of(&mut self, run: Run) -> Vec<Gc<Coroutine<L>>> {
        let innermost = self.runs.entry(run).innermost;
        std::iter::successors(Some(innermost), |coroutine| coroutine.resumer.get()).collect()
    }

    /// Forgets a run that is not going on, however far it has come. Its coroutines are finished.
    #[inline(always)]
    pub fn end(&mut self, run: Run) {
        let &mut Entry { root, innermost, .. } = self.runs.entry(run);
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
        if self.running == Some(innermost) {
            self.switch_to(None);
        }
        let mut ended = Some(innermost);
        while let Some(coroutine) = ended {
            coroutine.status.set(CoroutineStatus::Finished);
            coroutine.thread.take();
            ended = coroutine.resumer.take();
        }
    }

    /// The innermost run that is going on.
    pub fn current_run(&self) -> Option<Run> {
        self.runs.active.last().map(|active| active.0)
    }

    /// Whether a native function may ask for [`Outcome::Await`].
    pub fn can_await(&self) -> bool {
        self.runs.active.len() == 1 && self.runs.bounds.first().is_some_and(|bounds| bounds.pause.is_some())
    }

    /// Whether the running run is within another.
    pub fn is_nested(&self) -> bool {
        self.runs.active.len() > 1
    }

    /// Has the run stopped at once if its bounds say so. For a native function whose time the
    /// budget does not measure.
    #[inline]
    pub fn check_bounds(&mut self) {
        if !self.runs.bounds.is_empty() && self.alarm().is_some() {
            self.heap.budget.exhaust();
        }
    }

    /// Whether the run has timed out or been cancelled. For a long step that cannot poll, and
    /// [spends](Vm::spend) as it goes: the clock is read only now and then. If so, the step may give up
    /// in any way. No guest code sees what a native function then gives, or a helper's miss.
    #[inline(always)]
    pub fn must_stop(&mut self) -> bool {
        self.heap.budget.is_clock_due() && self.check_clock()
    }

    #[cold]
    #[inline(never)]
    fn check_clock(&mut self) -> bool {
        let is_over = self.final_alarm().is_some();
        if is_over {
            self.heap.budget.exhaust();
        } else {
            self.heap.budget.note_clock();
        }
        is_over
    }

    /// Does work outside of a run, which asks [`Vm::must_stop`] and runs no guest code.
    pub fn within_bounds<T>(
        &mut self,
        bounds: Bounds,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Failure> {
        self.runs.bounds.push(bounds);
        let result = work(self);
        let stop = self.due_stop();
        self.runs.bounds.pop();
        match stop {
            None => Ok(result),
            Some(Transfer::Stop(Alarm::Deadline, _)) => Err(Failure::TimedOut),
            Some(_) => Err(Failure::Cancelled),
        }
    }

    /// Ends a run whose time is up, at a place that is no poll. Code without loops passes few polls,
    /// however long its steps take.
    #[inline(always)]
    pub(super) fn due_stop(&mut self) -> Option<Transfer<L>> {
        if !self.heap.budget.is_spent() {
            return None;
        }
        self.final_alarm().map(|alarm| Transfer::Stop(alarm, None))
    }

    /// An alarm after which the run cannot go on.
    fn final_alarm(&mut self) -> Option<Alarm> {
        self.alarm().filter(|&alarm| alarm != Alarm::Pause)
    }

    pub(super) fn alarm(&mut self) -> Option<Alarm> {
        let (can_pause, host, mut now) = (self.can_await(), &mut self.host, None);
        let mut has_passed =
            |time: Option<Duration>| time.is_some_and(|time| *now.get_or_insert_with(|| host.now()) >= time);
        let stop = self.runs.bounds.iter().find_map(|bounds| {
            if has_passed(bounds.deadline) {
                return Some(Alarm::Deadline);
            }
            let is_cancelled = bounds.is_cancelled.as_ref().is_some_and(|is_cancelled| is_cancelled());
            is_cancelled.then_some(Alarm::Cancellation)
        });
        stop.or_else(|| (can_pause && has_passed(self.runs.bounds[0].pause)).then_some(Alarm::Pause))
    }
}
