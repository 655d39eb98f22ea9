//! Writing a field with a constant name.

use super::cache::{Action, Entry};
use super::{Step, cache, comparison, field_get, index, lookup, metamethod, variables};
use crate::attempt;
use crate::base::Compare;
use crate::heap::{Gc, Str, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{self, Answer};
use crate::lua::lang::state::{Event, TABLE};
use crate::lua::lang::{HelperContext, Lua, Node, Vm};
use crate::lua::object::table::{Origin, Table, layout, short_string};
use crate::vm::{Arm, Helper, Machine, Miss, Slow};

#[inline(always)]
pub fn of_slot<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let receiver = m.get(node.b.slot());
    write(m, node, receiver)
}

#[inline(always)]
pub fn of_upvalue<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let receiver = variables::upvalue(m, node.b.number());
    write(m, node, receiver)
}

#[inline(always)]
fn write<M: Machine<Lua>>(m: &mut M, node: &Node, receiver: M::Value) -> Step<M> {
    attempt!(m, {
        let table = m.expect_pointer(receiver, TABLE)?;
        let shape = m.load_pointer(table, layout::SHAPE);
        for entry in node.caches.iter() {
            attempt!(m, {
                cache::expect_shape_or_alike(m, node, entry, table, shape)?;
                by_entry(m, node, entry, table)
            });
        }
        Err(Miss)
    });
    // As for a read.
    if !M::RECORDS && node.has(Arm::GENERIC) {
        attempt!(m, generic_write(m, node, receiver));
    }
    m.out_of_line(move |m| rare_write(m, node, receiver))
}

#[inline(always)]
fn generic_write<M: Machine<Lua>>(m: &mut M, node: &Node, receiver: M::Value) -> Step<M> {
    const SET_ANY_FIELD: Helper<Lua, 3> =
        Helper::define("set any field", layout::STORING, |cx, arguments| {
            index::store(cx, arguments, Origin::Source)
        });
    const SET_FIELD: Helper<Lua, 3> =
        Helper::define("set field", layout::STORING, |cx: &mut HelperContext, [receiver, key, value]| {
            let (heap, lua) = cx.parts_mut();
            match (Table::of(receiver), short_string(key)) {
                (Some(table), Some(key)) if table.overwrite_field(heap, &lua.tables, key, value) => {
                    Value::NIL
                }
                _ => cx.pass_on(&SET_ANY_FIELD, [receiver, key, value]),
            }
        });
    let key = m.value(node.object_value::<Str>());
    let value = m.get(node.a.slot());
    m.try_helper(&SET_FIELD, [receiver, key, value])?;
    m.next()
}

#[inline(always)]
fn by_entry<M: Machine<Lua>>(m: &mut M, node: &Node, entry: &Entry, table: M::Ptr) -> Step<M> {
    let value = m.get(node.a.slot());
    match (entry.action, entry.slot) {
        (Action::Slot(slot), _) => {
            let old = cache::load_slot(m, table, slot);
            m.reject(old, Tag::NIL)?;
            cache::store_slot(m, table, slot, value);
        }
        (Action::SlotOrNil, Some(slot)) => {
            cache::expect_metatable(m, entry, table)?;
            cache::store_slot(m, table, slot, value);
        }
        (Action::Add { may_grow }, Some(slot)) => {
            return m.out_of_line(move |m| add(m, node, entry, table, slot, may_grow));
        }
        (Action::Constant, _) => {
            cache::expect_metatable(m, entry, table)?;
            m.expect(value, Tag::NIL)?;
        }
        _ => return Err(Miss),
    }
    m.next()
}

#[inline(never)]
fn add<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    entry: &Entry,
    table: M::Ptr,
    slot: u32,
    may_grow: bool,
) -> Step<M> {
    const GROW: Helper<Lua, 2> = Helper::define("grow", layout::STORING, |cx, [table, slot]| {
        let grown = Table(table.cast()).reserve_slots(cx.heap_mut(), slot.bits() as usize + 1);
        grown.expect("a shared shape has too few slots to be refused");
        Value::NIL
    });
    cache::expect_metatable(m, entry, table)?;
    let value = m.get(node.a.slot());
    m.reject(value, Tag::NIL)?;
    if entry.value != Value::MISSING {
        let fixed = m.value(entry.value);
        let same = comparison::identical(m, value, fixed);
        m.guard(same)?;
    }
    let index = m.int(slot.into());
    let capacity = m.load_int(table, layout::SLOT_CAPACITY);
    let has_room = m.int_test(Compare::Below, index, capacity);
    m.fork(has_room, |m, has_room| {
        if !has_room {
            if !may_grow {
                return Err(Miss);
            }
            let arguments = [m.box_pointer(TABLE, table), m.box_int(index)];
            m.helper(&GROW, arguments);
        }
        let shape = m.pointer(entry.next_shape.map(Gc::erase));
        m.store_pointer(table, layout::SHAPE, shape);
        let shape = m.box_pointer(Tag::INTERNAL, shape);
        m.barrier(table, shape);
        cache::store_slot(m, table, slot, value);
        m.next()
    })
}

#[inline(never)]
fn rare_write<M: Machine<Lua>>(m: &mut M, node: &Node, receiver: M::Value) -> Step<M> {
    let key = m.value(node.object_value::<Str>());
    let value = m.get(node.a.slot());
    for entry in node.caches.iter().filter(|entry| entry.action == Action::Handler) {
        attempt!(m, {
            let handler = field_get::expect_handler(m, entry, receiver)?;
            metamethod::invoke(m, node, &[handler, receiver, key, value], 0)
        });
    }
    if node.has(Arm::GENERIC) {
        attempt!(m, generic_write(m, node, receiver));
    }
    if node.has(index::HANDLER) {
        attempt!(m, {
            let (handler, owner) = index::find_handler(m, Event::NewIndex, receiver, key)?;
            metamethod::invoke(m, node, &[handler, owner, key, value], 0)
        });
    }
    m.slowly(node, slow)
}

/// Whether the store ends a key's time as a constant, after which it can be cached.
fn unsettles(table: Table, key: Gc<Str>) -> bool {
    let shape = table.shape();
    shape.is_own() && shape.slot_of(key).is_none_or(|slot| !shape.varies(slot))
}

fn slow(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let receiver = field_get::receiver_of(vm, node);
    let key: Gc<Str> = node.object();
    let value = vm.slot(node.a.slot());
    let was_generic = node.has(Arm::GENERIC);
    match Table::of(receiver) {
        Some(table) if !unsettles(table, key) || node.has(Arm::SLOW) && table.field(key).is_nil() => {
            cache::learn(vm, node, |vm| lookup::for_set(vm, table, key, value));
        }
        _ => vm.enable(node, Arm::SLOW),
    }
    let answer = operators::assign(vm, receiver, key.into(), value, Origin::Source);
    // The generic case refuses errors and writes to watched keys, and will again.
    if was_generic && !matches!(answer, Ok(Answer::Call(..))) {
        vm.enable(node, Arm::SLOW);
    }
    match answer? {
        Answer::Value(_) => Ok(Slow::Next),
        Answer::Call(handler, owner, key) => {
            if node.has(Arm::GENERIC) || Table::of(receiver).is_none() {
                vm.enable(node, index::HANDLER);
            }
            Ok(metamethod::call(vm, node, &[handler, owner, key, value], 0))
        }
    }
}
