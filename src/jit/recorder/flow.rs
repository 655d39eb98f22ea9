//! Control flow between nodes: the order of recording, and joins.

use super::{Boxed, Cursor, Edge, Locals, Point, Recorder, Top};
use crate::abi::Layout;
use crate::base::{Binary, Compare, next_random};
use crate::heap::Tag;
use crate::ir::{Access, Bailout, BlockId, End, ExitReason, Graph, Op, Resume, Type, Val};
use crate::options::Stress;
use crate::vm::{Language, LoopRange, Machine, Miss, Node, Opcode, Step};

/// Recording recurses for each loop and inlined call, and Wasm's stack is shallow.
const MAX_DEPTH: usize = 80;
/// A node is recorded apart for at most this many edges.
const MAX_COPIES: usize = 6;

pub(super) type Edges = Vec<(Point, Edge)>;

/// The edges that wait at each point, with the earliest point last.
#[derive(Default)]
struct Pending(Vec<(Point, Vec<Edge>)>);

impl Pending {
    fn add(&mut self, point: Point, edge: Edge) {
        match self.0.binary_search_by(|(other, _)| point.cmp(other)) {
            Ok(index) => self.0[index].1.push(edge),
            Err(index) => self.0.insert(index, (point, vec![edge])),
        }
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
        let outer = std::mem::take(&mut self.outgoing);
        self.go_to(node, false);
        let range =
            self.activation.only.unwrap_or(LoopRange { header: 0, end: target.nodes.len() as u32 - 1 });
        let entries = std::mem::replace(&mut self.outgoing, outer);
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
        self.depth += 1;
        while let Some((point, edges)) = pending.0.pop() {
            let limit = self.request.vm.options().graph_max_nodes as usize;
            if self.depth > MAX_DEPTH
                || self.graph.insts.len() - self.abandoned > limit
                || self.abandoned > 8 * limit
            {
                self.bailout = Some(Bailout::TooLarge);
            }
            if self.bailout.is_some() {
                break;
            }
            let target = self.activation.target;
            let tree = target.tree();
            let is_open_header =
                |point: Point| is_loop && point.node == range.header && !point.is_continuation;
            let made =
                match tree.loop_at(point.node).filter(|_| !point.is_continuation && !is_open_header(point)) {
                    Some(index) => self.record_loop(tree.loops[index], point, edges),
                    None => self
                        .group(point, edges)
                        .into_iter()
                        .flat_map(|edges| self.record_node(point, edges))
                        .collect(),
                };
            for (point, edge) in made {
                if range.contains(point.node) && !is_open_header(point) {
                    pending.add(point, edge);
                } else {
                    leaving.push((point, edge));
                }
            }
        }
        self.depth -= 1;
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

    #[inline(never)]
    fn record_node(&mut self, point: Point, edges: Vec<Edge>) -> Edges {
        self.join(edges);
        self.locals.effects = Default::default();
        self.visits += 1;
        let cursor = Cursor {
            point,
            visit: self.visits,
            first_inst: self.graph.insts.len(),
            start: self.locals.clone(),
            states: Vec::new(),
            miss: None,
            has_written: false,
        };
        let outer = (std::mem::replace(&mut self.cursor, cursor), std::mem::take(&mut self.outgoing));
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
        self.cursor = outer.0;
        std::mem::replace(&mut self.outgoing, outer.1)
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

    /// Makes the current block and locals the meeting of the edges.
    pub(super) fn join(&mut self, mut edges: Vec<Edge>) {
        if edges.len() == 1 {
            let Edge { block, locals } = edges.remove(0);
            (self.block, self.locals) = (block, locals);
            return;
        }
        self.block = self.graph.add_block();
        edges.iter().for_each(|edge| self.graph[edge.block].end = End::Jump(self.block, Vec::new()));
        let mut joined = edges[0].locals.clone();
        for (index, value) in joined.slots.iter_mut().enumerate() {
            let of = |edge: &Edge| edge.locals.slots[index];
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
        self.locals = joined;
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
        let (before, outer) = (self.locals.clone(), self.cursor.miss.take());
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
            return outcome;
        }
        self.locals = before;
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
        let ((yes, no), before) = (self.split(condition), self.locals.clone());
        for (block, truth) in [(yes, true), (no, false)] {
            (self.block, self.locals) = (block, before.clone());
            if body(self, truth).is_err() {
                self.check_miss(None);
                let miss = self.miss_block();
                self.graph[self.block].end = End::Jump(miss, Vec::new());
            }
        }
        Ok(())
    }
}
