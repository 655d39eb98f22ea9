//! What an engine keeps of its runs: calls by an embedder, each in a root coroutine of its own.

use std::time::Duration;

use super::{Bounds, Coroutine, Language, Vm};
use crate::heap::{Gc, Tracer, Value};

/// A call that has been started. It holds its values alive until [`Vm::end`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run(pub(crate) u32);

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

/// How far a run has come.
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress {
    /// It has returned: see [`Vm::with_results`].
    Returned,
    /// It has failed.
    Failed(Failure),
    /// A native function has asked for [`Outcome::Await`](super::Outcome::Await).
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
    /// It has done all the work that it may. No guest handler has run.
    OutOfFuel,
}

/// Where a run goes on.
pub(crate) enum RunPoint {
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

pub(crate) struct RunEntry<L: Language> {
    pub root: Gc<Coroutine<L>>,
    pub innermost: Gc<Coroutine<L>>,
    pub point: RunPoint,
}

pub(crate) struct Runs<L: Language> {
    pub entries: Vec<Option<RunEntry<L>>>,
    pub free: Vec<usize>,
    /// A run that has ended and is kept for the next: a new stack costs more than a short call.
    pub spare: Option<Run>,
    /// The runs that are going on, outermost first, with the coroutine that each displaced.
    pub active: Vec<(Run, Option<Gc<Coroutine<L>>>)>,
    /// Of those among them that have any.
    pub bounds: Vec<Bounds>,
    /// See [`Vm::limit_work`].
    pub work_end: Option<u64>,
    /// What the clock has last read in this turn, and the work that had been done when it first read that.
    pub latest_reading: Option<(Duration, u64)>,
}

impl<L: Language> Runs<L> {
    pub fn new() -> Self {
        Runs {
            entries: Vec::new(),
            free: Vec::new(),
            spare: None,
            active: Vec::new(),
            bounds: Vec::new(),
            work_end: None,
            latest_reading: None,
        }
    }

    pub fn trace(&self, tracer: &mut Tracer) {
        for entry in self.entries.iter().flatten() {
            tracer.object(entry.root);
            tracer.object(entry.innermost);
        }
        self.active.iter().for_each(|&(_, displaced)| tracer.optional(displaced));
    }

    #[inline]
    pub fn entry(&mut self, run: Run) -> &mut RunEntry<L> {
        self.entries[run.0 as usize].as_mut().expect("the run is this engine's")
    }
}

impl<L: Language> Vm<L> {
    /// The innermost run that is going on.
    pub fn current_run(&self) -> Option<Run> {
        self.runs.active.last().map(|active| active.0)
    }

    /// Whether the running run is within another.
    pub fn is_nested(&self) -> bool {
        self.runs.active.len() > 1
    }

    /// The coroutines of a run that is not going on, innermost first. Their frames are all visible.
    pub fn coroutines_of(&mut self, run: Run) -> Vec<Gc<Coroutine<L>>> {
        let innermost = self.runs.entry(run).innermost;
        std::iter::successors(Some(innermost), |coroutine| coroutine.resumer.get()).collect()
    }
}
