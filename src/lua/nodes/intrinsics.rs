//! The common cases of library functions that matter in loops, written over `Machine` so that they
//! inline. Where one misses, the call goes to the library function itself.

use super::arithmetic::to_float;
use super::cache::{self, Action, Entry};
use super::lookup::Watch;
use super::{Op, Step, index, lua, variables};
use crate::attempt;
use crate::heap::{Header, Str, Tag, Value};
use crate::lua::library::protect::Catcher;
use crate::lua::state::{Event, TABLE};
use crate::lua::table::{Origin, Table, layout};
use crate::lua::{Function, Lua, Node, Vm, operators};
use crate::node::{After, AliasClass, Arm, Binary, Compare, Effects, Field, Helper, Machine, Miss, Unary};

macro_rules! intrinsics {
    ($($name:ident $module:literal $field:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Intrinsic { $($name,)* }

        const ALL: &[(Intrinsic, &str, &str)] = &[$((Intrinsic::$name, $module, $field),)*];
    };
}

intrinsics! {
    Type "" "type" Assert "" "assert" Select "" "select" Pairs "" "pairs" Ipairs "" "ipairs"
    RawGet "" "rawget" RawSet "" "rawset" RawEqual "" "rawequal"
    SetMetatable "" "setmetatable" GetMetatable "" "getmetatable"
    Pcall "" "pcall" Xpcall "" "xpcall"
    Floor "math" "floor" Ceil "math" "ceil" Abs "math" "abs" Min "math" "min" Max "math" "max"
    Sqrt "math" "sqrt" Sin "math" "sin" Cos "math" "cos" Exp "math" "exp"
    Byte "string" "byte" Char "string" "char" Len "string" "len" Sub "string" "sub"
    Insert "table" "insert" Remove "table" "remove"
}

const INT: Arm = Arm::new(2, "Int");
const FLOAT: Arm = Arm::new(3, "Float");
const OTHER: Arm = Arm::new(4, "Other");

const MAX_ENTRIES: usize = 4;

/// Notes in each such library function's header which intrinsic it is.
pub fn mark_intrinsics(vm: &mut Vm) {
    for (number, &(_, module, field)) in (1..).zip(ALL) {
        let globals = vm.language.globals;
        let module = if module.is_empty() { Some(globals) } else { Table::of(globals.named(vm, module)) };
        if let Some(function) = module.and_then(|module| module.named(vm, field).as_ref()) {
            function.header().small.set(number);
        }
    }
}

/// Caches the callee, if it is an intrinsic that the node has not tried on these arguments yet.
pub fn learn(vm: &mut Vm, node: &Node, callee: Function) -> bool {
    let known = usize::from(callee.header().small.get()).checked_sub(1).map(|index| ALL[index].0);
    let Some(intrinsic) = known.filter(|_| node.caches.len() < MAX_ENTRIES && !node.has_churned()) else {
        return false;
    };
    let mut entry = Entry { value: callee.into(), ..Entry::new(Action::Intrinsic(intrinsic)) };
    if intrinsic == Intrinsic::SetMetatable {
        let Some(shapes) = metatable_shapes(vm, node, entry) else { return false };
        entry = shapes;
    }
    vm.uncache(node, |old| old.assumption.is_some_and(|assumption| !assumption.holds()));
    let is_new = !node
        .caches
        .iter()
        .any(|old| (old.value, old.shape, old.next_shape) == (entry.value, entry.shape, entry.next_shape));
    if is_new {
        vm.cache(node, entry);
    }
    is_new
}

/// `setmetatable` is a plain store if the table is not watched and the metatable means nothing
/// to the collector. Otherwise the real call also keeps the table from being optimized away.
fn metatable_shapes(vm: &mut Vm, node: &Node, entry: Entry) -> Option<Entry> {
    let first = vm.position_of(node.a.slot() + 1);
    let &[table, metatable] = vm.span(first..vm.top()) else { return None };
    let (table, metatable, mut watch) = (Table::of(table)?, Table::of(metatable)?, Watch::default());
    let mut lacks = |event| watch.guarded_field(vm, metatable, vm.language.key(event)) == Some(Value::NIL);
    let is_unseen = lacks(Event::Gc) && lacks(Event::Mode);
    let entry = Entry { shape: Some(table.shape()), next_shape: Some(metatable.shape()), ..entry };
    (is_unseen && !table.shape().is_own()).then(|| watch.seal(vm, entry))
}

#[inline(never)]
pub fn run_cached<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let count = m.resolve(node, node.a.slot() + 1, node.b.count()).ok_or(Miss)?;
    let function = m.get(node.a.slot());
    let function = m.expect_pointer(function, Tag::FUNCTION)?;
    for entry in node.caches.iter() {
        attempt!(m, {
            m.expect_object(function, entry.value.as_ref().ok_or(Miss)?)?;
            run(m, node, entry, count)
        });
    }
    Err(Miss)
}

