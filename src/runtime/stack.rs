//! A coroutine's guest stack and frames.
//!
//! Every slot always holds a valid value: a collection clears those that it does not trace.
//! A function lies in the slot under its frame's base, and its results replace it there.

use super::observation::Observed;
use super::{Function, Native, Target, Vm};
use crate::heap::{Gc, Tracer, Value};
use crate::node::{After, Count, Language, Limit, Node, Slot};

/// As in Lua 5.4.
const MAX_SLOTS: usize = 1_000_000;
/// The room that an error handler gets after an overflow.
const HANDLER_SLOTS: usize = 10_000;
/// A larger stack would count against the memory limit for no reason.
const MAX_REUSED_SLOTS: usize = 512;
/// The most slots that compiled code may use, its inlined frames included.
pub(crate) const MAX_COMPILED_SLOTS: usize = 4096;

/// How a frame was entered, and what it is waiting for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Link(u8);

impl Link {
    pub const NONE: Link = Link(0);
    /// The frame beneath is interpreted, and goes on at its next node.
    pub const DIRECT: Link = Link(1);
    pub const TAIL: Link = Link(2);
    /// A native frame whose call or resume counts toward the nesting limit.
    pub const WAITING: Link = Link(4);
    pub const PROTECTED: Link = Link(8);
    pub const UNYIELDING: Link = Link(16);

    #[inline(always)]
    pub fn has(self, other: Link) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub fn with(self, other: Link) -> Link {
        Link(self.0 | other.0)
    }

    pub fn entry_part(self) -> Link {
        Link(self.0 & (Link::DIRECT.0 | Link::TAIL.0))
    }
}

/// One activation in the interpreter.
pub struct Frame<L: Language> {
    pub(crate) target: Gc<Target<L>>,
    /// The running node. In the top frame it is current only outside the interpreter's loop.
    pub(crate) node: *const Node<L>,
    /// Where a native frame goes on.
    pub(crate) then: Option<Native<L>>,
    pub(crate) base: u32,
    /// The further arguments, which lie under the function's slot.
    pub(crate) varargs: u32,
    /// Of the call that this frame is making.
    pub(crate) results: Count,
    pub(crate) after: After,
    pub(crate) link: Link,
    pub(crate) observed: Observed,
}

impl<L: Language> Frame<L> {
    #[inline(always)]
    pub(crate) fn new(target: Gc<Target<L>>, base: usize, link: Link) -> Self {
        let node = target.nodes.as_ptr();
        Frame {
            target,
            node,
            then: None,
            base: base as u32,
            varargs: 0,
            results: Count::OPEN,
            after: After::Next,
            link,
            observed: Observed::NOT_AT_ALL,
        }
    }

    /// What it runs.
    #[inline]
    pub fn target(&self) -> Gc<Target<L>> {
        self.target
    }

    /// The stack position of its first slot. Its function is in the one before.
    #[inline(always)]
    pub fn base(&self) -> usize {
        self.base as usize
    }

    /// The index of the node that it is at. `None` for a native frame.
    pub fn node_index(&self) -> Option<u32> {
        self.target.native.is_none().then(|| self.target.index_of(self.node))
    }

    /// The stack positions of its further arguments.
    pub fn varargs(&self) -> std::ops::Range<usize> {
        self.base() - 1 - self.varargs as usize..self.base() - 1
    }

    /// Whether it replaced its caller's frame.
    pub fn is_tail_call(&self) -> bool {
        self.link.has(Link::TAIL)
    }

    /// Whether it is a native frame that catches the errors of its call.
    pub fn is_protected(&self) -> bool {
        self.link.has(Link::PROTECTED)
    }

    /// Where it goes on after the call that it is making.
    pub fn after(&self) -> After {
        self.after
    }

    /// Where the caller put the function, and expects the results.
    #[inline(always)]
    pub(crate) fn result_position(&self) -> usize {
        let moved = if self.target.is_vararg { self.varargs + self.target.parameters + 1 } else { 0 };
        (self.base - 1 - moved) as usize
    }
}

