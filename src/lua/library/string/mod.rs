//! The `string` library, and the functions of it that need no file of their own.

mod arithmetic;
mod format;
mod gsub;
mod pack;
mod search;

pub use format::FORMAT;
pub use gsub::GSUB;
pub use pack::{PACK, UNPACK};
pub use search::{FIND, FIND_PLAIN, MATCH, PausedSearch, gmatch_step, inline_gmatch_step};

use super::arguments::{Arguments, Span, absolute, int_or, readable_bytes};
use super::buffer::Buffer;
use super::{Functions, Outcome, new_library, new_string};
use crate::attempt;
use crate::base::{AliasClass, Binary, Compare, Effects};
use crate::heap::{Gc, OutOfMemory, Str, Value};
use crate::lua::dialect::Change;
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::intrinsics::{
    COMMON, FILLS_SCRATCH, OTHER, Results, by_helper, directory_entry, give, give_int,
};
use crate::lua::lang::nodes::{Step, index, lua};
use crate::lua::lang::{
    Function, HelperContext, Lua, NativeResult, Node, Vm, dump, dump_cache, operators, work,
};
use crate::lua::object::table::Table;
use crate::vm::{Field, Helper, Machine, Miss};

/// `rep` builds this much at most, and the string is made of copies of that.
const REPEATED_BLOCK_BYTES: usize = 1 << 16;

const FUNCTIONS: &Functions = &[
    ("string.byte", byte),
    ("string.char", char),
    ("string.dump", dump),
    ("string.find", search::find),
    ("string.format", format::format),
    ("string.gmatch", search::gmatch),
    ("string.gsub", gsub::gsub),
    ("string.len", len),
    ("string.lower", |vm| transform(vm, <[u8]>::make_ascii_lowercase)),
    ("string.match", search::first_match),
    ("string.pack", pack::pack),
    ("string.packsize", pack::packsize),
    ("string.rep", rep),
    ("string.reverse", |vm| transform(vm, <[u8]>::reverse)),
    ("string.sub", sub),
    ("string.unpack", pack::unpack),
    ("string.upper", |vm| transform(vm, <[u8]>::make_ascii_uppercase)),
];

pub fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let string = new_library(vm, FUNCTIONS)?;
    let metatable = new_library(vm, arithmetic::METAMETHODS)?;
    metatable.set_named(vm, "__index", string)?;
    let any_string = vm.heap.intern(b"").into();
    operators::set_metatable(vm, any_string, Some(metatable));
    Ok(string)
}

/// The offset at which a position from a guest starts. It may lie beyond the end.
#[inline]
fn start_offset(position: i64, length: usize) -> usize {
    usize::try_from(absolute(position, length).saturating_sub(1)).unwrap_or(usize::MAX)
}

/// The bytes from one position to another, as far as they exist.
#[inline]
fn slice(bytes: &[u8], first: i64, last: i64) -> &[u8] {
    let end = absolute(last, bytes.len()).min(bytes.len() as u64) as usize;
    bytes.get(start_offset(first, bytes.len())..end).unwrap_or_default()
}

fn byte(vm: &mut Vm) -> NativeResult {
    let bytes = vm.check_bytes(0)?;
    let first = vm.optional_int(1, 1)?;
    let bytes = slice(bytes, first, vm.optional_int(2, first)?);
    vm.check_room(bytes.len(), "string slice too long")?;
    bytes.iter().for_each(|&byte| vm.push(Value::int(byte.into())));
    Ok(Outcome::Return(bytes.len()))
}

pub const BYTES: Helper<Lua, 4> =
    Helper::define("bytes", FILLS_SCRATCH, |cx, [string, first, last, wanted]| {
        Results::of(cx, wanted, |out| {
            let first = int_or(first, 1)?;
            let bytes = slice(string.get::<Str>()?.bytes(), first, int_or(last, first)?);
            out.put_each(bytes.len(), |_, offset| Value::int(bytes[offset].into()))
        })
    });

