//! `getmetatable` and `setmetatable`.

use super::arguments::Arguments;
use crate::base::Effects;
use crate::heap::Value;
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::intrinsics::{MAX_ENTRIES, by_helper, give};
use crate::lua::lang::nodes::{Entry, Step, Watch, cache, lua};
use crate::lua::lang::state::{Event, TABLE};
use crate::lua::lang::{HelperContext, Lua, NativeResult, Node, Vm, operators};
use crate::lua::object::table::{Table, TableData, layout};
use crate::vm::{Helper, Machine, Miss};

/// What a script sees as a value's metatable: the `__metatable` field stands in for it.
#[inline]
fn visible_metatable(lua: &Lua, value: Value) -> Value {
    let Some(metatable) = lua.metatable(value) else { return Value::NIL };
    let stand_in = metatable.field(lua.key(Event::Metatable));
    if stand_in.is_nil() { metatable.into() } else { stand_in }
}

pub fn getmetatable(vm: &mut Vm) -> NativeResult {
    vm.give(visible_metatable(&vm.language, vm.check_any(0)?))
}

pub const GET_METATABLE: Helper<Lua, 1> =
    Helper::define("getmetatable", Effects::READS, |cx, [value]| visible_metatable(cx.language(), value));

/// The second argument of both `setmetatable` functions.
pub fn check_metatable(vm: &Vm) -> Result<Option<Table>, Error> {
    match vm.arguments().get(1) {
        Some(&value) if value.is_nil() || Table::of(value).is_some() => Ok(Table::of(value)),
        _ => Err(vm.wrong_type(1, "nil or table")),
    }
}

pub fn setmetatable(vm: &mut Vm) -> NativeResult {
    let table = vm.check_table(0)?.into();
    let metatable = check_metatable(vm)?;
    if !vm.language.metamethod(table, Event::Metatable).is_nil() {
        return Err(Error::library("cannot change a protected metatable"));
    }
    operators::set_metatable(vm, table, metatable);
    vm.give(table)
}

const SETTING: Effects = layout::STORING.writing(layout::METATABLES);

/// For any table that is not watched, and any metatable without a finalizer. It keeps the table from being
/// optimized away, as a weak one must not be.
const SET_METATABLE: Helper<Lua, 2> =
    Helper::refusing("setmetatable", SETTING, |cx: &mut HelperContext, [value, metatable]| {
        let (table, metatable) = (Table::of(value)?, Table::of(metatable)?);
        let (heap, lua) = cx.parts_mut();
        let is_simple = !table.shape().is_own()
            && lua.metamethod(value, Event::Metatable).is_nil()
            && metatable.find_field(&lua.tables, lua.key(Event::Gc)).is_nil();
        is_simple.then(|| {
            _ = table.replace_metatable(heap, &lua.tables, Some(metatable));
            value
        })
    });

/// The last entry that a node has room for takes any shapes, as a constructor may serve many classes.
pub fn entry_for_setmetatable(vm: &mut Vm, node: &Node, entry: Entry) -> Entry {
    let has_room = node.caches.len() + 1 < MAX_ENTRIES;
    let for_shapes = has_room.then(|| entry_for_shapes(vm, node, &entry)).flatten();
    for_shapes.unwrap_or(entry)
}

/// `setmetatable` is a plain store if the table is not watched and the metatable means nothing to the collector.
fn entry_for_shapes(vm: &mut Vm, node: &Node, general: &Entry) -> Option<Entry> {
    let first = vm.position_of(node.a.slot() + 1);
    let &[table, metatable] = vm.span(first..vm.top()) else { return None };
    let (table, metatable) = (Table::of(table)?, Table::of(metatable)?);
    let mut watch = Watch::default();
    let mut lacks = |event| watch.guarded_field(vm, metatable, vm.language.key(event)) == Some(Value::NIL);
    let is_unseen = lacks(Event::Gc) && lacks(Event::Mode);
    let entry = Entry {
        shape: Some(table.shape()),
        next_shape: Some(metatable.shape()),
        value: general.value,
        ..Entry::new(general.action)
    };
    (is_unseen && !table.shape().is_own()).then(|| watch.seal(vm, entry))
}

pub fn inline_setmetatable<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    entry: &Entry,
    table: M::Value,
    metatable: M::Value,
) -> Step<M> {
    if entry.shape.is_none() {
        return by_helper(m, node, &SET_METATABLE, [table, metatable]);
    }
    let (table, metatable) = (m.expect(table, TABLE)?, m.expect(metatable, TABLE)?);
    let (object, pointer) = (m.as_pointer(table), m.as_pointer(metatable));
    cache::expect_plain(m, object)?;
    for (table, expected) in [(object, entry.shape), (pointer, entry.next_shape)] {
        let shape = m.load_pointer(table, layout::SHAPE);
        m.expect_object(shape, expected.ok_or(Miss)?)?;
    }
    if let Some(assumption) = entry.assumption {
        m.assume(assumption)?;
    }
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
