//! The optimizations. They own their graph and never read the heap, so they can run on any thread.

mod aliases;
mod dead_code;
mod escape;
mod memory;
mod retype;
mod share_exits;
mod simplify;
mod tidy;

use super::{Bailout, Graph, verify};
use crate::base::Position;

/// Runs a pass. Debug builds verify its result, and name it if that is at fault.
// V8 optimizes a whole function for one hot loop, and takes far longer over a large one.
#[inline(never)]
fn run<T>(graph: &mut Graph, name: &str, pass: impl FnOnce(&mut Graph) -> T) -> Result<T, Bailout> {
    let result = pass(graph);
    if cfg!(debug_assertions) {
        verify(graph)
            .map_err(|fault| Bailout::Internal(format!("after {name}, {fault}\n{}", super::print(graph))))?;
    }
    Ok(result)
}

/// Each round can only use what the one before it has shown to be unreachable.
const MAX_ROUNDS: usize = 3;

fn clean(graph: &mut Graph) -> Result<(), Bailout> {
    for _ in 0..MAX_ROUNDS {
        let lost_edges = run(graph, "simplifying", simplify::simplify)?;
        run(graph, "removing dead code", dead_code::remove)?;
        if !run(graph, "tidying", tidy::tidy)? && !lost_edges {
            break;
        }
    }
    Ok(())
}

/// `precise_exits` keeps an exit for each node, for those who watch them. If the graph knows its
/// sources, gives the lines that no longer allocate.
pub fn optimize(graph: &mut Graph, precise_exits: bool) -> Result<Vec<Position>, Bailout> {
    run(graph, "recording", |_| ())?;
    run(graph, "tidying", tidy::tidy)?;
    clean(graph)?;
    let mut freed = graph.allocating_lines();
    if run(graph, "escape analysis", escape::remove_allocations)? {
        clean(graph)?;
        let kept = graph.allocating_lines();
        freed.retain(|line| !kept.contains(line));
    }
    if !precise_exits {
        run(graph, "sharing exits", share_exits::share)?;
    }
    run(graph, "retyping", retype::retype)?;
    run(graph, "removing dead code", dead_code::remove)?;
    Ok(freed)
}

pub(super) use dead_code::remove as remove_dead_code;
