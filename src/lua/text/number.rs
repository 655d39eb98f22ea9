//! Conversions between numbers and their text, as `tonumber`, `tostring` and the lexer need them.

use lexical_parse_float::FromLexical;

use super::decimal;
use crate::base::bytes::append_bytes;
use crate::lua::dialect::{Change, Dialect};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Float(f64),
}

/// The significant digits that `tostring` shows.
const FLOAT_DIGITS: usize = 14;
/// Where a float must read back: the digits that are tried first, and those that always do.
const EXACT_DIGITS: [usize; 2] = [15, 17];

/// Reads a numeral with optional sign and surrounding space.
///
/// Hexadecimal integers wrap, while decimal ones that overflow become floats.
pub fn parse(text: &[u8]) -> Option<Number> {
    let (negative, text) = split_sign(trim(text));
    let magnitude = match text {
        [b'0', b'x' | b'X', digits @ ..] => match wrapping_digits(digits, 16) {
            Some(value) => return Some(Number::Int(signed(negative, value))),
            None => hex_float(digits)?,
        },
        [b'0'..=b'9' | b'.', ..] => match checked_digits(text) {
            Some(value) if value <= i64::MAX as u64 + u64::from(negative) => {
                return Some(Number::Int(signed(negative, value)));
            }
            _ => f64::from_lexical(text).ok()?,
        },
        _ => return None,
    };
    Some(Number::Float(if negative { -magnitude } else { magnitude }))
}

/// `tonumber` with a base from 2 to 36. The value wraps.
pub fn parse_in_base(text: &[u8], base: u32) -> Option<i64> {
    let (negative, digits) = split_sign(trim(text));
    Some(signed(negative, wrapping_digits(digits, base)?))
}

pub fn write_int(out: &mut Vec<u8>, value: i64) {
    append_bytes(out, itoa::Buffer::new().format(value).as_bytes());
}

/// Appends `%g` with the dialect's digits, and `.0` if that would read back as an integer.
pub fn write_float(out: &mut Vec<u8>, value: f64, dialect: Dialect) {
    if value.is_sign_negative() {
        out.push(b'-');
    }
    let start = out.len();
    let magnitude = value.abs();
    if !magnitude.is_finite() {
        return out.extend_from_slice(if magnitude.is_nan() { b"nan" } else { b"inf" });
    }
    if magnitude < 1e14 && magnitude as i64 as f64 == magnitude {
        write_int(out, magnitude as i64);
    } else {
        if dialect.has(Change::ExactFloats) {
            write_exactly(out, magnitude);
        } else {
            decimal::write_general(out, magnitude, FLOAT_DIGITS, false);
        }
        if !out[start..].iter().all(u8::is_ascii_digit) {
            return;
        }
    }
    out.extend_from_slice(b".0");
}

fn write_exactly(out: &mut Vec<u8>, magnitude: f64) {
    let ([usual, enough], start) = (EXACT_DIGITS, out.len());
    decimal::write_general(out, magnitude, usual, false);
    if f64::from_lexical(&out[start..]).ok() != Some(magnitude) {
        out.truncate(start);
        decimal::write_general(out, magnitude, enough, false);
    }
}

/// Unlike `trim_ascii`, this follows C in counting the vertical tab as space.
fn trim(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t'..=b'\r', rest @ ..] | [rest @ .., b' ' | b'\t'..=b'\r'] = text {
        text = rest;
    }
    text
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn signed(negative: bool, magnitude: u64) -> i64 {
    (if negative { magnitude.wrapping_neg() } else { magnitude }) as i64
}

fn digit(byte: u8, base: u32) -> Option<u64> {
    char::from(byte).to_digit(36).filter(|&digit| digit < base).map(u64::from)
}

fn checked_digits(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0u64, |value, &byte| value.checked_mul(10)?.checked_add(digit(byte, 10)?))
}

fn wrapping_digits(digits: &[u8], base: u32) -> Option<u64> {
    let (&first, rest) = digits.split_first()?;
    rest.iter().try_fold(digit(first, base)?, |value, &byte| {
        Some(value.wrapping_mul(base.into()).wrapping_add(digit(byte, base)?))
    })
}

/// Reads what follows `0x`, rounding correctly however many digits there are.
fn hex_float(text: &[u8]) -> Option<f64> {
    let (digits, mut exponent) = match text.iter().position(|byte| matches!(byte, b'p' | b'P')) {
        Some(at) => (&text[..at], parse_exponent(&text[at + 1..])?),
        None => (text, 0),
    };
    if matches!(digits, [] | [b'.']) {
        return None;
    }
    let (mut significand, mut in_fraction) = (0u64, false);
    for &byte in digits {
        if byte == b'.' && !in_fraction {
            in_fraction = true;
            continue;
        }
        let digit = digit(byte, 16)?;
        if significand >> 60 == 0 {
            significand = significand << 4 | digit;
        } else {
            // A digit this far down can only break a tie.
            significand |= u64::from(digit != 0);
            exponent += 4;
        }
        if in_fraction {
            exponent -= 4;
        }
    }
    Some(compose(significand, exponent))
}

