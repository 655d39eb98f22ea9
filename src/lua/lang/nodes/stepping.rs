//! How nodes run under a hook, which must see the calls that specializations leave out.

use super::Op;
use crate::abi::{After, Count};
use crate::heap::{Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::{Lua, Node, Vm};
use crate::vm::{Slow, Stepping};

pub fn stepping(node: &Node) -> Stepping<Lua> {
    match node.op {
        Op::Call | Op::TailCall => Stepping::Through(call),
        Op::IteratorCall => Stepping::Through(call_iterator),
        // A cell's variable is not in scope until its node has run.
        Op::NewCell | Op::Burn => Stepping::Hidden,
        // Lua reports the line again when `__close` has yielded. By then there is nothing left to close.
        Op::Close => Stepping::AgainIfSuspended,
        _ => Stepping::Usual,
    }
}

fn call(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let at = vm.position_of(node.a.slot());
    if let Some(count) = node.b.count().fixed() {
        vm.set_top(at + 1 + count);
    }
    Ok(if node.op == Op::TailCall { Slow::TailCall(at) } else { Slow::Call(at, node.c.count(), After::Next) })
}

fn call_iterator(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let state = node.a.slot();
    // A traversal's cursor falls behind, so it must be found again.
    if vm.slot(state + 3).tag() == Tag::NIL {
        vm.set_slot(state + 3, Value::NIL);
    }
    let at = vm.position_of(state + 4);
    vm.set_top(at);
    (0..3).for_each(|offset| vm.push(vm.slot(state + offset)));
    Ok(Slow::Call(at, Count::exactly(node.b.number()), After::Next))
}
