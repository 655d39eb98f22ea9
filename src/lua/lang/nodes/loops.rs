//! Jumps and loops. The loop's state is in the slots from the node's `a` up.
//!
//! An integer loop keeps its index, its last index and its step. A traversal by `next` keeps its
//! [`Cursor`] in the payload of the nil that is its fourth slot.

use super::arithmetic::{FLOAT, INT};
use super::{Step, calls, index, lua, packed, variables};
use crate::abi::{After, Count};
use crate::attempt;
use crate::base::{Binary, Compare, Effects};
use crate::heap::{Tag, Value};
use crate::lua::lang::chain::{self, Reach};
use crate::lua::lang::error::{Error, type_name};
use crate::lua::lang::extension::{Library, LibraryState};
use crate::lua::lang::state::{Event, TABLE};
use crate::lua::lang::{Function, HelperContext, Lua, Node, Vm, operators, work};
use crate::lua::object::table::{Cursor, Table, layout};
use crate::vm::{Arm, Helper, Machine, Miss, Slow};

pub const UP: Arm = Arm::new(0, "Up");
pub const DOWN: Arm = Arm::new(2, "Down");
pub const STEPPED: Arm = Arm::new(3, "Stepped");

pub const IPAIRS: Arm = Arm::new(0, "Ipairs");
pub const ARRAY: Arm = Arm::new(1, "Array");
pub const NEXT: Arm = Arm::new(2, "Next");
pub const CALL: Arm = Arm::new(3, "Call");
/// `ipairs` has run out of the array of a table that may have more.
pub const INHERITED: Arm = Arm::new(4, "Inherited");
/// Another of the library's iterators, until one has needed a real call.
pub const LIBRARY: Arm = Arm::new(8, "Library");
/// An iterator that acts through its `__call`.
pub const OBJECT: Arm = Arm::new(9, "Object");

/// The last index of an integer loop, or nil if it has none.
fn last_index(cx: &HelperContext, start: i64, limit: Value, step: i64) -> Option<Value> {
    let limit = operators::to_number(cx, limit)?;
    // As in Lua 5.4.8, NaN counts as lower than every integer.
    let limit = match limit.as_float().map(|float| float.max(f64::NEG_INFINITY)) {
        None => limit.bits() as i64,
        Some(float) if (step > 0 && float < i64::MIN as f64) || (step < 0 && float >= i64::MAX as f64) => {
            return Some(Value::NIL);
        }
        Some(float) => (if step > 0 { float.floor() } else { float.ceil() }) as i64,
    };
    if if step > 0 { start > limit } else { start < limit } {
        return Some(Value::NIL);
    }
    let steps = limit.abs_diff(start).checked_div(step.unsigned_abs())?;
    Some(Value::int(start.wrapping_add((steps as i64).wrapping_mul(step))))
}

#[inline(always)]
fn enter<M: Machine<Lua>>(m: &mut M, node: &Node, runs: M::Bool, state: [M::Value; 3]) -> Step<M> {
    m.branch(
        node,
        runs,
        #[inline(always)]
        |m, runs| {
            if !runs {
                return m.jump(node);
            }
            for (offset, value) in state.into_iter().enumerate() {
                m.set(node.a.slot() + offset, value);
            }
            m.produce(node.a.slot() + 3, state[0])
        },
    )
}

#[inline(always)]
fn enter_by_ones<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    [start, limit, step]: [M::Value; 3],
    by: i64,
) -> Step<M> {
    let start = m.expect_int(start)?;
    let limit = m.expect_int(limit)?;
    let step = m.expect_int(step)?;
    let unit = m.int(by);
    m.require(Compare::Eq, step, unit)?;
    let runs =
        if by > 0 { m.int_test(Compare::Le, start, limit) } else { m.int_test(Compare::Le, limit, start) };
    let state = [m.box_int(start), m.box_int(limit), m.box_int(unit)];
    enter(m, node, runs, state)
}

