//! Comparing and copying a few bytes, for which a call to `memcmp` or `memcpy` costs more than the work.
//!
//! Two chunks that may overlap cover any length up to twice their size, so no loop is needed.

/// Anything longer is left to the system.
const FEW: usize = 16;

/// Compares words, since a build for size calls `memcmp` even for arrays of four bytes.
#[inline(always)]
fn same_ends<const N: usize, W: PartialEq>(a: &[u8], b: &[u8], word: impl Fn([u8; N]) -> W) -> bool {
    let first = |bytes: &[u8]| bytes.first_chunk().map(|&chunk| word(chunk));
    let last = |bytes: &[u8]| bytes.last_chunk().map(|&chunk| word(chunk));
    (first(a) == first(b)) & (last(a) == last(b))
}

#[inline]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    match a.len() {
        0 => true,
        length @ 1..4 => same_ends(a, b, u8::from_ne_bytes) & (a[length / 2] == b[length / 2]),
        4..8 => same_ends(a, b, u32::from_ne_bytes),
        8..=FEW => same_ends(a, b, u64::from_ne_bytes),
        17..=32 => same_ends(a, b, u128::from_ne_bytes),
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
    match from.len() {
        0 => {}
        length @ 1..4 => {
            copy_ends::<1>(to, from);
            to[length / 2] = from[length / 2];
        }
        4..8 => copy_ends::<4>(to, from),
        8..=FEW => copy_ends::<8>(to, from),
        _ => to.copy_from_slice(from),
    }
}

#[inline]
pub fn append_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    let start = out.len();
    if bytes.len() > FEW || out.capacity() - start < FEW {
        return out.extend_from_slice(bytes);
    }
    out.extend_from_slice(&[0; FEW]);
    copy_bytes(&mut out[start..], bytes);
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
