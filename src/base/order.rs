//! Sorting, for the engine's own short or rare lists.

use std::collections::BinaryHeap;

/// Sorts by a heap. Each instantiation of a slice's own sort would add a kilobyte to the Wasm engine.
pub(crate) fn sort<T: Ord>(items: &mut Vec<T>) {
    *items = BinaryHeap::from(std::mem::take(items)).into_sorted_vec();
}

/// Turns a float's bits into an integer that orders as [`f64::total_cmp`] does, and back.
#[inline]
pub(crate) fn flip_float_bits(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}
