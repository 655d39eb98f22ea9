//! Correctly rounded decimal forms of finite, non-negative floats: C's `%f`, `%e` and `%g`.
//!
//! Values of everyday size are rounded exactly in 128-bit integers. The rest go to `core::fmt`, which is
//! also exact but several times slower.

use std::io::Write;

/// The most digits of which any sequence fits in a `u64`.
const MAX_FAST_DIGITS: usize = 19;

/// A 53-bit significand times five to this power still fits in a `u128`.
const MAX_SCALE: usize = 27;

const POWERS_OF_FIVE: [u64; MAX_SCALE + 1] = {
    let mut powers = [1; MAX_SCALE + 1];
    let mut i = 1;
    while i <= MAX_SCALE {
        powers[i] = powers[i - 1] * 5;
        i += 1;
    }
    powers
};

/// Splits a finite value's magnitude into `significand * 2^exponent`.
pub fn decompose(value: f64) -> (u64, i32) {
    let bits = value.to_bits();
    let fraction = bits & ((1 << 52) - 1);
    match (bits >> 52) as i32 & 0x7ff {
        0 => (fraction, -1074),
        biased => (fraction | 1 << 52, biased - 1075),
    }
}

/// `value / 2^shift`, with ties to even. `value` is below 2^126.
pub fn shift_rounding(value: u128, shift: u32) -> u128 {
    match shift {
        0 => value,
        1..128 => (value + (1 << (shift - 1)) - 1 + (value >> shift & 1)) >> shift,
        _ => 0,
    }
}

/// `value * 10^scale`, rounded to an integer, if that is within the fast path's reach.
fn scaled(value: f64, scale: i32) -> Option<u64> {
    let (significand, exponent) = decompose(value);
    let product = u128::from(significand) * u128::from(*POWERS_OF_FIVE.get(usize::try_from(scale).ok()?)?);
    let shift = u32::try_from(-exponent - scale).ok()?;
    u64::try_from(shift_rounding(product, shift)).ok()
}

/// The first `count` significant digits and the power of ten of the first.
fn fast_digits(value: f64, count: usize) -> Option<(u64, i32)> {
    if value == 0.0 {
        return Some((0, 0));
    }
    if count > MAX_FAST_DIGITS {
        return None;
    }
    // 1233/4096 approximates log10(2). In `scaled`'s range the estimate is right or one too low.
    let estimate = ((decompose(value).1 + 52) * 1233) >> 12;
    let limit = POWERS_OF_FIVE[count] << count;
    for exponent in [estimate, estimate + 1] {
        let digits = scaled(value, count as i32 - 1 - exponent)?;
        if digits < limit {
            return Some((digits, exponent));
        }
    }
    None
}

/// Appends `count` significant digits (at least one) and returns the power of ten of the first.
fn write_digits(out: &mut Vec<u8>, value: f64, count: usize) -> i32 {
    let start = out.len();
    if let Some((digits, exponent)) = fast_digits(value, count) {
        write_padded(out, digits, count);
        return exponent;
    }
    // Writing to a vector cannot fail.
    let _ = write!(out, "{value:.*e}", count - 1);
    if count > 1 {
        out.remove(start + 1);
    }
    let exponent = str::from_utf8(&out[start + count + 1..]).ok().and_then(|text| text.parse().ok());
    out.truncate(start + count);
    exponent.unwrap_or(0)
}

/// Appends `value` with leading zeros up to `width` digits.
pub fn write_padded(out: &mut Vec<u8>, value: u64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
}

/// Inserts `count` copies of `byte` before `out[at]`.
pub fn insert_run(out: &mut Vec<u8>, at: usize, byte: u8, count: usize) {
    let end = out.len();
    out.resize(end + count, byte);
    out.copy_within(at..end, at + count);
    out[at..at + count].fill(byte);
}

/// Appends `letter`, a sign and at least `width` digits.
pub fn write_exponent(out: &mut Vec<u8>, letter: u8, exponent: i32, width: usize) {
    out.extend_from_slice(&[letter, if exponent < 0 { b'-' } else { b'+' }]);
    write_padded(out, exponent.unsigned_abs().into(), width);
}

/// C's `%.{precision}f`; `keep_point` is its `#` flag.
pub fn write_fixed(out: &mut Vec<u8>, value: f64, precision: usize, keep_point: bool) {
    if let Some(digits) = scaled(value, precision as i32) {
        write_padded(out, digits, precision + 1);
        if precision > 0 {
            out.insert(out.len() - precision, b'.');
        }
    } else {
        let _ = write!(out, "{value:.precision$}");
    }
    if precision == 0 && keep_point {
        out.push(b'.');
    }
}

/// C's `%.{precision}e`; `keep_point` is its `#` flag.
pub fn write_scientific(out: &mut Vec<u8>, value: f64, precision: usize, keep_point: bool) {
    let start = out.len();
    let exponent = write_digits(out, value, precision + 1);
    if precision > 0 || keep_point {
        out.insert(start + 1, b'.');
    }
    write_exponent(out, b'e', exponent, 2);
}

/// C's `%.{precision}g`; `keep_zeros` is its `#` flag.
///
/// glibc drops those zeros when rounding carries into the exponent form; this follows the standard.
pub fn write_general(out: &mut Vec<u8>, value: f64, precision: usize, keep_zeros: bool) {
    let start = out.len();
    let count = precision.max(1);
    let exponent = write_digits(out, value, count);
    let scientific = exponent < -4 || exponent >= count as i32;
    let point = start + 1 + if scientific { 0 } else { exponent.max(0) as usize };
    if !scientific && exponent < 0 {
        insert_run(out, start, b'0', exponent.unsigned_abs() as usize);
    }
    if !keep_zeros {
        let fraction = out[point..].iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1);
        out.truncate(point + fraction);
    }
    if keep_zeros || out.len() > point {
        out.insert(point, b'.');
    }
    if scientific {
        write_exponent(out, b'e', exponent, 2);
    }
}
