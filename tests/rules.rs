//! A node that breaks the rule "guards come before the first effect" fails to compile in a checked build.
#![cfg(debug_assertions)]

use std::sync::{Arc, Mutex};

use trufa::events::EventKind;
use trufa::heap::{Tag, Trace, Value, Variable};
use trufa::host::Host;
use trufa::node::{
    AliasClass, Effects, Field, Helper, Language, Limit, Machine, Node, NodeSpec, Signature, Step, Syntax,
};
use trufa::options::Options;
use trufa::runtime::Vm;

struct Careless;

impl Trace for Careless {}
impl Host for Careless {}

impl Language for Careless {
    type Op = Op;
    type Cache = ();
    type Body = ();
    type Error = ();

    fn limit_error(_: Limit) {}

    fn error_value(_: &mut Vm<Careless>, (): ()) -> Value {
        Value::NIL
    }

    fn make_callable(_: &mut Vm<Careless>, _: usize) -> Result<(), ()> {
        Err(())
    }
}

#[derive(Clone, Copy, Debug)]
enum Act {
    Store,
    SetOperand,
    CallWritingHelper,
    AskWritingHelper,
    CallScratchHelper,
}

const CONTENT: Field<Value> = Field::of_object(0, AliasClass::CELL);
const WRITING: Helper<Careless, 1> =
    Helper::define("write", Effects::READS.writing(AliasClass::CELL), |_, [a]| a);
const SCRATCH: Helper<Careless, 1> =
    Helper::define("note", Effects::READS.using_scratch(AliasClass::of_language(0)), |_, [a]| a);

/// Acts on a cell, and only then checks that its second operand is an integer.
fn act_then_guard<M: Machine<Careless>>(m: &mut M, node: &Node<Careless>, act: Act) -> Step<Careless, M> {
    trufa::attempt!(m, {
        let cell = m.get(node.b.slot());
        let mut operand = m.get(node.c.slot());
        let pointer = m.expect_pointer(cell, Tag::CELL)?;
        match act {
            Act::Store => m.store(pointer, CONTENT, operand),
            Act::SetOperand => m.set(node.b.slot(), operand),
            Act::CallWritingHelper => _ = m.helper(&WRITING, [operand]),
            Act::AskWritingHelper => operand = m.helper(&WRITING, [operand]),
            Act::CallScratchHelper => _ = m.helper(&SCRATCH, [operand]),
        }
        let int = m.expect_int(operand)?;
        m.produce_int(node.a.slot(), int)
    });
    m.slowly(node, |_, _| Err(()))
}

trufa::nodes! {
    enum Op for Careless, with basics {
        Store "Store" [] => act_then_guard(Act::Store);
        SetOperand "SetOperand" [] => act_then_guard(Act::SetOperand);
        CallWriting "CallWriting" [] => act_then_guard(Act::CallWritingHelper);
        AskWriting "AskWriting" [] => act_then_guard(Act::AskWritingHelper);
        CallScratch "CallScratch" [] => act_then_guard(Act::CallScratchHelper);
    }
}

/// What the compiler finds wrong with a function of this one node.
fn fault_of(op: Op) -> Option<String> {
    let mut vm = Vm::new(Box::new(Careless), Options::default(), |_| Careless);
    let fault = Arc::new(Mutex::new(None));
    let reported = fault.clone();
    vm.set_listener(Box::new(move |event| {
        if let EventKind::Failed { diagnostics, .. } = &event.kind {
            reported.lock().unwrap().clone_from(diagnostics);
        }
    }));
    let mut signature = Signature::new("subject", "rules", 1);
    signature.parameters = 2;
    let body = Syntax::return_value(Syntax::node(NodeSpec::new(op), [Syntax::local(0), Syntax::local(1)]));
    let target = vm.build(signature, body, ()).unwrap();
    let function = vm.new_function(target, &[]);
    let cell = vm.heap.allocate(Variable { value: Value::NIL.into() });
    assert_eq!(vm.run(function.into(), &[cell.into(), Value::int(7)]).unwrap(), [Value::int(7)]);
    let has_code = vm.compile(target);
    let fault = fault.lock().unwrap().take();
    assert_eq!(has_code, fault.is_none());
    fault
}

#[test]
fn a_guard_after_an_effect_is_named() {
    for (op, class) in
        [(Op::Store, "Store"), (Op::SetOperand, "SetOperand"), (Op::CallWriting, "CallWriting")]
    {
        assert_eq!(fault_of(op), Some(format!("a guard follows the first effect of {class}, in subject")));
    }
}

#[test]
fn a_guard_may_ask_whether_a_helper_refused_and_may_follow_scratch_writes() {
    assert_eq!(fault_of(Op::AskWriting), None);
    assert_eq!(fault_of(Op::CallScratch), None);
}
