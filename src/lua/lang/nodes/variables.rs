//! Locals, constants, captured variables and closures.

use std::mem::offset_of;

use smallvec::SmallVec;

use super::{Step, lua};
use crate::attempt;
use crate::base::AliasClass;
use crate::heap::{Assumption, Gc, Object, Tag, Value, Variable};
use crate::lua::lang::error::Error;
use crate::lua::lang::load::Body;
use crate::lua::lang::{Lua, Node, Vm, operators};
use crate::lua::syntax::Capture;
use crate::vm::{Arm, Field, Function, Machine, Slot, Slow, Target};

pub const CONTENT: Field<Value> = Field::of_object(offset_of!(Variable, value), AliasClass::CELL);

pub fn body_of(target: &Target<Lua>) -> &Body {
    target.body().expect("only Lua functions have nodes")
}

#[inline(always)]
pub fn clear<M: Machine<Lua>>(m: &mut M, first: Slot, count: usize) {
    let nil = m.value(Value::NIL);
    for offset in 0..count {
        m.set(first + offset, nil);
    }
}

#[inline(always)]
pub fn nils<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    clear(m, node.a.slot(), node.b.number());
    m.next()
}

#[inline(always)]
pub fn new_cell<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.a.slot());
    let cell = m.allocate(Variable::KIND, Gc::<Variable>::TAIL_OFFSET as usize);
    m.store(cell, CONTENT, value);
    let cell = m.box_pointer(Tag::CELL, cell);
    m.produce(node.a.slot(), cell)
}

#[inline(always)]
fn cell_in<M: Machine<Lua>>(m: &mut M, slot: Slot) -> M::Ptr {
    let cell = m.get(slot);
    m.as_pointer(cell)
}

#[inline(always)]
pub fn get_cell<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let cell = cell_in(m, node.b.slot());
    let value = m.load(cell, CONTENT);
    m.produce(node.a.slot(), value)
}

/// A known closure's cells are constants.
#[inline(always)]
fn upvalue_cell<M: Machine<Lua>>(m: &mut M, index: usize) -> M::Ptr {
    let function = m.function();
    if let Some(function) = m.known(function)
        && m.assume(lua(m).upvalues_intact).is_ok()
    {
        return m.object(operators::upvalue(function, index));
    }
    let cell = m.load(function, Function::<Lua>::capture_field(index));
    m.as_pointer(cell)
}

/// A known cell's value is a constant if its variable is never assigned, or only ever over nil.
#[inline(always)]
pub fn upvalue<M: Machine<Lua>>(m: &mut M, index: usize) -> M::Value {
    let cell = upvalue_cell(m, index);
    if let Some(known) = m.known::<Variable>(cell) {
        let target = m.target();
        let body = body_of(&target);
        let value = known.value.get();
        let written_once = body.chunk.written_once(body.prototype.upvalues[index].variable);
        if written_once.is_none_or(|assumption| !value.is_nil() && m.assume(assumption).is_ok()) {
            return m.value(value);
        }
    }
    m.load(cell, CONTENT)
}

#[inline(always)]
pub fn get_upvalue<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let value = upvalue(m, node.b.number());
    m.produce(node.a.slot(), value)
}

#[inline(always)]
fn assign<M: Machine<Lua>>(m: &mut M, node: &Node, cell: M::Ptr) -> Step<M> {
    attempt!(m, {
        if node.object::<Assumption>().holds() {
            let old = m.load(cell, CONTENT);
            m.expect(old, Tag::NIL)?;
        }
        let value = m.get(node.a.slot());
        m.store(cell, CONTENT, value);
        m.barrier(cell, value);
        m.next()
    });
    m.respecialize(node, |vm, node| {
        vm.break_assumption(node.object(), || "a captured variable".into());
        Ok(Slow::Again)
    })
}

#[inline(always)]
pub fn set_cell<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let cell = cell_in(m, node.b.slot());
    assign(m, node, cell)
}

#[inline(always)]
pub fn set_upvalue<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let cell = upvalue_cell(m, node.b.number());
    assign(m, node, cell)
}

#[inline(always)]
pub fn closure<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let child = node.object::<Target<Lua>>();
    if !child.has_many_closures() {
        return m.respecialize(node, early_closure);
    }
    m.out_of_line(|m| {
        let upvalues = &body_of(&child).prototype.upvalues;
        if !Function::<Lua>::fits_inline(upvalues.len()) {
            return m.interpret(node, early_closure);
        }
        let function = m.new_function(child, upvalues.len());
        for (index, upvalue) in upvalues.iter().enumerate() {
            let cell = match upvalue.source {
                Capture::Slot(slot) => cell_in(m, Slot::new(slot.into())),
                Capture::Upvalue(outer) => upvalue_cell(m, outer.into()),
            };
            let cell = m.box_pointer(Tag::CELL, cell);
            m.store(function, Function::<Lua>::capture_field(index), cell);
        }
        let function = m.box_pointer(Tag::FUNCTION, function);
        m.produce(node.a.slot(), function)
    })
}

/// The runtime must see a prototype's first two closures being made.
fn early_closure(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let child = node.object::<Target<Lua>>();
    let mut cells = SmallVec::<[Value; 8]>::new();
    for upvalue in &body_of(&child).prototype.upvalues {
        cells.push(match upvalue.source {
            Capture::Slot(slot) => vm.slot(Slot::new(slot.into())),
            Capture::Upvalue(outer) => vm.running_function().captures()[outer as usize].get(),
        });
    }
    let function = vm.new_function(child, &cells);
    vm.set_slot(node.a.slot(), function.into());
    Ok(Slow::Next)
}

/// The node's data is the number of the global's name among its chunk's strings.
#[inline(always)]
pub fn check_undefined<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    attempt!(m, {
        let value = m.get(node.a.slot());
        m.expect(value, Tag::NIL)?;
        m.next()
    });
    m.slowly(node, |vm, node| {
        vm.enable(node, Arm::SLOW);
        let chunk = vm.frame().body().expect("a node is in a Lua function").chunk;
        let name = chunk.strings[node.data() as usize];
        Err(Error::runtime([b"global '", name.bytes(), b"' already defined"].concat()))
    })
}
