//! What passing over strings and tables costs, in the units of [`Heap::spend`].

use crate::heap::{Heap, Str, Tag, Value};

/// Far more than an iteration's worth, since most functions read only a part of their string.
const BYTES_PER_UNIT: usize = 1024;
/// Passing over a slot or a frame takes about a nanosecond.
const SLOTS_PER_UNIT: usize = 64;

/// The units for reading this many bytes.
#[inline]
pub fn for_bytes(count: usize) -> u32 {
    (count / BYTES_PER_UNIT) as u32
}

/// The units for passing over this many slots, entries or frames.
#[inline]
pub fn for_slots(count: usize) -> u32 {
    (count / SLOTS_PER_UNIT) as u32
}

/// Counts the reading of a value, which takes time if it is a long string.
#[inline(always)]
pub fn spend_on_reading(heap: &Heap, value: Value) {
    if value.tag() == Tag::LONG_STRING {
        spend_on_long(heap, value);
    }
}

#[inline(never)]
fn spend_on_long(heap: &Heap, string: Value) {
    heap.spend(1 + for_bytes(string.cast::<Str>().bytes().len()));
}
