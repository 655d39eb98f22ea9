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
use crate::heap::{OutOfMemory, Str, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::{NativeResult, Vm, dump, operators, work};
use crate::lua::object::table::Table;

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
    let (string, metatable) = (new_library(vm, FUNCTIONS)?, new_library(vm, arithmetic::METAMETHODS)?);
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
pub fn slice(bytes: &[u8], first: i64, last: i64) -> &[u8] {
    let end = absolute(last, bytes.len()).min(bytes.len() as u64) as usize;
    bytes.get(start_offset(first, bytes.len())..end).unwrap_or_default()
}

fn byte(vm: &mut Vm) -> NativeResult {
    let (bytes, first) = (vm.check_bytes(0)?, vm.optional_int(1, 1)?);
    let bytes = slice(bytes, first, vm.optional_int(2, first)?);
    vm.check_room(bytes.len(), "string slice too long")?;
    bytes.iter().for_each(|&byte| vm.push(Value::int(byte.into())));
    Ok(Outcome::Return(bytes.len()))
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

#[inline]
fn transform(vm: &mut Vm, change: impl Fn(&mut [u8])) -> NativeResult {
    let (bytes, mut out) = (vm.check_bytes(0)?, Buffer::new(vm));
    out.append(bytes)?;
    change(&mut out.0);
    out.give(vm)
}

fn rep(vm: &mut Vm) -> NativeResult {
    let (text, count, separator) =
        (vm.check_bytes(0)?, vm.check_int(1)?, vm.optional_bytes(2)?.unwrap_or_default());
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
