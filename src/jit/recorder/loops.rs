//! Loops, and the peeling of their first iteration.
//!
//! A loop is recorded on the bet that no slot changes in it, and again with parameters for those
//! that did, so constants and types flow into its body. A jump into the middle of a loop is
//! recorded as straight code up to the header, which keeps the graph reducible. Nested jumps of
//! that kind can multiply the code, until the limit on a graph's size stops them.

use super::flow::Edges;
use super::{Boxed, Edge, Point, Recorder};
use crate::base::Compare;
use crate::ir::{Access, BlockId, End, ExitReason, Op, Resume, Type};
use crate::vm::{Language, LoopRange};

/// A larger body gains too little from having its checks hoisted to be worth compiling twice.
const MAX_PEELED_INSTRUCTIONS: usize = 1500;

/// What an iteration does to a slot.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Change {
    #[default]
    None,
    Payload,
    Everything,
}

/// What earlier recordings of a loop have shown.
#[derive(Default)]
pub(super) struct Plan {
    changes: Vec<Change>,
    skips_peeling: bool,
    /// Whether the first iteration is being recorded on its own.
    is_peeling: bool,
}

/// What must be undone when a recording is given up.
#[derive(Clone, Copy)]
struct Mark {
    block: BlockId,
    size: usize,
    blocks: usize,
    states: usize,
    returns: usize,
    calls: usize,
    inlined: usize,
    real_calls: usize,
}

