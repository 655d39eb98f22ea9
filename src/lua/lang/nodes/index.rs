//! Indexing with a computed key, and the length operator.

use super::arithmetic::current_operands;
use super::{Op, Step, cache, field_get, metamethod, numbers, packed};
use crate::attempt;
use crate::base::{AliasClass, Binary, Compare, Effects};
use crate::heap::{Str, Tag, Value};
use crate::lua::lang::chain::{self, Reach};
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{self, Answer};
use crate::lua::lang::state::{Event, TABLE};
use crate::lua::lang::{HelperContext, Lua, Node, Vm, work};
use crate::lua::object::table::{Origin, Table, Tables, layout, short_string};
use crate::vm::{Arm, Field, Helper, Machine, Miss, Slow};

pub const ARRAY: Arm = Arm::new(0, "Array");
/// A nil in or beyond the array.
pub const HOLE: Arm = Arm::new(1, "Hole");
pub const APPEND: Arm = Arm::new(1, "Append");
pub const STRING: Arm = Arm::new(1, "String");
pub const HASH: Arm = Arm::new(2, "Hash");
/// Calls whatever `__index` or `__newindex` function the receiver leads to.
pub const HANDLER: Arm = Arm::new(3, "Handler");
/// An item of the array, whose index is given as a float. Programs from before Lua had integers often compute one.
pub const FLOAT_KEY: Arm = Arm::new(4, "FloatKey");

pub const STRING_LENGTH: Field<u32> = Field::count(AliasClass::IMMUTABLE);

/// Where a node's key is: in the slot `c`, or an integer in its data.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Slot,
    Constant,
}

#[inline(always)]
fn key_of<M: Machine<Lua>>(m: &mut M, node: &Node, key: Key) -> M::Value {
    if key == Key::Slot { m.get(node.c.slot()) } else { m.value(Value::int(node.data() as i64)) }
}

/// Misses unless the value is a string, short or long.
#[inline(always)]
pub fn expect_string<M: Machine<Lua>>(m: &mut M, value: M::Value) -> Result<M::Ptr, Miss> {
    let tag = m.tag_number(value);
    let long = m.int(Tag::LONG_STRING.number().into());
    let tag = m.int_op_by(Binary::Or, tag, 1);
    m.require(Compare::Eq, tag, long)?;
    Ok(m.as_pointer(value))
}

/// The table, and the key as a distance from the array's start.
#[inline(always)]
fn expect_item<M: Machine<Lua>>(
    m: &mut M,
    receiver: M::Value,
    key: M::Value,
) -> Result<(M::Ptr, M::Int), Miss> {
    let table = m.expect_pointer(receiver, TABLE)?;
    let index = m.expect_int(key)?;
    Ok((table, m.int_op_by(Binary::Add, index, -1)))
}

/// As [`expect_item`], for a float that has an integer's value.
#[inline(always)]
fn expect_item_by_float<M: Machine<Lua>>(
    m: &mut M,
    receiver: M::Value,
    key: M::Value,
) -> Result<(M::Ptr, M::Int), Miss> {
    let float = m.expect_float(key)?;
    let index = m.float_to_int(float);
    let whole = m.int_to_float(index);
    let is_whole = m.float_test(Compare::Eq, float, whole);
    m.guard(is_whole)?;
    let index = m.box_int(index);
    expect_item(m, receiver, index)
}

#[inline(always)]
pub fn is_in_array<M: Machine<Lua>>(m: &mut M, table: M::Ptr, position: M::Int) -> M::Bool {
    let length = m.load_int(table, layout::LENGTH);
    m.int_test(Compare::Below, position, length)
}

#[inline(always)]
pub fn item_pointer<M: Machine<Lua>>(m: &mut M, table: M::Ptr, position: M::Int) -> M::Ptr {
    let array = m.load_pointer(table, layout::ARRAY);
    let bytes = m.int_op_by(Binary::ShiftLeft, position, Value::SIZE.ilog2().into());
    m.offset(array, bytes)
}

