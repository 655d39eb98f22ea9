//! What the nodes that index and measure do with a numeric buffer. A node caches each format that it has met.
//!
//! Whatever misses here is left to the buffer's metamethods, which give the same results.

use std::mem::offset_of;

use super::Step;
use super::cache::{Action, Entry};
use crate::attempt;
use crate::base::{AliasClass, Binary, Compare};
use crate::heap::Tag;
use crate::lua::lang::error::Error;
use crate::lua::lang::{Lua, Node, Vm};
use crate::lua::object::USERDATA;
use crate::lua::object::numbers::{Format, View};
use crate::lua::object::table::layout::NUMBERS;
use crate::lua::object::userdata::Userdata;
use crate::vm::{Address, Arm, Field, Machine, Miss, Slow};

pub const LENGTH: Arm = Arm::new(4, "Buffer");

const VIEW: usize = offset_of!(Userdata, numbers);
const ITEMS: Field<Address> = Field::of_object(VIEW + offset_of!(View, address), AliasClass::IMMUTABLE);
const COUNT: Field<u32> = Field::of_object(VIEW + offset_of!(View, length), AliasClass::IMMUTABLE);
const FORMAT: Field<u8> = Field::of_object(VIEW + offset_of!(View, format), AliasClass::IMMUTABLE);

const BYTE: Field<u8> = Field::at(0, NUMBERS);
const HALF: Field<u32> = Field::at(0, NUMBERS);
const WORD: Field<i64> = Field::at(0, NUMBERS);

/// The IR has only 64-bit floats, so 32-bit ones are converted bit by bit. These are by how much their fractions
/// are shorter, and by how much their exponents' biases differ.
const FRACTION_GAP: i64 = 29;
const BIAS_GAP: i64 = 1023 - 127;
const NARROW_EXPONENT: i64 = 0x7f80_0000;

/// Goes on with the item under a key, or misses.
#[inline(always)]
pub fn read<M: Machine<Lua>>(m: &mut M, node: &Node, buffer: M::Value, key: M::Value) -> Step<M> {
    with_item(m, node, buffer, key, |m, item, format| {
        let value = match format {
            Format::Float64 => {
                let bits = m.load_int(item, WORD);
                m.tagged(Tag::FLOAT, bits)
            }
            Format::Float32 => {
                let bits = m.load_int(item, HALF);
                let float = widen(m, bits)?;
                m.box_float(float)
            }
            Format::Int32 => {
                let bits = m.load_int(item, HALF);
                let high = m.int_op_by(Binary::ShiftLeft, bits, 32);
                let int = m.int_op_by(Binary::ShiftRightSigned, high, 32);
                m.box_int(int)
            }
            Format::Uint32 => {
                let int = m.load_int(item, HALF);
                m.box_int(int)
            }
            Format::Uint8 => {
                let int = m.load_int(item, BYTE);
                m.box_int(int)
            }
        };
        m.produce(node.a.slot(), value)
    })
}

/// Overwrites the item under a key and goes on, or misses.
#[inline(always)]
pub fn write<M: Machine<Lua>>(m: &mut M, node: &Node, [buffer, key, value]: [M::Value; 3]) -> Step<M> {
    with_item(m, node, buffer, key, |m, item, format| {
        if !format.is_float() {
            let int = m.expect_int(value)?;
            if format == Format::Uint8 {
                let byte = m.int_op_by(Binary::And, int, 0xff);
                m.store_int(item, BYTE, byte);
            } else {
                m.store_int(item, HALF, int);
            }
            return m.next();
        }
        attempt!(m, {
            let float = m.expect_float(value)?;
            store_float(m, item, format, float)
        });
        let float = m.expect_number(value, Tag::INT)?;
        store_float(m, item, format, float)
    })
}

#[inline(always)]
fn store_float<M: Machine<Lua>>(m: &mut M, item: M::Ptr, format: Format, float: M::Float) -> Step<M> {
    let float = m.box_float(float);
    let bits = m.as_int(float);
    if format == Format::Float64 {
        m.store_int(item, WORD, bits);
    } else {
        let bits = narrow(m, bits)?;
        m.store_int(item, HALF, bits);
    }
    m.next()
}

