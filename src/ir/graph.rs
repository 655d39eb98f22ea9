//! The graph: blocks of SSA instructions, with block parameters in place of phis.
//!
//! Invariants: control flow is reducible (the recorder copies code to keep it so); only `Jump`
//! passes arguments, so the targets of a `Branch` have no parameters; and the entry block, which
//! nothing jumps to, has the parameters `(vm: Ptr, frame: I32, argc: I32)`.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sources::Sources;
use super::{FrameState, HostFunction, Op, Type};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $field:ident, $item:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) u32);

        impl $name {
            pub(crate) fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Graph {
            type Output = $item;
            fn index(&self, id: $name) -> &$item {
                &self.$field[id.index()]
            }
        }

        impl IndexMut<$name> for Graph {
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self.$field[id.index()]
            }
        }
    };
}

id!(
    /// An instruction, and the value that it gives.
    Val, insts, Inst
);
id!(
    /// A basic block.
    BlockId, blocks, Block
);
id!(
    /// A frame state.
    StateId, states, FrameState
);

/// One of the host's functions that the graph calls. Naming it by a number keeps instructions small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostId(u16);

impl Index<HostId> for Graph {
    type Output = HostFunction;
    fn index(&self, id: HostId) -> &HostFunction {
        &self.hosts[usize::from(id.0)]
    }
}

/// Most instructions have few operands, and most recorded blocks few instructions.
pub type Vals = SmallVec<[Val; 4]>;