/// Misses unless the array has a value there that is not nil.
#[inline(always)]
pub fn present_item<M: Machine<Lua>>(
    m: &mut M,
    table: M::Ptr,
    position: M::Int,
) -> Result<(M::Ptr, M::Value), Miss> {
    let inside = is_in_array(m, table, position);
    m.guard(inside)?;
    let item = item_pointer(m, table, position);
    let value = m.load(item, layout::ITEM);
    Ok((item, m.reject(value, Tag::NIL)?))
}

#[inline(always)]
pub fn expect_no_hash<M: Machine<Lua>>(m: &mut M, table: M::Ptr) -> Result<(), Miss> {
    let hash = m.load_pointer(table, layout::HASH);
    let none = m.pointer(None);
    let is_none = m.same(hash, none);
    m.guard(is_none)
}

/// Does a read if that calls no metamethod and raises no error. `find` reads the key in one table.
#[inline(always)]
pub fn read_through(cx: &HelperContext, receiver: Value, find: impl Fn(Table, &Tables) -> Value) -> Value {
    let tables = &cx.language().tables;
    match chain::follow(
        cx,
        Event::Index,
        receiver,
        #[inline(always)]
        |table| find(table, tables),
    ) {
        Reach::Table(_, value) => value,
        _ => Value::MISSING,
    }
}

/// The result of a read, if the receiver is a table whose own value `find` gives and which is the last word.
#[inline(always)]
pub fn read_at_once(
    cx: &HelperContext,
    receiver: Value,
    find: impl Fn(Table, &Tables) -> Option<Value>,
) -> Option<Value> {
    let (table, tables) = (Table::of(receiver)?, &cx.language().tables);
    let value = find(table, tables)?;
    (!value.is_nil() || table.metatable(tables).is_none()).then_some(value)
}

/// The common cases call nothing, and so save no registers.
const INDEX: Helper<Lua, 2> =
    Helper::define("index", Effects::READS, |cx: &mut HelperContext, [receiver, key]| {
        match read_at_once(
            cx,
            receiver,
            #[inline(always)]
            |table, tables| table.find_at_once(tables, key),
        ) {
            Some(value) => value,
            None if key.tag() == Tag::STRING => cx.pass_on(&field_get::ANY_FIELD, [receiver, key]),
            None => cx.pass_on(&ANY_INDEX, [receiver, key]),
        }
    });

/// For any key but a short string.
const ANY_INDEX: Helper<Lua, 2> =
    Helper::define("any index", Effects::READS, |cx: &mut HelperContext, [receiver, key]| {
        if !work::may_look_up(cx, receiver, key) {
            return Value::MISSING;
        }
        read_through(cx, receiver, move |table, _| table.get(key))
    });

/// Whether the interpreter can go straight to the helper. Only numbers have other arms to learn.
#[inline(always)]
fn is_known_to_hash<M: Machine<Lua>>(m: &mut M, node: &Node, key: M::Value) -> bool {
    !M::RECORDS && node.has(HASH) && m.reject(key, Tag::INT).is_ok() && m.reject(key, Tag::FLOAT).is_ok()
}

#[inline(always)]
fn get_by_helper<M: Machine<Lua>>(m: &mut M, node: &Node, receiver: M::Value, key: M::Value) -> Step<M> {
    let value = m.try_helper(&INDEX, [receiver, key])?;
    m.produce(node.a.slot(), value)
}

#[inline(always)]
fn get_from_array<M: Machine<Lua>>(m: &mut M, node: &Node, table: M::Ptr, position: M::Int) -> Step<M> {
    let (_, value) = present_item(m, table, position)?;
    m.produce(node.a.slot(), value)
}

fn get_from_packed<M: Machine<Lua>>(m: &mut M, node: &Node, table: M::Ptr, position: M::Int) -> Step<M> {
    packed::read(m, node, table, position, |m, value| m.produce(node.a.slot(), value))
}

