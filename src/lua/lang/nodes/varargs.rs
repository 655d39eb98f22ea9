//! A function's further arguments: as `...`, and through the name that they may have.

use super::{Step, lua};
use crate::abi::{After, Count};
use crate::attempt;
use crate::base::{Binary, Compare};
use crate::heap::{Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::{Lua, NativeResult, Node, Vm, work};
use crate::lua::object::table::Table;
use crate::lua::syntax::arithmetic::float_to_int;
use crate::vm::{Arm, Machine, Outcome, Slow};

pub const ITEM: Arm = Arm::new(0, "Item");
pub const COUNT: Arm = Arm::new(1, "Count");

/// The key of their number.
const COUNT_KEY: u8 = b'n';

#[inline(always)]
pub fn all<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    m.varargs(node, node.a.slot(), node.b.count())
}

/// What their table would have for the key in the node's `b`.
#[inline(always)]
pub fn get<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    m.out_of_line(move |m| {
        let (key, count) = (m.get(node.b.slot()), m.vararg_count());
        attempt!(m, node, ITEM, {
            let number = m.expect_int(key)?;
            let index = m.int_op_by(Binary::Sub, number, 1);
            let exists = m.int_test(Compare::Below, index, count);
            m.fork(exists, |m, exists| {
                let value = if exists { m.vararg(index) } else { m.value(Value::NIL) };
                m.produce(node.a.slot(), value)
            })
        });
        attempt!(m, node, COUNT, {
            let name = m.expect_pointer(key, Tag::STRING)?;
            m.expect_object(name, lua(m).characters.0[usize::from(COUNT_KEY)])?;
            m.produce_int(node.a.slot(), count)
        });
        m.slowly(node, get_slowly)
    })
}

fn get_slowly(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    vm.enable(node, Arm::SLOW);
    let number = vm.slot(node.b.slot()).as_float().and_then(float_to_int);
    let index = number.and_then(|number| usize::try_from(number).ok()?.checked_sub(1));
    let position = index.and_then(|index| vm.frame().varargs().nth(index));
    vm.set_slot(node.a.slot(), position.map_or(Value::NIL, |position| vm.at(position)));
    Ok(Slow::Next)
}

/// Replaces their table, in the node's `a`, by its items.
#[inline(always)]
pub fn unpack<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    m.out_of_line(move |m| {
        let table = m.get(node.a.slot());
        let unpacker = m.value(lua(m).unpacker);
        m.set(node.a.slot(), unpacker);
        m.set(node.a.slot() + 1, table);
        m.call(node, node.a.slot(), Count::exactly(1), node.b.count(), After::Next)
    })
}

/// The hidden function that does it.
pub fn unpacker(vm: &mut Vm) -> NativeResult {
    const MAX_COUNT: i64 = i32::MAX as i64 / 2;
    let table = Table::of(vm.argument(0));
    let count =
        table.and_then(|table| table.field(vm.language.characters.0[usize::from(COUNT_KEY)]).as_int());
    let Some((table, count @ 0..=MAX_COUNT)) = table.zip(count) else {
        return Err(Error::runtime("vararg table has no proper 'n'"));
    };
    if !vm.reserve(count as usize) {
        return Err(Error::runtime("stack overflow"));
    }
    vm.spend(work::for_slots(count as usize));
    (1..=count).for_each(|index| vm.push(table.item(index)));
    Ok(Outcome::Return(count as usize))
}
