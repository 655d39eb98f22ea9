//! The `debug` functions on upvalues. Those of a native function can be read, but not written.

use super::zero_based;
use crate::heap::{Gc, Tag, Value, Variable};
use crate::lua::lang::error::Error;
use crate::lua::lang::{Function, NativeResult, Vm};
use crate::lua::library::arguments::Arguments;
use crate::lua::library::protect::visible;
use crate::lua::library::{Outcome, new_string};

#[derive(Clone, Copy)]
struct Upvalue {
    function: Function,
    index: usize,
}

impl Upvalue {
    /// From a function argument and the number after it.
    fn check(vm: &Vm, first: usize) -> Result<Option<Upvalue>, Error> {
        let index = zero_based(vm.check_int(first + 1)?);
        let function = vm.check_function(first)?;
        Ok((index < function.captures().len()).then_some(Upvalue { function, index }))
    }

    fn captured(self) -> Value {
        self.function.captures()[self.index].get()
    }

    fn name(&self) -> &[u8] {
        match self.function.target.body() {
            None => b"",
            Some(body) if body.prototype.is_stripped => b"(no name)",
            Some(body) => body.prototype.upvalues[self.index].name.as_bytes(),
        }
    }
}

/// Compiled code may have taken the cell's value for a constant.
pub fn write_cell(vm: &mut Vm, cell: Gc<Variable>, value: Value, writer: &str) {
    vm.break_assumption(vm.language.upvalues_intact, || writer.into());
    cell.value.set(value);
    vm.heap.barrier(cell, value);
}

pub fn getupvalue(vm: &mut Vm) -> NativeResult {
    let Some(upvalue) = Upvalue::check(vm, 0)? else { return Ok(Outcome::Return(0)) };
    let name = new_string(vm, upvalue.name())?;
    vm.give_all([name, visible(upvalue.captured())])
}

pub fn setupvalue(vm: &mut Vm) -> NativeResult {
    let value = vm.check_any(2)?;
    let upvalue = Upvalue::check(vm, 0)?;
    let Some((upvalue, cell)) = upvalue.and_then(|upvalue| Some((upvalue, upvalue.captured().get()?))) else {
        return Ok(Outcome::Return(0));
    };
    write_cell(vm, cell, value, "debug.setupvalue");
    vm.give_bytes(upvalue.name())
}

pub fn upvalueid(vm: &mut Vm) -> NativeResult {
    let Some(upvalue) = Upvalue::check(vm, 0)? else { return vm.give(Value::NIL) };
    let own_place = std::ptr::from_ref(&upvalue.function.captures()[upvalue.index]).addr();
    let address = upvalue.captured().get::<Variable>().map_or(own_place, Gc::address);
    vm.give(Value::plain(Tag::LIGHT, address as u64))
}

pub fn upvaluejoin(vm: &mut Vm) -> NativeResult {
    let check =
        |first| Upvalue::check(vm, first)?.ok_or_else(|| Error::argument(first + 1, "invalid upvalue index"));
    let (joined, source) = (check(0)?, check(2)?);
    if let Some((index, _)) =
        [(0, joined), (2, source)].into_iter().find(|(_, upvalue)| upvalue.captured().tag() != Tag::CELL)
    {
        return Err(Error::argument(index, "Lua function expected"));
    }
    vm.break_assumption(vm.language.upvalues_intact, || "debug.upvaluejoin".into());
    joined.function.captures()[joined.index].set(source.captured());
    vm.heap.touch(joined.function);
    Ok(Outcome::Return(0))
}
