//! Tidies control flow: skips empty blocks, turns branches to exits into guards, drops parameters
//! that have one value, and joins blocks that always run together.

use super::aliases::Aliases;
use crate::ir::{BlockId, Cfg, End, Graph, Op, StateId, Type};

/// Says whether it found a parameter with one value, from which simplifying can learn.
pub fn tidy(graph: &mut Graph) -> bool {
    for block in Cfg::new(graph).order.into_iter().rev() {
        shorten_end(graph, block);
    }
    let (cfg, mut aliases) = (Cfg::new(graph), Aliases::default());
    let mut has_learned = false;
    while drop_trivial_params(graph, &cfg, &mut aliases) {
        has_learned = true;
    }
    // The entry block stays empty, for the prologue.
    for &block in &cfg.order[1..] {
        while let End::Jump(next, _) = graph[block].end
            && cfg.predecessors(next).len() == 1
        {
            let next = std::mem::take(&mut graph[next]);
            graph[block].insts.extend(next.insts);
            (graph[block].end, graph[block].visit) = (next.end, next.visit);
        }
    }
    aliases.apply(graph);
    has_learned
}

fn empty_end(graph: &Graph, block: BlockId) -> Option<&End> {
    (graph[block].insts.is_empty() && graph[block].params.is_empty()).then(|| &graph[block].end)
}

fn exit_of(graph: &Graph, block: BlockId) -> Option<StateId> {
    if let End::Exit(state) = empty_end(graph, block)? { Some(*state) } else { None }
}

fn skip_empty(graph: &Graph, block: BlockId) -> BlockId {
    match empty_end(graph, block) {
        Some(End::Jump(next, args)) if args.is_empty() => *next,
        _ => block,
    }
}

fn shorten_end(graph: &mut Graph, block: BlockId) {
    match graph[block].end {
        End::Branch(condition, yes, no) => {
            let (yes, no) = (skip_empty(graph, yes), skip_empty(graph, no));
            let (expected, exit, next) = match (exit_of(graph, yes), exit_of(graph, no)) {
                _ if yes == no => (true, None, yes),
                (_, Some(exit)) => (true, Some(exit), yes),
                (Some(exit), _) => (false, Some(exit), no),
                _ => return graph[block].end = End::Branch(condition, yes, no),
            };
            if let Some(exit) = exit {
                // A later node's exit resumes beyond the branch, on the side that the guard refuses.
                let is_own = graph[exit].visit == graph[block].visit;
                graph[exit].is_reusable &= is_own;
                graph.share_source(Some(condition));
                graph.append(block, Op::Guard { expected, exit }, Type::Void, &[condition]);
                graph.share_source(None);
            }
            graph[block].end = End::Jump(next, Vec::new());
        }
        End::Jump(next, _) if block != Graph::ENTRY => {
            if let Some(end @ (End::Exit(_) | End::Jump(..))) = empty_end(graph, next) {
                graph[block].end = end.clone();
            }
        }
        _ => {}
    }
}

fn drop_trivial_params(graph: &mut Graph, cfg: &Cfg, aliases: &mut Aliases) -> bool {
    let mut has_dropped = false;
    for &block in &cfg.order[1..] {
        for (index, &param) in graph[block].params.iter().enumerate() {
            let inputs = cfg
                .predecessors(block)
                .iter()
                .map(|&from| aliases.resolve(graph[from].end.operands()[index]));
            let mut others = inputs.filter(|&input| input != param);
            if let Some(only) = others.next().filter(|&first| others.all(|other| other == first)) {
                aliases.set(param, only);
                has_dropped = true;
            }
        }
        graph.retain_params(block, cfg.predecessors(block), |param| aliases.resolve(param) == param);
    }
    has_dropped
}
