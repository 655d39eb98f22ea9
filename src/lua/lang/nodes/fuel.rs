//! Counting steps exactly, for an engine whose runs have a budget.

use std::mem::offset_of;

use super::{Step, lua};
use crate::attempt;
use crate::base::{Binary, Compare};
use crate::heap::{Value, Variable};
use crate::lua::lang::{Lua, Node};
use crate::lua::object::table::layout;
use crate::vm::{Field, Machine, Slow};

/// The payload of the variable's integer.
const LEFT: Field<i64> = Field::of_object(offset_of!(Variable, value), layout::FUEL);

/// The node's data is what it burns.
#[inline(always)]
pub fn burn<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    attempt!(m, {
        let fuel = m.object(lua(m).fuel);
        let left = m.load_int(fuel, LEFT);
        let left = m.int_op_by(Binary::Sub, left, node.data() as i64);
        let zero = m.int(0);
        m.require(Compare::Le, zero, left)?;
        m.store_int(fuel, LEFT, left);
        m.next()
    });
    m.interpret(node, |vm, _| {
        vm.language.fuel.value.set(Value::int(-1));
        vm.limit_work(Some(0));
        Ok(Slow::Again)
    })
}
