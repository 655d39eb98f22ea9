//! Arithmetic and bitwise operators.

use super::{Step, comparison, metamethod};
use crate::attempt;
use crate::base::{Binary, Compare, Effects, Unary};
use crate::heap::{Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::state::Event;
use crate::lua::lang::{Lua, Node, Vm, names, operators};
use crate::lua::syntax::Arithmetic::{self, *};
use crate::lua::syntax::Instruction;
use crate::lua::syntax::arithmetic::{float_mod, float_pow};
use crate::vm::{Arm, Helper, Machine, Slow};

pub const INT: Arm = Arm::new(0, "Int");
pub const FLOAT: Arm = Arm::new(1, "Float");
pub const INT_FLOAT: Arm = Arm::new(2, "IntFloat");
pub const FLOAT_INT: Arm = Arm::new(3, "FloatInt");
/// Integers, with a negative divisor or a shift count outside 0 to 63.
pub const VARIABLE: Arm = Arm::new(4, "AnyInt");

/// Where a node's two operands are: in the slots `b` and `c`, or one of them in its data.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Slots,
    SlotInt,
    SlotFloat,
    IntSlot,
    FloatSlot,
}

#[inline(always)]
pub fn operands<M: Machine<Lua>>(m: &mut M, node: &Node, form: Form) -> (M::Value, M::Value) {
    let int = Value::plain(Tag::INT, node.data());
    let float = Value::plain(Tag::FLOAT, node.data());
    match form {
        Form::Slots => (m.get(node.b.slot()), m.get(node.c.slot())),
        Form::SlotInt => (m.get(node.b.slot()), m.value(int)),
        Form::SlotFloat => (m.get(node.b.slot()), m.value(float)),
        Form::IntSlot => (m.value(int), m.get(node.c.slot())),
        Form::FloatSlot => (m.value(float), m.get(node.c.slot())),
    }
}

/// The top frame's instruction, and its two operands.
pub fn current_operands(vm: &Vm) -> (Instruction, Value, Value) {
    use crate::lua::syntax::Operand;
    let (prototype, at) = names::instruction_of(vm.frame()).expect("a node is running");
    let instruction = prototype.instructions.at(at);
    let (left, right) = match instruction {
        Instruction::Arithmetic { left, right, .. } | Instruction::Less { left, right, .. } => (left, right),
        Instruction::Equal { left, right, .. } => (Operand::Slot(left), Operand::Slot(right)),
        Instruction::Unary { operand, .. } => (Operand::Slot(operand), Operand::Slot(operand)),
        _ => unreachable!("only operators ask"),
    };
    let value = |operand| match operand {
        Operand::Slot(slot) => vm.at(vm.frame().base() + slot as usize),
        Operand::Int(int) => Value::int(int.get()),
        Operand::Float(float) => Value::float(float.get()),
    };
    (instruction, value(left), value(right))
}

#[inline(always)]
pub fn binary<M: Machine<Lua>>(m: &mut M, node: &Node, (operator, form): (Arithmetic, Form)) -> Step<M> {
    match operator {
        Add | Sub | Mul | Div => basic(m, node, operator, form),
        _ => other(m, node, operator, form),
    }
}

