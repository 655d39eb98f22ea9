//! Comparing and copying a few bytes, for which a call to `memcmp` or `memcpy` costs more than the work.
//!
//! Two chunks that may overlap cover any length up to twice their size, so no loop is needed.

/// Anything longer is left to the system.
pub const FEW: usize = 16;

/// Two words that, with the length, tell up to [`FEW`] bytes from any others.
#[inline(always)]
pub fn ends_of(bytes: &[u8]) -> (u64, u64) {
    if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        return (u64::from_le_bytes(first), u64::from_le_bytes(last));
    }
    if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        return (u32::from_le_bytes(first).into(), u32::from_le_bytes(last).into());
    }
    match bytes.first().zip(bytes.last()) {
        Some((&first, &last)) => (u16::from_le_bytes([first, bytes[bytes.len() / 2]]).into(), last.into()),
        None => (0, 0),
    }
}

#[inline(always)]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && ends_of(a) == ends_of(b) && (a.len() <= FEW || same_middles(a, b))
}

#[inline(never)]
fn same_middles(a: &[u8], b: &[u8]) -> bool {
    match a.len() {
        length @ ..=32 => ends_of(&a[8..length - 8]) == ends_of(&b[8..length - 8]),
        _ => a == b,
    }
}

#[inline(always)]
fn copy_ends<const N: usize>(to: &mut [u8], from: &[u8]) {
    let last = from.len() - N;
    to[..N].copy_from_slice(&from[..N]);
    to[last..last + N].copy_from_slice(&from[last..]);
}

/// Copies to the start of `to`.
#[inline]
pub fn copy_bytes(to: &mut [u8], from: &[u8]) {
    let to = &mut to[..from.len()];
    if from.len() <= FEW { copy_few(to, from) } else { to.copy_from_slice(from) }
}

#[inline(always)]
fn copy_few(to: &mut [u8], from: &[u8]) {
    match from.len() {
        0 => {}
        length @ 1..4 => {
            copy_ends::<1>(to, from);
            to[length / 2] = from[length / 2];
        }
        4..8 => copy_ends::<4>(to, from),
        _ => copy_ends::<8>(to, from),
    }
}

#[inline]
pub fn append_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    let start = out.len();
    if bytes.len() > FEW || out.capacity() - start < FEW {
        return out.extend_from_slice(bytes);
    }
    out.extend_from_slice(&[0; FEW]);
    copy_few(&mut out[start..start + FEW], bytes);
    out.truncate(start + bytes.len());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_of_every_length_counts() {
        for length in 0..40 {
            let bytes: Vec<u8> = (1..=length).collect();
            let mut out = Vec::with_capacity(64);
            out.push(0);
            append_bytes(&mut out, &bytes);
            assert_eq!(out[1..], bytes);
            assert!(same_bytes(&out[1..], &bytes) && !same_bytes(&out, &bytes));
            for changed in 0..bytes.len() {
                let mut other = bytes.clone();
                other[changed] = 0;
                assert!(!same_bytes(&other, &bytes));
            }
        }
    }
}
