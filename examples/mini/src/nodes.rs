//! Mini's nodes. Each one's meaning is written once, over [`Machine`]: the interpreter runs it and
//! the compiler records it. A node reads the slots `b` and `c`, and writes the slot `a`.

use trufa::attempt;
use trufa::heap::{Tag, Value};
use trufa::node::{
    After, Arm, Binary, Compare, Count, Effects, Helper, Machine, Miss, Slow, SlowPath, Unary,
};

use crate::library::show;
use crate::{Error, Mini, Vm};

type Node = trufa::node::Node<Mini>;
type Step<M> = trufa::node::Step<Mini, M>;

const INT: Arm = Arm::new(0, "Int");
const FLOAT: Arm = Arm::new(1, "Float");
const INT_FLOAT: Arm = Arm::new(2, "IntFloat");
const FLOAT_INT: Arm = Arm::new(3, "FloatInt");
const IDENTITY: Arm = Arm::new(4, "Identity");
const OPERANDS: [Arm; 5] = [INT, FLOAT, INT_FLOAT, FLOAT_INT, IDENTITY];
const FUNCTION: Arm = Arm::new(0, "Function");

trufa::nodes! {
    pub enum Op for Mini {
        Constant "Constant" [] => constant;
        Move "Move" [] => copy;
        Global "Global" [] => global;
        Define "Define" [] => define;

        Add "Add" OPERANDS => arithmetic(Binary::Add);
        Sub "Sub" OPERANDS => arithmetic(Binary::Sub);
        Mul "Mul" OPERANDS => arithmetic(Binary::Mul);
        Div "Div" OPERANDS => arithmetic(Binary::Div);
        Rem "Rem" OPERANDS => arithmetic(Binary::Rem);
        Negate "Negate" OPERANDS => negate;
        Equal "Equal" OPERANDS => compare(Compare::Eq);
        Unequal "Unequal" OPERANDS => compare(Compare::Ne);
        Less "Less" OPERANDS => compare(Compare::Lt);
        AtMost "AtMost" OPERANDS => compare(Compare::Le);
        Not "Not" [] => not;

        Jump "Jump" _ => jump;
        JumpIf "Test" [] => test(true);
        JumpUnless "Test" [] => test(false);
        Loop "Loop" [] => loop_back;
        Call "Call" [FUNCTION] => call;
        Return "Return" [] => finish;
    }
}

/// The last link of a node's chain. Until the node has met a case that it cannot learn, getting
/// here invalidates compiled code.
#[inline(always)]
fn slowly<M: Machine<Mini>>(m: &mut M, node: &Node, slow: SlowPath<Mini>) -> Step<M> {
    if node.has(Arm::SLOW) { m.interpret(node, slow) } else { m.respecialize(node, slow) }
}

/// The tag is in `c`, and the payload in the node's data.
#[inline(always)]
fn constant<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.value(Value::new(Tag::from_number(node.c.number() as u8), node.data()));
    m.produce(node.a.slot(), value)
}

#[inline(always)]
fn copy<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.b.slot());
    m.produce(node.a.slot(), value)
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
        let owner = vm.frame().target();
        let (index, target) = owner.body().expect("a node is running").0[node.data() as usize];
        let function = vm.new_function(target, &[]);
        crate::define(vm, index, function);
        Ok(Slow::Next)
    })
}

/// Misses unless the value has this number tag.
#[inline(always)]
fn to_float<M: Machine<Mini>>(m: &mut M, value: M::Value, tag: Tag) -> Result<M::Float, Miss> {
    if tag == Tag::FLOAT { m.expect_float(value) } else { m.expect_int(value).map(|int| m.int_to_float(int)) }
}

/// The three arms in which an operator works on floats.
#[inline(always)]
fn on_floats<M: Machine<Mini>>(
    m: &mut M,
    node: &Node,
    operate: impl Fn(&mut M, M::Float, M::Float) -> M::Value,
) -> Step<M> {
    let (a, b) = (m.get(node.b.slot()), m.get(node.c.slot()));
    for (arm, left, right) in [
        (FLOAT, Tag::FLOAT, Tag::FLOAT),
        (INT_FLOAT, Tag::INT, Tag::FLOAT),
        (FLOAT_INT, Tag::FLOAT, Tag::INT),
    ] {
        attempt!(m, node, arm, {
            let (a, b) = (to_float(m, a, left)?, to_float(m, b, right)?);
            let result = operate(m, a, b);
            m.produce(node.a.slot(), result)
        });
    }
    Err(Miss)
}

#[inline(always)]
fn arithmetic<M: Machine<Mini>>(m: &mut M, node: &Node, op: Binary) -> Step<M> {
    let (a, b) = (m.get(node.b.slot()), m.get(node.c.slot()));
    attempt!(m, node, INT, {
        let (a, b) = (m.expect_int(a)?, m.expect_int(b)?);
        if matches!(op, Binary::Div | Binary::Rem) {
            // One unsigned comparison excludes the divisors 0 and -1, which may trap.
            let (one, successor) = (m.int(1), m.int_op_by(Binary::Add, b, 1));
            m.require(Compare::Below, one, successor)?;
        }
        let result = m.int_op(op, a, b);
        m.produce_int(node.a.slot(), result)
    });
    if op != Binary::Rem {
        attempt!(m, {
            on_floats(m, node, |m, a, b| {
                let result = m.float_op(op, a, b);
                m.box_float(result)
            })
        });
    }
    slowly(m, node, rare_arithmetic)
}

