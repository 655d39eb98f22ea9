//! The basic functions.

use std::ops::RangeInclusive;

use super::arguments::{Arguments, Span, readable_bytes};
use super::steps::get;
use super::steps::return_all;
use super::{Functions, Outcome, add_functions, chunks, collector, metatable, protect, text, warnings};
use crate::abi::{CallMode, Count};
use crate::attempt;
use crate::base::{Binary, Compare, Effects};
use crate::heap::{OutOfMemory, Str, Tag, Value};
use crate::lua::dialect::Change;
use crate::lua::lang::chain::{self, Reach};
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::intrinsics::{
    ANY_COUNT, COMMON, FILLS_SCRATCH, OTHER, Output, Results, by_results, conclude, directory_entry, give,
    give_arguments, give_int, spill,
};
use crate::lua::lang::nodes::{Step, cache, index, lua};
use crate::lua::lang::state::{Event, TABLE};
use crate::lua::lang::{Function, HelperContext, Lua, NativeResult, Node, Vm, levels, operators, work};
use crate::lua::object::table::{Origin, Table, layout};
use crate::lua::text::number::parse_in_base;
use crate::vm::{Helper, Machine, Miss};

const BASES: RangeInclusive<i64> = 2..=36;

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
    let version = vm.heap.intern(vm.language.dialect.to_string().as_bytes());
    add_functions(vm, globals, FUNCTIONS)?;
    globals.set_named(vm, "next", the_next(vm))?;
    globals.set_named(vm, "_VERSION", version)?;
    globals.set_named(vm, "_G", globals)?;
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

#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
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

#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn inline_ipairs<M: Machine<Lua>>(m: &mut M, node: &Node, list: M::Value) -> Step<M> {
    give_iterator(m, node, lua(m).library.ipairs_step, list, Value::int(0))
}

pub fn ipairs_step(vm: &mut Vm) -> NativeResult {
    fn finish(vm: &mut Vm) -> NativeResult {
        Ok(Outcome::Return(if vm.at(vm.top() - 1).is_nil() { 1 } else { 2 }))
    }
    let index = vm.check_int(1)?.wrapping_add(1);
    let list = vm.argument(0);
    vm.push(Value::int(index));
    match Table::of(list).map(|table| table.item(index)) {
        Some(item) if !item.is_nil() => vm.push(item),
        _ => wait!(get(vm, list, Value::int(index), finish)),
    }
    finish(vm)
}

#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn inline_ipairs_step<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    list: M::Value,
    last: M::Value,
) -> Step<M> {
    const STEP: Helper<Lua, 2> =
        Helper::refusing("ipairs step", FILLS_SCRATCH, |cx: &mut HelperContext, [list, last]| {
            let index = Value::int(last.as_int()?.wrapping_add(1));
            let Reach::Table(_, item) = chain::follow(cx, Event::Index, list, |table| table.get(index))
            else {
                return None;
            };
            cx.language().scratch.0[0].set(item);
            Some(if item.is_nil() { Value::NIL } else { index })
        });
    attempt!(m, node, COMMON, {
        let table = m.expect_pointer(list, TABLE)?;
        let position = m.expect_int(last)?;
        let (_, item) = index::present_item(m, table, position)?;
        let index = m.int_op_by(Binary::Add, position, 1);
        let index = m.box_int(index);
        give_pair(m, node, index, item)
    });
    m.specialization(node, OTHER, |m| inline_step(m, node, &STEP, list, last))
}

/// A step of an iterator. The helper gives a key and leaves its value in the scratch object, or nil for both.
pub fn inline_step<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    helper: &Helper<Lua, 2>,
    table: M::Value,
    last: M::Value,
) -> Step<M> {
    let key = m.try_helper(helper, [table, last])?;
    let value = index::scratch(m, 0);
    if node.c.count() != Count::OPEN {
        return give_pair(m, node, key, value);
    }
    let is_over = m.is(key, Tag::NIL);
    m.fork(is_over, |m, is_over| if is_over { give(m, node, key) } else { give_pair(m, node, key, value) })
}

#[inline(always)]
fn give_pair<M: Machine<Lua>>(m: &mut M, node: &Node, key: M::Value, value: M::Value) -> Step<M> {
    m.set(node.a.slot(), key);
    m.set(node.a.slot() + 1, value);
    conclude(m, node, 2)
}

fn pairs(vm: &mut Vm) -> NativeResult {
    let value = vm.check_any(0)?;
    let method = vm.language.metamethod(value, Event::Pairs);
    let count = if vm.language.has(Change::ClosingPairs) { 4 } else { 3 };
    vm.resize_frame(0);
    if method.is_nil() {
        vm.push(the_next(vm));
        vm.push(value);
        vm.resize_frame(count);
        return return_all(vm);
    }
    vm.push(method);
    vm.push(value);
    Ok(Outcome::Call {
        arguments: 1,
        results: Count::exactly(count),
        mode: CallMode::PLAIN,
        then: return_all,
    })
}

