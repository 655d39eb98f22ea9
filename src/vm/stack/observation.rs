//! What a coroutine and its frames keep while a debugger observes them.

use crate::vm::{Language, SlowPath, Thread};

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
pub(crate) enum ObservedStage {
    /// The node with the number has been started.
    Past = 1,
    /// That node's moment is over, and it has yet to run.
    Before,
    /// The moment of the exit is over, and the number counts the results.
    Exiting,
}

impl Observed {
    pub const NOT_AT_ALL: Observed = Observed(0);
    pub const ENTERED: Observed = Observed(1 << 2);
    /// The frame is an observer's. Nothing above it is observed.
    pub const OBSERVER: Observed = Observed(2 << 2);

    pub fn at(stage: ObservedStage, number: u32) -> Observed {
        Observed(number << 2 | stage as u32)
    }

    #[inline]
    pub fn number(self, stage: ObservedStage) -> Option<u32> {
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
                frame.observed = frame
                    .node_index()
                    .map_or(Observed::ENTERED, |index| Observed::at(ObservedStage::Past, index));
            }
        }
        self.observation = observation;
    }

    #[inline(always)]
    pub(crate) fn is_observed(&self) -> bool {
        self.observation.is_some() && !self.is_in_observer()
    }

    #[cold]
    fn is_in_observer(&self) -> bool {
        self.frames
            .get(self.observer_depth as usize)
            .is_some_and(|frame| frame.observed == Observed::OBSERVER)
    }
}
