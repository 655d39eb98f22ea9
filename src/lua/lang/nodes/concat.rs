//! Concatenation of the slots from `a` up, `b` of them.

use super::{Step, metamethod};
use crate::attempt;
use crate::base::Effects;
use crate::heap::{Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{self, Answer};
use crate::lua::lang::state::Event;
use crate::lua::lang::{HelperContext, Lua, Node, Vm};
use crate::lua::object::table::layout;
use crate::vm::{Arm, Helper, Machine, Slow};

pub const TEXT: Arm = Arm::new(0, "Text");

const PER_CALL: usize = 4;

const USES_SCRATCH: Effects = Effects::READS.using_scratch(layout::SCRATCH);

/// Keeps operands for `JOIN_GATHERED`, since a helper takes only a few.
const GATHER: Helper<Lua, PER_CALL> =
    Helper::define("gather", USES_SCRATCH, |cx: &mut HelperContext, pieces| {
        let (_, lua) = cx.parts_mut();
        lua.pieces.extend(pieces);
        Value::NIL
    });

/// Joins what was gathered and its own operands.
const JOIN_GATHERED: Helper<Lua, PER_CALL> =
    Helper::refusing("join", USES_SCRATCH, |cx: &mut HelperContext, last| {
        let (_, lua) = cx.parts_mut();
        let mut pieces = std::mem::take(&mut lua.pieces);
        pieces.extend(last);
        let joined = join(cx, &pieces);
        pieces.clear();
        let (_, lua) = cx.parts_mut();
        lua.pieces = pieces;
        joined
    });

const JOIN: Helper<Lua, PER_CALL> = Helper::refusing("join", Effects::READS, |cx, pieces| join(cx, &pieces));
const JOIN_TWO: Helper<Lua, 2> = Helper::refusing("join", Effects::READS, |cx, pieces| join(cx, &pieces));

/// The pieces end at the first `MISSING`.
#[inline(always)]
fn join(cx: &mut HelperContext, pieces: &[Value]) -> Option<Value> {
    let count = pieces.iter().take_while(|&&piece| operators::is_text(piece)).count();
    if pieces.get(count).is_some_and(|piece| piece.tag() != Tag::MISSING) || cx.must_stop() {
        return None;
    }
    operators::join(cx, &pieces[..count]).ok().map(Value::from)
}

#[inline(always)]
pub fn concat<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    m.out_of_line(move |m| {
        attempt!(m, node, TEXT, {
            let count = node.b.number();
            let batch = |m: &mut M, start: usize| {
                std::array::from_fn(|offset| match start + offset {
                    index if index < count => m.get(node.a.slot() + index),
                    _ => m.value(Value::MISSING),
                })
            };
            let last = (count - 1) / PER_CALL * PER_CALL;
            for start in (0..last).step_by(PER_CALL) {
                let pieces = batch(m, start);
                m.helper(&GATHER, pieces);
            }
            let pieces = batch(m, last);
            let joined = match count {
                2 => m.try_helper(&JOIN_TWO, [pieces[0], pieces[1]])?,
                _ => m.try_helper(if last == 0 { &JOIN } else { &JOIN_GATHERED }, pieces)?,
            };
            m.produce(node.a.slot(), joined)
        });
        if !is_pair(node) {
            return m.slowly(node, fold);
        }
        let operands = [m.get(node.a.slot()), m.get(node.a.slot() + 1)];
        metamethod::dispatch(m, node, Event::Concat, operands, slow_pair)
    })
}

/// Two operands need at most one metamethod, which is then cached as any operator's is.
#[inline(always)]
fn is_pair(node: &Node) -> bool {
    node.b.number() == 2
}

fn slow_pair(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let (a, b) = (vm.slot(node.a.slot()), vm.slot(node.a.slot() + 1));
    metamethod::learn(vm, node, Event::Concat, [a, b]);
    let answer = operators::concatenate(vm, a, b)?;
    Ok(metamethod::produce(vm, node, answer))
}

/// The number of operands that are left: those already folded have become `MISSING`.
fn remaining(vm: &Vm, node: &Node) -> usize {
    (0..node.b.number()).take_while(|&index| vm.slot(node.a.slot() + index) != Value::MISSING).count()
}

/// Folds the operands from the right, stopping for each metamethod.
fn fold(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    vm.enable(node, Arm::SLOW);
    for right in (1..remaining(vm, node)).rev().map(|index| node.a.slot() + index) {
        let answer = operators::concatenate(vm, vm.slot(right - 1), vm.slot(right))?;
        vm.set_slot(right, Value::MISSING);
        match answer {
            Answer::Value(joined) => vm.set_slot(right - 1, joined),
            Answer::Call(method, a, b) => return Ok(metamethod::call(vm, node, &[method, a, b], 1)),
        }
    }
    Ok(Slow::Next)
}

pub fn resume<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    if is_pair(node) {
        return metamethod::store_result(m, node);
    }
    m.interpret(node, |vm, node| {
        vm.set_slot(node.a.slot() + (remaining(vm, node) - 1), vm.slot(node.scratch()));
        fold(vm, node)
    })
}
