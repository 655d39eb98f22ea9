//! Counting the work that grows with an operation's operands, so that a time-out comes on time.
//!
//! An operation that reads its operands once [spends](spend_on), and a poll follows soon. One
//! that repeats such reading also [proceeds](proceed), and gives up once the run must stop.

use super::HelperContext;
use super::error::Error;
use crate::heap::{Tag, Value};
use crate::lua::object::table::Table;
use crate::lua::object::work::spend_on_reading;
pub use crate::lua::object::work::{for_bytes, for_slots};

/// Counts the reading of a value, which takes time if it is a long string.
#[inline(always)]
pub fn spend_on(cx: &HelperContext, value: Value) {
    spend_on_reading(cx.heap(), value);
}

/// As [`spend_on`], for a helper, which must miss unless this is true. Code without loops or calls
/// passes no poll, but the node's slow path stops the run.
#[inline(always)]
pub fn may_read(cx: &mut HelperContext, value: Value) -> bool {
    spend_on(cx, value);
    value.tag() != Tag::LONG_STRING || !cx.must_stop()
}

/// As [`may_read`], for a key. A table that holds that very string finds it without reading it.
#[inline(always)]
pub fn may_look_up(cx: &mut HelperContext, receiver: Value, key: Value) -> bool {
    key.tag() != Tag::LONG_STRING
        || Table::of(receiver).is_some_and(|table| table.has_identical_key(key))
        || may_read(cx, key)
}

/// Counts one of a library function's many steps, and fails if the run must stop.
#[inline]
pub fn proceed(cx: &mut HelperContext, units: u32) -> Result<(), Error> {
    cx.spend(units);
    if cx.must_stop() { Err(given_up()) } else { Ok(()) }
}

/// As [`proceed`], for a step that reads a value.
#[inline]
pub fn proceed_with(cx: &mut HelperContext, value: Value) -> Result<(), Error> {
    spend_on(cx, value);
    proceed(cx, 1)
}

/// No guest sees it, since its run stops as the function returns.
#[cold]
pub fn given_up() -> Error {
    Error::value(Value::NIL)
}
