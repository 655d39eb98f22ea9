//! Reading a field with a constant name: `t.x`, a global, or a method.

use super::cache::{Action, Entry};
use super::{Op, Step, cache, index, lookup, metamethod, variables};
use crate::attempt;
use crate::base::Effects;
use crate::heap::{Gc, Str, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{self, Answer};
use crate::lua::lang::state::{Event, TABLE, USERDATA};
use crate::lua::lang::{Lua, Node, Vm};
use crate::lua::object::table::{Table, layout, short_string};
use crate::lua::object::userdata::Userdata;
use crate::vm::{Arm, Helper, Machine, Miss, Slow};

#[inline(always)]
pub fn of_slot<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let receiver = m.get(node.b.slot());
    read(m, node, receiver, false)
}

#[inline(always)]
pub fn of_upvalue<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let receiver = variables::upvalue(m, node.b.number());
    read(m, node, receiver, false)
}

#[inline(always)]
pub fn method<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let receiver = m.get(node.b.slot());
    read(m, node, receiver, true)
}

#[inline(always)]
fn deliver<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    receiver: M::Value,
    is_method: bool,
    value: M::Value,
) -> Step<M> {
    if is_method {
        m.set(node.a.slot() + 1, receiver);
    }
    m.produce(node.a.slot(), value)
}

#[inline(always)]
fn read<M: Machine<Lua>>(m: &mut M, node: &Node, receiver: M::Value, is_method: bool) -> Step<M> {
    attempt!(m, {
        let receiver = m.expect(receiver, TABLE)?;
        let table = m.as_pointer(receiver);
        let shape = m.load_pointer(table, layout::SHAPE);
        for entry in node.caches.iter().filter(|entry| !M::RECORDS || entry.shape.is_some()) {
            attempt!(m, {
                cache::expect_shape_or_alike(m, node, entry, table, shape)?;
                let value = from_entry(m, entry, table)?;
                deliver(m, node, receiver, is_method, value)
            });
        }
        Err(Miss)
    });
    if is_method {
        attempt!(m, string_method(m, node, receiver, true));
    }
    // Only the order differs for the interpreter, which is spared the way out of its loop.
    if !M::RECORDS && node.has(Arm::GENERIC) {
        attempt!(m, generic_read(m, node, receiver, is_method));
    }
    m.out_of_line(move |m| rare_read(m, node, receiver, is_method))
}

#[inline(always)]
fn generic_read<M: Machine<Lua>>(m: &mut M, node: &Node, receiver: M::Value, is_method: bool) -> Step<M> {
    let key = m.value(node.object_value::<Str>());
    let value = m.try_helper(&FIELD, [receiver, key])?;
    deliver(m, node, receiver, is_method, value)
}

#[inline(always)]
fn string_method<M: Machine<Lua>>(m: &mut M, node: &Node, receiver: M::Value, is_method: bool) -> Step<M> {
    let entry = node.caches.iter().find(|entry| matches!(entry.action, Action::StringMethod)).ok_or(Miss)?;
    index::expect_string(m, receiver)?;
    m.assume(entry.assumption.ok_or(Miss)?)?;
    let method = m.value(entry.value);
    deliver(m, node, receiver, is_method, method)
}

/// The value, for a table that has the entry's shape.
#[inline(always)]
fn from_entry<M: Machine<Lua>>(m: &mut M, entry: &Entry, table: M::Ptr) -> Result<M::Value, Miss> {
    if let Action::Slot(slot) = entry.action {
        let own = cache::load_slot(m, table, slot);
        return m.reject(own, Tag::NIL);
    }
    cache::expect_metatable(m, entry, table)?;
    if let Some(slot) = entry.slot {
        let own = cache::load_slot(m, table, slot);
        if matches!(entry.action, Action::SlotOrNil) {
            return Ok(own);
        }
        m.expect(own, Tag::NIL)?;
    }
    let value = m.value(entry.value);
    match entry.action {
        Action::Constant => Ok(value),
        Action::Inherited(slot) => {
            let holder = m.as_pointer(value);
            let inherited = cache::load_slot(m, holder, slot);
            m.reject(inherited, Tag::NIL)
        }
        _ => Err(Miss),
    }
}

/// Misses unless the receiver is a table that lacks the key and has the entry's handler.
pub fn expect_handler<M: Machine<Lua>>(
    m: &mut M,
    entry: &Entry,
    receiver: M::Value,
) -> Result<M::Value, Miss> {
    let table = m.expect_pointer(receiver, TABLE)?;
    let shape = m.load_pointer(table, layout::SHAPE);
    cache::expect_shape(m, entry, table, shape)?;
    if let Some(slot) = entry.slot {
        let own = cache::load_slot(m, table, slot);
        m.expect(own, Tag::NIL)?;
    }
    cache::expect_metatable(m, entry, table)?;
    Ok(m.value(entry.value))
}

