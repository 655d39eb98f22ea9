//! Resuming and yielding, in as few turns of the dispatch loop as can be.

use crate::abi::{Count, Link};
use crate::heap::Gc;
use crate::vm::{Coroutine, CoroutineStatus, Language, Native, Transfer, Vm};

impl<L: Language> Vm<L> {
    /// Resumes a coroutine, or without one yields, passing the top `count` values. The top native frame
    /// goes on in `then`, once it is switched back to.
    #[inline(never)]
    pub(super) fn switch(
        &mut self,
        to: Option<Gc<Coroutine<L>>>,
        count: usize,
        then: Native<L>,
    ) -> Transfer<L> {
        if let Err(error) =
            self.wait(if to.is_some() { Link::WAITING } else { Link::NONE }, Count::OPEN, then)
        {
            return Transfer::Raise(error);
        }
        let mut first = match to {
            Some(coroutine) => self.resume(coroutine, count),
            None => self.return_to_resumer(count, CoroutineStatus::Suspended),
        };
        if self.stacks.thread.frames.is_empty() {
            return self.call_value(0);
        }
        // The native function that was waiting mostly returns at once, and its caller goes on.
        while !self.heap.budget.is_spent() && !self.control.is_at_boundary(&self.stacks) {
            match self.deliver(first) {
                Transfer::Returned(results) => first = results,
                other => return other,
            }
        }
        Transfer::Returned(first)
    }

    #[inline(always)]
    fn resume(&mut self, coroutine: Gc<Coroutine<L>>, count: usize) -> usize {
        assert!(
            coroutine.status() == CoroutineStatus::Suspended,
            "only a suspended coroutine can be resumed"
        );
        let inherited = self.stacks.thread.nesting;
        coroutine.resumer.set(self.stacks.running);
        let first = self.hand_over(coroutine, count, CoroutineStatus::Normal);
        self.stacks.thread.nesting += inherited;
        self.stacks.thread.inherited = inherited;
        first
    }

    /// Gives the position of the values that it takes along.
    #[inline]
    pub(super) fn return_to_resumer(&mut self, count: usize, leaving_as: CoroutineStatus) -> usize {
        let resumer = self.running().resumer.take().expect("only a resumed coroutine gets here");
        let inherited = std::mem::take(&mut self.stacks.thread.inherited);
        self.stacks.thread.nesting -= inherited;
        self.hand_over(resumer, count, leaving_as)
    }

    /// Runs another coroutine, and takes the top `count` values along. Gives their new position.
    #[inline(always)]
    fn hand_over(&mut self, next: Gc<Coroutine<L>>, count: usize, leaving_as: CoroutineStatus) -> usize {
        let previous = self.running();
        previous.status.set(leaving_as);
        next.status.set(CoroutineStatus::Running);
        self.switch_to_other(Some(next));
        let first = self.top();
        let mut source = previous.thread.borrow_mut();
        for &value in &source.stack[source.top - count..source.top] {
            self.push(value);
        }
        // A coroutine that has failed keeps its error.
        if leaving_as != CoroutineStatus::Failed {
            source.top -= count;
        }
        first
    }
}