/// A coroutine's stack and frames.
pub struct Thread<L: Language> {
    pub(crate) stack: Vec<Value>,
    /// The end of a native frame, of open values, or of what a collection must keep.
    pub(crate) top: usize,
    pub(crate) frames: Vec<Frame<L>>,
    /// Waiting native frames, here and in the resumers.
    pub(crate) nesting: u32,
    /// The resumers' share of that.
    pub(crate) inherited: u32,
    pub(crate) unyielding: u32,
    pub(super) observation: Option<[u32; 3]>,
    /// Where the frame of the latest observer was.
    pub(super) observer_depth: u32,
}

impl<L: Language> Default for Thread<L> {
    fn default() -> Self {
        Thread {
            stack: Vec::new(),
            top: 0,
            frames: Vec::new(),
            nesting: 0,
            inherited: 0,
            unyielding: 0,
            observation: None,
            observer_depth: 0,
        }
    }
}

impl<L: Language> Thread<L> {
    /// Field by field, which stays in registers where `mem::swap` goes through the stack (`coroutines`).
    #[inline(always)]
    pub(super) fn swap(&mut self, other: &mut Self) {
        macro_rules! swap_all {
            ($($field:ident),*) => {{
                let Thread { $($field),* } = self;
                $(std::mem::swap($field, &mut other.$field);)*
            }};
        }
        swap_all!(stack, top, frames, nesting, inherited, unyielding, observation, observer_depth);
    }

    /// The frames, outermost first. Those of compiled code are missing until
    /// [`Outcome::Inspect`](super::Outcome::Inspect) has had them written back.
    #[inline]
    pub fn frames(&self) -> &[Frame<L>] {
        &self.frames
    }

    /// The values, up to the top.
    #[inline]
    pub fn values(&self) -> &[Value] {
        &self.stack[..self.top]
    }

    /// The values, up to the top.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [Value] {
        &mut self.stack[..self.top]
    }

    /// The function that a frame runs.
    pub fn function_of(&self, frame: &Frame<L>) -> Gc<Function<L>> {
        self.stack[frame.base() - 1].get().expect("a function lies under every frame")
    }

    /// Whether no frame forbids yielding.
    pub fn can_yield(&self) -> bool {
        self.unyielding == 0
    }

    /// Drops the values, if nothing else of a call is left and the stack is small. Says whether it did.
    #[inline]
    pub(super) fn clear_for_reuse(&mut self) -> bool {
        let is_reusable = self.frames.is_empty()
            && !self.is_observed()
            && (1..=MAX_REUSED_SLOTS).contains(&self.stack.len());
        if is_reusable {
            self.top = 0;
        }
        is_reusable
    }

    /// The memory of the stack and the frames.
    pub(super) fn bytes(&self) -> usize {
        size_of_val(self.stack.as_slice()) + self.frames.capacity() * size_of::<Frame<L>>()
    }

    pub(crate) fn trace(&mut self, tracer: &mut Tracer) {
        // Frames that are waiting may use slots above the top when they go on.
        let needed = self.top + MAX_COMPILED_SLOTS;
        if self.stack.len() > 2 * needed {
            self.stack.truncate(needed);
            self.stack.shrink_to_fit();
            self.frames.shrink_to(2 * self.frames.len());
        }
        tracer.stack(&mut self.stack, self.top);
        self.frames.iter().for_each(|frame| tracer.object(frame.target));
    }

    /// Counts a native frame that has begun to wait.
    #[inline]
    pub(crate) fn start_waiting(&mut self, link: Link) {
        self.nesting += u32::from(link.has(Link::WAITING));
        self.unyielding += u32::from(link.has(Link::UNYIELDING));
    }

    /// Ends a native frame's wait.
    #[inline]
    pub(crate) fn stop_waiting(&mut self, index: usize) {
        let link = &mut self.frames[index].link;
        self.nesting -= u32::from(link.has(Link::WAITING));
        self.unyielding -= u32::from(link.has(Link::UNYIELDING));
        *link = link.entry_part();
    }
}

