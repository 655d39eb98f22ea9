//! The pieces of `string.format`.
//!
//! The caller owns the loop and needs only an offset to resume it:
//!
//! 1. [`copy_literal`] writes the text up to the next directive.
//! 2. The caller checks that an argument is left, which Lua does before reading the directive.
//! 3. [`Directive::parse`] says which kind of value is wanted, and one of its writers appends it.

use super::{decimal, number};
use crate::base::bytes::append_bytes;

/// Lua's bound on the bytes between `%` and the conversion letter.
const MAX_MODIFIERS: usize = 20;

const LEFT: u8 = 1;
const PLUS: u8 = 2;
const SPACE: u8 = 4;
const ALTERNATE: u8 = 8;
const ZERO: u8 = 16;

/// Hexadecimal digits in the fraction of a float.
const FRACTION_NIBBLES: usize = 13;

/// The slices hold the offending directive, without its `%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error<'a> {
    TooLong,
    Conversion(&'a [u8]),
    Modifiers(&'a [u8]),
    QuotedWithModifiers,
    ContainsZeros,
}

impl Error<'_> {
    /// Whether Lua reports this as a bad argument, the one being formatted.
    pub fn blames_value(self) -> bool {
        self == Self::ContainsZeros
    }

    pub fn message(self) -> Vec<u8> {
        match self {
            Self::TooLong => b"invalid format (too long)".into(),
            Self::Conversion(text) => [b"invalid conversion '%", text, b"' to 'format'"].concat(),
            Self::Modifiers(text) => [b"invalid conversion specification: '%", text, b"'"].concat(),
            Self::QuotedWithModifiers => b"specifier '%q' cannot have modifiers".into(),
            Self::ContainsZeros => b"string contains zeros".into(),
        }
    }
}

/// What a directive wants, and so which writer to call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `c d i o u x X`: [`Directive::write_int`].
    Int,
    /// `a A e E f g G`: [`Directive::write_float`]. Lua 5.4 has no `%F`.
    Float,
    /// `s`: [`Directive::write_string`].
    String,
    /// `p`: [`Directive::write_pointer`].
    Pointer,
    /// `q`: [`write_quoted_string`], [`write_quoted_int`] or [`write_quoted_float`].
    Quoted,
}

