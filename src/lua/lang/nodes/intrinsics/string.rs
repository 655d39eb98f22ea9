//! Intrinsics of the `string` library.

use super::results::{by_helper, directory_entry, give, give_int};
use super::{COMMON, Intrinsic, OTHER};
use crate::attempt;
use crate::base::{AliasClass, Binary, Compare, Effects};
use crate::heap::{Str, Value};
use crate::lua::lang::nodes::{Step, index, lua};
use crate::lua::lang::{Lua, Node};
use crate::lua::library::string::slice;
use crate::vm::{Field, Helper, Machine, Miss};

#[inline(always)]
pub fn run<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    intrinsic: Intrinsic,
    count: usize,
    [a, b, c]: [M::Value; 3],
) -> Step<M> {
    use Intrinsic::*;
    match (intrinsic, count) {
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
            attempt!(m, node, COMMON, {
                let byte = single_byte(m, a, b, c)?;
                give_character(m, node, byte)
            });
            m.specialization(node, OTHER, |m| by_helper(m, node, &SUB, [a, b, c]))
        }
        _ => Err(Miss),
    }
}

const SUB: Helper<Lua, 3> = Helper::define("sub", Effects::READS, |cx, [string, first, last]| {
    let (Some(string), Some(first), Some(last)) =
        (string.get::<Str>(), first.as_int(), last.as_int().or(last.is_nil().then_some(-1)))
    else {
        return Value::MISSING;
    };
    if cx.must_stop() {
        return Value::MISSING;
    }
    cx.heap_mut().string(slice(string.bytes(), first, last)).map_or(Value::MISSING, Value::from)
});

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