/// `a + b`, and likewise `-`, `*` and `/`.
#[inline(always)]
fn basic<M: Machine<Lua>>(m: &mut M, node: &Node, operator: Arithmetic, form: Form) -> Step<M> {
    let op = match operator {
        Add => Binary::Add,
        Sub => Binary::Sub,
        Mul => Binary::Mul,
        _ => Binary::Div,
    };
    let (a, b) = operands(m, node, form);

    // Two integers give an integer, which wraps around. Only `/` takes them as floats.
    attempt!(m, node, INT, {
        let (a, b) = (m.expect_int(a)?, m.expect_int(b)?);
        if operator == Div {
            let (a, b) = (m.int_to_float(a), m.int_to_float(b));
            return produce_float(m, node, op, a, b);
        }
        let result = m.int_op(op, a, b);
        m.produce_int(node.a.slot(), result)
    });

    // Two floats give a float.
    attempt!(m, node, FLOAT, {
        let (a, b) = (m.expect_float(a)?, m.expect_float(b)?);
        produce_float(m, node, op, a, b)
    });

    // An integer beside a float becomes a float.
    attempt!(m, node, FLOAT_INT, {
        let a = m.expect_float(a)?;
        let b = m.expect_number(b, Tag::INT)?;
        if (operator, form) == (Sub, Form::SlotInt) {
            // Lua adds a constant's opposite, so that `-0.0 - 0` is 0.0.
            let zero = m.float(0.0);
            let opposite = m.float_op(Binary::Sub, zero, b);
            return produce_float(m, node, Binary::Add, a, opposite);
        }
        produce_float(m, node, op, a, b)
    });
    attempt!(m, node, INT_FLOAT, {
        let a = m.expect_number(a, Tag::INT)?;
        let b = m.expect_float(b)?;
        produce_float(m, node, op, a, b)
    });

    // Anything else needs a metamethod, as strings have. Without one, it is an error.
    m.out_of_line(move |m| metamethod_or_error(m, node, operator, form))
}

#[inline(always)]
fn produce_float<M: Machine<Lua>>(m: &mut M, node: &Node, op: Binary, a: M::Float, b: M::Float) -> Step<M> {
    let result = m.float_op(op, a, b);
    m.produce_float(node.a.slot(), result)
}

#[inline(never)]
fn metamethod_or_error<M: Machine<Lua>>(m: &mut M, node: &Node, operator: Arithmetic, form: Form) -> Step<M> {
    let (a, b) = operands(m, node, form);
    metamethod::dispatch(m, node, operators::event_of(operator), [a, b], slow)
}

/// `%`, `//`, `^` and the bitwise operators, whose other cases than integers are rare.
#[inline(always)]
fn other<M: Machine<Lua>>(m: &mut M, node: &Node, operator: Arithmetic, form: Form) -> Step<M> {
    let (a, b) = operands(m, node, form);
    attempt!(m, node, INT, {
        let (a, b) = (m.expect_int(a)?, m.expect_int(b)?);
        on_ints(m, node, operator, a, b)
    });
    m.out_of_line(move |m| rare_other(m, node, operator, form))
}

#[inline(never)]
fn rare_other<M: Machine<Lua>>(m: &mut M, node: &Node, operator: Arithmetic, form: Form) -> Step<M> {
    let (a, b) = operands(m, node, form);
    if matches!(operator, Mod | FloorDiv | Pow) {
        attempt!(m, node, FLOAT, on_numbers(m, node, operator, (a, Tag::FLOAT), (b, Tag::FLOAT)));
        attempt!(m, node, FLOAT_INT, on_numbers(m, node, operator, (a, Tag::FLOAT), (b, Tag::INT)));
        attempt!(m, node, INT_FLOAT, on_numbers(m, node, operator, (a, Tag::INT), (b, Tag::FLOAT)));
    }
    if operator != Pow {
        let code = m.value(Value::int(operator as i64));
        attempt!(m, node, VARIABLE, {
            let (a, b) = (m.expect(a, Tag::INT)?, m.expect(b, Tag::INT)?);
            on_any_numbers(m, node, [a, b, code])
        });
        attempt!(m, node, comparison::OTHER, on_any_numbers(m, node, [a, b, code]));
    }
    metamethod::dispatch(m, node, operators::event_of(operator), [a, b], slow)
}

