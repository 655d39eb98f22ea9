//! Resuming and yielding in general. `quick_switch` has the usual case.

use super::quick_switch::Passed;
use crate::abi::{After, Link, MAX_NESTING};
use crate::heap::Gc;
use crate::vm::{Coroutine, CoroutineStatus, Language, Limit, Switch, Thread, Transfer, Vm};

impl<L: Language> Vm<L> {
    /// Makes the switch in place of a call, if it is a quick one.
    #[inline(always)]
    pub(super) fn switch_at_once(&mut self, function: usize, link: Link) -> Option<Transfer<L>> {
        let call = self.foresee_switch(function)?;
        if call.switch.to.is_none() {
            return self.yield_quickly(&call, link).map(after_yield);
        }
        let passed = self.resume_quickly(&call, link)?;
        Some(self.after_resume(passed))
    }

    /// Calls a native function that is likely to yield.
    #[inline(always)]
    pub(super) fn call_to_yield(&mut self, function: usize, link: Link) -> Transfer<L> {
        let passed = self.foresee_switch(function).and_then(
            #[inline(always)]
            |call| self.yield_quickly(&call, link),
        );
        match passed {
            Some(passed) => after_yield(passed),
            None => Transfer::Call(function, None, link),
        }
    }

    #[inline(always)]
    pub(super) fn after_resume(&mut self, passed: Passed) -> Transfer<L> {
        if let Passed::Returned(first) = passed
            && let Some(next) = self.return_after_resume(first)
        {
            return next;
        }
        self.hot_resume_entry().map_or(Transfer::Interpret, Transfer::EnterResumed)
    }

    /// As [`Vm::return_to_guest`], and also through a frame that has yielded in a tail call.
    /// That can be no boundary's last frame, as a coroutine that has just been resumed has none.
    #[inline(never)]
    fn return_after_resume(&mut self, first: usize) -> Option<Transfer<L>> {
        let caller = self.stacks.thread.frames.last();
        if !caller.is_some_and(|frame| frame.after == After::Return) {
            return self.return_to_guest(first);
        }
        match self.deliver(first) {
            Transfer::Returned(results) => self.return_to_guest(results),
            next => Some(next),
        }
    }

    /// Makes the switch that the top native frame has asked for.
    #[inline(never)]
    pub(super) fn switch(&mut self, switch: Switch<L>) -> Transfer<L> {
        let is_resumable = switch.to.is_none_or(|coroutine| coroutine.status() == CoroutineStatus::Suspended);
        assert!(is_resumable, "only a suspended coroutine can be resumed");
        self.wait_in_switch(&switch);
        let Some(next) = switch.to else {
            return Transfer::Returned(self.return_to_resumer(switch.count(), CoroutineStatus::Suspended));
        };
        if self.stacks.thread.nesting + 1 >= MAX_NESTING
            && let Some(limit) = self.refuse_resume()
        {
            return Transfer::Raise(L::limit_error(limit));
        }
        let previous = self.running();
        self.hand_over(previous, next);
        previous.status.set(CoroutineStatus::Normal);
        next.resumer.set(Some(previous));
        let mut parked = previous.thread.borrow_mut();
        self.stacks.thread.inherit_nesting(&mut parked);
        let first = self.take_values(&mut parked, switch.count());
        drop(parked);
        self.stacks.thread.suspended_frames = self.stacks.thread.frames.len() as u32;
        if self.stacks.thread.frames.is_empty() { self.call_value(0) } else { Transfer::Returned(first) }
    }

    /// Makes the top native frame wait, and notes that its function is one that switches.
    pub(super) fn wait_in_switch(&mut self, switch: &Switch<L>) {
        let frame = self.frame_mut();
        *frame = frame.waiting_in(switch);
        let target = frame.target;
        if switch.link().has(Link::PASSES_ON) {
            target.switches.set(true);
            match switch.to {
                Some(_) => target.entry.set(self.targets.entry_points.resuming),
                None => target.suspends.set(true),
            }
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

    /// Leaves the running coroutine. Gives the new position of the top `count` values, which it takes along.
    pub(super) fn return_to_resumer(&mut self, count: usize, leaving_as: CoroutineStatus) -> usize {
        let left = self.running();
        let resumer = left.resumer.take().expect("only a resumed coroutine gets here");
        self.hand_over(left, resumer);
        left.status.set(leaving_as);
        let parked = &mut *left.thread.borrow_mut();
        parked.disown_nesting();
        let first = self.take_values(parked, count);
        // A coroutine that has failed keeps its error.
        if leaving_as == CoroutineStatus::Failed {
            parked.top += count;
        }
        first
    }

    /// Runs `next`. The thread of `previous` goes back to its place there.
    fn hand_over(&mut self, previous: Gc<Coroutine<L>>, next: Gc<Coroutine<L>>) {
        std::mem::swap(&mut self.stacks.thread, &mut previous.thread.borrow_mut());
        std::mem::swap(&mut self.stacks.thread, &mut next.thread.borrow_mut());
        self.run_in(previous, next);
    }

    /// Ends a switch, once the engine has the thread of `next`.
    #[inline(always)]
    pub(super) fn run_in(&mut self, previous: Gc<Coroutine<L>>, next: Gc<Coroutine<L>>) {
        next.status.set(CoroutineStatus::Running);
        self.stacks.running = Some(next);
        self.publish_stack();
        self.heap.touch(previous);
        self.heap.touch(next);
    }

    /// Moves the top values of another coroutine to the running one, and gives their position there.
    fn take_values(&mut self, from: &mut Thread<L>, count: usize) -> usize {
        let first = self.top();
        self.grow_to(first + count);
        from.top -= count;
        let thread = &mut self.stacks.thread;
        thread.stack[first..][..count].copy_from_slice(&from.stack[from.top..][..count]);
        thread.top = first + count;
        first
    }
}

#[inline(always)]
fn after_yield<L: Language>(passed: Passed) -> Transfer<L> {
    match passed {
        Passed::ToNextNode => Transfer::Interpret,
        Passed::Returned(first) => Transfer::Returned(first),
    }
}