/// The running coroutine's stack. Positions count from its bottom.
impl<L: Language> Vm<L> {
    /// The running coroutine's stack and frames.
    #[inline(always)]
    pub fn thread(&self) -> &Thread<L> {
        &self.thread
    }

    /// The top frame.
    #[inline(always)]
    pub fn frame(&self) -> &Frame<L> {
        self.thread.frames.last().expect("guest code is running")
    }

    #[inline(always)]
    pub(crate) fn frame_mut(&mut self) -> &mut Frame<L> {
        self.thread.frames.last_mut().expect("guest code is running")
    }

    /// The value at a position.
    #[inline]
    pub fn at(&self, position: usize) -> Value {
        self.thread.stack[position]
    }

    /// Writes the value at a position.
    #[inline]
    pub fn set_at(&mut self, position: usize, value: Value) {
        self.thread.stack[position] = value;
    }

    /// The values at a range of positions.
    #[inline]
    pub fn span(&self, positions: std::ops::Range<usize>) -> &[Value] {
        &self.thread.stack[positions]
    }

    /// The position of a slot of the top frame.
    #[inline(always)]
    pub fn position_of(&self, slot: Slot) -> usize {
        self.frame().base() + slot.index()
    }

    /// A slot of the top frame.
    #[inline]
    pub fn slot(&self, slot: Slot) -> Value {
        self.at(self.position_of(slot))
    }

    /// Writes a slot of the top frame.
    #[inline]
    pub fn set_slot(&mut self, slot: Slot, value: Value) {
        self.set_at(self.position_of(slot), value);
    }

    /// The position after the last value.
    #[inline(always)]
    pub fn top(&self) -> usize {
        self.thread.top
    }

    /// Moves the top within the slots that the frame has, leaving their values as they are.
    #[inline(always)]
    pub fn set_top(&mut self, top: usize) {
        assert!(top <= self.thread.stack.len());
        self.thread.top = top;
    }

    /// Pushes a value. Ask [`Vm::reserve`] first if a guest decides how many.
    #[inline]
    pub fn push(&mut self, value: impl Into<Value>) {
        let top = self.thread.top;
        self.grow_to(top + 1);
        self.thread.stack[top] = value.into();
        self.thread.top = top + 1;
    }

    /// Pushes the first values, and then those that the language's state has.
    #[inline(always)]
    pub fn push_from<const N: usize>(&mut self, first: [Value; N], rest: impl Fn(&L) -> &[Value]) {
        let (top, end) = (self.thread.top, self.thread.top + N + rest(&self.language).len());
        self.grow_to(end);
        let (head, tail) = self.thread.stack[top..end].split_at_mut(N);
        head.iter_mut().zip(first).for_each(|(slot, value)| *slot = value);
        // One wide load would stall on the two narrow stores that wrote the value.
        tail.iter_mut()
            .zip(rest(&self.language))
            .for_each(|(slot, value)| *slot = Value::new(value.tag, value.bits));
        self.thread.top = end;
    }

    /// Pops a value.
    #[inline]
    pub fn pop(&mut self) -> Value {
        self.thread.top -= 1;
        self.thread.stack[self.thread.top]
    }

    /// Puts a value at a position, moving those from there to the top up.
    pub fn insert(&mut self, position: usize, value: Value) {
        self.push(value);
        self.thread.stack[position..self.thread.top].rotate_right(1);
    }

    /// Whether this many more values fit under the stack's limit.
    pub fn reserve(&mut self, count: usize) -> bool {
        let end = self.thread.top.saturating_add(count);
        let fits = end <= MAX_SLOTS.max(self.thread.stack.len());
        if fits {
            self.grow_to(end);
        }
        fits
    }

