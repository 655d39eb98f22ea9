//! The operators of machines and of the IR. [`eval`](super::eval) says what they compute.

/// Two operands of the result's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// Integers (`I32`, `I64`) wrap; `F64` follows IEEE 754.
    Add,
    /// As `Add`.
    Sub,
    /// As `Add`.
    Mul,
    /// `F64`, or signed and truncating for integers. A guard has excluded the divisors 0 and -1.
    Div,
    /// Integers only, with the sign of the dividend. A guard has excluded 0 and -1.
    Rem,
    /// Of the bits of integers.
    And,
    /// Of the bits of integers.
    Or,
    /// Of the bits of integers.
    Xor,
    /// The count is taken modulo the width, as for the other shifts.
    ShiftLeft,
    /// Fills with zeros.
    ShiftRight,
    /// Fills with the sign.
    ShiftRightSigned,
}

/// Two operands of one type give an `I32` truth value. With a NaN, only `Ne` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    /// Equal.
    Eq,
    /// Unequal.
    Ne,
    /// Signed for integers. Not for `Ptr`.
    Lt,
    /// As `Lt`, or equal.
    Le,
    /// Unsigned; integers and `Ptr`.
    Below,
    /// As `Below`, or equal.
    BelowOrEqual,
}

/// One operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// `F64` to `F64`: the opposite.
    Neg,
    /// `F64` to `F64`: the magnitude.
    Abs,
    /// `F64` to `F64`: the square root.
    Sqrt,
    /// `F64` to `F64`: rounds down.
    Floor,
    /// `F64` to `F64`: rounds up.
    Ceil,
    /// Signed `I64` to the nearest `F64`.
    IntToFloat,
    /// `F64` to `I64`: truncates, saturates, and gives 0 for NaN.
    FloatToInt,
    /// `F64` to `I64`, bit for bit.
    FloatToBits,
    /// `I64` to `F64`, bit for bit.
    BitsToFloat,
    /// `Ptr` to `I64`, filling with zeros.
    PtrToBits,
    /// `I64` to `Ptr`, dropping the bits that it has no room for.
    BitsToPtr,
    /// `I32` to `I64`, filling with zeros.
    Widen,
    /// `I64` to `I32`, dropping the high half.
    Narrow,
}
