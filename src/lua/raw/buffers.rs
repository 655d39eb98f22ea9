//! Numeric buffers, and the metamethods that do whatever nodes do not do themselves.

use super::{Context, Element};
use crate::heap::{Gc, OutOfMemory, Value};
use crate::lua::lang::error::{Error, type_name};
use crate::lua::lang::{NativeResult, Vm, operators};
use crate::lua::object::numbers::{Numbers, Stored};
use crate::lua::object::table::Table;
use crate::lua::object::userdata::Userdata;
use crate::vm::Outcome;

impl Context<'_> {
    /// Pushes a *numeric buffer*: a userdata with this many items, all zero. Lua indexes it from 1, as quickly as
    /// a table, and the host sees it as a slice through [`Context::to_buffer`]. `[-0, +1]`
    pub fn new_buffer<T: Element>(&mut self, length: usize) -> Result<(), OutOfMemory> {
        let bytes = length.checked_mul(size_of::<T>()).ok_or(OutOfMemory)?;
        self.0.within_limit(|vm| vm.heap.admit(bytes))?;
        let numbers = Numbers::<T>::zeros(length)?;
        let view = numbers.view();
        self.push_buffer(Userdata { outside_bytes: bytes, numbers: view, ..Userdata::new(numbers, 0) })
    }

    fn push_buffer(&mut self, buffer: Userdata) -> Result<(), OutOfMemory> {
        let metatable = match self.state().buffer_metatable {
            Some(metatable) => metatable,
            None => new_metatable(self.0)?,
        };
        self.state().buffer_metatable = Some(metatable);
        buffer.metatable.set(Some(metatable));
        let buffer = self.0.heap.allocate(buffer);
        self.push_new(buffer)
    }
}

fn new_metatable(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let metatable = Table::new(vm);
    let name = vm.heap.intern(b"buffer");
    let step = vm.new_native("buffer.step", step, &[]);
    let fields: [(_, Value); _] = [
        ("__name", name.into()),
        ("__metatable", Value::bool(false)),
        ("__index", vm.new_native("buffer.index", index, &[]).into()),
        ("__newindex", vm.new_native("buffer.assign", assign, &[]).into()),
        ("__len", vm.new_native("buffer.length", length, &[]).into()),
        ("__pairs", vm.new_native("buffer.pairs", pairs, &[step.into()]).into()),
    ];
    fields.into_iter().try_for_each(|(key, value)| metatable.set_named(vm, key, value))?;
    Ok(metatable)
}

/// Evaluates `$body` with the items of a buffer, whatever their type.
macro_rules! with_items {
    ($buffer:expr, |$items:ident| $body:expr) => {
        with_items!(@each $buffer, $items, $body, f64 f32 i32 u32 u8)
    };
    (@each $buffer:expr, $items:ident, $body:expr, $($type:ty)*) => {
        $(if let Some(Numbers($items)) = $buffer.payload.downcast_ref::<Numbers<$type>>() {
            $body
        } else)* {
            unreachable!("a buffer's payload is its numbers")
        }
    };
}

fn receiver(vm: &Vm) -> Result<Gc<Userdata>, Error> {
    let buffer = vm.argument(0).get::<Userdata>().filter(|userdata| userdata.numbers.format().is_some());
    buffer.ok_or_else(|| Error::argument(0, "buffer expected"))
}

/// The distance from the start of the item that a key names.
fn position_of(buffer: Gc<Userdata>, key: Value) -> Option<usize> {
    let index = operators::as_exact_int(key)?;
    (1..=i64::from(buffer.numbers.length)).contains(&index).then(|| index as usize - 1)
}

fn item(buffer: Gc<Userdata>, key: Value) -> Value {
    let Some(position) = position_of(buffer, key) else { return Value::NIL };
    with_items!(buffer, |items| items[position].get().to_value())
}

fn index(vm: &mut Vm) -> NativeResult {
    vm.give(item(receiver(vm)?, vm.argument(1)))
}

fn assign(vm: &mut Vm) -> NativeResult {
    let buffer = receiver(vm)?;
    let value = vm.argument(2);
    let Some(position) = position_of(buffer, vm.argument(1)) else {
        return Err(Error::library(format!("a buffer's index must be from 1 to {}", buffer.numbers.length)));
    };
    let Some(float) = operators::as_float(value) else {
        return Err(Error::library(
            [b"a buffer cannot hold a ", type_name(&vm.language, value), b" value"].concat(),
        ));
    };
    if buffer.numbers.format().is_some_and(|format| format.is_float()) {
        with_items!(buffer, |items| items[position].set(Stored::from_float(float)));
    } else {
        let int = operators::as_exact_int(value);
        let int = int.ok_or_else(|| Error::library("number has no integer representation"))?;
        with_items!(buffer, |items| items[position].set(Stored::from_int(int)));
    }
    Ok(Outcome::Return(0))
}

fn length(vm: &mut Vm) -> NativeResult {
    vm.give(Value::int(receiver(vm)?.numbers.length.into()))
}

fn pairs(vm: &mut Vm) -> NativeResult {
    let buffer = receiver(vm)?;
    vm.push(vm.running_function().captures()[0].get());
    vm.push(buffer);
    vm.push(Value::int(0));
    Ok(Outcome::Return(3))
}

fn step(vm: &mut Vm) -> NativeResult {
    let key = Value::int(vm.argument(1).as_int().unwrap_or(0).wrapping_add(1));
    let value = item(receiver(vm)?, key);
    vm.push(if value.is_nil() { value } else { key });
    vm.push(value);
    Ok(Outcome::Return(2))
}
