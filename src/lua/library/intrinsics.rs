//! Which library functions have an *intrinsic*: their common case, written over `Machine` so that it
//! inlines, or as a helper. Each stands beside its function. Where one misses, the call goes to the function
//! itself.
//!
//! Natively the common ones are inlined into `run`. In Wasm they stay apart, so that a browser optimizes only those in use.

use super::{base, math, metatable, protect, string, table, text};
use crate::attempt;
use crate::base::Unary;
use crate::heap::Tag;
use crate::lua::lang::nodes::intrinsics::{OTHER, by_helper, by_results, by_spilling, give_nothing};
use crate::lua::lang::nodes::{Entry, Step};
use crate::lua::lang::{Function, Lua, Node, Vm};
use crate::lua::object::table::Table;
use crate::vm::{Helper, Machine, Miss};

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
    Next "" "next" IpairsStep "" "" ToString "" "tostring" ToNumber "" "tonumber"
    RawGet "" "rawget" RawSet "" "rawset" RawEqual "" "rawequal" RawLen "" "rawlen"
    SetMetatable "" "setmetatable" GetMetatable "" "getmetatable"
    Pcall "" "pcall" Xpcall "" "xpcall"
    Floor "math" "floor" Ceil "math" "ceil" Abs "math" "abs" Min "math" "min" Max "math" "max"
    Sqrt "math" "sqrt" Sin "math" "sin" Cos "math" "cos" Exp "math" "exp"
    Fmod "math" "fmod" Modf "math" "modf" MathType "math" "type" Random "math" "random"
    Byte "string" "byte" Char "string" "char" Len "string" "len" Sub "string" "sub"
    Lower "string" "lower" Upper "string" "upper" Rep "string" "rep" Format "string" "format"
    Find "string" "find" Match "string" "match" Gsub "string" "gsub"
    Pack "string" "pack" Unpack "string" "unpack"
    Insert "table" "insert" Remove "table" "remove" Concat "table" "concat" Items "table" "unpack"
}

/// Notes in the header of each such function of a library which intrinsic it has, counting from 1.
pub fn register(vm: &mut Vm, name: &str, library: Table) {
    let name = if name == "_G" { "" } else { name };
    for (number, &(intrinsic, _, field)) in (1..).zip(ALL).filter(|(_, entry)| entry.1 == name) {
        let function = match intrinsic {
            Intrinsic::IpairsStep => vm.language.library.ipairs_step,
            _ => library.named(vm, field).get(),
        };
        if let Some(function) = function {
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
        Intrinsic::SetMetatable => Some(metatable::entry_for_setmetatable(vm, node, entry)),
        Intrinsic::Gsub => {
            let arguments = vm.span(vm.position_of(node.a.slot() + 1)..vm.top());
            (arguments.get(2)?.tag() != Tag::FUNCTION).then_some(entry)
        }
        Intrinsic::Random => {
            // A helper cannot ask the host for a seed.
            math::generator(vm);
            Some(entry)
        }
        _ => Some(entry),
    }
}

#[inline(always)]
pub fn run<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    entry: &Entry,
    intrinsic: Intrinsic,
    count: Option<usize>,
    arguments: [M::Value; 3],
) -> Step<M> {
    if let Some(count) = count {
        attempt!(m, run_with_count(m, node, entry, intrinsic, count, arguments));
    }
    match intrinsic {
        Intrinsic::Select => base::inline_select_of_any_count(m, node),
        Intrinsic::Char => m.specialization(node, OTHER, |m| by_spilling(m, node, &string::CHAR)),
        Intrinsic::Format => by_spilling(m, node, &string::FORMAT),
        Intrinsic::Pack => by_spilling(m, node, &string::PACK),
        _ => Err(Miss),
    }
}

