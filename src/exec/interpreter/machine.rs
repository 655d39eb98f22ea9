//! [`Machine`] for the interpreter: each operation is the Rust expression that it names.

use super::Interpreter;
use crate::abi::{After, Count};
use crate::base::{Binary, Compare, Unary, eval};
use crate::heap::{Assumption, Gc, Kind, Object, Ref, Tag, Value};
use crate::vm::{
    Address, Arm, Field, Helper, Integer, Language, Machine, Miss, Node, Sealed, Slot, SlowPath, Step,
    Target, Vm, Wrapper,
};

#[inline(always)]
fn read<T>(from: usize, offset: i32) -> T {
    // SAFETY: a node loads only fields that its guards have shown the object to have.
    unsafe { (from as *const T).byte_offset(offset as isize).read() }
}

#[inline(always)]
fn write<T>(to: usize, offset: i32, value: T) {
    // SAFETY: a node stores only to fields that its guards have shown the object to have.
    unsafe { (to as *mut T).byte_offset(offset as isize).write(value) }
}

#[inline(always)]
fn from_parts(tag: Tag, bits: u64) -> Value {
    // SAFETY: a node boxes a pointer only with its own tag, and loads only what was stored as a value.
    unsafe { Value::from_parts(tag, bits) }
}

/// Marks every method `#[inline(always)]`.
macro_rules! inlined {
    ($($method:item)*) => { $(#[inline(always)] $method)* };
}

impl<L: Language> Sealed for Interpreter<'_, L> {}

impl<L: Language> Machine<L> for Interpreter<'_, L> {
    const RECORDS: bool = false;

    type Value = Value;
    type Int = i64;
    type Float = f64;
    type Bool = bool;
    type Ptr = usize;
    type Done = ();

    inlined! {
        fn vm(&self) -> &Vm<L> { self.vm }
        fn target(&self) -> Gc<Target<L>> { self.target }

        fn get(&mut self, slot: Slot) -> Value { self.load(self.slot(slot) as usize, Field::STACK) }
        fn set(&mut self, slot: Slot, value: Value) {
            debug_assert!(self.position(self.slot(slot)) < self.vm.stacks.thread.stack.len());
            self.store(self.slot(slot) as usize, Field::STACK, value)
        }
        fn function(&mut self) -> usize { read::<u64>(self.frame as usize, -Value::SIZE) as usize }

        fn value(&mut self, value: Value) -> Value { value }
        fn int(&mut self, value: i64) -> i64 { value }
        fn float(&mut self, value: f64) -> f64 { value }
        fn pointer(&mut self, object: Option<Ref>) -> usize { object.map_or(0, Ref::address) }
        fn known<T: Object>(&self, _: usize) -> Option<Gc<T>> { None }
        fn known_value(&self, _: Value) -> Option<Value> { None }

        fn tagged(&mut self, tag: Tag, payload: i64) -> Value { from_parts(tag, payload as u64) }
        fn box_float(&mut self, value: f64) -> Value { Value::float(value) }
        fn box_bool(&mut self, value: bool) -> Value { Value::bool(value) }
        fn box_pointer(&mut self, tag: Tag, object: usize) -> Value { from_parts(tag, object as u64) }
        fn as_int(&mut self, value: Value) -> i64 { value.bits() as i64 }
        fn as_float(&mut self, value: Value) -> f64 { f64::from_bits(value.bits()) }
        fn as_pointer(&mut self, value: Value) -> usize { value.bits() as usize }
        fn tag_number(&mut self, value: Value) -> i64 { i64::from(value.tag().0 as u32) }
        fn is(&mut self, value: Value, tag: Tag) -> bool { value.tag() == tag }
        fn same_tag(&mut self, a: Value, b: Value) -> bool { a.tag() == b.tag() }
        fn is_truthy(&mut self, value: Value) -> bool { value.is_truthy() }

        fn int_op(&mut self, op: Binary, a: i64, b: i64) -> i64 { eval::int_binary(op, a, b) }
        fn float_op(&mut self, op: Binary, a: f64, b: f64) -> f64 { eval::float_binary(op, a, b) }
        fn float_unary(&mut self, op: Unary, a: f64) -> f64 { f64::from_bits(eval::unary(op, a.to_bits())) }
        fn int_to_float(&mut self, a: i64) -> f64 { a as f64 }
        fn float_to_int(&mut self, a: f64) -> i64 { a as i64 }
        fn int_test(&mut self, op: Compare, a: i64, b: i64) -> bool { eval::int_compare(op, a, b) }
        fn float_test(&mut self, op: Compare, a: f64, b: f64) -> bool { eval::float_compare(op, a, b) }
        fn same(&mut self, a: usize, b: usize) -> bool { a == b }
        fn not(&mut self, a: bool) -> bool { !a }
        fn and(&mut self, a: bool, b: bool) -> bool { a && b }
        fn or(&mut self, a: bool, b: bool) -> bool { a || b }
        fn select_int(&mut self, condition: bool, yes: i64, no: i64) -> i64 {
            if condition { yes } else { no }
        }
        fn select_float(&mut self, condition: bool, yes: f64, no: f64) -> f64 {
            if condition { yes } else { no }
        }

        fn load_int<T: Integer>(&mut self, from: usize, field: Field<T>) -> i64 {
            read::<T>(from, field.offset).into()
        }
        fn load_pointer(&mut self, from: usize, field: Field<Address>) -> usize { read(from, field.offset) }
        fn load(&mut self, from: usize, field: Field<Value>) -> Value {
            from_parts(read(from, field.offset + Value::TAG_OFFSET), read(from, field.offset))
        }
        fn store_int<T: Integer>(&mut self, to: usize, field: Field<T>, value: i64) {
            write(to, field.offset, T::truncate(value));
        }
        fn store_pointer(&mut self, to: usize, field: Field<Address>, value: usize) {
            write(to, field.offset, value)
        }
        fn store(&mut self, to: usize, field: Field<Value>, value: Value) {
            write(to, field.offset, value.bits());
            write(to, field.offset + Value::TAG_OFFSET, value.tag());
        }
        fn barrier(&mut self, object: usize, value: Value) {
            // SAFETY: a node names the object that it has just stored into.
            self.vm.heap.barrier(unsafe { Ref::at(object) }, value)
        }
        fn item_barrier(&mut self, object: usize, value: Value) { self.barrier(object, value) }
        fn offset(&mut self, from: usize, bytes: i64) -> usize { from.wrapping_add(bytes as usize) }
        fn allocate(&mut self, kind: Kind, bytes: usize) -> usize {
            let object = self.vm.heap.allocate_small(bytes);
            write(object, 0, u32::from(kind.0));
            object
        }
        fn helper<const N: usize>(&mut self, helper: &Helper<L, N>, arguments: [Value; N]) -> Value {
            helper.call(self.vm, arguments)
        }

        fn guard(&mut self, condition: bool) -> Result<(), Miss> {
            if condition { Ok(()) } else { Err(Miss) }
        }
        fn expect(&mut self, value: Value, tag: Tag) -> Result<Value, Miss> {
            self.guard(value.tag() == tag).map(|()| from_parts(tag, value.bits()))
        }
        fn assume(&mut self, assumption: Gc<Assumption>) -> Result<(), Miss> {
            self.guard(assumption.holds())
        }
        fn attempt(&mut self, body: impl FnOnce(&mut Self) -> Step<L, Self>) -> Step<L, Self> { body(self) }
        fn specialization(
            &mut self, node: &Node<L>, arm: Arm, body: impl FnOnce(&mut Self) -> Step<L, Self>,
        ) -> Step<L, Self> {
            let target = self.target;
            body(self)?;
            if !node.has(arm) {
                self.vm.enable_arm(target, node, arm);
            }
            Ok(())
        }
        fn fork(
            &mut self, condition: bool, mut body: impl FnMut(&mut Self, bool) -> Step<L, Self>,
        ) -> Step<L, Self> {
            if condition { body(self, true) } else { body(self, false) }
        }
        fn branch(
            &mut self, node: &Node<L>, condition: bool, mut body: impl FnMut(&mut Self, bool) -> Step<L, Self>,
        ) -> Step<L, Self> {
            if condition {
                node.profile_branch(Arm::TAKEN);
                body(self, true)
            } else {
                node.profile_branch(Arm::NOT_TAKEN);
                body(self, false)
            }
        }
        fn out_of_line(&mut self, body: impl FnOnce(&mut Self) -> Step<L, Self>) -> Step<L, Self> {
            self.apart(body)
        }

        fn next(&mut self) -> Step<L, Self> {
            self.node = self.node.wrapping_add(1);
            Ok(())
        }
        fn jump(&mut self, node: &Node<L>) -> Step<L, Self> {
            self.node = self.node.wrapping_byte_offset(node.jump as isize);
            Ok(())
        }
        fn loop_back(&mut self, node: &Node<L>) -> Step<L, Self> {
            let flow = self.back_edge(node);
            self.end(flow)
        }
        fn call(
            &mut self, node: &Node<L>, function: Slot, arguments: Count, results: Count, after: After,
        ) -> Step<L, Self> {
            let flow = self.call_function(node, function, arguments, results, after);
            self.end(flow)
        }
        fn call_through(
            &mut self, node: &Node<L>, wrapper: Wrapper<L>, function: Slot,
            arguments: usize, results: Count, after: After,
        ) -> Step<L, Self> {
            let flow = self.call_wrapped(node, &wrapper, function, arguments, results, after);
            self.end(flow)
        }
        fn tail_call(&mut self, node: &Node<L>, function: Slot, arguments: Count) -> Step<L, Self> {
            let flow = self.replace_frame(node, function, arguments);
            self.end(flow)
        }
        fn finish(&mut self, node: &Node<L>, first: Slot, results: Count) -> Step<L, Self> {
            let flow = self.return_values(node, first, results);
            self.end(flow)
        }
        fn varargs(&mut self, node: &Node<L>, first: Slot, count: Count) -> Step<L, Self> {
            let flow = self.fetch_varargs(node, first, count);
            self.end(flow)
        }
        fn vararg_count(&mut self) -> i64 { self.vm.frame().varargs().len() as i64 }
        fn vararg(&mut self, index: i64) -> Value { self.vm.at(self.vm.frame().varargs().start + index as usize) }
        fn interpret(&mut self, node: &Node<L>, slow: SlowPath<L>) -> Step<L, Self> {
            let flow = self.slow_path(node, slow);
            self.end(flow)
        }
        fn respecialize(&mut self, node: &Node<L>, slow: SlowPath<L>) -> Step<L, Self> {
            let flow = self.slow_path(node, slow);
            self.end(flow)
        }

        fn resolve(&mut self, node: &Node<L>, first: Slot, count: Count) -> Option<usize> {
            self.count(node, self.slot(first), count);
            count.fixed().or_else(|| node.constant_open_count().filter(|_| self.has_slot_above_top()))
        }
        fn insert_before_open(&mut self, slot: Slot, value: Value) -> Result<(), Miss> {
            // The stack must not move beneath the node.
            self.guard(self.has_slot_above_top())?;
            self.vm.insert(self.position(self.slot(slot)), value);
            Ok(())
        }
        fn spill(&mut self, first: Slot, count: Count) -> (i64, i64) {
            let position = self.position(self.slot(first));
            let open = self.vm.stacks.thread.top.wrapping_sub(position);
            (position as i64, count.fixed().unwrap_or(open) as i64)
        }
        fn leave_open(&mut self, end: Slot) { self.vm.stacks.thread.top = self.position(self.slot(end)) }
    }
}
