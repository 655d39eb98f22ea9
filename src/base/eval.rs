//! What the arithmetic operations compute. The interpreter and the constant folder share this.

use super::{Binary, Compare, Unary};

#[inline(always)]
pub fn int_binary(op: Binary, a: i64, b: i64) -> i64 {
    match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => a.wrapping_div(b),
        Binary::Rem => a.wrapping_rem(b),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::ShiftLeft => a.wrapping_shl(b as u32),
        Binary::ShiftRight => (a as u64).wrapping_shr(b as u32) as i64,
        Binary::ShiftRightSigned => a.wrapping_shr(b as u32),
    }
}

#[inline(always)]
pub fn float_binary(op: Binary, a: f64, b: f64) -> f64 {
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        _ => panic!("the operation is for integers"),
    }
}

#[inline(always)]
pub fn int_compare(op: Compare, a: i64, b: i64) -> bool {
    match op {
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::Lt => a < b,
        Compare::Le => a <= b,
        Compare::Below => (a as u64) < b as u64,
        Compare::BelowOrEqual => a as u64 <= b as u64,
    }
}

#[inline(always)]
pub fn float_compare(op: Compare, a: f64, b: f64) -> bool {
    match op {
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::Lt => a < b,
        Compare::Le => a <= b,
        Compare::Below | Compare::BelowOrEqual => panic!("the comparison is for integers"),
    }
}

/// From bits to bits.
#[inline(always)]
pub fn unary(op: Unary, a: u64) -> u64 {
    let float = f64::from_bits(a);
    match op {
        Unary::Neg => (-float).to_bits(),
        Unary::Abs => float.abs().to_bits(),
        Unary::Sqrt => float.sqrt().to_bits(),
        Unary::Floor => float.floor().to_bits(),
        Unary::Ceil => float.ceil().to_bits(),
        Unary::IntToFloat => (a as i64 as f64).to_bits(),
        Unary::FloatToInt => float as i64 as u64,
        Unary::FloatToBits | Unary::BitsToFloat | Unary::PtrToBits => a,
        Unary::BitsToPtr => a as usize as u64,
        Unary::Widen | Unary::Narrow => u64::from(a as u32),
    }
}
