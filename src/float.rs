//! Correctly rounded floats from numerals, for options and for any language.

use smallvec::SmallVec;

/// No halfway point between two floats has more digits, so later ones can only break a tie.
const MAX_DIGITS: usize = 768;

/// Reads a decimal numeral such as `5.`, `.5` or `1e-3`, which has no sign and no space.
pub fn parse_decimal(text: &[u8]) -> Option<f64> {
    // The standard library is faster, but its tables would be 15 KB of the compressed Wasm engine.
    if cfg!(target_arch = "wasm32") { parse_without_tables(text) } else { parse_with_tables(text) }
}

fn parse_with_tables(text: &[u8]) -> Option<f64> {
    // The first byte rules out what only Rust accepts: "inf", "nan" and a sign.
    let [b'0'..=b'9' | b'.', ..] = text else { return None };
    str::from_utf8(text).ok()?.parse().ok()
}

fn parse_without_tables(text: &[u8]) -> Option<f64> {
    let (digits, mut exponent) = match text.iter().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) => (&text[..at], parse_exponent(&text[at + 1..])?),
        None => (text, 0),
    };
    if matches!(digits, [] | [b'.']) {
        return None;
    }
    let (mut number, mut count, mut in_fraction, mut is_inexact) = (Natural::default(), 0, false, false);
    for &byte in digits {
        match byte {
            b'.' if !in_fraction => {
                in_fraction = true;
                continue;
            }
            b'0' if count == 0 => {}
            b'0'..=b'9' if count < MAX_DIGITS => {
                number.multiply_add(10, (byte - b'0').into());
                count += 1;
            }
            b'0'..=b'9' => {
                is_inexact |= byte != b'0';
                exponent += 1;
            }
            _ => return None,
        }
        exponent -= i64::from(in_fraction);
    }
    Some(match exponent + count as i64 {
        _ if count == 0 => 0.0,
        ..-324 => 0.0,
        310.. => f64::INFINITY,
        _ => number.scale(exponent as i32, is_inexact),
    })
}

