//! A resume that compiled code makes, of a coroutine that goes on in a resume entry and yields from there.
//!
//! One function sees both switches, so the second need not ask who is waiting, or where the values go. Both leave
//! the same frames as any other switch. So whatever is unusual on the way is left to the general code.
//!
//! # Soundness
//!
//! The two threads and their cells are as in `quick_switch`. Each copy is checked against the stack that it fills.
//! A guest's frame points to one of its target's nodes, which it keeps alive.
#![allow(unsafe_code)]

use std::ops::ControlFlow;

use super::compiled::{DIRECT_CALL_BYTES, Takeover};
use super::quick_switch::{Foreseen, copy_few, pad};
use crate::abi::{Link, MAX_NESTING, Registers, Status};
use crate::heap::{Gc, Value};
use crate::vm::{Beneath, Boundary, Coroutine, CoroutineStatus, Language, Vm};

/// The link of a yield's frame, if the guest's frame beneath it goes on at its next node.
const DIRECT_YIELD: Link = Link(Link::DIRECT.0 | Link::PASSES_ON.0);

impl<L: Language> Vm<L> {
    /// Makes a call for compiled code and gives its status, or else does nothing.
    #[inline(always)]
    pub(super) fn round_trip(&mut self, call: &Foreseen<L>) -> Option<i32> {
        let (caller, depth) = (self.stacks.running?, self.stacks.thread.frames.len());
        let mut takeover = self.resume_into_code(caller, call)?;
        let boundary = Boundary { coroutine: caller, depth, beneath: Beneath::CompiledCode };
        let outer = self.control.boundary.replace(boundary);
        // From compiled code to compiled code, the estimates of the host's stack hold.
        self.registers.host_stack -= DIRECT_CALL_BYTES;
        let ending = loop {
            let status = self.run_takeover(&takeover);
            if status == Status::EXIT
                && let Some(results) = self.yield_into_code(caller, takeover.link)
            {
                self.registers.host_stack += DIRECT_CALL_BYTES;
                self.control.boundary = outer;
                return Some(results as i32);
            }
            match self.after_takeover(takeover, status) {
                ControlFlow::Continue(next) => takeover = next,
                ControlFlow::Break(next) => break next,
            }
        };
        self.registers.host_stack += DIRECT_CALL_BYTES;
        Some(self.end_first_turn(outer, call.function, ending))
    }

    /// Resumes a coroutine, and pops the frame that its resume entry takes over.
    #[inline(always)]
    fn resume_into_code(&mut self, caller: Gc<Coroutine<L>>, call: &Foreseen<L>) -> Option<Takeover<L>> {
        let next = call.switch.to.filter(|next| next.status() == CoroutineStatus::Suspended)?;
        // SAFETY: the two cells are distinct, and neither is borrowed.
        let (callers_cell, next_cell) = unsafe { (&mut *caller.thread.as_ptr(), &mut *next.thread.as_ptr()) };
        let (here, there) = (&mut *self.stacks.thread, &mut **next_cell);
        let [beneath @ .., frame, waiting] = &there.frames[..] else { return None };
        if waiting.link != DIRECT_YIELD || there.observation.is_some() || here.nesting >= MAX_NESTING - 1 {
            return None;
        }
        // SAFETY: a guest's frame lies beneath a direct call, at the node that made it.
        let entry = unsafe { &*frame.node }.calls.first()?.resume_entry.get()?;
        let (first, count) = (waiting.base() - 1, call.switch.count());
        let wanted = frame.results.fixed().unwrap_or(count);
        let code = self.jit.code_of(entry)?;
        let fits = code.fits(frame.base(), there.stack.len(), self.registers.host_stack - DIRECT_CALL_BYTES)
            && first + wanted <= there.stack.len()
            && here.frames.len() < here.frames.capacity();
        if !fits || frame.results.fixed().is_none() && entry.open_end() != Some(first + count - frame.base())
        {
            return None;
        }

        let takeover = Takeover::new(entry, frame, beneath.len());
        here.frames.push(call.waiting_frame(Link::NONE));
        here.top -= count;
        // SAFETY: the values lie just above that top, and the other stack has room for those that are wanted.
        unsafe {
            let places = there.stack.as_mut_ptr().add(first);
            copy_few(here.stack.as_ptr().add(here.top), places, count.min(wanted));
            pad(places, count..wanted);
        }
        there.frames.truncate(takeover.depth);
        there.top = first + wanted;
        there.inherit_nesting(here);
        caller.status.set(CoroutineStatus::Normal);
        next.resumer.set(Some(caller));
        std::mem::swap(&mut self.stacks.thread, next_cell);
        std::mem::swap(callers_cell, next_cell);
        self.heap.budget.tick();
        self.run_in(caller, next);
        Some(takeover)
    }

    /// If the code has left for a plain yield, makes that, and ends the caller's resume. Gives the number of its
    /// results. The code's outermost frame was entered by `link`.
    #[inline(never)]
    fn yield_into_code(&mut self, caller: Gc<Coroutine<L>>, link: Link) -> Option<usize> {
        let Registers { code, exit, .. } = self.registers;
        let suspension = self.jit.codes[code].suspension_at(exit).filter(|it| it.is_plain)?;
        let previous = self.stacks.running?;
        debug_assert!(previous.resumer.get() == Some(caller));
        // SAFETY: the two cells are distinct, and neither is borrowed.
        let (previous_cell, callers_cell) =
            unsafe { (&mut *previous.thread.as_ptr(), &mut *caller.thread.as_ptr()) };
        let (here, there) = (&mut *self.stacks.thread, &mut **callers_cell);
        let origin = suspension.origin_in(&self.exit_values) as usize;
        let values = origin + suspension.function as usize + 1;
        let count = (suspension.top - suspension.function - 1) as usize;
        let waiting = there.frames.last()?;
        let (first, lead) = (waiting.base() - 1, usize::from(waiting.link.has(Link::LEADS_WITH_TRUE)));
        let fits = origin + suspension.end as usize <= here.stack.len() && first + count < there.stack.len();
        if !fits || !here.can_yield() || here.observation.is_some() || there.observation.is_some() {
            return None;
        }

        // SAFETY: the values lie before the suspension's end, and the other stack has room for one more.
        unsafe {
            let places = there.stack.as_mut_ptr().add(first);
            // Compiled code reads a first result without asking whether there is one.
            places.write(if lead == 1 { Value::bool(true) } else { Value::NIL });
            copy_few(here.stack.as_ptr().add(values), places.add(lead), count);
        }
        there.top = first + lead + count;
        there.nesting -= 1;
        there.frames.pop();
        here.top = values;
        here.disown_nesting();
        suspension.push_frames(&suspension.frames, here, &self.exit_values, link);
        previous.status.set(CoroutineStatus::Suspended);
        previous.resumer.set(None);
        std::mem::swap(&mut self.stacks.thread, callers_cell);
        std::mem::swap(previous_cell, callers_cell);
        self.run_in(previous, caller);
        Some(lead + count)
    }
}
