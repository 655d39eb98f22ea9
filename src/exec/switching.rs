//! Resuming and yielding, in as few turns of the dispatch loop as can be.

use crate::abi::{Count, Link, MAX_NESTING};
use crate::heap::{Gc, Value};
use crate::vm::{Coroutine, CoroutineStatus, Language, Limit, Outcome, Switch, Target, Transfer, Vm};

/// What follows a switch. Unlike a [`Transfer`], it stays in registers.
pub(super) enum Switched<L: Language> {
    Interpret,
    /// The top frame has this resume entry, which has code.
    Enter(Gc<Target<L>>),
    Returned(usize),
    /// The coroutine has yet to call its function.
    Fresh,
    /// Nothing was switched.
    Refused(Limit),
}

impl<L: Language> Vm<L> {
    #[inline(always)]
    pub(super) fn transfer_after_switch(&mut self, switched: Switched<L>) -> Transfer<L> {
        match switched {
            Switched::Interpret => Transfer::Interpret,
            Switched::Enter(entry) => Transfer::EnterResumed(entry),
            Switched::Returned(first) => Transfer::Returned(first),
            Switched::Fresh => self.call_value(0),
            Switched::Refused(limit) => Transfer::Raise(L::limit_error(limit)),
        }
    }

    /// Whether the switch needs nothing of the dispatch loop.
    #[inline(always)]
    pub(super) fn can_switch_at_once(&self, switch: &Switch<L>) -> bool {
        let is_undisturbed = !self.stacks.thread.is_observed() && !self.heap.budget.is_spent();
        is_undisturbed && (switch.to.is_some() || !self.has_boundary_here())
    }

    /// Calls a native function that is likely to switch.
    #[inline(always)]
    pub(super) fn call_to_switch(&mut self, function: usize, link: Link) -> Transfer<L> {
        if self.stacks.thread.is_observed() {
            return Transfer::Call(function, None, link);
        }
        match self.start_native(function, self.target_at(function), link) {
            Ok(Outcome::Switch(switch)) if self.can_switch_at_once(&switch) => {
                let switched = self.switch(switch);
                self.transfer_after_switch(switched)
            }
            result => self.end_native(result),
        }
    }

    /// Makes the top native frame wait, and goes on in the other coroutine.
    #[inline(always)]
    pub(super) fn switch(&mut self, switch: Switch<L>) -> Switched<L> {
        let (to, count, link) = (switch.to, switch.count(), switch.link());
        let frame = self.frame_mut();
        frame.link = frame.link.with(link);
        frame.results = Count::OPEN;
        frame.then = Some(switch.then);
        if to.is_none() && link.has(Link::PASSES_ON) {
            frame.target.suspends.set(true);
        }
        let previous = match to {
            Some(_)
                if self.stacks.thread.nesting + 1 >= MAX_NESTING
                    && let Some(limit) = self.refuse_resume() =>
            {
                return Switched::Refused(limit);
            }
            Some(coroutine) => self.resume(coroutine),
            None => self.leave_for_resumer(CoroutineStatus::Suspended),
        };
        let thread = &self.stacks.thread;
        match thread.frames.last() {
            Some(waiting) if waiting.link.has(Link::PASSES_ON) && !thread.is_observed() => {
                self.pass_on(previous, count)
            }
            _ => self.continue_waiting(previous, count),
        }
    }

    /// A frame that is refused counts as waiting until its error has dropped it.
    #[cold]
    fn refuse_resume(&mut self) -> Option<Limit> {
        self.stacks.thread.nesting += 1;
        let limit = self.exceeded_nesting();
        self.stacks.thread.nesting -= u32::from(limit.is_none());
        limit
    }

    /// Ends the top native frame with the values that `from` has on top.
    #[inline(always)]
    fn pass_on(&mut self, from: Gc<Coroutine<L>>, count: usize) -> Switched<L> {
        let thread = &mut self.stacks.thread;
        let waiting = thread.frames.pop().expect("a frame is waiting");
        thread.nesting -= u32::from(waiting.link.has(Link::WAITING));
        let first = waiting.base() - 1;
        thread.top = first;
        if waiting.link.has(Link::LEADS_WITH_TRUE) {
            self.push(Value::bool(true));
        }
        self.take_values(from, count);
        if !waiting.link.has(Link::DIRECT) {
            return Switched::Returned(first);
        }
        self.go_on_after_call(first);
        if waiting.link.has(Link::WAITING) {
            return Switched::Interpret;
        }
        self.hot_resume_entry().map_or(Switched::Interpret, Switched::Enter)
    }

    /// Starts the coroutine, or else runs the continuation of its top frame.
    #[inline(never)]
    fn continue_waiting(&mut self, from: Gc<Coroutine<L>>, count: usize) -> Switched<L> {
        let first = self.top();
        self.take_values(from, count);
        if self.stacks.thread.frames.is_empty() { Switched::Fresh } else { Switched::Returned(first) }
    }

    /// Gives the coroutine that was running.
    #[inline(always)]
    fn resume(&mut self, coroutine: Gc<Coroutine<L>>) -> Gc<Coroutine<L>> {
        assert!(
            coroutine.status() == CoroutineStatus::Suspended,
            "only a suspended coroutine can be resumed"
        );
        let inherited = self.stacks.thread.nesting + 1;
        coroutine.resumer.set(self.stacks.running);
        let previous = self.hand_over(coroutine, CoroutineStatus::Normal);
        previous.thread.borrow_mut().nesting = inherited;
        self.stacks.thread.nesting += inherited;
        self.stacks.thread.inherited = inherited;
        previous
    }

    /// Gives the coroutine that was running.
    #[inline(always)]
    fn leave_for_resumer(&mut self, leaving_as: CoroutineStatus) -> Gc<Coroutine<L>> {
        let resumer = self.running().resumer.take().expect("only a resumed coroutine gets here");
        let own_nesting = self.stacks.thread.nesting - self.stacks.thread.inherited;
        let previous = self.hand_over(resumer, leaving_as);
        let parked = &mut *previous.thread.borrow_mut();
        parked.nesting = own_nesting;
        parked.inherited = 0;
        previous
    }

    /// Ends the running coroutine. Gives the new position of the top `count` values, which it takes along.
    pub(super) fn return_to_resumer(&mut self, count: usize, leaving_as: CoroutineStatus) -> usize {
        let ended = self.leave_for_resumer(leaving_as);
        let first = self.top();
        self.take_values(ended, count);
        // A coroutine that has failed keeps its error.
        if leaving_as == CoroutineStatus::Failed {
            ended.thread.borrow_mut().top += count;
        }
        first
    }

    /// Callers change the threads' counts only after this. Moving a thread would stall on fresh stores to it.
    #[inline(always)]
    fn hand_over(&mut self, next: Gc<Coroutine<L>>, leaving_as: CoroutineStatus) -> Gc<Coroutine<L>> {
        let previous = self.running();
        previous.status.set(leaving_as);
        next.status.set(CoroutineStatus::Running);
        self.switch_between(previous, next);
        previous
    }

    /// Moves the top values of another coroutine to the running one.
    #[inline(always)]
    fn take_values(&mut self, from: Gc<Coroutine<L>>, count: usize) {
        let first = self.top();
        self.grow_to(first + count);
        let source = &mut *from.thread.borrow_mut();
        source.top -= count;
        let thread = &mut self.stacks.thread;
        for offset in 0..count {
            thread.stack[first + offset] = source.stack[source.top + offset].read_in_parts();
        }
        thread.top = first + count;
    }
}
