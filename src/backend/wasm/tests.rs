//! What can be checked without running Wasm: modules validate and keep their shape, and slots are
//! accounted for.

use wasmparser::{Operator, Parser, Payload};

use super::emit::{Module, emit};
use super::{Host, Wasm, lock};
use crate::backend::tests::graphs::{self, Builder};
use crate::backend::{Backend, BackendError};
use crate::base::steps::finish;
use crate::base::{Binary, Compare, Unary};
use crate::ir::{End, Graph, Op, Type};

const TRAMPOLINE: Option<usize> = Some(1);

fn validated(graph: &Graph) -> Module {
    let module = finish(emit(graph, TRAMPOLINE, true)).unwrap();
    wasmparser::validate(&module.bytes).unwrap();
    module
}

fn nesting(module: &Module) -> i32 {
    let (mut depth, mut deepest) = (0, 0);
    for payload in Parser::new(0).parse_all(&module.bytes) {
        let Payload::CodeSectionEntry(body) = payload.unwrap() else { continue };
        for operator in body.get_operators_reader().unwrap() {
            match operator.unwrap() {
                Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => depth += 1,
                Operator::End => depth -= 1,
                _ => {}
            }
            deepest = deepest.max(depth);
        }
    }
    deepest
}

#[test]
fn random_graphs_validate() {
    for seed in 0..1000 {
        let module =
            finish(emit(&graphs::random(seed), TRAMPOLINE.filter(|_| seed % 2 == 0), false)).unwrap();
        if let Err(error) = wasmparser::validate(&module.bytes) {
            panic!("seed {seed}: {error}");
        }
    }
}

#[test]
fn chains_of_guards_stay_flat_and_reuse_locals() {
    for (sharing, depth) in [(1, 1), (3, 2)] {
        let module = validated(&graphs::guard_chain(10_000, sharing));
        assert_eq!(nesting(&module), depth);
        assert!(module.frame_bytes < 256);
    }
}

#[test]
fn consecutive_loops_do_not_nest() {
    let mut b = Builder::new();
    for _ in 0..100 {
        let ((header, [left]), (after, [])) = (b.block([Type::I32]), b.block([]));
        b.end(End::Jump(header, vec![Graph::ARGC]), header);
        b.guard(left, after);
        let left = b.with_constant(Binary::Sub, left, 1);
        b.end(End::Jump(header, vec![left]), after);
    }
    assert_eq!(nesting(&validated(&b.finish(Graph::ARGC))), 2);
}

#[test]
fn a_long_expression_is_cut_up() {
    let mut b = Builder::new();
    let sum = (0..50_000).fold(Graph::ARGC, |sum, _| b.binary(Binary::Add, Graph::FRAME, sum));
    assert!(validated(&b.finish(sum)).frame_bytes < 512);
}

#[test]
fn a_guard_is_a_short_if_that_computes_what_only_it_needs() {
    let mut b = Builder::new();
    let wide = b.op(Op::Unary(Unary::Widen), Type::I64, &[Graph::ARGC]);
    let (limit, exit) = (b.load(Type::I32, -8), b.exit(&[wide], 1));
    let in_range = b.compare(Compare::Below, Graph::FRAME, limit);
    b.guard(in_range, exit);
    let status = b.op(Op::CallEntry, Type::I32, &[Graph::VM, Graph::VM, Graph::FRAME, Graph::ARGC]);
    let module = validated(&b.finish(status));
    assert_eq!(module.imports, TRAMPOLINE.as_slice());
    let expected = "\
local.get 1
local.get 0
i32.const -8
i32.add
i32.load offset=0
i32.ge_u
if ;; unlikely
  local.get 0
  local.get 2
  i64.extend_i32_u
  i64.store offset=8
  i32.const 1
  return
end
local.get 0
local.get 0
local.get 1
local.get 2
call $call_entry
local.tee 2
return
unreachable
";
    assert_eq!(module.listing.unwrap(), expected);
}

#[derive(Default)]
struct FakeHost {
    filled: Vec<bool>,
    refuses: bool,
}

impl Host for FakeHost {
    const MAX_LIVE_MODULES: usize = 2;

    fn shares_table(&self) -> bool {
        false
    }

    fn add_slot(&mut self) -> Result<u32, BackendError> {
        self.filled.push(false);
        Ok(self.filled.len() as u32 - 1)
    }

    fn install(&mut self, _: &Module, slot: u32) -> Result<(), BackendError> {
        if self.refuses {
            return Err(BackendError::Refused("forbidden".to_owned()));
        }
        assert!(!std::mem::replace(&mut self.filled[slot as usize], true));
        Ok(())
    }

    fn clear(&mut self, slot: u32) {
        self.filled[slot as usize] = false;
    }
}

#[test]
fn slots_are_capped_and_recycled() {
    let (mut backend, graph) = (Wasm::new(FakeHost::default()), graphs::guard_chain(1, 1));
    let (first, _second) = (backend.compile(&graph).unwrap(), backend.compile(&graph).unwrap());
    assert!(matches!(backend.compile(&graph), Err(BackendError::Refused(_))));
    let slot = first.entry();
    drop(first);
    assert_eq!(lock(&backend.slots).host.filled, [false, true]);

    lock(&backend.slots).host.refuses = true;
    assert!(matches!(backend.compile(&graph), Err(BackendError::Refused(_))));
    lock(&backend.slots).host.refuses = false;
    assert_eq!(backend.compile(&graph).unwrap().entry(), slot);
}
