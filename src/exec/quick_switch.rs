//! The usual resume or yield. The language foresees the switch, so its native function is not called. The other
//! side waits in a frame that would only return the values, so they go straight to that frame's caller.
//!
//! # Soundness
//!
//! - A coroutine's cell is borrowed only while the engine is, by a collection or by `Vm::with_thread`. So no borrow
//!   is under way here. The other side is not running, so its cell holds its own thread, and not the engine's.
//! - A thread's top lies within its stack. The switch's values are among the arguments, which end there.
//! - The other stack's room for those values is checked. A frame that is called directly has a guest's frame
//!   beneath it, within whose slots lie the results that it wants.
#![allow(unsafe_code)]

use std::ops::Range;

use crate::abi::{Link, MAX_NESTING};
use crate::heap::{Gc, Value};
use crate::vm::{Coroutine, CoroutineStatus, Frame, Function, Language, Switch, Target, Thread, Vm};

/// Where the values of a switch have gone.
#[derive(Clone, Copy)]
pub(super) enum Passed {
    /// The top frame has taken them, and is at its next node.
    ToNextNode,
    /// They are a call's results, from this position up.
    Returned(usize),
}

/// A call of a native function that comes to a switch.
pub(super) struct Foreseen<L: Language> {
    pub function: usize,
    target: Gc<Target<L>>,
    pub switch: Switch<L>,
}

impl<L: Language> Foreseen<L> {
    /// The native function's frame, once it has made the switch.
    #[inline(always)]
    pub fn waiting_frame(&self, link: Link) -> Frame<L> {
        Frame::native(self.target, self.function + 1, link).waiting_in(&self.switch)
    }
}

impl<L: Language> Vm<L> {
    /// `function` is the position of a function, whose arguments end at the top.
    #[inline(always)]
    pub(super) fn foresee_switch(&self, function: usize) -> Option<Foreseen<L>> {
        let thread = &*self.stacks.thread;
        if thread.is_observed() || self.heap.budget.is_spent() {
            return None;
        }
        debug_assert!(function < thread.top && thread.top <= thread.stack.len());
        // SAFETY: the function and its arguments lie in the stack.
        let (callee, arguments) = unsafe {
            let callee = Gc::<Function<L>>::at(thread.stack.get_unchecked(function).bits() as usize);
            (callee, thread.stack.get_unchecked(function + 1..thread.top))
        };
        let switch = L::quick_switch(self, callee, arguments).filter(|it| it.count() <= arguments.len())?;
        Some(Foreseen { function, target: callee.target, switch })
    }

    /// Makes a foreseen resume, or else does nothing.
    #[inline(always)]
    pub(super) fn resume_quickly(&mut self, call: &Foreseen<L>, link: Link) -> Option<Passed> {
        let next = call.switch.to.filter(|next| next.status() == CoroutineStatus::Suspended)?;
        let previous = self.stacks.running?;
        if self.stacks.thread.nesting >= MAX_NESTING - 1 {
            return None;
        }
        self.cross(
            [previous, next],
            call,
            link,
            #[inline(always)]
            |resumer, resumed| {
                previous.status.set(CoroutineStatus::Normal);
                next.resumer.set(Some(previous));
                resumed.inherit_nesting(resumer);
            },
        )
    }

    /// Makes a foreseen yield, or else does nothing.
    #[inline(always)]
    pub(super) fn yield_quickly(&mut self, call: &Foreseen<L>, link: Link) -> Option<Passed> {
        let previous = self.stacks.running?;
        let next = previous.resumer.get()?;
        if call.switch.to.is_some() || self.has_boundary_here() {
            return None;
        }
        self.cross(
            [previous, next],
            call,
            link,
            #[inline(always)]
            |suspended, _| {
                previous.status.set(CoroutineStatus::Suspended);
                previous.resumer.set(None);
                suspended.disown_nesting();
            },
        )
    }

    /// Goes from the running coroutine to another, if that is ready. `relate` then gets their two threads.
    #[inline(always)]
    fn cross(
        &mut self,
        [previous, next]: [Gc<Coroutine<L>>; 2],
        call: &Foreseen<L>,
        link: Link,
        relate: impl FnOnce(&mut Thread<L>, &mut Thread<L>),
    ) -> Option<Passed> {
        debug_assert!(previous != next && next.thread.try_borrow_mut().is_ok());
        // SAFETY: the two cells are distinct, and neither is borrowed.
        let (previous_cell, next_cell) =
            unsafe { (&mut *previous.thread.as_ptr(), &mut *next.thread.as_ptr()) };
        let (here, there) = (&mut *self.stacks.thread, &mut **next_cell);
        let count = call.switch.count();
        let waiting = there.frames.last()?;
        let is_ready = waiting.link.has(Link::PASSES_ON)
            && waiting.base() + count <= there.stack.len()
            && !there.is_observed();
        if !is_ready || here.frames.len() == here.frames.capacity() {
            return None;
        }
        here.frames.push(call.waiting_frame(link));
        relate(here, there);
        here.top -= count;
        // SAFETY: the values lie just above that top, and the other thread is ready for them.
        let passed = unsafe { pass_on(here.stack.as_ptr().add(here.top), count, there) };

        std::mem::swap(&mut self.stacks.thread, next_cell);
        std::mem::swap(previous_cell, next_cell);
        self.heap.budget.tick();
        self.run_in(previous, next);
        Some(passed)
    }
}

/// Ends the top frame with these results.
///
/// # Safety
/// There must be a frame, with room for the values above its base. They must lie in another stack.
#[inline(always)]
unsafe fn pass_on<L: Language>(values: *const Value, count: usize, thread: &mut Thread<L>) -> Passed {
    // SAFETY: the caller's promise, and a direct caller's slots.
    unsafe {
        let waiting = thread.frames.pop().unwrap_unchecked();
        let (stack, first) = (thread.stack.as_mut_ptr(), waiting.base() - 1);
        thread.nesting -= u32::from(waiting.link.has(Link::WAITING));
        let mut end = first;
        if waiting.link.has(Link::LEADS_WITH_TRUE) {
            stack.add(end).write(Value::bool(true));
            end += 1;
        }
        copy_few(values, stack.add(end), count);
        end += count;
        thread.top = end;
        if !waiting.link.has(Link::DIRECT) {
            return Passed::Returned(first);
        }
        let caller = thread.frames.last_mut().unwrap_unchecked();
        caller.node = caller.node.wrapping_add(1);
        if let Some(wanted) = caller.results.fixed() {
            thread.top = first + wanted;
            pad(stack, end..first + wanted);
        }
        Passed::ToNextNode
    }
}

/// For the few values of a switch, a call of `memcpy` or a vectorized loop would cost more than it saves.
///
/// # Safety
/// As for `ptr::copy_nonoverlapping`.
#[inline(always)]
pub(super) unsafe fn copy_few(from: *const Value, to: *mut Value, count: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        let copy = |index| to.add(index).write((*from.add(index)).read_in_parts());
        match count {
            0 => {}
            1 => copy(0),
            2 => (0..2).for_each(copy),
            _ => to.copy_from_nonoverlapping(from, count),
        }
    }
}

/// Writes nils. Volatile stores are not made into a call of `memset`.
///
/// # Safety
/// The places must be valid.
#[inline(always)]
pub(super) unsafe fn pad(values: *mut Value, places: Range<usize>) {
    for index in places {
        // SAFETY: the caller's promise.
        unsafe { values.add(index).write_volatile(Value::NIL) };
    }
}