/// Ends the call with the values that are in the slots from the function's up.
#[inline(always)]
fn conclude<M: Machine<Lua>>(m: &mut M, node: &Node, count: usize) -> Step<M> {
    match node.c.count().fixed() {
        Some(wanted) => variables::clear(m, node.a.slot() + count, wanted.saturating_sub(count)),
        None if node.op == Op::TailCall => {
            return m.finish(node, node.a.slot(), crate::node::Count::exactly(count));
        }
        None => m.leave_open(node.a.slot() + count),
    }
    m.next()
}

#[inline(always)]
fn give<M: Machine<Lua>>(m: &mut M, node: &Node, value: M::Value) -> Step<M> {
    m.set(node.a.slot(), value);
    conclude(m, node, 1)
}

#[inline(always)]
fn give_int<M: Machine<Lua>>(m: &mut M, node: &Node, int: M::Int) -> Step<M> {
    let value = m.box_int(int);
    give(m, node, value)
}

#[inline(always)]
fn give_float<M: Machine<Lua>>(m: &mut M, node: &Node, float: M::Float) -> Step<M> {
    let value = m.box_float(float);
    give(m, node, value)
}

/// Returns the arguments from the one with this index on.
fn give_arguments<M: Machine<Lua>>(m: &mut M, node: &Node, first: usize, count: usize) -> Step<M> {
    for index in first..count {
        let value = m.get(node.a.slot() + 1 + index);
        m.set(node.a.slot() + (index - first), value);
    }
    conclude(m, node, count.saturating_sub(first))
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

/// The string at an index of one of the engine's directories.
#[inline(always)]
fn directory_entry<M: Machine<Lua>>(m: &mut M, directory: M::Ptr, index: M::Int) -> M::Value {
    let bytes = m.int_op_by(Binary::Mul, index, size_of::<usize>() as i64);
    let entry = m.offset(directory, bytes);
    let string = m.load_pointer(entry, Field::at(Header::SIZE, AliasClass::IMMUTABLE));
    m.box_pointer(Tag::STRING, string)
}

/// Longer argument lists are left to the library, since a frame may not have slots for them.
const MAX_ARGUMENTS: usize = 200;

#[inline(always)]
fn run<M: Machine<Lua>>(m: &mut M, node: &Node, entry: &Entry, count: usize) -> Step<M> {
    use Intrinsic::*;
    let Action::Intrinsic(intrinsic) = entry.action else { return Err(Miss) };
    let argument = |m: &mut M, index: usize| {
        if index < count { m.get(node.a.slot() + 1 + index) } else { m.value(Value::NIL) }
    };
    let (a, b, c) = (argument(m, 0), argument(m, 1), argument(m, 2));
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
            attempt!(m, node, INT, {
                cache::expect_plain(m, pointer)?;
                give_iterator(m, node, lua(m).library.next, table, Value::NIL)
            });
            m.specialization(node, OTHER, |m| {
                let handler = m.helper(&PAIRS_HANDLER, [table]);
                m.expect(handler, Tag::NIL)?;
                give_iterator(m, node, lua(m).library.next, table, Value::NIL)
            })
        }
        (Ipairs, 1) => give_iterator(m, node, lua(m).library.ipairs_step, a, Value::int(0)),
        (RawGet, 2) => by_helper(m, node, &RAW_GET, [a, b]),
        (RawSet, 3) => by_helper(m, node, &RAW_SET, [a, b, c]),
        (RawEqual, 2) => by_helper(m, node, &RAW_EQUAL, [a, b]),
        (GetMetatable, 1) => by_helper(m, node, &GET_METATABLE, [a]),
        (SetMetatable, 2) => set_metatable(m, node, entry, a, b),
        (Pcall, 1..=MAX_ARGUMENTS) => protected_call(m, node, entry, a, None, count - 1),
        (Xpcall, 2..=MAX_ARGUMENTS) => protected_call(m, node, entry, a, Some(b), count - 2),
        (Floor, 1) => round(m, node, Unary::Floor, a),
        (Ceil, 1) => round(m, node, Unary::Ceil, a),
        (Abs, 1) => abs(m, node, a),
        (Min, 2) => choose(m, node, [b, a], [a, b]),
        (Max, 2) => choose(m, node, [a, b], [a, b]),
        (Sqrt | Sin | Cos | Exp, 1) => {
            attempt!(m, node, FLOAT, of_float(m, node, intrinsic, (a, Tag::FLOAT)));
            m.specialization(node, INT, |m| of_float(m, node, intrinsic, (a, Tag::INT)))
        }
        (Len, 1) => {
            let string = index::expect_string(m, a)?;
            let length = m.load_int(string, index::STRING_LENGTH);
            give_int(m, node, length)
        }
        (Byte, 1..=3) => {
            let first = if count == 1 { m.value(Value::int(1)) } else { b };
            let byte = single_byte(m, a, first, if count == 3 { c } else { first })?;
            give_int(m, node, byte)
        }
        (Char, 1) => {
            let (byte, limit) = (m.expect_int(a)?, m.int(256));
            m.require(Compare::Below, byte, limit)?;
            give_character(m, node, byte)
        }
        (Sub, 2 | 3) => {
            attempt!(m, node, INT, {
                let byte = single_byte(m, a, b, c)?;
                give_character(m, node, byte)
            });
            m.specialization(node, OTHER, |m| by_helper(m, node, &SUB, [a, b, c]))
        }
        (Insert, 2) => {
            attempt!(m, node, INT, {
                let table = m.expect_pointer(a, TABLE)?;
                let length = index::plain_length(m, table)?;
                index::append(m, table, length, b)?;
                conclude(m, node, 0)
            });
            m.specialization(node, OTHER, |m| {
                m.try_helper(&PUSH, [a, b])?;
                conclude(m, node, 0)
            })
        }
        (Remove, 1) => by_helper(m, node, &POP, [a]),
        _ => Err(Miss),
    }
}

