//! Graphs for tests: a small builder, long chains of guards, and seeded random graphs.

use crate::base::{AliasClass, Binary, Compare, Unary};
use crate::ir::{Access, BlockId, Cfg, End, Graph, Op, Type, Val, Width};

/// A test's `vm` points to the middle of its memory, which has this many bytes on either side.
pub const REACH: i32 = 128;

pub const FLOAT_BINARIES: [Binary; 4] = [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div];
pub const INTEGER_BINARIES: [Binary; 11] = {
    use Binary::*;
    [Add, Sub, Mul, Div, Rem, And, Or, Xor, ShiftLeft, ShiftRight, ShiftRightSigned]
};

/// Each with the types of its operand and its result.
pub const UNARIES: [(Unary, Type, Type); 13] = [
    (Unary::Neg, Type::F64, Type::F64),
    (Unary::Abs, Type::F64, Type::F64),
    (Unary::Sqrt, Type::F64, Type::F64),
    (Unary::Floor, Type::F64, Type::F64),
    (Unary::Ceil, Type::F64, Type::F64),
    (Unary::IntToFloat, Type::I64, Type::F64),
    (Unary::FloatToInt, Type::F64, Type::I64),
    (Unary::FloatToBits, Type::F64, Type::I64),
    (Unary::BitsToFloat, Type::I64, Type::F64),
    (Unary::PtrToBits, Type::Ptr, Type::I64),
    (Unary::BitsToPtr, Type::I64, Type::Ptr),
    (Unary::Widen, Type::I32, Type::I64),
    (Unary::Narrow, Type::I64, Type::I32),
];

pub const TYPES: [Type; 4] = [Type::I32, Type::I64, Type::F64, Type::Ptr];

pub fn comparisons(ty: Type) -> &'static [Compare] {
    use Compare::*;
    match ty {
        Type::F64 => &[Eq, Ne, Lt, Le],
        Type::Ptr => &[Eq, Ne, Below, BelowOrEqual],
        _ => &[Eq, Ne, Lt, Le, Below, BelowOrEqual],
    }
}

/// Drops the bits that the type has no room for.
pub fn truncate(ty: Type, bits: u64) -> u64 {
    match ty {
        Type::I32 => u64::from(bits as u32),
        Type::Ptr => bits as usize as u64,
        _ => bits,
    }
}

/// The bits of values at which operations tend to go wrong.
pub fn corners(ty: Type) -> Vec<u64> {
    let limit = 2_f64.powi(63);
    let floats = [0.0, -0.0, 1.0, -0.5, 2.5, -7.5, 5e-324, limit, -limit, f64::INFINITY, f64::MIN, f64::NAN];
    let integers = [0, 1, -1, 2, -7, 31, 32, 65, 0x7fff_ffff, 0x8000_0000, (1 << 53) + 1, i64::MAX, i64::MIN];
    match ty {
        Type::F64 => floats.map(f64::to_bits).to_vec(),
        _ => integers.map(|value| truncate(ty, value as u64)).to_vec(),
    }
}

/// A host function that takes every type, and reads and writes memory.
pub unsafe extern "C" fn stir(vm: *mut u64, a: i64, b: f64, c: i32) -> i64 {
    // SAFETY: graphs pass their `vm`, which points into the test's memory.
    unsafe {
        let old = vm.read();
        vm.write(old.rotate_left(7) ^ a as u64 ^ b as i64 as u64 ^ u64::from(c as u32));
        old as i64
    }
}

/// Appends to one block at a time.
pub struct Builder {
    pub graph: Graph,
    pub at: BlockId,
}

impl Builder {
    pub fn new() -> Self {
        Builder { graph: Graph::new(), at: Graph::ENTRY }
    }

