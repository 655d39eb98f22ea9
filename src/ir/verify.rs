//! Checks a graph. Debug builds do so after every pass. What is checked:
//!
//! - control flow is reducible, every block ends, and jumps match their targets' parameters;
//! - each definition dominates its uses, those in frame states included;
//! - operands have the types that their operation takes;
//! - each state can resume: its frames adjoin, and it describes every removed allocation in it.

use super::{BlockId, Cfg, End, ExitReason, Graph, Op, StateId, Type, Val};
use crate::base::Unary;

struct Verifier<'a> {
    graph: &'a Graph,
    cfg: Cfg,
    /// The block of each value that has been defined so far.
    homes: Vec<Option<BlockId>>,
}

type Verdict = Result<(), String>;

fn check(holds: bool, fault: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(fault()) }
}

pub fn verify(graph: &Graph) -> Verdict {
    let mut verifier = Verifier { graph, cfg: Cfg::new(graph), homes: vec![None; graph.insts.len()] };
    for id in verifier.cfg.order.clone() {
        verifier.block(id).map_err(|fault| format!("in b{}: {fault}", verifier.cfg.rank(id)))?;
    }
    Ok(())
}

impl Verifier<'_> {
    fn block(&mut self, id: BlockId) -> Verdict {
        let graph = self.graph;
        graph[id].params.iter().for_each(|param| self.homes[param.index()] = Some(id));
        for &value in &graph[id].insts {
            let inst = &graph[value];
            inst.args.iter().try_for_each(|&arg| self.operand(arg, id))?;
            inst.op.state().map_or(Ok(()), |state| self.state(state, id))?;
            check(self.is_well_typed(value), || format!("{:?} has operands of the wrong types", inst.op))?;
            check(self.homes[value.index()].replace(id).is_none(), || {
                format!("{:?} is placed twice", inst.op)
            })?;
        }
        let end = &graph[id].end;
        end.operands().iter().try_for_each(|&operand| self.operand(operand, id))?;
        for next in end.successors() {
            check(!self.cfg.is_back_edge(id, next) || self.cfg.dominates(next, id), || {
                "a loop has two entries".into()
            })?;
            let args = if let End::Jump(_, args) = end { args.as_slice() } else { &[] };
            check(self.types(args) == self.types(&graph[next].params), || {
                "a jump does not match its target".into()
            })?;
        }
        match *end {
            End::Open => Err("the block does not end".into()),
            End::Exit(state) => self.state(state, id),
            End::Branch(value, ..) | End::Return(value) => {
                check(graph[value].ty == Type::I32, || "the end needs an i32".into())
            }
            End::Jump(..) => Ok(()),
        }
    }

    fn types(&self, values: &[Val]) -> Vec<Type> {
        values.iter().map(|&value| self.graph[value].ty).collect()
    }

    fn operand(&self, value: Val, user: BlockId) -> Verdict {
        let is_defined = self.graph.is_constant(value)
            || self.homes[value.index()].is_some_and(|home| self.cfg.dominates(home, user));
        check(is_defined, || format!("{:?} is used where it is not defined", self.graph[value].op))
    }

    fn state(&self, id: StateId, user: BlockId) -> Verdict {
        let objects = &self.graph[id].objects;
        let has_stored_slots = self.graph[id].reason == ExitReason::Yield;
        for frame in self.graph.frames(id) {
            let adjoins = frame.parent.is_none_or(|parent| self.graph[parent].end() == frame.place.first);
            let is_whole = adjoins && frame.end() >= frame.place.base;
            check(is_whole || has_stored_slots, || "a state's frames do not adjoin".into())?;
            check(frame.slots().all(|slot| self.graph[slot.1].ty == Type::I32), || {
                "a state has a tag that is no i32".into()
            })?;
            for value in frame.operands() {
                match self.graph[value].op {
                    Op::Virtual { allocation, .. } => {
                        check(objects.iter().any(|object| object.allocation == allocation), || {
                            "a state lacks a removed object".into()
                        })?;
                    }
                    _ => self.operand(value, user)?,
                }
            }
        }
        Ok(())
    }

    fn is_well_typed(&self, value: Val) -> bool {
        use Type::*;
        let inst = &self.graph[value];
        let (args, ty) = (self.types(&inst.args), inst.ty);
        match inst.op {
            Op::Const(_) | Op::Object(_) | Op::Virtual { .. } | Op::Param => false,
            Op::Binary(_) => args == [ty, ty] && ty != Ptr,
            Op::Compare(_) => args.len() == 2 && args[0] == args[1] && ty == I32,
            Op::Unary(op) => {
                let (from, to) = match op {
                    Unary::IntToFloat | Unary::BitsToFloat => (I64, F64),
                    Unary::FloatToInt | Unary::FloatToBits => (F64, I64),
                    Unary::PtrToBits => (Ptr, I64),
                    Unary::BitsToPtr => (I64, Ptr),
                    Unary::Widen => (I32, I64),
                    Unary::Narrow => (I64, I32),
                    _ => (F64, F64),
                };
                args == [from] && ty == to
            }
            Op::Select => args == [I32, ty, ty],
            Op::Offset => args == [Ptr, I64] && ty == Ptr,
            Op::Load(_) => args == [Ptr],
            Op::Store(_) => args.len() == 2 && args[0] == Ptr,
            Op::CallEntry => args == [Ptr, Ptr, I32, I32],
            Op::CallSelf | Op::Call { .. } => args == [Ptr, I32, I32],
            Op::Guard { .. } | Op::SlotTag(_) | Op::SlotBits(_) => args == [I32],
            Op::Leave { .. } => args.first() == Some(&I32),
            Op::Barrier => args == [Ptr, I32],
            Op::ItemBarrier => args == [Ptr, I32, I64],
            Op::SetSlot(_) => args == [I32, I32, I64],
            Op::Helper { .. } => args.chunks(2).all(|pair| pair == [I32, I64]),
            Op::CallHost(_) | Op::HelperTag | Op::Allocate(_) | Op::Charge(_) | Op::Poll(..) => true,
        }
    }
}