#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn inline_byte<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    [string, first, last]: [M::Value; 3],
    count: usize,
) -> Step<M> {
    let first = if count == 1 { m.value(Value::int(1)) } else { first };
    let last = if count == 3 { last } else { first };
    let byte = single_byte(m, string, first, last)?;
    give_int(m, node, byte)
}

/// Misses unless `first..=last` is exactly one byte of the string, counted from its start.
#[inline(always)]
fn single_byte<M: Machine<Lua>>(
    m: &mut M,
    string: M::Value,
    first: M::Value,
    last: M::Value,
) -> Result<M::Int, Miss> {
    let string = index::expect_string(m, string)?;
    let (first, last) = (m.expect_int(first)?, m.expect_int(last)?);
    m.require(Compare::Eq, first, last)?;
    let position = m.int_op_by(Binary::Add, first, -1);
    let length = m.load_int(string, index::STRING_LENGTH);
    m.require(Compare::Below, position, length)?;
    let byte = m.offset(string, position);
    Ok(m.load_int(byte, Field::<u8>::at(Str::BYTES_OFFSET, AliasClass::IMMUTABLE)))
}

fn of_codes(cx: &mut HelperContext, codes: Span) -> Result<Value, Error> {
    let mut out = Buffer::new(cx);
    out.reserve(codes.count)?;
    for index in 0..codes.count {
        work::proceed(cx, 1)?;
        let byte = u8::try_from(codes.int(cx, index)?);
        out.0.push(byte.map_err(|_| Error::argument(index, "value out of range"))?);
    }
    Ok(out.finish(cx)?)
}

fn char(vm: &mut Vm) -> NativeResult {
    let codes = Span::of_frame(vm);
    let string = of_codes(vm, codes)?;
    vm.give(string)
}

pub const CHAR: Helper<Lua, 2> =
    Helper::refusing("char", Effects::READS, |cx, span| of_codes(cx, Span::spilled(span)).ok());

#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn inline_char<M: Machine<Lua>>(m: &mut M, node: &Node, code: M::Value) -> Step<M> {
    let byte = m.expect_int(code)?;
    let limit = m.int(256);
    m.require(Compare::Below, byte, limit)?;
    give_character(m, node, byte)
}

#[inline(always)]
fn give_character<M: Machine<Lua>>(m: &mut M, node: &Node, byte: M::Int) -> Step<M> {
    let characters = m.object(lua(m).characters);
    let string = directory_entry(m, characters, byte);
    give(m, node, string)
}

fn dump(vm: &mut Vm) -> NativeResult {
    let is_lua_function =
        vm.argument(0).get().is_some_and(|function: Function| function.target.body().is_some());
    if !is_lua_function && vm.language.has(Change::NewWording) {
        return Err(Error::argument(0, "Lua function expected"));
    }
    let function = vm.check_function(0)?;
    let body = function.target.body().ok_or_else(|| Error::library("unable to dump given function"))?;
    let strip = vm.argument(1).is_truthy();
    let size = dump::size_of(body, strip);
    if size > vm.heap.limit().min(Str::MAX_LENGTH) {
        return Err(OutOfMemory.into());
    }
    vm.spend(work::for_slots(size));
    if !strip {
        return vm.give_bytes(&dump::write(body, false));
    }
    let stripped = dump_cache::write_stripped(vm, body);
    vm.give_bytes(&stripped)
}

fn len(vm: &mut Vm) -> NativeResult {
    let length = vm.check_bytes(0)?.len();
    vm.give(Value::int(length as i64))
}

#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn inline_len<M: Machine<Lua>>(m: &mut M, node: &Node, string: M::Value) -> Step<M> {
    let string = index::expect_string(m, string)?;
    let length = m.load_int(string, index::STRING_LENGTH);
    give_int(m, node, length)
}

