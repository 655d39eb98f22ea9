//! `string.pack`, `string.packsize` and `string.unpack`.

use super::start_offset;
use crate::base::Effects;
use crate::heap::{Str, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::intrinsics::{FILLS_SCRATCH, Output, Results};
use crate::lua::lang::{HelperContext, Lua, NativeResult, Vm, work};
use crate::lua::library::arguments::{Arguments, Span, int_or};
use crate::lua::library::buffer::Buffer;
use crate::lua::library::{Outcome, new_string};
use crate::lua::text::pack::{self as items, Blame, Kind, Reader};
use crate::vm::Helper;

/// The intrinsic of `unpack` leaves longer formats to the function, which looks for room on the stack.
const MAX_INLINE_FORMAT: usize = 256;

/// `index` is that of the value being packed, or of the data being unpacked.
#[cold]
fn blame(error: items::Error, index: usize) -> Error {
    match error.blame() {
        Some(Blame::Format) => Error::argument(0, error.message()),
        Some(Blame::Value) => Error::argument(index, error.message()),
        None => Error::library(error.message()),
    }
}

pub fn pack(vm: &mut Vm) -> NativeResult {
    vm.check_string(0)?;
    // Lua 5.4 calls the first missing value nil.
    vm.push(Value::NIL);
    let arguments = Span::of_frame(vm);
    let string = packed(vm, arguments)?;
    vm.give(string)
}

pub const PACK: Helper<Lua, 2> =
    Helper::refusing("pack", Effects::READS, |cx, span| packed(cx, Span::spilled(span)).ok());

fn packed(cx: &mut HelperContext, arguments: Span) -> Result<Value, Error> {
    let format = arguments.string(cx, 0)?.bytes();
    let mut out = Buffer::new(cx);
    let mut index = 1;
    for item in Reader::new(format, cx.language().dialect) {
        work::proceed(cx, 1)?;
        let item = item.map_err(|error| blame(error, index))?;
        item.check_length(out.0.len()).map_err(|error| blame(error, index - 1))?;
        let size = item.fixed_size(out.0.len());
        out.reserve(size)?;
        cx.spend(work::for_bytes(size));
        match item.kind {
            Kind::Padding => {
                item.write_padding(&mut out.0);
                continue;
            }
            Kind::Int { .. } => {
                item.write_int(&mut out.0, arguments.int(cx, index)?).map_err(|error| blame(error, index))?
            }
            Kind::Float => item.write_float(&mut out.0, arguments.float(cx, index)?),
            Kind::String(framing) => {
                let text = arguments.string(cx, index)?.bytes();
                out.reserve(if framing == items::Framing::Fixed { size } else { size + text.len() + 1 })?;
                item.write_string(&mut out.0, text).map_err(|error| blame(error, index))?;
            }
        }
        index += 1;
    }
    Ok(out.finish(cx)?)
}

pub fn packsize(vm: &mut Vm) -> NativeResult {
    let (mut size, dialect) = (0, vm.language.dialect);
    for item in Reader::new(vm.check_bytes(0)?, dialect) {
        work::proceed(vm, 1)?;
        size = item.and_then(|item| item.add_size(size, dialect)).map_err(|error| blame(error, 0))?;
    }
    vm.give(Value::int(size as i64))
}

pub fn unpack(vm: &mut Vm) -> NativeResult {
    let format = vm.check_bytes(0)?;
    let data = vm.check_bytes(1)?;
    let position = vm.optional_int(2, 1)?;
    let first = vm.top();
    put_items(vm, format, data, position, |vm| vm.check_room(2, "too many results"))?;
    Ok(Outcome::Return(vm.top() - first))
}

pub const UNPACK: Helper<Lua, 4> =
    Helper::define("unpack", FILLS_SCRATCH, |cx, [format, data, position, wanted]| {
        Results::of(cx, wanted, |out| {
            let format = format.get::<Str>().filter(|format| format.bytes().len() <= MAX_INLINE_FORMAT)?;
            put_items(out, format.bytes(), data.get::<Str>()?.bytes(), int_or(position, 1)?, |_| Ok(())).ok()
        })
    });

/// Puts the items, and the position after them.
#[inline(always)]
fn put_items<O: Output>(
    out: &mut O,
    format: &[u8],
    data: &[u8],
    position: i64,
    make_room: impl Fn(&mut O) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut offset = start_offset(position, data.len());
    if offset > data.len() {
        return Err(Error::argument(2, "initial position out of string"));
    }
    for item in Reader::new(format, out.context().language().dialect) {
        work::proceed(out.context(), 1)?;
        let value = match item.and_then(|item| item.read(data, &mut offset)) {
            Ok(None) => continue,
            Ok(Some(items::Value::Int(int))) => Value::int(int),
            Ok(Some(items::Value::Float(float))) => Value::float(float),
            Ok(Some(items::Value::String(_))) if !out.wants_more() => Value::NIL,
            Ok(Some(items::Value::String(bytes))) => new_string(out.context(), bytes)?,
            Err(error) => return Err(blame(error, 1)),
        };
        make_room(out)?;
        out.put(value);
    }
    out.put(Value::int(offset as i64 + 1));
    Ok(())
}
