//! What the operators mean on numbers. The constant folder and the nodes' generic case both ask here.

use super::Arithmetic::{self, *};
use crate::lua::text::number::Number;

/// `None` where Lua raises an error: for an integer divided by zero, and for a bitwise operand
/// without an integer's value.
#[inline]
pub fn binary(operator: Arithmetic, a: Number, b: Number) -> Option<Number> {
    let ints = match (operator, a, b) {
        (And | Or | Xor | ShiftLeft | ShiftRight, ..) => Some((to_int(a)?, to_int(b)?)),
        (Add | Sub | Mul | Mod | FloorDiv, Number::Int(a), Number::Int(b)) => Some((a, b)),
        _ => None,
    };
    if let Some((a, b)) = ints {
        return Some(Number::Int(match operator {
            Mod | FloorDiv if b == 0 => return None,
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            Mod => int_mod(a, b),
            FloorDiv => int_floor_div(a, b),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft => shift_left(a, b),
            _ => shift_right(a, b),
        }));
    }
    let (a, b) = (to_float(a), to_float(b));
    Some(Number::Float(match operator {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        Div => a / b,
        Mod => float_mod(a, b),
        FloorDiv => float_floor_div(a, b),
        _ => float_pow(a, b),
    }))
}

#[inline]
pub fn negate(number: Number) -> Number {
    match number {
        Number::Int(int) => Number::Int(int.wrapping_neg()),
        Number::Float(float) => Number::Float(-float),
    }
}

/// `None` unless the number has an integer's value.
#[inline]
pub fn bit_not(number: Number) -> Option<Number> {
    Some(Number::Int(!to_int(number)?))
}

/// The integer with the number's value.
#[inline]
pub fn to_int(number: Number) -> Option<i64> {
    match number {
        Number::Int(int) => Some(int),
        Number::Float(float) => float_to_int(float),
    }
}

#[inline]
pub fn to_float(number: Number) -> f64 {
    match number {
        Number::Int(int) => int as f64,
        Number::Float(float) => float,
    }
}

use crate::base::math::pow;

/// Rounds toward minus infinity, and wraps. The divisor must not be zero.
#[inline]
pub fn int_floor_div(dividend: i64, divisor: i64) -> i64 {
    let quotient = dividend.wrapping_div(divisor);
    if dividend.wrapping_rem(divisor) != 0 && (dividend ^ divisor) < 0 { quotient - 1 } else { quotient }
}

/// The result has the sign of the divisor, which must not be zero.
#[inline]
pub fn int_mod(dividend: i64, divisor: i64) -> i64 {
    let remainder = dividend.wrapping_rem(divisor);
    if remainder != 0 && (remainder ^ divisor) < 0 { remainder + divisor } else { remainder }
}

#[inline]
pub fn float_floor_div(dividend: f64, divisor: f64) -> f64 {
    (dividend / divisor).floor()
}

/// C's `fmod`, exactly. The general one is slow, so this divides the significands of everyday floats.
#[inline]
pub fn float_remainder(dividend: f64, divisor: f64) -> f64 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const SPARE_BITS: u32 = u64::BITS - f64::MANTISSA_DIGITS;
    let exponent_of = |float: f64| (float.abs().to_bits() >> FRACTION_BITS) as u32;
    let significand_of = |float: f64| float.to_bits() & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;

    if dividend.abs() < divisor.abs() {
        return dividend;
    }
    let exponent = exponent_of(divisor);
    if !dividend.is_finite() || !divisor.is_finite() || exponent <= FRACTION_BITS {
        return dividend % divisor;
    }
    // Both count in the largest unit of which they are sure to be multiples.
    let gap = exponent_of(dividend) - exponent;
    let zeros = significand_of(divisor).trailing_zeros().min(gap);
    let unit = f64::from_bits(u64::from(exponent + zeros - FRACTION_BITS) << FRACTION_BITS);
    let modulus = significand_of(divisor) >> zeros;
    let mut remainder = significand_of(dividend);
    let mut shift = gap - zeros;
    loop {
        let step = shift.min(SPARE_BITS);
        remainder <<= step;
        remainder =
            if modulus & (modulus - 1) == 0 { remainder & (modulus - 1) } else { remainder % modulus };
        shift -= step;
        if shift == 0 {
            return (remainder as i64 as f64 * unit).copysign(dividend);
        }
    }
}

/// A result other than zero has the sign of the divisor.
#[inline]
pub fn float_mod(dividend: f64, divisor: f64) -> f64 {
    let remainder = float_remainder(dividend, divisor);
    let signs_differ = (remainder > 0.0 && divisor < 0.0) || (remainder < 0.0 && divisor > 0.0);
    if signs_differ { remainder + divisor } else { remainder }
}

#[inline]
pub fn float_pow(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 { base * base } else { pow(base, exponent) }
}

/// Fills with zeros. A negative count shifts the other way.
#[inline]
pub fn shift_left(value: i64, count: i64) -> i64 {
    match count {
        0..=63 => value << count,
        -63..=-1 => (value as u64 >> -count) as i64,
        _ => 0,
    }
}

/// Fills with zeros. A negative count shifts the other way.
#[inline]
pub fn shift_right(value: i64, count: i64) -> i64 {
    shift_left(value, count.wrapping_neg())
}

/// The integer with exactly this value.
#[inline]
pub fn float_to_int(value: f64) -> Option<i64> {
    // The cast saturates to `i64::MAX`, which would round back to 2^63.
    let int = value as i64;
    (int as f64 == value && int != i64::MAX).then_some(int)
}
