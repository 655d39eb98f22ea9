//! Calling metamethods from nodes. The call is made in the node's scratch slots.

use super::cache::{Action, Entry};
use super::lookup::Watch;
use super::{Step, cache, comparison};
use crate::abi::{After, CallMode, Count};
use crate::attempt;
use crate::base::Effects;
use crate::heap::{Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{self, Answer};
use crate::lua::lang::state::{Event, TABLE, USERDATA};
use crate::lua::lang::{Lua, NativeResult, Node, Vm};
use crate::lua::object::table::Table;
use crate::vm::{Arm, Helper, Machine, Miss, Outcome, Slow, SlowPath};

/// One result goes to the node's continuation; without any, the next node follows.
fn after(results: usize) -> After {
    if results == 0 { After::Next } else { After::Continuation }
}

/// The first value must be a function.
#[inline(always)]
pub fn invoke<M: Machine<Lua>>(m: &mut M, node: &Node, call: &[M::Value], results: usize) -> Step<M> {
    for (offset, &value) in call.iter().enumerate() {
        m.set(node.scratch() + offset, value);
    }
    m.call(node, node.scratch(), Count::exactly(call.len() - 1), Count::exactly(results), after(results))
}

/// [`invoke`] for a slow path, with any value first.
pub fn call(vm: &mut Vm, node: &Node, call: &[Value], results: usize) -> Slow {
    let at = vm.position_of(node.scratch());
    vm.set_top(at);
    call.iter().for_each(|&value| vm.push(value));
    Slow::Call(at, Count::exactly(results), after(results))
}

/// Ends a slow path whose result belongs in the node's `a`.
pub fn produce(vm: &mut Vm, node: &Node, answer: Answer) -> Slow {
    match answer {
        Answer::Value(value) => {
            vm.set_slot(node.a.slot(), value);
            Slow::Next
        }
        Answer::Call(method, a, b) => call(vm, node, &[method, a, b], 1),
    }
}

pub fn store_result<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let result = m.get(node.scratch());
    m.produce(node.a.slot(), result)
}

pub fn jump_on_result<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let result = m.get(node.scratch());
    let truth = m.is_truthy(result);
    comparison::decide(m, node, truth)
}

/// Calls an operator's metamethod that the node has cached by its metatable's shape.
fn cached<M: Machine<Lua>>(m: &mut M, node: &Node, [a, b]: [M::Value; 2]) -> Step<M> {
    for entry in node.caches.iter() {
        attempt!(m, {
            let owner = match entry.action {
                Action::RightHandler(left) => {
                    m.expect(a, left)?;
                    m.assume(entry.assumption.ok_or(Miss)?)?;
                    b
                }
                _ => a,
            };
            let table = m.expect_pointer(owner, TABLE)?;
            cache::expect_metatable(m, entry, table)?;
            let method = m.value(entry.value);
            invoke(m, node, &[method, a, b], 1)
        });
    }
    Err(Miss)
}

/// The links of an operator that follow its cases without metamethods.
pub fn dispatch<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    event: Event,
    [a, b]: [M::Value; 2],
    slow: SlowPath<Lua>,
) -> Step<M> {
    attempt!(m, call_found(m, node, event, [a, b]));
    m.slowly(node, slow)
}

/// Calls an operator's metamethod, which a megamorphic node looks up. Misses unless it is a function.
pub fn call_found<M: Machine<Lua>>(m: &mut M, node: &Node, event: Event, [a, b]: [M::Value; 2]) -> Step<M> {
    /// Numbers and strings are left to the slow path, as a node may have skipped their own cases.
    const FIND: Helper<Lua, 3> = Helper::define("metamethod", Effects::READS, |cx, [a, b, event]| {
        let event = Event::ALL[event.bits() as usize];
        if is_builtin(event, a, b) {
            Value::NIL
        } else {
            operators::binary_metamethod(cx.language(), event, a, b)
        }
    });
    attempt!(m, cached(m, node, [a, b]));
    if !node.has(Arm::GENERIC) {
        return Err(Miss);
    }
    let event = m.value(Value::int(event as i64));
    let method = m.helper(&FIND, [a, b, event]);
    let method = m.expect(method, Tag::FUNCTION)?;
    invoke(m, node, &[method, a, b], 1)
}

fn is_builtin(event: Event, a: Value, b: Value) -> bool {
    match event {
        Event::Less | Event::LessEqual => operators::raw_less(a, b, false).is_some(),
        Event::Equal => !matches!(a.tag(), TABLE | USERDATA),
        Event::Length => a.get::<crate::heap::Str>().is_some(),
        Event::Concat => operators::is_text(a) && operators::is_text(b),
        _ => operators::as_float(a).and(operators::as_float(b)).is_some(),
    }
}

/// Teaches an operator's node what its slow path has just met.
pub fn learn(vm: &mut Vm, node: &Node, event: Event, [a, b]: [Value; 2]) {
    let method = operators::binary_metamethod(&vm.language, event, a, b);
    if method.tag() != Tag::FUNCTION || is_builtin(event, a, b) {
        return vm.enable(node, Arm::SLOW);
    }
    cache::learn(vm, node, |vm| {
        let mut watch = Watch::default();
        let (table, action) = match Table::of(a) {
            Some(table) => (table, Action::Handler),
            None if operators::as_float(a).is_some() && vm.language.metatable(a).is_none() => {
                watch.number_metatable(vm);
                (Table::of(b)?, Action::RightHandler(a.tag()))
            }
            None => return None,
        };
        watch.metamethod(vm, table, event).filter(|&found| found == method)?;
        Some(watch.seal(vm, Entry { value: method, ..Entry::on_metatable(table, action) }))
    });
}

/// Calls its first argument with the others, and returns the opposite of the result's truth.
pub fn call_and_negate(vm: &mut Vm) -> NativeResult {
    let then = |vm: &mut Vm| -> Result<_, Error> { vm.give(Value::bool(!vm.argument(0).is_truthy())) };
    Ok(Outcome::Call {
        arguments: vm.arguments().len() - 1,
        results: Count::exactly(1),
        mode: CallMode::PLAIN,
        then,
    })
}
