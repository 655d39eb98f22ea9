//! Constant folding and algebraic identities, applied whenever an instruction is made or revisited.
//! Floats are folded only when all operands are constant: `x + 0.0` is not `x` for `-0.0`.

use super::graph::vals;
use super::{BlockId, Graph, Inst, Op, Type, Val};
use crate::base::{Binary, Compare, Unary, eval};

impl Graph {
    /// Adds an instruction to a block, unless it folds to a value that exists.
    pub fn emit(&mut self, block: BlockId, op: Op, ty: Type, args: &[Val]) -> Val {
        let mut inst = Inst { op, ty, args: vals(args) };
        if let Some(same) = self.fold(&mut inst) {
            return same;
        }
        let value = self.add_inst(inst);
        self[block].insts.push(value);
        value
    }

    /// An object's address, as a `Ptr` or as a payload.
    pub fn object(&mut self, ty: Type, address: usize) -> Val {
        self.intern(address as u64, ty, true)
    }

    /// An integer constant, extended by its sign.
    #[inline]
    pub fn int_of(&self, value: Val) -> Option<i64> {
        self.bits_of(value)
            .map(|bits| if self[value].ty == Type::I32 { i64::from(bits as i32) } else { bits as i64 })
    }

    /// The operand of a conversion of this kind.
    pub fn converted(&self, value: Val, by: Unary) -> Option<Val> {
        matches!(self[value].op, Op::Unary(op) if op == by).then(|| self[value].args[0])
    }

    /// A pointer as a base and a constant distance from it.
    #[inline]
    pub fn split_offset(&self, pointer: Val) -> (Val, i64) {
        let is_offset = matches!(self[pointer].op, Op::Offset);
        is_offset.then(|| self.constant_operand(pointer)).flatten().unwrap_or((pointer, 0))
    }

    fn with_constant(&self, value: Val, op: Binary) -> Option<(Val, i64)> {
        matches!(self[value].op, Op::Binary(own) if own == op).then(|| self.constant_operand(value))?
    }

    /// An instruction's two operands, if the second is a constant.
    fn constant_operand(&self, value: Val) -> Option<(Val, i64)> {
        let args = &self[value].args;
        Some((args[0], self.int_of(args[1])?))
    }

    /// Gives the value that the instruction equals, or else may rewrite it to a simpler form.
    #[inline]
    pub(super) fn fold(&mut self, inst: &mut Inst) -> Option<Val> {
        let may_fold =
            matches!(inst.op, Op::Binary(_) | Op::Compare(_) | Op::Unary(_) | Op::Select | Op::Offset);
        if may_fold { self.fold_arithmetic(inst) } else { None }
    }

    fn fold_arithmetic(&mut self, inst: &mut Inst) -> Option<Val> {
        match (inst.op, inst.args.as_slice()) {
            (Op::Binary(op), &[a, b]) if inst.ty == Type::F64 => {
                let (a, b) = (f64::from_bits(self.bits_of(a)?), f64::from_bits(self.bits_of(b)?));
                Some(self.constant(Type::F64, eval::float_binary(op, a, b).to_bits()))
            }
            (Op::Binary(op), &[a, b]) => self.fold_binary(inst, op, a, b),
            (Op::Compare(op), &[a, b]) => self.fold_compare(inst, op, a, b),
            (Op::Unary(op), &[a]) => self.fold_unary(op, inst.ty, a),
            (Op::Select, &[_, yes, no]) if yes == no => Some(yes),
            (Op::Select, &[condition, yes, no]) => {
                self.bits_of(condition).map(|truth| if truth != 0 { yes } else { no })
            }
            (Op::Offset, &[pointer, bytes]) => {
                let ((base, inner), outer) = (self.split_offset(pointer), self.int_of(bytes)?);
                inst.args = vals(&[base, self.i64(inner.wrapping_add(outer))]);
                (inner.wrapping_add(outer) == 0).then_some(base)
            }
            _ => None,
        }
    }

