//! Operations on constants.
//!
//! `arithmetic` and `unary` fold just what Lua 5.4 folds. That decides which `<const>` variables
//! take a slot, and the `debug` library can tell.

use super::arithmetic;
use super::ast::{Comparison, Literal};
use super::prototype::{Arithmetic, UnaryOperator};
use crate::lua::text::number::Number;

pub fn arithmetic(operator: Arithmetic, left: Literal, right: Literal) -> Option<Literal> {
    let (left, right) = (number(left)?, number(right)?);
    let divides = matches!(operator, Arithmetic::Div | Arithmetic::FloorDiv | Arithmetic::Mod);
    if divides && arithmetic::to_float(right) == 0.0 {
        return None;
    }
    constant(arithmetic::binary(operator, left, right)?)
}

pub fn unary(operator: UnaryOperator, operand: Literal) -> Option<Literal> {
    match operator {
        UnaryOperator::Not => Some(Literal::Bool(!operand.is_true())),
        UnaryOperator::Negate => constant(arithmetic::negate(number(operand)?)),
        UnaryOperator::BitNot => constant(arithmetic::bit_not(number(operand)?)?),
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
fn constant(number: Number) -> Option<Literal> {
    match number {
        Number::Int(int) => Some(Literal::Int(int)),
        Number::Float(float) => (float != 0.0 && !float.is_nan()).then_some(Literal::Float(float)),
    }
}

fn number(literal: Literal) -> Option<Number> {
    match literal {
        Literal::Int(int) => Some(Number::Int(int)),
        Literal::Float(float) => Some(Number::Float(float)),
        _ => None,
    }
}

fn to_int(literal: Literal) -> Option<i64> {
    arithmetic::to_int(number(literal)?)
}