#[inline(always)]
fn on_ints<M: Machine<Lua>>(m: &mut M, node: &Node, operator: Arithmetic, a: M::Int, b: M::Int) -> Step<M> {
    let op = match operator {
        And => Binary::And,
        Or => Binary::Or,
        Xor => Binary::Xor,
        ShiftLeft | ShiftRight => {
            let width = m.int(64);
            m.require(Compare::Below, b, width)?;
            if operator == ShiftLeft { Binary::ShiftLeft } else { Binary::ShiftRight }
        }
        Mod | FloorDiv => {
            let zero = m.int(0);
            m.require(Compare::Lt, zero, b)?;
            let result = floored(m, operator, a, b);
            return m.produce_int(node.a.slot(), result);
        }
        _ => {
            let (a, b) = (m.int_to_float(a), m.int_to_float(b));
            return on_floats(m, node, Pow, a, b);
        }
    };
    let result = m.int_op(op, a, b);
    m.produce_int(node.a.slot(), result)
}

/// `a % b` or `a // b`, for a positive `b`.
#[inline(always)]
fn floored<M: Machine<Lua>>(m: &mut M, operator: Arithmetic, a: M::Int, b: M::Int) -> M::Int {
    let divisor = m.box_int(b);
    if let Some(divisor) = m.known_value(divisor).map(Value::bits).filter(|divisor| divisor.is_power_of_two())
    {
        return match operator {
            Mod => m.int_op_by(Binary::And, a, divisor as i64 - 1),
            _ => m.int_op_by(Binary::ShiftRightSigned, a, divisor.ilog2().into()),
        };
    }
    // Truncation rounds the wrong way exactly when the remainder is negative.
    let remainder = m.int_op(Binary::Rem, a, b);
    let sign = m.int_op_by(Binary::ShiftRightSigned, remainder, 63);
    let (truncated, correction) = match operator {
        Mod => (remainder, m.int_op(Binary::And, sign, b)),
        _ => (m.int_op(Binary::Div, a, b), sign),
    };
    m.int_op(Binary::Add, truncated, correction)
}

#[inline(always)]
fn on_numbers<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    operator: Arithmetic,
    a: (M::Value, Tag),
    b: (M::Value, Tag),
) -> Step<M> {
    let (a, b) = (m.expect_number(a.0, a.1)?, m.expect_number(b.0, b.1)?);
    on_floats(m, node, operator, a, b)
}

/// `a % b`, `a // b` or `a ^ b`.
#[inline(always)]
fn on_floats<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    operator: Arithmetic,
    a: M::Float,
    b: M::Float,
) -> Step<M> {
    const POW: Helper<Lua, 2> = Helper::define("pow", Effects::PURE, |_, pair| of_floats(float_pow, pair));
    let pair = [m.box_float(a), m.box_float(b)];
    let result = match operator {
        Pow if m.known_value(pair[1]) == Some(Value::float(2.0)) => m.float_op(Binary::Mul, a, a),
        FloorDiv => {
            let quotient = m.float_op(Binary::Div, a, b);
            m.float_unary(Unary::Floor, quotient)
        }
        Mod => return modulo(m, node, a, b),
        _ => {
            let result = m.helper(&POW, pair);
            m.as_float(result)
        }
    };
    m.produce_float(node.a.slot(), result)
}

/// Programs without bitwise operators take bits apart with `%`, so a power of two needs no helper.
fn modulo<M: Machine<Lua>>(m: &mut M, node: &Node, a: M::Float, b: M::Float) -> Step<M> {
    const MOD: Helper<Lua, 2> = Helper::define("mod", Effects::PURE, |_, pair| of_floats(float_mod, pair));
    let pair = [m.box_float(a), m.box_float(b)];
    let is_exact = divides_exactly(m, pair);
    m.fork(is_exact, |m, is_exact| {
        let result = if is_exact {
            let quotient = m.float_op(Binary::Div, a, b);
            let floored = m.float_unary(Unary::Floor, quotient);
            let multiple = m.float_op(Binary::Mul, floored, b);
            m.float_op(Binary::Sub, a, multiple)
        } else {
            let result = m.helper(&MOD, pair);
            m.as_float(result)
        };
        m.produce_float(node.a.slot(), result)
    })
}

