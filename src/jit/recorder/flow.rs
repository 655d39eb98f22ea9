//! Control flow between nodes: the order of recording, and joins.

use smallvec::SmallVec;

use super::{Boxed, Cursor, Edge, Locals, Point, Recorder, Top};
use crate::abi::Layout;
use crate::base::{Binary, Compare, next_random};
use crate::heap::Tag;
use crate::ir::{Access, Bailout, BlockId, End, ExitReason, Graph, Op, Resume, Type, Val};
use crate::options::Stress;
use crate::vm::{Language, LoopRange, Machine, Miss, Node, Opcode, Step};

/// Recording recurses for each loop and inlined call, and Wasm's stack is shallow.
const MAX_DEPTH: u32 = 80;
/// A node is recorded apart for at most this many edges.
const MAX_COPIES: usize = 6;

pub(super) type Edges = Vec<(Point, Edge)>;

/// The edges that wait to be followed, with the earliest point last. At one point, the oldest edge is last.
#[derive(Default)]
struct Pending(Edges);

impl Pending {
    fn add(&mut self, point: Point, edge: Edge) {
        let index = self.0.iter().rposition(|other| other.0 > point).map_or(0, |later| later + 1);
        self.0.insert(index, (point, edge));
    }

    fn pop_at(&mut self, point: Point) -> Option<Edge> {
        self.0.pop_if(|last| last.0 == point).map(|last| last.1)
    }

    fn has(&self, point: Point) -> bool {
        self.0.last().is_some_and(|last| last.0 == point)
    }

    /// An edge that has been taken out, and the others at its point.
    fn gather(&mut self, point: Point, first: Edge) -> Vec<Edge> {
        let mut edges = Vec::with_capacity(4);
        edges.push(first);
        while let Some(edge) = self.pop_at(point) {
            edges.push(edge);
        }
        edges
    }
}

