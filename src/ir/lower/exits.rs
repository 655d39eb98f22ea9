//! Exits. One stores its live values and its number in the engine and returns, and a table tells
//! the engine what they mean. Some back ends do the storing themselves. For the others it is spelled out
//! here. An exit stores its callers' values and its oldest ones last, in *tails* that it shares with its neighbours.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Lowering;
use crate::abi::{Layout, Status};
use crate::base::{Unary, sort};
use crate::ir::{Access, BlockId, End, ExitReason, FrameState, Graph, Inst, Op, Place, StateId, Type, Val};

/// Where a value is after an exit.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Constant(u64),
    /// In the engine's buffer. Only as many bytes as the type has were written.
    Stored(u16, Type),
    /// This far into the removed allocation with this identity.
    Object(Val, i32),
}

/// A removed allocation.
pub struct ObjectPlan {
    pub identity: Val,
    pub bytes: u32,
    pub fields: Vec<(Access, Type, Source)>,
}

/// A [`FrameState`](crate::ir::FrameState), with sources for its values.
pub struct ExitPlan {
    pub parent: Option<u32>,
    pub place: Place,
    pub reason: ExitReason,
    pub values: Vec<Source>,
    pub objects: Vec<ObjectPlan>,
}

pub type ExitTable = Vec<ExitPlan>;

/// One frame of an exit.
#[derive(Clone)]
struct Described {
    plan: u32,
    /// The values that its callers and it hand over, in the order of the buffer, as a part of `Builder::stored`.
    stored: Range<usize>,
}

/// Code that stores some values, and goes on to another tail for those before them in the buffer.
#[derive(Clone)]
struct Tail {
    block: BlockId,
    /// A part of `Builder::stored`.
    values: Range<usize>,
    /// Where in the buffer those start.
    first: usize,
    rest: BlockId,
}

#[derive(Default)]
pub(super) struct Builder {
    pub table: ExitTable,
    pub most_values: usize,
    backend_has_exits: bool,
    /// By state.
    described: Vec<Option<Described>>,
    stored: Vec<Val>,
    tails: Vec<Tail>,
    /// Indices of tails, by where they go on and by their first value.
    branches: FxHashMap<(BlockId, Val), usize>,
    /// Where all tails end.
    end: Option<BlockId>,
    entries: FxHashMap<StateId, BlockId>,
}

impl Builder {
    pub fn new(graph: &Graph, backend_has_exits: bool) -> Builder {
        Builder { backend_has_exits, described: vec![None; graph.states.len()], ..Builder::default() }
    }

    fn add(&mut self, tail: Tail) {
        self.branches.insert((tail.rest, self.stored[tail.values.start]), self.tails.len());
        self.tails.push(tail);
    }
}

