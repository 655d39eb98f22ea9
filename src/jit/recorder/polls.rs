//! Where compiled code polls: at each back edge and, for the profiler, after every few dozen nanoseconds of work.

use super::{Recorder, Top};
use crate::base::{Binary, Effects, Unary};
use crate::ir::{ExitReason, Op, Resume, Type, Weight};
use crate::vm::Language;

/// Times are estimated in eighths of a nanosecond. A nanosecond spends one part of a unit of the budget.
const TIME_PER_PART: u32 = 8;
/// A poll is quick to run, but takes as long to compile as a call does.
const TIME_PER_POLL: u32 = 64 * TIME_PER_PART;

/// Much of what is recorded is optimized away, so the estimates for single instructions are low.
fn estimated_time(op: Op) -> u32 {
    match op {
        Op::Binary(Binary::Div | Binary::Rem) | Op::Unary(Unary::Sqrt) => TIME_PER_PART,
        Op::Binary(_) | Op::Guard { .. } | Op::Load(_) | Op::Store(_) | Op::Barrier | Op::ItemBarrier => 1,
        Op::Call { .. } => 4 * TIME_PER_PART,
        Op::Allocate(_) => 6 * TIME_PER_PART,
        Op::Helper { effects: Effects { writes: 0, .. }, .. } => 12 * TIME_PER_PART,
        Op::Helper { .. } => 32 * TIME_PER_PART,
        _ => 0,
    }
}

impl<L: Language> Recorder<'_, L> {
    pub(super) fn record_back_edge(&mut self, header: u32) {
        self.trim_for(header, false);
        // A peeled iteration is straight code. It polls only for those who count turns.
        let is_own_loop = self.activation.only.is_some_and(|own| own.header == header);
        if !self.is_peeling(header) || is_own_loop || self.request.vm.is_profiling() {
            self.poll_before(header, true);
        }
        self.go_to(header, false);
    }

    /// The slots must have been trimmed for the node.
    pub(super) fn poll_for_profiler(&mut self, next: u32) {
        if self.locals.trail.time >= TIME_PER_POLL && matches!(self.locals.top, Top::Closed) {
            self.poll_before(next, false);
        }
    }

    /// For the profiler: adds a new instruction to what the next poll stands for.
    #[inline(never)]
    pub(super) fn extend_trail(&mut self, op: Op) {
        let time = estimated_time(op);
        if time > 0 {
            let calls = self.path.iter().map(|site| (site.owner, site.node));
            let frames = calls.chain([(self.activation.target, self.activation.node)]);
            self.trails.extend(&mut self.locals.trail, time, frames);
        }
    }

    fn poll_before(&mut self, next: u32, is_turn: bool) {
        if self.activation.only.is_some_and(|own| !own.contains(next)) {
            return;
        }
        let weight = self.request.vm.is_profiling().then(|| self.end_trail(is_turn));
        let slots = self.locals.slots.clone();
        let state = self.state(ExitReason::Poll, next, Resume::Node, &slots, self.locals.top);
        self.emit(Op::Poll(state, weight), Type::Void, &[]);
    }

    fn end_trail(&mut self, is_turn: bool) -> Weight {
        // The poll's own test, so that no trail is empty.
        self.extend_trail(Op::Barrier);
        let trail = std::mem::take(&mut self.locals.trail);
        let parts = (trail.time / TIME_PER_PART).clamp(1, u8::MAX.into()) as u8;
        Weight { parts, is_turn, number: self.trails.end(trail) }
    }
}
