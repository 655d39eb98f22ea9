//! Lists of values whose length may be unknown: results, further arguments and open values.

use super::{Boxed, Recorder, Top, Varargs};
use crate::abi::Count;
use crate::base::{AliasClass, Binary, Compare, Effects, Unary};
use crate::heap::{Tag, Value};
use crate::ir::{BlockId, End, ExitReason, Graph, Op, Resume, Type, Val};
use crate::vm::{Helper, Language, Machine, Node, Slot, Trail, Vm};

/// Some known values, and perhaps a run of further ones on the stack.
#[derive(Clone)]
pub(super) struct Values {
    pub known: Vec<Boxed>,
    /// The run's position and its length.
    pub in_memory: Option<(i32, Val)>,
}

/// A way out of an inlined callee.
pub(super) struct Return {
    pub block: BlockId,
    pub values: Values,
    /// What the caller's next poll stands for so far.
    pub trail: Trail,
}

impl<L: Language> Recorder<'_, L> {
    /// Copies a run of slots, making room for it. Positions are in bytes from the stack's bottom.
    const MOVE: Helper<L, 3> = Helper::unconfined(
        "move values",
        Effects::READS.using_scratch(AliasClass::STACK),
        Vm::copy_for_compiled,
    );

    fn add(&mut self, a: Val, b: i32) -> Val {
        let b = self.graph.i32(b);
        self.emit(Op::Binary(Binary::Add), Type::I32, &[a, b])
    }

    fn in_bytes(&mut self, slots: Val) -> Val {
        let size = self.graph.i32(Value::SIZE);
        self.emit(Op::Binary(Binary::Mul), Type::I32, &[slots, size])
    }

    /// Each place is a frame and a position in it.
    pub(super) fn move_values(&mut self, from: (Val, i32), to: (Val, i32), count: Val) {
        if from != to {
            let arguments =
                [self.add(from.0, from.1 * Value::SIZE), self.add(to.0, to.1 * Value::SIZE), count];
            let arguments = arguments.map(|argument| {
                let wide = self.emit(Op::Unary(Unary::Widen), Type::I64, &[argument]);
                Boxed::new(self.tag(Tag::INT), wide)
            });
            self.call_helper(&Self::MOVE, arguments);
        }
    }

    /// Writes the values from a position up. Gives their number.
    pub(super) fn place(&mut self, values: &Values, frame: Val, position: i32) -> Val {
        let known = values.known.len() as i32;
        let mut total = self.graph.i32(known);
        if let Some((from, count)) = values.in_memory {
            self.move_values((self.frame, from), (frame, position + known), count);
            total = self.add(count, known);
        }
        self.store_slots(frame, position, &values.known);
        total
    }

    /// The prologue of an outermost frame with further arguments, as the interpreter does it.
    pub(super) fn move_above_varargs(&mut self, parameters: usize) {
        let (nil, slots) = (self.nil(), self.add(Graph::ARGC, 1));
        self.store_slots(Graph::FRAME, -1, &vec![nil; 1 + parameters]);
        let bytes = self.in_bytes(slots);
        self.frame = self.emit(Op::Binary(Binary::Add), Type::I32, &[Graph::FRAME, bytes]);
        self.activation.varargs = Varargs::InMemory(self.add(Graph::ARGC, -(parameters as i32)));
    }

    /// Results may not reach the slot that the function was moved to, and it must lose its marker.
    pub(super) fn clear_moved_function(&mut self) {
        if self.frame != Graph::FRAME {
            let nil = self.nil();
            self.store_slots(self.frame, -1, &[nil]);
        }
    }

    pub(super) fn record_finish(&mut self, node: &Node<L>, first: Slot, results: Count) {
        let (count, first) = (self.resolve(node, first, results), self.index_of(first));
        let in_memory = match (count, self.locals.top) {
            (None, Top::InMemory(index, count)) => Some((self.position_of(index), count)),
            _ => {
                self.resize_slots(first + count.unwrap_or(0));
                None
            }
        };
        if self.activation.only.is_some() {
            // The frame is not a loop entry's to end. The node may have had effects, so it must not run again.
            let (resume, slots) =
                (Resume::Returning((first - self.activation.base) as u16), self.locals.slots.clone());
            let top = if in_memory.is_some() { self.locals.top } else { Top::Closed };
            let state = self.state(ExitReason::LoopEnd, self.cursor.point.node, resume, &slots, top);
            return self.graph[self.block].end = End::Exit(state);
        }
        self.return_values(Values { known: self.locals.slots[first..].to_vec(), in_memory });
    }

    pub(super) fn return_values(&mut self, values: Values) {
        if self.activation.parent.is_some() {
            return self.returns.push(Return { block: self.block, values, trail: self.locals.trail });
        }
        self.clear_moved_function();
        let Some((_, count)) = values.in_memory else { return self.leave_with(&values) };
        // One value is the common case, and it needs no helper.
        let one = self.graph.i32(1);
        let is_one = self.emit(Op::Compare(Compare::Eq), Type::I32, &[count, one]);
        let (single, several) = self.split(is_one);
        self.block = single;
        let mut known =
            Values { in_memory: values.in_memory.map(|(position, _)| (position, one)), ..values.clone() };
        self.load_values(&mut known, values.known.len() + 1);
        self.leave_with(&known);
        self.block = several;
        self.leave_with(&values);
    }

    /// Callers read a first result without asking whether there is one, so a nil stands in.
    fn leave_with(&mut self, values: &Values) {
        if values.known.is_empty() {
            let nil = self.nil();
            self.store_slots(Graph::FRAME, -1, &[nil]);
        }
        let count = self.place(values, Graph::FRAME, -1);
        self.graph[self.block].end = End::Return(count);
    }

    pub(super) fn record_varargs(&mut self, first: Slot, wanted: Count) {
        let (first, base) = (self.index_of(first), self.activation.base);
        // A fixed number may go to variables that have others above them.
        let above = wanted
            .fixed()
            .and_then(|count| self.locals.slots.get(first + count..))
            .unwrap_or_default()
            .to_vec();
        self.resize_slots(first);
        match (self.activation.varargs, wanted.fixed()) {
            (Varargs::Known(count), wanted) => {
                self.locals.slots.extend_from_within(base - 1 - count..base - 1);
                self.resize_slots(first + wanted.unwrap_or(count));
                self.locals.top = if wanted.is_none() { Top::At(first + count) } else { Top::Closed };
            }
            (Varargs::InMemory(count), wanted) => {
                let bytes = self.in_bytes(count);
                let start = self.emit(Op::Binary(Binary::Sub), Type::I32, &[self.frame, bytes]);
                if let Some(wanted) = wanted {
                    let mut values = Values { known: Vec::new(), in_memory: Some((-1, count)) };
                    let frame = std::mem::replace(&mut self.frame, start);
                    self.load_values(&mut values, wanted);
                    self.frame = frame;
                    self.locals.slots.extend(values.known);
                } else {
                    self.move_values((start, -1), (self.frame, self.position_of(first)), count);
                    self.locals.top = Top::InMemory(first, count);
                }
            }
        }
        self.locals.slots.extend(above);
    }

    pub(super) fn count_varargs(&mut self) -> Val {
        match self.activation.varargs {
            Varargs::Known(count) => self.graph.i64(count as i64),
            Varargs::InMemory(count) => self.emit(Op::Unary(Unary::Widen), Type::I64, &[count]),
        }
    }

    pub(super) fn load_vararg(&mut self, index: Val) -> Boxed {
        match self.activation.varargs {
            Varargs::Known(count) => self.select_vararg(index, count),
            Varargs::InMemory(count) => {
                let index = self.emit(Op::Unary(Unary::Narrow), Type::I32, &[index]);
                let from_end = self.emit(Op::Binary(Binary::Sub), Type::I32, &[count, index]);
                let bytes = self.in_bytes(from_end);
                let above = self.emit(Op::Binary(Binary::Sub), Type::I32, &[self.frame, bytes]);
                let frame = std::mem::replace(&mut self.frame, above);
                let value = self.load_slot(-1);
                self.frame = frame;
                value
            }
        }
    }

    /// An inlined function's further arguments are in no memory that could be indexed.
    fn select_vararg(&mut self, index: Val, count: usize) -> Boxed {
        let mut chosen = self.nil();
        for offset in 0..count {
            let (value, offset) =
                (self.locals.slots[self.activation.base - 1 - count + offset], self.graph.i64(offset as i64));
            let is_it = self.emit(Op::Compare(Compare::Eq), Type::I32, &[index, offset]);
            let tag = self.emit(Op::Select, Type::I32, &[is_it, value.tag, chosen.tag]);
            chosen = Boxed::new(tag, self.emit(Op::Select, Type::I64, &[is_it, value.bits, chosen.bits]));
        }
        chosen
    }

    pub(super) fn resolve_count(&mut self, node: &Node<L>, first: Slot, count: Count) -> Option<usize> {
        if count != Count::OPEN {
            return count.fixed();
        }
        let first = self.index_of(first);
        self.locals.is_taken = true;
        if let Top::InMemory(index, actual) = self.locals.top {
            let expected = (first + node.constant_open_count().filter(|_| self.request.speculates)?)
                .checked_sub(index)?;
            let constant = self.graph.i32(expected as i32);
            let is_expected = self.emit(Op::Compare(Compare::Eq), Type::I32, &[actual, constant]);
            self.exit_unless(is_expected, ExitReason::ValueCount);
            let mut values =
                Values { known: Vec::new(), in_memory: Some((self.position_of(index), constant)) };
            self.load_values(&mut values, expected);
            self.locals.slots.extend(values.known);
            self.locals.top = Top::At(index + expected);
        }
        let Top::At(end) = self.locals.top else {
            unreachable!("a node takes open values that none has left")
        };
        Some(end - first)
    }

    pub(super) fn record_spill(&mut self, first: Slot, count: Count) -> (Val, Val) {
        let first = self.index_of(first);
        self.locals.is_taken |= count == Count::OPEN;
        let (end, in_memory) = match (count.fixed(), self.locals.top) {
            (Some(count), _) => (first + count, None),
            (None, Top::InMemory(index, count)) => (index, Some((self.position_of(index), count))),
            (None, _) => (self.locals.slots.len(), None),
        };
        let (values, position) =
            (Values { known: self.locals.slots[first..end].to_vec(), in_memory }, self.position_of(first));
        let (count, shift) =
            (self.place(&values, self.frame, position), self.graph.i32(Value::SIZE.ilog2() as i32));
        let base = self.emit(Op::Binary(Binary::ShiftRight), Type::I32, &[self.frame, shift]);
        let position = self.add(base, position);
        (
            self.emit(Op::Unary(Unary::Widen), Type::I64, &[position]),
            self.emit(Op::Unary(Unary::Widen), Type::I64, &[count]),
        )
    }
}