/// Copies `format[from..]` up to the next directive, turning `%%` into `%`.
///
/// Returns the offset after that directive's `%`, or `None` at the end.
#[inline]
pub fn copy_literal(out: &mut Vec<u8>, format: &[u8], from: usize) -> Option<usize> {
    let mut rest = format.get(from..)?;
    loop {
        let Some(percent) = rest.iter().position(|&byte| byte == b'%') else {
            append_bytes(out, rest);
            return None;
        };
        append_bytes(out, &rest[..percent]);
        let after = &rest[percent + 1..];
        let [b'%', tail @ ..] = after else { return Some(format.len() - after.len()) };
        out.push(b'%');
        rest = tail;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Directive<'a> {
    pub kind: Kind,
    /// The offset in the format at which to go on.
    pub end: usize,
    text: &'a [u8],
    letter: u8,
    flags: u8,
    width: u8,
    precision: Option<u8>,
    valid: bool,
}

impl<'a> Directive<'a> {
    /// Reads the directive at an offset given by [`copy_literal`].
    ///
    /// For most conversions Lua examines the argument before the modifiers, so it is the writer that
    /// reports bad ones.
    #[inline(always)]
    pub fn parse(format: &'a [u8], at: usize) -> Result<Self, Error<'a>> {
        let rest = format.get(at..).unwrap_or_default();
        let is_modifier = |byte: u8| flag(byte) != 0 || byte.is_ascii_digit() || byte == b'.';
        let length = rest.iter().take(MAX_MODIFIERS + 1).take_while(|&&byte| is_modifier(byte)).count();
        if length > MAX_MODIFIERS {
            return Err(Error::TooLong);
        }
        let mut modifiers = &rest[..length];
        let Some(&letter @ 1..) = rest.get(length) else { return Err(Error::Conversion(modifiers)) };
        let text = &rest[..=length];
        let (kind, allowed) = match letter {
            b'd' | b'i' => (Kind::Int, LEFT | PLUS | SPACE | ZERO),
            b'u' => (Kind::Int, LEFT | ZERO),
            b'o' | b'x' | b'X' => (Kind::Int, LEFT | ALTERNATE | ZERO),
            b'c' => (Kind::Int, LEFT),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'g' | b'G' => (Kind::Float, u8::MAX),
            b's' => (Kind::String, LEFT),
            b'p' => (Kind::Pointer, LEFT),
            b'q' if length == 0 => (Kind::Quoted, 0),
            b'q' => return Err(Error::QuotedWithModifiers),
            _ => return Err(Error::Conversion(text)),
        };

        let mut flags = 0;
        while let [byte, tail @ ..] = modifiers
            && flag(*byte) != 0
        {
            flags |= flag(*byte);
            modifiers = tail;
        }
        let width = take_two_digits(&mut modifiers);
        let mut precision = None;
        if let [b'.', tail @ ..] = modifiers
            && !matches!(letter, b'c' | b'p')
        {
            modifiers = tail;
            precision = Some(take_two_digits(&mut modifiers));
        }
        let valid = modifiers.is_empty() && flags & !allowed == 0;

        let directive = Self { kind, end: at + text.len(), text, letter, flags, width, precision, valid };
        if matches!(letter, b'c' | b'a' | b'A') {
            directive.check()?;
        }
        Ok(directive)
    }

    pub fn write_int(&self, out: &mut Vec<u8>, value: i64) -> Result<(), Error<'a>> {
        if self.text == b"d" {
            number::write_int(out, value);
            return Ok(());
        }
        self.check()?;
        let start = out.len();
        let mut magnitude = value as u64;
        match self.letter {
            b'c' => return self.write_text(out, &[value as u8]),
            b'd' | b'i' => {
                self.write_sign(out, value < 0);
                magnitude = value.unsigned_abs();
            }
            b'x' | b'X' if self.has(ALTERNATE) && value != 0 => out.extend_from_slice(b"0x"),
            _ => {}
        }
        let digits = out.len();
        let count = self.precision.map_or(1, usize::from);
        match self.letter {
            b'x' | b'X' => write_bits(out, magnitude, 4, count),
            b'o' => {
                write_bits(out, magnitude, 3, count);
                if self.has(ALTERNATE) && out.get(digits) != Some(&b'0') {
                    out.insert(digits, b'0');
                }
            }
            _ if count == 0 && value == 0 => {}
            _ => decimal::write_padded(out, magnitude, count),
        }
        self.finish(out, start, self.precision.is_none().then_some(digits));
        Ok(())
    }

    pub fn write_float(&self, out: &mut Vec<u8>, value: f64) -> Result<(), Error<'a>> {
        self.check()?;
        let start = out.len();
        self.write_sign(out, value.is_sign_negative());
        if !value.is_finite() {
            out.extend_from_slice(if value.is_nan() { b"nan" } else { b"inf" });
            self.finish(out, start, None);
            return Ok(());
        }
        let mut digits = out.len();
        let magnitude = value.abs();
        let alternate = self.has(ALTERNATE);
        let precision = self.precision.map_or(6, usize::from);
        match self.letter {
            b'f' => decimal::write_fixed(out, magnitude, precision, alternate),
            b'e' | b'E' => decimal::write_scientific(out, magnitude, precision, alternate),
            b'g' | b'G' => decimal::write_general(out, magnitude, precision, alternate),
            _ => {
                write_hex_float(out, magnitude, self.precision.map(usize::from), alternate);
                digits += "0x".len();
            }
        }
        self.finish(out, start, Some(digits));
        Ok(())
    }

    pub fn write_string(&self, out: &mut Vec<u8>, value: &[u8]) -> Result<(), Error<'a>> {
        if self.text == b"s" {
            append_bytes(out, value);
            return Ok(());
        }
        if value.contains(&0) {
            return Err(Error::ContainsZeros);
        }
        let shown = self.precision.and_then(|precision| value.get(..precision.into()));
        self.write_text(out, shown.unwrap_or(value))
    }

    /// `None` stands for a value that has no address, such as a number.
    pub fn write_pointer(&self, out: &mut Vec<u8>, address: Option<u64>) -> Result<(), Error<'a>> {
        let Some(address) = address else { return self.write_text(out, b"(null)") };
        self.check()?;
        let start = out.len();
        write_address(out, address);
        self.finish(out, start, None);
        Ok(())
    }

    fn write_text(&self, out: &mut Vec<u8>, text: &[u8]) -> Result<(), Error<'a>> {
        self.check()?;
        let start = out.len();
        out.extend_from_slice(text);
        self.finish(out, start, None);
        Ok(())
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Error<'a>> {
        if self.valid { Ok(()) } else { Err(Error::Modifiers(self.text)) }
    }

    fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    fn write_sign(&self, out: &mut Vec<u8>, negative: bool) {
        if negative {
            out.push(b'-');
        } else if self.has(PLUS) {
            out.push(b'+');
        } else if self.has(SPACE) {
            out.push(b' ');
        }
    }

    /// Applies case and width to `out[start..]`. `digits` is where zeros would go, if the field takes them.
    fn finish(&self, out: &mut Vec<u8>, start: usize, digits: Option<usize>) {
        if self.letter.is_ascii_uppercase() {
            out[start..].make_ascii_uppercase();
        }
        let end = out.len();
        let missing = usize::from(self.width).saturating_sub(end - start);
        if missing > 0 {
            let (at, fill) = match digits {
                _ if self.has(LEFT) => (end, b' '),
                Some(digits) if self.has(ZERO) => (digits, b'0'),
                _ => (start, b' '),
            };
            decimal::insert_run(out, at, fill, missing);
        }
    }
}

