//! The stack as a native function that is written in C uses it: a step at a time, and each as short as can be.
//!
//! # Soundness
//!
//! The top never lies beyond the stack's end. Whatever raises it has grown the stack first.
#![allow(unsafe_code)]

use std::cell::Cell;

use crate::heap::{Gc, Value};
use crate::vm::{Coroutine, CoroutineStatus, Language, Thread, Vm};

impl<L: Language> Vm<L> {
    #[inline(always)]
    pub(crate) fn value_below_top(&self, position: usize) -> Option<Value> {
        let thread = &*self.stacks.thread;
        // SAFETY: the position is below the top.
        (position < thread.top).then(|| unsafe { thread.stack.get_unchecked(position) }.read_in_parts())
    }

    #[inline(always)]
    pub(crate) fn values_from_mut(&mut self, position: usize) -> Option<&mut [Value]> {
        self.stacks.thread.values_mut().get_mut(position..)
    }

    /// Pushes a value unless the stack would have to grow, and says whether it did.
    #[inline(always)]
    pub(crate) fn push_in_place(&mut self, value: Value) -> bool {
        let thread = &mut *self.stacks.thread;
        let top = thread.top;
        let Some(slot) = thread.stack.get_mut(top) else { return false };
        *slot = value;
        thread.top = top + 1;
        true
    }

    /// Pops the values from a position up, if there are any.
    #[inline(always)]
    pub(crate) fn lower_top(&mut self, top: usize) {
        self.stacks.thread.top = top.min(self.top());
    }

    /// Puts values at a position, moving those from there to the top up.
    #[inline(always)]
    pub(crate) fn insert_all<const N: usize>(&mut self, position: usize, values: [Value; N]) {
        let top = self.top();
        self.grow_to(top + N);
        let slots = &mut self.stacks.thread.stack[position..top + N];
        let slots = Cell::from_mut(slots).as_slice_of_cells();
        slots[N..]
            .iter()
            .zip(&slots[..top - position])
            .rev()
            .for_each(|(to, from)| to.set(from.get().read_in_parts()));
        for index in 0..N {
            slots[index].set(values[index]);
        }
        self.stacks.thread.top = top + N;
    }

    #[inline(always)]
    pub(crate) fn is_poll_due(&self) -> bool {
        self.heap.budget.is_spent()
    }

    /// The coroutine whose stack is in the engine.
    #[inline(always)]
    pub(crate) fn running_if_any(&self) -> Option<Gc<Coroutine<L>>> {
        self.stacks.running
    }

    /// Sets that coroutine's status.
    pub(crate) fn set_running_status(&mut self, status: CoroutineStatus) {
        self.running().status.set(status);
    }

    /// Drops that coroutine's frames and values.
    pub(crate) fn clear_stack(&mut self) {
        let observation = self.stacks.thread.observation;
        *self.stacks.thread = Thread { observation, ..Thread::default() };
        self.publish_stack();
    }

    /// Makes any coroutine's stack the one in the engine. The one that is left, if it has no frames and is not
    /// running, is suspended if it has a function to call, and else finished.
    pub(crate) fn turn_to_stack_of(&mut self, coroutine: Gc<Coroutine<L>>) {
        use CoroutineStatus::{Finished, Suspended};
        if let Some(left) = self.stacks.running
            && self.stacks.thread.frames.is_empty()
            && matches!(left.status(), Suspended | Finished)
        {
            left.status.set(if self.top() > 0 { Suspended } else { Finished });
        }
        self.switch_to(Some(coroutine));
    }
}