    pub fn block<const N: usize>(&mut self, params: [Type; N]) -> (BlockId, [Val; N]) {
        let block = self.graph.add_block();
        (block, params.map(|ty| self.graph.add_param(block, ty)))
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Val]) -> Val {
        self.graph.append(self.at, op, ty, args)
    }

    pub fn binary(&mut self, op: Binary, a: Val, b: Val) -> Val {
        self.op(Op::Binary(op), self.graph[a].ty, &[a, b])
    }

    pub fn with_constant(&mut self, op: Binary, a: Val, b: i64) -> Val {
        let b = self.graph.constant(self.graph[a].ty, b as u64);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, op: Compare, a: Val, b: Val) -> Val {
        self.op(Op::Compare(op), Type::I32, &[a, b])
    }

    pub fn load(&mut self, ty: Type, offset: i32) -> Val {
        self.op(Op::Load(access(offset, Width::Full)), ty, &[Graph::VM])
    }

    pub fn store(&mut self, offset: i32, value: Val) {
        self.op(Op::Store(access(offset, Width::Full)), Type::Void, &[Graph::VM, value]);
    }

    pub fn call(&mut self, address: *const (), ty: Type, args: &[Val]) -> Val {
        let function = self.graph.host("test", address as usize);
        self.op(Op::CallHost(function), ty, args)
    }

    /// Ends the current block and goes on in `next`.
    pub fn end(&mut self, end: End, next: BlockId) {
        self.graph[self.at].end = end;
        self.at = next;
    }

    /// Goes to `exit` unless the condition holds, and goes on in a new block.
    pub fn guard(&mut self, condition: Val, exit: BlockId) {
        let next = self.graph.add_block();
        self.end(End::Branch(condition, next, exit), next);
    }

    /// A cold block that stores the values from offset 8 on, and returns.
    pub fn exit(&mut self, values: &[Val], status: i32) -> BlockId {
        let (exit, []) = self.block([]);
        self.graph[exit].cold = true;
        let resume = std::mem::replace(&mut self.at, exit);
        for (slot, &value) in (1..).zip(values) {
            self.store(8 * slot, value);
        }
        let status = self.graph.i32(status);
        self.end(End::Return(status), resume);
        exit
    }

    pub fn finish(mut self, status: Val) -> Graph {
        self.graph[self.at].end = End::Return(status);
        self.graph
    }
}

pub fn access(offset: i32, width: Width) -> Access {
    Access { offset, width, class: AliasClass::ENGINE }
}

/// Counts up from `frame`, with a guard at each step that the count is not yet `argc`. Every
/// `sharing` guards share an exit, which returns its number. Past them all, it returns -1.
pub fn guard_chain(exits: i32, sharing: i32) -> Graph {
    let mut b = Builder::new();
    let mut count = Graph::FRAME;
    for number in 0..exits {
        let exit = b.exit(&[count], number);
        for _ in 0..sharing {
            let differs = b.compare(Compare::Ne, count, Graph::ARGC);
            b.guard(differs, exit);
            count = b.with_constant(Binary::Add, count, 1);
        }
    }
    let status = b.graph.i32(-1);
    b.finish(status)
}

/// Where a random graph counts down its back edges. Nothing else touches it, so the graph ends.
const FUEL: i32 = -REACH;

/// A reducible graph of arbitrary shape, whose meaning the IR fully defines.
pub fn random(seed: u64) -> Graph {
    generate(seed, false)
}

/// As [`random`], with far more live values and parameters than a processor has registers.
pub fn crowded(seed: u64) -> Graph {
    generate(seed, true)
}

fn generate(seed: u64, is_crowded: bool) -> Graph {
    let mut generator = Generator { b: Builder::new(), state: seed, is_crowded, visible: Vec::new() };
    generator.add_forward_edges();
    let latches = generator.add_back_edges();
    generator.fill(&latches);
    generator.b.graph
}

struct Generator {
    b: Builder,
    state: u64,
    is_crowded: bool,
    /// The values that dominate the point being filled.
    visible: Vec<Val>,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Ends get their operands later.
    fn add_forward_edges(&mut self) {
        let count = 2 + self.below(40);
        let mut blocks = vec![Graph::ENTRY];
        blocks.extend((1..count).map(|_| self.b.graph.add_block()));
        for (index, &block) in blocks.iter().enumerate() {
            let later = &blocks[index + 1..];
            let near = &later[..later.len().min(3)];
            self.b.graph[block].cold = self.below(5) == 0;
            self.b.graph[block].end = match self.below(8) {
                _ if later.is_empty() => End::Return(Graph::ARGC),
                0..3 => End::Jump(self.pick(near), Vec::new()),
                3 => End::Branch(Graph::ARGC, later[0], self.b.exit(&[], 0)),
                4 => End::Branch(Graph::ARGC, self.edge(later), self.edge(near)),
                _ => End::Branch(Graph::ARGC, self.edge(near), self.edge(near)),
            };
        }
    }