#[inline(always)]
pub fn prepare<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    const LAST: Helper<Lua, 3> = Helper::define("last index", Effects::PURE, |cx, [start, limit, step]| {
        if !work::may_read(cx, limit) {
            return Value::MISSING;
        }
        let step = Some(step.bits() as i64).filter(|&step| step != 0);
        step.and_then(|step| last_index(cx, start.bits() as i64, limit, step)).unwrap_or(Value::MISSING)
    });
    const TO_FLOAT: Helper<Lua, 1> = Helper::define("to float", Effects::PURE, |cx, [value]| {
        if !work::may_read(cx, value) {
            return Value::MISSING;
        }
        operators::to_number(cx, value).and_then(operators::as_float).map_or(Value::MISSING, Value::float)
    });
    let state = [m.get(node.a.slot()), m.get(node.a.slot() + 1), m.get(node.a.slot() + 2)];
    attempt!(m, node, UP, enter_by_ones(m, node, state, 1));
    m.out_of_line(move |m| {
        attempt!(m, node, DOWN, enter_by_ones(m, node, state, -1));
        attempt!(m, node, STEPPED, {
            let (start, step) = (m.expect(state[0], Tag::INT)?, m.expect(state[2], Tag::INT)?);
            let last = m.try_helper(&LAST, [start, state[1], step])?;
            let runs = m.is(last, Tag::INT);
            let last = m.as_int(last);
            let last = m.box_int(last);
            enter(m, node, runs, [start, last, step])
        });
        attempt!(m, node, FLOAT, {
            let ints = (m.is(state[0], Tag::INT), m.is(state[2], Tag::INT));
            let both = m.and(ints.0, ints.1);
            let either_is_not = m.not(both);
            m.guard(either_is_not)?;
            let [start, limit, step] = state.map(|value| m.helper(&TO_FLOAT, [value]));
            let (start, limit, step) =
                (m.expect_float(start)?, m.expect_float(limit)?, m.expect_float(step)?);
            let zero = m.float(0.0);
            let is_zero = m.float_test(Compare::Eq, step, zero);
            let moves = m.not(is_zero);
            m.guard(moves)?;
            let is_over = float_order(m, Compare::Lt, limit, start, step);
            let runs = m.not(is_over);
            let state = [start, limit, step].map(|float| m.box_float(float));
            enter(m, node, runs, state)
        });
        m.slowly(node, refuse)
    })
}

/// Compares `a` with `b` for a positive step, and `b` with `a` otherwise.
#[inline(always)]
fn float_order<M: Machine<Lua>>(m: &mut M, op: Compare, a: M::Float, b: M::Float, step: M::Float) -> M::Bool {
    let zero = m.float(0.0);
    let rises = m.float_test(Compare::Lt, zero, step);
    let (low, high) = (m.select_float(rises, a, b), m.select_float(rises, b, a));
    m.float_test(op, low, high)
}

fn refuse(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    vm.enable(node, Arm::SLOW);
    let value = |offset| vm.slot(node.a.slot() + offset);
    let steps_by_zero = value(0).tag() == Tag::INT && value(2) == Value::int(0);
    let parts = [(1, "limit"), (2, "step"), (0, "initial value")];
    Err(
        match parts
            .into_iter()
            .find(|&(offset, _)| !steps_by_zero && operators::to_number(vm, value(offset)).is_none())
        {
            Some((offset, part)) => {
                let found = type_name(&vm.language, value(offset));
                Error::runtime(
                    [b"bad 'for' ", part.as_bytes(), b" (number expected, got ", found, b")"].concat(),
                )
            }
            None => Error::runtime("'for' step is zero"),
        },
    )
}

#[inline(always)]
fn advance<M: Machine<Lua>>(m: &mut M, node: &Node, goes_on: M::Bool, next: M::Value) -> Step<M> {
    m.fork(
        goes_on,
        #[inline(always)]
        |m, goes_on| {
            if !goes_on {
                return m.next();
            }
            m.set(node.a.slot(), next);
            m.set(node.a.slot() + 3, next);
            m.loop_back(node)
        },
    )
}