#[inline(always)]
pub fn get<M: Machine<Lua>>(m: &mut M, node: &Node, key: Key) -> Step<M> {
    let receiver = m.get(node.b.slot());
    let key = key_of(m, node, key);
    attempt!(m, node, ARRAY, {
        let (table, position) = expect_item(m, receiver, key)?;
        get_from_array(m, node, table, position)
    });
    if is_known_to_hash(m, node, key) {
        attempt!(m, get_by_helper(m, node, receiver, key));
    }
    m.out_of_line(move |m| {
        if packed::is_wanted::<M>(node, &packed::ITEMS) {
            attempt!(m, {
                let (table, position) = expect_item(m, receiver, key)?;
                get_from_packed(m, node, table, position)
            });
        }
        attempt!(m, node, FLOAT_KEY, {
            let (table, position) = expect_item_by_float(m, receiver, key)?;
            attempt!(m, get_from_array(m, node, table, position));
            get_from_packed(m, node, table, position)
        });
        attempt!(m, numbers::read(m, node, receiver, key));
        attempt!(m, node, HOLE, {
            let (table, position) = expect_item(m, receiver, key)?;
            cache::expect_plain(m, table)?;
            let inside = is_in_array(m, table, position);
            m.fork(inside, |m, inside| {
                let value = if inside {
                    let item = item_pointer(m, table, position);
                    m.load(item, layout::ITEM)
                } else {
                    expect_no_hash(m, table)?;
                    m.value(Value::NIL)
                };
                m.produce(node.a.slot(), value)
            })
        });
        attempt!(m, node, HASH, get_by_helper(m, node, receiver, key));
        attempt!(m, node, HANDLER, {
            let (handler, owner) = find_handler(m, Event::Index, receiver, key)?;
            metamethod::invoke(m, node, &[handler, owner, key], 1)
        });
        m.slowly(node, slow)
    })
}

/// Misses unless the access leads to a function. Gives that, and the value to call it with.
pub fn find_handler<M: Machine<Lua>>(
    m: &mut M,
    event: Event,
    receiver: M::Value,
    key: M::Value,
) -> Result<(M::Value, M::Value), Miss> {
    const FIND: Helper<Lua, 3> = Helper::define(
        "handler",
        Effects::READS.using_scratch(layout::SCRATCH),
        |cx, [receiver, key, event]| {
            if !work::may_read(cx, key) {
                return Value::MISSING;
            }
            let event = Event::ALL[event.bits() as usize];
            let get = |table: Table| table.find(&cx.language().tables, key);
            let Reach::Handler(handler, owner) = chain::follow(cx, event, receiver, get) else {
                return Value::MISSING;
            };
            cx.language().scratch.0[0].set(owner);
            handler
        },
    );
    let event = m.value(Value::int(event as i64));
    let handler = m.helper(&FIND, [receiver, key, event]);
    Ok((m.expect(handler, Tag::FUNCTION)?, scratch(m, 0)))
}

/// A value that a helper has just left in the engine's scratch object.
pub fn scratch<M: Machine<Lua>>(m: &mut M, index: usize) -> M::Value {
    let scratch = m.object(m.vm().language.scratch);
    m.load(scratch, Field::of_object(index * Value::SIZE as usize, layout::SCRATCH))
}

/// Does an assignment if that takes no call, raises no error and breaks no assumption.
#[inline(always)]
pub fn store(cx: &mut HelperContext, [receiver, key, value]: [Value; 3], origin: Origin) -> Value {
    let table = match Table::of(receiver) {
        Some(table) if cx.language().table_metamethod(table, Event::NewIndex).is_nil() => table,
        _ => match table_to_store_in(cx, receiver, key) {
            Some(table) => table,
            None => return Value::MISSING,
        },
    };
    raw_store(cx, table, key, value, origin)
}

