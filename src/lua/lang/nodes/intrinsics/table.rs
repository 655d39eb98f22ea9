//! Intrinsics of the `table` library.

use super::results::{by_helper, conclude};
use super::{COMMON, Intrinsic, OTHER};
use crate::attempt;
use crate::heap::Value;
use crate::lua::lang::nodes::{Step, index};
use crate::lua::lang::state::TABLE;
use crate::lua::lang::{Lua, Node};
use crate::lua::library::table::plain;
use crate::lua::object::table::layout;
use crate::vm::{Helper, Machine, Miss};

#[inline(always)]
pub fn run<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    intrinsic: Intrinsic,
    count: usize,
    [a, b, _]: [M::Value; 3],
) -> Step<M> {
    use Intrinsic::*;
    match (intrinsic, count) {
        (Insert, 2) => {
            attempt!(m, node, COMMON, {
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

const PUSH: Helper<Lua, 2> = Helper::define("push", layout::STORING, |cx, [table, value]| {
    let pushed = plain(cx, table)
        .and_then(|table| table.set_item(cx.heap_mut(), table.length().wrapping_add(1), value).ok());
    pushed.map_or(Value::MISSING, |()| Value::NIL)
});

const POP: Helper<Lua, 1> = Helper::define("pop", layout::STORING, |cx, [table]| {
    let Some(table) = plain(cx, table) else { return Value::MISSING };
    let (index, last) = (table.length(), table.item(table.length()));
    table.set_item(cx.heap_mut(), index, Value::NIL).map_or(Value::MISSING, |()| last)
});
