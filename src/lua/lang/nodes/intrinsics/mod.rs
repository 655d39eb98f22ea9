//! The common cases of library functions that matter in loops, written over `Machine` so that they
//! inline. Where one misses, the call goes to the library function itself.

mod base;
mod math;
mod results;
mod string;
mod table;

use super::Step;
use super::cache::{Action, Entry};
use crate::attempt;
use crate::heap::{Tag, Value};
use crate::lua::lang::{Function, Lua, Node, Vm};
use crate::lua::object::table::Table;
use crate::vm::{Arm, Machine, Miss};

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

pub const INT: Arm = Arm::new(2, "Int");
pub const FLOAT: Arm = Arm::new(3, "Float");
/// The case that needs no helper, and the rest.
pub const COMMON: Arm = Arm::new(4, "Common");
pub const OTHER: Arm = Arm::new(5, "Other");

const MAX_ENTRIES: usize = 4;

/// Notes in each such library function's header which intrinsic it is.
pub fn mark_intrinsics(vm: &mut Vm) {
    for (number, &(_, module, field)) in (1..).zip(ALL) {
        let globals = vm.language.globals;
        let module = if module.is_empty() { Some(globals) } else { Table::of(globals.named(vm, module)) };
        if let Some(function) = module.and_then(|module| module.named(vm, field).as_ref()) {
            function.header().set_flags(number);
        }
    }
}

/// Caches the callee, if it is an intrinsic that the node has not tried on these arguments yet.
pub fn learn(vm: &mut Vm, node: &Node, callee: Function) -> bool {
    let known = usize::from(callee.header().flags()).checked_sub(1).map(|index| ALL[index].0);
    let Some(intrinsic) = known.filter(|_| node.caches.len() < MAX_ENTRIES && !node.has_churned()) else {
        return false;
    };
    let mut entry = Entry { value: callee.into(), ..Entry::new(Action::Intrinsic(intrinsic)) };
    if intrinsic == Intrinsic::SetMetatable {
        let Some(shapes) = base::metatable_shapes(vm, node, entry) else { return false };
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

#[inline(always)]
fn run<M: Machine<Lua>>(m: &mut M, node: &Node, entry: &Entry, count: usize) -> Step<M> {
    use Intrinsic::*;
    let Action::Intrinsic(intrinsic) = entry.action else { return Err(Miss) };
    let argument = |m: &mut M, index: usize| {
        if index < count { m.get(node.a.slot() + 1 + index) } else { m.value(Value::NIL) }
    };
    let arguments = [argument(m, 0), argument(m, 1), argument(m, 2)];
    match intrinsic {
        Floor | Ceil | Abs | Min | Max | Sqrt | Sin | Cos | Exp => {
            math::run(m, node, intrinsic, count, arguments)
        }
        Byte | Char | Len | Sub => string::run(m, node, intrinsic, count, arguments),
        Insert | Remove => table::run(m, node, intrinsic, count, arguments),
        _ => base::run(m, node, entry, intrinsic, count, arguments),
    }
}