/// As `Vals::from_slice`, which calls `memcpy` however few the values are.
#[inline]
pub fn vals(values: &[Val]) -> Vals {
    match *values {
        [a] => Vals::from_buf_and_len([a; 4], 1),
        [a, b] => Vals::from_buf_and_len([a, b, b, b], 2),
        _ => Vals::from_slice(values),
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Vals,
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum End {
    /// Still being built.
    #[default]
    Open,
    Jump(BlockId, Vec<Val>),
    /// Goes to the first block if the `I32` is not zero, else to the second.
    Branch(Val, BlockId, BlockId),
    /// Returns an `I32` status.
    Return(Val),
    /// Leaves for the interpreter. Lowering rewrites it, so back ends never see one.
    Exit(StateId),
}

impl End {
    #[inline]
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match *self {
            End::Jump(to, _) => SmallVec::from_buf_and_len([to, to], 1),
            End::Branch(_, yes, no) => SmallVec::from_buf([yes, no]),
            End::Open | End::Return(_) | End::Exit(_) => SmallVec::new(),
        }
    }

    pub fn operands(&self) -> &[Val] {
        match self {
            End::Jump(_, args) => args,
            End::Branch(value, ..) | End::Return(value) => std::slice::from_ref(value),
            End::Open | End::Exit(_) => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Val] {
        match self {
            End::Jump(_, args) => args,
            End::Branch(value, ..) | End::Return(value) => std::slice::from_mut(value),
            End::Open | End::Exit(_) => &mut [],
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Val>,
    pub insts: Vals,
    pub end: End,
    /// Rarely runs, so it belongs out of line.
    pub cold: bool,
    /// If it ends in a branch, the recorder's [visit](FrameState::visit) that made that.
    pub visit: u32,
}

impl Block {
    /// As `retain`, which for a `SmallVec` asks at every step where the items are.
    pub(super) fn retain_insts(&mut self, keep: impl Fn(Val) -> bool) {
        let insts = &mut self.insts[..];
        let mut kept = 0;
        for index in 0..insts.len() {
            let inst = insts[index];
            insts[kept] = inst;
            kept += usize::from(keep(inst));
        }
        self.insts.truncate(kept);
    }
}

/// One compilation's code. Blocks and instructions that the entry does not reach mean nothing.
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) insts: Vec<Inst>,
    pub(crate) blocks: Vec<Block>,
    pub(crate) states: Vec<FrameState>,
    pub(super) sources: Sources,
    hosts: Vec<HostFunction>,
    /// By their bits, their type, and whether they are objects.
    constants: FxHashMap<(u64, Type, bool), Val>,
    /// Tags and small integers, which are asked for too often to hash: `I32`s, then `I64`s.
    small: [[Option<Val>; 32]; 2],
}

impl Graph {
    pub const ENTRY: BlockId = BlockId(0);
    pub const VM: Val = Val(0);
    pub const FRAME: Val = Val(1);
    pub const ARGC: Val = Val(2);

    /// A graph with an open entry block.
    pub(crate) fn new() -> Self {
        let mut graph = Graph {
            insts: Vec::new(),
            blocks: Vec::new(),
            states: Vec::new(),
            sources: Sources::default(),
            hosts: Vec::new(),
            constants: FxHashMap::default(),
            small: Default::default(),
        };
        let entry = graph.add_block();
        for ty in [Type::Ptr, Type::I32, Type::I32] {
            graph.add_param(entry, ty);
        }
        graph
    }

    /// Makes the room that recording and lowering this many nodes usually takes, as growing copies everything.
    pub fn reserve_for_nodes(&mut self, nodes: usize) {
        self.insts.reserve(64 + 8 * nodes);
        self.blocks.reserve(8 + 2 * nodes);
        self.states.reserve(nodes / 2);
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn add_param(&mut self, block: BlockId, ty: Type) -> Val {
        let param = self.create(Op::Param, ty, &[]);
        self[block].params.push(param);
        param
    }

    pub fn add_state(&mut self, state: FrameState) -> StateId {
        self.states.push(state);
        StateId(self.states.len() as u32 - 1)
    }

    /// Equal functions get equal numbers.
    pub fn host(&mut self, name: &'static str, address: usize) -> HostId {
        let known = self.hosts.iter().position(|known| known.address == address && known.name == name);
        let index = known.unwrap_or_else(|| {
            self.hosts.push(HostFunction { name, address });
            self.hosts.len() - 1
        });
        HostId(index.try_into().expect("an engine has far fewer helpers"))
    }

    /// Adds an argument to the jump that ends a block.
    pub fn push_argument(&mut self, from: BlockId, argument: Val) {
        let End::Jump(_, args) = &mut self[from].end else { unreachable!("only jumps pass arguments") };
        args.push(argument);
    }

    /// A state's frames, innermost first.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(Some(&self[state]), |frame| frame.parent.map(|parent| &self[parent]))
    }

    /// The addresses of all the objects that the graph has ever named.
    pub fn objects(&self) -> impl Iterator<Item = usize> {
        self.constants.keys().filter_map(|&(bits, _, is_object)| is_object.then_some(bits as usize))
    }

    /// In no particular order.
    fn reachable_blocks(&self) -> Vec<BlockId> {
        let mut is_seen = vec![false; self.blocks.len()];
        let mut blocks = Vec::with_capacity(self.blocks.len());
        blocks.push(Graph::ENTRY);
        let mut visited = 0;
        while let Some(&block) = blocks.get(visited) {
            visited += 1;
            for &next in &self[block].end.successors() {
                if !std::mem::replace(&mut is_seen[next.index()], true) {
                    blocks.push(next);
                }
            }
        }
        blocks
    }

    /// For each value, whether it is an instruction that the entry reaches.
    pub fn placed(&self) -> Vec<bool> {
        let mut placed = vec![false; self.insts.len()];
        self.reachable_blocks()
            .iter()
            .flat_map(|&block| &self[block].insts)
            .for_each(|inst| placed[inst.index()] = true);
        placed
    }

    /// How many instructions the entry reaches.
    pub fn size(&self) -> u32 {
        self.size_of(&self.reachable_blocks())
    }

    /// How many instructions these blocks have, with their ends.
    pub(super) fn size_of(&self, blocks: &[BlockId]) -> u32 {
        blocks.iter().map(|&block| self[block].insts.len() as u32 + 1).sum()
    }

    /// Makes an instruction without placing it.
    #[inline(never)]
    pub fn create(&mut self, op: Op, ty: Type, args: &[Val]) -> Val {
        self.add_inst(Inst { op, ty, args: vals(args) })
    }

    #[inline]
    pub(super) fn add_inst(&mut self, inst: Inst) -> Val {
        self.insts.push(inst);
        Val(self.insts.len() as u32 - 1)
    }

    /// Adds an instruction to the end of a block, as it is.
    pub fn append(&mut self, block: BlockId, op: Op, ty: Type, args: &[Val]) -> Val {
        let inst = self.create(op, ty, args);
        self[block].insts.push(inst);
        inst
    }

    /// The one instruction for this constant, so equal constants compare equal.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Val {
        let bits = if ty == Type::I32 { u64::from(bits as u32) } else { bits };
        if bits >= 32 || !matches!(ty, Type::I32 | Type::I64) {
            return self.intern(bits, ty, false);
        }
        let (row, column) = (usize::from(ty == Type::I64), bits as usize);
        if let Some(known) = self.small[row][column] {
            return known;
        }
        let made = self.create(Op::Const(bits), ty, &[]);
        *self.small[row][column].insert(made)
    }

    pub fn i32(&mut self, value: i32) -> Val {
        self.constant(Type::I32, value as u64)
    }

    pub fn i64(&mut self, value: i64) -> Val {
        self.constant(Type::I64, value as u64)
    }

    pub(super) fn intern(&mut self, bits: u64, ty: Type, is_object: bool) -> Val {
        if let Some(&known) = self.constants.get(&(bits, ty, is_object)) {
            return known;
        }
        let op = if is_object { Op::Object(bits as usize) } else { Op::Const(bits) };
        let made = self.create(op, ty, &[]);
        self.constants.insert((bits, ty, is_object), made);
        made
    }

    /// The bits of a constant.
    #[inline]
    pub fn bits_of(&self, value: Val) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            Op::Object(address) => Some(address as u64),
            _ => None,
        }
    }

    #[inline]
    pub fn is_constant(&self, value: Val) -> bool {
        self.bits_of(value).is_some()
    }
}