impl Lowering<'_> {
    /// Leaves through the state if the condition's truth is `when`.
    pub(super) fn leave_if(&mut self, condition: Val, when: bool, state: StateId) {
        if !self.exits.backend_has_exits {
            let exit = self.exit_block(state);
            return self.divert(condition, when, exit);
        }
        let Described { plan, stored } = self.describe(state);
        let op = Op::Leave { when, code: self.context.code, exit: plan };
        let mut args = Vec::with_capacity(1 + stored.len());
        args.push(condition);
        args.extend_from_slice(&self.exits.stored[stored]);
        let leave = self.graph.add_inst(Inst { op, ty: Type::Void, args: args.into() });
        self.graph[self.block].insts.push(leave);
    }

    /// Gives the end of a block that always leaves.
    pub(super) fn leave(&mut self, state: StateId) -> End {
        // A yield is taken often and stores next to nothing, so it is worth spelling out.
        if !self.exits.backend_has_exits || self.graph[state].reason == ExitReason::Yield {
            return End::Jump(self.exit_block(state), Vec::new());
        }
        let always = self.graph.i32(1);
        self.leave_if(always, true, state);
        End::Return(self.graph.i32(Status::EXIT))
    }

    fn exit_block(&mut self, state: StateId) -> BlockId {
        if let Some(&known) = self.exits.entries.get(&state) {
            return known;
        }
        let resumed = self.block;
        let Described { plan, stored } = self.describe(state);
        let tail = self.tail(stored);
        let block = self.cold_block();
        self.block = block;
        self.jump(tail, &[]);
        let plan = self.graph.i32(plan as i32);
        self.store_engine(Layout::EXIT, plan);
        self.block = resumed;
        self.exits.entries.insert(state, block);
        block
    }

    /// The code that stores these values, of which as many as can be are left to tails that exist.
    fn tail(&mut self, values: Range<usize>) -> BlockId {
        let mut rest = self.end_of_tails();
        let mut next = values.start;
        while next < values.end {
            let key = (rest, self.exits.stored[next]);
            let Some(&index) = self.exits.branches.get(&key) else {
                let block = self.cold_block();
                self.exits.add(Tail { block, values: next..values.end, first: next - values.start, rest });
                return block;
            };
            let Builder { stored, tails, .. } = &self.exits;
            let known = &stored[tails[index].values.clone()];
            let shared = known.iter().zip(&stored[next..values.end]).take_while(|(a, b)| a == b).count();
            if shared < known.len() {
                self.split_tail(index, shared);
            }
            rest = self.exits.tails[index].block;
            next += shared;
        }
        rest
    }

    /// Leaves a tail its first values. Its block keeps the others, and goes on to those.
    fn split_tail(&mut self, index: usize, count: usize) {
        let Tail { block, values, first, .. } = self.exits.tails[index].clone();
        let (rest, middle) = (self.cold_block(), values.start + count);
        self.exits.tails[index].block = rest;
        self.exits.tails[index].values.end = middle;
        self.exits.add(Tail { block, values: middle..values.end, first: first + count, rest });
    }

    fn end_of_tails(&mut self) -> BlockId {
        if let Some(end) = self.exits.end {
            return end;
        }
        let code = self.graph.i32(self.context.code as i32);
        self.block = self.cold_block();
        self.store_engine(Layout::CODE, code);
        self.graph[self.block].end = End::Return(self.graph.i32(Status::EXIT));
        *self.exits.end.insert(self.block)
    }

    /// Writes the tails' code, once none will be split again.
    pub(super) fn fill_tails(&mut self) {
        for Tail { block, values, first, rest } in std::mem::take(&mut self.exits.tails) {
            self.block = block;
            self.jump(rest, &[]);
            for (index, at) in (first..).zip(values) {
                let value = self.exits.stored[at];
                self.store_engine(Layout::EXIT_VALUES + (index * size_of::<u64>()) as i32, value);
            }
        }
    }

    /// Adds the frame and its callers to the table, unless they are there.
    fn describe(&mut self, id: StateId) -> Described {
        if let Some(known) = &self.exits.described[id.index()] {
            return known.clone();
        }
        let parent = self.graph[id].parent.map(|parent| self.describe(parent));
        let graph = &*self.graph;
        let state = &graph[id];
        let stored = &mut self.exits.stored;
        let first = stored.len();
        stored.extend_from_within(parent.as_ref().map_or(0..0, |parent| parent.stored.clone()));
        if !self.exits.backend_has_exits {
            list_by_age(graph, state, stored, first);
        }
        let values = state.values.iter().map(|&value| source(graph, value, stored, first)).collect();
        let objects = state.objects.iter().map(|object| ObjectPlan {
            identity: object.allocation,
            bytes: object.bytes,
            fields: object
                .fields
                .iter()
                .map(|&(access, value)| (access, graph[value].ty, source(graph, value, stored, first)))
                .collect(),
        });
        self.exits.table.push(ExitPlan {
            parent: parent.as_ref().map(|parent| parent.plan),
            place: state.place,
            reason: state.reason,
            values,
            objects: objects.collect(),
        });
        let stored = first..stored.len();
        self.exits.most_values = self.exits.most_values.max(stored.len());
        let described = Described { plan: self.exits.table.len() as u32 - 1, stored };
        self.exits.described[id.index()] = Some(described.clone());
        described
    }
}

/// Adds a frame's values to those that are stored from `first` on, the oldest first.
fn list_by_age(graph: &Graph, state: &FrameState, stored: &mut Vec<Val>, first: usize) {
    let own = stored.len();
    let fields = state.objects.iter().flat_map(|object| &object.fields).map(|field| field.1);
    for value in state.values.iter().copied().chain(fields) {
        source(graph, value, stored, first);
    }
    let mut numbers = stored.drain(own..).map(|value| value.0).collect();
    sort(&mut numbers);
    stored.extend(numbers.into_iter().map(Val));
}

/// Adds the value to those that are stored from `first` on, if it must be.
#[inline]
fn source(graph: &Graph, value: Val, stored: &mut Vec<Val>, first: usize) -> Source {
    let value = match graph[value].op {
        Op::Const(bits) => return Source::Constant(bits),
        Op::Unary(Unary::FloatToBits | Unary::PtrToBits) => graph[value].args[0],
        _ => value,
    };
    let (base, distance) = graph.split_offset(value);
    if let Some(bits) = graph.bits_of(base) {
        return Source::Constant(bits.wrapping_add(distance as u64));
    }
    if let Op::Virtual { allocation, offset } = graph[value].op {
        return Source::Object(allocation, offset);
    }
    let index = stored[first..].iter().position(|&other| other == value).unwrap_or_else(|| {
        stored.push(value);
        stored.len() - 1 - first
    });
    Source::Stored(index as u16, graph[value].ty)
}
