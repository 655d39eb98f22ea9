//! Structured control flow for a reducible graph.
//!
//! The blocks go in a line, where every edge points forward unless it closes a loop. A `loop`
//! surrounds each loop's blocks, and a `block` ends just before each target of a forward branch.
//! A branch's smaller side goes first, so an exit sits right after the last guard that uses it and
//! a long chain of guards does not nest.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::ir::{BlockId, Cfg, End, Graph};

/// A construct whose label leads to the given block.
#[derive(Clone, Copy)]
pub(super) enum Scope {
    Block(BlockId),
    Loop(BlockId),
}

/// A block in its place in the line.
pub(super) struct Placed {
    pub block: BlockId,
    /// The scopes that open before the block, innermost first.
    pub opens: SmallVec<[Scope; 2]>,
    /// Whether its branch is an `if`, which starts with the next block and ends at the other target.
    pub opens_if: bool,
    /// How many loops end after it.
    closed_loops: usize,
    /// How many scopes of any kind end after it.
    pub closes: usize,
}

#[inline(never)]
pub(super) fn lay_out(graph: &Graph) -> Vec<Placed> {
    let cfg = Cfg::new(graph);
    let mut line = order(graph, &cfg);
    nest(graph, &cfg, &mut line);
    line
}

/// The whole function, or a loop whose blocks are being placed.
#[derive(Default)]
struct Region {
    header: Option<BlockId>,
    /// Blocks whose forward predecessors are all placed. The last goes first.
    ready: Vec<BlockId>,
    /// Likewise, but they have to wait until the loop has ended.
    after: Vec<BlockId>,
}

fn order(graph: &Graph, cfg: &Cfg) -> Vec<Placed> {
    let count = graph.blocks.len();
    let mut enclosing_loop = vec![None; count];
    let mut unplaced_edges = vec![0; count];
    for &block in &cfg.order {
        let forward = cfg.predecessors(block).iter().filter(|&&from| !cfg.is_back_edge(from, block));
        unplaced_edges[block.index()] = forward.count();
        if cfg.is_loop_header(block) {
            for member in cfg.loop_body(block).into_iter().filter(|&member| member != block) {
                enclosing_loop[member.index()] = Some(block);
            }
        }
    }
    let mut dominated = vec![1_u32; count];
    for &block in cfg.order[1..].iter().rev() {
        dominated[cfg.dominator(block).index()] += dominated[block.index()];
    }
    // An exit is no part of the loop, but taking it out would cost a `block` around the whole loop.
    let belongs_in = |header: BlockId, block: BlockId| {
        let is_exit = graph[block].cold || matches!(graph[block].end, End::Return(_));
        enclosing_loop[block.index()] == Some(header)
            || (is_exit && !cfg.is_loop_header(block) && cfg.dominates(header, block))
    };

    let mut line: Vec<Placed> = Vec::with_capacity(cfg.order.len());
    let mut outer = Vec::new();
    let mut region = Region { ready: vec![Graph::ENTRY], ..Region::default() };
    loop {
        let Some(block) = region.ready.pop() else {
            let (Some(parent), Some(last)) = (outer.pop(), line.last_mut()) else { return line };
            let ended = std::mem::replace(&mut region, parent);
            region.ready.extend(ended.after);
            last.closed_loops += 1;
            continue;
        };
        if region.header.is_some_and(|header| !belongs_in(header, block)) {
            region.after.push(block);
            continue;
        }
        if cfg.is_loop_header(block) {
            outer.push(std::mem::replace(&mut region, Region { header: Some(block), ..Region::default() }));
        }
        line.push(Placed { block, opens: SmallVec::new(), opens_if: false, closed_loops: 0, closes: 0 });

        let mut successors = graph[block].end.successors();
        let urgency = |next: BlockId| (Reverse(dominated[next.index()]), graph[next].cold);
        if matches!(successors[..], [a, b] if urgency(a) >= urgency(b)) {
            successors.swap(0, 1);
        }
        for next in successors.into_iter().filter(|&next| !cfg.is_back_edge(block, next)) {
            unplaced_edges[next.index()] -= 1;
            if unplaced_edges[next.index()] == 0 {
                region.ready.push(next);
            }
        }
    }
}

/// Makes the scopes in the order of their ends, so that each can grow backward around earlier ones.
fn nest(graph: &Graph, cfg: &Cfg, line: &mut [Placed]) {
    let mut position = vec![0; graph.blocks.len()];
    let mut open_loops = Vec::new();
    let mut spans = Spans::default();
    for here in 0..line.len() {
        let block = line[here].block;
        position[block.index()] = here;

        let forward = cfg.predecessors(block).iter().filter(|&&from| !cfg.is_back_edge(from, block));
        let first_source = forward.map(|from| position[from.index()]).min();
        if let Some(source) = first_source.filter(|&source| source + 1 < here) {
            let start = spans.enclose(source, here - 1);
            let next = line[start + 1].block;
            let first = &mut line[start];
            let skips_to_here = matches!(
                graph[first.block].end,
                End::Branch(_, yes, no) if (yes, no) == (next, block) || (yes, no) == (block, next)
            );
            if skips_to_here && first.opens.is_empty() && !first.opens_if {
                first.opens_if = true;
            } else {
                first.opens.push(Scope::Block(block));
            }
            line[here - 1].closes += 1;
        }

        if cfg.is_loop_header(block) {
            open_loops.push(here);
        }
        let still_open = open_loops.len() - line[here].closed_loops;
        for header in open_loops.drain(still_open..).rev() {
            // A loop never grows: its header dominates all that is inside, so no scope straddles it.
            spans.enclose(header, here);
            let scope = Scope::Loop(line[header].block);
            line[header].opens.push(scope);
            line[here].closes += 1;
        }
    }
}

/// The first and last positions of the scopes that nothing surrounds yet, in order.
#[derive(Default)]
struct Spans(Vec<(usize, usize)>);

impl Spans {
    /// Adds a scope, and gives the position where it must start so as to cut through no other.
    fn enclose(&mut self, mut first: usize, last: usize) -> usize {
        while let Some((inner, _)) = self.0.pop_if(|(_, inner_last)| *inner_last >= first) {
            first = first.min(inner);
        }
        self.0.push((first, last));
        first
    }
}