/// Whether the first float is finite and has no sign, and the second is 1, 2, 4 or a higher power of two.
#[inline(always)]
fn divides_exactly<M: Machine<Lua>>(m: &mut M, [dividend, divisor]: [M::Value; 2]) -> M::Bool {
    const ONE: i64 = 1.0_f64.to_bits() as i64;
    const INFINITY: i64 = f64::INFINITY.to_bits() as i64;
    const FRACTION: i64 = (1 << (f64::MANTISSA_DIGITS - 1)) - 1;
    let is_below = |m: &mut M, bits, limit| {
        let limit = m.int(limit);
        m.int_test(Compare::Below, bits, limit)
    };
    let (dividend, divisor) = (m.as_int(dividend), m.as_int(divisor));
    let above_one = m.int_op_by(Binary::Sub, divisor, ONE);
    let fraction = m.int_op_by(Binary::And, divisor, FRACTION);
    let is_in_range = is_below(m, above_one, INFINITY - ONE);
    let has_no_fraction = is_below(m, fraction, 1);
    let is_power = m.and(is_in_range, has_no_fraction);
    let is_ordinary = is_below(m, dividend, INFINITY);
    m.and(is_power, is_ordinary)
}

fn of_floats(operation: fn(f64, f64) -> f64, [a, b]: [Value; 2]) -> Value {
    Value::float(operation(f64::from_bits(a.bits()), f64::from_bits(b.bits())))
}

/// The cases whose result is an integer, although the fast ones refuse them.
fn on_any_numbers<M: Machine<Lua>>(m: &mut M, node: &Node, arguments: [M::Value; 3]) -> Step<M> {
    const OPERATORS: [Arithmetic; 12] =
        [Add, Sub, Mul, Mod, Pow, Div, FloorDiv, And, Or, Xor, ShiftLeft, ShiftRight];
    const NUMERIC: Helper<Lua, 3> = Helper::define("arithmetic", Effects::PURE, |_, [a, b, operator]| {
        operators::numeric(OPERATORS[operator.bits() as usize], a, b).unwrap_or(Value::MISSING)
    });
    let result = m.helper(&NUMERIC, arguments);
    let result = m.expect(result, Tag::INT)?;
    m.produce(node.a.slot(), result)
}

#[inline(always)]
pub fn negate<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.b.slot());
    attempt!(m, node, INT, {
        let zero = m.int(0);
        let int = m.expect_int(value)?;
        let result = m.int_op(Binary::Sub, zero, int);
        m.produce_int(node.a.slot(), result)
    });
    attempt!(m, node, FLOAT, {
        let float = m.expect_float(value)?;
        let result = m.float_unary(Unary::Neg, float);
        m.produce_float(node.a.slot(), result)
    });
    m.out_of_line(move |m| metamethod::dispatch(m, node, Event::Negate, [value, value], slow))
}

#[inline(always)]
pub fn bit_not<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.b.slot());
    attempt!(m, node, INT, {
        let ones = m.int(-1);
        let int = m.expect_int(value)?;
        on_ints(m, node, Xor, int, ones)
    });
    m.out_of_line(move |m| {
        let arguments = [value, m.value(Value::int(-1)), m.value(Value::int(Xor as i64))];
        attempt!(m, node, comparison::OTHER, on_any_numbers(m, node, arguments));
        metamethod::dispatch(m, node, Event::BitNot, [value, value], slow)
    })
}

/// The generic case: computes the result, calls a metamethod or raises the error.
fn slow(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let (instruction, a, b) = current_operands(vm);
    let (event, answer) = match instruction {
        Instruction::Arithmetic { operator, .. } => {
            (operators::event_of(operator), operators::arithmetic(vm, operator, a, b))
        }
        _ if node.op == super::Op::Negate => (Event::Negate, operators::unary(vm, Event::Negate, a)),
        _ => (Event::BitNot, operators::unary(vm, Event::BitNot, a)),
    };
    metamethod::learn(vm, node, event, [a, b]);
    Ok(metamethod::produce(vm, node, answer?))
}