fn changed(cx: &mut HelperContext, bytes: &[u8], change: fn(&mut [u8])) -> Result<Value, OutOfMemory> {
    let mut out = Buffer::new(cx);
    out.append(bytes)?;
    change(&mut out.0);
    out.finish(cx)
}

fn transform(vm: &mut Vm, change: fn(&mut [u8])) -> NativeResult {
    let bytes = vm.check_bytes(0)?;
    let string = changed(vm, bytes, change)?;
    vm.give(string)
}

pub const LOWER: Helper<Lua, 1> = Helper::refusing("lower", Effects::READS, |cx, [string]| {
    let bytes = readable_bytes(cx, string)?;
    changed(cx, bytes, <[u8]>::make_ascii_lowercase).ok()
});

pub const UPPER: Helper<Lua, 1> = Helper::refusing("upper", Effects::READS, |cx, [string]| {
    let bytes = readable_bytes(cx, string)?;
    changed(cx, bytes, <[u8]>::make_ascii_uppercase).ok()
});

fn repeated(cx: &mut HelperContext, text: &[u8], count: i64, separator: &[u8]) -> Result<Gc<Str>, Error> {
    let period = text.len() + separator.len();
    if count <= 0 || period == 0 {
        return Ok(cx.language().empty_string);
    }
    if count > (Str::MAX_LENGTH / period) as i64 {
        if cx.language().has(Change::WideSizes) && count.saturating_mul(period as i64) < i64::MAX {
            return Err(OutOfMemory.into());
        }
        return Err(Error::library("resulting string too large"));
    }
    let length = period * count as usize - separator.len();
    let mut block = Buffer::new(cx);
    block.append(text)?;
    block.append(separator)?;
    while block.0.len() < length.min(REPEATED_BLOCK_BYTES) {
        block.0.extend_from_within(..);
    }
    let string = match block.0.get(..length) {
        Some(whole) => cx.heap_mut().string(whole)?,
        None => {
            let mut parts = vec![&block.0[..]; length / block.0.len()];
            parts.push(&block.0[..length % block.0.len()]);
            cx.heap_mut().join(&parts)?
        }
    };
    block.release(cx);
    Ok(string)
}

fn rep(vm: &mut Vm) -> NativeResult {
    let text = vm.check_bytes(0)?;
    let count = vm.check_int(1)?;
    let separator = vm.optional_bytes(2)?.unwrap_or_default();
    let string = repeated(vm, text, count, separator)?;
    vm.give(string)
}

pub const REP: Helper<Lua, 2> = Helper::refusing("rep", Effects::READS, |cx, [text, count]| {
    let text = text.get::<Str>().filter(|_| !cx.must_stop())?;
    repeated(cx, text.bytes(), operators::as_exact_int(count)?, b"").ok().map(Value::from)
});

#[inline(always)]
fn part(cx: &mut HelperContext, string: Gc<Str>, first: i64, last: i64) -> Result<Value, OutOfMemory> {
    let part = slice(string.bytes(), first, last);
    if part.len() == string.bytes().len() { Ok(string.into()) } else { new_string(cx, part) }
}

fn sub(vm: &mut Vm) -> NativeResult {
    let string = vm.check_string(0)?;
    let (first, last) = (vm.check_int(1)?, vm.optional_int(2, -1)?);
    let part = part(vm, string, first, last)?;
    vm.give(part)
}

#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn inline_sub<M: Machine<Lua>>(m: &mut M, node: &Node, [string, first, last]: [M::Value; 3]) -> Step<M> {
    const SUB: Helper<Lua, 3> = Helper::refusing("sub", Effects::READS, |cx, [string, first, last]| {
        let string = string.get().filter(|_| !cx.must_stop())?;
        part(cx, string, operators::as_exact_int(first)?, int_or(last, -1)?).ok()
    });
    attempt!(m, node, COMMON, {
        let byte = single_byte(m, string, first, last)?;
        give_character(m, node, byte)
    });
    m.specialization(node, OTHER, |m| by_helper(m, node, &SUB, [string, first, last]))
}
