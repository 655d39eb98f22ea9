//! Exits. One stores its live values and its number in the engine and returns, and a table tells
//! the engine what they mean. Some back ends do the storing themselves. For the others it is spelled out
//! here, and the exits inside an inlined call share the code for its callers.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Lowering;
use crate::abi::{Layout, Status};
use crate::base::Unary;
use crate::ir::{Access, BlockId, End, ExitReason, Graph, Inst, Op, Place, StateId, Type, Val};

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

#[derive(Default)]
pub(super) struct Builder {
    pub table: ExitTable,
    pub most_values: usize,
    backend_has_exits: bool,
    /// By state.
    described: Vec<Option<Described>>,
    stored: Vec<Val>,
    /// The code that stores one frame's values, and goes on to store its callers'.
    tails: FxHashMap<Option<StateId>, BlockId>,
    entries: FxHashMap<StateId, BlockId>,
}

impl Builder {
    pub fn new(graph: &Graph, backend_has_exits: bool) -> Builder {
        Builder { backend_has_exits, described: vec![None; graph.states.len()], ..Builder::default() }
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
        let block = self.store_frame(state);
        let plan = self.describe(state).plan;
        let plan = self.graph.i32(plan as i32);
        self.store_engine(Layout::EXIT, plan);
        self.block = resumed;
        self.exits.entries.insert(state, block);
        block
    }

    fn tail(&mut self, state: Option<StateId>) -> BlockId {
        if let Some(&known) = self.exits.tails.get(&state) {
            return known;
        }
        let tail = state.map(|state| self.store_frame(state)).unwrap_or_else(|| {
            let code = self.graph.i32(self.context.code as i32);
            self.block = self.cold_block();
            self.store_engine(Layout::CODE, code);
            self.graph[self.block].end = End::Return(self.graph.i32(Status::EXIT));
            self.block
        });
        self.exits.tails.insert(state, tail);
        tail
    }

    /// Leaves the new block as the current one.
    fn store_frame(&mut self, state: StateId) -> BlockId {
        let parent = self.graph[state].parent;
        let rest = self.tail(parent);
        let first = parent.map_or(0, |parent| self.describe(parent).stored.len());
        self.block = self.cold_block();
        self.jump(rest, &[]);
        for (index, at) in self.describe(state).stored.enumerate().skip(first) {
            let value = self.exits.stored[at];
            self.store_engine(Layout::EXIT_VALUES + (index * size_of::<u64>()) as i32, value);
        }
        self.block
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
