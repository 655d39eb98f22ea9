//! The Rust blocks of docs/your-language.md.

use trufa::attempt;
use trufa::heap::{Trace, Tracer, Value};
use trufa::host::SystemHost;
use trufa::node::{Arm, Binary, Compare, Language, Limit, Machine, Node, NodeSpec, Signature, Step};
use trufa::options::Options;
use trufa::runtime::Vm;

struct Tiny;

impl Trace for Tiny {
    fn trace(&self, _: &mut Tracer) {}
}

impl Language for Tiny {
    type Op = Op;
    type Cache = ();
    type Body = ();
    type Error = String;

    fn limit_error(limit: Limit) -> String {
        format!("reached the limit {limit:?}")
    }

    fn error_value(vm: &mut Vm<Tiny>, error: String) -> Value {
        vm.heap.string(error.as_bytes()).map_or(Value::NIL, Value::from)
    }

    fn make_callable(_: &mut Vm<Tiny>, _: usize) -> Result<(), String> {
        Err("that is no function".into())
    }
}

const INT: Arm = Arm::new(0, "Int");
const FLOAT: Arm = Arm::new(1, "Float");

trufa::nodes! {
    enum Op for Tiny, with basics {
        Add "Add" [INT, FLOAT] => calculate(Binary::Add);
        Mul "Mul" [INT, FLOAT] => calculate(Binary::Mul);
        Less "Less" [INT] => less;
    }
}

#[inline(always)]
fn calculate<M: Machine<Tiny>>(m: &mut M, node: &Node<Tiny>, op: Binary) -> Step<Tiny, M> {
    let (a, b) = (m.get(node.b.slot()), m.get(node.c.slot()));
    attempt!(m, node, INT, {
        let (a, b) = (m.expect_int(a)?, m.expect_int(b)?);
        let result = m.checked_int_op(op, a, b)?;
        m.produce_int(node.a.slot(), result)
    });
    attempt!(m, node, FLOAT, {
        let (a, b) = (m.expect_float(a)?, m.expect_float(b)?);
        let result = m.float_op(op, a, b);
        m.produce_float(node.a.slot(), result)
    });
    m.slowly(node, |_, _| Err("cannot calculate with those".into()))
}

#[inline(always)]
fn less<M: Machine<Tiny>>(m: &mut M, node: &Node<Tiny>) -> Step<Tiny, M> {
    let (a, b) = (m.get(node.b.slot()), m.get(node.c.slot()));
    attempt!(m, node, INT, {
        let (a, b) = (m.expect_int(a)?, m.expect_int(b)?);
        let truth = m.int_test(Compare::Lt, a, b);
        m.produce_bool(node.a.slot(), truth)
    });
    m.slowly(node, |_, _| Err("cannot compare those".into()))
}

type Syntax = trufa::node::Syntax<Tiny>;

fn binary(op: Op, left: Syntax, right: Syntax) -> Syntax {
    Syntax::node(NodeSpec::new(op), [left, right])
}

fn function(vm: &mut Vm<Tiny>, name: &str, line: u32, body: Syntax) -> Value {
    let mut signature = Signature::new(name, "demo.tiny", line);
    signature.parameters = 1;
    let target = vm.build(signature, body, ()).expect("the tree is within the limits");
    vm.new_function(target, &[]).into()
}

/// 1  square(x) = x * x
/// 2  total(n) = { sum = 0; i = 0
/// 3      while i < n { sum = sum + square(i); i = i + 1 }
/// 4      return sum }
fn program(vm: &mut Vm<Tiny>) -> Value {
    let (local, int) = (Syntax::local, |number| Syntax::constant(Value::int(number)));
    let square = function(vm, "square", 1, Syntax::return_value(binary(Op::Mul, local(0), local(0))));

    let [n, sum, i] = [0, 1, 2];
    let step = Syntax::block([
        Syntax::assign(sum, binary(Op::Add, local(sum), Syntax::call(Syntax::constant(square), [local(i)]))),
        Syntax::assign(i, binary(Op::Add, local(i), int(1))),
    ]);
    let body = Syntax::block([
        Syntax::declare(sum, int(0)),
        Syntax::declare(i, int(0)),
        Syntax::while_loop(binary(Op::Less, local(i), local(n)), step).at(3),
        Syntax::return_value(local(sum)).at(4),
    ]);
    function(vm, "total", 2, body)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::default();
    for flag in std::env::args().skip(1) {
        options.set_flag(&flag)?;
    }
    let mut vm = Vm::new(Box::new(SystemHost::new()), options, |_| Tiny);
    let total = program(&mut vm);
    let results = vm.run(total, &[Value::int(3_000_000)]).map_err(|failure| format!("{failure:?}"))?;
    println!("{:?}", results[0].as_int());
    vm.finish();
    Ok(())
}
