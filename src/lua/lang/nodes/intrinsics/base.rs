//! Intrinsics of the base library.

use super::results::{by_helper, conclude, directory_entry, give, give_arguments, give_int};
use super::{COMMON, Intrinsic, OTHER};
use crate::abi::After;
use crate::attempt;
use crate::base::{Compare, Effects};
use crate::heap::{Tag, Value};
use crate::lua::lang::extension::Library;
use crate::lua::lang::nodes::cache::{self, Entry};
use crate::lua::lang::nodes::lookup::Watch;
use crate::lua::lang::nodes::{Op, Step, index, lua};
use crate::lua::lang::state::{Event, TABLE};
use crate::lua::lang::{Function, Lua, Node, Vm, operators, work};
use crate::lua::library::protect::Catcher;
use crate::lua::object::table::{Origin, Table, TableData, layout};
use crate::vm::{Helper, Machine, Miss};

/// Longer argument lists are left to the library, since a frame may not have slots for them.
const MAX_ARGUMENTS: usize = 200;

#[inline(always)]
pub fn run<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    entry: &Entry,
    intrinsic: Intrinsic,
    count: usize,
    [a, b, c]: [M::Value; 3],
) -> Step<M> {
    use Intrinsic::*;
    match (intrinsic, count) {
        (Type, 1..) => {
            let (names, tag) = (lua(m).type_names, m.tag_number(a));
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
        (Assert, 1..=MAX_ARGUMENTS) => {
            let holds = m.is_truthy(a);
            m.guard(holds)?;
            give_arguments(m, node, 0, count)
        }
        (Select, 1..=MAX_ARGUMENTS) => select(m, node, a, count),
        (Pairs, 1) => {
            let table = m.expect(a, TABLE)?;
            let pointer = m.as_pointer(table);
            attempt!(m, node, COMMON, {
                cache::expect_plain(m, pointer)?;
                give_iterator(m, node, lua(m).library.entry_iterator(), table, Value::NIL)
            });
            m.specialization(node, OTHER, |m| {
                let handler = m.helper(&PAIRS_HANDLER, [table]);
                m.expect(handler, Tag::NIL)?;
                give_iterator(m, node, lua(m).library.entry_iterator(), table, Value::NIL)
            })
        }
        (Ipairs, 1) => give_iterator(m, node, lua(m).library.item_iterator(), a, Value::int(0)),
        (RawGet, 2) => by_helper(m, node, &RAW_GET, [a, b]),
        (RawSet, 3) => by_helper(m, node, &RAW_SET, [a, b, c]),
        (RawEqual, 2) => by_helper(m, node, &RAW_EQUAL, [a, b]),
        (GetMetatable, 1) => by_helper(m, node, &GET_METATABLE, [a]),
        (SetMetatable, 2) => set_metatable(m, node, entry, a, b),
        (Pcall, 1..=MAX_ARGUMENTS) => protected_call(m, node, entry, a, None, count - 1),
        (Xpcall, 2..=MAX_ARGUMENTS) => protected_call(m, node, entry, a, Some(b), count - 2),
        _ => Err(Miss),
    }
}

fn give_iterator<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    step: Option<Function>,
    table: M::Value,
    first: Value,
) -> Step<M> {
    let values = [m.value(step.ok_or(Miss)?.into()), table, m.value(first)];
    values.into_iter().enumerate().for_each(|(offset, value)| m.set(node.a.slot() + offset, value));
    conclude(m, node, 3)
}

const PAIRS_HANDLER: Helper<Lua, 1> =
    Helper::define("__pairs", Effects::READS, |cx, [table]| cx.language().metamethod(table, Event::Pairs));

const RAW_GET: Helper<Lua, 2> = Helper::define("rawget", Effects::READS, |cx, [table, key]| {
    Table::of(table).filter(|_| work::may_read(cx, key)).map_or(Value::MISSING, |table| table.get(key))
});

const RAW_SET: Helper<Lua, 3> = Helper::define("rawset", layout::STORING, |cx, [table, key, value]| {
    let stored = Table::of(table)
        .is_some_and(|table| index::raw_store(cx, table, key, value, Origin::Computed).is_nil());
    if stored { table } else { Value::MISSING }
});

const RAW_EQUAL: Helper<Lua, 2> = Helper::define("rawequal", Effects::PURE, |cx, [a, b]| {
    if work::may_read(cx, a) { Value::bool(operators::raw_equal(a, b)) } else { Value::MISSING }
});