#[inline(never)]
fn table_to_store_in(cx: &HelperContext, receiver: Value, key: Value) -> Option<Table> {
    match chain::follow(cx, Event::NewIndex, receiver, |table| table.find(&cx.language().tables, key)) {
        Reach::Table(table, _) => Some(table),
        _ => None,
    }
}

#[inline(always)]
pub fn raw_store(cx: &mut HelperContext, table: Table, key: Value, value: Value, origin: Origin) -> Value {
    let stored = match short_string(key) {
        Some(key) if table.may_break_assumption(cx.language(), key) => false,
        Some(key) => {
            let (heap, lua) = cx.parts_mut();
            table.put_field(heap, &lua.tables, key, value, origin).is_ok()
        }
        None if !work::may_look_up(cx, table.into(), key) => false,
        None => {
            let (heap, lua) = cx.parts_mut();
            table.pack_ahead_of(heap, key, value, lua.min_packed_length);
            table.set_unnamed(heap, key, value).is_ok()
        }
    };
    if stored { Value::NIL } else { Value::MISSING }
}

/// Stores a value that is not nil within a plain table's capacity, or misses.
#[inline(always)]
pub fn append<M: Machine<Lua>>(
    m: &mut M,
    table: M::Ptr,
    position: M::Int,
    value: M::Value,
) -> Result<(), Miss> {
    cache::expect_plain(m, table)?;
    m.reject(value, Tag::NIL)?;
    let array = m.load_pointer(table, layout::ARRAY);
    let capacity = m.load_int(array, layout::CAPACITY);
    m.require(Compare::Below, position, capacity)?;
    let length = m.load_int(table, layout::LENGTH);
    let index = m.int_op_by(Binary::Add, position, 1);
    let inside = m.int_test(Compare::Below, position, length);
    let length = m.select_int(inside, length, index);
    let item = item_pointer(m, table, position);
    m.store_int(table, layout::LENGTH, length);
    m.store(item, layout::ITEM, value);
    m.item_barrier(table, value);
    Ok(())
}

const ASSIGN: Helper<Lua, 3> =
    Helper::define("assign", layout::STORING, |cx: &mut HelperContext, [receiver, key, value]| {
        const ANY: Helper<Lua, 3> = Helper::define("assign any", layout::STORING, |cx, arguments| {
            store(cx, arguments, Origin::Computed)
        });
        let (heap, lua) = cx.parts_mut();
        match Table::of(receiver) {
            Some(table) if table.overwrite(heap, &lua.tables, key, value) => Value::NIL,
            _ => cx.pass_on(&ANY, [receiver, key, value]),
        }
    });

#[inline(always)]
fn set_by_helper<M: Machine<Lua>>(m: &mut M, arguments: [M::Value; 3]) -> Step<M> {
    m.try_helper(&ASSIGN, arguments)?;
    m.next()
}

#[inline(always)]
fn overwrite_in_array<M: Machine<Lua>>(
    m: &mut M,
    table: M::Ptr,
    position: M::Int,
    value: M::Value,
) -> Step<M> {
    m.reject(value, Tag::NIL)?;
    let (item, _) = present_item(m, table, position)?;
    m.store(item, layout::ITEM, value);
    m.item_barrier(table, value);
    m.next()
}

