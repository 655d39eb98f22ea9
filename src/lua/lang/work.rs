//! Counting the work that grows with an operation's operands, so that a time-out comes on time.
//!
//! An operation that reads its operands once [spends](spend_on), and a poll follows soon. One
//! that repeats such reading also [proceeds](proceed), and gives up once the run must stop.

use super::Vm;
use super::error::Error;
use crate::heap::{Str, Tag, Value};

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
pub fn spend_on(vm: &Vm, value: Value) {
    if value.tag() == Tag::LONG_STRING {
        spend_on_long(vm, value);
    }
}

#[inline(never)]
fn spend_on_long(vm: &Vm, string: Value) {
    vm.spend(1 + for_bytes(string.cast::<Str>().bytes().len()));
}

/// As [`spend_on`], for a helper, which must miss unless this is true. Code without loops or calls
/// passes no poll, but the node's slow path stops the run.
#[inline(always)]
pub fn may_read(vm: &mut Vm, value: Value) -> bool {
    spend_on(vm, value);
    value.tag() != Tag::LONG_STRING || !vm.must_stop()
}

/// Counts one of a library function's many steps, and fails if the run must stop.
#[inline]
pub fn proceed(vm: &mut Vm, units: u32) -> Result<(), Error> {
    vm.spend(units);
    if vm.must_stop() { Err(given_up()) } else { Ok(()) }
}

/// As [`proceed`], for a step that reads a value.
#[inline]
pub fn proceed_with(vm: &mut Vm, value: Value) -> Result<(), Error> {
    spend_on(vm, value);
    proceed(vm, 1)
}

/// No guest sees it, since its run stops as the function returns.
#[cold]
pub fn given_up() -> Error {
    Error::value(Value::NIL)
}