/// Reads an optional sign and decimal digits. A huge exponent becomes one that is merely too large.
pub fn parse_exponent(text: &[u8]) -> Option<i64> {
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
pub fn compose(significand: u64, exponent: i64) -> f64 {
    let Some(top_bit) = significand.checked_ilog2() else { return 0.0 };
    let leading = exponent + i64::from(top_bit);
    if leading > 1023 {
        return f64::INFINITY;
    }
    let denormal_bits = (-1022 - leading).clamp(0, 54) as u32;
    let (wide, dropped) = (u128::from(significand) << 53, top_bit + 1 + denormal_bits);
    let rounded = ((wide + (1 << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped) as u64;
    // The leading bit, and any carry out of the rounding, add into the exponent field.
    f64::from_bits((((leading + 1022).max(0) as u64) << 52) + rounded)
}

/// A whole number of any size, in base 2^32 with the lowest digit first and no leading zero.
#[derive(Default)]
struct Natural(SmallVec<[u32; 8]>);

impl Natural {
    fn multiply_add(&mut self, factor: u32, mut carry: u32) {
        for limb in self.0.as_mut_slice() {
            let sum = u64::from(*limb) * u64::from(factor) + u64::from(carry);
            (*limb, carry) = (sum as u32, (sum >> 32) as u32);
        }
        if carry != 0 {
            self.0.push(carry);
        }
    }

    /// Gives the remainder.
    fn divide(&mut self, divisor: u32) -> u64 {
        let mut remainder = 0;
        for limb in self.0.iter_mut().rev() {
            let part = remainder << 32 | u64::from(*limb);
            (*limb, remainder) = ((part / u64::from(divisor)) as u32, part % u64::from(divisor));
        }
        if self.0.last() == Some(&0) {
            self.0.pop();
        }
        remainder
    }

    /// The float nearest to `self * 10^exponent`, or to a little more if `is_inexact`. Not for zero.
    fn scale(mut self, exponent: i32, mut is_inexact: bool) -> f64 {
        /// 5^13 is the greatest power of five that fits a limb.
        const STEP: u32 = 13;
        // Ten is five times two, and the twos only move the binary point. Each division takes
        // under a limb, so this padding leaves three: more bits than rounding needs.
        let mut fives = exponent.unsigned_abs();
        let padding = 2 + if exponent < 0 { fives.div_ceil(STEP) as usize } else { 0 };
        (0..padding).for_each(|_| self.0.insert(0, 0));
        while fives > 0 {
            let step = fives.min(STEP);
            match exponent < 0 {
                true => is_inexact |= self.divide(5u32.pow(step)) != 0,
                false => self.multiply_add(5u32.pow(step), 0),
            }
            fives -= step;
        }
        let [ref rest @ .., low, middle, high] = self.0[..] else {
            unreachable!("the padding leaves three limbs")
        };
        let spare = high.leading_zeros();
        let tail = u64::from(low) << spare;
        is_inexact |= tail as u32 != 0 || rest.iter().any(|&limb| limb != 0);
        let head = (u64::from(high) << 32 | u64::from(middle)) << spare | tail >> 32;
        let limbs = (rest.len() + 1) as i64 - padding as i64;
        compose(head | u64::from(is_inexact), 32 * limbs - i64::from(spare) + i64::from(exponent))
    }
}

#[cfg(test)]
mod tests {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

    use super::*;

    fn check(text: &str) {
        let bits = |parse: fn(&[u8]) -> Option<f64>| parse(text.as_bytes()).map(f64::to_bits);
        assert_eq!(bits(parse_without_tables), bits(parse_with_tables), "{text}");
    }

    fn random_numbers() -> impl Iterator<Item = u64> {
        (0u64..).map(|index| BuildHasherDefault::<DefaultHasher>::new().hash_one(index))
    }

    #[test]
    fn both_parsers_take_the_same_texts() {
        const ALPHABET: &[u8] = b"019.eE+- x";
        for length in 0..=5 {
            for number in 0..ALPHABET.len().pow(length) {
                let letter = |place| ALPHABET[number / ALPHABET.len().pow(place) % ALPHABET.len()] as char;
                check(&(0..length).map(letter).collect::<String>());
            }
        }
        let zeros = "0".repeat(2000);
        for text in ["inf", "nan", "1e99999999999999999999999", "1e-99999999999999999999999", "0e999"] {
            check(text);
        }
        for text in ["1.7976931348623158e308", "1.7976931348623159e308", "2.47e-324", "2.48e-324"] {
            check(text);
        }
        check(&format!("1{zeros}e-2000"));
        check(&format!("0.{zeros}1e2001"));
    }

    #[test]
    fn both_parsers_round_alike() {
        for bits in random_numbers().take(200_000) {
            check(&format!("{}e{}", bits >> (bits % 64), (bits % 701) as i64 - 370));
        }
    }

    #[test]
    fn the_last_digit_breaks_a_tie() {
        let subnormals = random_numbers().take(200).map(|bits| bits >> (12 + bits % 52));
        for bits in random_numbers().take(1000).map(|bits| bits % f64::MAX.to_bits()).chain(subnormals) {
            // Exactly half of the sum of two neighbours, digit by digit.
            let [low, high] = [bits, bits + 1].map(|bits| format!("{:01400.1080}", f64::from_bits(bits)));
            let (mut halfway, mut carry) = (low.into_bytes(), 0);
            for (a, b) in halfway.iter_mut().zip(high.bytes()).rev().filter(|(_, b)| *b != b'.') {
                let five_times = 5 * (*a - b'0' + b - b'0') + carry;
                (*a, carry) = (b'0' + five_times % 10, five_times / 10);
            }
            let halfway = String::from_utf8(halfway).unwrap();
            check(&format!("{halfway}e-1"));
            check(&format!("{halfway}1e-1"));
        }
    }
}
