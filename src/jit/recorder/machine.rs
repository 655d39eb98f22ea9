//! [`Machine`] for the compiler: each operation appends its instruction.

use super::{Boxed, Recorder, Top};
use crate::abi::{After, Count};
use crate::base::{AliasClass, Binary, Compare, Unary};
use crate::heap::{Assumption, Gc, Kind, Object, Ref, Tag, Value};
use crate::ir::{Access, ExitReason, Op, Type, Val, Width};
use crate::vm::{
    Address, Arm, Field, Helper, Integer, Language, Machine, Miss, Node, Sealed, Slot, SlowPath, Step,
    Target, Vm, Wrapper,
};

/// A guest value as a node has it: an index, which passes in a register. Copying the value itself
/// would be much of every node's recording code.
#[derive(Clone, Copy)]
pub(crate) struct Held(u32);

fn access<T>(field: Field<T>, offset: i32) -> Access {
    let width = if size_of::<T>() == 1 { Width::Byte } else { Width::Full };
    Access { offset: field.offset + offset, width, class: field.class }
}

impl<L: Language> Recorder<'_, L> {
    fn unary(&mut self, op: Unary, ty: Type, operand: Val) -> Val {
        self.emit(Op::Unary(op), ty, &[operand])
    }

    fn compare(&mut self, op: Compare, a: Val, b: Val) -> Val {
        if op == Compare::Ne {
            let equal = self.compare(Compare::Eq, a, b);
            return self.not(equal);
        }
        self.emit(Op::Compare(op), Type::I32, &[a, b])
    }

    pub(super) fn constant(&mut self, value: Value) -> Boxed {
        let bits = match value.as_ref() {
            Some(object) => self.graph.object(Type::I64, object.address()),
            None => self.graph.i64(value.bits() as i64),
        };
        if self.has_assumed && value.tag() == Tag::FUNCTION {
            self.assumed.insert(bits);
        }
        Boxed::new(self.tag(value.tag()), bits)
    }

    pub(super) fn pointer_in(&mut self, value: Boxed) -> Val {
        self.unary(Unary::BitsToPtr, Type::Ptr, value.bits)
    }

    pub(super) fn call_helper<const N: usize>(
        &mut self,
        helper: &Helper<L, N>,
        arguments: [Boxed; N],
    ) -> Boxed {
        if helper.effects.writes != 0 {
            self.cursor.has_written = true;
            self.cursor.states.clear();
        }
        let op = Op::Helper {
            entry: self.graph.host(helper.name, helper.address()),
            pointer: self.graph.constant(Type::Ptr, helper.pointer.map_or(0, |run| run as usize) as u64),
            effects: helper.effects,
        };
        let bits =
            self.emit(op, Type::I64, arguments.map(|argument| [argument.tag, argument.bits]).as_flattened());
        if helper.effects.is_visible {
            self.note_visible_helper(bits);
        }
        Boxed::new(self.emit(Op::HelperTag, Type::I32, &[bits]), bits)
    }

    fn keep(&mut self, value: Boxed) -> Held {
        self.held.push(value);
        Held(self.held.len() as u32 - 1)
    }

    fn hold(&mut self, tag: Val, bits: Val) -> Held {
        self.keep(Boxed::new(tag, bits))
    }

    fn boxed(&self, value: Held) -> Boxed {
        self.held[value.0 as usize]
    }
}