    /// Whether compiled code may start in a frame at `base`. An exit from it grows the stack whatever
    /// the limit, so the last frames are left to the interpreter, which raises the overflow.
    #[inline(always)]
    pub(crate) fn may_run_compiled(&self, base: usize) -> bool {
        base < MAX_SLOTS - MAX_COMPILED_SLOTS && !self.thread.is_observed()
    }

    /// Makes room for a frame that ends at `end`.
    #[inline(always)]
    pub(crate) fn ensure_slots(&mut self, end: usize) -> Result<(), L::Error> {
        if end <= self.thread.stack.len() { Ok(()) } else { self.grow_or_overflow(end) }
    }

    #[cold]
    fn grow_or_overflow(&mut self, end: usize) -> Result<(), L::Error> {
        if self.try_grow_to(end) {
            return Ok(());
        }
        let in_handler = self.thread.stack.len() >= MAX_SLOTS + HANDLER_SLOTS;
        self.grow_to(MAX_SLOTS + HANDLER_SLOTS);
        Err(L::limit_error(if in_handler { Limit::Handler } else { Limit::Stack }))
    }

    pub(crate) fn try_grow_to(&mut self, end: usize) -> bool {
        if end <= MAX_SLOTS {
            self.grow_to(end);
        }
        end <= self.thread.stack.len()
    }

    /// Grows the stack whatever its limit.
    #[inline(always)]
    pub(crate) fn grow_to(&mut self, end: usize) {
        if end > self.thread.stack.len() {
            self.resize_stack((2 * end).min(MAX_SLOTS).max(end));
        }
    }

    #[cold]
    fn resize_stack(&mut self, slots: usize) {
        let stack = &mut self.thread.stack;
        self.heap.charge(slots.saturating_sub(stack.len()) * size_of::<Value>());
        stack.resize(slots, Value::NIL);
        self.publish_stack();
    }

    #[inline]
    pub(crate) fn publish_stack(&mut self) {
        self.registers.stack = self.thread.stack.as_mut_ptr();
        self.registers.stack_bytes = size_of_val(self.thread.stack.as_slice()) as u32;
    }

    /// Drops the frames above the native frame with this index, which becomes the running one.
    /// Only for an unwinder, and only down to the nearest protected frame.
    pub fn drop_frames_above(&mut self, index: usize) {
        let top = self.thread.frames[index + 1].result_position();
        (index..self.thread.frames.len()).for_each(|dropped| self.thread.stop_waiting(dropped));
        self.thread.frames.truncate(index + 1);
        self.thread.top = top;
        if self.thread.stack.len() > MAX_SLOTS && top + MAX_COMPILED_SLOTS < MAX_SLOTS {
            self.resize_stack(MAX_SLOTS);
        }
    }

    /// Raises the top past all that the top frame's node may be using.
    pub(super) fn cover_frame(&mut self) {
        let (base, slots) = (self.frame().base(), self.frame().target.slots as usize);
        self.thread.top = self.thread.top.max(base + slots);
    }

    /// Counts the copying of a list of values as work.
    #[inline(always)]
    pub(crate) fn spend_on_values(&self, count: usize) {
        self.heap.budget.spend_on_bytes(count * size_of::<Value>());
    }

    /// Moves the values from `from` to the top down to `to`.
    #[inline]
    pub(crate) fn move_down(&mut self, from: usize, to: usize) {
        let top = self.thread.top;
        match top - from {
            0 => {}
            1 => self.thread.stack[to] = self.thread.stack[from],
            count => {
                self.thread.stack.copy_within(from..top, to);
                self.spend_on_values(count);
            }
        }
        self.thread.top = top - (from - to);
    }

    /// Pads with nils or truncates, so that the top is `end`.
    #[inline]
    pub fn resize_to(&mut self, end: usize) {
        while self.thread.top < end {
            self.push(Value::NIL);
        }
        self.thread.top = end;
    }
}
