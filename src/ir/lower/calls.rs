//! The prologue, calls and polls.

use super::{Lowering, Stack};
use crate::abi::{CodeCells, Layout, MAX_NESTING, Status};
use crate::base::{Binary, Compare};
use crate::heap::Value;
use crate::ir::{Access, End, FrameState, Graph, Op, Resume, StateId, Type, Val, Weight};

/// Larger code spends several units of the budget at a time.
const INSTRUCTIONS_PER_UNIT: u32 = 2048;
/// A smaller function without calls spends nothing: its caller's unit covers it.
const MAX_FREE_INSTRUCTIONS: u32 = 256;

impl Lowering<'_> {
    fn load_cell(&mut self, offset: i32) -> Val {
        let cells = self.graph.constant(Type::Ptr, self.context.cells as u64);
        self.emit(Op::Load(Access::engine(offset)), Type::I32, &[cells])
    }

    fn binary(&mut self, op: Binary, a: Val, b: Val) -> Val {
        self.emit(Op::Binary(op), Type::I32, &[a, b])
    }

    /// Gives what is left of the budget.
    fn spend(&mut self, weight: Option<Weight>) -> Val {
        let amount = weight.map_or(1 + self.size / INSTRUCTIONS_PER_UNIT, |weight| weight.parts.into());
        let budget = self.load_engine(Type::I32, Layout::BUDGET);
        let left = self.add(budget, -(amount as i32));
        self.store_engine(Layout::BUDGET, left);
        left
    }

    /// A function refuses a call for which anything is short: arguments, guest stack, host stack
    /// or budget. The engine then supplies it and calls again, or interprets the call.
    pub(super) fn add_prologue(&mut self) {
        let body = std::mem::take(&mut self.graph[Graph::ENTRY].end);
        self.block = Graph::ENTRY;
        let mut margins = Vec::new();
        if let Some(room) = self.room {
            let args =
                [self.load_engine(Type::I32, Layout::HOST_STACK), self.load_cell(CodeCells::FRAME_BYTES)];
            self.graph[room].args = args[..].into();
            self.graph[Graph::ENTRY].insts.push(room);
            margins.push(room);
        }
        if let Some(parameters) = self.context.parameters {
            margins.extend((parameters > 0).then(|| self.add(Graph::ARGC, -(parameters as i32))));
            let must_spend = self.may_recur || self.size > MAX_FREE_INSTRUCTIONS;
            margins.extend(must_spend.then(|| self.spend(None)));
            if self.slots > parameters as i32 || self.context.is_vararg {
                let mut end = self.add(Graph::FRAME, (self.slots + 1) * Value::SIZE);
                if self.context.is_vararg {
                    let size = self.graph.i32(Value::SIZE);
                    let arguments = self.binary(Binary::Mul, Graph::ARGC, size);
                    end = self.binary(Binary::Add, end, arguments);
                }
                let size = self.load_engine(Type::I32, Layout::STACK_BYTES);
                margins.push(self.binary(Binary::Sub, size, end));
            }
            if let Some(least) = margins.into_iter().reduce(|a, b| self.binary(Binary::Or, a, b)) {
                self.refuse_if_negative(least);
            }
        }
        if let Some(offset) = self.context.counter {
            let (target, one) =
                (self.graph.constant(Type::Ptr, self.context.target as u64), self.graph.i64(1));
            let calls = self.emit(Op::Load(Access::engine(offset)), Type::I64, &[target]);
            let calls = self.emit(Op::Binary(Binary::Add), Type::I64, &[calls, one]);
            self.store(target, Access::engine(offset), calls);
        }
        self.graph[self.block].end = body;
    }

    fn refuse_if_negative(&mut self, margin: Val) {
        let (is_short, refusal, code) = (
            self.compare(Compare::Lt, margin, 0),
            self.cold_block(),
            self.graph.i32(self.context.code as i32),
        );
        self.divert(is_short, true, refusal);
        let body = std::mem::replace(&mut self.block, refusal);
        self.store_engine(Layout::ARGC, Graph::ARGC);
        self.store_engine(Layout::CODE, code);
        self.graph[refusal].end = End::Return(self.graph.i32(Status::REFUSED));
        self.block = body;
    }

    pub(super) fn lower_call(&mut self, value: Val, function: i32, waiting: StateId) {
        let [entry, frame, argc] = self.graph[value].args[..] else {
            unreachable!("a call has three operands")
        };
        self.may_recur = true;
        self.spill(waiting, Some(function));
        let room =
            *self.room.get_or_insert_with(|| self.graph.create(Op::Binary(Binary::Sub), Type::I32, &[]));
        let is_wrapper = |frame: &&FrameState| matches!(frame.place.resume, Resume::Wrapping { .. });
        let wrappers = self.graph.frames(waiting).filter(is_wrapper).count() as i32;
        let room = self.start_waiting(wrappers, room);
        self.store_engine(Layout::HOST_STACK, room);
        let callee_frame = self.add(frame, (function + 1) * Value::SIZE);
        let status = match self.graph.bits_of(entry) {
            Some(0) => self.emit(Op::CallSelf, Type::I32, &[Graph::VM, callee_frame, argc]),
            _ => self.emit(Op::CallEntry, Type::I32, &[entry, Graph::VM, callee_frame, argc]),
        };
        // One test covers an unusual status, a poll being due, and this code having been invalidated.
        let (slow, leave, done) = (self.cold_block(), self.cold_block(), self.become_param(value));
        let budget = self.load_engine(Type::I32, Layout::BUDGET);
        let status_or_budget = self.binary(Binary::Or, status, budget);
        let is_unusual = self.is_unusual(status_or_budget);
        self.divert(is_unusual, true, slow);
        self.add_nesting(-wrappers);
        self.jump(done, &[status]);

        self.block = slow;
        self.store_engine(Layout::HOST_STACK, room);
        let finish = self.context.layout.finish_call;
        let status = self.call_host("finish call", finish, Type::I32, &[Graph::VM, callee_frame, status]);
        self.add_nesting(-wrappers);
        let is_unusual = self.is_unusual(status);
        self.divert(is_unusual, true, leave);
        self.jump(done, &[status]);

        self.block = leave;
        self.store_engine(Layout::CALL_STATUS, status);
        self.graph[self.block].end = self.leave(waiting);
        (self.block, self.stack.pointer) = (done, None);
    }

    /// Counts the inlined wrappers that wait for a call, and gives the callee's room. At the nesting
    /// limit it has none, so that it is interpreted, and the interpreter raises the error.
    fn start_waiting(&mut self, wrappers: i32, room: Val) -> Val {
        let Some(nesting) = self.add_nesting(wrappers) else { return room };
        let (last, sign) = (self.graph.i32(MAX_NESTING as i32 - 1), self.graph.i32(31));
        let margin = self.binary(Binary::Sub, last, nesting);
        let all_ones_if_short = self.binary(Binary::ShiftRightSigned, margin, sign);
        self.binary(Binary::Or, room, all_ones_if_short)
    }

    /// Gives the new count, if it changes.
    fn add_nesting(&mut self, change: i32) -> Option<Val> {
        (change != 0).then(|| {
            let thread = self.load_engine(Type::Ptr, self.context.layout.thread);
            let access = Access::engine(self.context.layout.nesting);
            let nesting = self.emit(Op::Load(access), Type::I32, &[thread]);
            let nesting = self.add(nesting, change);
            self.store(thread, access, nesting);
            nesting
        })
    }

    fn is_unusual(&mut self, status: Val) -> Val {
        let is_stale = self.load_cell(CodeCells::STALE);
        let either = self.binary(Binary::Or, status, is_stale);
        self.compare(Compare::Lt, either, 0)
    }

    pub(super) fn lower_poll(&mut self, state: StateId, weight: Option<Weight>) {
        let left = self.spend(weight);
        let (is_spent, slow) = (self.compare(Compare::Lt, left, 0), self.cold_block());
        self.divert(is_spent, true, slow);
        let done = std::mem::replace(&mut self.block, slow);
        if let Some(Weight { parts, is_turn, number }) = weight {
            let (number, parts) =
                (self.graph.i32(number as i32), self.graph.i32(if is_turn { parts.into() } else { 0 }));
            self.store_engine(Layout::POLL_NUMBER, number);
            self.store_engine(Layout::TURN_PARTS, parts);
        }
        let mut contents = self.stack.contents.clone();
        let end = self.spill(state, None);
        contents.retain(|content| self.stack.contents.contains(content));
        let (top, code) = (
            self.add(self.graph[state].values[FrameState::FRAME], end * Value::SIZE),
            self.graph.i32(self.context.code as i32),
        );
        let must_leave = self.call_host("poll", self.context.layout.poll, Type::I32, &[Graph::VM, top, code]);
        self.leave_if(must_leave, true, state);
        self.jump(done, &[]);
        (self.block, self.stack) = (done, Stack { pointer: None, contents });
    }
}
