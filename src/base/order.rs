//! Sorting, for the engine's own short or rare lists.

use std::collections::BinaryHeap;

/// Sorts by a heap. Each instantiation of a slice's own sort would add a kilobyte to the Wasm engine.
pub(crate) fn sort<T: Ord>(items: &mut Vec<T>) {
    *items = BinaryHeap::from(std::mem::take(items)).into_sorted_vec();
}
