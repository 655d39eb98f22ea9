//! Exits. One stores its live values and its number in the engine and returns, and a table tells
//! the engine what they mean. The exits inside an inlined call share the code for its callers.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Lowering;
use crate::abi::{Layout, Status};
use crate::base::Unary;
use crate::ir::{Access, BlockId, End, ExitReason, Op, Place, StateId, Type, Val};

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

/// The code that stores one frame's values, and goes on to store its callers'.
#[derive(Clone)]
struct Tail {
    block: BlockId,
    plan: u32,
    /// The values that it and the tails after it store, by their index in the buffer.
    stored: Rc<Vec<Val>>,
}

#[derive(Default)]
pub(super) struct Builder {
    pub table: ExitTable,
    pub most_values: usize,
    tails: FxHashMap<Option<StateId>, Tail>,
    entries: FxHashMap<StateId, BlockId>,
}

impl Lowering<'_> {
    pub(super) fn exit_block(&mut self, state: StateId) -> BlockId {
        if let Some(&known) = self.exits.entries.get(&state) {
            return known;
        }
        let resumed = self.block;
        let Tail { block, plan, .. } = self.store_frame(state);
        let plan = self.graph.i32(plan as i32);
        self.store_engine(Layout::EXIT, plan);
        self.block = resumed;
        self.exits.entries.insert(state, block);
        block
    }

    fn tail(&mut self, state: Option<StateId>) -> Tail {
        if let Some(known) = self.exits.tails.get(&state) {
            return known.clone();
        }
        let tail = state.map(|state| self.store_frame(state)).unwrap_or_else(|| {
            let code = self.graph.i32(self.context.code as i32);
            self.block = self.cold_block();
            self.store_engine(Layout::CODE, code);
            self.graph[self.block].end = End::Return(self.graph.i32(Status::EXIT));
            Tail { block: self.block, plan: 0, stored: Rc::default() }
        });
        self.exits.tails.insert(state, tail.clone());
        tail
    }

    /// Leaves the new block as the current one.
    fn store_frame(&mut self, id: StateId) -> Tail {
        let state = self.graph[id].clone();
        let rest = self.tail(state.parent);
        let mut stored = Vec::clone(&rest.stored);
        self.block = self.cold_block();
        self.jump(rest.block, &[]);
        let values = state.values.iter().map(|&value| self.source(value, &mut stored)).collect();
        let objects = state.objects.iter().map(|object| ObjectPlan {
            identity: object.allocation,
            bytes: object.bytes,
            fields: object
                .fields
                .iter()
                .map(|&(access, value)| (access, self.graph[value].ty, self.source(value, &mut stored)))
                .collect(),
        });
        let plan = ExitPlan {
            parent: state.parent.map(|_| rest.plan),
            place: state.place,
            reason: state.reason,
            values,
            objects: objects.collect(),
        };
        self.exits.table.push(plan);
        self.exits.most_values = self.exits.most_values.max(stored.len());
        Tail { block: self.block, plan: self.exits.table.len() as u32 - 1, stored: Rc::new(stored) }
    }

    fn source(&mut self, value: Val, stored: &mut Vec<Val>) -> Source {
        let value = [Unary::FloatToBits, Unary::PtrToBits]
            .into_iter()
            .find_map(|by| self.graph.converted(value, by))
            .unwrap_or(value);
        let (base, distance) = self.graph.split_offset(value);
        if let Some(bits) = self.graph.bits_of(base) {
            return Source::Constant(bits.wrapping_add(distance as u64));
        }
        if let Op::Virtual { allocation, offset } = self.graph[value].op {
            return Source::Object(allocation, offset);
        }
        let index = stored.iter().position(|&other| other == value).unwrap_or_else(|| {
            self.store_engine(Layout::EXIT_VALUES + (stored.len() * size_of::<u64>()) as i32, value);
            stored.push(value);
            stored.len() - 1
        });
        Source::Stored(index as u16, self.graph[value].ty)
    }
}
