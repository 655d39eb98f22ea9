//! `string.format`.

use crate::heap::{Str, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::state::Event;
use crate::lua::lang::{NativeResult, Vm, work};
use crate::lua::library::arguments::Arguments;
use crate::lua::library::buffer::{Buffer, MAX_NUMBER_BYTES};
use crate::lua::library::steps::call;
use crate::lua::library::text::{address_of, pop_text, to_text};
use crate::lua::text::format::{self as pieces, Directive, Kind};

pub fn format(vm: &mut Vm) -> NativeResult {
    let out = Buffer::new(vm);
    format_from(vm, out, 0, 1)
}

fn blame(error: pieces::Error, index: usize) -> Error {
    if error.blames_value() {
        Error::argument(index, error.message())
    } else {
        Error::library(error.message())
    }
}

/// Goes on at an offset in the format, with the argument at `index`.
fn format_from(vm: &mut Vm, mut out: Buffer, mut offset: usize, mut index: usize) -> NativeResult {
    let format = vm.check_bytes(0)?;
    loop {
        out.reserve(format.len() - offset + MAX_NUMBER_BYTES)?;
        let Some(at) = pieces::copy_literal(&mut out.0, format, offset) else { return out.give(vm) };
        let &value = vm.arguments().get(index).ok_or_else(|| Error::argument(index, "no value"))?;
        work::proceed_with(vm, value)?;
        let directive = Directive::parse(format, at).map_err(|error| blame(error, index))?;
        let written = match directive.kind {
            Kind::Int => directive.write_int(&mut out.0, vm.check_int(index)?),
            Kind::Float => directive.write_float(&mut out.0, vm.check_float(index)?),
            Kind::Pointer => directive.write_pointer(&mut out.0, address_of(value)),
            Kind::Quoted => Ok(write_quoted(vm, &mut out, index)?),
            Kind::String => {
                let method = vm.language.metamethod(value, Event::ToString);
                if !method.is_nil() {
                    // The buffer, the offset and the index wait on top of the arguments.
                    vm.push(Value::NIL);
                    out.park(vm, vm.count() - 1);
                    vm.push(Value::int(at as i64));
                    vm.push(Value::int(index as i64));
                    return Ok(call(vm, [method, value], 1, after_tostring));
                }
                let text = to_text(vm, value)?.bytes();
                out.reserve(text.len())?;
                directive.write_string(&mut out.0, text)
            }
        };
        written.map_err(|error| blame(error, index))?;
        (offset, index) = (directive.end, index + 1);
    }
}

fn after_tostring(vm: &mut Vm) -> NativeResult {
    let text = pop_text(vm)?.bytes();
    let index = vm.pop().bits() as usize;
    let at = vm.pop().bits() as usize;
    let mut out = Buffer::unpark(vm, vm.count() - 1);
    vm.pop();
    out.reserve(text.len())?;
    let directive = Directive::parse(vm.check_bytes(0)?, at).map_err(|error| blame(error, index))?;
    directive.write_string(&mut out.0, text).map_err(|error| blame(error, index))?;
    format_from(vm, out, directive.end, index + 1)
}

fn write_quoted(vm: &mut Vm, out: &mut Buffer, index: usize) -> Result<(), Error> {
    let value = vm.argument(index);
    if let Some(string) = value.get::<Str>() {
        let escaped =
            string.bytes().iter().filter(|byte| byte.is_ascii_control() || b"\"\\".contains(byte)).count();
        out.reserve(escaped.saturating_mul(3).saturating_add(string.bytes().len() + 2))?;
        pieces::write_quoted_string(&mut out.0, string.bytes());
    } else if let Some(int) = value.as_int() {
        pieces::write_quoted_int(&mut out.0, int);
    } else if let Some(float) = value.as_float() {
        pieces::write_quoted_float(&mut out.0, float);
    } else if matches!(value.tag(), Tag::NIL | Tag::FALSE | Tag::TRUE) {
        out.append(to_text(vm, value)?.bytes())?;
    } else {
        return Err(Error::argument(index, "value has no literal form"));
    }
    Ok(())
}
