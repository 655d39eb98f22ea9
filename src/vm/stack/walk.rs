//! The stack walker: every call under way in a coroutine, whichever tier runs it.
//!
//! Interpreted and native calls have frames. Compiled code has none, but wherever it waits it has left a
//! marker on the stack, whose map lists its own frame and those inlined into it. The walker merges the
//! two by their positions. It changes nothing, so compiled code stays compiled.

use std::cell::Ref;

use super::{Coroutine, Frame, Thread};
use crate::abi::After;
use crate::base::Position;
use crate::heap::{Gc, StackMaps};
use crate::vm::{CodeId, Function, Language, Target, Vm};

/// One call that is under way. It is valid until the next collection.
pub struct Activation<L: Language> {
    target: Gc<Target<L>>,
    node: Option<u32>,
    function: Option<Gc<Function<L>>>,
    is_tail_call: bool,
    is_interrupted: bool,
    frame_index: Option<usize>,
    code: Option<CodeId>,
    is_inlined: bool,
}

impl<L: Language> Activation<L> {
    /// The compiled code that runs it, if any does.
    pub(crate) fn code(&self) -> Option<CodeId> {
        self.code
    }

    /// Whether it is compiled into its caller's code.
    pub(crate) fn is_inlined(&self) -> bool {
        self.is_inlined
    }

    /// What it runs.
    pub fn target(&self) -> &Gc<Target<L>> {
        &self.target
    }

    /// The index of the node that it is at. `None` for a native function.
    pub fn node_index(&self) -> Option<u32> {
        self.node
    }

    /// The function that was called, unless compiled code has done without making it.
    pub fn function(&self) -> Option<Gc<Function<L>>> {
        self.function
    }

    /// Whether it replaced its caller.
    pub fn is_tail_call(&self) -> bool {
        self.is_tail_call
    }

    /// Whether its callee came between two nodes, as a finalizer does, and is no call of its node's.
    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted
    }

    /// Its index in [`Thread::frames`]. `None` in compiled code, which has no frames until
    /// [`Outcome::Inspect`](crate::vm::Outcome::Inspect) has had them written back.
    pub fn frame_index(&self) -> Option<usize> {
        self.frame_index
    }
}

impl<L: Language> Clone for Activation<L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L: Language> Copy for Activation<L> {}

/// A coroutine's activations, innermost first.
pub struct Activations<'a, L: Language> {
    vm: &'a Vm<L>,
    coroutine: Gc<Coroutine<L>>,
    /// The coroutine's stack, unless it is the running one.
    parked: Option<Ref<'a, Thread<L>>>,
    /// The frames and the stack's slots that are yet to be passed.
    frames_left: usize,
    slots_left: usize,
    /// The index of the next frame of the marker at `slots_left`, while that has any.
    compiled_index: Option<usize>,
    /// The next one. The walker stays one ahead, as a caller may know that its callee is a tail call.
    ahead: Option<Found<L>>,
}

/// An activation, before its caller is known.
struct Found<L: Language> {
    activation: Activation<L>,
    /// Of its function, or of its code's marker.
    position: usize,
    callee_is_tail_call: bool,
}

impl<L: Language> Iterator for Activations<'_, L> {
    type Item = Activation<L>;

    fn next(&mut self) -> Option<Activation<L>> {
        let mut found = self.ahead.take()?;
        self.ahead = self.find_next();
        let is_compiled_root = found.activation.code.is_some() && !found.activation.is_inlined;
        found.activation.is_tail_call |= self.ahead.as_ref().is_some_and(|caller| caller.callee_is_tail_call)
            || is_compiled_root && self.was_entered_by_tail_call(found.position);
        Some(found.activation)
    }
}

impl<L: Language> Activations<'_, L> {
    fn thread(&self) -> &Thread<L> {
        self.parked.as_deref().unwrap_or(&self.vm.stacks.thread)
    }

    fn find_next(&mut self) -> Option<Found<L>> {
        if let Some(found) = self.next_compiled() {
            return Some(found);
        }
        let thread = self.thread();
        let frame = thread.frames[..self.frames_left].last();
        let lowest = frame.map_or(0, Frame::base);
        let slots = thread.stack.get(lowest..self.slots_left).unwrap_or_default();
        if let Some(offset) = slots.iter().rposition(|value| StackMaps::decode(value.tag()).is_some()) {
            self.slots_left = lowest + offset;
            self.compiled_index = Some(0);
            return self.next_compiled();
        }
        let frame = frame?;
        let activation = Activation {
            target: frame.target,
            node: frame.node_index(),
            function: thread.stack[lowest - 1].get(),
            is_tail_call: frame.is_tail_call(),
            is_interrupted: frame.after == After::Again,
            frame_index: Some(self.frames_left - 1),
            code: None,
            is_inlined: false,
        };
        self.frames_left -= 1;
        self.slots_left = lowest - 1;
        Some(Found { activation, position: lowest - 1, callee_is_tail_call: false })
    }

    fn next_compiled(&mut self) -> Option<Found<L>> {
        let index = self.compiled_index.take()?;
        let frame = self.vm.heap.compiled_frame(&self.thread().stack[self.slots_left..], index)?;
        let target: Gc<Target<L>> = frame.target.downcast()?;
        let activation = Activation {
            target,
            node: target.native.is_none().then_some(frame.mapped.node),
            function: frame.function.and_then(|function| function.downcast()),
            is_tail_call: frame.mapped.is_tail_call,
            is_interrupted: false,
            frame_index: None,
            code: StackMaps::decode(self.thread().stack[self.slots_left].tag()).map(|(code, _)| code),
            is_inlined: !frame.is_outermost,
        };
        let found = Found {
            activation,
            position: self.slots_left,
            callee_is_tail_call: frame.mapped.callee_is_tail_call,
        };
        self.compiled_index = Some(index + 1);
        Some(found)
    }

    /// Code with further arguments has its marker above where it was called, but still above its caller.
    fn was_entered_by_tail_call(&self, marker: usize) -> bool {
        let above_caller = self.ahead.as_ref().map_or(0, |caller| caller.position + 1);
        let is_this = |&(coroutine, position): &(_, usize)| {
            coroutine == self.coroutine && (above_caller..=marker).contains(&position)
        };
        self.vm.stacks.tail_calls.iter().any(is_this)
    }
}

impl<L: Language> Vm<L> {
    /// The calls under way in any coroutine, innermost first: interpreted, compiled and inlined ones alike.
    pub fn activations<'a>(&'a self, coroutine: &'a Gc<Coroutine<L>>) -> Activations<'a, L> {
        let is_parked = self.stacks.running != Some(*coroutine);
        let mut activations = Activations {
            vm: self,
            coroutine: *coroutine,
            parked: is_parked.then(|| Ref::map(coroutine.thread.borrow(), |thread| &**thread)),
            frames_left: 0,
            slots_left: 0,
            compiled_index: None,
            ahead: None,
        };
        activations.frames_left = activations.thread().frames.len();
        activations.slots_left = activations.thread().top;
        activations.ahead = activations.find_next();
        activations
    }

    /// The innermost line of guest code that is running, compiled or not.
    pub fn position(&self) -> Option<Position> {
        let running = self.stacks.running?;
        let mut activations = self.activations(&running);
        activations.find_map(|activation| Some(activation.target.position_at(activation.node?)))
    }
}