    fn fold_binary(&mut self, inst: &mut Inst, op: Binary, a: Val, b: Val) -> Option<Val> {
        use Binary::*;
        let ty = inst.ty;
        match (self.int_of(a), self.int_of(b)) {
            (Some(_), Some(0)) if matches!(op, Div | Rem) => None,
            (Some(_), Some(_)) if ty == Type::I32 && !matches!(op, Add | Sub | Mul | And | Or | Xor) => None,
            (Some(a), Some(b)) => Some(self.constant(ty, eval::int_binary(op, a, b) as u64)),
            (Some(_), None) if matches!(op, Add | Mul | And | Or | Xor) => {
                inst.args.swap(0, 1);
                self.fold_binary(inst, op, b, a)
            }
            (_, Some(0))
                if matches!(op, Add | Sub | Or | Xor | ShiftLeft | ShiftRight | ShiftRightSigned) =>
            {
                Some(a)
            }
            (_, Some(0)) if matches!(op, Mul | And) => Some(b),
            (_, Some(1)) if matches!(op, Mul | Div) => Some(a),
            (_, Some(1)) if op == And && self.is_truth(a) => Some(a),
            (_, Some(1)) if op == Or && self.is_truth(a) => Some(b),
            (_, Some(constant)) if matches!(op, Add | Sub | Xor) => {
                let (op, constant) = if op == Sub { (Add, constant.wrapping_neg()) } else { (op, constant) };
                let (base, inner) = self.with_constant(a, op).unwrap_or((a, 0));
                let total = eval::int_binary(op, inner, constant);
                (inst.op, inst.args) = (Op::Binary(op), vals(&[base, self.constant(ty, total as u64)]));
                (total == 0).then_some(base)
            }
            _ => None,
        }
    }

    /// Whether the value is known to be 0 or 1.
    pub fn is_truth(&self, value: Val) -> bool {
        let inst = &self[value];
        match inst.op {
            Op::Compare(_) => true,
            Op::Const(bits) => inst.ty == Type::I32 && bits <= 1,
            Op::Binary(Binary::And | Binary::Or | Binary::Xor) => {
                inst.ty == Type::I32 && inst.args.iter().all(|&arg| self.is_truth(arg))
            }
            _ => false,
        }
    }

    fn fold_compare(&mut self, inst: &mut Inst, op: Compare, a: Val, b: Val) -> Option<Val> {
        if self[a].ty == Type::F64 {
            let (a, b) = (f64::from_bits(self.bits_of(a)?), f64::from_bits(self.bits_of(b)?));
            return Some(self.i32(eval::float_compare(op, a, b).into()));
        }
        let truth = match (self.int_of(a), self.int_of(b)) {
            (Some(a), Some(b)) => eval::int_compare(op, a, b),
            _ if a == b => eval::int_compare(op, 0, 0),
            (Some(_), None) if op == Compare::Eq => {
                inst.args.swap(0, 1);
                return self.fold_compare(inst, op, b, a);
            }
            (_, Some(0)) if op == Compare::Below => false,
            (None, Some(_)) if op == Compare::Eq && self[a].op.is_allocation() => false,
            // A comparison's result as a tag, tested for its truth.
            (Some(1), None) if op == Compare::Lt => {
                return self
                    .with_constant(b, Binary::Add)
                    .filter(|&(truth, one)| one == 1 && self.is_truth(truth))
                    .map(|it| it.0);
            }
            (None, Some(constant)) if op == Compare::Eq => {
                let narrow = self.converted(a, Unary::Widen).filter(|_| u32::try_from(constant).is_ok())?;
                inst.args = vals(&[narrow, self.i32(constant as i32)]);
                return None;
            }
            _ => return None,
        };
        Some(self.i32(truth.into()))
    }

    fn fold_unary(&mut self, op: Unary, ty: Type, a: Val) -> Option<Val> {
        use Unary::*;
        match (op, self[a].op) {
            (PtrToBits | BitsToPtr, Op::Object(address)) => Some(self.object(ty, address)),
            (_, Op::Const(bits)) => Some(self.constant(ty, eval::unary(op, bits))),
            (FloatToBits, _) => self.converted(a, BitsToFloat),
            (BitsToFloat, _) => self.converted(a, FloatToBits),
            // Only a reference's payload is used as a pointer, so nothing was cut off.
            (PtrToBits, _) => self.converted(a, BitsToPtr),
            (BitsToPtr, _) => self.converted(a, PtrToBits),
            (Narrow, _) => self.converted(a, Widen),
            _ => None,
        }
    }
}
