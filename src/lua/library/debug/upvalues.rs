//! The `debug` functions on upvalues. Those of a library function can be read, but not written.

use super::zero_based;
use crate::heap::{Gc, Tag, Value, Variable};
use crate::lua::lang::error::Error;
use crate::lua::lang::{Function, NativeResult, Vm};
use crate::lua::library::arguments::Arguments;
use crate::lua::library::protect::visible;
use crate::lua::library::{Outcome, foreign, new_string};

#[derive(Clone, Copy)]
pub struct Upvalue {
    function: Function,
    index: usize,
}

impl Upvalue {
    /// By the number that a guest knows it by.
    pub fn find(function: Function, number: i64) -> Option<Upvalue> {
        let index = zero_based(number);
        (index < foreign::upvalue_count(function)).then_some(Upvalue { function, index })
    }

    /// From a function argument and the number after it.
    fn check(vm: &Vm, first: usize) -> Result<Option<Upvalue>, Error> {
        let number = vm.check_int(first + 1)?;
        Ok(Upvalue::find(vm.check_function(first)?, number))
    }

    fn captured(self) -> Value {
        self.function.captures()[self.index].get()
    }

    pub fn name(&self) -> &[u8] {
        match self.function.target.body() {
            None => b"",
            Some(body) if body.prototype.is_stripped => b"(no name)",
            Some(body) => body.prototype.upvalues[self.index].name.as_bytes(),
        }
    }

    pub fn read(self) -> Value {
        visible(self.captured())
    }

    /// Says whether it could be written.
    pub fn write(self, vm: &mut Vm, value: Value) -> bool {
        match self.captured().get::<Variable>() {
            // This is how hosts give a chunk its environment, which must not slow all other code.
            Some(cell) if self.is_of_fresh_chunk() => store_in_cell(vm, cell, value),
            Some(cell) => write_cell(vm, cell, value, "debug.setupvalue"),
            None if foreign::is_foreign(&self.function.target) => {
                self.function.captures()[self.index].set(value);
                vm.heap.barrier(self.function, value);
            }
            None => return false,
        }
        true
    }

    /// Then no other function shares it, and no code has read it.
    fn is_of_fresh_chunk(self) -> bool {
        let target = self.function.target;
        target.body().is_some_and(|body| body.prototype.first_line == 0) && !target.has_been_called()
    }

    /// An address that only the upvalues which share its value have.
    pub fn identity(self) -> usize {
        let own_place = std::ptr::from_ref(&self.function.captures()[self.index]).addr();
        self.captured().get::<Variable>().map_or(own_place, Gc::address)
    }

    /// Whether it is a Lua function's.
    pub fn is_joinable(self) -> bool {
        self.captured().tag() == Tag::CELL
    }

    pub fn join(self, vm: &mut Vm, source: Upvalue) {
        vm.break_assumption(vm.language.upvalues_intact, || "debug.upvaluejoin".into());
        self.function.captures()[self.index].set(source.captured());
        vm.heap.touch(self.function);
    }
}

/// Compiled code may have taken the cell's value for a constant.
pub fn write_cell(vm: &mut Vm, cell: Gc<Variable>, value: Value, writer: &str) {
    vm.break_assumption(vm.language.upvalues_intact, || writer.into());
    store_in_cell(vm, cell, value);
}

fn store_in_cell(vm: &mut Vm, cell: Gc<Variable>, value: Value) {
    cell.value.set(value);
    vm.heap.barrier(cell, value);
}

pub fn getupvalue(vm: &mut Vm) -> NativeResult {
    let Some(upvalue) = Upvalue::check(vm, 0)? else { return Ok(Outcome::Return(0)) };
    let name = new_string(vm, upvalue.name())?;
    vm.give_all([name, upvalue.read()])
}

pub fn setupvalue(vm: &mut Vm) -> NativeResult {
    let value = vm.check_any(2)?;
    match Upvalue::check(vm, 0)?.filter(|upvalue| upvalue.write(vm, value)) {
        Some(upvalue) => vm.give_bytes(upvalue.name()),
        None => Ok(Outcome::Return(0)),
    }
}

pub fn upvalueid(vm: &mut Vm) -> NativeResult {
    let Some(upvalue) = Upvalue::check(vm, 0)? else { return vm.give(Value::NIL) };
    vm.give(Value::plain(Tag::LIGHT, upvalue.identity() as u64))
}

pub fn upvaluejoin(vm: &mut Vm) -> NativeResult {
    let check =
        |first| Upvalue::check(vm, first)?.ok_or_else(|| Error::argument(first + 1, "invalid upvalue index"));
    let (joined, source) = (check(0)?, check(2)?);
    if let Some((index, _)) =
        [(0, joined), (2, source)].into_iter().find(|(_, upvalue)| !upvalue.is_joinable())
    {
        return Err(Error::argument(index, "Lua function expected"));
    }
    joined.join(vm, source);
    Ok(Outcome::Return(0))
}
