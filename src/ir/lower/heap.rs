//! Allocation, barriers and helpers.

use super::{Lowering, Stack};
use crate::abi::Layout;
use crate::base::{AliasClass, Binary, Compare, Effects};
use crate::heap::{Header, Heap, Tag, Value, pages};
use crate::ir::{Access, Graph, HostFunction, Op, Type, Val, Width};

impl Lowering<'_> {
    fn offset(&mut self, pointer: Val, bytes: i64) -> Val {
        let bytes = self.graph.i64(bytes);
        self.emit(Op::Offset, Type::Ptr, &[pointer, bytes])
    }

    /// Bumps the size class's run, and asks for a new one when that is used up.
    pub(super) fn lower_allocation(&mut self, value: Val, bytes: u32) {
        let class = pages::class_of(bytes as usize);
        let ((next, end), slow, done) = (Layout::run(class), self.cold_block(), self.become_param(value));
        let (object, end) = (self.load_engine(Type::Ptr, next), self.load_engine(Type::Ptr, end));
        let is_used_up = self.emit(Op::Compare(Compare::Eq), Type::I32, &[object, end]);
        self.divert(is_used_up, true, slow);
        let after = self.offset(object, pages::bytes_of(class) as i64);
        self.store_engine(next, after);
        self.jump(done, &[object]);

        self.block = slow;
        let refill =
            HostFunction { name: "allocate", address: Heap::allocate_in_new_run as *const () as usize };
        let (heap, class) = (self.offset(Graph::VM, Layout::HEAP.into()), self.graph.i32(class as i32));
        let object = self.emit(Op::CallHost(refill), Type::Ptr, &[heap, class]);
        self.jump(done, &[object]);
        self.block = done;
    }

    pub(super) fn lower_charge(&mut self, bytes: u32) {
        let before = self.load_engine(Type::I32, Layout::REMOVED_BYTES);
        let after = self.add(before, bytes as i32);
        self.store_engine(Layout::REMOVED_BYTES, after);
    }

    /// Few objects are watched, so that is tested first.
    pub(super) fn lower_barrier(&mut self, object: Val, tag: Val) {
        let color = Access { width: Width::Byte, ..Access::engine(Header::COLOR_OFFSET) };
        let (color, bit) =
            (self.emit(Op::Load(color), Type::I32, &[object]), self.graph.i32(Header::WATCHED.into()));
        let (is_watched, slow) =
            (self.emit(Op::Binary(Binary::And), Type::I32, &[color, bit]), self.cold_block());
        self.divert(is_watched, true, slow);
        let done = std::mem::replace(&mut self.block, slow);
        if !self.graph.is_constant(tag) {
            let is_plain = self.compare(Compare::Lt, tag, Tag::FIRST_REFERENCE.0);
            self.divert(is_plain, true, done);
        }
        let remember = HostFunction { name: "remember", address: Heap::remember as *const () as usize };
        let heap = self.offset(Graph::VM, Layout::HEAP.into());
        self.emit(Op::CallHost(remember), Type::Void, &[heap, object]);
        self.jump(done, &[]);
        self.block = done;
    }

    /// Arguments and the result pass through the engine, so one signature serves all helpers.
    pub(super) fn lower_helper(&mut self, value: Val, shim: HostFunction, function: usize, effects: Effects) {
        for (offset, pair) in (0..)
            .map(|index| Layout::HELPER + index * Value::SIZE)
            .zip(self.graph[value].args.clone().chunks(2))
        {
            self.store_engine(offset, pair[1]);
            self.store_engine(offset + Value::TAG_OFFSET, pair[0]);
        }
        let function = self.graph.constant(Type::Ptr, function as u64);
        self.graph[value].op = Op::CallHost(shim);
        self.graph[value].args = [Graph::VM, function][..].into();
        self.graph[self.block].insts.push(value);
        self.stack.pointer = None;
        if effects.writes(AliasClass::STACK) {
            self.stack = Stack::default();
        }
    }
}
