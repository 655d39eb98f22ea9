//! Resuming and yielding, in as few turns of the dispatch loop as can be.

use crate::abi::{Count, Link, MAX_NESTING};
use crate::heap::Gc;
use crate::vm::{Coroutine, CoroutineStatus, Language, Limit, Outcome, Switch, Target, Thread, Transfer, Vm};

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
        let (to, count) = (switch.to, switch.count());
        let is_resumable = to.is_none_or(|coroutine| coroutine.status() == CoroutineStatus::Suspended);
        assert!(is_resumable, "only a suspended coroutine can be resumed");
        self.wait_in_switch(&switch);
        let previous = self.running();
        let next = match to {
            Some(_)
                if self.stacks.thread.nesting + 1 >= MAX_NESTING
                    && let Some(limit) = self.refuse_resume() =>
            {
                return Switched::Refused(limit);
            }
            Some(coroutine) => coroutine,
            None => previous.resumer.take().expect("only a resumed coroutine gets here"),
        };
        let parked = &mut *previous.thread.borrow_mut();
        self.hand_over(previous, parked, next);
        if to.is_some() {
            previous.status.set(CoroutineStatus::Normal);
            next.resumer.set(Some(previous));
            self.stacks.thread.inherit_nesting(parked);
        } else {
            previous.status.set(CoroutineStatus::Suspended);
            parked.disown_nesting();
        }
        let Some((first, link)) = self.stacks.thread.pass_on(parked, count) else {
            return self.continue_waiting(parked, count);
        };
        if !link.has(Link::DIRECT) {
            return Switched::Returned(first);
        }
        self.go_on_after_call(first);
        if to.is_none() {
            return Switched::Interpret;
        }
        self.hot_resume_entry().map_or(Switched::Interpret, Switched::Enter)
    }

    #[inline(always)]
    pub(super) fn wait_in_switch(&mut self, switch: &Switch<L>) {
        let frame = self.frame_mut();
        frame.link = frame.link.with(switch.link());
        frame.results = Count::OPEN;
        frame.then = Some(switch.then);
        if switch.to.is_none() && switch.link().has(Link::PASSES_ON) {
            frame.target.suspends.set(true);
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

    /// Starts the coroutine, or else runs the continuation of its top frame.
    #[inline(never)]
    fn continue_waiting(&mut self, from: &mut Thread<L>, count: usize) -> Switched<L> {
        let first = self.top();
        self.take_values(from, count);
        if self.stacks.thread.frames.is_empty() { Switched::Fresh } else { Switched::Returned(first) }
    }

    /// Ends the running coroutine. Gives the new position of the top `count` values, which it takes along.
    pub(super) fn return_to_resumer(&mut self, count: usize, leaving_as: CoroutineStatus) -> usize {
        let ended = self.running();
        let resumer = ended.resumer.take().expect("only a resumed coroutine gets here");
        let parked = &mut *ended.thread.borrow_mut();
        self.hand_over(ended, parked, resumer);
        ended.status.set(leaving_as);
        parked.disown_nesting();
        let first = self.top();
        self.take_values(parked, count);
        // A coroutine that has failed keeps its error.
        if leaving_as == CoroutineStatus::Failed {
            parked.top += count;
        }
        first
    }

    /// Runs `next`. The thread of `previous` goes back to its place there, which is `parked`.
    #[inline(always)]
    fn hand_over(&mut self, previous: Gc<Coroutine<L>>, parked: &mut Box<Thread<L>>, next: Gc<Coroutine<L>>) {
        std::mem::swap(&mut self.stacks.thread, parked);
        std::mem::swap(&mut self.stacks.thread, &mut next.thread.borrow_mut());
        next.status.set(CoroutineStatus::Running);
        self.stacks.running = Some(next);
        self.publish_stack();
        self.heap.touch(previous);
        self.heap.touch(next);
    }

    /// Moves the top values of another coroutine to the running one.
    fn take_values(&mut self, from: &mut Thread<L>, count: usize) {
        let first = self.top();
        self.grow_to(first + count);
        from.top -= count;
        let thread = &mut self.stacks.thread;
        thread.stack[first..][..count].copy_from_slice(&from.stack[from.top..][..count]);
        thread.top = first + count;
    }
}
