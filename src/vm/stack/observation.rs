//! What a coroutine and its frames keep while a debugger observes them.

use crate::vm::{Frame, Language, SlowPath, Thread, Vm};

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
    /// As it does elsewhere, and once more if its coroutine was suspended during its call.
    AgainIfSuspended,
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

impl<L: Language> Frame<L> {
    fn skip_past_moments(&mut self) {
        let past = |index| Observed::at(ObservedStage::Past, index);
        self.observed = self.node_index().map_or(Observed::ENTERED, past);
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
        if (self.observation.is_none() || self.unobserved > 0) && !self.is_in_observer() {
            self.frames.iter_mut().for_each(Frame::skip_past_moments);
            self.suspended_frames = 0;
        }
        self.observation = observation;
        self.unobserved = 0;
    }

    /// For an observation that had to start before the frames of compiled code were visible.
    #[cfg(all(feature = "lua", unix))]
    pub(crate) fn observe_new_frames(&mut self) {
        let new = self.frames.iter_mut().filter(|frame| frame.observed == Observed::NOT_AT_ALL);
        new.for_each(Frame::skip_past_moments);
    }

    /// Changes what the language keeps for an observation that goes on, paused or not.
    pub fn update_observation(&mut self, observation: [u32; 3]) {
        self.observation = self.observation.and(Some(observation));
    }

    #[inline(always)]
    pub(crate) fn is_observed(&self) -> bool {
        if self.observation.is_none() {
            return false;
        }
        std::hint::cold_path();
        self.unobserved == 0 && !self.is_in_observer()
    }

    #[cold]
    fn is_in_observer(&self) -> bool {
        self.frames
            .get(self.observer_depth as usize)
            .is_some_and(|frame| frame.observed == Observed::OBSERVER)
    }
}

impl<L: Language> Vm<L> {
    /// From an observer that is asked about a node: lets the coroutine run unobserved, compiled code included, for
    /// up to about this many nodes. Gives their number, which is an estimate, as only the budget is counted.
    pub fn pause_observation(&mut self, most_nodes: u32) -> u32 {
        let nodes_per_unit = self.nodes_per_unit();
        self.pause_observation_by_units(most_nodes / nodes_per_unit) * nodes_per_unit
    }

    /// Likewise for up to this many units of the budget, and gives their number.
    pub(crate) fn pause_observation_by_units(&mut self, most_units: u32) -> u32 {
        /// Other code may run soon, and needs an estimate of its own.
        const MAX_UNITS: u32 = 20_000;
        let units = most_units.min(MAX_UNITS);
        if units > 0 {
            self.stacks.thread.unobserved = units;
            self.pacing.unobserved_since = self.work_done();
            self.poll_within(units);
        }
        units
    }

    /// A unit is an iteration of the running loop or else a call, with what is inlined in it.
    fn nodes_per_unit(&self) -> u32 {
        /// Most of a larger body is skipped each time.
        const MAX_NODES: u32 = 48;
        let Some(index) = self.frame().node_index() else { return 1 };
        let target = self.frame().target;
        let loops = target.tree().loops();
        let nodes = match loops.iter().rposition(|range| range.contains(index)) {
            Some(innermost) => {
                let entry = target.loop_entries.borrow().get(innermost).copied().flatten();
                let compiled = entry.map_or(0, |entry| entry.latest.get().nodes);
                compiled.max(loops[innermost].end + 1 - loops[innermost].header)
            }
            None => target.latest.get().nodes.max(target.nodes.len() as u32) / 2,
        };
        nodes.clamp(1, MAX_NODES)
    }

    /// At a poll, counts the work since the last toward a pause in the running coroutine's observation.
    /// Says whether that pause is over, and no node has been observed since.
    pub(crate) fn count_unobserved_work(&mut self) -> bool {
        let now = self.work_done();
        let work = now.saturating_sub(std::mem::replace(&mut self.pacing.unobserved_since, now));
        let thread = &mut self.stacks.thread;
        let was_paused = thread.unobserved > 0;
        thread.unobserved = u64::from(thread.unobserved).saturating_sub(work) as u32;
        self.pacing.must_observe = (self.pacing.must_observe || was_paused) && thread.is_observed();
        self.pacing.must_observe
    }
}