#[inline(always)]
pub fn set<M: Machine<Lua>>(m: &mut M, node: &Node, key: Key) -> Step<M> {
    let receiver = m.get(node.b.slot());
    let key = key_of(m, node, key);
    let value = m.get(node.a.slot());
    attempt!(m, node, ARRAY, {
        let (table, position) = expect_item(m, receiver, key)?;
        overwrite_in_array(m, table, position, value)
    });
    attempt!(m, node, APPEND, {
        let (table, position) = expect_item(m, receiver, key)?;
        append(m, table, position, value)?;
        m.next()
    });
    if is_known_to_hash(m, node, key) {
        attempt!(m, set_by_helper(m, [receiver, key, value]));
    }
    m.out_of_line(move |m| {
        if packed::is_wanted::<M>(node, &packed::ITEMS) || packed::is_wanted::<M>(node, &packed::APPENDS) {
            attempt!(m, {
                let (table, position) = expect_item(m, receiver, key)?;
                packed::write(m, node, table, position, value)
            });
        }
        attempt!(m, node, FLOAT_KEY, {
            let (table, position) = expect_item_by_float(m, receiver, key)?;
            attempt!(m, overwrite_in_array(m, table, position, value));
            packed::write(m, node, table, position, value)
        });
        attempt!(m, numbers::write(m, node, [receiver, key, value]));
        attempt!(m, node, HASH, set_by_helper(m, [receiver, key, value]));
        attempt!(m, node, HANDLER, {
            let (handler, owner) = find_handler(m, Event::NewIndex, receiver, key)?;
            metamethod::invoke(m, node, &[handler, owner, key, value], 0)
        });
        m.slowly(node, slow)
    })
}

fn slow(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    vm.enable(node, Arm::SLOW);
    let has_slot_key = matches!(node.op, Op::GetIndex | Op::SetIndex);
    let receiver = vm.slot(node.b.slot());
    let key = if has_slot_key { vm.slot(node.c.slot()) } else { Value::int(node.data() as i64) };
    if matches!(node.op, Op::GetIndex | Op::GetItem) {
        let answer = operators::index(vm, receiver, key)?;
        return Ok(metamethod::produce(vm, node, answer));
    }
    let value = vm.slot(node.a.slot());
    Ok(match operators::assign(vm, receiver, key, value, Origin::Computed)? {
        Answer::Value(_) => Slow::Next,
        Answer::Call(handler, owner, key) => metamethod::call(vm, node, &[handler, owner, key, value], 0),
    })
}

/// The length of a table whose integer keys are all in its array, or a miss.
#[inline(always)]
pub fn plain_length<M: Machine<Lua>>(m: &mut M, table: M::Ptr) -> Result<M::Int, Miss> {
    cache::expect_plain(m, table)?;
    expect_no_hash(m, table)?;
    Ok(m.load_int(table, layout::LENGTH))
}

#[inline(always)]
pub fn length<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    const LENGTH: Helper<Lua, 1> =
        Helper::define("length", Effects::READS, |cx: &mut HelperContext, [value]| match Table::of(value) {
            Some(table) if cx.language().table_metamethod(table, Event::Length).is_nil() => {
                Value::int(table.length())
            }
            _ => value.get::<Str>().map_or(Value::MISSING, |string| Value::int(string.bytes().len() as i64)),
        });
    let value = m.get(node.b.slot());
    attempt!(m, node, ARRAY, {
        let table = m.expect_pointer(value, TABLE)?;
        let length = plain_length(m, table)?;
        m.produce_int(node.a.slot(), length)
    });
    attempt!(m, node, STRING, {
        let string = expect_string(m, value)?;
        let length = m.load_int(string, STRING_LENGTH);
        m.produce_int(node.a.slot(), length)
    });
    m.out_of_line(move |m| {
        attempt!(m, node, packed::LENGTH, {
            let table = m.expect_pointer(value, TABLE)?;
            let length = packed::length(m, table)?;
            m.produce_int(node.a.slot(), length)
        });
        attempt!(m, node, numbers::LENGTH, {
            let length = numbers::length(m, value)?;
            m.produce_int(node.a.slot(), length)
        });
        attempt!(m, node, HASH, {
            let length = m.helper(&LENGTH, [value]);
            let length = m.expect(length, Tag::INT)?;
            m.produce(node.a.slot(), length)
        });
        metamethod::dispatch(m, node, Event::Length, [value, value], |vm, node| {
            let (_, value, _) = current_operands(vm);
            metamethod::learn(vm, node, Event::Length, [value, value]);
            let answer = operators::length(vm, value)?;
            Ok(metamethod::produce(vm, node, answer))
        })
    })
}
