//! Which library functions have an *intrinsic*: their common case, written over `Machine` so that it
//! inlines. Each stands beside its function. Where one misses, the call goes to the function itself.

use super::{base, math, metatable, protect, string, table};
use crate::base::Unary;
use crate::lua::lang::nodes::intrinsics::by_helper;
use crate::lua::lang::nodes::{Entry, Step};
use crate::lua::lang::{Function, Lua, Node, Vm};
use crate::lua::object::table::Table;
use crate::vm::{Machine, Miss};

/// Longer argument lists are left to the function, since a frame may not have slots for them.
const MAX_ARGUMENTS: usize = 200;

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

/// Notes in each such function's header which intrinsic it has, counting from 1.
pub fn register(vm: &mut Vm) {
    for (number, &(_, module, field)) in (1..).zip(ALL) {
        let globals = vm.language.globals;
        let module = if module.is_empty() { Some(globals) } else { Table::of(globals.named(vm, module)) };
        if let Some(function) = module.and_then(|module| module.named(vm, field).as_ref()) {
            function.header().set_flags(number);
        }
    }
}

pub fn of(function: Function) -> Option<Intrinsic> {
    let index = usize::from(function.header().flags()).checked_sub(1)?;
    Some(ALL[index].0)
}

/// Adds to a call's new entry what the intrinsic needs to know of the arguments.
pub fn specialize(vm: &mut Vm, node: &Node, intrinsic: Intrinsic, entry: Entry) -> Option<Entry> {
    match intrinsic {
        Intrinsic::SetMetatable => metatable::entry_for_setmetatable(vm, node, entry),
        _ => Some(entry),
    }
}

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
        (Type, 1..) => base::inline_type(m, node, a),
        (Assert, 1..=MAX_ARGUMENTS) => base::inline_assert(m, node, a, count),
        (Select, 1..=MAX_ARGUMENTS) => base::inline_select(m, node, a, count),
        (Pairs, 1) => base::inline_pairs(m, node, a),
        (Ipairs, 1) => base::inline_ipairs(m, node, a),
        (RawGet, 2) => by_helper(m, node, &base::RAW_GET, [a, b]),
        (RawSet, 3) => by_helper(m, node, &base::RAW_SET, [a, b, c]),
        (RawEqual, 2) => by_helper(m, node, &base::RAW_EQUAL, [a, b]),
        (GetMetatable, 1) => by_helper(m, node, &metatable::GET_METATABLE, [a]),
        (SetMetatable, 2) => metatable::inline_setmetatable(m, node, entry, a, b),
        (Pcall, 1..=MAX_ARGUMENTS) => protect::inline_protected_call(m, node, entry, a, None, count - 1),
        (Xpcall, 2..=MAX_ARGUMENTS) => protect::inline_protected_call(m, node, entry, a, Some(b), count - 2),

        (Floor, 1) => math::inline_round(m, node, Unary::Floor, a),
        (Ceil, 1) => math::inline_round(m, node, Unary::Ceil, a),
        (Abs, 1) => math::inline_abs(m, node, a),
        (Min, 2) => math::inline_extreme(m, node, [b, a], [a, b]),
        (Max, 2) => math::inline_extreme(m, node, [a, b], [a, b]),
        (Sqrt | Sin | Cos | Exp, 1) => math::inline_apply(m, node, intrinsic, a),

        (Byte, 1..=3) => string::inline_byte(m, node, [a, b, c], count),
        (Char, 1) => string::inline_char(m, node, a),
        (Len, 1) => string::inline_len(m, node, a),
        (Sub, 2 | 3) => string::inline_sub(m, node, [a, b, c]),

        (Insert, 2) => table::inline_insert(m, node, a, b),
        (Remove, 1) => by_helper(m, node, &table::POP, [a]),
        _ => Err(Miss),
    }
}