/// Reads an optional sign and decimal digits. A huge exponent becomes one that is merely too large.
fn parse_exponent(text: &[u8]) -> Option<i64> {
    // Beyond what any string's digits could offset, and far from overflow.
    const LIMIT: i64 = 1 << 56;
    let (sign, digits) = match text {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let add = |value: i64, &digit: &u8| (value * 10 + i64::from(digit - b'0')).min(LIMIT);
    (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit)).then(|| sign * digits.iter().fold(0, add))
}

/// The float nearest to `significand * 2^exponent`, with ties to even.
fn compose(significand: u64, exponent: i64) -> f64 {
    let Some(top_bit) = significand.checked_ilog2() else { return 0.0 };
    let leading = exponent + i64::from(top_bit);
    if leading > 1023 {
        return f64::INFINITY;
    }
    let denormal_bits = (-1022 - leading).clamp(0, 54) as u32;
    let wide = u128::from(significand) << 53;
    let dropped = top_bit + 1 + denormal_bits;
    let rounded = ((wide + (1 << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped) as u64;
    // The leading bit, and any carry out of the rounding, add into the exponent field.
    f64::from_bits((((leading + 1022).max(0) as u64) << 52) + rounded)
}

#[cfg(test)]
mod tests {
    use super::Number::{Float, Int};
    use super::*;

    #[test]
    fn parses_numerals() {
        for (text, expected) in [
            (" \x0b+12\n", Int(12)),
            ("-9223372036854775808", Int(i64::MIN)),
            ("9223372036854775808", Float(9223372036854775808.0)),
            ("0x1ffffffffffffffff", Int(-1)),
            ("-0XA", Int(-10)),
            ("5.", Float(5.0)),
            ("-.5E1", Float(-5.0)),
            ("1e999", Float(f64::INFINITY)),
            ("0x.8", Float(0.5)),
            ("0x1.8p+2", Float(6.0)),
            ("0x1p-1074", Float(5e-324)),
            ("0x1p-1075", Float(0.0)),
            ("0x1.00000000000008", Float(1.0)),
            ("0x1.000000000000080000001", Float(1.0 + f64::EPSILON)),
            ("0x1.fffffffffffff8p1023", Float(f64::INFINITY)),
            ("0x1p99999999999999999999999", Float(f64::INFINITY)),
        ] {
            assert_eq!(parse(text.as_bytes()), Some(expected), "{text}");
        }
    }

    #[test]
    fn decimal_floats_round_as_the_standard_library_does() {
        let zeros = "0".repeat(2000);
        let edges =
            ["1e99999999999999999999999", "1e-99999999999999999999999", "0e999", "2.47e-324", "2.48e-324"];
        let long =
            [format!("1{zeros}e-2000"), format!("0.{zeros}1e2001"), format!("9007199254740993.{zeros}1")];
        let spread = (1..50_000u64).map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let spread = spread.map(|bits| format!("{}e{}", bits >> (bits % 64), (bits % 701) as i64 - 370));
        for text in edges.map(String::from).into_iter().chain(long).chain(spread) {
            assert_eq!(parse(text.as_bytes()), Some(Float(text.parse().unwrap())), "{text}");
        }
    }

    #[test]
    fn rejects_other_text() {
        for text in ["", " ", ".", "-", "- 1", "--1", "1e", "1 2", "1\0", "inf", "nan", "0x", "0x.", "0x1p"] {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn parses_in_a_base() {
        assert_eq!(parse_in_base(b" -zZ ", 36), Some(-1295));
        assert_eq!(parse_in_base(b"102", 2), None);
        assert_eq!(parse_in_base(b"", 10), None);
    }

    #[test]
    fn writes_floats() {
        for (value, expected) in [
            (-0.0, "-0.0"),
            (100.0, "100.0"),
            (0.1 + 0.2, "0.3"),
            (1.0 / 3.0, "0.33333333333333"),
            (0.999999999999999, "1.0"),
            (0.00012, "0.00012"),
            (0.000012, "1.2e-05"),
            (99999999999999.0, "99999999999999.0"),
            (99999999999999.5, "1e+14"),
            (7.5e-15, "7.5e-15"),
            (f64::MAX, "1.7976931348623e+308"),
            (5e-324, "4.9406564584125e-324"),
            (f64::NEG_INFINITY, "-inf"),
            (f64::NAN.copysign(-1.0), "-nan"),
        ] {
            let mut out = Vec::new();
            write_float(&mut out, value, Dialect::Lua54);
            assert_eq!(String::from_utf8_lossy(&out), expected);
        }
    }
}
