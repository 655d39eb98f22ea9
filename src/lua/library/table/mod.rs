//! The `table` library. Its functions respect metamethods, and go straight to the array
//! where none could be called.

mod access;
mod shift;
mod sort;

pub use shift::{INSERT, POP, REMOVE, inline_insert};

use access::{Needs, check_list, is_raw, pop_length, table_without, with_length};

use super::arguments::{Arguments, VALUES_PER_UNIT, int_or};
use super::buffer::Buffer;
use super::steps::get;
use super::{Functions, Outcome, add_functions, new_library};
use crate::base::Effects;
use crate::heap::{OutOfMemory, Str, Value};
use crate::lua::dialect::Change;
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::intrinsics::{FILLS_SCRATCH, Output, Results};
use crate::lua::lang::state::{Event, Type};
use crate::lua::lang::{HelperContext, Lua, NativeResult, Vm, work};
use crate::lua::object::table::Table;
use crate::vm::Helper;

const FUNCTIONS: &Functions = &[
    ("table.concat", concat),
    ("table.insert", shift::insert),
    ("table.move", shift::move_items),
    ("table.pack", pack),
    ("table.remove", shift::remove),
    ("table.sort", sort::sort),
    ("table.unpack", unpack),
];

pub fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let table = new_library(vm, FUNCTIONS)?;
    if vm.language.has(Change::TableCreate) {
        add_functions(vm, table, &[("table.create", create)])?;
    }
    Ok(table)
}

fn create(vm: &mut Vm) -> NativeResult {
    const MAX_ENTRIES: i64 = 1 << 30;
    let (items, others) = (vm.check_int(0)?, vm.optional_int(1, 0)?);
    if let Some(index) = [items, others].iter().position(|size| !(0..=i32::MAX.into()).contains(size)) {
        return Err(Error::argument(index, "out of range"));
    }
    if others > MAX_ENTRIES {
        return Err(Error::runtime("table overflow"));
    }
    let table = Table::new(vm);
    table.grow_array(&mut vm.heap, items as usize)?;
    table.reserve_entries(&mut vm.heap, others as usize)?;
    vm.give(table)
}

fn pack(vm: &mut Vm) -> NativeResult {
    let values = smallvec::SmallVec::<[Value; 8]>::from_slice(vm.arguments());
    let table = Table::list(vm, &values)?;
    table.set_named(vm, "n", Value::int(values.len() as i64))?;
    vm.give(table)
}

fn unpack(vm: &mut Vm) -> NativeResult {
    const FIRST: usize = 1;
    const LAST: usize = 2;
    const SLOTS: usize = 3;

    fn start(vm: &mut Vm, last: i64) -> NativeResult {
        let first = vm.optional_int(FIRST, 1)?;
        if first > last {
            return Ok(Outcome::Return(0));
        }
        let count = usize::try_from(last.abs_diff(first)).unwrap_or(usize::MAX).saturating_add(1);
        if !vm.reserve(count) {
            return Err(Error::library("too many results to unpack"));
        }
        vm.spend((count / VALUES_PER_UNIT) as u32);
        if let Some(table) = Table::of(vm.argument(0)).filter(|&table| is_raw(vm, table, first..=last)) {
            (first..=last).for_each(|index| vm.push(table.item(index)));
            return Ok(Outcome::Return(count));
        }
        vm.resize_frame(SLOTS);
        vm.keep(FIRST, Value::int(first));
        vm.keep(LAST, Value::int(last));
        fetch(vm)
    }

    fn fetch(vm: &mut Vm) -> NativeResult {
        let (first, last) = (vm.kept_int(FIRST), vm.kept_int(LAST));
        for fetched in (vm.count() - SLOTS) as i64..=last - first {
            wait!(get(vm, vm.argument(0), Value::int(first + fetched), fetch));
        }
        Ok(Outcome::Return(vm.count() - SLOTS))
    }

    vm.optional_int(FIRST, 1)?;
    if !vm.argument(LAST).is_nil() {
        return start(vm, vm.check_int(LAST)?);
    }
    with_length(vm, |vm| pop_length(vm).and_then(|length| start(vm, length)))
}

