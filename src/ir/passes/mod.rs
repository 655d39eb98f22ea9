//! The optimizations. They own their graph and never read the heap, so they can run on any thread.

mod aliases;
mod dead_code;
mod escape;
mod memory;
mod retype;
mod scoped;
mod share_exits;
mod simplify;
mod tidy;

use super::{Bailout, Cfg, Graph, verify};
use crate::base::Position;

/// A pass is given the graph's control flow, and must renew it if it changes any edge.
struct Passes<'a> {
    graph: &'a mut Graph,
    cfg: Cfg,
}

/// Each round can only use what the one before it has shown to be unreachable.
const MAX_ROUNDS: usize = 3;
/// A larger graph gets a third round only if the second removed one in `LEAST_GAIN` of its instructions.
const MAX_CHEAP_SIZE: u32 = 1000;
const LEAST_GAIN: u32 = 32;

impl Passes<'_> {
    /// Runs a pass. Debug builds verify its result, and name it if that is at fault.
    // V8 optimizes a whole function for one hot loop, and takes far longer over a large one.
    #[inline(never)]
    fn run<T>(&mut self, name: &str, pass: impl FnOnce(&mut Graph, &mut Cfg) -> T) -> Result<T, Bailout> {
        let result = pass(self.graph, &mut self.cfg);
        if cfg!(debug_assertions) {
            verify(self.graph).and_then(|()| self.verify_cfg()).map_err(|fault| {
                Bailout::Internal(format!("after {name}, {fault}\n{}", super::print(self.graph)))
            })?;
        }
        Ok(result)
    }

    fn verify_cfg(&self) -> Result<(), String> {
        let fresh = Cfg::new(self.graph);
        let is_current = fresh.order == self.cfg.order
            && fresh.order.iter().all(|&block| fresh.predecessors(block) == self.cfg.predecessors(block));
        if is_current { Ok(()) } else { Err("the control flow is out of date".into()) }
    }

    fn remove_dead_code(&mut self) -> Result<(), Bailout> {
        self.run("removing dead code", |graph, cfg| dead_code::remove(graph, cfg))
    }

    fn clean(&mut self) -> Result<(), Bailout> {
        for round in 0..MAX_ROUNDS {
            let before = self.graph.size_of(&self.cfg.order);
            let lost_edges = self.run("simplifying", simplify::simplify)?;
            self.remove_dead_code()?;
            let has_learned = self.run("tidying", tidy::tidy)? || lost_edges;
            let after = self.graph.size_of(&self.cfg.order);
            let may_pay = round == 0 || after <= MAX_CHEAP_SIZE || after <= before - before / LEAST_GAIN;
            if !has_learned || !may_pay {
                break;
            }
        }
        Ok(())
    }
}

/// `precise_exits` keeps an exit for each node, for those who watch them. If the graph knows its
/// sources, gives the lines that no longer allocate.
pub fn optimize(graph: &mut Graph, precise_exits: bool) -> Result<Vec<Position>, Bailout> {
    let mut passes = Passes { cfg: Cfg::new(graph), graph };
    passes.run("recording", |_, _| ())?;
    passes.run("tidying", tidy::tidy)?;
    passes.clean()?;
    let mut freed = passes.graph.allocating_lines();
    if passes.run("escape analysis", escape::remove_allocations)? {
        passes.clean()?;
        let kept = passes.graph.allocating_lines();
        freed.retain(|line| !kept.contains(line));
    }
    if !precise_exits {
        passes.run("sharing exits", |graph, cfg| share_exits::share(graph, cfg))?;
    }
    passes.run("retyping", |graph, cfg| retype::retype(graph, cfg))?;
    passes.remove_dead_code()?;
    Ok(freed)
}

pub(super) use dead_code::remove as remove_dead_code;
