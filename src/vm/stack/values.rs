//! Reading, writing and growing the running coroutine's stack.

use crate::abi::MAX_COMPILED_SLOTS;
use crate::heap::Value;
use crate::vm::{Frame, Language, Limit, Slot, Thread, Vm};

/// As in Lua 5.4.
const MAX_SLOTS: usize = 1_000_000;
/// The room that an error handler gets after an overflow.
const HANDLER_SLOTS: usize = 10_000;
const FEW_VALUES: usize = 6;

/// An exit from compiled code grows the stack whatever the limit. So the last frames are left to the interpreter,
/// which raises the overflow.
#[inline(always)]
pub(crate) fn has_room_for_code(base: usize) -> bool {
    base < MAX_SLOTS - MAX_COMPILED_SLOTS
}

/// The running coroutine's stack. Positions count from its bottom.
impl<L: Language> Vm<L> {
    /// The running coroutine's stack and frames.
    #[inline(always)]
    pub fn thread(&self) -> &Thread<L> {
        &self.stacks.thread
    }

    /// The top frame.
    #[inline(always)]
    pub fn frame(&self) -> &Frame<L> {
        self.stacks.thread.frames.last().expect("guest code is running")
    }

    #[inline(always)]
    pub(crate) fn frame_mut(&mut self) -> &mut Frame<L> {
        self.stacks.thread.frames.last_mut().expect("guest code is running")
    }

    /// The value at a position.
    #[inline]
    pub fn at(&self, position: usize) -> Value {
        self.stacks.thread.stack[position]
    }

    /// Writes the value at a position.
    #[inline]
    pub fn set_at(&mut self, position: usize, value: Value) {
        self.stacks.thread.stack[position] = value;
    }

    /// The values at a range of positions.
    #[inline]
    pub fn span(&self, positions: std::ops::Range<usize>) -> &[Value] {
        &self.stacks.thread.stack[positions]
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
        self.stacks.thread.top
    }

    /// Moves the top within the slots that the frame has, leaving their values as they are.
    #[inline(always)]
    pub fn set_top(&mut self, top: usize) {
        assert!(top <= self.stacks.thread.stack.len());
        self.stacks.thread.top = top;
    }

    /// Pushes a value. Ask [`Vm::reserve`] first if a guest decides how many.
    #[inline]
    pub fn push(&mut self, value: impl Into<Value>) {
        let top = self.stacks.thread.top;
        self.grow_to(top + 1);
        self.stacks.thread.stack[top] = value.into();
        self.stacks.thread.top = top + 1;
    }

    /// Pushes the first values, and then those that the language's state has.
    #[inline(always)]
    pub fn push_from<const N: usize>(&mut self, first: [Value; N], rest: impl Fn(&L) -> &[Value]) {
        let (top, end) = (self.stacks.thread.top, self.stacks.thread.top + N + rest(&self.language).len());
        self.grow_to(end);
        let (head, tail) = self.stacks.thread.stack[top..end].split_at_mut(N);
        head.iter_mut().zip(first).for_each(|(slot, value)| *slot = value);
        tail.iter_mut().zip(rest(&self.language)).for_each(|(slot, value)| *slot = value.read_in_parts());
        self.stacks.thread.top = end;
    }

    /// Pops a value.
    #[inline]
    pub fn pop(&mut self) -> Value {
        self.stacks.thread.top -= 1;
        self.stacks.thread.stack[self.stacks.thread.top]
    }

    /// Puts a value at a position, moving those from there to the top up.
    pub fn insert(&mut self, position: usize, value: Value) {
        self.push(value);
        self.stacks.thread.stack[position..self.stacks.thread.top].rotate_right(1);
    }

    /// Whether this many more values fit under the stack's limit.
    pub fn reserve(&mut self, count: usize) -> bool {
        let end = self.stacks.thread.top.saturating_add(count);
        let fits = end <= MAX_SLOTS.max(self.stacks.thread.stack.len());
        if fits {
            self.grow_to(end);
        }
        fits
    }

    /// Whether compiled code may start in a frame at `base`.
    #[inline(always)]
    pub(crate) fn may_run_compiled(&self, base: usize) -> bool {
        has_room_for_code(base) && !self.stacks.thread.is_observed()
    }

    /// Makes room for a frame that ends at `end`.
    #[inline(always)]
    pub(crate) fn ensure_slots(&mut self, end: usize) -> Result<(), L::Error> {
        if end <= self.stacks.thread.stack.len() { Ok(()) } else { self.grow_or_overflow(end) }
    }

