//! The shape of a graph's control flow: order, predecessors, dominators and loops.

use std::sync::OnceLock;

use super::{BlockId, End, Graph};

const UNREACHED: u32 = u32::MAX;

/// A snapshot of the control flow. Its dominance facts stay true while edges are only removed.
pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<BlockId>,
    rank: Vec<u32>,
    /// The predecessors of all blocks in one row, and where each block's begin.
    predecessors: Vec<BlockId>,
    starts: Vec<u32>,
    /// Few users ask for it.
    tree: OnceLock<Vec<TreeNode>>,
}

/// A block's place in the dominator tree.
#[derive(Clone, Copy)]
struct TreeNode {
    parent: BlockId,
    /// Its subtree, as a range of preorder numbers.
    start: u32,
    end: u32,
}

impl Cfg {
    pub fn new(graph: &Graph) -> Self {
        let count = graph.blocks.len();
        let mut starts = vec![0; count + 1];
        let order = reverse_postorder(graph, &mut starts);
        // Each block's part of the row is filled from its end, which leaves its start behind.
        let mut edges = 0;
        for start in &mut starts {
            edges += *start;
            *start = edges;
        }
        let mut rank = vec![UNREACHED; count];
        let mut predecessors = vec![Graph::ENTRY; edges as usize];
        for (position, &block) in order.iter().enumerate().rev() {
            rank[block.index()] = position as u32;
            for next in &graph[block].end.successors() {
                starts[next.index()] -= 1;
                predecessors[starts[next.index()] as usize] = block;
            }
        }
        Cfg { order, rank, predecessors, starts, tree: OnceLock::new() }
    }

    #[inline]
    fn tree(&self) -> &[TreeNode] {
        self.tree.get_or_init(|| self.find_dominators())
    }

    /// In a reducible graph back edges do not change dominators, so one pass finds them.
    fn find_dominators(&self) -> Vec<TreeNode> {
        let mut tree = vec![TreeNode { parent: Graph::ENTRY, start: 0, end: 1 }; self.rank.len()];
        for &block in &self.order[1..] {
            let forward = self.forward_predecessors(block).iter().copied();
            let parent = forward.reduce(|a, b| self.common_dominator(&tree, a, b));
            tree[block.index()].parent = parent.unwrap_or(Graph::ENTRY);
        }
        let mut size = vec![1; self.rank.len()];
        for &block in self.order[1..].iter().rev() {
            size[tree[block.index()].parent.index()] += size[block.index()];
        }
        // While numbering, a range's end is the next free number inside it.
        for &block in &self.order[1..] {
            let parent = tree[block.index()].parent;
            let start = tree[parent.index()].end;
            tree[parent.index()].end += size[block.index()];
            tree[block.index()] = TreeNode { parent, start, end: start + 1 };
        }
        tree
    }

    fn common_dominator(&self, tree: &[TreeNode], mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if self.rank(a) > self.rank(b) {
                a = tree[a.index()].parent;
            } else {
                b = tree[b.index()].parent;
            }
        }
        a
    }

    pub fn reaches(&self, block: BlockId) -> bool {
        self.rank(block) != UNREACHED
    }

    /// The block's position in `order`.
    pub fn rank(&self, block: BlockId) -> u32 {
        self.rank[block.index()]
    }

    /// One entry per edge, in `order`: forward edges come before back edges.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    pub fn forward_predecessors(&self, block: BlockId) -> &[BlockId] {
        let all = self.predecessors(block);
        let back_edges = all.iter().rev().take_while(|&&from| self.is_back_edge(from, block)).count();
        &all[..all.len() - back_edges]
    }

    /// The immediate dominator; the entry is its own.
    #[allow(dead_code, reason = "only the Wasm back end asks")]
    pub fn dominator(&self, block: BlockId) -> BlockId {
        self.tree()[block.index()].parent
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let tree = self.tree();
        let TreeNode { start, end, .. } = tree[above.index()];
        (start..end).contains(&tree[below.index()].start)
    }

    pub fn is_back_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(from) >= self.rank(to)
    }

    pub fn is_loop_header(&self, block: BlockId) -> bool {
        self.predecessors(block).last().is_some_and(|&from| self.is_back_edge(from, block))
    }

    /// The blocks that jump back to a loop's header.
    pub fn back_edges(&self, header: BlockId) -> &[BlockId] {
        &self.predecessors(header)[self.forward_predecessors(header).len()..]
    }

    /// The blocks of the loop that `header` opens, nested loops included.
    pub fn loop_body(&self, header: BlockId) -> Vec<BlockId> {
        let mut inside = vec![false; self.rank.len()];
        inside[header.index()] = true;
        let mut body = vec![header];
        let mut sources = self.back_edges(header);
        for visited in 1.. {
            for &block in sources {
                if !std::mem::replace(&mut inside[block.index()], true) {
                    body.push(block);
                }
            }
            let Some(&block) = body.get(visited) else { break };
            sources = self.predecessors(block);
        }
        body
    }
}

/// Of a branch's two targets, the older block comes first: the recorder makes them in source order.
/// Also counts the edges into each block.
fn reverse_postorder(graph: &Graph, edges: &mut [u32]) -> Vec<BlockId> {
    let mut order = Vec::with_capacity(graph.blocks.len());
    // Each block on the way from the entry, and how many of its edges have been followed.
    let mut path = Vec::with_capacity(graph.blocks.len());
    path.push((Graph::ENTRY, 0_u32));
    while let Some((block, followed)) = path.last_mut() {
        let next = match (&graph[*block].end, *followed) {
            (&End::Jump(to, _), 0) => to,
            (&End::Branch(_, yes, no), 0) => yes.max(no),
            (&End::Branch(_, yes, no), 1) => yes.min(no),
            _ => {
                order.push(*block);
                path.pop();
                continue;
            }
        };
        *followed += 1;
        edges[next.index()] += 1;
        if edges[next.index()] == 1 {
            path.push((next, 0));
        }
    }
    order.reverse();
    order
}