    /// One of the blocks, or a new one that jumps to it and so lets it have parameters.
    fn edge(&mut self, targets: &[BlockId]) -> BlockId {
        let target = self.pick(targets);
        if self.below(3) == 0 {
            return target;
        }
        let between = self.b.graph.add_block();
        self.b.graph[between].cold = self.below(4) == 0;
        self.b.graph[between].end = End::Jump(target, Vec::new());
        between
    }

    /// Gives the blocks that branch back. Edges to dominators keep the graph reducible.
    fn add_back_edges(&mut self) -> Vec<BlockId> {
        let cfg = Cfg::new(&self.b.graph);
        let mut latches = Vec::new();
        for &block in &cfg.order[1..] {
            if let (&End::Jump(onward, _), 0) = (&self.b.graph[block].end.clone(), self.below(4)) {
                let headers: Vec<_> =
                    cfg.order[1..].iter().copied().filter(|&up| cfg.dominates(up, block)).collect();
                self.b.graph[block].end = End::Branch(Graph::ARGC, self.edge(&headers), self.edge(&[onward]));
                latches.push(block);
            }
        }
        latches
    }

    fn fill(&mut self, latches: &[BlockId]) {
        let cfg = Cfg::new(&self.b.graph);
        let (most_params, most_instructions) = if self.is_crowded { (64, 24) } else { (6, 8) };
        for &block in &cfg.order[1..] {
            if cfg.predecessors(block).iter().all(|&from| matches!(self.b.graph[from].end, End::Jump(..))) {
                for _ in 0..self.below(most_params) {
                    let ty = self.pick(&TYPES);
                    self.b.graph.add_param(block, ty);
                }
            }
        }
        let fuel = self.b.graph.i32(40);
        self.b.store(FUEL, fuel);
        let mut visible_after = vec![Vec::new(); self.b.graph.blocks.len()];
        for &block in &cfg.order {
            self.b.at = block;
            self.visible = visible_after[cfg.dominator(block).index()].clone();
            self.visible.extend(&self.b.graph[block].params);
            for _ in 0..self.below(most_instructions) {
                self.instruction();
            }
            self.b.graph[block].end = match self.b.graph[block].end {
                End::Jump(to, _) => {
                    let params = self.b.graph[to].params.clone();
                    End::Jump(to, params.iter().map(|&param| self.value(self.b.graph[param].ty)).collect())
                }
                End::Branch(_, back, onward) if latches.contains(&block) => {
                    End::Branch(self.burn_fuel(), back, onward)
                }
                End::Branch(_, yes, no) => End::Branch(self.condition(), yes, no),
                _ if self.is_crowded => End::Return(self.checksum()),
                _ => End::Return(self.value(Type::I32)),
            };
            visible_after[block.index()] = std::mem::take(&mut self.visible);
        }
    }

    /// Reads half of the visible values, which keeps them alive and shows any that was lost.
    fn checksum(&mut self) -> Val {
        let mut sum = self.b.graph.i64(0);
        for value in self.visible.clone() {
            if self.below(2) == 0 {
                continue;
            }
            let bits = match self.b.graph[value].ty {
                Type::I32 => self.b.op(Op::Unary(Unary::Widen), Type::I64, &[value]),
                Type::Ptr => self.b.op(Op::Unary(Unary::PtrToBits), Type::I64, &[value]),
                Type::F64 => {
                    let number = self.without_nan(value);
                    self.b.op(Op::Unary(Unary::FloatToBits), Type::I64, &[number])
                }
                _ => value,
            };
            let scaled = self.b.with_constant(Binary::Mul, sum, 31);
            sum = self.b.binary(Binary::Add, scaled, bits);
        }
        self.b.store(REACH - 8, sum);
        self.b.op(Op::Unary(Unary::Narrow), Type::I32, &[sum])
    }

