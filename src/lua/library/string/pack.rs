//! `string.pack`, `string.packsize` and `string.unpack`.

use super::start_offset;
use crate::heap::Value;
use crate::lua::lang::error::Error;
use crate::lua::lang::{NativeResult, Vm, work};
use crate::lua::library::arguments::Arguments;
use crate::lua::library::buffer::Buffer;
use crate::lua::library::{Outcome, new_string};
use crate::lua::text::pack::{self as items, Blame, Kind, Reader};

/// `index` is that of the value being packed, or of the data being unpacked.
fn blame(error: items::Error, index: usize) -> Error {
    match error.blame() {
        Some(Blame::Format) => Error::argument(0, error.message()),
        Some(Blame::Value) => Error::argument(index, error.message()),
        None => Error::library(error.message()),
    }
}

pub fn pack(vm: &mut Vm) -> NativeResult {
    let format = vm.check_bytes(0)?;
    let mut out = Buffer::new(vm);
    let mut index = 1;
    // Lua 5.4 calls the first missing value nil.
    vm.push(Value::NIL);
    for item in Reader::new(format) {
        work::proceed(vm, 1)?;
        let item = item.map_err(|error| blame(error, index))?;
        let size = item.fixed_size(out.0.len());
        out.reserve(size)?;
        vm.spend(work::for_bytes(size));
        match item.kind {
            Kind::Padding => {
                item.write_padding(&mut out.0);
                continue;
            }
            Kind::Int { .. } => {
                item.write_int(&mut out.0, vm.check_int(index)?).map_err(|error| blame(error, index))?
            }
            Kind::Float => item.write_float(&mut out.0, vm.check_float(index)?),
            Kind::String(framing) => {
                let text = vm.check_bytes(index)?;
                out.reserve(if framing == items::Framing::Fixed { size } else { size + text.len() + 1 })?;
                item.write_string(&mut out.0, text).map_err(|error| blame(error, index))?;
            }
        }
        index += 1;
    }
    out.give(vm)
}

pub fn packsize(vm: &mut Vm) -> NativeResult {
    let mut size = 0;
    for item in Reader::new(vm.check_bytes(0)?) {
        work::proceed(vm, 1)?;
        size = item.and_then(|item| item.add_size(size)).map_err(|error| blame(error, 0))?;
    }
    vm.give(Value::int(size as i64))
}

pub fn unpack(vm: &mut Vm) -> NativeResult {
    let format = vm.check_bytes(0)?;
    let data = vm.check_bytes(1)?;
    let first = vm.top();
    let mut offset = start_offset(vm.optional_int(2, 1)?, data.len());
    if offset > data.len() {
        return Err(Error::argument(2, "initial position out of string"));
    }
    for item in Reader::new(format) {
        work::proceed(vm, 1)?;
        let value =
            match item.and_then(|item| item.read(data, &mut offset)).map_err(|error| blame(error, 1))? {
                None => continue,
                Some(items::Value::Int(int)) => Value::int(int),
                Some(items::Value::Float(float)) => Value::float(float),
                Some(items::Value::String(bytes)) => new_string(vm, bytes)?,
            };
        vm.check_room(2, "too many results")?;
        vm.push(value);
    }
    vm.push(Value::int(offset as i64 + 1));
    Ok(Outcome::Return(vm.top() - first))
}
