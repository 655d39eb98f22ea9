//! Instruction selection.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{Body, Hint, Import, Instruction, Memory, memory, plain};
use super::placement::Placement;
use super::structure::{Placed, Scope};
use crate::backend::BackendError;
use crate::base::{Binary, Compare, Unary};
use crate::ir::{Access, BlockId, End, Graph, HostFunction, Inst, Op, Type, Val, Width};

type Outcome = Result<(), BackendError>;

pub(super) fn select(
    graph: &Graph,
    layout: &[Placed],
    placements: &[Placement],
    trampoline: Option<usize>,
) -> Result<Body, BackendError> {
    let mut selector = Selector {
        graph,
        placements,
        trampoline: trampoline.map(|address| HostFunction { name: "call_entry", address }),
        body: Body::default(),
        import_indices: FxHashMap::default(),
        label_depths: vec![0; graph.blocks.len()],
        depth: 0,
        held_operands: 0,
    };
    for (position, placed) in layout.iter().enumerate() {
        selector.block(placed, layout.get(position + 1).map(|next| next.block))?;
    }
    // Validation does not know that control never passes the end of a final loop.
    selector.emit(plain!(unreachable));
    Ok(selector.body)
}

struct Selector<'a> {
    graph: &'a Graph,
    placements: &'a [Placement],
    trampoline: Option<HostFunction>,
    body: Body,
    import_indices: FxHashMap<Import, u32>,
    /// For each block, the depth of the open scope that leads to it.
    label_depths: Vec<u32>,
    /// How many scopes are open.
    depth: u32,
    /// How many operands lie under the expression being emitted.
    held_operands: usize,
}