/// Keeps each method out of line: the recorder needs no speed, and its nodes are many.
macro_rules! outlined {
    ($($method:item)*) => { $(#[inline(never)] $method)* };
}

impl<L: Language> Sealed for Recorder<'_, L> {}

impl<L: Language> Machine<L> for Recorder<'_, L> {
    const RECORDS: bool = true;

    type Value = Held;
    type Int = Val;
    type Float = Val;
    type Bool = Val;
    type Ptr = Val;
    type Done = ();

    fn vm(&self) -> &Vm<L> {
        self.request.vm
    }

    fn target(&self) -> Gc<Target<L>> {
        self.activation.target
    }

    fn known<T: Object>(&self, pointer: Val) -> Option<Gc<T>> {
        self.object_at(pointer)?.downcast()
    }

    fn attempt(&mut self, body: impl FnOnce(&mut Self) -> Step<L, Self>) -> Step<L, Self> {
        let mut body = Some(body);
        self.record_attempt(&mut |m| body.take().ok_or(Miss)?(m))
    }

    fn specialization(
        &mut self,
        node: &Node<L>,
        arm: Arm,
        body: impl FnOnce(&mut Self) -> Step<L, Self>,
    ) -> Step<L, Self> {
        if node.has(arm) || !self.request.speculates { self.attempt(body) } else { Err(Miss) }
    }

    fn fork(
        &mut self,
        condition: Val,
        mut body: impl FnMut(&mut Self, bool) -> Step<L, Self>,
    ) -> Step<L, Self> {
        self.record_fork(condition, &mut body)
    }

    fn branch(
        &mut self,
        node: &Node<L>,
        condition: Val,
        mut body: impl FnMut(&mut Self, bool) -> Step<L, Self>,
    ) -> Step<L, Self> {
        // A loop's entry is compiled before the loop has ever ended, and its end is no surprise.
        let ends_loop = self.activation.only.is_some_and(|range| !range.contains(self.destination(node)));
        self.record_fork(condition, &mut |m, truth| {
            if node.state.get() & if truth { Arm::TAKEN } else { Arm::NOT_TAKEN } != 0
                || ends_loop
                || !m.request.speculates
            {
                return body(m, truth);
            }
            m.exit(ExitReason::ColdBranch);
            Ok(())
        })
    }

    fn out_of_line(&mut self, body: impl FnOnce(&mut Self) -> Step<L, Self>) -> Step<L, Self> {
        body(self)
    }

    outlined! {
        fn get(&mut self, slot: Slot) -> Held {
            let value = self.locals.slots.get(self.index_of(slot)).copied();
            let value = value.unwrap_or_else(|| self.nil());
            self.keep(value)
        }
        fn set(&mut self, slot: Slot, value: Held) {
            let index = self.index_of(slot);
            self.note_slot_set(index);
            self.resize_slots(self.locals.slots.len().max(index + 1));
            self.locals.slots[index] = self.boxed(value);
        }
        fn function(&mut self) -> Val { self.pointer_in(self.locals.slots[self.activation.base - 1]) }

        fn value(&mut self, value: Value) -> Held {
            let value = self.constant(value);
            self.keep(value)
        }
        fn int(&mut self, value: i64) -> Val { self.graph.i64(value) }
        fn float(&mut self, value: f64) -> Val { self.graph.constant(Type::F64, value.to_bits()) }
        fn pointer(&mut self, object: Option<Ref>) -> Val {
            match object {
                Some(object) => self.graph.object(Type::Ptr, object.address()),
                None => self.graph.constant(Type::Ptr, 0),
            }
        }
        fn known_value(&self, value: Held) -> Option<Value> { self.value_of(self.boxed(value)) }

        fn tagged(&mut self, tag: Tag, payload: Val) -> Held {
            let tag = self.tag(tag);
            self.hold(tag, payload)
        }
        fn box_float(&mut self, value: Val) -> Held {
            let (tag, bits) = (self.tag(Tag::FLOAT), self.unary(Unary::FloatToBits, Type::I64, value));
            self.hold(tag, bits)
        }
        fn box_bool(&mut self, value: Val) -> Held {
            let no = self.tag(Tag::FALSE);
            let (tag, bits) = (self.emit(Op::Binary(Binary::Add), Type::I32, &[value, no]), self.graph.i64(0));
            self.hold(tag, bits)
        }
        fn box_pointer(&mut self, tag: Tag, object: Val) -> Held {
            let (tag, bits) = (self.tag(tag), self.unary(Unary::PtrToBits, Type::I64, object));
            self.hold(tag, bits)
        }
        fn as_int(&mut self, value: Held) -> Val { self.boxed(value).bits }
        fn as_float(&mut self, value: Held) -> Val {
            self.unary(Unary::BitsToFloat, Type::F64, self.boxed(value).bits)
        }
        fn as_pointer(&mut self, value: Held) -> Val { self.pointer_in(self.boxed(value)) }
        fn tag_number(&mut self, value: Held) -> Val {
            self.unary(Unary::Widen, Type::I64, self.boxed(value).tag)
        }
        fn is(&mut self, value: Held, tag: Tag) -> Val {
            let tag = self.tag(tag);
            self.compare(Compare::Eq, self.boxed(value).tag, tag)
        }
        fn same_tag(&mut self, a: Held, b: Held) -> Val {
            self.compare(Compare::Eq, self.boxed(a).tag, self.boxed(b).tag)
        }
        fn is_truthy(&mut self, value: Held) -> Val {
            let no = self.tag(Tag::FALSE);
            self.compare(Compare::Lt, no, self.boxed(value).tag)
        }

        fn int_op(&mut self, op: Binary, a: Val, b: Val) -> Val {
            self.emit(Op::Binary(op), Type::I64, &[a, b])
        }
        fn float_op(&mut self, op: Binary, a: Val, b: Val) -> Val {
            self.emit(Op::Binary(op), Type::F64, &[a, b])
        }
        fn float_unary(&mut self, op: Unary, a: Val) -> Val { self.unary(op, Type::F64, a) }
        fn int_to_float(&mut self, a: Val) -> Val { self.unary(Unary::IntToFloat, Type::F64, a) }
        fn float_to_int(&mut self, a: Val) -> Val { self.unary(Unary::FloatToInt, Type::I64, a) }
        fn int_test(&mut self, op: Compare, a: Val, b: Val) -> Val { self.compare(op, a, b) }
        fn float_test(&mut self, op: Compare, a: Val, b: Val) -> Val { self.compare(op, a, b) }
        fn same(&mut self, a: Val, b: Val) -> Val { self.compare(Compare::Eq, a, b) }
        fn not(&mut self, a: Val) -> Val {
            let one = self.graph.i32(1);
            self.emit(Op::Binary(Binary::Xor), Type::I32, &[a, one])
        }
        fn and(&mut self, a: Val, b: Val) -> Val { self.emit(Op::Binary(Binary::And), Type::I32, &[a, b]) }
        fn or(&mut self, a: Val, b: Val) -> Val { self.emit(Op::Binary(Binary::Or), Type::I32, &[a, b]) }
        fn select_int(&mut self, condition: Val, yes: Val, no: Val) -> Val {
            self.emit(Op::Select, Type::I64, &[condition, yes, no])
        }
        fn select_float(&mut self, condition: Val, yes: Val, no: Val) -> Val {
            self.emit(Op::Select, Type::F64, &[condition, yes, no])
        }

        fn load_int<T: Integer>(&mut self, from: Val, field: Field<T>) -> Val {
            if size_of::<T>() == size_of::<i64>() {
                return self.emit(Op::Load(access(field, 0)), Type::I64, &[from]);
            }
            let narrow = self.emit(Op::Load(access(field, 0)), Type::I32, &[from]);
            self.unary(Unary::Widen, Type::I64, narrow)
        }
        fn load_pointer(&mut self, from: Val, field: Field<Address>) -> Val {
            self.emit(Op::Load(access(field, 0)), Type::Ptr, &[from])
        }
        fn load(&mut self, from: Val, field: Field<Value>) -> Held {
            let tag = self.emit(Op::Load(access(field, Value::TAG_OFFSET)), Type::I32, &[from]);
            let bits = self.emit(Op::Load(access(field, 0)), Type::I64, &[from]);
            self.hold(tag, bits)
        }
        fn store_int<T: Integer>(&mut self, to: Val, field: Field<T>, value: Val) {
            self.note_store(to);
            let is_wide = size_of::<T>() == size_of::<i64>();
            let stored = if is_wide { value } else { self.unary(Unary::Narrow, Type::I32, value) };
            self.emit(Op::Store(access(field, 0)), Type::Void, &[to, stored]);
        }
        fn store_pointer(&mut self, to: Val, field: Field<Address>, value: Val) {
            self.note_store(to);
            if let Some(target) = self.known(value).filter(|_| self.graph[to].op.is_allocation()) {
                self.new_functions.insert(to, target);
            }
            self.emit(Op::Store(access(field, 0)), Type::Void, &[to, value]);
        }
        fn store(&mut self, to: Val, field: Field<Value>, value: Held) {
            self.note_store(to);
            let value = self.boxed(value);
            self.emit(Op::Store(access(field, 0)), Type::Void, &[to, value.bits]);
            self.emit(Op::Store(access(field, Value::TAG_OFFSET)), Type::Void, &[to, value.tag]);
        }
        fn barrier(&mut self, object: Val, value: Held) {
            let value = self.boxed(value);
            self.emit(Op::Barrier, Type::Void, &[object, value.tag]);
        }
        fn item_barrier(&mut self, object: Val, value: Held) {
            let value = self.boxed(value);
            self.emit(Op::ItemBarrier, Type::Void, &[object, value.tag, value.bits]);
        }
        fn offset(&mut self, from: Val, bytes: Val) -> Val {
            self.emit(Op::Offset, Type::Ptr, &[from, bytes])
        }
        fn allocate(&mut self, kind: Kind, bytes: usize) -> Val {
            let (object, kind) = (self.emit(Op::Allocate(bytes as u32), Type::Ptr, &[]), self.int(kind.0.into()));
            self.store_int(object, Field::<u32>::at(0, AliasClass::IMMUTABLE), kind);
            object
        }

        fn guard(&mut self, condition: Val) -> Result<(), Miss> {
            self.check_miss(Some(condition));
            if let Some(truth) = self.graph.bits_of(condition) {
                return if truth != 0 { Ok(()) } else { Err(Miss) };
            }
            let (passed, miss) = (self.graph.add_block(), self.miss_block());
            self.end_in_branch(condition, passed, miss);
            self.block = passed;
            Ok(())
        }
        fn expect(&mut self, value: Held, tag: Tag) -> Result<Held, Miss> {
            let (has_tag, tag, value) = (self.is(value, tag), self.tag(tag), self.boxed(value));
            self.guard(has_tag)?;
            self.locals.slots.iter_mut().filter(|other| other.tag == value.tag).for_each(|other| other.tag = tag);
            Ok(self.keep(Boxed { tag, ..value }))
        }
        fn assume(&mut self, assumption: Gc<Assumption>) -> Result<(), Miss> {
            if !assumption.holds() {
                return Err(Miss);
            }
            self.has_assumed |= !assumption.is_axiom;
            self.dependencies.insert(assumption.erase());
            Ok(())
        }

        fn next(&mut self) -> Step<L, Self> {
            self.go_to(self.cursor.point.node + 1, false);
            Ok(())
        }
        fn jump(&mut self, node: &Node<L>) -> Step<L, Self> {
            self.go_to(self.destination(node), false);
            Ok(())
        }
        fn loop_back(&mut self, node: &Node<L>) -> Step<L, Self> {
            self.record_back_edge(self.destination(node));
            Ok(())
        }
        fn call(
            &mut self, node: &Node<L>, function: Slot, arguments: Count, results: Count, after: After,
        ) -> Step<L, Self> {
            self.record_call(node, function, arguments, results, after, None)
        }
        fn call_through(
            &mut self, node: &Node<L>, wrapper: Wrapper<L>, function: Slot,
            arguments: usize, results: Count, after: After,
        ) -> Step<L, Self> {
            self.record_call(node, function, Count::exactly(arguments), results, after, Some(wrapper))
        }
        fn tail_call(&mut self, node: &Node<L>, function: Slot, arguments: Count) -> Step<L, Self> {
            self.record_call(node, function, arguments, Count::OPEN, After::Return, None)
        }
        fn finish(&mut self, node: &Node<L>, first: Slot, results: Count) -> Step<L, Self> {
            self.record_finish(node, first, results);
            Ok(())
        }
        fn varargs(&mut self, _: &Node<L>, first: Slot, count: Count) -> Step<L, Self> {
            self.record_varargs(first, count);
            self.next()
        }
        fn vararg_count(&mut self) -> Val { self.count_varargs() }
        fn vararg(&mut self, index: Val) -> Held {
            let value = self.load_vararg(index);
            self.keep(value)
        }
        fn interpret(&mut self, _: &Node<L>, _: SlowPath<L>) -> Step<L, Self> {
            self.exit(ExitReason::SlowPath);
            Ok(())
        }
        fn respecialize(&mut self, _: &Node<L>, _: SlowPath<L>) -> Step<L, Self> {
            self.exit(ExitReason::GuardMissed);
            Ok(())
        }

        fn resolve(&mut self, node: &Node<L>, first: Slot, count: Count) -> Option<usize> {
            self.resolve_count(node, first, count)
        }
        fn insert_before_open(&mut self, slot: Slot, value: Held) -> Result<(), Miss> {
            // Those in memory stay until the call places them, as an exit before that looks for them there.
            self.locals.slots.insert(self.index_of(slot), self.boxed(value));
            Ok(())
        }
        fn spill(&mut self, first: Slot, count: Count) -> (Val, Val) { self.record_spill(first, count) }
        fn leave_open(&mut self, end: Slot) {
            (self.locals.top, self.locals.is_taken) = (Top::At(self.index_of(end)), false)
        }
    }

    fn helper<const N: usize>(&mut self, helper: &Helper<L, N>, arguments: [Held; N]) -> Held {
        let result = self.call_helper(helper, arguments.map(|argument| self.boxed(argument)));
        self.keep(result)
    }
}