impl<L: Language> Recorder<'_, L> {
    fn plan(&mut self, header: u32) -> &mut Plan {
        self.loop_plans.entry((std::ptr::from_ref(self.activation.decision) as usize, header)).or_default()
    }

    /// Whether going back to this header only ends a peeled iteration.
    pub(super) fn is_peeling(&mut self, header: u32) -> bool {
        self.plan(header).is_peeling
    }

    fn mark(&self) -> Mark {
        let size = self.graph.insts.len() - self.abandoned;
        Mark {
            block: self.block,
            size,
            blocks: self.graph.blocks.len(),
            states: self.graph.states.len(),
            returns: self.returns.len(),
            calls: self.calls.len(),
            inlined: self.inlined.len(),
            real_calls: self.real_calls,
        }
    }

    fn abandon(&mut self, mark: Mark) {
        (self.abandoned, self.real_calls) = (self.graph.insts.len() - mark.size, mark.real_calls);
        // Instructions stay, as constants are among them.
        self.graph.blocks.truncate(mark.blocks);
        self.graph.states.truncate(mark.states);
        self.block = mark.block;
        self.returns.truncate(mark.returns);
        self.calls.truncate(mark.calls);
        self.inlined.truncate(mark.inlined);
    }

    /// Gives the edges that leave the loop.
    #[inline(never)]
    pub(super) fn record_loop(&mut self, range: LoopRange, header: Point, entries: Vec<Edge>) -> Edges {
        self.join(entries);
        let mut entry = Edge { block: self.block, locals: self.locals.clone() };
        let mut leaving = Vec::new();
        if let Some((again, left)) = self.peel(range, header, &entry) {
            leaving = left;
            if again.is_empty() {
                return leaving;
            }
            self.join(again);
            entry = Edge { block: self.block, locals: self.locals.clone() };
        }
        while self.bailout.is_none() {
            let mark = self.mark();
            if let Some(left) = self.record_iterations(range, header, &entry) {
                leaving.extend(left);
                break;
            }
            self.abandon(mark);
        }
        leaving
    }

    /// Records the body once from the current block. Gives its back edges and its other edges.
    fn record_body(&mut self, range: LoopRange, header: Point) -> (Vec<Edge>, Edges) {
        let start = Edge { block: self.block, locals: self.locals.clone() };
        let mut leaving = self.record_region(range, true, vec![(header, start)]);
        let back = leaving.extract_if(.., |(point, _)| *point == header).map(|(_, edge)| edge).collect();
        (back, leaving)
    }

    /// Records the first iteration on its own, so that its guards and loads serve the later ones.
    /// That pays for an innermost loop without calls, which would end what is known of memory.
    fn peel(&mut self, range: LoopRange, header: Point, entry: &Edge) -> Option<(Vec<Edge>, Edges)> {
        if self.plan(range.header).skips_peeling {
            return None;
        }
        let mark = self.mark();
        self.block = self.graph.add_block();
        self.graph[entry.block].end = End::Jump(self.block, Vec::new());
        self.plan(range.header).is_peeling = true;
        let peeled = self.record_body(range, header);
        self.plan(range.header).is_peeling = false;
        if self.real_calls == mark.real_calls && self.mark().size - mark.size <= MAX_PEELED_INSTRUCTIONS {
            return Some(peeled);
        }
        self.abandon(mark);
        self.plan(range.header).skips_peeling = true;
        self.widen(range, &entry.locals.slots, &peeled.0);
        None
    }

    /// `None` if a slot changed in a way that the plan did not foresee.
    fn record_iterations(&mut self, range: LoopRange, header: Point, entry: &Edge) -> Option<Edges> {
        let (block, count) = (self.graph.add_block(), entry.locals.slots.len());
        self.plan(range.header).changes.resize(count, Change::None);
        let changes = self.plan(range.header).changes.clone();
        (self.block, self.locals) = (block, entry.locals.clone());
        for (value, &change) in
            self.locals.slots.iter_mut().zip(&changes).filter(|(_, change)| **change != Change::None)
        {
            let tag =
                if change == Change::Everything { self.graph.add_param(block, Type::I32) } else { value.tag };
            *value = Boxed::new(tag, self.graph.add_param(block, Type::I64));
        }
        let assumed = self.locals.slots.clone();
        self.leave_for_reentry(range);
        let (back, leaving) = self.record_body(range, header);
        if self.widen(range, &assumed, &back) {
            return None;
        }
        for edge in back.iter().chain([entry]) {
            let parts = edge.locals.slots.iter().zip(&changes).flat_map(|(value, &change)| {
                [
                    (change == Change::Everything).then_some(value.tag),
                    (change != Change::None).then_some(value.bits),
                ]
            });
            self.graph[edge.block].end = End::Jump(block, parts.flatten().collect());
        }
        // An enclosing loop is not an innermost one.
        self.real_calls += usize::from(!back.is_empty());
        Some(leaving)
    }

    /// Notes how the back edges differ from the header, and says whether that is news.
    fn widen(&mut self, range: LoopRange, header: &[Boxed], back: &[Edge]) -> bool {
        let changes = &mut self.plan(range.header).changes;
        changes.resize(header.len(), Change::None);
        let mut is_news = false;
        for edge in back {
            for ((known, before), after) in changes.iter_mut().zip(header).zip(&edge.locals.slots) {
                let change = match after.is_same(*before) {
                    true if *known == Change::None => Change::None,
                    _ if after.tag == before.tag || after.origin == before.tag => Change::Payload,
                    _ => Change::Everything,
                };
                if change > *known {
                    (*known, is_news) = (change, true);
                }
            }
        }
        is_news
    }

    fn leave_for_reentry(&mut self, range: LoopRange) {
        let is_own_loop = self.activation.only.is_some_and(|own| own.header == range.header);
        if let Some(flag) = self.request.reentry_flag.filter(|_| is_own_loop) {
            let (flag, zero) = (self.graph.constant(Type::Ptr, flag as u64), self.graph.i32(0));
            let asked = self.emit(Op::Load(Access::engine(0)), Type::I32, &[flag]);
            let stays = self.emit(Op::Compare(Compare::Eq), Type::I32, &[asked, zero]);
            let exit = self.state(
                ExitReason::Reentry,
                range.header,
                Resume::Node,
                &self.locals.slots.clone(),
                self.locals.top,
            );
            self.emit(Op::Guard { expected: true, exit }, Type::Void, &[stays]);
        }
    }
}