#[inline(always)]
pub fn numeric_step<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let (index, limit, step) = (m.get(node.a.slot()), m.get(node.a.slot() + 1), m.get(node.a.slot() + 2));
    attempt!(m, node, INT, {
        let step = m.expect_int(step)?;
        let index = m.as_int(index);
        let last = m.as_int(limit);
        let is_last = m.int_test(Compare::Eq, index, last);
        let next = m.int_op(Binary::Add, index, step);
        let goes_on = m.not(is_last);
        let next = m.box_int(next);
        advance(m, node, goes_on, next)
    });
    attempt!(m, node, FLOAT, {
        let step = m.expect_float(step)?;
        let index = m.as_float(index);
        let limit = m.as_float(limit);
        let next = m.float_op(Binary::Add, index, step);
        let goes_on = float_order(m, Compare::Le, next, limit, step);
        let next = m.box_float(next);
        advance(m, node, goes_on, next)
    });
    m.respecialize(node, |_, _| Err(Error::runtime("'for' step is no longer a number")))
}

#[inline(always)]
fn expect_iterator<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    expected: Option<Function>,
) -> Result<M::Ptr, Miss> {
    let (iterator, subject) = (m.get(node.a.slot()), m.get(node.a.slot() + 1));
    let iterator = m.expect_pointer(iterator, Tag::FUNCTION)?;
    m.expect_object(iterator, expected.ok_or(Miss)?)?;
    m.expect_pointer(subject, TABLE)
}

#[inline(always)]
fn yield_pair<M: Machine<Lua>>(m: &mut M, node: &Node, key: M::Value, value: M::Value) -> Step<M> {
    m.set(node.a.slot() + 4, key);
    m.set(node.a.slot() + 5, value);
    variables::clear(m, node.a.slot() + 6, node.b.number().saturating_sub(2));
    m.next()
}

#[inline(always)]
fn expect_cursor<M: Machine<Lua>>(m: &mut M, node: &Node) -> Result<(M::Ptr, M::Int), Miss> {
    let table = expect_iterator(m, node, lua(m).library.entry_iterator())?;
    let cursor = m.get(node.a.slot() + 3);
    let cursor = m.expect(cursor, Tag::NIL)?;
    Ok((table, m.as_int(cursor)))
}

#[inline(always)]
fn yield_entry<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    cursor: M::Int,
    key: M::Value,
    value: M::Value,
) -> Step<M> {
    let cursor = m.tagged(Tag::NIL, cursor);
    m.set(node.a.slot() + 3, cursor);
    yield_pair(m, node, key, value)
}

#[inline(always)]
pub fn call_iterator<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let control = m.get(node.a.slot() + 2);
    attempt!(m, node, IPAIRS, {
        let table = expect_iterator(m, node, lua(m).library.item_iterator())?;
        let position = m.expect_int(control)?;
        let index = m.int_op_by(Binary::Add, position, 1);
        let inside = index::is_in_array(m, table, position);
        let index = m.box_int(index);
        m.fork(
            inside,
            #[inline(always)]
            |m, inside| {
                if !inside {
                    return m.out_of_line(move |m| beyond_array(m, node, table, position, index));
                }
                let (_, value) = index::present_item(m, table, position)?;
                yield_pair(m, node, index, value)
            },
        )
    });
    m.out_of_line(move |m| other_iterator(m, node, control))
}

fn beyond_array<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    table: M::Ptr,
    position: M::Int,
    index: M::Value,
) -> Step<M> {
    const IS_ABSENT: Helper<Lua, 2> = Helper::define("is absent", Effects::READS, |cx, [table, index]| {
        let found = chain::follow(cx, Event::Index, table, |table| table.get(index));
        Value::bool(matches!(found, Reach::Table(_, value) if value.is_nil()))
    });
    let nil = m.value(Value::NIL);
    attempt!(m, {
        index::plain_length(m, table)?;
        yield_pair(m, node, nil, nil)
    });
    attempt!(m, packed::read(m, node, table, position, |m, value| yield_pair(m, node, index, value)));
    m.specialization(node, INHERITED, |m| {
        let table = m.box_pointer(TABLE, table);
        let is_absent = m.helper(&IS_ABSENT, [table, index]);
        m.expect(is_absent, Tag::TRUE)?;
        yield_pair(m, node, nil, nil)
    })
}

