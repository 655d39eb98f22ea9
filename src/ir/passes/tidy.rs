//! Tidies control flow: skips empty blocks, turns branches to exits into guards, drops parameters
//! that have one value or repeat another, and joins blocks that always run together.

use super::aliases::Aliases;
use crate::ir::{BlockId, Cfg, End, Graph, Op, StateId, Type};

/// Says whether it found a parameter with one value, from which simplifying can learn.
pub fn tidy(graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let mut has_shortened = false;
    for &block in cfg.order.iter().rev() {
        has_shortened |= shorten_end(graph, block);
    }
    if has_shortened {
        *cfg = Cfg::new(graph);
    }
    let mut aliases = Aliases::default();
    let mut has_learned = false;
    while drop_trivial_params(graph, cfg, &mut aliases) {
        has_learned = true;
    }
    for &block in &cfg.order[1..] {
        drop_twin_params(graph, cfg, block, &mut aliases);
    }
    join_blocks(graph, cfg);
    if drop_unreached_blocks(graph, cfg) {
        *cfg = Cfg::new(graph);
    }
    aliases.apply(graph, cfg);
    has_learned
}

/// Leaves each block that another has taken in without an end.
fn join_blocks(graph: &mut Graph, cfg: &Cfg) {
    let mut joined = Vec::new();
    // The entry block stays empty, for the prologue.
    for &block in &cfg.order[1..] {
        while let End::Jump(next, _) = graph[block].end
            && cfg.predecessors(next).len() == 1
        {
            joined.extend_from_slice(&graph[next].insts);
            graph[block].end = std::mem::take(&mut graph[next].end);
            graph[block].visit = graph[next].visit;
        }
        if !joined.is_empty() {
            graph[block].insts.extend_from_slice(&joined);
            joined.clear();
        }
    }
}

/// Numbers the remaining blocks anew, in the order that they had, so that later tables by block are small.
/// Says whether any has gone.
fn drop_unreached_blocks(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut numbers = Vec::with_capacity(graph.blocks.len());
    let mut count = 0;
    graph.blocks.retain(|block| {
        let stays = cfg.reaches(BlockId(numbers.len() as u32)) && !matches!(block.end, End::Open);
        numbers.push(BlockId(count));
        count += u32::from(stays);
        stays
    });
    for block in &mut graph.blocks {
        match &mut block.end {
            End::Jump(to, _) => *to = numbers[to.index()],
            End::Branch(_, yes, no) => (*yes, *no) = (numbers[yes.index()], numbers[no.index()]),
            _ => {}
        }
    }
    graph.blocks.len() < numbers.len()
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

/// Says whether any edge has changed.
fn shorten_end(graph: &mut Graph, block: BlockId) -> bool {
    match graph[block].end {
        End::Branch(condition, old_yes, old_no) => {
            let (yes, no) = (skip_empty(graph, old_yes), skip_empty(graph, old_no));
            let (expected, exit, next) = match (exit_of(graph, yes), exit_of(graph, no)) {
                _ if yes == no => (true, None, yes),
                (_, Some(exit)) => (true, Some(exit), yes),
                (Some(exit), _) => (false, Some(exit), no),
                _ => {
                    graph[block].end = End::Branch(condition, yes, no);
                    return (yes, no) != (old_yes, old_no);
                }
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
            true
        }
        End::Jump(next, _) if block != Graph::ENTRY => {
            let Some(end @ (End::Exit(_) | End::Jump(..))) = empty_end(graph, next) else { return false };
            graph[block].end = end.clone();
            true
        }
        _ => false,
    }
}

fn drop_trivial_params(graph: &mut Graph, cfg: &Cfg, aliases: &mut Aliases) -> bool {
    let mut has_dropped = false;
    for &block in &cfg.order[1..] {
        if graph[block].params.is_empty() {
            continue;
        }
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
        graph.retain_params(block, cfg, |param| aliases.resolve(param) == param);
    }
    has_dropped
}

/// Drops each parameter that always gets the same value as an earlier one, as a loop's counter and the
/// guest's copy of it do.
fn drop_twin_params(graph: &mut Graph, cfg: &Cfg, block: BlockId, aliases: &mut Aliases) {
    let params = &graph[block].params;
    if params.len() < 2 {
        return;
    }
    let sources = cfg.predecessors(block);
    let first = graph[sources[0]].end.operands();
    for (index, &param) in params.iter().enumerate() {
        let is_twin = |&earlier: &usize| {
            first[earlier] == first[index]
                && sources[1..].iter().all(|&from| {
                    let inputs = graph[from].end.operands();
                    aliases.resolve(inputs[earlier]) == aliases.resolve(inputs[index])
                })
        };
        if let Some(twin) = (0..index).find(is_twin) {
            aliases.set(param, params[twin]);
        }
    }
    graph.retain_params(block, cfg, |param| aliases.resolve(param) == param);
}
