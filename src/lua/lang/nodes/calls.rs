//! Calls, returns and to-be-closed variables. A call's function is in the node's `a`, and its
//! `b` and `c` count the arguments and the results.

use super::variables::CONTENT;
use super::{Op, Step, intrinsics, metamethod};
use crate::abi::{After, Count};
use crate::attempt;
use crate::base::Effects;
use crate::heap::{Tag, Value, Variable};
use crate::lua::lang::error::Error;
use crate::lua::lang::state::Event;
use crate::lua::lang::{HelperContext, Lua, Node, Vm, names};
use crate::vm::{Arm, Helper, Machine, Miss, Slow};

pub const FUNCTION: Arm = Arm::new(0, "Function");
/// A value that acts through its metamethod.
pub const OBJECT: Arm = Arm::new(1, "Object");
pub const NOTHING: Arm = Arm::new(0, "Nothing");

const METAMETHOD: Helper<Lua, 2> =
    Helper::define("metamethod", Effects::READS, |cx: &mut HelperContext, [value, event]| {
        cx.language().metamethod(value, Event::ALL[event.bits() as usize])
    });

pub fn expect_metamethod<M: Machine<Lua>>(
    m: &mut M,
    value: M::Value,
    event: Event,
) -> Result<M::Value, Miss> {
    let event = m.value(Value::int(event as i64));
    let method = m.helper(&METAMETHOD, [value, event]);
    m.expect(method, Tag::FUNCTION)
}

#[inline(always)]
pub fn call<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    call_or_tail_call(m, node, false)
}

#[inline(always)]
pub fn tail_call<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    call_or_tail_call(m, node, true)
}

#[inline(always)]
fn transfer<M: Machine<Lua>>(m: &mut M, node: &Node, arguments: Count, is_tail: bool) -> Step<M> {
    if is_tail {
        m.tail_call(node, node.a.slot(), arguments)
    } else {
        m.call(node, node.a.slot(), arguments, node.c.count(), After::Next)
    }
}

#[inline(always)]
fn call_or_tail_call<M: Machine<Lua>>(m: &mut M, node: &Node, is_tail: bool) -> Step<M> {
    if !node.caches.is_empty() {
        attempt!(m, m.out_of_line(move |m| intrinsics::run_cached(m, node)));
    }
    if node.has(FUNCTION) {
        attempt!(m, {
            let function = m.get(node.a.slot());
            let function = m.expect(function, Tag::FUNCTION)?;
            m.set(node.a.slot(), function);
            transfer(m, node, node.b.count(), is_tail)
        });
    }
    m.out_of_line(move |m| rare_call(m, node))
}

#[inline(never)]
fn rare_call<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    if node.has(OBJECT) {
        attempt!(m, {
            let object = m.get(node.a.slot());
            m.reject(object, Tag::FUNCTION)?;
            let handler = expect_metamethod(m, object, Event::Call)?;
            let arguments = insert_handler(m, node, handler)?;
            transfer(m, node, arguments, node.op == Op::TailCall)
        });
    }
    m.slowly(node, slow)
}

/// Makes the called object the handler's first argument. Gives the new count of arguments.
#[inline(always)]
fn insert_handler<M: Machine<Lua>>(m: &mut M, node: &Node, handler: M::Value) -> Result<Count, Miss> {
    let Some(count) = m.resolve(node, node.a.slot() + 1, node.b.count()) else {
        m.insert_before_open(node.a.slot(), handler)?;
        return Ok(Count::OPEN);
    };
    for slot in (0..=count).rev().map(|offset| node.a.slot() + offset) {
        let value = m.get(slot);
        m.set(slot + 1, value);
    }
    m.set(node.a.slot(), handler);
    Ok(Count::exactly(count + 1))
}

