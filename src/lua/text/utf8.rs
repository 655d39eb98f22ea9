//! UTF-8 in its original form, with sequences of up to six bytes, which `std` does not handle.

pub const MAX_CODE: u32 = 0x7fff_ffff;

/// `utf8.charpattern`.
pub const CHAR_PATTERN: &[u8] = b"[\0-\x7F\xC2-\xFD][\x80-\xBF]*";

#[inline]
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// Appends the encoding of `code`, which the caller has checked against [`MAX_CODE`].
pub fn encode(out: &mut Vec<u8>, code: u32) {
    let code = code & MAX_CODE;
    let length = encoded_length(code);
    if length == 1 {
        return out.push(code as u8);
    }
    out.push(!(0xff >> length) | (code >> (6 * (length - 1))) as u8);
    out.extend((0..length - 1).rev().map(|place| 0x80 | (code >> (6 * place)) as u8 & 0x3f));
}

/// The code at the start of `text` and its length in bytes.
///
/// Overlong forms are always invalid. `strict` also rejects surrogates and codes beyond Unicode.
#[inline]
pub fn decode(text: &[u8], strict: bool) -> Option<(u32, usize)> {
    let &first = text.first()?;
    let length = match first.leading_ones() as usize {
        0 => return Some((first.into(), 1)),
        length @ 2..=6 => length,
        _ => return None,
    };
    let code = text.get(1..length)?.iter().try_fold(u32::from(first & 0x7f >> length), |code, &byte| {
        is_continuation(byte).then_some(code << 6 | u32::from(byte & 0x3f))
    })?;
    let valid = encoded_length(code) == length && (!strict || char::from_u32(code).is_some());
    valid.then_some((code, length))
}

fn encoded_length(code: u32) -> usize {
    // A sequence of n bytes, for n above 1, holds 5n + 1 bits.
    if code < 0x80 { 1 } else { code.ilog2().div_ceil(5) as usize }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trips() {
        for (code, bytes) in [
            (0x7f, &b"\x7f"[..]),
            (0x80, b"\xc2\x80"),
            (0x7ff, b"\xdf\xbf"),
            (0x800, b"\xe0\xa0\x80"),
            (0x10000, b"\xf0\x90\x80\x80"),
            (0x200000, b"\xf8\x88\x80\x80\x80"),
            (MAX_CODE, b"\xfd\xbf\xbf\xbf\xbf\xbf"),
        ] {
            let mut out = Vec::new();
            encode(&mut out, code);
            assert_eq!(out, bytes);
            assert_eq!(decode(bytes, false), Some((code, bytes.len())));
        }
    }

    #[test]
    fn rejects_invalid_sequences() {
        for bytes in [&b""[..], b"\x80", b"\xc0\x80", b"\xe2\x82", b"\xc2a", b"\xfe\x80\x80\x80\x80\x80\x80"]
        {
            assert_eq!(decode(bytes, false), None);
        }
        assert_eq!(decode(b"\xed\xa0\x80", false), Some((0xd800, 3)));
        assert_eq!(decode(b"\xed\xa0\x80", true), None);
        assert_eq!(decode(b"\xf4\x90\x80\x80", true), None);
    }
}
