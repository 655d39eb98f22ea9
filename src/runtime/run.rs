//! Runs: calls by an embedder, each in a root coroutine of its own.
//!
//! A run can be set aside, to wait for its embedder or to let others have a turn. Its compiled
//! frames write themselves back first, so all of it lies in the heap.

use std::time::Duration;

use super::dispatch::{Floor, Stop, Transfer};
use super::{Coroutine, CoroutineStatus, Outcome, Vm};
use crate::heap::{Gc, Tracer, Value};
use crate::node::Language;

/// Runs within runs use the host's stack, of which a browser's Worker has little.
const MAX_NESTED_RUNS: usize = 64;
/// The host stack that one takes with its embedder's frames, generously.
const NESTED_RUN_BYTES: i32 = 4096;

/// A call that has been started. It holds its values alive until [`Vm::end`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run(usize);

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

/// How far a run has come.
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress {
    /// It has returned: see [`Vm::results`].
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
    Start,
    /// The top frame's node comes next.
    Node,
    /// The top frame takes the values from this position up.
    Results(usize),
    /// It is running, or has ended.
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
    /// The root of a run that has returned, for the next one: a new stack costs more than a short call.
    spare: Option<Gc<Coroutine<L>>>,
    /// Of the runs that are going on, outermost first, with the coroutine that each displaced.
    active: Vec<(Bounds, Option<Gc<Coroutine<L>>>)>,
}

impl<L: Language> Runs<L> {
    pub fn new() -> Self {
        Runs { entries: Vec::new(), free: Vec::new(), spare: None, active: Vec::new() }
    }

    pub fn trace(&self, tracer: &mut Tracer) {
        for entry in self.entries.iter().flatten() {
            tracer.object(entry.root);
            tracer.object(entry.innermost);
        }
        tracer.optional(self.spare);
        self.active.iter().for_each(|&(_, displaced)| tracer.optional(displaced));
    }

