//! Which values get no code of their own, and so what each instruction really reads.
//!
//! - An `I32` is always kept filled with zeros, so widening it is only another name for it. So is a
//!   conversion between a pointer and its bits.
//! - A test that serves only as a condition is *fused*: each user repeats it, and reads the flags.
//! - Of the exits in a block that hand over the same values one after another, only the last keeps them alive.

use super::schedule::Schedule;
use crate::base::{Binary, Unary};
use crate::ir::{End, Graph, Op, Type, Val};

pub struct Values<'a> {
    graph: &'a Graph,
    /// The value that each one is another name for, or else itself.
    originals: Vec<Val>,
    is_fused: Vec<bool>,
    /// Whether it is an exit whose values the next one in its block hands over too.
    is_repeated: Vec<bool>,
}

impl<'a> Values<'a> {
    pub fn new(graph: &'a Graph, schedule: &Schedule) -> Values<'a> {
        let count = graph.insts.len();
        let mut originals: Vec<Val> = (0..count as u32).map(Val).collect();
        let mut is_fused = vec![false; count];
        let mut is_repeated = vec![false; count];
        for &block in &schedule.blocks {
            let mut last_exit = None;
            for &value in &graph[block].insts {
                let inst = &graph[value];
                if let Op::Leave { .. } = inst.op
                    && let Some(last) = last_exit.replace(value)
                    && graph[last].args[1..] == inst.args[1..]
                {
                    is_repeated[last.index()] = true;
                    continue;
                }
                let has_condition = matches!(inst.op, Op::Select | Op::Leave { .. });
                for operand in &inst.args[usize::from(has_condition)..] {
                    is_fused[operand.index()] = false;
                }
                match inst.op {
                    Op::Unary(Unary::Widen | Unary::PtrToBits | Unary::BitsToPtr)
                        if !graph.is_constant(inst.args[0]) =>
                    {
                        originals[value.index()] = originals[inst.args[0].index()];
                    }
                    Op::Compare(_) => is_fused[value.index()] = true,
                    Op::Binary(Binary::And) if inst.ty == Type::I32 => {
                        is_fused[value.index()] = graph.is_constant(inst.args[1]);
                    }
                    _ => {}
                }
            }
            if !matches!(graph[block].end, End::Branch(..)) {
                graph[block].end.operands().iter().for_each(|operand| is_fused[operand.index()] = false);
            }
        }
        Values { graph, originals, is_fused, is_repeated }
    }

    #[inline]
    pub fn original(&self, value: Val) -> Val {
        self.originals[value.index()]
    }

    #[inline]
    pub fn is_fused(&self, value: Val) -> bool {
        self.is_fused[value.index()]
    }

    #[inline]
    pub fn has_code(&self, value: Val) -> bool {
        self.original(value) == value && !self.is_fused(value)
    }

    /// The operands that an instruction keeps alive.
    #[inline]
    pub fn operands(&self, inst: Val) -> &'a [Val] {
        let args = &self.graph[inst].args;
        if self.is_repeated[inst.index()] { &args[..1] } else { args }
    }

    /// Visits the values that using these operands reads.
    #[inline(always)]
    pub fn for_each_read(&self, operands: &[Val], mut visit: impl FnMut(Val)) {
        for &operand in operands {
            if self.is_fused(operand) {
                let parts = &self.graph[operand].args;
                visit(self.original(parts[0]));
                visit(self.original(parts[1]));
            } else {
                visit(self.original(operand));
            }
        }
    }
}