pub const UNPACK: Helper<Lua, 4> =
    Helper::define("unpack items", FILLS_SCRATCH, |cx, [list, first, last, wanted]| {
        Results::of(cx, wanted, |out| {
            let table = table_without(out.context(), list, Event::Length)?;
            let first = int_or(first, 1)?;
            let last = if last.is_nil() { table.length() } else { last.as_int()? };
            let count =
                if first > last { 0 } else { usize::try_from(last.abs_diff(first)).ok()?.checked_add(1)? };
            if !is_raw(out.context(), table, first..=last) {
                return None;
            }
            out.put_each(count, |_, offset| table.item(first + offset as i64))
        })
    });

/// Appends the items from `first` to `last` that the table itself has, with the separator between them. Stops at
/// one that is no text, and gives its index.
fn append_items(
    cx: &mut HelperContext,
    out: &mut Buffer,
    table: Table,
    separator: &[u8],
    first: i64,
    last: i64,
) -> Result<Option<i64>, Error> {
    /// Counting each item's work at once would cost as much as a short item.
    const BATCH_UNITS: u32 = 64;
    let mut units = 0;
    for index in first..=last {
        let before = out.0.len();
        if !out.append_text(table.item(index))? {
            return work::proceed(cx, units).map(|()| Some(index));
        }
        if index < last && !separator.is_empty() {
            out.append(separator)?;
        }
        units += 1 + work::for_bytes(out.0.len() - before);
        if units >= BATCH_UNITS {
            work::proceed(cx, std::mem::take(&mut units))?;
        }
    }
    work::proceed(cx, units).map(|()| None)
}

pub const CONCAT: Helper<Lua, 2> = Helper::refusing("concat", Effects::READS, |cx, [list, separator]| {
    let table = table_without(cx, list, Event::Length)?;
    let separator = if separator.is_nil() { &[] } else { separator.get::<Str>()?.bytes() };
    let mut out = Buffer::new(cx);
    match append_items(cx, &mut out, table, separator, 1, table.length()) {
        Ok(None) => out.finish(cx).ok(),
        _ => None,
    }
});

fn concat(vm: &mut Vm) -> NativeResult {
    const SEPARATOR: usize = 1;
    const INDEX: usize = 2;
    const LAST: usize = 3;
    const OUT: usize = 4;

    fn start(vm: &mut Vm) -> NativeResult {
        let length = pop_length(vm)?;
        vm.optional_bytes(SEPARATOR)?;
        let (first, last) = (vm.optional_int(INDEX, 1)?, vm.optional_int(LAST, length)?);
        if first > last {
            return vm.give_bytes(b"");
        }
        let out = Buffer::new(vm);
        join(vm, out, first, last, Value::MISSING)
    }

    /// `fetched` is the item at `index`, if a metamethod has just given it.
    fn join(vm: &mut Vm, mut out: Buffer, mut index: i64, last: i64, mut fetched: Value) -> NativeResult {
        let list = vm.argument(0);
        let separator = vm.optional_bytes(SEPARATOR)?.unwrap_or_default();
        loop {
            let mut item = std::mem::replace(&mut fetched, Value::MISSING);
            if item == Value::MISSING {
                if let Some(table) = Table::of(list) {
                    match append_items(vm, &mut out, table, separator, index, last)? {
                        Some(other) => index = other,
                        None => return out.give(vm),
                    }
                }
                vm.resize_frame(OUT + 1);
                if let Some(call) = get(vm, list, Value::int(index), after_index)? {
                    vm.keep(INDEX, Value::int(index));
                    vm.keep(LAST, Value::int(last));
                    out.park(vm, OUT);
                    return Ok(call);
                }
                item = vm.pop();
            }
            work::proceed(vm, 1 + work::for_bytes(separator.len()))?;
            work::spend_on(vm, item);
            if !out.append_text(item)? {
                let kind = Type::of(item.tag()).name();
                return Err(Error::library(format!(
                    "invalid value ({kind}) at index {index} in table for 'concat'"
                )));
            }
            if index == last {
                return out.give(vm);
            }
            out.append(separator)?;
            index += 1;
        }
    }

    fn after_index(vm: &mut Vm) -> NativeResult {
        let item = vm.pop();
        let out = Buffer::unpark(vm, OUT);
        join(vm, out, vm.kept_int(INDEX), vm.kept_int(LAST), item)
    }

    check_list(vm, 0, Needs::READ_AND_LENGTH)?;
    with_length(vm, start)
}
