//! The nodes that nearly every language has, and that [`Syntax`](super::Syntax) is flattened to.
//!
//! `with basics` in [`nodes!`](crate::nodes) adds them all. A language that lays out its own nodes may
//! list any of them. Each reads the slot `b` and writes the slot `a`, unless it says otherwise.

use crate::abi::{After, Count};
use crate::attempt;
use crate::heap::Tag;
use crate::vm::{Arm, Function, Language, Machine, Node, Slow, Step, Target};

/// The arm of [`call`].
pub const FUNCTION: Arm = Arm::new(0, "Function");

/// Opcodes that include the basic nodes. Implement it with [`nodes!`](crate::nodes).
pub trait WithBasics: Sized {
    /// In the order of [`Basic`].
    #[doc(hidden)]
    const BASICS: [Self; 10];
}

#[derive(Clone, Copy)]
pub(super) enum Basic {
    Constant,
    Move,
    Captured,
    Closure,
    Jump,
    JumpIf,
    JumpUnless,
    Loop,
    Call,
    Return,
}

/// Gives the node's [constant](Node::constant).
#[inline(always)]
pub fn constant<L: Language, M: Machine<L>>(m: &mut M, node: &Node<L>) -> Step<L, M> {
    let value = m.value(node.constant());
    m.produce(node.a.slot(), value)
}

/// Copies a slot.
#[inline(always)]
pub fn copy<L: Language, M: Machine<L>>(m: &mut M, node: &Node<L>) -> Step<L, M> {
    let value = m.get(node.b.slot());
    m.produce(node.a.slot(), value)
}

/// Gives the running function's captured value with the number `b`.
#[inline(always)]
pub fn captured<L: Language, M: Machine<L>>(m: &mut M, node: &Node<L>) -> Step<L, M> {
    let (function, index) = (m.function(), node.b.number());
    let value = match m.known::<Function<L>>(function) {
        Some(known) => m.value(known.captures()[index].get()),
        None => m.load(function, Function::<L>::capture_field(index)),
    };
    m.produce(node.a.slot(), value)
}

/// Makes a function of the node's [object](Node::object), a target, and the `b` values from `a` up.
#[inline(always)]
pub fn closure<L: Language, M: Machine<L>>(m: &mut M, node: &Node<L>) -> Step<L, M> {
    let (target, count) = (node.object::<Target<L>>(), node.b.number());
    if !target.has_many_closures() || !Function::<L>::fits_inline(count) {
        // The runtime must see a target's first two functions being made.
        return m.slowly(node, |vm, node| {
            let (target, first) = (node.object::<Target<L>>(), vm.position_of(node.a.slot()));
            if target.has_many_closures() {
                vm.enable(node, Arm::SLOW);
            }
            let captures = vm.span(first..first + node.b.number()).to_vec();
            let function = vm.new_function(target, &captures);
            vm.set_at(first, function.into());
            Ok(Slow::Next)
        });
    }
    let function = m.new_function(target, count);
    for index in 0..count {
        let value = m.get(node.a.slot() + index);
        m.store(function, Function::<L>::capture_field(index), value);
    }
    let function = m.box_pointer(Tag::FUNCTION, function);
    m.produce(node.a.slot(), function)
}

/// Takes the node's jump.
#[inline(always)]
pub fn jump<L: Language, M: Machine<L>>(m: &mut M, node: &Node<L>) -> Step<L, M> {
    m.jump(node)
}

/// Takes the node's jump if the slot's truth is `when`.
#[inline(always)]
pub fn test<L: Language, M: Machine<L>>(m: &mut M, node: &Node<L>, when: bool) -> Step<L, M> {
    let value = m.get(node.b.slot());
    let truth = m.is_truthy(value);
    m.jump_if(node, truth, when)
}

/// Goes back to the loop's header.
#[inline(always)]
pub fn loop_back<L: Language, M: Machine<L>>(m: &mut M, node: &Node<L>) -> Step<L, M> {
    m.loop_back(node)
}

/// Calls the first of the `b` values from `a` up with the others, for one result.
#[inline(always)]
pub fn call<L: Language, M: Machine<L>>(m: &mut M, node: &Node<L>) -> Step<L, M> {
    if node.has(FUNCTION) {
        attempt!(m, {
            let callee = m.get(node.a.slot());
            let function = m.expect(callee, Tag::FUNCTION)?;
            m.set(node.a.slot(), function);
            m.call(node, node.a.slot(), Count::exactly(node.b.number() - 1), Count::exactly(1), After::Next)
        });
    }
    // A call leaves the node for good, so its arm is enabled beforehand.
    m.slowly(node, |vm, node| {
        let at = vm.position_of(node.a.slot());
        if vm.at(at).tag() == Tag::FUNCTION {
            vm.enable(node, FUNCTION);
            return Ok(Slow::Again);
        }
        vm.enable(node, Arm::SLOW);
        vm.set_top(at + node.b.number());
        Ok(Slow::Call(at, Count::exactly(1), After::Next))
    })
}

/// Returns the slot's value.
#[inline(always)]
pub fn finish<L: Language, M: Machine<L>>(m: &mut M, node: &Node<L>) -> Step<L, M> {
    m.finish(node, node.b.slot(), Count::exactly(1))
}
