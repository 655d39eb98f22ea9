//! Makes the constants and tables of one line of a data file. Such code runs once, so only the interpreter does this.

use std::slice::Iter;

use smallvec::SmallVec;

use super::Step;
use super::build::value_of;
use super::constructor::shape_with;
use super::variables::body_of;
use crate::heap::{OutOfMemory, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::load::Body;
use crate::lua::lang::{Lua, Node, Vm};
use crate::lua::object::table::Table;
use crate::lua::syntax::Datum;
use crate::vm::{Machine, Slow};

#[inline(always)]
pub fn load<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    m.interpret(node, fill_slots)
}

fn fill_slots(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let target = vm.frame().target();
    let body = body_of(&target);
    let mut data = body.prototype.data[node.data() as usize..].iter();
    for offset in 0..node.b.number() {
        let value = next_value(vm, body, &mut data)?;
        vm.set_slot(node.a.slot() + offset, value);
    }
    Ok(Slow::Next)
}

fn next_value(vm: &mut Vm, body: &Body, data: &mut Iter<Datum>) -> Result<Value, OutOfMemory> {
    match *data.next().expect("a table's data follow it") {
        Datum::Constant(constant) => Ok(value_of(body, constant)),
        Datum::Record(ref keys) => {
            let shape = shape_with(vm, body, keys);
            let table = Table::with_shape(&mut vm.heap, &vm.language.tables, shape, keys.len());
            for position in 0..keys.len() {
                let value = next_value(vm, body, data)?;
                table.init_field(&mut vm.heap, position, value);
            }
            Ok(table.into())
        }
        Datum::List(count) => {
            let mut items = SmallVec::<[Value; 16]>::new();
            for _ in 0..count {
                items.push(next_value(vm, body, data)?);
            }
            let tables = &vm.language.tables;
            let table = Table::with_shape(&mut vm.heap, tables, tables.root_shape, 0);
            table.set_items(&mut vm.heap, 0, &items)?;
            Ok(table.into())
        }
    }
}