#[inline(always)]
fn run_with_count<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    entry: &Entry,
    intrinsic: Intrinsic,
    count: usize,
    [a, b, c]: [M::Value; 3],
) -> Step<M> {
    use Intrinsic::*;
    let with_one = |m: &mut M, helper: &Helper<Lua, 1>| by_helper(m, node, helper, [a]);
    let with_two = |m: &mut M, helper: &Helper<Lua, 2>| by_helper(m, node, helper, [a, b]);
    let with_results = |m: &mut M, helper: &Helper<Lua, 4>| by_results(m, node, helper, [a, b, c]);
    match (intrinsic, count) {
        (Type, 1..) => base::inline_type(m, node, a),
        (Assert, 1..=MAX_ARGUMENTS) => base::inline_assert(m, node, a, count),
        (Select, 1..=MAX_ARGUMENTS) => base::inline_select(m, node, a, count),
        (Pairs, 1) => base::inline_pairs(m, node, a),
        (Ipairs, 1) => base::inline_ipairs(m, node, a),
        (Next, 1..) => base::inline_step(m, node, &base::NEXT, a, b),
        (IpairsStep, 2..) => base::inline_ipairs_step(m, node, a, b),
        (ToString, 1..) => with_one(m, &text::TO_STRING),
        (ToNumber, 1..) => with_two(m, &base::TO_NUMBER),
        (RawGet, 2) => with_two(m, &base::RAW_GET),
        (RawSet, 3) => by_helper(m, node, &base::RAW_SET, [a, b, c]),
        (RawEqual, 2) => with_two(m, &base::RAW_EQUAL),
        (RawLen, 1) => with_one(m, &base::RAW_LENGTH),
        (GetMetatable, 1) => with_one(m, &metatable::GET_METATABLE),
        (SetMetatable, 2) => metatable::inline_setmetatable(m, node, entry, a, b),
        (Pcall, 1..=MAX_ARGUMENTS) => protect::inline_protected_call(m, node, entry, a, None, count - 1),
        (Xpcall, 2..=MAX_ARGUMENTS) => protect::inline_protected_call(m, node, entry, a, Some(b), count - 2),

        (Floor, 1) => math::inline_round(m, node, Unary::Floor, a),
        (Ceil, 1) => math::inline_round(m, node, Unary::Ceil, a),
        (Abs, 1) => math::inline_abs(m, node, a),
        (Min | Max, 2 | 3) => math::inline_extreme(m, node, intrinsic == Max, &[a, b, c][..count]),
        (Sqrt | Sin | Cos | Exp, 1) => math::inline_apply(m, node, intrinsic, a),
        (Fmod, 2) => with_two(m, &math::FMOD),
        (Modf, 1) => with_results(m, &math::MODF),
        (MathType, 1) => with_one(m, &math::TYPE),
        (Random, 0..=2) => math::inline_random(m, node, [a, b], count),

        (Byte, 1..=3) => {
            attempt!(m, string::inline_byte(m, node, [a, b, c], count));
            m.specialization(node, OTHER, |m| with_results(m, &string::BYTES))
        }
        (Char, 1) => string::inline_char(m, node, a),
        (Len, 1) => string::inline_len(m, node, a),
        (Sub, 2 | 3) => string::inline_sub(m, node, [a, b, c]),
        (Lower, 1) => with_one(m, &string::LOWER),
        (Upper, 1) => with_one(m, &string::UPPER),
        (Rep, 2) => with_two(m, &string::REP),
        (Find, 2 | 3) => with_results(m, &string::FIND),
        (Find, 4) => {
            let is_plain = m.get(node.a.slot() + 4);
            let is_plain = m.is_truthy(is_plain);
            m.guard(is_plain)?;
            with_results(m, &string::FIND_PLAIN)
        }
        (Match, 2 | 3) => with_results(m, &string::MATCH),
        (Gsub, 3) => with_results(m, &string::GSUB),
        (Unpack, 2 | 3) => with_results(m, &string::UNPACK),

        (Insert, 2) => table::inline_insert(m, node, a, b),
        (Insert, 3) => give_nothing(m, node, &table::INSERT, [a, b, c]),
        (Remove, 1) => with_one(m, &table::POP),
        (Remove, 2) => with_two(m, &table::REMOVE),
        (Concat, 1 | 2) => with_two(m, &table::CONCAT),
        (Items, 1..=3) => with_results(m, &table::UNPACK),
        _ => Err(Miss),
    }
}
