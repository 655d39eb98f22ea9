//! The basic functions.

use super::arguments::Arguments;
use super::steps::{get, return_nothing};
use super::{Functions, Outcome, add_functions, chunks, collector, metatable, protect, text, warnings};
use crate::abi::{CallMode, Count};
use crate::attempt;
use crate::base::{Compare, Effects};
use crate::heap::{OutOfMemory, Str, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::intrinsics::{
    COMMON, OTHER, conclude, directory_entry, give, give_arguments, give_int,
};
use crate::lua::lang::nodes::{Step, cache, index, lua};
use crate::lua::lang::state::{Event, TABLE};
use crate::lua::lang::{Function, HelperContext, Lua, NativeResult, Node, Vm, levels, operators, work};
use crate::lua::object::table::{Origin, Table, layout};
use crate::lua::text::number::parse_in_base;
use crate::vm::{Helper, Machine, Miss};

const FUNCTIONS: &Functions = &[
    ("assert", assert),
    ("collectgarbage", collector::collectgarbage),
    ("dofile", chunks::dofile),
    ("error", error),
    ("getmetatable", metatable::getmetatable),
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
    ("setmetatable", metatable::setmetatable),
    ("tonumber", tonumber),
    ("tostring", text::tostring),
    ("type", type_of),
    ("warn", warnings::warn),
    ("xpcall", protect::xpcall),
];

pub fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let globals = vm.language.globals;
    let version = vm.heap.intern(b"Lua 5.4");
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

#[inline(always)]
pub fn inline_assert<M: Machine<Lua>>(m: &mut M, node: &Node, condition: M::Value, count: usize) -> Step<M> {
    let holds = m.is_truthy(condition);
    m.guard(holds)?;
    give_arguments(m, node, 0, count)
}

fn error(vm: &mut Vm) -> NativeResult {
    let (value, level) = (vm.argument(0), vm.optional_int(1, 1)?);
    match level {
        1 => Err(blame_caller(value)),
        2.. if value.get::<Str>().is_some() => {
            let position = levels::position(vm, usize::try_from(level).unwrap_or(usize::MAX));
            let message = vm.check_bytes(0)?;
            Err(Error::value(vm.heap.join(&[position.as_bytes(), message])?))
        }
        _ => Err(Error::value(value)),
    }
}

fn ipairs(vm: &mut Vm) -> NativeResult {
    let step = vm.language.library.ipairs_step.expect("the library is initialized");
    vm.give_all([step.into(), vm.check_any(0)?, Value::int(0)])
}

#[inline(always)]
pub fn inline_ipairs<M: Machine<Lua>>(m: &mut M, node: &Node, list: M::Value) -> Step<M> {
    give_iterator(m, node, lua(m).library.ipairs_step, list, Value::int(0))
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

#[inline(always)]
pub fn inline_pairs<M: Machine<Lua>>(m: &mut M, node: &Node, table: M::Value) -> Step<M> {
    const HANDLER: Helper<Lua, 1> =
        Helper::define("__pairs", Effects::READS, |cx: &mut HelperContext, [table]| {
            cx.language().metamethod(table, Event::Pairs)
        });
    let table = m.expect(table, TABLE)?;
    let pointer = m.as_pointer(table);
    attempt!(m, node, COMMON, {
        cache::expect_plain(m, pointer)?;
        give_iterator(m, node, lua(m).library.next, table, Value::NIL)
    });
    m.specialization(node, OTHER, |m| {
        let handler = m.helper(&HANDLER, [table]);
        m.expect(handler, Tag::NIL)?;
        give_iterator(m, node, lua(m).library.next, table, Value::NIL)
    })
}

fn give_iterator<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    step: Option<Function>,
    table: M::Value,
    first: Value,
) -> Step<M> {
    let values = [m.value(step.ok_or(Miss)?.into()), table, m.value(first)];
    for (offset, value) in values.into_iter().enumerate() {
        m.set(node.a.slot() + offset, value);
    }
    conclude(m, node, 3)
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

pub const RAW_EQUAL: Helper<Lua, 2> = Helper::define("rawequal", Effects::PURE, |cx, [a, b]| {
    if work::may_read(cx, a) { Value::bool(operators::raw_equal(a, b)) } else { Value::MISSING }
});

fn rawget(vm: &mut Vm) -> NativeResult {
    work::spend_on(vm, vm.argument(1));
    vm.give(vm.check_table(0)?.get(vm.check_any(1)?))
}

pub const RAW_GET: Helper<Lua, 2> = Helper::define("rawget", Effects::READS, |cx, [table, key]| {
    Table::of(table).filter(|_| work::may_read(cx, key)).map_or(Value::MISSING, |table| table.get(key))
});

fn rawlen(vm: &mut Vm) -> NativeResult {
    let value = vm.argument(0);
    let length =
        Table::of(value).map(Table::length).or_else(|| Some(value.get::<Str>()?.bytes().len() as i64));
    vm.give(Value::int(length.ok_or_else(|| vm.wrong_type(0, "table or string"))?))
}

fn rawset(vm: &mut Vm) -> NativeResult {
    let table = vm.check_table(0)?;
    let key = vm.check_any(1)?;
    let value = vm.check_any(2)?;
    work::spend_on(vm, key);
    table.set(vm, key, value)?;
    vm.give(table)
}

pub const RAW_SET: Helper<Lua, 3> = Helper::define("rawset", layout::STORING, |cx, [table, key, value]| {
    let Some(raw) = Table::of(table) else { return Value::MISSING };
    let outcome = index::raw_store(cx, raw, key, value, Origin::Computed);
    if outcome.is_nil() { table } else { Value::MISSING }
});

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

pub fn inline_select<M: Machine<Lua>>(m: &mut M, node: &Node, selector: M::Value, count: usize) -> Step<M> {
    attempt!(m, node, OTHER, {
        let string = m.expect_pointer(selector, Tag::STRING)?;
        m.expect_object(string, lua(m).characters.0[usize::from(b'#')])?;
        let count = m.int(count as i64 - 1);
        give_int(m, node, count)
    });
    m.specialization(node, COMMON, |m| {
        let wanted = m.expect_int(selector)?;
        for index in 1..=count {
            attempt!(m, {
                let index_value = m.int(index as i64);
                m.require(Compare::Eq, wanted, index_value)?;
                give_arguments(m, node, index, count)
            });
        }
        Err(Miss)
    })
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

#[inline(always)]
pub fn inline_type<M: Machine<Lua>>(m: &mut M, node: &Node, value: M::Value) -> Step<M> {
    let names = lua(m).type_names;
    let tag = m.tag_number(value);
    let tag_value = m.box_int(tag);
    let name = match m.known_value(tag_value) {
        Some(tag) => m.value(names.0[tag.bits() as usize].into()),
        None => {
            let names = m.object(names);
            directory_entry(m, names, tag)
        }
    };
    give(m, node, name)
}
