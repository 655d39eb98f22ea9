//! Arrays, which count from 0.

use std::cell::Cell;
use std::mem::offset_of;

use trufa::attempt;
use trufa::heap::{Gc, Object, Str, Value};
use trufa::node::{Address, AliasClass, Arm, Compare, Effects, Field, Helper, Machine, Miss, Slow};

use super::{Node, Step};
use crate::values::{Array, excerpt};
use crate::{Error, Mini};

pub const ARRAY: Arm = Arm::new(0, "Array");
pub const STRING: Arm = Arm::new(1, "String");

const HEAD: AliasClass = AliasClass::of_language(0);
const ITEMS: Field<Address> = Field::of_object(offset_of!(Array, items), HEAD);
const LENGTH: Field<u32> = Field::of_object(offset_of!(Array, length), HEAD);

/// The items are the `b` values from `a` up. If the array does not escape, compiled code never makes it.
#[inline(always)]
pub fn new_array<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    attempt!(m, {
        let (items, length) = (m.new_array(node.a.slot(), node.b.number())?, m.int(node.b.number() as i64));
        let array = m.allocate(Array::KIND, Gc::<Array>::TAIL_OFFSET as usize);
        m.store_int(array, LENGTH, length);
        m.store_pointer(array, ITEMS, items);
        let array = m.box_pointer(Array::TAG, array);
        m.produce(node.a.slot(), array)
    });
    m.interpret(node, |vm, node| {
        let (first, length) = (vm.position_of(node.a.slot()), node.b.number());
        let values = vm.span(first..first + length).to_vec();
        let items = vm.heap.array(length, values)?;
        let array = vm.heap.allocate(Array { items: items.into(), length: Cell::new(length as u32) });
        vm.set_at(first, array.into());
        Ok(Slow::Next)
    })
}

/// Misses unless the array has the index. Gives its storage, and a pointer to the item.
#[inline(always)]
fn expect_item<M: Machine<Mini>>(m: &mut M, array: M::Value, index: M::Value) -> Result<[M::Ptr; 2], Miss> {
    let (array, index) = (m.expect_pointer(array, Array::TAG)?, m.expect_int(index)?);
    let (length, items) = (m.load_int(array, LENGTH), m.load_pointer(array, ITEMS));
    m.require(Compare::Below, index, length)?;
    Ok([items, m.array_item(items, index)])
}

fn bad_index(owner: Value, index: Value) -> Error {
    Error::new(format!("{} has no item {}", excerpt(owner), excerpt(index)))
}

#[inline(always)]
pub fn get_item<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    const BYTE: Helper<Mini, 2> = Helper::define("byte", Effects::READS, |cx, [string, index]| {
        let byte = || string.get::<Str>()?.bytes().get(usize::try_from(index.as_int()?).ok()?);
        byte().map_or(Value::MISSING, |&byte| cx.heap_mut().intern(&[byte]).into())
    });
    let (owner, index) = (m.get(node.b.slot()), m.get(node.c.slot()));
    attempt!(m, node, ARRAY, {
        let [_, item] = expect_item(m, owner, index)?;
        let value = m.load(item, Field::ITEM);
        m.produce(node.a.slot(), value)
    });
    attempt!(m, node, STRING, {
        let byte = m.try_helper(&BYTE, [owner, index])?;
        m.produce(node.a.slot(), byte)
    });
    m.slowly(node, |vm, node| Err(bad_index(vm.slot(node.b.slot()), vm.slot(node.c.slot()))))
}

/// The array, the index and the value are in the slots from `a` up.
#[inline(always)]
pub fn set_item<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    let [array, index, value] = [0, 1, 2].map(|offset| m.get(node.a.slot() + offset));
    attempt!(m, node, ARRAY, {
        let [items, item] = expect_item(m, array, index)?;
        m.store(item, Field::ITEM, value);
        m.barrier(items, value);
        m.next()
    });
    m.slowly(node, |vm, node| match vm.slot(node.a.slot()) {
        string if string.get::<Str>().is_some() => Err(Error::cannot("change", string)),
        owner => Err(bad_index(owner, vm.slot(node.a.slot() + 1))),
    })
}
