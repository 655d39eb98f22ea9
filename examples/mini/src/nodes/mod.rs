//! Mini's nodes. Each one's meaning is written once, over [`Machine`]: the interpreter runs it and
//! the compiler records it. A node reads the slots `b` and `c`, and writes the slot `a`.

mod arithmetic;
mod arrays;
mod records;

use trufa::events::FailedGuard;
use trufa::node::{Binary, Compare, Machine, Opcode, Operand, Slow};
use trufa::runtime::Frame;

use crate::values::excerpt;
use crate::{Error, Mini, Vm};
use arithmetic::ARMS;
pub use records::FieldEntry;

type Node = trufa::node::Node<Mini>;
type Step<M> = trufa::node::Step<Mini, M>;

trufa::nodes! {
    pub enum Op for Mini, with basics {
        Global "Global" [] => global;
        Define "Define" [] => define;

        Add "Add" ARMS => arithmetic::calculate(Binary::Add);
        Sub "Sub" ARMS => arithmetic::calculate(Binary::Sub);
        Mul "Mul" ARMS => arithmetic::calculate(Binary::Mul);
        Div "Div" ARMS => arithmetic::calculate(Binary::Div);
        Rem "Rem" ARMS => arithmetic::calculate(Binary::Rem);
        Equal "Equal" ARMS => arithmetic::compare((Compare::Eq, false));
        Unequal "Unequal" ARMS => arithmetic::compare((Compare::Ne, false));
        Less "Less" ARMS => arithmetic::compare((Compare::Lt, false));
        AtMost "AtMost" ARMS => arithmetic::compare((Compare::Le, false));
        Greater "Greater" ARMS => arithmetic::compare((Compare::Lt, true));
        AtLeast "AtLeast" ARMS => arithmetic::compare((Compare::Le, true));
        Not "Not" [] => not;

        NewArray "NewArray" [] => arrays::new_array;
        GetItem "GetItem" [arrays::ARRAY, arrays::STRING] => arrays::get_item;
        SetItem "SetItem" [arrays::ARRAY] => arrays::set_item;
        NewRecord "NewObject" [] => records::new_record;
        GetField "GetField" [records::ADD] => records::get_field;
        SetField "SetField" [records::ADD] => records::set_field;
    }
}

/// The operands that made compiled code leave, for the playground.
pub fn explain_miss(vm: &Vm, frame: &Frame<Mini>) -> Option<FailedGuard> {
    let target = frame.target();
    let node = &target.nodes()[frame.node_index()? as usize];
    let show = |operand: Operand| excerpt(vm.at(frame.base() + operand.slot().index()));
    let value = match node.op {
        Op::GetField | Op::SetField | Op::JumpIf | Op::JumpUnless => show(node.b),
        op if op == Op::GetItem || op.arms() == Some(&ARMS) => show(node.b) + " and " + &show(node.c),
        _ => return None,
    };
    Some(FailedGuard::new(None, value))
}

/// Compiled code neither loads nor checks the function: a redefinition invalidates it instead.
#[inline(always)]
fn global<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    let crate::Global { function, unchanged, .. } = m.vm().language.globals[node.data() as usize];
    if let Some(function) = function
        && m.assume(unchanged).is_ok()
    {
        let function = m.value(function.into());
        return m.produce(node.a.slot(), function);
    }
    m.respecialize(node, |vm, node| {
        Err(Error::new(format!("'{}' is not defined", vm.language.globals[node.data() as usize].name)))
    })
}

/// Only the interpreter may break an assumption.
#[inline(always)]
fn define<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    m.interpret(node, |vm, node| {
        crate::define(vm, node.data() as usize, vm.slot(node.b.slot()).cast());
        Ok(Slow::Next)
    })
}

#[inline(always)]
fn not<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.b.slot());
    let truth = m.is_truthy(value);
    let opposite = m.not(truth);
    m.produce_bool(node.a.slot(), opposite)
}
