//! Observed coroutines, for debuggers and profilers. They run no compiled code, and take one node at
//! a time, so that their language can have a function called at each [`Moment`].

use super::interpreter;
use crate::abi::{After, Count, Link};
use crate::vm::{Frame, Language, Moment, Native, Observed, ObservedStage, Outcome, Stepping, Transfer, Vm};

impl<L: Language> Vm<L> {
    /// Interprets the top frame, and those that it calls, until something else is needed.
    #[cold]
    pub(super) fn interpret_observed(&mut self) -> Transfer<L> {
        self.pacing.must_observe = false;
        while self.stacks.thread.is_observed() {
            self.step_back_if_suspended();
            let &Frame { target, node, observed, .. } = self.frame();
            let index = target.index_of(node);
            let node = &target.nodes[index as usize];
            let stepping = L::stepping(node);
            let is_hidden = matches!(stepping, Stepping::Hidden);
            if !is_hidden && observed.number(ObservedStage::Before).is_none() {
                let (moment, observed) = match observed {
                    Observed::NOT_AT_ALL => (Moment::Entry, Observed::ENTERED),
                    _ => (
                        Moment::Node(observed.number(ObservedStage::Past)),
                        Observed::at(ObservedStage::Before, index),
                    ),
                };
                let frame = self.frame_mut();
                (frame.observed, frame.results, frame.after) = (observed, Count::exactly(0), After::Again);
                match L::observer(self, moment) {
                    Some(function) => return self.call_observer(function),
                    None => continue,
                }
            }
            if !is_hidden {
                self.frame_mut().observed = Observed::at(ObservedStage::Past, index);
            }
            let next = match stepping {
                Stepping::Through(path) => interpreter::step_through(self, node, path),
                _ => interpreter::step(self, false),
            };
            if matches!(next, Transfer::Returned(_)) && self.stacks.thread.is_observed() {
                // The caller may be code that was entered during a pause, which only a poll can stop.
                self.pacing.must_observe = true;
                self.poll_within(0);
            }
            if !matches!(next, Transfer::Interpret) {
                return next;
            }
        }
        Transfer::Interpret
    }

    /// Takes the top frame back to its last node, if that is to run again after a suspension.
    fn step_back_if_suspended(&mut self) {
        let thread = &mut self.stacks.thread;
        let callers = thread.frames.len() as u32 - 1;
        if callers >= thread.suspended_frames {
            return;
        }
        thread.suspended_frames = callers;
        let frame = self.frame_mut();
        let Some(last) = frame.observed.number(ObservedStage::Past) else { return };
        let node = &frame.target.nodes[last as usize];
        if matches!(L::stepping(node), Stepping::AgainIfSuspended) {
            frame.node = node;
        }
    }

    /// The top frame's node is to run once more, which is no new moment.
    pub(super) fn note_repetition(&mut self) {
        let frame = self.frame_mut();
        if let Some(index) = frame.observed.number(ObservedStage::Past) {
            frame.observed = Observed::at(ObservedStage::Before, index);
        }
    }

    fn call_observer(&mut self, function: usize) -> Transfer<L> {
        let target = self.target_at(function);
        self.stacks.thread.observer_depth = self.stacks.thread.frames.len() as u32;
        self.stacks
            .thread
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
        let earlier = std::mem::replace(
            &mut self.frame_mut().observed,
            Observed::at(ObservedStage::Exiting, count as u32),
        );
        let then: Native<L> = |vm| {
            Ok(Outcome::Return(vm.frame().observed.number(ObservedStage::Exiting).unwrap_or(0) as usize))
        };
        if earlier.number(ObservedStage::Exiting).is_some() {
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
        if let Some(count) = observed.number(ObservedStage::Exiting) {
            return Ok(self.top() - count as usize);
        }
        let Some(function) =
            self.stacks.thread.is_observed().then(|| L::observer(self, Moment::Exit(count))).flatten()
        else {
            return Ok(first);
        };
        self.frame_mut().observed = Observed::at(ObservedStage::Exiting, count as u32);
        Err(self.call_observer(function))
    }
}
