//! The `string` library, and the functions of it that need no file of their own.

mod arithmetic;
mod format;
mod gsub;
mod pack;
mod search;

pub use search::PausedSearch;

use super::arguments::{Arguments, absolute};
use super::buffer::Buffer;
use super::{Functions, Outcome, new_library};
use crate::attempt;
use crate::base::{AliasClass, Binary, Compare, Effects};
use crate::heap::{OutOfMemory, Str, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::intrinsics::{COMMON, OTHER, by_helper, directory_entry, give, give_int};
use crate::lua::lang::nodes::{Step, index, lua};
use crate::lua::lang::{Lua, NativeResult, Node, Vm, dump, operators, work};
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

#[inline(always)]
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

fn char(vm: &mut Vm) -> NativeResult {
    let mut out = Buffer::new(vm);
    out.reserve(vm.count())?;
    for index in 0..vm.count() {
        work::proceed(vm, 1)?;
        out.0.push(
            u8::try_from(vm.check_int(index)?).map_err(|_| Error::argument(index, "value out of range"))?,
        );
    }
    out.give(vm)
}

#[inline(always)]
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
    let function = vm.check_function(0)?;
    let body = function.target.body().ok_or_else(|| Error::library("unable to dump given function"))?;
    let strip = vm.argument(1).is_truthy();
    let size = dump::size_of(body, strip);
    if size > vm.heap.limit().min(Str::MAX_LENGTH) {
        return Err(OutOfMemory.into());
    }
    vm.spend(work::for_slots(size));
    vm.give_bytes(&dump::write(body, strip))
}

fn len(vm: &mut Vm) -> NativeResult {
    let length = vm.check_bytes(0)?.len();
    vm.give(Value::int(length as i64))
}

#[inline(always)]
pub fn inline_len<M: Machine<Lua>>(m: &mut M, node: &Node, string: M::Value) -> Step<M> {
    let string = index::expect_string(m, string)?;
    let length = m.load_int(string, index::STRING_LENGTH);
    give_int(m, node, length)
}

#[inline]
fn transform(vm: &mut Vm, change: impl Fn(&mut [u8])) -> NativeResult {
    let bytes = vm.check_bytes(0)?;
    let mut out = Buffer::new(vm);
    out.append(bytes)?;
    change(&mut out.0);
    out.give(vm)
}

fn rep(vm: &mut Vm) -> NativeResult {
    let text = vm.check_bytes(0)?;
    let count = vm.check_int(1)?;
    let separator = vm.optional_bytes(2)?.unwrap_or_default();
    let period = text.len() + separator.len();
    if count <= 0 || period == 0 {
        return vm.give_bytes(b"");
    }
    if count > (Str::MAX_LENGTH / period) as i64 {
        return Err(Error::library("resulting string too large"));
    }
    let length = period * count as usize - separator.len();
    let mut block = Buffer::new(vm);
    block.append(text)?;
    block.append(separator)?;
    while block.0.len() < length.min(REPEATED_BLOCK_BYTES) {
        block.0.extend_from_within(..);
    }
    let string = match block.0.get(..length) {
        Some(whole) => vm.heap.string(whole)?,
        None => {
            let mut parts = vec![&block.0[..]; length / block.0.len()];
            parts.push(&block.0[..length % block.0.len()]);
            vm.heap.join(&parts)?
        }
    };
    block.release(vm);
    vm.give(string)
}

fn sub(vm: &mut Vm) -> NativeResult {
    let string = vm.check_string(0)?;
    let part = slice(string.bytes(), vm.check_int(1)?, vm.optional_int(2, -1)?);
    if part.len() == string.bytes().len() { vm.give(string) } else { vm.give_bytes(part) }
}

#[inline(always)]
pub fn inline_sub<M: Machine<Lua>>(m: &mut M, node: &Node, [string, first, last]: [M::Value; 3]) -> Step<M> {
    const SUB: Helper<Lua, 3> = Helper::define("sub", Effects::READS, |cx, [string, first, last]| {
        let last = if last.is_nil() { Value::int(-1) } else { last };
        let (Some(string), Some(first), Some(last)) = (string.get::<Str>(), first.as_int(), last.as_int())
        else {
            return Value::MISSING;
        };
        if cx.must_stop() {
            return Value::MISSING;
        }
        cx.heap_mut().string(slice(string.bytes(), first, last)).map_or(Value::MISSING, Value::from)
    });
    attempt!(m, node, COMMON, {
        let byte = single_byte(m, string, first, last)?;
        give_character(m, node, byte)
    });
    m.specialization(node, OTHER, |m| by_helper(m, node, &SUB, [string, first, last]))
}
