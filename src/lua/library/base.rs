//! The basic functions.

use super::arguments::Arguments;
use super::steps::{get, return_nothing};
use super::{Functions, Outcome, add_functions, chunks, collector, debug, protect, text, warnings};
use crate::abi::{CallMode, Count};
use crate::heap::{OutOfMemory, Str, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::state::Event;
use crate::lua::lang::{NativeResult, Vm, names, operators, work};
use crate::lua::object::table::Table;
use crate::lua::text::number::parse_in_base;

const FUNCTIONS: &Functions = &[
    ("assert", assert),
    ("collectgarbage", collector::collectgarbage),
    ("dofile", chunks::dofile),
    ("error", error),
    ("getmetatable", getmetatable),
    ("ipairs", ipairs),
    ("load", chunks::load),
    ("loadfile", chunks::loadfile),
    ("pairs", pairs),
    ("pcall", protect::pcall),
    ("print", text::print),
    ("rawequal", rawequal),
    ("rawget", rawget),
    ("rawlen", rawlen),
    ("rawset", rawset),
    ("select", select),
    ("setmetatable", setmetatable),
    ("tonumber", tonumber),
    ("tostring", text::tostring),
    ("type", type_of),
    ("warn", warnings::warn),
    ("xpcall", protect::xpcall),
];

pub fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let (globals, version) = (vm.language.globals, vm.heap.intern(b"Lua 5.4"));
    add_functions(vm, globals, FUNCTIONS)?;
    globals.set_named(vm, "next", the_next(vm))?;
    globals.set_named(vm, "_VERSION", version)?;
    Ok(globals)
}

fn the_next(vm: &Vm) -> Value {
    vm.language.library.next.expect("the library is initialized").into()
}

/// A string gets the position of the running function's caller.
pub fn blame_caller(error: Value) -> Error {
    error.get::<Str>().map_or_else(|| Error::value(error), |message| Error::library(message.bytes()))
}

fn assert(vm: &mut Vm) -> NativeResult {
    if vm.check_any(0)?.is_truthy() {
        return Ok(Outcome::Return(vm.count()));
    }
    Err(vm
        .arguments()
        .get(1)
        .map_or_else(|| Error::library("assertion failed!"), |&error| blame_caller(error)))
}

fn error(vm: &mut Vm) -> NativeResult {
    let (value, level) = (vm.argument(0), vm.optional_int(1, 1)?);
    match level {
        1 => Err(blame_caller(value)),
        2.. if value.get::<Str>().is_some() => Ok(debug::reveal(vm, level, |vm| {
            let level = usize::try_from(vm.check_int(1)?).unwrap_or(usize::MAX);
            let (position, message) = (names::position(vm.thread(), level), vm.check_bytes(0)?);
            Err(Error::value(vm.heap.join(&[position.as_bytes(), message])?))
        })),
        _ => Err(Error::value(value)),
    }
}

fn getmetatable(vm: &mut Vm) -> NativeResult {
    let Some(metatable) = vm.language.metatable(vm.check_any(0)?) else { return vm.give(Value::NIL) };
    let stand_in = metatable.field(vm.language.key(Event::Metatable));
    vm.give(if stand_in.is_nil() { metatable.into() } else { stand_in })
}

/// The second argument of both `setmetatable` functions.
pub fn check_metatable(vm: &Vm) -> Result<Option<Table>, Error> {
    match vm.arguments().get(1) {
        Some(&value) if value.is_nil() || Table::of(value).is_some() => Ok(Table::of(value)),
        _ => Err(vm.wrong_type(1, "nil or table")),
    }
}

fn setmetatable(vm: &mut Vm) -> NativeResult {
    let (table, metatable) = (vm.check_table(0)?.into(), check_metatable(vm)?);
    if !vm.language.metamethod(table, Event::Metatable).is_nil() {
        return Err(Error::library("cannot change a protected metatable"));
    }
    operators::set_metatable(vm, table, metatable);
    vm.give(table)
}