impl<L: Language> Recorder<'_, L> {
    pub(super) fn end_in_branch(&mut self, condition: Val, yes: BlockId, no: BlockId) {
        let block = &mut self.graph[self.block];
        (block.end, block.visit) = (End::Branch(condition, yes, no), self.cursor.visit);
    }

    /// Where the current node's jump goes.
    pub(super) fn destination(&self, node: &Node<L>) -> u32 {
        self.cursor.point.node.wrapping_add(node.jump_distance() as u32)
    }

    /// Records the current activation from a node, with the current block and locals.
    pub(super) fn record_activation(&mut self, node: u32) {
        let target = self.activation.target;
        self.dependencies.insert(target.erase());
        let outer = self.outgoing.len();
        self.go_to(node, false);
        let range =
            self.activation.only.unwrap_or(LoopRange { header: 0, end: target.nodes.len() as u32 - 1 });
        let entries = self.outgoing.split_off(outer);
        for (point, edge) in self.record_region(range, false, entries) {
            let state = self.state(
                ExitReason::LoopEnd,
                point.node,
                Resume::Node,
                &edge.locals.slots,
                edge.locals.top,
            );
            self.graph[edge.block].end = End::Exit(state);
        }
    }

    /// Records all that the edges reach within a range, and gives the edges that leave it. If the
    /// range is an open loop, the entries are at its header, and later edges to that leave too.
    pub(super) fn record_region(&mut self, range: LoopRange, is_loop: bool, entries: Edges) -> Edges {
        let mut pending = Pending::default();
        entries.into_iter().for_each(|(point, edge)| pending.add(point, edge));
        let mut leaving = Vec::new();
        let is_too_deep = !self.descent.descend() || self.descent.depth > MAX_DEPTH;
        while let Some((point, edge)) = pending.0.pop() {
            let limit = self.request.vm.options().graph_max_nodes as usize;
            if is_too_deep || self.graph.insts.len() - self.abandoned > limit || self.abandoned > 8 * limit {
                self.bailout = Some(Bailout::TooLarge);
            }
            if self.bailout.is_none() && (self.is_overdue)() {
                self.bailout = Some(Bailout::Refused("out of time".into()));
            }
            if self.bailout.is_some() {
                break;
            }
            let target = self.activation.target;
            let tree = target.tree();
            let is_open_header =
                |point: Point| is_loop && point.node == range.header && !point.is_continuation;
            let outer = self.outgoing.len();
            match tree.loop_at(point.node).filter(|_| !point.is_continuation && !is_open_header(point)) {
                Some(index) => {
                    let left = self.record_loop(tree.loops()[index], point, pending.gather(point, edge));
                    self.outgoing.extend(left);
                }
                None if pending.has(point) => {
                    for edges in self.group(point, pending.gather(point, edge)) {
                        self.join(edges);
                        self.record_node(point);
                    }
                }
                None => {
                    self.follow(edge);
                    self.record_node(point);
                }
            }
            for (point, edge) in self.outgoing.drain(outer..) {
                if range.contains(point.node) && !is_open_header(point) {
                    pending.add(point, edge);
                } else {
                    leaving.push((point, edge));
                }
            }
        }
        self.descent.ascend();
        leaving
    }

    /// Keeps edges apart where the node would only tell them apart again: at a branch if their
    /// tags are different constants, and at a call if their functions are.
    fn group(&self, point: Point, edges: Vec<Edge>) -> Vec<Vec<Edge>> {
        let node = &self.activation.target.nodes[point.node as usize];
        let (graph, first) = (&self.graph, &edges[0].locals.slots);
        let key = |edge: &Edge, index: usize| {
            let Boxed { tag, bits, .. } = edge.locals.slots[index];
            if node.jump > 0 {
                graph.is_constant(tag).then_some(tag)
            } else {
                Some(bits).filter(|&bits| {
                    graph.is_constant(bits) && graph.int_of(tag) == Some(Tag::FUNCTION.0.into())
                })
            }
        };
        let differs = |&index: &usize| {
            edges.iter().any(|edge| {
                key(edge, index) != key(&edges[0], index) && !edge.locals.slots[index].is_same(first[index])
            })
        };
        let may_gain = edges.len() > 1
            && (node.jump > 0 && node.op.arms().is_some_and(<[_]>::is_empty) || node.calls.len() > 1);
        let Some(index) = may_gain.then(|| (0..first.len()).rev().find(differs)).flatten() else {
            return vec![edges];
        };
        let mut groups: Vec<Vec<Edge>> = Vec::new();
        for edge in edges {
            match groups.iter().position(|group| key(&group[0], index) == key(&edge, index)) {
                Some(group) => groups[group].push(edge),
                None if groups.len() == MAX_COPIES => groups[0].push(edge),
                None => groups.push(vec![edge]),
            }
        }
        groups
    }

    /// Records a node from the current block, and adds its edges to `outgoing`.
    #[inline(never)]
    fn record_node(&mut self, point: Point) {
        self.locals.effects = Default::default();
        self.visits += 1;
        let cursor = Cursor {
            point,
            visit: self.visits,
            first_inst: self.graph.insts.len(),
            start: self.spare.copy(&self.locals),
            states: SmallVec::new(),
            miss: None,
            has_written: false,
        };
        let outer = std::mem::replace(&mut self.cursor, cursor);
        self.activation.node = point.node;
        self.has_assumed = false;
        self.note_source();
        self.maybe_exit_for_stress();
        let target = self.activation.target;
        let node = &target.nodes[point.node as usize];
        let held = self.held.len();
        if self
            .attempt(|m| if point.is_continuation { L::Op::resume(m, node) } else { L::Op::run(m, node) })
            .is_err()
        {
            self.exit(ExitReason::GuardMissed);
        }
        self.held.truncate(held);
        let finished = std::mem::replace(&mut self.cursor, outer);
        self.spare.keep(finished.start);
    }

    /// Ascribes what is recorded next to the current node's line.
    pub(super) fn note_source(&mut self) {
        if self.request.keeps_sources {
            self.graph.begin_source(self.activation.target.position_at(self.cursor.point.node));
        }
    }

    fn maybe_exit_for_stress(&mut self) {
        if self.request.vm.options().stress == Stress::Deopt
            && next_random(&mut self.random).is_multiple_of(3)
        {
            let (countdown, one, zero) =
                (Access::engine(Layout::STRESS), self.graph.i32(1), self.graph.i32(0));
            let before = self.emit(Op::Load(countdown), Type::I32, &[Graph::VM]);
            let after = self.emit(Op::Binary(Binary::Sub), Type::I32, &[before, one]);
            self.emit(Op::Store(countdown), Type::Void, &[Graph::VM, after]);
            let goes_on = self.emit(Op::Compare(Compare::Lt), Type::I32, &[zero, after]);
            self.exit_unless(goes_on, ExitReason::Stress);
        }
    }

    fn follow(&mut self, edge: Edge) {
        self.block = edge.block;
        self.set_locals(edge.locals);
    }

    fn set_locals(&mut self, locals: Locals) {
        let old = std::mem::replace(&mut self.locals, locals);
        self.spare.keep(old);
    }

    /// Makes the current block and locals the meeting of the edges.
    pub(super) fn join(&mut self, mut edges: Vec<Edge>) {
        if edges.len() == 1 {
            return self.follow(edges.remove(0));
        }
        self.block = self.graph.add_block();
        edges.iter().for_each(|edge| self.graph[edge.block].end = End::Jump(self.block, Vec::new()));
        let mut joined = self.spare.copy(&edges[0].locals);
        for (index, value) in joined.slots.iter_mut().enumerate() {
            let of = |edge: &Edge| edge.locals.slots[index];
            if edges[1..].iter().all(|edge| of(edge) == *value) {
                continue;
            }
            if !edges.iter().all(|edge| of(edge).is_same(*value)) {
                *value = Boxed::new(
                    self.join_values(&edges, |edge| of(edge).tag),
                    self.join_values(&edges, |edge| of(edge).bits),
                );
            } else if edges.iter().any(|edge| of(edge).tag != value.tag) {
                value.tag = value.origin;
            }
        }
        if let Top::InMemory(_, count) = &mut joined.top {
            *count = self.join_values(&edges, |edge| {
                if let Top::InMemory(_, count) = edge.locals.top { count } else { *count }
            });
        }
        self.set_locals(joined);
        edges.into_iter().for_each(|edge| self.spare.keep(edge.locals));
    }

    fn join_values(&mut self, edges: &[Edge], of: impl Fn(&Edge) -> Val) -> Val {
        let first = of(&edges[0]);
        if edges.iter().all(|edge| of(edge) == first) {
            return first;
        }
        edges.iter().for_each(|edge| self.graph.push_argument(edge.block, of(edge)));
        self.graph.add_param(self.block, self.graph[first].ty)
    }

    /// Drops the slots that are dead at a node.
    pub(super) fn trim_for(&mut self, node: u32, is_continuation: bool) -> Point {
        if std::mem::take(&mut self.locals.is_taken) {
            self.locals.top = Top::Closed;
        }
        let live = self.index_of(self.activation.target.nodes[node as usize].live);
        let (count, top) = match self.locals.top {
            Top::Closed if is_continuation => (self.locals.slots.len(), 0),
            Top::Closed => (live, 0),
            Top::At(end) => (end, end),
            Top::InMemory(first, _) => (first, usize::MAX - first),
        };
        self.resize_slots(count);
        Point { node, is_continuation, top }
    }

    pub(super) fn go_to(&mut self, node: u32, is_continuation: bool) {
        let point = self.trim_for(node, is_continuation);
        if !is_continuation {
            self.poll_for_profiler(node);
        }
        let locals = Locals { slots: std::mem::take(&mut self.locals.slots), ..self.locals };
        self.outgoing.push((point, Edge { block: self.block, locals }));
    }

    /// Ends the current block with a branch, and gives its two new targets.
    pub(super) fn split(&mut self, condition: Val) -> (BlockId, BlockId) {
        let (yes, no) = (self.graph.add_block(), self.graph.add_block());
        self.end_in_branch(condition, yes, no);
        (yes, no)
    }

    pub(super) fn miss_block(&mut self) -> BlockId {
        let miss = self.cursor.miss.unwrap_or_else(|| self.graph.add_block());
        *self.cursor.miss.insert(miss)
    }

    /// Records a link of a chain. If it can miss, recording goes on where it does.
    pub(super) fn record_attempt(
        &mut self,
        body: &mut dyn FnMut(&mut Self) -> Step<L, Self>,
    ) -> Step<L, Self> {
        let (before, outer) = (self.spare.copy(&self.locals), self.cursor.miss.take());
        let outcome = body(self);
        if outcome.is_err() {
            self.check_miss(None);
        }
        if let Some(miss) = std::mem::replace(&mut self.cursor.miss, outer) {
            if outcome.is_err() {
                self.graph[self.block].end = End::Jump(miss, Vec::new());
            }
            self.block = miss;
        } else if outcome.is_ok() {
            self.spare.keep(before);
            return outcome;
        }
        self.set_locals(before);
        Err(Miss)
    }

    pub(super) fn record_fork(
        &mut self,
        condition: Val,
        body: &mut dyn FnMut(&mut Self, bool) -> Step<L, Self>,
    ) -> Step<L, Self> {
        if let Some(truth) = self.graph.bits_of(condition) {
            return body(self, truth != 0);
        }
        let (yes, no) = self.split(condition);
        let mut other_side = Some(Edge { block: no, locals: self.spare.copy(&self.locals) });
        self.block = yes;
        for truth in [true, false] {
            if let Some(edge) = other_side.take_if(|_| !truth) {
                self.follow(edge);
            }
            if body(self, truth).is_err() {
                self.check_miss(None);
                let miss = self.miss_block();
                self.graph[self.block].end = End::Jump(miss, Vec::new());
            }
        }
        Ok(())
    }
}