#[inline(always)]
fn userdata_method<M: Machine<Lua>>(m: &mut M, entry: &Entry, receiver: M::Value) -> Result<M::Value, Miss> {
    let userdata = m.expect_pointer(receiver, USERDATA)?;
    let metatable = m.load_pointer(userdata, Userdata::METATABLE);
    let none = m.pointer(None);
    let has_none = m.same(metatable, none);
    let has_one = m.not(has_none);
    m.guard(has_one)?;
    let shape = m.load_pointer(metatable, layout::SHAPE);
    m.expect_object(shape, entry.metatable_shape.ok_or(Miss)?)?;
    m.assume(entry.assumption.ok_or(Miss)?)?;
    Ok(m.value(entry.value))
}

/// Reads under a short string.
const FIELD: Helper<Lua, 2> = Helper::define("field", Effects::READS, |cx, [receiver, key]| {
    let own = index::read_at_once(
        cx,
        receiver,
        #[inline(always)]
        move |table, tables| table.find_field_at_once(tables, short_string(key)?),
    );
    match own {
        Some(value) => value,
        None => cx.pass_on(&ANY_FIELD, [receiver, key]),
    }
});

/// Likewise, from wherever the key is inherited.
pub const ANY_FIELD: Helper<Lua, 2> = Helper::define("any field", Effects::READS, |cx, [receiver, key]| {
    let key = key.cast();
    index::read_through(
        cx,
        receiver,
        #[inline(always)]
        move |table, tables| table.find_field(tables, key),
    )
});

#[inline(always)]
fn rare_read<M: Machine<Lua>>(m: &mut M, node: &Node, receiver: M::Value, is_method: bool) -> Step<M> {
    let key = m.value(node.object_value::<Str>());
    for entry in node.caches.iter() {
        match entry.action {
            Action::Handler => attempt!(m, {
                let handler = expect_handler(m, entry, receiver)?;
                call_handler(m, node, receiver, [handler, receiver, key])
            }),
            Action::UserdataMethod => attempt!(m, {
                let method = userdata_method(m, entry, receiver)?;
                deliver(m, node, receiver, is_method, method)
            }),
            _ => {}
        }
    }
    if !is_method {
        attempt!(m, string_method(m, node, receiver, false));
    }
    if M::RECORDS && node.has(Arm::GENERIC) {
        attempt!(m, generic_read(m, node, receiver, is_method));
    }
    if node.has(index::HANDLER) {
        attempt!(m, {
            let (handler, owner) = index::find_handler(m, Event::Index, receiver, key)?;
            call_handler(m, node, receiver, [handler, owner, key])
        });
    }
    m.slowly(node, slow)
}

fn call_handler<M: Machine<Lua>>(m: &mut M, node: &Node, receiver: M::Value, call: [M::Value; 3]) -> Step<M> {
    if node.op == Op::Method {
        m.set(node.a.slot() + 1, receiver);
    }
    metamethod::invoke(m, node, &call, 1)
}

/// The table of a field node. Globals are always worth watching.
pub fn receiver_of(vm: &mut Vm, node: &Node) -> Value {
    if !matches!(node.op, Op::GetUpvalueField | Op::SetUpvalueField) {
        return vm.slot(node.b.slot());
    }
    let receiver = operators::upvalue(vm.running_function(), node.b.number()).value.get();
    let target = vm.frame().target();
    let name = &variables::body_of(&target).prototype.upvalues[node.b.number()].name;
    if let Some(table) =
        Table::of(receiver).filter(|table| &**name == "_ENV" && node.caches.is_empty() && !table.is_weak())
    {
        table.take_own_shape(&mut vm.heap, &vm.language.tables);
    }
    receiver
}

fn slow(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let receiver = receiver_of(vm, node);
    let key: Gc<Str> = node.object();
    let answer = operators::index(vm, receiver, key.into());
    if answer.is_err() {
        vm.enable(node, Arm::SLOW);
    }
    let answer = answer?;
    cache::learn(vm, node, |vm| lookup::for_get(vm, receiver, key, node.caches.is_empty()));
    if node.has(Arm::GENERIC) && matches!(answer, Answer::Call(..)) {
        vm.enable(node, index::HANDLER);
    }
    if node.op == Op::Method {
        vm.set_slot(node.a.slot() + 1, receiver);
    }
    Ok(metamethod::produce(vm, node, answer))
}
