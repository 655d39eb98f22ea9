//! What the `table` library accepts as a list, and how it learns a list's length.

use crate::heap::Value;
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{self, as_exact_int, to_number};
use crate::lua::lang::state::Event;
use crate::lua::lang::{HelperContext, NativeResult, Vm};
use crate::lua::library::Native;
use crate::lua::library::arguments::Arguments;
use crate::lua::library::steps::settle;
use crate::lua::object::table::Table;

/// The metamethods without which something else than a table cannot serve as a list.
#[derive(Clone, Copy)]
pub struct Needs(&'static [Event]);

impl Needs {
    pub const READ: Needs = Needs(&[Event::Index]);
    pub const WRITE: Needs = Needs(&[Event::NewIndex]);
    pub const READ_AND_LENGTH: Needs = Needs(&[Event::Index, Event::Length]);
    pub const ALL: Needs = Needs(&[Event::Index, Event::NewIndex, Event::Length]);
}

#[inline]
pub fn check_list(vm: &Vm, index: usize, needs: Needs) -> Result<Value, Error> {
    let value = vm.argument(index);
    if Table::of(value).is_some()
        || needs.0.iter().all(|&event| !vm.language.metamethod(value, event).is_nil())
    {
        return Ok(value);
    }
    Err(vm.wrong_type(index, "table"))
}

/// The value, if it is a table that no metamethod can make differ from its raw self.
#[inline]
pub fn plain(cx: &HelperContext, value: Value) -> Option<Table> {
    let lacks_all = |metatable: Table| {
        Needs::ALL.0.iter().all(|&event| metatable.field(cx.language().key(event)).is_nil())
    };
    Table::of(value).filter(|table| table.metatable(&cx.language().tables).is_none_or(lacks_all))
}

/// Pushes the first argument's length, for `then` to take with [`pop_length`].
#[inline]
pub fn with_length(vm: &mut Vm, then: Native) -> NativeResult {
    wait!(settle(vm, operators::length(vm, vm.argument(0))?, then));
    then(vm)
}

#[inline]
pub fn pop_length(vm: &mut Vm) -> Result<i64, Error> {
    let length = vm.pop();
    to_number(vm, length)
        .and_then(as_exact_int)
        .ok_or_else(|| Error::library("object length is not an integer"))
}
