//! Ending an intrinsic's call with its results.

use super::several::unless_refused_before;
use crate::abi::Count;
use crate::base::{AliasClass, Binary};
use crate::heap::{Header, Tag};
use crate::lua::lang::nodes::{Op, Step, variables};
use crate::lua::lang::{Lua, Node};
use crate::vm::{Field, Helper, Machine};

/// Ends the call with the values that are in the slots from the function's up.
#[inline(always)]
pub fn conclude<M: Machine<Lua>>(m: &mut M, node: &Node, count: usize) -> Step<M> {
    match node.c.count().fixed() {
        Some(wanted) => variables::clear(m, node.a.slot() + count, wanted.saturating_sub(count)),
        None if node.op == Op::TailCall => {
            return m.finish(node, node.a.slot(), Count::exactly(count));
        }
        None => m.leave_open(node.a.slot() + count),
    }
    m.next()
}

#[inline(always)]
pub fn give<M: Machine<Lua>>(m: &mut M, node: &Node, value: M::Value) -> Step<M> {
    m.set(node.a.slot(), value);
    conclude(m, node, 1)
}

#[inline(always)]
pub fn give_int<M: Machine<Lua>>(m: &mut M, node: &Node, int: M::Int) -> Step<M> {
    let value = m.box_int(int);
    give(m, node, value)
}

#[inline(always)]
pub fn give_float<M: Machine<Lua>>(m: &mut M, node: &Node, float: M::Float) -> Step<M> {
    let value = m.box_float(float);
    give(m, node, value)
}

/// Returns the arguments from the one with this index on.
pub fn give_arguments<M: Machine<Lua>>(m: &mut M, node: &Node, first: usize, count: usize) -> Step<M> {
    for index in first..count {
        let value = m.get(node.a.slot() + 1 + index);
        m.set(node.a.slot() + (index - first), value);
    }
    conclude(m, node, count.saturating_sub(first))
}

#[cfg_attr(target_arch = "wasm32", inline(never))]
#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn by_helper<M: Machine<Lua>, const N: usize>(
    m: &mut M,
    node: &Node,
    helper: &Helper<Lua, N>,
    arguments: [M::Value; N],
) -> Step<M> {
    let result = m.try_helper(helper, arguments)?;
    give(m, node, result)
}

/// For a function without results.
#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn give_nothing<M: Machine<Lua>, const N: usize>(
    m: &mut M,
    node: &Node,
    helper: &Helper<Lua, N>,
    arguments: [M::Value; N],
) -> Step<M> {
    m.try_helper(helper, arguments)?;
    conclude(m, node, 0)
}

/// Puts all arguments on the stack, and gives their position and their number.
#[inline(always)]
pub fn spill<M: Machine<Lua>>(m: &mut M, node: &Node) -> [M::Value; 2] {
    let (first, count) = m.spill(node.a.slot() + 1, node.b.count());
    [m.box_int(first), m.box_int(count)]
}

/// For a helper that takes any number of arguments, as [`spill`] gives them.
pub fn by_spilling<M: Machine<Lua>>(m: &mut M, node: &Node, helper: &Helper<Lua, 2>) -> Step<M> {
    unless_refused_before(node)?;
    let span = spill(m, node);
    by_helper(m, node, helper, span)
}

/// The string at an index of one of the engine's directories.
#[inline(always)]
pub fn directory_entry<M: Machine<Lua>>(m: &mut M, directory: M::Ptr, index: M::Int) -> M::Value {
    let bytes = m.int_op_by(Binary::Mul, index, size_of::<usize>() as i64);
    let entry = m.offset(directory, bytes);
    let string = m.load_pointer(entry, Field::at(Header::SIZE, AliasClass::IMMUTABLE));
    m.box_pointer(Tag::STRING, string)
}
