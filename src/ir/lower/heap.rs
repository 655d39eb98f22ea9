//! Allocation, barriers and helpers.

use super::{Lowering, Stack};
use crate::abi::{Layout, MAX_HELPER_ARGUMENTS, MIN_HELPER_PAYLOADS};
use crate::base::{AliasClass, Binary, Compare, Effects, Unary};
use crate::heap::{Header, Heap, Tag, pages};
use crate::ir::{Access, Graph, HostId, Op, Type, Val, Width};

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
        let refill = Heap::allocate_in_new_run as *const () as usize;
        let (heap, class) = (self.offset(Graph::VM, Layout::HEAP.into()), self.graph.i32(class as i32));
        let object = self.call_host("allocate", refill, Type::Ptr, &[heap, class]);
        self.jump(done, &[object]);
        self.block = done;
    }

    pub(super) fn lower_charge(&mut self, bytes: u32) {
        let before = self.load_engine(Type::I32, Layout::REMOVED_BYTES);
        let after = self.add(before, bytes as i32);
        self.store_engine(Layout::REMOVED_BYTES, after);
    }

    /// Few objects are watched, so that is tested first.
    pub(super) fn lower_barrier(&mut self, object: Val, tag: Val, payload: Option<Val>) {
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
        let heap = self.offset(Graph::VM, Layout::HEAP.into());
        if let Some(payload) = payload {
            let item = self.emit(Op::Unary(Unary::BitsToPtr), Type::Ptr, &[payload]);
            self.call_host(
                "note store",
                Heap::note_store as *const () as usize,
                Type::Void,
                &[heap, object, item],
            );
        } else {
            self.call_host("remember", Heap::remember as *const () as usize, Type::Void, &[heap, object]);
        }
        self.jump(done, &[]);
        self.block = done;
    }

    /// The tags share one argument, so that all fit in registers.
    pub(super) fn lower_helper(&mut self, value: Val, entry: HostId, pointer: Val, effects: Effects) {
        if self.graph.bits_of(pointer) != Some(0) {
            self.store_engine(Layout::HELPER_POINTER, pointer);
        }
        let mut known_tags = 0;
        let mut tags = self.graph.i32(0);
        let mut payloads = [self.graph.i64(0); MAX_HELPER_ARGUMENTS];
        let pairs = std::mem::take(&mut self.graph[value].args);
        for (index, pair) in pairs.chunks(2).enumerate() {
            payloads[index] = pair[1];
            if let Some(tag) = self.graph.int_of(pair[0]) {
                known_tags |= (tag as i32) << (8 * index);
                continue;
            }
            let distance = self.graph.i32(8 * index as i32);
            let shifted = self.emit(Op::Binary(Binary::ShiftLeft), Type::I32, &[pair[0], distance]);
            tags = self.emit(Op::Binary(Binary::Or), Type::I32, &[tags, shifted]);
        }
        let tags = self.add(tags, known_tags);
        let [a, b, c, d] = payloads;
        let args = [Graph::VM, tags, a, b, c, d];
        let ignored = MAX_HELPER_ARGUMENTS - (pairs.len() / 2).max(MIN_HELPER_PAYLOADS);
        self.rewrite(value, Op::CallHost(entry), &args[..args.len() - ignored]);
        self.stack.pointer = None;
        if effects.writes(AliasClass::STACK) {
            self.stack = Stack::default();
        }
    }
}