fn rare_arithmetic(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    vm.enable(node, Arm::SLOW);
    let (a, b) = (vm.slot(node.b.slot()), vm.slot(node.c.slot()));
    let result = match (node.op, a.as_int(), b.as_int()) {
        (Op::Div, Some(a), Some(-1)) => a.wrapping_neg(),
        (Op::Rem, Some(_), Some(-1)) => 0,
        (_, Some(_), Some(0)) => return Err(Error::new("division by zero")),
        (Op::Rem, ..) => return Err(bad_operands(vm, node, "take the remainder of")),
        _ => return Err(bad_operands(vm, node, "calculate with")),
    };
    vm.set_slot(node.a.slot(), Value::int(result));
    Ok(Slow::Next)
}

fn bad_operands(vm: &Vm, node: &Node, action: &str) -> Error {
    let (a, b) = (show(vm.slot(node.b.slot())), show(vm.slot(node.c.slot())));
    Error::new(format!("cannot {action} {a} and {b}"))
}

#[inline(always)]
fn negate<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.b.slot());
    attempt!(m, node, INT, {
        let (zero, int) = (m.int(0), m.expect_int(value)?);
        let result = m.int_op(Binary::Sub, zero, int);
        m.produce_int(node.a.slot(), result)
    });
    attempt!(m, node, FLOAT, {
        let float = m.expect_float(value)?;
        let result = m.float_unary(Unary::Neg, float);
        m.produce_float(node.a.slot(), result)
    });
    slowly(m, node, |vm, node| Err(Error::cannot("negate", vm.slot(node.b.slot()))))
}

/// Refuses two numbers, which are compared by value.
const IDENTICAL: Helper<Mini, 2> =
    Helper::new("identical", Effects::PURE, |_, [a, b]| match (a.tag(), b.tag()) {
        (Tag::INT | Tag::FLOAT, Tag::INT | Tag::FLOAT) => Value::MISSING,
        (left, right) => Value::bool(left == right && a.as_ref() == b.as_ref()),
    });

#[inline(always)]
fn compare<M: Machine<Mini>>(m: &mut M, node: &Node, op: Compare) -> Step<M> {
    let (a, b) = (m.get(node.b.slot()), m.get(node.c.slot()));
    attempt!(m, node, INT, {
        let (a, b) = (m.expect_int(a)?, m.expect_int(b)?);
        let truth = m.int_test(op, a, b);
        produce_bool(m, node, truth)
    });
    attempt!(m, {
        on_floats(m, node, |m, a, b| {
            let truth = m.float_test(op, a, b);
            m.box_bool(truth)
        })
    });
    if matches!(op, Compare::Eq | Compare::Ne) {
        attempt!(m, node, IDENTITY, {
            let identical = m.try_helper(&IDENTICAL, [a, b])?;
            let truth = m.is(identical, Value::bool(op == Compare::Eq).tag());
            produce_bool(m, node, truth)
        });
    }
    slowly(m, node, |vm, node| Err(bad_operands(vm, node, "order")))
}

#[inline(always)]
fn produce_bool<M: Machine<Mini>>(m: &mut M, node: &Node, truth: M::Bool) -> Step<M> {
    let value = m.box_bool(truth);
    m.produce(node.a.slot(), value)
}

#[inline(always)]
fn not<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.b.slot());
    let truth = m.is_truthy(value);
    let opposite = m.not(truth);
    produce_bool(m, node, opposite)
}

#[inline(always)]
fn jump<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    m.jump(node)
}

#[inline(always)]
fn test<M: Machine<Mini>>(m: &mut M, node: &Node, when: bool) -> Step<M> {
    let value = m.get(node.b.slot());
    let truth = m.is_truthy(value);
    m.jump_if(node, truth, when)
}

#[inline(always)]
fn loop_back<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    m.loop_back(node)
}

/// The function is in `a`, and `b` counts the arguments after it. The runtime profiles and inlines.
#[inline(always)]
fn call<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    let (slot, value) = (node.a.slot(), m.get(node.a.slot()));
    if node.has(FUNCTION) {
        attempt!(m, {
            let function = m.expect(value, Tag::FUNCTION)?;
            m.set(slot, function);
            m.call(node, slot, node.b.count(), Count::exactly(1), After::Next)
        });
    }
    // A call leaves the node for good, so its arm is enabled beforehand.
    slowly(m, node, |vm, node| match vm.slot(node.a.slot()) {
        callee if callee.tag() == Tag::FUNCTION => {
            vm.enable(node, FUNCTION);
            Ok(Slow::Again)
        }
        callee => Err(Error::cannot("call", callee)),
    })
}

#[inline(always)]
fn finish<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    m.finish(node, node.b.slot(), Count::exactly(1))
}