#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn inline_pairs<M: Machine<Lua>>(m: &mut M, node: &Node, table: M::Value) -> Step<M> {
    const HANDLER: Helper<Lua, 1> =
        Helper::define("__pairs", Effects::READS, |cx: &mut HelperContext, [table]| {
            cx.language().metamethod(table, Event::Pairs)
        });
    // A last nil shows only where the results are counted.
    if node.c.count() == Count::OPEN && lua(m).has(Change::ClosingPairs) {
        return Err(Miss);
    }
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

/// It has an effect, on the traversals that the engine remembers.
pub const NEXT: Helper<Lua, 2> =
    Helper::refusing("next", Effects::READS.writing(layout::SCRATCH), |cx, [table, key]| {
        let table = Table::of(table).filter(|_| work::proceed_with(cx, key).is_ok())?;
        let position = table.position_after(key)?;
        let (heap, lua) = cx.parts_mut();
        let (key, value) = table.next(heap, &mut lua.traversals, key, position).unwrap_or_default();
        lua.scratch.0[0].set(value);
        Some(key)
    });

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
    let Some(table) = Table::of(table).filter(|_| work::may_read(cx, key)) else { return Value::MISSING };
    table.find(&cx.language().tables, key)
});

#[inline]
fn raw_length(value: Value) -> Option<Value> {
    let length =
        Table::of(value).map(Table::length).or_else(|| Some(value.get::<Str>()?.bytes().len() as i64));
    length.map(Value::int)
}

fn rawlen(vm: &mut Vm) -> NativeResult {
    vm.give(raw_length(vm.argument(0)).ok_or_else(|| vm.wrong_type(0, "table or string"))?)
}

pub const RAW_LENGTH: Helper<Lua, 1> =
    Helper::refusing("rawlen", Effects::READS, |_, [value]| raw_length(value));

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

fn asks_for_count(selector: Value) -> bool {
    selector.get::<Str>().is_some_and(|selector| selector.bytes().starts_with(b"#"))
}

/// How many of the last values an index selects, out of `count`.
#[inline]
fn selected(index: i64, count: usize) -> Option<usize> {
    let count = count as i64;
    match index {
        1.. => Some((count - index + 1).max(0) as usize),
        ..=-1 if index >= -count => Some(-index as usize),
        _ => None,
    }
}

fn select(vm: &mut Vm) -> NativeResult {
    if asks_for_count(vm.argument(0)) {
        return vm.give(Value::int(vm.count() as i64 - 1));
    }
    let count = selected(vm.check_int(0)?, vm.count() - 1);
    count.map(Outcome::Return).ok_or_else(|| Error::argument(0, "index out of range"))
}

pub fn inline_select_of_any_count<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    const SELECT: Helper<Lua, 4> =
        Helper::define("select", FILLS_SCRATCH, |cx, [first, count, _, wanted]| {
            let arguments = Span::spilled([first, count]);
            Results::of(cx, wanted, |out| {
                let selector = arguments.get(out.context(), 0)?;
                if asks_for_count(selector) {
                    out.put(Value::int(arguments.count as i64 - 1));
                    return Some(());
                }
                let count = selected(selector.as_int()?, arguments.count - 1)?;
                out.put_each(count, |cx, offset| {
                    arguments.get(cx, arguments.count - count + offset).unwrap_or_default()
                })
            })
        });
    m.specialization(node, ANY_COUNT, |m| {
        let [first, count] = spill(m, node);
        let nil = m.value(Value::NIL);
        by_results(m, node, &SELECT, [first, count, nil])
    })
}

pub fn inline_select<M: Machine<Lua>>(m: &mut M, node: &Node, selector: M::Value, count: usize) -> Step<M> {
    // Inlining may fix a count that varies in the interpreter, which has then enabled neither arm.
    let arm_or_any = |arm| if node.has(ANY_COUNT) { ANY_COUNT } else { arm };
    attempt!(m, node, arm_or_any(OTHER), {
        let string = m.expect_pointer(selector, Tag::STRING)?;
        m.expect_object(string, lua(m).characters.0[usize::from(b'#')])?;
        let count = m.int(count as i64 - 1);
        give_int(m, node, count)
    });
    m.specialization(node, arm_or_any(COMMON), |m| {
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
    if !BASES.contains(&base) {
        return Err(Error::argument(1, "base out of range"));
    }
    work::spend_on(vm, digits.into());
    vm.give(in_base(digits.bytes(), base))
}

pub const TO_NUMBER: Helper<Lua, 2> = Helper::refusing("tonumber", Effects::READS, |cx, [value, base]| {
    if base.is_nil() {
        return (!cx.must_stop()).then(|| operators::to_number(cx, value).unwrap_or_default());
    }
    let base = base.as_int().filter(|base| BASES.contains(base))?;
    Some(in_base(readable_bytes(cx, value)?, base))
});

fn in_base(digits: &[u8], base: i64) -> Value {
    parse_in_base(digits, base as u32).map_or(Value::NIL, Value::int)
}

fn type_of(vm: &mut Vm) -> NativeResult {
    vm.give(vm.language.type_names.0[usize::from(vm.check_any(0)?.tag().number())])
}

#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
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