/// Appends a plain `%p`, as `tostring` shows it.
pub fn write_address(out: &mut Vec<u8>, address: u64) {
    out.extend_from_slice(b"0x");
    write_bits(out, address, 4, 1);
}

/// Appends at most `4 * text.len() + 2` bytes.
pub fn write_quoted_string(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    for (at, &byte) in text.iter().enumerate() {
        if matches!(byte, b'"' | b'\\' | b'\n') {
            out.extend_from_slice(&[b'\\', byte]);
        } else if byte.is_ascii_control() {
            let before_digit = text.get(at + 1).is_some_and(u8::is_ascii_digit);
            out.push(b'\\');
            decimal::write_padded(out, byte.into(), if before_digit { 3 } else { 1 });
        } else {
            out.push(byte);
        }
    }
    out.push(b'"');
}

pub fn write_quoted_int(out: &mut Vec<u8>, value: i64) {
    match value {
        // In decimal this would read back as the negation of a float.
        i64::MIN => out.extend_from_slice(b"0x8000000000000000"),
        _ => number::write_int(out, value),
    }
}

pub fn write_quoted_float(out: &mut Vec<u8>, value: f64) {
    if value.is_nan() {
        return out.extend_from_slice(b"(0/0)");
    }
    if value.is_sign_negative() {
        out.push(b'-');
    }
    if value.is_infinite() {
        out.extend_from_slice(b"1e9999");
    } else {
        write_hex_float(out, value.abs(), None, false);
    }
}

fn flag(byte: u8) -> u8 {
    match byte {
        b'-' => LEFT,
        b'+' => PLUS,
        b' ' => SPACE,
        b'#' => ALTERNATE,
        b'0' => ZERO,
        _ => 0,
    }
}

fn take_two_digits(text: &mut &[u8]) -> u8 {
    let (value, rest) = match *text {
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..] => ((tens - b'0') * 10 + (ones - b'0'), rest),
        [ones @ b'0'..=b'9', rest @ ..] => (ones - b'0', rest),
        rest => (0, rest),
    };
    *text = rest;
    value
}

/// Appends `value` in base `2^bits`, with leading zeros up to `width` digits.
fn write_bits(out: &mut Vec<u8>, value: u64, bits: u32, width: usize) {
    let count = (u64::BITS - value.leading_zeros()).div_ceil(bits);
    out.resize(out.len() + width.saturating_sub(count as usize), b'0');
    let digit = |place| b"0123456789abcdef"[(value >> (place * bits) & ((1 << bits) - 1)) as usize];
    out.extend((0..count).rev().map(digit));
}

