//! Calls that run a library function's *intrinsic* in its place: its common case, written over `Machine`.
//! The [`Library`] says which functions have one, and defines them.

mod results;
mod several;

pub use results::{
    by_helper, by_spilling, conclude, directory_entry, give, give_arguments, give_float, give_int,
    give_nothing, spill,
};
pub use several::{COUNTS, FILLS_SCRATCH, Output, Results, by_results, load_results};

use super::Step;
use super::cache::{self, Action, Entry};
use crate::attempt;
use crate::heap::{Tag, Value};
use crate::lua::lang::extension::{Library, LibraryState};
use crate::lua::lang::{Function, Lua, Node, Vm};
use crate::vm::{Arm, Machine, Miss};

pub const INT: Arm = Arm::new(2, "Int");
pub const FLOAT: Arm = Arm::new(3, "Float");
/// The case that needs no helper, and the rest.
pub const COMMON: Arm = Arm::new(4, "Common");
pub const OTHER: Arm = Arm::new(5, "Other");
/// However many arguments there are.
pub const ANY_COUNT: Arm = Arm::new(10, "AnyCount");

pub const MAX_ENTRIES: usize = 5;

/// Caches the callee, if it is an intrinsic that the node has not tried on these arguments yet.
pub fn learn(vm: &mut Vm, node: &Node, callee: Function) -> bool {
    let Some(intrinsic) = LibraryState::intrinsic_of(callee) else { return false };
    cache::forget_broken(vm, node);
    if node.caches.len() >= MAX_ENTRIES || node.has_churned() {
        return false;
    }
    let entry = Entry { value: callee.into(), ..Entry::new(Action::Intrinsic(intrinsic)) };
    let Some(entry) = LibraryState::specialize_intrinsic(vm, node, intrinsic, entry) else { return false };
    let is_new = !node
        .caches
        .iter()
        .any(|old| (old.value, old.shape, old.next_shape) == (entry.value, entry.shape, entry.next_shape));
    if is_new {
        vm.cache(node, entry);
    }
    is_new
}

#[inline(never)]
pub fn run_cached<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let count = m.resolve(node, node.a.slot() + 1, node.b.count());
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

#[inline(always)]
fn run<M: Machine<Lua>>(m: &mut M, node: &Node, entry: &Entry, count: Option<usize>) -> Step<M> {
    let Action::Intrinsic(intrinsic) = entry.action else { return Err(Miss) };
    let argument = |m: &mut M, index: usize| {
        if index < count.unwrap_or(0) { m.get(node.a.slot() + 1 + index) } else { m.value(Value::NIL) }
    };
    let arguments = [argument(m, 0), argument(m, 1), argument(m, 2)];
    LibraryState::run_intrinsic(m, node, entry, intrinsic, count, arguments)
}