impl Selector<'_> {
    fn emit(&mut self, instruction: Instruction) {
        self.body.code.push(instruction);
    }

    fn note_origin(&mut self, value: Option<Val>) {
        if self.graph.has_sources() {
            self.body.origins.push((self.body.code.len() as u32, value));
        }
    }

    fn open(&mut self, instruction: Instruction, target: BlockId) {
        self.emit(instruction);
        self.depth += 1;
        self.label_depths[target.index()] = self.depth;
    }

    fn label(&self, target: BlockId) -> u32 {
        self.depth - self.label_depths[target.index()]
    }

    fn block(&mut self, placed: &Placed, next: Option<BlockId>) -> Outcome {
        self.note_origin(None);
        for &scope in placed.opens.iter().rev() {
            match scope {
                Scope::Block(target) => self.open(Instruction::Block, target),
                Scope::Loop(header) => self.open(Instruction::Loop, header),
            }
        }
        for &value in &self.graph[placed.block].insts {
            self.statement(value)?;
        }
        match self.graph[placed.block].end {
            End::Jump(to, ref args) => {
                self.pass_arguments(to, args)?;
                self.go_to(to, next);
            }
            End::Branch(_, yes, no) if yes == no => self.go_to(yes, next),
            End::Branch(condition, yes, no) => {
                let (near, far) = if next == Some(yes) { (yes, no) } else { (no, yes) };
                if placed.opens_if {
                    self.condition(condition, near == yes)?;
                    self.open(Instruction::If(self.hint(near, far)), far);
                } else {
                    self.condition(condition, far == yes)?;
                    self.emit(Instruction::BrIf(self.label(far), self.hint(far, near)));
                    self.go_to(near, next);
                }
            }
            End::Return(status) => {
                self.operands(&[status])?;
                self.emit(plain!(return_));
            }
            End::Open | End::Exit(_) => {
                return Err(BackendError::malformed("a block without a machine-level end"));
            }
        }
        self.note_origin(None);
        for _ in 0..placed.closes {
            self.emit(Instruction::End);
            self.depth -= 1;
        }
        Ok(())
    }

    fn go_to(&mut self, target: BlockId, next: Option<BlockId>) {
        if next != Some(target) {
            self.emit(Instruction::Br(self.label(target)));
        }
    }

    fn hint(&self, taken: BlockId, other: BlockId) -> Hint {
        (self.graph[taken].cold != self.graph[other].cold).then_some(self.graph[other].cold)
    }

    /// Every argument is on the stack before any parameter changes, so parameters may swap.
    fn pass_arguments(&mut self, to: BlockId, args: &[Val]) -> Outcome {
        let moves = self.graph[to].params.iter().zip(args).filter(|(param, arg)| param != arg);
        let (params, args): (SmallVec<[Val; 8]>, SmallVec<[Val; 8]>) =
            moves.map(|(&param, &arg)| (param, arg)).unzip();
        self.operands(&args)?;
        self.body.code.extend(params.into_iter().rev().map(Instruction::Set));
        Ok(())
    }

    /// Pushes an `i32` that is not zero just if the value's truth is `wanted`.
    fn condition(&mut self, value: Val, wanted: bool) -> Outcome {
        self.note_origin(Some(value));
        let inst = &self.graph[value];
        if let (false, Op::Compare(op), Placement::Operand) =
            (wanted, inst.op, self.placements[value.index()])
            && let Some(opposite) = opposite_comparison(op, self.graph[inst.args[0]].ty)
        {
            self.operands(&inst.args)?;
            self.emit(opposite);
        } else {
            self.operands(&[value])?;
            if !wanted {
                self.emit(plain!(i32_eqz));
            }
        }
        Ok(())
    }

    fn statement(&mut self, value: Val) -> Outcome {
        self.note_origin(Some(value));
        let inst = &self.graph[value];
        match self.placements[value.index()] {
            Placement::Nowhere | Placement::Operand => {}
            Placement::Discarded => {
                self.compute(inst)?;
                if inst.ty != Type::Void {
                    self.emit(plain!(drop));
                }
            }
            Placement::Local => {
                self.compute(inst)?;
                self.emit(Instruction::Set(value));
            }
        }
        Ok(())
    }

    fn operands(&mut self, values: &[Val]) -> Outcome {
        for &value in values {
            self.operand(value)?;
            self.held_operands += 1;
        }
        // One more for a result, or for the constant that adjusts an address.
        self.body.max_operands = self.body.max_operands.max(self.held_operands + 1);
        self.held_operands -= values.len();
        Ok(())
    }

    fn operand(&mut self, value: Val) -> Outcome {
        let inst = &self.graph[value];
        if let Some(bits) = self.graph.bits_of(value) {
            self.emit(match inst.ty {
                Type::I64 => Instruction::I64(bits as i64),
                Type::F64 => Instruction::F64(bits),
                _ => Instruction::I32(bits as i32),
            });
        } else if self.placements[value.index()] == Placement::Operand {
            let user = self.body.origins.last().and_then(|origin| origin.1);
            self.note_origin(Some(value));
            self.compute(inst)?;
            self.note_origin(user);
        } else {
            match self.body.code.last_mut() {
                Some(last) if matches!(*last, Instruction::Set(set) if set == value) => {
                    *last = Instruction::Tee(value)
                }
                _ => self.emit(Instruction::Get(value)),
            }
        }
        Ok(())
    }

    fn compute(&mut self, inst: &Inst) -> Outcome {
        let mistyped = || BackendError::malformed("an operation on the wrong type");
        match (inst.op, &inst.args[..]) {
            (Op::Binary(op), [_, _]) => {
                self.operands(&inst.args)?;
                self.emit(binary(op, inst.ty).ok_or_else(mistyped)?);
            }
            (Op::Compare(op), &[left, _]) => {
                self.operands(&inst.args)?;
                self.emit(comparison(op, self.graph[left].ty).ok_or_else(mistyped)?);
            }
            (Op::Unary(op), [_]) => {
                self.operands(&inst.args)?;
                self.unary(op);
            }
            (Op::Select, &[condition, yes, no]) => {
                self.operands(&[yes, no, condition])?;
                self.emit(plain!(select));
            }
            (Op::Offset, [_, _]) => {
                self.operands(&inst.args)?;
                self.wrap();
                self.emit(plain!(i32_add));
            }
            (Op::Load(access), &[base]) => {
                let offset = self.address(base, access)?;
                self.emit(Instruction::Memory(load(access.width, inst.ty), offset));
            }
            (Op::Store(access), &[base, value]) => {
                let offset = self.address(base, access)?;
                self.held_operands += 1;
                self.operands(&[value])?;
                self.held_operands -= 1;
                self.emit(Instruction::Memory(store(access.width, self.graph[value].ty), offset));
            }
            (Op::CallHost(function), _) => self.call(self.graph[function], inst)?,
            (Op::CallEntry, &[entry, vm, frame, argc]) => match self.trampoline {
                Some(trampoline) => self.call(trampoline, inst)?,
                None => {
                    self.operands(&[vm, frame, argc, entry])?;
                    self.emit(Instruction::CallIndirect);
                }
            },
            (Op::CallSelf, [_, _, _]) => {
                self.operands(&inst.args)?;
                self.emit(Instruction::CallSelf);
            }
            _ => return Err(BackendError::malformed("an instruction that is not machine-level")),
        }
        Ok(())
    }

    fn unary(&mut self, op: Unary) {
        let instruction = match op {
            Unary::Neg => plain!(f64_neg),
            Unary::Abs => plain!(f64_abs),
            Unary::Sqrt => plain!(f64_sqrt),
            Unary::Floor => plain!(f64_floor),
            Unary::Ceil => plain!(f64_ceil),
            Unary::IntToFloat => plain!(f64_convert_i64_s),
            Unary::FloatToInt => plain!(i64_trunc_sat_f64_s),
            Unary::FloatToBits => plain!(i64_reinterpret_f64),
            Unary::BitsToFloat => plain!(f64_reinterpret_i64),
            Unary::PtrToBits | Unary::Widen => Instruction::Extend,
            Unary::BitsToPtr | Unary::Narrow => return self.wrap(),
        };
        self.emit(instruction);
    }

    /// Narrows the `i64` just pushed. Distances are 64-bit in the IR, and most need not be here.
    fn wrap(&mut self) {
        match self.body.code.pop_if(|last| matches!(last, Instruction::Extend | Instruction::I64(_))) {
            Some(Instruction::I64(value)) => self.emit(Instruction::I32(value as i32)),
            Some(_) => {}
            None => self.emit(plain!(i32_wrap_i64)),
        }
    }

    /// Pushes an address, and gives the offset for the access itself, which cannot be negative.
    fn address(&mut self, base: Val, access: Access) -> Result<u32, BackendError> {
        self.operands(&[base])?;
        if access.offset < 0 {
            self.emit(Instruction::I32(access.offset));
            self.emit(plain!(i32_add));
        }
        Ok(access.offset.max(0) as u32)
    }

    fn call(&mut self, function: HostFunction, inst: &Inst) -> Outcome {
        self.operands(&inst.args)?;
        let params = inst.args.iter().map(|&arg| self.graph[arg].ty).collect();
        let imports = &mut self.body.imports;
        let known = self.import_indices.entry(Import { function, params, result: inst.ty });
        let index = *known.or_insert_with_key(|import| {
            imports.push(import.clone());
            imports.len() as u32 - 1
        });
        self.emit(Instruction::CallImport(index));
        Ok(())
    }
}