#[inline(always)]
fn by_helper<M: Machine<Lua>, const N: usize>(
    m: &mut M,
    node: &Node,
    helper: &Helper<Lua, N>,
    arguments: [M::Value; N],
) -> Step<M> {
    let result = m.try_helper(helper, arguments)?;
    give(m, node, result)
}

const PAIRS_HANDLER: Helper<Lua, 1> =
    Helper::new("__pairs", Effects::READS, |vm, [table]| vm.language.metamethod(table, Event::Pairs));

const RAW_GET: Helper<Lua, 2> = Helper::new("rawget", Effects::READS, |_, [table, key]| {
    Table::of(table).map_or(Value::MISSING, |table| table.get(key))
});

const RAW_SET: Helper<Lua, 3> = Helper::new("rawset", layout::STORING, |vm, [table, key, value]| {
    let stored = Table::of(table)
        .is_some_and(|table| index::raw_store(vm, table, key, value, Origin::Computed).is_nil());
    if stored { table } else { Value::MISSING }
});

const RAW_EQUAL: Helper<Lua, 2> =
    Helper::new("rawequal", Effects::PURE, |_, [a, b]| Value::bool(operators::raw_equal(a, b)));

const GET_METATABLE: Helper<Lua, 1> = Helper::new("getmetatable", Effects::READS, |vm, [value]| {
    let Some(metatable) = vm.language.metatable(value) else { return Value::NIL };
    Some(metatable.field(vm.language.key(Event::Metatable)))
        .filter(|shown| !shown.is_nil())
        .unwrap_or(metatable.into())
});

const SUB: Helper<Lua, 3> = Helper::new("sub", Effects::READS, |vm, [string, first, last]| {
    let (Some(string), Some(first), Some(last)) =
        (string.get::<Str>(), first.as_int(), last.as_int().or(last.is_nil().then_some(-1)))
    else {
        return Value::MISSING;
    };
    let length = string.bytes().len() as i64;
    let from_start = |index: i64| if index < 0 { index + length + 1 } else { index };
    let (first, last) = (from_start(first).max(1), from_start(last).min(length));
    let part = if first > last { &[][..] } else { &string.bytes()[first as usize - 1..last as usize] };
    vm.heap.string(part).map_or(Value::MISSING, Value::from)
});

fn plain_table(vm: &Vm, value: Value) -> Option<Table> {
    let is_plain = |event| vm.language.metamethod(value, event).is_nil();
    let table = Table::of(value)?;
    (table.metatable(&vm.language).is_none()
        || [Event::Length, Event::Index, Event::NewIndex].into_iter().all(is_plain))
    .then_some(table)
}

const PUSH: Helper<Lua, 2> = Helper::new("push", layout::STORING, |vm, [table, value]| {
    let pushed = plain_table(vm, table)
        .and_then(|table| table.set_item(vm, table.length().wrapping_add(1), value).ok());
    pushed.map_or(Value::MISSING, |()| Value::NIL)
});

const POP: Helper<Lua, 1> = Helper::new("pop", layout::STORING, |vm, [table]| {
    let Some(table) = plain_table(vm, table) else { return Value::MISSING };
    let (index, last) = (table.length(), table.item(table.length()));
    table.set_item(vm, index, Value::NIL).map_or(Value::MISSING, |()| last)
});