const GET_METATABLE: Helper<Lua, 1> = Helper::define("getmetatable", Effects::READS, |cx, [value]| {
    let Some(metatable) = cx.language().metatable(value) else { return Value::NIL };
    Some(metatable.field(cx.language().key(Event::Metatable)))
        .filter(|shown| !shown.is_nil())
        .unwrap_or(metatable.into())
});

fn select<M: Machine<Lua>>(m: &mut M, node: &Node, selector: M::Value, count: usize) -> Step<M> {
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

/// Makes the slots the protected frame's: its guard, any handler, the callee and its arguments.
fn protected_call<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    entry: &Entry,
    callee: M::Value,
    handler: Option<M::Value>,
    arguments: usize,
) -> Step<M> {
    let callee = m.expect(callee, Tag::FUNCTION)?;
    let handler = handler.map(|handler| m.expect(handler, Tag::FUNCTION)).transpose()?;
    let (catcher, first) = (if handler.is_some() { Catcher::Xpcall } else { Catcher::Pcall }, node.a.slot());
    let old_callee = first + 1 + usize::from(handler.is_some());
    for slot in (1..=arguments).rev().map(|offset| old_callee + offset) {
        let argument = m.get(slot);
        m.set(slot + 1, argument);
    }
    let frame = [Some(m.value(entry.value)), Some(m.value(catcher.guard())), handler, Some(callee)];
    frame.into_iter().flatten().enumerate().for_each(|(offset, value)| m.set(first + offset, value));
    let after = if node.op == Op::TailCall { After::Return } else { After::Next };
    m.call_through(node, catcher.wrapper(entry.value.cast()), first, arguments, node.c.count(), after)
}

/// `setmetatable` is a plain store if the table is not watched and the metatable means nothing
/// to the collector. Otherwise the real call also keeps the table from being optimized away.
pub fn metatable_shapes(vm: &mut Vm, node: &Node, entry: Entry) -> Option<Entry> {
    let first = vm.position_of(node.a.slot() + 1);
    let &[table, metatable] = vm.span(first..vm.top()) else { return None };
    let (table, metatable, mut watch) = (Table::of(table)?, Table::of(metatable)?, Watch::default());
    let mut lacks = |event| watch.guarded_field(vm, metatable, vm.language.key(event)) == Some(Value::NIL);
    let is_unseen = lacks(Event::Gc) && lacks(Event::Mode);
    let entry = Entry { shape: Some(table.shape()), next_shape: Some(metatable.shape()), ..entry };
    (is_unseen && !table.shape().is_own()).then(|| watch.seal(vm, entry))
}

fn set_metatable<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    entry: &Entry,
    table: M::Value,
    metatable: M::Value,
) -> Step<M> {
    let (table, metatable) = (m.expect(table, TABLE)?, m.expect(metatable, TABLE)?);
    let (object, pointer) = (m.as_pointer(table), m.as_pointer(metatable));
    cache::expect_plain(m, object)?;
    for (table, expected) in [(object, entry.shape), (pointer, entry.next_shape)] {
        let shape = m.load_pointer(table, layout::SHAPE);
        m.expect_object(shape, expected.ok_or(Miss)?)?;
    }
    entry.assumption.map_or(Ok(()), |assumption| m.assume(assumption))?;
    m.store_pointer(object, layout::METATABLE, pointer);
    m.barrier(object, metatable);
    if M::RECORDS {
        allow_for_late_mode(m, table, pointer);
    }
    give(m, node, table)
}

/// A table that is optimized away cannot become weak. So the metatable is marked, and once a
/// marked one has gained a `__mode`, such tables are kept.
fn allow_for_late_mode<M: Machine<Lua>>(m: &mut M, table: M::Value, metatable: M::Ptr) {
    const KEEP: Helper<Lua, 1> = Helper::define("keep", layout::STORING, |_, _| Value::NIL);
    if m.assume(lua(m).no_late_mode).is_err() {
        m.helper(&KEEP, [table]);
    } else if let Some(known) = m.known::<TableData>(metatable) {
        known.header().set_flags(known.header().flags() | layout::COMPILED_METATABLE);
    } else {
        // It has no `__mode`, and so no other flag.
        let flags = m.int(layout::COMPILED_METATABLE.into());
        m.store_int(metatable, layout::FLAGS, flags);
    }
}