fn slow(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let at = vm.position_of(node.a.slot());
    let callee = vm.slot(node.a.slot());
    if let Some(count) = node.b.count().fixed() {
        vm.set_top(at + 1 + count);
    }
    if callee.tag() == Tag::FUNCTION {
        if !intrinsics::learn(vm, node, callee.cast()) {
            vm.enable(node, FUNCTION);
        }
        return Ok(Slow::Again);
    }
    if !node.has(OBJECT) && vm.language.metamethod(callee, Event::Call).tag() == Tag::FUNCTION {
        vm.enable(node, OBJECT);
        return Ok(Slow::Again);
    }
    vm.enable(node, Arm::SLOW);
    Ok(if node.op == Op::TailCall { Slow::TailCall(at) } else { Slow::Call(at, node.c.count(), After::Next) })
}

/// Ends a slow path with a call of any value, made at a stack position.
pub fn call_slowly(vm: &mut Vm, node: &Node, at: usize, call: &[Value], results: usize) -> Slow {
    vm.enable(node, Arm::SLOW);
    vm.set_top(at);
    call.iter().for_each(|&value| vm.push(value));
    Slow::Call(at, Count::exactly(results), After::Next)
}

#[inline(always)]
pub fn finish<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    m.finish(node, node.a.slot(), node.b.count())
}

/// Nil and false need no closing.
#[inline(always)]
fn skip_nothing<M: Machine<Lua>>(m: &mut M, value: M::Value) -> Step<M> {
    let is_something = m.is_truthy(value);
    let is_nothing = m.not(is_something);
    m.guard(is_nothing)?;
    m.next()
}

#[inline(always)]
pub fn mark_close<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.a.slot());
    attempt!(m, node, NOTHING, skip_nothing(m, value));
    m.out_of_line(move |m| {
        attempt!(m, node, OBJECT, {
            expect_metamethod(m, value, Event::Close)?;
            m.next()
        });
        m.slowly(node, |vm, node| {
            vm.enable(node, Arm::SLOW);
            if !vm.language.metamethod(vm.slot(node.a.slot()), Event::Close).is_nil() {
                return Ok(Slow::Next);
            }
            let name = names::slot_name(vm.frame(), node.a.slot().index() as u8)
                .map_or("(temporary)".into(), |name| name.name);
            Err(Error::runtime([b"variable '", &*name, b"' got a non-closable value"].concat()))
        })
    })
}

/// The node's `b` says whether open values are pending, which the call must go above. Its `c` counts
/// the metamethod's arguments.
#[inline(always)]
pub fn close<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.a.slot());
    attempt!(m, node, NOTHING, skip_nothing(m, value));
    m.out_of_line(move |m| {
        if node.b.number() == 0 {
            attempt!(m, node, OBJECT, {
                let is_cell = m.is(value, Tag::CELL);
                m.fork(is_cell, |m, is_cell| {
                    let cell = m.as_pointer(value);
                    let value = if is_cell { m.load(cell, CONTENT) } else { value };
                    let nil = m.value(Value::NIL);
                    let is_something = m.is_truthy(value);
                    m.guard(is_something)?;
                    let method = expect_metamethod(m, value, Event::Close)?;
                    m.set(node.a.slot(), nil);
                    metamethod::invoke(m, node, &[method, value, nil][..=node.c.number()], 0)
                })
            });
        }
        m.slowly(node, close_slowly)
    })
}

fn close_slowly(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let value = vm.slot(node.a.slot());
    let value = value.get::<Variable>().map_or(value, |cell| cell.value.get());
    vm.set_slot(node.a.slot(), Value::NIL);
    if !value.is_truthy() {
        vm.enable(node, Arm::SLOW);
        return Ok(Slow::Next);
    }
    let at = if node.b.number() == 0 { vm.position_of(node.scratch()) } else { vm.top() };
    let call = [vm.language.metamethod(value, Event::Close), value, Value::NIL];
    Ok(call_slowly(vm, node, at, &call[..=node.c.number()], 0))
}