    fn entry(&mut self, run: Run) -> &mut Entry<L> {
        self.entries[run.0].as_mut().expect("the run is this engine's")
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
            Progress::Returned => Ok(self.results(run).collect()),
            Progress::Failed(failure) => Err(failure),
            _ => panic!("a native function awaits only if `can_await` allows it"),
        };
        self.end(run);
        result
    }

    /// Sets a call up, for [`Vm::advance`].
    pub fn start(&mut self, function: Value, arguments: &[Value]) -> Run {
        let root = self.runs.spare.take().unwrap_or_else(|| self.new_coroutine(function));
        self.with_thread(root, |thread| (thread.stack[0], thread.top) = (function, 1));
        root.status.set(CoroutineStatus::Normal);
        let index = self.runs.free.pop().unwrap_or_else(|| {
            self.runs.entries.push(None);
            self.runs.entries.len() - 1
        });
        self.runs.entries[index] = Some(Entry { root, innermost: root, point: Point::Start });
        self.heap.allow_another_run();
        let run = Run(index);
        self.answer(run, arguments);
        run
    }

    /// Gives a waiting run the values that its native function goes on with.
    pub fn answer(&mut self, run: Run, values: &[Value]) {
        let innermost = self.runs.entry(run).innermost;
        let mut thread = innermost.thread.borrow_mut();
        let (first, end) = (thread.top, thread.top + values.len());
        if end > thread.stack.len() {
            self.heap.charge((end - thread.stack.len()) * size_of::<Value>());
            thread.stack.resize(end, Value::NIL);
        }
        thread.stack[first..end].copy_from_slice(values);
        thread.top = end;
        self.heap.touch(innermost);
    }

    /// The values that a run has returned. They live until it ends.
    #[inline]
    pub fn results(&mut self, run: Run) -> impl Iterator<Item = Value> + use<L> {
        let root = self.runs.entry(run).root;
        let count = root.thread.borrow().top;
        (0..count).map(move |position| root.thread.borrow().stack[position])
    }

    /// Lets a run go on. A native function may do this too, for a run within its own: the outer
    /// run's bounds hold for both, and the inner one may collect garbage.
    ///
    /// # Panics
    /// If the run is going on already, or has returned or failed.
    pub fn advance(&mut self, run: Run, bounds: Bounds) -> Progress {
        let entry = self.runs.entry(run);
        let (root, innermost) = (entry.root, entry.innermost);
        let point = std::mem::replace(&mut entry.point, Point::Nowhere);
        if self.runs.active.len() >= MAX_NESTED_RUNS {
            return Progress::Failed(Failure::TooDeep);
        }
        let (outer, room, may_overdraw) =
            (self.running, self.registers.room, self.heap.allow_overdraft(false));
        self.runs.active.push((bounds, outer));
        self.registers.room -= NESTED_RUN_BYTES;
        outer.inspect(|outer| outer.status.set(CoroutineStatus::Normal));
        innermost.status.set(CoroutineStatus::Running);
        self.switch_to(Some(innermost));

        let next = match point {
            Point::Start => self.call_value(0),
            Point::Node => Transfer::Interpret,
            Point::Results(first) => Transfer::Returned(first),
            Point::Nowhere => panic!("the run cannot go on"),
        };
        let stop = self.dispatch(&Floor { coroutine: root, depth: 0, nested: false }, next);
        let (progress, point) = self.progress_at(stop);

        let innermost = self.running();
        innermost.status.set(CoroutineStatus::Normal);
        *self.runs.entry(run) = Entry { root, innermost, point };
        self.switch_to(outer);
        outer.inspect(|outer| outer.status.set(CoroutineStatus::Running));
        self.runs.active.pop();
        self.registers.room = room;
        self.heap.allow_overdraft(may_overdraw);
        progress
    }

    fn progress_at(&mut self, stop: Stop<L>) -> (Progress, Point) {
        let failure = match stop {
            Stop::Returned => return (Progress::Returned, Point::Nowhere),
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
    pub fn end(&mut self, run: Run) {
        let &mut Entry { root, innermost, .. } = self.runs.entry(run);
        let mut ended = Some(innermost);
        if !root.is_known.get() && root.thread.borrow_mut().clear_for_reuse() {
            (self.runs.spare, ended) = (Some(root), None);
        }
        while let Some(coroutine) = ended {
            coroutine.status.set(CoroutineStatus::Finished);
            coroutine.thread.take();
            ended = coroutine.resumer.take();
        }
        self.runs.entries[run.0] = None;
        self.runs.free.push(run.0);
    }

    /// Whether a native function may ask for [`Outcome::Await`].
    pub fn can_await(&self) -> bool {
        matches!(&self.runs.active[..], [(bounds, _)] if bounds.pause.is_some())
    }

    /// Whether the running run is within another.
    pub fn is_nested(&self) -> bool {
        self.runs.active.len() > 1
    }

    /// Has the run stopped at once if its bounds say so. For a native function whose time the
    /// budget does not measure.
    pub fn check_bounds(&mut self) {
        if self.alarm().is_some() {
            self.heap.budget = -1;
        }
    }

    pub(super) fn alarm(&mut self) -> Option<Alarm> {
        let (can_pause, host, mut now) = (self.can_await(), &mut self.host, None);
        let mut has_passed =
            |time: Option<Duration>| time.is_some_and(|time| *now.get_or_insert_with(|| host.now()) >= time);
        self.runs.active.iter().find_map(|(bounds, _)| {
            if has_passed(bounds.deadline) {
                Some(Alarm::Deadline)
            } else if bounds.is_cancelled.as_ref().is_some_and(|is_cancelled| is_cancelled()) {
                Some(Alarm::Cancellation)
            } else {
                (can_pause && has_passed(bounds.pause)).then_some(Alarm::Pause)
            }
        })
    }
}
