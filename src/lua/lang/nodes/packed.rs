//! What the nodes that index, measure and iterate do with a packed array. Each has an arm for each packing.

use super::{Step, cache};
use crate::attempt;
use crate::base::{Binary, Compare};
use crate::heap::Tag;
use crate::lua::lang::{Lua, Node};
use crate::lua::object::table::{Packing, layout};
use crate::vm::{Arm, Machine, Miss};

/// By packing.
pub const ITEMS: [Arm; 3] = [Arm::new(5, "Ints"), Arm::new(6, "Floats"), Arm::new(7, "Booleans")];
pub const APPENDS: [Arm; 3] =
    [Arm::new(8, "AppendInt"), Arm::new(9, "AppendFloat"), Arm::new(10, "AppendBoolean")];
pub const LENGTH: Arm = Arm::new(5, "Packed");

/// Misses unless the table's array is packed in some way. Gives the array.
#[inline(always)]
fn expect_array<M: Machine<Lua>>(m: &mut M, table: M::Ptr) -> Result<M::Ptr, Miss> {
    let array = m.load_pointer(table, layout::ARRAY);
    let packing = m.load_int(array, layout::PACKING);
    let none = m.int(0);
    m.require(Compare::Ne, packing, none)?;
    Ok(array)
}

#[inline(always)]
fn expect_packing<M: Machine<Lua>>(m: &mut M, table: M::Ptr, packing: Packing) -> Result<M::Ptr, Miss> {
    let array = m.load_pointer(table, layout::ARRAY);
    let found = m.load_int(array, layout::PACKING);
    let expected = m.int(packing as i64);
    m.require(Compare::Eq, found, expected)?;
    Ok(array)
}

#[inline(always)]
fn item_pointer<M: Machine<Lua>>(m: &mut M, array: M::Ptr, position: M::Int, packing: Packing) -> M::Ptr {
    let bytes = m.int_op_by(Binary::ShiftLeft, position, packing.item_bytes().ilog2().into());
    m.offset(array, bytes)
}

/// Spares the interpreter trying each packing on a table that has none. Compiled code has only enabled arms.
#[inline(always)]
fn skip_unpacked<M: Machine<Lua>>(m: &mut M, table: M::Ptr) -> Result<(), Miss> {
    if M::RECORDS { Ok(()) } else { expect_array(m, table).map(drop) }
}

/// Whether compiled code needs any of these arms, and so the guards that lead to them.
#[inline(always)]
pub fn is_wanted<M: Machine<Lua>>(node: &Node, arms: &[Arm]) -> bool {
    !M::RECORDS || arms.iter().any(|&arm| node.has(arm))
}

/// Goes on with the item at a distance from the start, or misses.
#[inline(always)]
pub fn read<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    table: M::Ptr,
    position: M::Int,
    then: impl Fn(&mut M, M::Value) -> Step<M>,
) -> Step<M> {
    skip_unpacked(m, table)?;
    for (packing, arm) in Packing::ALL.into_iter().zip(ITEMS) {
        attempt!(m, node, arm, {
            let array = expect_packing(m, table, packing)?;
            let length = m.load_int(array, layout::PACKED_LENGTH);
            m.require(Compare::Below, position, length)?;
            let item = item_pointer(m, array, position, packing);
            let value = load(m, item, packing);
            then(m, value)
        });
    }
    Err(Miss)
}

#[inline(always)]
fn load<M: Machine<Lua>>(m: &mut M, item: M::Ptr, packing: Packing) -> M::Value {
    if packing == Packing::Booleans {
        let tag = m.load_int(item, layout::PACKED_BOOLEAN);
        let yes = m.int(Tag::TRUE.number().into());
        let truth = m.int_test(Compare::Eq, tag, yes);
        return m.box_bool(truth);
    }
    let bits = m.load_int(item, layout::PACKED_NUMBER);
    m.tagged(tag_of(packing), bits)
}

#[inline(always)]
fn tag_of(numbers: Packing) -> Tag {
    if numbers == Packing::Ints { Tag::INT } else { Tag::FLOAT }
}

/// Overwrites or appends an item and goes on at the next node, or misses.
#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn write<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    table: M::Ptr,
    position: M::Int,
    value: M::Value,
) -> Step<M> {
    skip_unpacked(m, table)?;
    for (index, packing) in Packing::ALL.into_iter().enumerate() {
        attempt!(m, node, ITEMS[index], {
            let array = expect_packing(m, table, packing)?;
            let length = m.load_int(array, layout::PACKED_LENGTH);
            m.require(Compare::Below, position, length)?;
            store(m, array, position, value, packing)?;
            m.next()
        });
        attempt!(m, node, APPENDS[index], {
            let array = expect_packing(m, table, packing)?;
            cache::expect_plain(m, table)?;
            let length = m.load_int(array, layout::PACKED_LENGTH);
            m.require(Compare::Eq, position, length)?;
            let capacity = m.load_int(array, layout::PACKED_CAPACITY);
            m.require(Compare::Below, position, capacity)?;
            store(m, array, position, value, packing)?;
            let longer = m.int_op_by(Binary::Add, position, 1);
            m.store_int(array, layout::PACKED_LENGTH, longer);
            m.next()
        });
    }
    Err(Miss)
}

/// Misses unless the value suits the packing.
#[inline(always)]
fn store<M: Machine<Lua>>(
    m: &mut M,
    array: M::Ptr,
    position: M::Int,
    value: M::Value,
    packing: Packing,
) -> Result<(), Miss> {
    let item = item_pointer(m, array, position, packing);
    if packing == Packing::Booleans {
        let tag = m.tag_number(value);
        let truth = m.int_op_by(Binary::Sub, tag, Tag::FALSE.number().into());
        let truths = m.int(2);
        m.require(Compare::Below, truth, truths)?;
        m.store_int(item, layout::PACKED_BOOLEAN, tag);
    } else {
        let number = m.expect(value, tag_of(packing))?;
        let bits = m.as_int(number);
        m.store_int(item, layout::PACKED_NUMBER, bits);
    }
    Ok(())
}

/// The length of a packed array whose table has no metatable, or a miss.
#[inline(always)]
pub fn length<M: Machine<Lua>>(m: &mut M, table: M::Ptr) -> Result<M::Int, Miss> {
    let array = expect_array(m, table)?;
    cache::expect_plain(m, table)?;
    Ok(m.load_int(array, layout::PACKED_LENGTH))
}
