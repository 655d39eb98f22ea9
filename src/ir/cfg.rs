//! The shape of a graph's control flow: order, predecessors, dominators and loops.

use smallvec::SmallVec;

use super::{BlockId, Graph};

const UNREACHED: u32 = u32::MAX;

/// A snapshot of the control flow. Its dominance facts stay true while edges are only removed.
pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<BlockId>,
    rank: Vec<u32>,
    predecessors: Vec<SmallVec<[BlockId; 4]>>,
    dominator: Vec<BlockId>,
    /// Each block's subtree of the dominator tree, as a range of preorder numbers.
    subtree: Vec<(u32, u32)>,
}

impl Cfg {
    pub fn new(graph: &Graph) -> Self {
        let count = graph.blocks.len();
        let mut cfg = Cfg {
            order: reverse_postorder(graph),
            rank: vec![UNREACHED; count],
            predecessors: vec![SmallVec::new(); count],
            dominator: vec![Graph::ENTRY; count],
            subtree: vec![(0, 1); count],
        };
        for (rank, &block) in cfg.order.iter().enumerate() {
            cfg.rank[block.index()] = rank as u32;
            for next in graph[block].end.successors() {
                cfg.predecessors[next.index()].push(block);
            }
        }
        cfg.find_dominators();
        cfg
    }

    /// In a reducible graph back edges do not change dominators, so one pass finds them.
    fn find_dominators(&mut self) {
        for &block in &self.order[1..] {
            let forward =
                self.predecessors(block).iter().copied().filter(|&from| !self.is_back_edge(from, block));
            self.dominator[block.index()] =
                forward.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(Graph::ENTRY);
        }
        let mut size = vec![1; self.rank.len()];
        for &block in self.order[1..].iter().rev() {
            size[self.dominator(block).index()] += size[block.index()];
        }
        // While numbering, a range's end is the next free number inside it.
        for &block in &self.order[1..] {
            let parent = self.dominator[block.index()].index();
            let start = self.subtree[parent].1;
            self.subtree[parent].1 += size[block.index()];
            self.subtree[block.index()] = (start, start + 1);
        }
    }

    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if self.rank(a) > self.rank(b) {
                a = self.dominator(a);
            } else {
                b = self.dominator(b);
            }
        }
        a
    }

    /// The block's position in `order`.
    pub fn rank(&self, block: BlockId) -> u32 {
        self.rank[block.index()]
    }

    /// One entry per edge, in `order`: forward edges come before back edges.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }

    /// The immediate dominator; the entry is its own.
    pub fn dominator(&self, block: BlockId) -> BlockId {
        self.dominator[block.index()]
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let (start, end) = self.subtree[above.index()];
        (start..end).contains(&self.subtree[below.index()].0)
    }

    pub fn is_back_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(from) >= self.rank(to)
    }

    pub fn is_loop_header(&self, block: BlockId) -> bool {
        self.predecessors(block).last().is_some_and(|&from| self.is_back_edge(from, block))
    }

    /// The blocks of the loop that `header` opens, nested loops included.
    pub fn loop_body(&self, header: BlockId) -> Vec<BlockId> {
        let mut inside = vec![false; self.rank.len()];
        inside[header.index()] = true;
        let mut body = vec![header];
        let mut work: Vec<_> = self
            .predecessors(header)
            .iter()
            .copied()
            .filter(|&from| self.is_back_edge(from, header))
            .collect();
        while let Some(block) = work.pop() {
            if !std::mem::replace(&mut inside[block.index()], true) {
                body.push(block);
                work.extend(self.predecessors(block));
            }
        }
        body
    }
}

/// Of a branch's two targets, the older block comes first: the recorder makes them in source order.
fn reverse_postorder(graph: &Graph) -> Vec<BlockId> {
    let successors = |block: BlockId| {
        let mut next = graph[block].end.successors();
        if !next.is_sorted() {
            next.reverse();
        }
        next
    };
    let mut seen = vec![false; graph.blocks.len()];
    let mut order = Vec::new();
    let mut path = vec![(Graph::ENTRY, successors(Graph::ENTRY))];
    while let Some((block, rest)) = path.last_mut() {
        match rest.pop() {
            Some(next) if !std::mem::replace(&mut seen[next.index()], true) => {
                path.push((next, successors(next)))
            }
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
