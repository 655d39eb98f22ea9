//! Lets a guard leave through an earlier guard's state if nothing has been written in between.
//! The interpreter then repeats some harmless work, and the code needs far fewer exits.

use crate::ir::{Cfg, Graph, Op, StateId};

pub fn share(graph: &mut Graph, cfg: &Cfg) {
    let mut at_end: Vec<Option<StateId>> = vec![None; graph.blocks.len()];
    for &block in &cfg.order {
        let mut reusable = if let [only] = cfg.predecessors(block) { at_end[only.index()] } else { None };
        for index in 0..graph[block].insts.len() {
            let inst = graph[block].insts[index];
            match graph[inst].op {
                Op::Guard { expected, exit } if graph[exit].reason.is_speculative() => {
                    graph[inst].op = Op::Guard { expected, exit: reusable.unwrap_or(exit) };
                    reusable = reusable.or(graph[exit].is_reusable.then_some(exit));
                }
                Op::Guard { .. } | Op::Charge(_) => {}
                op if !op.is_removable() => reusable = None,
                _ => {}
            }
        }
        at_end[block.index()] = reusable;
    }
}
