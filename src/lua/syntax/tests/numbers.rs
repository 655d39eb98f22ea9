//! The corners of Lua's arithmetic.

use crate::lua::syntax::arithmetic::*;

#[test]
fn integer_division_rounds_down_and_wraps() {
    let cases = [(7, 2, 3, 1), (-7, 2, -4, 1), (7, -2, -4, -1), (-7, -2, 3, -1), (i64::MIN, -1, i64::MIN, 0)];
    for (dividend, divisor, quotient, remainder) in cases {
        assert_eq!((int_floor_div(dividend, divisor), int_mod(dividend, divisor)), (quotient, remainder));
    }
}

#[test]
fn float_remainder_follows_the_divisor() {
    assert_eq!(float_mod(-5.5, 2.0), 0.5);
    assert_eq!(float_mod(5.5, -2.0), -0.5);
    assert_eq!(float_mod(-5.5, -2.0), -1.5);
    assert_eq!(float_mod(-1.0, f64::INFINITY), f64::INFINITY);
    assert!(float_mod(1.0, 0.0).is_nan());
    assert_eq!(float_floor_div(-5.5, 2.0), -3.0);
}

#[test]
fn float_remainder_is_exact() {
    let edges = [0.0, -0.0, 1.0, -3.0, 0.1, 16.0, 5e-324, 1e-300, 3e-293, 1e300, f64::MAX, f64::INFINITY];
    let spread = (1..400u64).map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let spread = spread.flat_map(|bits| [f64::from_bits(bits), (bits as i64 >> (bits % 64)) as f64 / 8.0]);
    let floats: Vec<f64> = edges.into_iter().chain(spread).collect();
    for &dividend in &floats {
        for &divisor in &floats {
            let (found, expected) = (float_remainder(dividend, divisor), dividend % divisor);
            let are_nan = found.is_nan() && expected.is_nan();
            assert!(found.to_bits() == expected.to_bits() || are_nan, "{dividend} % {divisor}");
        }
    }
}

#[test]
fn shifts_are_logical_and_take_any_count() {
    assert_eq!(shift_right(-1, 1), i64::MAX);
    assert_eq!(shift_left(-1, -63), 1);
    assert_eq!(shift_right(1, -63), i64::MIN);
    for count in [64, -64, i64::MIN, i64::MAX] {
        assert_eq!((shift_left(-1, count), shift_right(-1, count)), (0, 0));
    }
}

#[test]
fn floats_convert_only_exactly() {
    assert_eq!(float_to_int(-0.0), Some(0));
    assert_eq!(float_to_int(i64::MIN as f64), Some(i64::MIN));
    for value in [0.5, -(i64::MIN as f64), f64::NAN, f64::NEG_INFINITY] {
        assert_eq!(float_to_int(value), None);
    }
}
