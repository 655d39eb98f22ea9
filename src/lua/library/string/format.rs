//! `string.format`.

use crate::base::Effects;
use crate::heap::{Str, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::state::Event;
use crate::lua::lang::{HelperContext, Lua, NativeResult, Vm, work};
use crate::lua::library::arguments::{Arguments, Span, readable_bytes};
use crate::lua::library::buffer::{Buffer, MAX_NUMBER_BYTES};
use crate::lua::library::steps::call;
use crate::lua::library::text::{address_of, pop_text, to_text};
use crate::lua::text::format::{self as pieces, Directive, Kind};
use crate::vm::Helper;

/// An offset in the format, and the index of the next argument.
#[derive(Clone, Copy)]
struct Place {
    offset: usize,
    index: usize,
}

const START: Place = Place { offset: 0, index: 1 };

pub fn format(vm: &mut Vm) -> NativeResult {
    let out = Buffer::new(vm);
    format_from(vm, out, START, None)
}

pub const FORMAT: Helper<Lua, 2> = Helper::refusing("format", Effects::READS, |cx, span| {
    let arguments = Span::spilled(span);
    let format = readable_bytes(cx, arguments.get(cx, 0)?)?;
    let mut out = Buffer::new(cx);
    match write(cx, &mut out, format, arguments, START, None) {
        Ok(None) => out.finish(cx).ok(),
        _ => None,
    }
});

#[cold]
fn blame(error: pieces::Error, index: usize) -> Error {
    if error.blames_value() {
        Error::argument(index, error.message())
    } else {
        Error::library(error.message())
    }
}

fn format_from(vm: &mut Vm, mut out: Buffer, place: Place, answer: Option<&[u8]>) -> NativeResult {
    let format = vm.check_bytes(0)?;
    let arguments = Span::of_frame(vm);
    let Some(Place { offset, index }) = write(vm, &mut out, format, arguments, place, answer)? else {
        return out.give(vm);
    };
    // The buffer, the offset and the index wait on top of the arguments.
    vm.push(Value::NIL);
    out.park(vm, vm.count() - 1);
    vm.push(Value::int(offset as i64));
    vm.push(Value::int(index as i64));
    let value = vm.argument(index);
    let method = vm.language.metamethod(value, Event::ToString);
    Ok(call(vm, [method, value], 1, after_tostring))
}

/// Goes on to the end, or to a directive whose value has a `__tostring`. `answer` is what that has given.
fn write(
    cx: &mut HelperContext,
    out: &mut Buffer,
    format: &[u8],
    arguments: Span,
    Place { mut offset, mut index }: Place,
    mut answer: Option<&[u8]>,
) -> Result<Option<Place>, Error> {
    loop {
        out.reserve(format.len() - offset + MAX_NUMBER_BYTES)?;
        let Some(at) = pieces::copy_literal(&mut out.0, format, offset) else { return Ok(None) };
        let value = arguments.get(cx, index).ok_or_else(|| Error::argument(index, "no value"))?;
        work::proceed_with(cx, value)?;
        let directive = Directive::parse(format, at).map_err(|error| blame(error, index))?;
        let written = match directive.kind {
            Kind::Int => directive.write_int(&mut out.0, arguments.int(cx, index)?),
            Kind::Float => directive.write_float(&mut out.0, arguments.float(cx, index)?),
            Kind::Pointer => directive.write_pointer(&mut out.0, address_of(value)),
            Kind::Quoted => Ok(write_quoted(cx, out, value, index)?),
            Kind::String => {
                let text = match answer.take() {
                    Some(text) => text,
                    None if cx.language().metamethod(value, Event::ToString).is_nil() => {
                        to_text(cx, value)?.bytes()
                    }
                    None => return Ok(Some(Place { offset: at - "%".len(), index })),
                };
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
    let offset = vm.pop().bits() as usize;
    let out = Buffer::unpark(vm, vm.count() - 1);
    vm.pop();
    format_from(vm, out, Place { offset, index }, Some(text))
}

fn write_quoted(cx: &mut HelperContext, out: &mut Buffer, value: Value, index: usize) -> Result<(), Error> {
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
        out.append(to_text(cx, value)?.bytes())?;
    } else {
        return Err(Error::argument(index, "value has no literal form"));
    }
    Ok(())
}
