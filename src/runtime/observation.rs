//! Observed coroutines, for debuggers and profilers. They run no compiled code, and take one node at
//! a time, so that their language can have a function called at each [`Moment`].

use super::dispatch::Transfer;
use super::stack::Link;
use super::{Frame, Native, Outcome, Thread, Vm, interpreter};
use crate::node::{After, Count, Language, SlowPath};

/// What the top frame of an observed coroutine is about to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// Start.
    Entry,
    /// Run its node, having last run the one with this index.
    Node(Option<u32>),
    /// Return this many values from the stack's top, otherwise than by a node.
    Exit(usize),
}

/// How a node runs in an observed coroutine.
#[non_exhaustive]
pub enum Stepping<L: Language> {
    /// As it does elsewhere.
    Usual,
    /// By this path, since its specializations leave out calls.
    Through(SlowPath<L>),
    /// As it does elsewhere, and with no moment of its own.
    Hidden,
}

/// How far a frame has been observed: a stage, and above it a number. It fits a frame's padding.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Observed(u32);

#[derive(Clone, Copy)]
enum Stage {
    /// The node with the number has been started.
    Past = 1,
    /// That node's moment is over, and it has yet to run.
    Before,
    /// The moment of the exit is over, and the number counts the results.
    Exiting,
}

impl Observed {
    pub const NOT_AT_ALL: Observed = Observed(0);
    const ENTERED: Observed = Observed(1 << 2);
    /// The frame is an observer's. Nothing above it is observed.
    const OBSERVER: Observed = Observed(2 << 2);

    fn at(stage: Stage, number: u32) -> Observed {
        Observed(number << 2 | stage as u32)
    }

    #[inline]
    fn number(self, stage: Stage) -> Option<u32> {
        (self.0 & 3 == stage as u32).then_some(self.0 >> 2)
    }
}

impl<L: Language> Thread<L> {
    /// What the language keeps for observing it, if it is observed.
    #[inline(always)]
    pub fn observation(&self) -> Option<[u32; 3]> {
        self.observation
    }

    /// Starts, changes or ends its observation. To start, all of its frames must be visible.
    pub fn set_observation(&mut self, observation: Option<[u32; 3]>) {
        if self.observation.is_none() && !self.is_in_observer() {
            for frame in &mut self.frames {
                frame.observed =
                    frame.node_index().map_or(Observed::ENTERED, |index| Observed::at(Stage::Past, index));
            }
        }
        self.observation = observation;
    }

    #[inline(always)]
    pub(super) fn is_observed(&self) -> bool {
        self.observation.is_some() && !self.is_in_observer()
    }

    #[cold]
    fn is_in_observer(&self) -> bool {
        self.frames
            .get(self.observer_depth as usize)
            .is_some_and(|frame| frame.observed == Observed::OBSERVER)
    }
}

impl<L: Language> Vm<L> {
    /// Interprets the top frame, and those that it calls, until something else is needed.
    #[cold]
    pub(super) fn interpret_observed(&mut self) -> Transfer<L> {
        while self.thread.is_observed() {
            let &Frame { target, node, observed, .. } = self.frame();
            let index = target.index_of(node);
            let node = &target.get().nodes[index as usize];
            let stepping = L::stepping(node);
            let is_hidden = matches!(stepping, Stepping::Hidden);
            if !is_hidden && observed.number(Stage::Before).is_none() {
                let (moment, observed) = match observed {
                    Observed::NOT_AT_ALL => (Moment::Entry, Observed::ENTERED),
                    _ => (Moment::Node(observed.number(Stage::Past)), Observed::at(Stage::Before, index)),
                };
                let frame = self.frame_mut();
                (frame.observed, frame.results, frame.after) = (observed, Count::exactly(0), After::Again);
                match L::observer(self, moment) {
                    Some(function) => return self.call_observer(function),
                    None => continue,
                }
            }
            if !is_hidden {
                self.frame_mut().observed = Observed::at(Stage::Past, index);
            }
            let next = match stepping {
                Stepping::Through(path) => interpreter::step_through(self, node, path),
                _ => interpreter::step(self, false),
            };
            if !matches!(next, Transfer::Interpret) {
                return next;
            }
        }
        Transfer::Interpret
    }

    /// The top frame's node is to run once more, which is no new moment.
    pub(super) fn note_repetition(&mut self) {
        let frame = self.frame_mut();
        if let Some(index) = frame.observed.number(Stage::Past) {
            frame.observed = Observed::at(Stage::Before, index);
        }
    }

    fn call_observer(&mut self, function: usize) -> Transfer<L> {
        let target = self.target_at(function);
        self.thread.observer_depth = self.thread.frames.len() as u32;
        self.thread
            .frames
            .push(Frame { observed: Observed::OBSERVER, ..Frame::new(target, function + 1, Link::NONE) });
        self.run_native(target.native.expect("an observer is native"))
    }

    /// Has the top frame, which is native, go on at `then` after its observer.
    fn observe_native(&mut self, moment: Moment, then: Native<L>) -> Option<Transfer<L>> {
        let function = L::observer(self, moment)?;
        let frame = self.frame_mut();
        (frame.results, frame.then) = (Count::exactly(0), Some(then));
        Some(self.call_observer(function))
    }

    #[cold]
    pub(super) fn start_observed_native(&mut self, native: Native<L>) -> Transfer<L> {
        self.observe_native(Moment::Entry, native).unwrap_or_else(|| self.run_native(native))
    }

    /// For a native frame that is returning this many values.
    #[cold]
    pub(super) fn observe_return(&mut self, count: usize) -> Option<Transfer<L>> {
        let earlier =
            std::mem::replace(&mut self.frame_mut().observed, Observed::at(Stage::Exiting, count as u32));
        let then: Native<L> =
            |vm| Ok(Outcome::Return(vm.frame().observed.number(Stage::Exiting).unwrap_or(0) as usize));
        if earlier.number(Stage::Exiting).is_some() {
            None
        } else {
            self.observe_native(Moment::Exit(count), then)
        }
    }

    /// For a frame that returns the results of its call, which lie from `first` up. After an
    /// observer, it finds them again. Gives where they are, or else what happens first.
    #[inline]
    pub(super) fn observe_passing_on(&mut self, first: usize) -> Result<usize, Transfer<L>> {
        let (count, observed) = (self.top() - first, self.frame().observed);
        if let Some(count) = observed.number(Stage::Exiting) {
            return Ok(self.top() - count as usize);
        }
        let Some(function) =
            self.thread.is_observed().then(|| L::observer(self, Moment::Exit(count))).flatten()
        else {
            return Ok(first);
        };
        self.frame_mut().observed = Observed::at(Stage::Exiting, count as u32);
        Err(self.call_observer(function))
    }
}