/// `%a` as glibc writes it: subnormals lead with 0, and rounding may carry the leading digit to 2.
fn write_hex_float(out: &mut Vec<u8>, value: f64, precision: Option<usize>, keep_point: bool) {
    let (significand, exponent) = decimal::decompose(value);
    let exact = FRACTION_NIBBLES.saturating_sub(significand.trailing_zeros() as usize / 4);
    let precision = precision.unwrap_or(exact);
    let kept = precision.min(FRACTION_NIBBLES);
    let rounded = decimal::shift_rounding(significand.into(), 4 * (FRACTION_NIBBLES - kept) as u32);
    out.extend_from_slice(b"0x");
    write_bits(out, rounded as u64, 4, kept + 1);
    if precision > 0 || keep_point {
        out.insert(out.len() - kept, b'.');
    }
    out.resize(out.len() + precision - kept, b'0');
    decimal::write_exponent(out, b'p', if value == 0.0 { 0 } else { exponent + 52 }, 1);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Formats one value, giving the text or the error message.
    fn run<'a>(
        format: &'a str,
        write: impl Fn(Directive<'a>, &mut Vec<u8>) -> Result<(), Error<'a>>,
    ) -> String {
        let format = format.as_bytes();
        let mut out = Vec::new();
        let mut from = 0;
        while let Some(at) = copy_literal(&mut out, format, from) {
            match Directive::parse(format, at).and_then(|found| write(found, &mut out).map(|()| found.end)) {
                Ok(end) => from = end,
                Err(error) => return String::from_utf8(error.message()).unwrap(),
            }
        }
        String::from_utf8(out).unwrap()
    }

    fn int(format: &str, value: i64) -> String {
        run(format, |directive, out| directive.write_int(out, value))
    }

    fn float(format: &str, value: f64) -> String {
        run(format, |directive, out| directive.write_float(out, value))
    }

    #[test]
    fn integers() {
        assert_eq!(int("%d%% %+05i|%-4d|%06.3d|%3c", 65), "65% +0065|65  |   065|  A");
        assert_eq!(int("%#06x %#X %#o", 255), "0x00ff 0XFF 0377");
        assert_eq!(int("[%.0d] %#x %#.0o", 0), "[] 0 0");
        assert_eq!(int("%u %x %04d", -1), "18446744073709551615 ffffffffffffffff -001");
    }

    #[test]
    fn floats() {
        assert_eq!(float("%f %.0f %#.0f %08.2f %.0e", 2.5), "2.500000 2 2. 00002.50 2e+00");
        assert_eq!(float("%g %#g %.2G %E", 1200.0), "1200 1200.00 1.2E+03 1.200000E+03");
        assert_eq!(float("%.20f %.17g", 0.1), "0.10000000000000000555 0.10000000000000001");
        assert_eq!(float("%a %.0a %011.2A", -1.5), "-0x1.8p+0 -0x2p+0 -0X01.80P+0");
        assert_eq!(float("%a", 5e-324), "0x0.0000000000001p-1022");
        assert_eq!(float("%05f %+G", f64::INFINITY), "  inf +INF");
    }

    #[test]
    fn strings_and_pointers() {
        assert_eq!(run("%s|%5s|%-3.1s|", |d, out| d.write_string(out, b"abc")), "abc|  abc|a  |");
        assert_eq!(run("%5s", |d, out| d.write_string(out, b"\0")), "string contains zeros");
        assert_eq!(run("%6p", |d, out| d.write_pointer(out, Some(0xab))), "  0xab");
        assert_eq!(run("%p", |d, out| d.write_pointer(out, None)), "(null)");
    }

    #[test]
    fn quoted() {
        let mut out = Vec::new();
        write_quoted_string(&mut out, b"\"\n\r1\0");
        write_quoted_float(&mut out, -2.0);
        write_quoted_int(&mut out, i64::MIN);
        assert_eq!(out, b"\"\\\"\\\n\\0131\\0\"-0x1p+10x8000000000000000");
    }

    #[test]
    fn errors() {
        assert_eq!(int("%", 1), "invalid conversion '%' to 'format'");
        assert_eq!(int("%5F", 1), "invalid conversion '%5F' to 'format'");
        assert_eq!(int("%#d", 1), "invalid conversion specification: '%#d'");
        assert_eq!(int("%100d", 1), "invalid conversion specification: '%100d'");
        assert_eq!(int("%1q", 1), "specifier '%q' cannot have modifiers");
        assert_eq!(int("%000000000000000000000d", 1), "invalid format (too long)");
    }
}
