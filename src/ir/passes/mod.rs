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
use crate::base::steps::pause;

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
    /// Runs a pass as one step.
    async fn run<T>(&mut self, name: &str, pass: fn(&mut Graph, &mut Cfg) -> T) -> Result<T, Bailout> {
        let result = pass(self.graph, &mut self.cfg);
        self.verify_after(name)?;
        pause().await;
        Ok(result)
    }

    /// Debug builds verify a pass's result, and name the pass if that is at fault.
    fn verify_after(&self, name: &str) -> Result<(), Bailout> {
        if !cfg!(debug_assertions) {
            return Ok(());
        }
        verify(self.graph).and_then(|()| self.verify_cfg()).map_err(|fault| {
            Bailout::Internal(format!("after {name}, {fault}\n{}", super::print(self.graph)))
        })
    }

    fn verify_cfg(&self) -> Result<(), String> {
        let fresh = Cfg::new(self.graph);
        let is_current = fresh.order == self.cfg.order
            && fresh.order.iter().all(|&block| fresh.predecessors(block) == self.cfg.predecessors(block));
        if is_current { Ok(()) } else { Err("the control flow is out of date".into()) }
    }

    async fn remove_dead_code(&mut self) -> Result<(), Bailout> {
        self.run("removing dead code", |graph, cfg| dead_code::remove(graph, cfg)).await
    }

    async fn clean(&mut self) -> Result<(), Bailout> {
        for round in 0..MAX_ROUNDS {
            let before = self.graph.size_of(&self.cfg.order);
            let lost_edges = simplify::simplify(self.graph, &mut self.cfg).await;
            self.verify_after("simplifying")?;
            self.remove_dead_code().await?;
            let has_learned = self.run("tidying", tidy::tidy).await? || lost_edges;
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
pub async fn optimize(graph: &mut Graph, precise_exits: bool) -> Result<Vec<Position>, Bailout> {
    let mut passes = Passes { cfg: Cfg::new(graph), graph };
    passes.verify_after("recording")?;
    passes.run("tidying", tidy::tidy).await?;
    passes.clean().await?;
    let mut freed = passes.graph.allocating_lines();
    if passes.run("escape analysis", escape::remove_allocations).await? {
        passes.clean().await?;
    }
    let kept = passes.graph.allocating_lines();
    freed.retain(|line| !kept.contains(line));
    if !precise_exits {
        passes.run("sharing exits", |graph, cfg| share_exits::share(graph, cfg)).await?;
    }
    passes.run("retyping", |graph, cfg| retype::retype(graph, cfg)).await?;
    passes.remove_dead_code().await?;
    Ok(freed)
}

pub(super) use dead_code::remove as remove_dead_code;
