//! Puts the blocks in a row, and numbers the *positions* in it: one for each block's start, each
//! instruction and each block's end. Every forward edge goes to a later position, and a loop's blocks
//! are together.

use std::ops::RangeInclusive;

use crate::ir::{BlockId, Cfg, Graph};

#[derive(Clone, Copy, Default)]
struct Placement {
    start: u32,
    end: u32,
    is_cold: bool,
    /// The header of the innermost loop around it. For a header, that is the loop around its own.
    enclosing: Option<BlockId>,
    /// For a header, the last position of its loop.
    loop_end: Option<u32>,
}

pub struct Schedule {
    cfg: Cfg,
    pub blocks: Vec<BlockId>,
    placements: Vec<Placement>,
}

impl Schedule {
    pub fn new(graph: &Graph) -> Schedule {
        let cfg = Cfg::new(graph);
        let mut placements = vec![Placement::default(); graph.blocks.len()];
        // Outer loops come first, so the inner ones overwrite them.
        for &header in cfg.order.iter().filter(|&&block| cfg.is_loop_header(block)) {
            for block in &cfg.loop_body(header)[1..] {
                placements[block.index()].enclosing = Some(header);
            }
        }
        for &block in &cfg.order[1..] {
            let mut forward = cfg.forward_predecessors(block).iter();
            let follows_cold = forward.all(|from| placements[from.index()].is_cold);
            placements[block.index()].is_cold = graph[block].cold || follows_cold;
        }
        let mut schedule = Schedule { blocks: Vec::with_capacity(cfg.order.len()), cfg, placements };
        schedule.place_members(graph, None);
        schedule
    }

    /// Places the blocks of one loop but its header, or of the whole graph.
    fn place_members(&mut self, graph: &Graph, header: Option<BlockId>) {
        let first = header.map_or(0, |header| self.cfg.rank(header) as usize);
        for rank in first..self.cfg.order.len() {
            let block = self.cfg.order[rank];
            if self.placements[block.index()].enclosing != header {
                continue;
            }
            let start = self.last_position() + 1;
            let placement = &mut self.placements[block.index()];
            placement.start = start;
            placement.end = start + graph[block].insts.len() as u32 + 1;
            self.blocks.push(block);
            if self.cfg.is_loop_header(block) {
                self.place_members(graph, Some(block));
                self.placements[block.index()].loop_end = Some(self.last_position());
            }
        }
    }

    pub fn last_position(&self) -> u32 {
        self.blocks.last().map_or(0, |&block| self.end(block))
    }

    pub fn start(&self, block: BlockId) -> u32 {
        self.placements[block.index()].start
    }

    pub fn end(&self, block: BlockId) -> u32 {
        self.placements[block.index()].end
    }

    /// Whether the block is marked cold, or only cold blocks lead to it.
    pub fn is_cold(&self, block: BlockId) -> bool {
        self.placements[block.index()].is_cold
    }

    /// The header of the innermost loop around the block. For a header, that is the loop around its own.
    pub fn enclosing(&self, block: BlockId) -> Option<BlockId> {
        self.placements[block.index()].enclosing
    }

    /// The positions of the loop that the block opens, if it opens one.
    pub fn loop_at(&self, block: BlockId) -> Option<RangeInclusive<u32>> {
        Some(self.start(block)..=self.placements[block.index()].loop_end?)
    }

    /// The loops that hold the block, innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = RangeInclusive<u32>> {
        let outward = std::iter::successors(Some(block), |inner| self.placements[inner.index()].enclosing);
        outward.filter_map(|header| self.loop_at(header))
    }
}
