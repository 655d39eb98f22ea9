//! Operations on constants.
//!
//! `arithmetic` and `unary` fold just what Lua 5.4 folds. That decides which `<const>` variables
//! take a slot, and the `debug` library can tell.

use super::arithmetic::{
    float_floor_div, float_mod, float_pow, float_to_int, int_floor_div, int_mod, shift_left, shift_right,
};
use super::ast::{Comparison, Literal};
use super::prototype::{Arithmetic, UnaryOperator};

pub fn arithmetic(operator: Arithmetic, left: Literal, right: Literal) -> Option<Literal> {
    let bitwise = |apply: fn(i64, i64) -> i64| Some(Literal::Int(apply(to_int(left)?, to_int(right)?)));
    let on_floats = |apply: fn(f64, f64) -> f64| float_result(apply(to_float(left)?, to_float(right)?));
    let on_either = |int: fn(i64, i64) -> i64, float| match (left, right) {
        (Literal::Int(left), Literal::Int(right)) => Some(Literal::Int(int(left, right))),
        _ => on_floats(float),
    };
    match operator {
        Arithmetic::Div | Arithmetic::FloorDiv | Arithmetic::Mod if to_float(right)? == 0.0 => None,
        Arithmetic::Add => on_either(i64::wrapping_add, |a, b| a + b),
        Arithmetic::Sub => on_either(i64::wrapping_sub, |a, b| a - b),
        Arithmetic::Mul => on_either(i64::wrapping_mul, |a, b| a * b),
        Arithmetic::Mod => on_either(int_mod, float_mod),
        Arithmetic::FloorDiv => on_either(int_floor_div, float_floor_div),
        Arithmetic::Div => on_floats(|a, b| a / b),
        Arithmetic::Pow => on_floats(float_pow),
        Arithmetic::And => bitwise(|a, b| a & b),
        Arithmetic::Or => bitwise(|a, b| a | b),
        Arithmetic::Xor => bitwise(|a, b| a ^ b),
        Arithmetic::ShiftLeft => bitwise(shift_left),
        Arithmetic::ShiftRight => bitwise(shift_right),
    }
}

pub fn unary(operator: UnaryOperator, operand: Literal) -> Option<Literal> {
    match (operator, operand) {
        (UnaryOperator::Not, _) => Some(Literal::Bool(!operand.is_true())),
        (UnaryOperator::Negate, Literal::Int(value)) => Some(Literal::Int(value.wrapping_neg())),
        (UnaryOperator::Negate, Literal::Float(value)) => float_result(-value),
        (UnaryOperator::BitNot, _) => Some(Literal::Int(!to_int(operand)?)),
        _ => None,
    }
}

/// Leaves the order of strings, and of an integer and a float, to the runtime.
pub fn comparison(operator: Comparison, left: Literal, right: Literal) -> Option<bool> {
    let equal = || left == right || to_int(left).is_some_and(|int| Some(int) == to_int(right));
    let order = || match (left, right) {
        (Literal::Int(left), Literal::Int(right)) => Some(left.cmp(&right)),
        (Literal::Float(left), Literal::Float(right)) => left.partial_cmp(&right),
        _ => None,
    };
    Some(match operator {
        Comparison::Equal => equal(),
        Comparison::NotEqual => !equal(),
        Comparison::Less => order()?.is_lt(),
        Comparison::LessEqual => order()?.is_le(),
        Comparison::Greater => order()?.is_gt(),
        Comparison::GreaterEqual => order()?.is_ge(),
    })
}

/// No constant is NaN or negative zero, so constants can be compared with `==`.
fn float_result(value: f64) -> Option<Literal> {
    (value != 0.0 && !value.is_nan()).then_some(Literal::Float(value))
}

fn to_int(literal: Literal) -> Option<i64> {
    match literal {
        Literal::Int(value) => Some(value),
        Literal::Float(value) => float_to_int(value),
        _ => None,
    }
}

fn to_float(literal: Literal) -> Option<f64> {
    match literal {
        Literal::Int(value) => Some(value as f64),
        Literal::Float(value) => Some(value),
        _ => None,
    }
}