/// Goes on with an item's address and format.
#[inline(always)]
fn with_item<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    buffer: M::Value,
    key: M::Value,
    then: impl Fn(&mut M, M::Ptr, Format) -> Step<M>,
) -> Step<M> {
    if M::RECORDS && node.caches.is_empty() {
        return Err(Miss);
    }
    let buffer = m.expect_pointer(buffer, USERDATA)?;
    let index = m.expect_int(key)?;
    let position = m.int_op_by(Binary::Add, index, -1);
    // Any other userdata has no items.
    let count = m.load_int(buffer, COUNT);
    m.require(Compare::Below, position, count)?;
    let found = m.load_int(buffer, FORMAT);
    let mut is_known = false;
    for entry in node.caches.iter() {
        let Action::Buffer(format) = entry.action else { continue };
        attempt!(m, {
            let expected = m.int(format as i64);
            m.require(Compare::Eq, found, expected)?;
            is_known = true;
            let items = m.load_pointer(buffer, ITEMS);
            let bytes = m.int_op_by(Binary::ShiftLeft, position, format.bytes().ilog2().into());
            let item = m.offset(items, bytes);
            then(m, item, format)
        });
    }
    if M::RECORDS || is_known { Err(Miss) } else { m.respecialize(node, learn) }
}

fn learn(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let format = vm.slot(node.b.slot()).cast::<Userdata>().numbers.format().expect("it has items");
    vm.cache(node, Entry::new(Action::Buffer(format)));
    Ok(Slow::Again)
}

/// A 32-bit float from its bits. Misses if it is infinite or NaN.
#[inline(always)]
fn widen<M: Machine<Lua>>(m: &mut M, bits: M::Int) -> Result<M::Float, Miss> {
    let exponent = m.int_op_by(Binary::And, bits, NARROW_EXPONENT);
    let largest = m.int(NARROW_EXPONENT);
    m.require(Compare::Ne, exponent, largest)?;
    // The sign goes to the top, and the rest to where a wide float has it.
    let high = m.int_op_by(Binary::ShiftLeft, bits, 32);
    let spread = m.int_op_by(Binary::ShiftRightSigned, high, 32 - FRACTION_GAP);
    let moved = m.int_op_by(Binary::And, spread, !(0b111 << 60));
    let moved = m.tagged(Tag::FLOAT, moved);
    let scaled_down = m.as_float(moved);
    let scale = m.float(f64::from_bits(((1023 + BIAS_GAP) << 52) as u64));
    Ok(m.float_op(Binary::Mul, scaled_down, scale))
}

/// The bits of the nearest 32-bit float, from those of a 64-bit one. Misses unless it is zero or in the normal range.
#[inline(always)]
fn narrow<M: Machine<Lua>>(m: &mut M, bits: M::Int) -> Result<M::Int, Miss> {
    let least = f64::from(f32::MIN_POSITIVE).to_bits() as i64;
    let zero = m.int(0);
    let magnitude = m.int_op_by(Binary::And, bits, i64::MAX);
    let is_zero = m.int_test(Compare::Eq, magnitude, zero);
    let rebiased = m.int_op_by(Binary::Sub, magnitude, BIAS_GAP << 52);
    let above_least = m.int_op_by(Binary::Sub, magnitude, least);
    let above_least = m.select_int(is_zero, zero, above_least);
    let range = m.int(f64::from(f32::MAX).to_bits() as i64 - least);
    m.require(Compare::BelowOrEqual, above_least, range)?;
    // A tie goes to the even neighbour.
    let truncated = m.int_op_by(Binary::ShiftRight, rebiased, FRACTION_GAP);
    let is_odd = m.int_op_by(Binary::And, truncated, 1);
    let raised = m.int_op_by(Binary::Add, rebiased, (1 << (FRACTION_GAP - 1)) - 1);
    let raised = m.int_op(Binary::Add, raised, is_odd);
    let rounded = m.int_op_by(Binary::ShiftRight, raised, FRACTION_GAP);
    let rounded = m.select_int(is_zero, zero, rounded);
    let sign = m.int_op_by(Binary::ShiftRight, bits, 63);
    let sign = m.int_op_by(Binary::ShiftLeft, sign, 31);
    Ok(m.int_op(Binary::Or, rounded, sign))
}

/// Misses unless the value is a buffer.
#[inline(always)]
pub fn length<M: Machine<Lua>>(m: &mut M, value: M::Value) -> Result<M::Int, Miss> {
    let buffer = m.expect_pointer(value, USERDATA)?;
    let format = m.load_int(buffer, FORMAT);
    let none = m.int(0);
    m.require(Compare::Ne, format, none)?;
    Ok(m.load_int(buffer, COUNT))
}
