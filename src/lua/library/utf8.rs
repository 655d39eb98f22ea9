//! The `utf8` library.

use super::arguments::{Arguments, absolute};
use super::buffer::Buffer;
use super::{Functions, Outcome, new_library};
use crate::heap::{OutOfMemory, Value};
use crate::lua::dialect::Change;
use crate::lua::lang::error::Error;
use crate::lua::lang::{NativeResult, Vm, work};
use crate::lua::object::table::Table;
use crate::lua::text::utf8::{CHAR_PATTERN, MAX_CODE, decode, encode, is_continuation};

const INVALID: &str = "invalid UTF-8 code";
const MAX_SEQUENCE_BYTES: usize = 6;

const FUNCTIONS: &Functions =
    &[("utf8.char", char), ("utf8.codepoint", codepoint), ("utf8.len", len), ("utf8.offset", offset)];

pub fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let utf8 = new_library(vm, FUNCTIONS)?;
    let pattern = vm.heap.intern(CHAR_PATTERN);
    let steps = [
        vm.new_native("utf8.codes.step", step::<true>, &[]),
        vm.new_native("utf8.codes.lax", step::<false>, &[]),
    ];
    let codes = vm.new_native("utf8.codes", codes, &steps.map(Value::from));
    utf8.set_named(vm, "codes", codes)?;
    utf8.set_named(vm, "charpattern", pattern)?;
    Ok(utf8)
}

fn continues_at(bytes: &[u8], at: usize) -> bool {
    bytes.get(at).is_some_and(|&byte| is_continuation(byte))
}

/// The offset of a position argument, which may be just past the end.
fn check_offset(vm: &Vm, index: usize, default: i64, length: usize, problem: &str) -> Result<usize, Error> {
    let offset = absolute(vm.optional_int(index, default)?, length).wrapping_sub(1);
    if offset <= length as u64 { Ok(offset as usize) } else { Err(Error::argument(index, problem)) }
}

/// The offset after the byte that the third argument names.
fn check_end(vm: &Vm, default: i64, length: usize, problem: &str) -> Result<usize, Error> {
    let end = absolute(vm.optional_int(2, default)?, length);
    if end <= length as u64 { Ok(end as usize) } else { Err(Error::argument(2, problem)) }
}

fn char(vm: &mut Vm) -> NativeResult {
    let mut out = Buffer::new(vm);
    out.reserve(vm.count() * MAX_SEQUENCE_BYTES)?;
    for index in 0..vm.count() {
        work::proceed(vm, 1)?;
        let code = u32::try_from(vm.check_int(index)?).ok().filter(|&code| code <= MAX_CODE);
        encode(&mut out.0, code.ok_or_else(|| Error::argument(index, "value out of range"))?);
    }
    out.give(vm)
}

fn codepoint(vm: &mut Vm) -> NativeResult {
    let bytes = vm.check_bytes(0)?;
    let is_strict = !vm.argument(3).is_truthy();
    let first = vm.top();
    let position = absolute(vm.optional_int(1, 1)?, bytes.len());
    vm.optional_int(2, 0)?;
    let start = position.checked_sub(1).ok_or_else(|| Error::argument(1, "out of bounds"))?;
    let end = check_end(vm, position as i64, bytes.len(), "out of bounds")?;
    let mut at = start.min(end as u64) as usize;
    vm.check_room(end - at, "string slice too long")?;
    while at < end {
        let (code, length) = decode(&bytes[at..], is_strict).ok_or_else(|| Error::library(INVALID))?;
        vm.push(Value::int(code.into()));
        at += length;
    }
    Ok(Outcome::Return(vm.top() - first))
}

fn len(vm: &mut Vm) -> NativeResult {
    let bytes = vm.check_bytes(0)?;
    let is_strict = !vm.argument(3).is_truthy();
    // Both are checked for their type before either is for its range.
    vm.optional_int(1, 1).and(vm.optional_int(2, -1))?;
    let mut at = check_offset(vm, 1, 1, bytes.len(), "initial position out of bounds")?;
    let end = check_end(vm, -1, bytes.len(), "final position out of bounds")?;
    let mut count = 0;
    while at < end {
        let Some((_, length)) = decode(&bytes[at..], is_strict) else {
            return vm.give_all([Value::NIL, Value::int(at as i64 + 1)]);
        };
        (at, count) = (at + length, count + 1);
    }
    vm.give(Value::int(count))
}

fn offset(vm: &mut Vm) -> NativeResult {
    let bytes = vm.check_bytes(0)?;
    let count = vm.check_int(1)?;
    let default = if count >= 0 { 1 } else { bytes.len() as i64 + 1 };
    let from = check_offset(vm, 2, default, bytes.len(), "position out of bounds")?;
    if count != 0 && continues_at(bytes, from) {
        return Err(Error::library("initial position is a continuation byte"));
    }
    let is_start = |&at: &usize| at == 0 || !continues_at(bytes, at);
    let skipped = usize::try_from(count.unsigned_abs().saturating_sub(1)).unwrap_or(usize::MAX);
    let found = match count {
        0 => (0..=from).rfind(is_start),
        1.. => (from..=bytes.len()).filter(is_start).nth(skipped),
        _ => (0..from).rev().filter(is_start).nth(skipped),
    };
    let Some(start) = found.filter(|_| vm.language.has(Change::CharacterEnds)) else {
        return vm.give(found.map_or(Value::NIL, |at| Value::int(at as i64 + 1)));
    };
    if continues_at(bytes, start) {
        return Err(Error::library("initial position is a continuation byte"));
    }
    let is_wide = bytes.get(start).is_some_and(|byte| !byte.is_ascii());
    let rest = (start + 1..).take_while(|&at| is_wide && continues_at(bytes, at)).count();
    vm.give_all([start, start + rest].map(|at| Value::int(at as i64 + 1)))
}

fn codes(vm: &mut Vm) -> NativeResult {
    if continues_at(vm.check_bytes(0)?, 0) {
        return Err(Error::argument(0, INVALID));
    }
    vm.give_all([vm.captured(vm.argument(1).is_truthy().into()), vm.argument(0), Value::int(0)])
}

fn step<const IS_STRICT: bool>(vm: &mut Vm) -> NativeResult {
    let bytes = vm.check_bytes(0)?;
    let previous = vm.argument(1).as_int().unwrap_or(0);
    let from = usize::try_from(previous).unwrap_or(usize::MAX);
    let Some(at) = (from..bytes.len()).find(|&at| !continues_at(bytes, at)) else {
        return Ok(Outcome::Return(0));
    };
    match decode(&bytes[at..], IS_STRICT) {
        Some((code, length)) if !continues_at(bytes, at + length) => {
            vm.give_all([Value::int(at as i64 + 1), Value::int(code.into())])
        }
        _ => Err(Error::library(INVALID)),
    }
}