    /// True for two in every three back edges, until the fuel is gone.
    fn burn_fuel(&mut self) -> Val {
        let fuel = self.b.load(Type::I32, FUEL);
        let rest = self.b.with_constant(Binary::Sub, fuel, 1);
        self.b.store(FUEL, rest);
        let (phase, zero) = (self.b.with_constant(Binary::Rem, rest, 3), self.b.graph.i32(0));
        self.b.compare(Compare::Lt, zero, phase)
    }

    /// Mostly a recent value, sometimes an old one or a constant.
    fn value(&mut self, ty: Type) -> Val {
        let known: Vec<_> =
            self.visible.iter().copied().filter(|&value| self.b.graph[value].ty == ty).collect();
        match self.below(8) {
            1.. if self.is_crowded && !known.is_empty() => self.pick(&known),
            1..4 if !known.is_empty() => self.pick(&known),
            4.. if !known.is_empty() => self.pick(&known[known.len().saturating_sub(2)..]),
            _ => {
                let bits = self.pick(&corners(ty));
                self.b.graph.constant(ty, bits)
            }
        }
    }

    /// A value whose bits are defined: those of a computed NaN are not.
    fn observable(&mut self, ty: Type) -> Val {
        let value = self.value(ty);
        if ty == Type::F64 { self.without_nan(value) } else { value }
    }

    fn without_nan(&mut self, value: Val) -> Val {
        let ty = Type::F64;
        let (is_number, zero) = (self.b.compare(Compare::Eq, value, value), self.b.graph.constant(ty, 0));
        self.b.op(Op::Select, ty, &[is_number, value, zero])
    }

    fn condition(&mut self) -> Val {
        if self.below(4) == 0 {
            return self.value(Type::I32);
        }
        let ty = self.pick(&TYPES);
        let (op, left, right) = (self.pick(comparisons(ty)), self.value(ty), self.value(ty));
        self.b.compare(op, left, right)
    }

    /// Few enough places that accesses of all widths collide.
    fn place(&mut self, ty: Type) -> (Val, Access) {
        let offset = 8 * self.below(6) as i32 - 24;
        let mut base = Graph::VM;
        if self.below(3) == 0 {
            let any = self.value(Type::I64);
            let positive = self.b.with_constant(Binary::And, any, 24);
            let distance = self.b.with_constant(Binary::Sub, positive, 16);
            base = self.b.op(Op::Offset, Type::Ptr, &[base, distance]);
        }
        match (ty, self.below(2)) {
            (Type::I32, 0) => (base, access(offset + self.below(2) as i32, Width::Byte)),
            _ => (base, access(offset, Width::Full)),
        }
    }

    fn instruction(&mut self) {
        let ty = self.pick(&TYPES);
        let made = match self.below(13) {
            0..3 => {
                let ((base, access), value) = (self.place(ty), self.observable(ty));
                self.b.op(Op::Store(access), Type::Void, &[base, value]);
                return;
            }
            3..5 => {
                let (base, access) = self.place(ty);
                self.b.op(Op::Load(access), ty, &[base])
            }
            5 => {
                let args = [Graph::VM, self.value(Type::I64), self.value(Type::F64), self.value(Type::I32)];
                self.b.call(stir as *const (), Type::I64, &args)
            }
            6 => self.condition(),
            7 => {
                let args = [self.condition(), self.value(ty), self.value(ty)];
                self.b.op(Op::Select, ty, &args)
            }
            8..10 => {
                let (op, from, to) = self.pick(&UNARIES);
                let operand = if op == Unary::FloatToBits { self.observable(from) } else { self.value(from) };
                self.b.op(Op::Unary(op), to, &[operand])
            }
            _ => self.arithmetic(if ty == Type::Ptr { Type::I64 } else { ty }),
        };
        self.visible.push(made);
    }

    fn arithmetic(&mut self, ty: Type) -> Val {
        let op = self.pick(if ty == Type::F64 { &FLOAT_BINARIES } else { &INTEGER_BINARIES });
        let (left, mut right) = (self.value(ty), self.value(ty));
        if ty != Type::F64 && matches!(op, Binary::Div | Binary::Rem) {
            let even = self.b.with_constant(Binary::And, right, -2);
            right = self.b.with_constant(Binary::Or, even, 2);
        }
        self.b.binary(op, left, right)
    }
}
