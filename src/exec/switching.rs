//! Resuming and yielding, in as few turns of the dispatch loop as can be.

use crate::abi::{Count, Link};
use crate::heap::Gc;
use crate::vm::{Coroutine, CoroutineStatus, Language, Native, Transfer, Vm};

impl<L: Language> Vm<L> {
    /// Whether a yield must be left to a dispatch loop further out.
    #[inline]
    pub(super) fn is_on_floor(&self) -> bool {
        self.running == self.floor.map(|floor| floor.coroutine)
    }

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
        if self.thread.frames.is_empty() {
            return self.call_value(0);
        }
        // The native function that was waiting mostly returns at once, and its caller goes on.
        while !self.heap.budget.is_spent() && !self.is_at_floor() {
            match self.deliver(first) {
                Transfer::Returned(results) => first = results,
                other => return other,
            }
        }
        Transfer::Returned(first)
    }

    #[inline]
    fn is_at_floor(&self) -> bool {
        self.is_on_floor() && self.floor.is_some_and(|floor| floor.depth == self.thread.frames.len())
    }

    #[inline(always)]
    fn resume(&mut self, coroutine: Gc<Coroutine<L>>, count: usize) -> usize {
        assert!(
            coroutine.status() == CoroutineStatus::Suspended,
            "only a suspended coroutine can be resumed"
        );
        let inherited = self.thread.nesting;
        coroutine.resumer.set(self.running);
        let first = self.switch_with(coroutine, count, CoroutineStatus::Normal);
        (self.thread.nesting, self.thread.inherited) = (self.thread.nesting + inherited, inherited);
        first
    }

    /// Gives the position of the values that it takes along.
    #[inline]
    pub(super) fn return_to_resumer(&mut self, count: usize, leaving_as: CoroutineStatus) -> usize {
        let resumer = self.running().resumer.take().expect("only a resumed coroutine gets here");
        self.thread.nesting -= std::mem::take(&mut self.thread.inherited);
        self.switch_with(resumer, count, leaving_as)
    }
}