    #[cold]
    fn grow_or_overflow(&mut self, end: usize) -> Result<(), L::Error> {
        if self.try_grow_to(end) {
            return Ok(());
        }
        let in_handler = self.stacks.thread.stack.len() >= MAX_SLOTS + HANDLER_SLOTS;
        self.grow_to(MAX_SLOTS + HANDLER_SLOTS);
        Err(L::limit_error(if in_handler { Limit::Handler } else { Limit::Stack }))
    }

    #[inline]
    pub(crate) fn try_grow_to(&mut self, end: usize) -> bool {
        if end > self.stacks.thread.stack.len() {
            if end > MAX_SLOTS {
                return false;
            }
            self.grow_to(end);
        }
        true
    }

    /// Grows the stack whatever its limit.
    #[inline(always)]
    pub(crate) fn grow_to(&mut self, end: usize) {
        if end > self.stacks.thread.stack.len() {
            self.resize_stack((2 * end).min(MAX_SLOTS).max(end));
        }
    }

    #[cold]
    fn resize_stack(&mut self, slots: usize) {
        let stack = &mut self.stacks.thread.stack;
        self.heap.charge(slots.saturating_sub(stack.len()) * size_of::<Value>());
        stack.resize(slots, Value::NIL);
        self.publish_stack();
    }

    #[inline]
    pub(crate) fn publish_stack(&mut self) {
        self.registers.stack = self.stacks.thread.stack.as_mut_ptr();
        self.registers.stack_bytes = size_of_val(self.stacks.thread.stack.as_slice()) as u32;
    }

    /// Drops the frames above the native frame with this index, which becomes the running one.
    /// Only for an unwinder, and only down to the nearest protected frame.
    pub fn drop_frames_above(&mut self, index: usize) {
        let top = self.stacks.thread.frames[index + 1].result_position();
        (index..self.stacks.thread.frames.len()).for_each(|dropped| self.stacks.thread.stop_waiting(dropped));
        self.stacks.thread.frames.truncate(index + 1);
        self.stacks.thread.top = top;
        if self.stacks.thread.stack.len() > MAX_SLOTS && top + MAX_COMPILED_SLOTS < MAX_SLOTS {
            self.resize_stack(MAX_SLOTS);
        }
    }

    /// Raises the top past all that the top frame's node may be using.
    pub(crate) fn cover_frame(&mut self) {
        let (base, slots) = (self.frame().base(), self.frame().target.slots as usize);
        self.stacks.thread.top = self.stacks.thread.top.max(base + slots);
    }

    /// Counts the copying of a list of values as work.
    #[inline(always)]
    pub(crate) fn spend_on_values(&self, count: usize) {
        self.heap.budget.spend_on_bytes(count * size_of::<Value>());
    }

    /// Moves the values from `from` to the top down to `to`.
    #[cfg_attr(not(target_arch = "wasm32"), inline(always))]
    pub(crate) fn move_down(&mut self, from: usize, to: usize) {
        let thread = &mut *self.stacks.thread;
        if thread.top != from + 1 {
            return self.move_any_down(from, to);
        }
        thread.stack[to] = thread.stack[from].read_in_parts();
        thread.top = to + 1;
    }

    #[cfg_attr(not(target_arch = "wasm32"), inline(never))]
    fn move_any_down(&mut self, from: usize, to: usize) {
        let top = self.stacks.thread.top;
        self.copy_values(from, to, top - from);
        self.stacks.thread.top = top - (from - to);
    }

    /// Copies values within the stack, and counts that as work. The two runs may overlap.
    #[inline(always)]
    pub(crate) fn copy_values(&mut self, from: usize, to: usize, count: usize) {
        let stack = &mut self.stacks.thread.stack[..];
        // For a few, a call of `memmove` would cost more than it saves.
        if count <= FEW_VALUES && (to <= from || from + count <= to) {
            for offset in 0..count {
                stack[to + offset] = stack[from + offset].read_in_parts();
            }
        } else {
            stack.copy_within(from..from + count, to);
            self.spend_on_values(count);
        }
    }

    /// The helper by which compiled code copies any number of values. It gives their positions in bytes.
    #[inline(always)]
    pub(crate) fn copy_for_compiled(&mut self, [from, to, count]: [Value; 3]) -> Value {
        let position = |bytes: Value| bytes.bits() as usize / Value::SIZE as usize;
        let count = count.bits() as usize;
        self.grow_to(position(to) + count + Slot::SCRATCH);
        self.copy_values(position(from), position(to), count);
        Value::NIL
    }

    /// Pads with nils or truncates, so that the top is `end`.
    #[inline]
    pub fn resize_to(&mut self, end: usize) {
        self.pad_to(end);
        self.stacks.thread.top = end;
    }

    /// Pushes nils while the top is below `end`.
    #[inline]
    pub(crate) fn pad_to(&mut self, end: usize) {
        while self.stacks.thread.top < end {
            self.push(Value::NIL);
        }
    }
}
