//! What the `table` library accepts as a list, and how it learns a list's length.

use std::ops::RangeInclusive;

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

#[inline(always)]
pub fn lacks(cx: &HelperContext, table: Table, event: Event) -> bool {
    cx.language().table_metamethod(table, event).is_nil()
}

/// The value, if it is a table without a metamethod for the event.
#[inline(always)]
pub fn table_without(cx: &HelperContext, value: Value, event: Event) -> Option<Table> {
    Table::of(value).filter(|&table| lacks(cx, table, event))
}

/// Whether reading or writing these items calls no metamethod. Only a nil would, so a class's methods
/// do not matter to a list without holes.
#[inline(always)]
pub fn is_raw(cx: &HelperContext, table: Table, indices: RangeInclusive<i64>) -> bool {
    table.metatable(&cx.language().tables).is_none() || is_raw_despite_metatable(cx, table, indices)
}

#[inline(never)]
fn is_raw_despite_metatable(cx: &HelperContext, table: Table, mut indices: RangeInclusive<i64>) -> bool {
    if lacks(cx, table, Event::Index) && lacks(cx, table, Event::NewIndex) {
        return true;
    }
    let positions = usize::try_from(*indices.start()).ok().zip(usize::try_from(*indices.end()).ok());
    match positions.and_then(|(first, last)| table.items().get(first.checked_sub(1)?..last)) {
        Some(items) => items.iter().all(|item| !item.get().is_nil()),
        None => indices.all(|index| !table.item(index).is_nil()),
    }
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