fn ipairs(vm: &mut Vm) -> NativeResult {
    let step = vm.language.library.ipairs_step.expect("the library is initialized");
    vm.give_all([step.into(), vm.check_any(0)?, Value::int(0)])
}

pub fn ipairs_step(vm: &mut Vm) -> NativeResult {
    fn finish(vm: &mut Vm) -> NativeResult {
        Ok(Outcome::Return(if vm.at(vm.top() - 1).is_nil() { 1 } else { 2 }))
    }
    let index = Value::int(vm.check_int(1)?.wrapping_add(1));
    vm.push(index);
    wait!(get(vm, vm.argument(0), index, finish));
    finish(vm)
}

fn pairs(vm: &mut Vm) -> NativeResult {
    let value = vm.check_any(0)?;
    let method = vm.language.metamethod(value, Event::Pairs);
    if method.is_nil() {
        return vm.give_all([the_next(vm), value, Value::NIL]);
    }
    vm.push(method);
    vm.push(value);
    let then = |_: &mut Vm| Ok(Outcome::Return(3));
    Ok(Outcome::Call { arguments: 1, results: Count::exactly(3), mode: CallMode::PLAIN, then })
}

pub fn next(vm: &mut Vm) -> NativeResult {
    let table = vm.check_table(0)?;
    let key = vm.argument(1);
    work::spend_on(vm, key);
    let position = table.position_after(key).ok_or_else(|| Error::runtime("invalid key to 'next'"))?;
    match table.next(&vm.heap, &mut vm.language.traversals, key, position) {
        Some((key, value)) => vm.give_all([key, value]),
        None => vm.give(Value::NIL),
    }
}

fn rawequal(vm: &mut Vm) -> NativeResult {
    work::spend_on(vm, vm.argument(0));
    vm.give(Value::bool(operators::raw_equal(vm.check_any(0)?, vm.check_any(1)?)))
}

fn rawget(vm: &mut Vm) -> NativeResult {
    work::spend_on(vm, vm.argument(1));
    vm.give(vm.check_table(0)?.get(vm.check_any(1)?))
}

fn rawlen(vm: &mut Vm) -> NativeResult {
    let value = vm.argument(0);
    let length =
        Table::of(value).map(Table::length).or_else(|| Some(value.get::<Str>()?.bytes().len() as i64));
    vm.give(Value::int(length.ok_or_else(|| vm.wrong_type(0, "table or string"))?))
}

fn rawset(vm: &mut Vm) -> NativeResult {
    let (table, key, value) = (vm.check_table(0)?, vm.check_any(1)?, vm.check_any(2)?);
    work::spend_on(vm, key);
    table.set(vm, key, value)?;
    vm.give(table)
}

fn select(vm: &mut Vm) -> NativeResult {
    let count = vm.count() as i64 - 1;
    if vm.argument(0).get::<Str>().is_some_and(|selector| selector.bytes().starts_with(b"#")) {
        return vm.give(Value::int(count));
    }
    match vm.check_int(0)? {
        index if index > count => return_nothing(vm),
        index @ 1.. => Ok(Outcome::Return((count - index + 1) as usize)),
        index @ ..=-1 if index >= -count => Ok(Outcome::Return(-index as usize)),
        _ => Err(Error::argument(0, "index out of range")),
    }
}

fn tonumber(vm: &mut Vm) -> NativeResult {
    if vm.argument(1).is_nil() {
        return vm.give(operators::to_number(vm, vm.check_any(0)?).unwrap_or_default());
    }
    let base = vm.check_int(1)?;
    let digits = vm.argument(0).get::<Str>().ok_or_else(|| vm.wrong_type(0, "string"))?;
    if !(2..=36).contains(&base) {
        return Err(Error::argument(1, "base out of range"));
    }
    work::spend_on(vm, digits.into());
    vm.give(parse_in_base(digits.bytes(), base as u32).map_or(Value::NIL, Value::int))
}

fn type_of(vm: &mut Vm) -> NativeResult {
    vm.give(vm.language.type_names.0[usize::from(vm.check_any(0)?.tag().number())])
}