fn other_iterator<M: Machine<Lua>>(m: &mut M, node: &Node, control: M::Value) -> Step<M> {
    /// Leaves the next key and value in the scratch object, and gives the new cursor.
    const ADVANCE: Helper<Lua, 3> = Helper::define(
        "next",
        Effects::READS.using_scratch(layout::SCRATCH),
        |cx, [table, cursor, control]| {
            let table = Table(table.cast());
            let mut cursor = Cursor(cursor.bits());
            if cursor.0 == 0 {
                // Later steps follow the loop's poll, but there may be none before the first.
                work::spend_on(cx, control);
                if cx.must_stop() {
                    return Value::MISSING;
                }
                let Some(position) = table.position_after(control) else { return Value::MISSING };
                cursor = Cursor(position as u64);
            }
            let (cursor, key, value) =
                table.advance(cx.heap(), cursor).unwrap_or((Cursor(0), Value::NIL, Value::NIL));
            cx.language().scratch.0[0].set(key);
            cx.language().scratch.0[1].set(value);
            Value::int(cursor.0 as i64)
        },
    );
    attempt!(m, node, ARRAY, {
        let (table, position) = expect_cursor(m, node)?;
        let zero = m.int(0);
        let has_begun = m.int_test(Compare::Below, zero, position);
        let is_first = m.is(control, Tag::NIL);
        let is_current = m.or(has_begun, is_first);
        m.guard(is_current)?;
        let index = m.int_op_by(Binary::Add, position, 1);
        let key = m.box_int(index);
        attempt!(m, {
            let (_, value) = index::present_item(m, table, position)?;
            yield_entry(m, node, index, key, value)
        });
        packed::read(m, node, table, position, |m, value| yield_entry(m, node, index, key, value))
    });
    attempt!(m, node, NEXT, {
        let (table, cursor) = expect_cursor(m, node)?;
        let arguments = [m.box_pointer(TABLE, table), m.box_int(cursor), control];
        let cursor = m.helper(&ADVANCE, arguments);
        let cursor = m.expect_int(cursor)?;
        let key = index::scratch(m, 0);
        let value = index::scratch(m, 1);
        yield_entry(m, node, cursor, key, value)
    });
    if !node.has(CALL) {
        let iterator = m.get(node.a.slot());
        attempt!(
            m,
            node,
            LIBRARY,
            LibraryState::step_iterator(m, iterator, node.a.slot() + 4, node.b.number())
        );
    }
    attempt!(m, node, CALL, {
        let (iterator, subject) = (m.get(node.a.slot()), m.get(node.a.slot() + 1));
        let call = [m.expect(iterator, Tag::FUNCTION)?, subject, control];
        // Calling `next` itself would leave the cursor behind.
        let function = m.as_pointer(iterator);
        let next = m.pointer(lua(m).library.entry_iterator().map(Into::into));
        let is_next = m.same(function, next);
        let is_other = m.not(is_next);
        m.guard(is_other)?;
        call_for_items(m, node, &call)
    });
    attempt!(m, node, OBJECT, {
        let (iterator, subject) = (m.get(node.a.slot()), m.get(node.a.slot() + 1));
        m.reject(iterator, Tag::FUNCTION)?;
        let handler = calls::expect_metamethod(m, iterator, Event::Call)?;
        call_for_items(m, node, &[handler, iterator, subject, control])
    });
    m.slowly(node, |vm, node| {
        let call = [0, 1, 2].map(|offset| vm.slot(node.a.slot() + offset));
        Ok(calls::call_slowly(vm, node, vm.position_of(node.a.slot() + 4), &call, node.b.number()))
    })
}

/// Calls the first value with the others. The results are the loop's variables.
#[inline(always)]
fn call_for_items<M: Machine<Lua>>(m: &mut M, node: &Node, call: &[M::Value]) -> Step<M> {
    let first = node.a.slot() + 4;
    for (offset, &value) in call.iter().enumerate() {
        m.set(first + offset, value);
    }
    m.call(node, first, Count::exactly(call.len() - 1), Count::exactly(node.b.number()), After::Next)
}

#[inline(always)]
pub fn generic_step<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let key = m.get(node.a.slot() + 4);
    let is_over = m.is(key, Tag::NIL);
    m.branch(
        node,
        is_over,
        #[inline(always)]
        |m, is_over| {
            if is_over {
                return m.next();
            }
            m.set(node.a.slot() + 2, key);
            m.loop_back(node)
        },
    )
}
