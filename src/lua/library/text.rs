//! Any value as text: `tostring`, `print`, and the step that `string.format` shares with them.

use super::arguments::Arguments;
use super::steps::{Step, call};
use super::{Native, Outcome, io};
use crate::base::Effects;
use crate::heap::{Gc, OutOfMemory, Str, Tag, Value};
use crate::host::Stream;
use crate::lua::lang::error::Error;
use crate::lua::lang::state::{Event, Type};
use crate::lua::lang::{HelperContext, Lua, NativeResult, Vm, operators, work};
use crate::lua::object::userdata::Userdata;
use crate::lua::text::format::write_address;
use crate::vm::Helper;

/// What `%p` shows.
pub fn address_of(value: Value) -> Option<u64> {
    match value.get::<Userdata>().map(|userdata| userdata.block.get().address) {
        Some(block @ 1..) => Some(block as u64),
        _ => (value.tag().is_reference() || value.tag() == Tag::LIGHT).then_some(value.bits()),
    }
}

/// A value's text, whatever its `__tostring`.
pub fn to_text(cx: &mut HelperContext, value: Value) -> Result<Gc<Str>, OutOfMemory> {
    if let Some(int) = value.as_int() {
        return operators::string(cx, itoa::Buffer::new().format(int).as_bytes());
    }
    match Type::of(value.tag()) {
        Type::String => Ok(value.get().expect("the value is a string")),
        Type::Number => operators::join(cx, &[value]),
        Type::Nil => Ok(cx.heap_mut().intern(b"nil")),
        Type::Boolean => Ok(cx.heap_mut().intern(if value.is_truthy() { b"true" } else { b"false" })),
        kind => {
            let name = cx.language().metamethod(value, Event::Name).get::<Str>();
            let (heap, lua) = cx.parts_mut();
            lua.buffer.clear();
            write_address(&mut lua.buffer, address_of(value).unwrap_or_default());
            heap.join(&[name.map_or(kind.name().as_bytes(), Gc::bytes), b": ", &lua.buffer])
        }
    }
}

/// Pushes a value's text, which [`pop_text`] takes.
#[inline]
fn push_text(vm: &mut Vm, value: Value, then: Native) -> Step {
    let method = vm.language.metamethod(value, Event::ToString);
    if !method.is_nil() {
        return Ok(Some(call(vm, [method, value], 1, then)));
    }
    let text = to_text(vm, value)?;
    vm.push(text);
    Ok(None)
}

/// Takes the result of a `__tostring`.
#[inline]
pub fn pop_text(vm: &mut Vm) -> Result<Gc<Str>, Error> {
    match vm.pop() {
        value if operators::is_text(value) => Ok(to_text(vm, value)?),
        _ => Err(Error::library("'__tostring' must return a string")),
    }
}

pub fn tostring(vm: &mut Vm) -> NativeResult {
    wait!(push_text(vm, vm.check_any(0)?, |vm| pop_text(vm).and_then(|text| vm.give(text))));
    Ok(Outcome::Return(1))
}

pub const TO_STRING: Helper<Lua, 1> =
    Helper::refusing("tostring", Effects::READS, |cx: &mut HelperContext, [value]| {
        if !cx.language().metamethod(value, Event::ToString).is_nil() || cx.must_stop() {
            return None;
        }
        to_text(cx, value).ok().map(Value::from)
    });

pub fn print(vm: &mut Vm) -> NativeResult {
    print_from(vm, 0)
}

/// While a `__tostring` runs, its argument's index lies on top of the arguments.
fn print_from(vm: &mut Vm, first: usize) -> NativeResult {
    for index in first..vm.count() {
        vm.push(Value::int(index as i64));
        wait!(
            push_text(vm, vm.argument(index), |vm| print_top(vm).and_then(|index| print_from(vm, index + 1)))
        );
        print_top(vm)?;
    }
    io::end_printed_line(vm);
    Ok(Outcome::Return(0))
}

/// Gives the index of what it printed.
fn print_top(vm: &mut Vm) -> Result<usize, Error> {
    let text = pop_text(vm)?;
    let index = vm.pop().bits() as usize;
    work::proceed_with(vm, text.into())?;
    if index > 0 {
        io::write_standard(vm, Stream::STDOUT, b"\t");
    }
    io::write_standard(vm, Stream::STDOUT, text.bytes());
    Ok(index)
}