/// Picks by type among the variants of one operation.
macro_rules! by_type {
    ($ty:expr, $narrow:ident, $wide:ident $(, $float:ident)?) => {
        match $ty {
            Type::I32 | Type::Ptr => Some(plain!($narrow)),
            Type::I64 => Some(plain!($wide)),
            $(Type::F64 => Some(plain!($float)),)?
            _ => None,
        }
    };
}

fn binary(op: Binary, ty: Type) -> Option<Instruction> {
    match op {
        Binary::Add => by_type!(ty, i32_add, i64_add, f64_add),
        Binary::Sub => by_type!(ty, i32_sub, i64_sub, f64_sub),
        Binary::Mul => by_type!(ty, i32_mul, i64_mul, f64_mul),
        Binary::Div => by_type!(ty, i32_div_s, i64_div_s, f64_div),
        Binary::Rem => by_type!(ty, i32_rem_s, i64_rem_s),
        Binary::And => by_type!(ty, i32_and, i64_and),
        Binary::Or => by_type!(ty, i32_or, i64_or),
        Binary::Xor => by_type!(ty, i32_xor, i64_xor),
        Binary::ShiftLeft => by_type!(ty, i32_shl, i64_shl),
        Binary::ShiftRight => by_type!(ty, i32_shr_u, i64_shr_u),
        Binary::ShiftRightSigned => by_type!(ty, i32_shr_s, i64_shr_s),
    }
}

fn comparison(op: Compare, ty: Type) -> Option<Instruction> {
    match op {
        Compare::Eq => by_type!(ty, i32_eq, i64_eq, f64_eq),
        Compare::Ne => by_type!(ty, i32_ne, i64_ne, f64_ne),
        Compare::Lt => by_type!(ty, i32_lt_s, i64_lt_s, f64_lt),
        Compare::Le => by_type!(ty, i32_le_s, i64_le_s, f64_le),
        Compare::Below => by_type!(ty, i32_lt_u, i64_lt_u),
        Compare::BelowOrEqual => by_type!(ty, i32_le_u, i64_le_u),
    }
}

/// Because of NaN, the orderings of floats have no opposites.
fn opposite_comparison(op: Compare, ty: Type) -> Option<Instruction> {
    match op {
        Compare::Eq => comparison(Compare::Ne, ty),
        Compare::Ne => comparison(Compare::Eq, ty),
        Compare::Lt => by_type!(ty, i32_ge_s, i64_ge_s),
        Compare::Le => by_type!(ty, i32_gt_s, i64_gt_s),
        Compare::Below => by_type!(ty, i32_ge_u, i64_ge_u),
        Compare::BelowOrEqual => by_type!(ty, i32_gt_u, i64_gt_u),
    }
}

fn load(width: Width, ty: Type) -> &'static Memory {
    match (width, ty) {
        (Width::Byte, _) => memory!(i32_load8_u, 1),
        (Width::Full, Type::I64) => memory!(i64_load, 8),
        (Width::Full, Type::F64) => memory!(f64_load, 8),
        (Width::Full, _) => memory!(i32_load, 4),
    }
}

fn store(width: Width, ty: Type) -> &'static Memory {
    match (width, ty) {
        (Width::Byte, _) => memory!(i32_store8, 1),
        (Width::Full, Type::I64) => memory!(i64_store, 8),
        (Width::Full, Type::F64) => memory!(f64_store, 8),
        (Width::Full, _) => memory!(i32_store, 4),
    }
}