fn select<M: Machine<Lua>>(m: &mut M, node: &Node, selector: M::Value, count: usize) -> Step<M> {
    attempt!(m, node, OTHER, {
        let string = m.expect_pointer(selector, Tag::STRING)?;
        m.expect_object(string, lua(m).characters.0[usize::from(b'#')])?;
        let count = m.int(count as i64 - 1);
        give_int(m, node, count)
    });
    m.specialization(node, INT, |m| {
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
    give(m, node, table)
}

fn round<M: Machine<Lua>>(m: &mut M, node: &Node, direction: Unary, value: M::Value) -> Step<M> {
    attempt!(m, node, FLOAT, {
        let float = m.expect_float(value)?;
        let (magnitude, limit) = (m.float_unary(Unary::Abs, float), m.float(2f64.powi(63)));
        let fits = m.float_test(Compare::Lt, magnitude, limit);
        m.guard(fits)?;
        let rounded = m.float_unary(direction, float);
        let int = m.float_to_int(rounded);
        give_int(m, node, int)
    });
    m.specialization(node, INT, |m| {
        let int = m.expect(value, Tag::INT)?;
        give(m, node, int)
    })
}

fn abs<M: Machine<Lua>>(m: &mut M, node: &Node, value: M::Value) -> Step<M> {
    attempt!(m, node, INT, {
        let (int, zero) = (m.expect_int(value)?, m.int(0));
        let (is_negative, negated) = (m.int_test(Compare::Lt, int, zero), m.int_op(Binary::Sub, zero, int));
        let result = m.select_int(is_negative, negated, int);
        give_int(m, node, result)
    });
    m.specialization(node, FLOAT, |m| {
        let float = m.expect_float(value)?;
        let result = m.float_unary(Unary::Abs, float);
        give_float(m, node, result)
    })
}

/// Gives the second argument if `low < high`, and else the first.
fn choose<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    [low, high]: [M::Value; 2],
    [a, b]: [M::Value; 2],
) -> Step<M> {
    attempt!(m, node, INT, {
        let (low, high, a, b) = (m.expect_int(low)?, m.expect_int(high)?, m.as_int(a), m.as_int(b));
        let is_less = m.int_test(Compare::Lt, low, high);
        let result = m.select_int(is_less, b, a);
        give_int(m, node, result)
    });
    m.specialization(node, FLOAT, |m| {
        let (low, high, a, b) = (m.expect_float(low)?, m.expect_float(high)?, m.as_float(a), m.as_float(b));
        let is_less = m.float_test(Compare::Lt, low, high);
        let result = m.select_float(is_less, b, a);
        give_float(m, node, result)
    })
}

fn of_float<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    intrinsic: Intrinsic,
    argument: (M::Value, Tag),
) -> Step<M> {
    fn apply(function: fn(f64) -> f64, [value]: [Value; 1]) -> Value {
        Value::float(function(f64::from_bits(value.bits())))
    }
    const SIN: Helper<Lua, 1> = Helper::new("sin", Effects::PURE, |_, value| apply(f64::sin, value));
    const COS: Helper<Lua, 1> = Helper::new("cos", Effects::PURE, |_, value| apply(f64::cos, value));
    const EXP: Helper<Lua, 1> = Helper::new("exp", Effects::PURE, |_, value| apply(f64::exp, value));
    let float = to_float(m, argument)?;
    let helper = match intrinsic {
        Intrinsic::Sin => &SIN,
        Intrinsic::Cos => &COS,
        Intrinsic::Exp => &EXP,
        _ => {
            let root = m.float_unary(Unary::Sqrt, float);
            return give_float(m, node, root);
        }
    };
    let argument = m.box_float(float);
    let result = m.helper(helper, [argument]);
    let result = m.as_float(result);
    give_float(m, node, result)
}

/// Misses unless `first..=last` is exactly one byte of the string, counted from its start.
#[inline(always)]
fn single_byte<M: Machine<Lua>>(
    m: &mut M,
    string: M::Value,
    first: M::Value,
    last: M::Value,
) -> Result<M::Int, Miss> {
    let (string, first, last) = (index::expect_string(m, string)?, m.expect_int(first)?, m.expect_int(last)?);
    m.require(Compare::Eq, first, last)?;
    let (position, length) = (m.int_op_by(Binary::Add, first, -1), m.load_int(string, index::STRING_LENGTH));
    m.require(Compare::Below, position, length)?;
    let byte = m.offset(string, position);
    Ok(m.load_int(byte, Field::<u8>::at(Str::BYTES_OFFSET, AliasClass::IMMUTABLE)))
}

#[inline(always)]
fn give_character<M: Machine<Lua>>(m: &mut M, node: &Node, byte: M::Int) -> Step<M> {
    let characters = m.object(lua(m).characters);
    let string = directory_entry(m, characters, byte);
    give(m, node, string)
}
