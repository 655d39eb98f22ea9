//! The machine code for each operation of the IR.

use super::assembler::{Condition, Operand, Reg, Size};
use super::moves::{Place, as_immediate};
use super::opcodes::*;
use super::registers::{FLOAT_SCRATCH, SCRATCH};
use super::{Emitter, size_of_type};
use crate::backend::BackendError;
use crate::base::{Binary, Compare, Unary};
use crate::ir::{Access, Op, Type, Val, Width};

const SIGN_BIT: u64 = 1 << 63;

fn size_of_access(access: Access, ty: Type) -> Size {
    if access.width == Width::Byte { Size::Byte } else { size_of_type(ty) }
}

impl Emitter<'_> {
    pub(super) fn instruction(&mut self, value: Val) -> Result<(), BackendError> {
        let graph = self.graph;
        let inst = &graph[value];
        match (inst.op, &inst.args[..]) {
            (Op::Binary(op), &[a, b]) if inst.ty == Type::F64 => self.float_binary(value, op, a, b)?,
            (Op::Binary(op), &[a, b]) => self.integer_binary(value, op, a, b),
            (Op::Offset, &[base, bytes]) => self.add(value, base, bytes),
            (Op::Compare(op), &[a, b]) => {
                let condition = self.compare(op, a, b)?;
                self.assembler.set_if(condition);
                let result = self.result(value);
                self.load(result, Size::Byte, SCRATCH.into());
            }
            (Op::Unary(op), &[a]) => self.unary(value, op, a),
            (Op::Select, &[condition, yes, no]) => self.select(value, condition, yes, no)?,
            (Op::Load(access), &[base]) => {
                let address = Operand::Memory(self.in_register(base), access.offset);
                let result = self.result(value);
                self.load(result, size_of_access(access, inst.ty), address);
            }
            (Op::Store(access), &[base, stored]) => {
                let address = Operand::Memory(self.in_register(base), access.offset);
                self.store(address, size_of_access(access, graph[stored].ty), self.place_of(stored));
            }
            (Op::CallHost(_) | Op::CallEntry | Op::CallSelf, _) => self.call(value),
            (Op::Leave { when, code, exit }, [condition, values @ ..]) => {
                let holds = self.condition(*condition)?;
                self.leave_if(if when { holds } else { holds.negated() }, code, exit, values);
            }
            _ => return Err(BackendError::malformed("an instruction that is not machine-level")),
        }
        Ok(())
    }

    fn immediate(&self, value: Val) -> Option<i32> {
        as_immediate(self.graph.bits_of(value)?, size_of_type(self.graph[value].ty))
    }

    pub(super) fn arithmetic(&mut self, forms: Arithmetic, size: Size, operand: Operand, immediate: i32) {
        match i8::try_from(immediate) {
            Ok(_) => self.assembler.with_immediate(forms.short, size, operand, (immediate, Size::Byte)),
            Err(_) => self.assembler.with_immediate(forms.long, size, operand, (immediate, Size::Half)),
        }
    }

    /// Sets the flags, and gives the test of them that holds if the value is not zero.
    pub(super) fn condition(&mut self, value: Val) -> Result<Condition, BackendError> {
        let graph = self.graph;
        match (graph[value].op, &graph[value].args[..]) {
            (Op::Compare(op), &[a, b]) if self.values.is_fused(value) => return self.compare(op, a, b),
            (_, &[bits, mask]) if self.values.is_fused(value) => {
                let mask = self.immediate(mask).expect("only a test of constant bits is fused");
                let bits = self.operand(bits);
                self.assembler.with_immediate(TEST_IMMEDIATE, Size::Half, bits, (mask, Size::Half));
            }
            _ => self.compare_with_immediate(value, 0),
        }
        Ok(Condition::NOT_EQUAL)
    }

    fn compare(&mut self, op: Compare, a: Val, b: Val) -> Result<Condition, BackendError> {
        if self.graph[a].ty == Type::F64 {
            return self.compare_floats(op, a, b);
        }
        let (upright, swapped) = match op {
            Compare::Eq => (Condition::EQUAL, Condition::EQUAL),
            Compare::Ne => (Condition::NOT_EQUAL, Condition::NOT_EQUAL),
            Compare::Lt => (Condition::LESS, Condition::GREATER),
            Compare::Le => (Condition::LESS_OR_EQUAL, Condition::GREATER_OR_EQUAL),
            Compare::Below => (Condition::BELOW, Condition::ABOVE),
            Compare::BelowOrEqual => (Condition::BELOW_OR_EQUAL, Condition::ABOVE_OR_EQUAL),
        };
        let (condition, a, b) = if self.graph.is_constant(a) { (swapped, b, a) } else { (upright, a, b) };
        match self.immediate(b) {
            Some(immediate) => self.compare_with_immediate(a, immediate),
            None => {
                let left = self.in_register(a);
                let right = self.passing_operand(b);
                self.assembler.op(COMPARE.register, size_of_type(self.graph[a].ty), left, right);
            }
        }
        Ok(condition)
    }

    /// As `operand`, but a constant goes to the scratch register, and displaces nothing.
    fn passing_operand(&mut self, value: Val) -> Operand {
        let constant @ Place::Constant(_) = self.place_of(value) else { return self.operand(value) };
        self.copy(Place::Reg(SCRATCH), constant);
        SCRATCH.into()
    }

    fn compare_with_immediate(&mut self, value: Val, immediate: i32) {
        let size = size_of_type(self.graph[value].ty);
        match self.passing_operand(value) {
            Operand::Reg(reg) if immediate == 0 => self.assembler.op(TEST, size, reg, reg),
            operand => self.arithmetic(COMPARE, size, operand, immediate),
        }
    }

    fn compare_floats(&mut self, op: Compare, a: Val, b: Val) -> Result<Condition, BackendError> {
        let right = self.in_register(b);
        match op {
            // With a NaN the flags say "below and equal", so the question is put as "above".
            Compare::Lt | Compare::Le => {
                let left = self.operand(a);
                self.assembler.vex(FLOAT_ORDER, Size::Half, right, None, left);
                Ok(if op == Compare::Lt { Condition::ABOVE } else { Condition::ABOVE_OR_EQUAL })
            }
            // No one test of those flags tells equal from NaN.
            Compare::Eq | Compare::Ne => {
                let left = self.in_register(a);
                self.assembler.vex(FLOAT_MASK, Size::Half, FLOAT_SCRATCH, Some(left), right);
                self.assembler.mode(MODE_EQUAL);
                self.copy(Place::Reg(SCRATCH), Place::Reg(FLOAT_SCRATCH));
                self.assembler.op(TEST, Size::Half, SCRATCH, SCRATCH);
                Ok(if op == Compare::Eq { Condition::NOT_EQUAL } else { Condition::EQUAL })
            }
            Compare::Below | Compare::BelowOrEqual => {
                Err(BackendError::malformed("an unsigned float comparison"))
            }
        }
    }

    fn select(&mut self, value: Val, condition: Val, yes: Val, no: Val) -> Result<(), BackendError> {
        let holds = self.condition(condition)?;
        if self.graph[value].ty != Type::F64 {
            let yes = self.passing_operand(yes);
            let result = self.result_over(value, no);
            self.assembler.move_if(holds, result, yes);
            return Ok(());
        }
        let yes = self.in_register(yes);
        let result = self.result_over(value, no);
        let done = self.assembler.label();
        self.assembler.jump_if(holds.negated(), done);
        self.copy(Place::Reg(result), Place::Reg(yes));
        self.assembler.bind(done);
        Ok(())
    }

    fn integer_binary(&mut self, value: Val, op: Binary, a: Val, b: Val) {
        match op {
            Binary::Add => self.add(value, a, b),
            Binary::Sub => self.overwriting(value, SUB, a, b),
            Binary::And => self.commuting(value, AND, a, b),
            Binary::Or => self.commuting(value, OR, a, b),
            Binary::Xor => self.commuting(value, XOR, a, b),
            Binary::Mul => {
                let (a, b) = self.dying_first(a, b);
                let factor = self.passing_operand(b);
                let result = self.result_over(value, a);
                self.assembler.op(MULTIPLY, size_of_type(self.graph[value].ty), result, factor);
            }
            Binary::Div | Binary::Rem => self.divide(value, op, a, b),
            Binary::ShiftLeft => self.shift(value, SHIFT_LEFT, a, b),
            Binary::ShiftRight => self.shift(value, SHIFT_RIGHT, a, b),
            Binary::ShiftRightSigned => self.shift(value, SHIFT_RIGHT_SIGNED, a, b),
        }
    }

    /// An address calculation adds without overwriting an operand.
    fn add(&mut self, value: Val, a: Val, b: Val) {
        let sum = match (self.reg_of(a), self.reg_of(b), self.immediate(b)) {
            (Some(_), _, Some(immediate)) => Operand::Memory(self.in_register(a), immediate),
            (Some(_), Some(_), None) => Operand::Sum(self.in_register(a), self.in_register(b)),
            _ => return self.commuting(value, ADD, a, b),
        };
        let result = self.result(value);
        self.assembler.op(ADDRESS, size_of_type(self.graph[value].ty), result, sum);
    }

    /// Puts an operand first whose register the result can take.
    fn dying_first(&self, a: Val, b: Val) -> (Val, Val) {
        let frees_register = |value| self.reg_of(value).is_some() && self.dies_here(value);
        if frees_register(b) && !frees_register(a) { (b, a) } else { (a, b) }
    }

    fn commuting(&mut self, value: Val, forms: Arithmetic, a: Val, b: Val) {
        let (a, b) = self.dying_first(a, b);
        self.overwriting(value, forms, a, b);
    }

    fn overwriting(&mut self, value: Val, forms: Arithmetic, a: Val, b: Val) {
        let size = size_of_type(self.graph[value].ty);
        if let Some(immediate) = self.immediate(b) {
            let result = self.result_over(value, a);
            return self.arithmetic(forms, size, result.into(), immediate);
        }
        let right = self.passing_operand(b);
        let result = self.result_over(value, a);
        self.assembler.op(forms.register, size, result, right);
    }

    fn shift(&mut self, value: Val, forms: Shift, a: Val, count: Val) {
        let size = size_of_type(self.graph[value].ty);
        if let Some(count) = self.graph.bits_of(count) {
            let result = self.result_over(value, a);
            return self.shift_by(forms, size, result, count as u32 % 64);
        }
        let count = self.in_register(count);
        let shifted = self.operand(a);
        let result = self.result(value);
        self.assembler.vex(forms.register, size, result, Some(count), shifted);
    }

    fn shift_by(&mut self, forms: Shift, size: Size, reg: Reg, count: u32) {
        self.assembler.with_immediate(forms.immediate, size, reg, (count as i32, Size::Byte));
    }

    fn divide(&mut self, value: Val, op: Binary, a: Val, b: Val) {
        let size = size_of_type(self.graph[value].ty);
        self.claim(Reg::RDX);
        let answer = match self.graph.int_of(b) {
            Some(divisor @ 2..) if size == Size::Full => self.divide_by_constant(op, a, divisor),
            _ => {
                let divisor = self.operand(b);
                self.copy(Place::Reg(Reg::RAX), self.place_of(a));
                self.assembler.extend_sign(size);
                self.assembler.unary(DIVIDE, size, divisor);
                if op == Binary::Div { Reg::RAX } else { Reg::RDX }
            }
        };
        self.locked.put(Reg::RDX, false);
        let result = self.result(value);
        self.copy(Place::Reg(result), Place::Reg(answer));
    }

    /// Multiplies by the reciprocal, as Granlund and Montgomery showed. Gives the register with the answer.
    fn divide_by_constant(&mut self, op: Binary, dividend: Val, divisor: i64) -> Reg {
        let bits = (divisor as u64).next_power_of_two().ilog2();
        // It has 64 bits and no sign, so the signed product is one dividend short.
        let reciprocal = ((1_u128 << (63 + bits)) / divisor as u128 + 1) as u64;
        let dividend = self.in_register(dividend);
        self.assembler.load_constant(Reg::RAX, reciprocal);
        self.assembler.unary(MULTIPLY_WIDE, Size::Full, dividend);
        self.assembler.op(ADD.register, Size::Full, Reg::RDX, dividend);
        self.shift_by(SHIFT_RIGHT_SIGNED, Size::Full, Reg::RDX, bits - 1);
        // That has rounded down, and a negative quotient must be rounded up.
        self.assembler.op(LOAD, Size::Full, Reg::RAX, dividend);
        self.shift_by(SHIFT_RIGHT, Size::Full, Reg::RAX, 63);
        self.assembler.op(ADD.register, Size::Full, Reg::RDX, Reg::RAX);
        if op == Binary::Div {
            return Reg::RDX;
        }
        self.assembler.load_constant(Reg::RAX, divisor.wrapping_neg() as u64);
        self.assembler.op(MULTIPLY, Size::Full, Reg::RDX, Reg::RAX);
        self.assembler.op(ADD.register, Size::Full, Reg::RDX, dividend);
        Reg::RDX
    }

    fn float_binary(&mut self, value: Val, op: Binary, a: Val, b: Val) -> Result<(), BackendError> {
        let opcode = match op {
            Binary::Add => FLOAT_ADD,
            Binary::Sub => FLOAT_SUB,
            Binary::Mul => FLOAT_MUL,
            Binary::Div => FLOAT_DIV,
            _ => return Err(BackendError::malformed("an integer operation on floats")),
        };
        let left = self.in_register(a);
        let right = self.operand(b);
        let result = self.result(value);
        self.assembler.vex(opcode, Size::Half, result, Some(left), right);
        Ok(())
    }

    fn unary(&mut self, value: Val, op: Unary, a: Val) {
        match op {
            Unary::Neg | Unary::Abs => {
                let (opcode, mask) =
                    if op == Unary::Neg { (FLOAT_XOR, SIGN_BIT) } else { (FLOAT_AND, !SIGN_BIT) };
                let mask = self.assembler.data(mask);
                let operand = self.in_register(a);
                let result = self.result(value);
                self.assembler.vex(opcode, Size::Half, result, Some(operand), mask);
            }
            Unary::Sqrt => {
                let operand = self.in_register(a);
                let result = self.result(value);
                self.assembler.vex(FLOAT_SQRT, Size::Half, result, Some(operand), operand);
            }
            Unary::Floor | Unary::Ceil => {
                let operand = self.in_register(a);
                let result = self.result(value);
                self.assembler.vex(FLOAT_ROUND, Size::Half, result, Some(operand), operand);
                self.assembler.mode(if op == Unary::Floor { MODE_FLOOR } else { MODE_CEIL });
            }
            Unary::IntToFloat => {
                let operand = self.passing_operand(a);
                let result = self.result(value);
                // The conversion keeps the rest of the register, and would wait for whatever wrote that.
                self.assembler.vex(FLOAT_XOR, Size::Half, result, Some(result), result);
                self.assembler.vex(FLOAT_FROM_INT, Size::Full, result, Some(result), operand);
            }
            Unary::FloatToInt => self.float_to_int(value, a),
            Unary::Narrow => {
                let operand = self.passing_operand(a);
                let result = self.result(value);
                self.load(result, Size::Half, operand);
            }
            Unary::FloatToBits | Unary::BitsToFloat | Unary::PtrToBits | Unary::BitsToPtr | Unary::Widen => {
                let from = self.place_of(a);
                let result = self.result(value);
                self.copy(Place::Reg(result), from);
            }
        }
    }

    /// The instruction gives the least integer for whatever does not fit, which is right only below.
    fn float_to_int(&mut self, value: Val, a: Val) {
        let operand = self.in_register(a);
        let result = self.result(value);
        let done = self.assembler.label();
        self.assembler.vex(FLOAT_TO_INT, Size::Full, result, None, operand);
        self.arithmetic(COMPARE, Size::Full, result.into(), 1);
        self.assembler.jump_if(Condition::OVERFLOW.negated(), done);
        let zero = self.assembler.data(0);
        self.assembler.vex(FLOAT_ORDER, Size::Half, operand, None, zero);
        for (condition, answer) in [(Condition::UNORDERED, 0), (Condition::ABOVE, i64::MAX as u64)] {
            self.assembler.load_constant(SCRATCH, answer);
            self.assembler.move_if(condition, result, SCRATCH);
        }
        self.assembler.bind(done);
    }
}
