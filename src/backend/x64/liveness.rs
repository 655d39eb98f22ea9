//! Where each value is still needed, and where it would best be in a register.

use std::ops::{Range, RangeInclusive};

use super::schedule::Schedule;
use super::values::Values;
use crate::backend::BackendError;
use crate::ir::{BlockId, Graph, Op, Type, Val};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Life {
    /// The positions of its definition, and of the last point at which it is live. Both are 0 for a value that
    /// needs no place, such as a constant.
    start: u32,
    end: u32,
    /// Its column in `live_in`, if it is read outside its own block.
    column: u32,
    /// Its part of `hot_uses`.
    first_use: u32,
    use_count: u32,
    last_hot_use: u32,
}

pub struct Liveness {
    lives: Vec<Life>,
    /// The value of each column, in the order of their definitions.
    travellers: Vec<Val>,
    /// A row of bits for each block: the values that are live as it starts, without its parameters.
    live_in: Vec<u64>,
    row_words: usize,
    /// The positions of the reads that a register would speed up, by value and then in order. Exits and cold
    /// blocks read a value wherever it is. What a loop reads from outside counts as read at the loop's end too.
    hot_uses: Vec<u32>,
    /// The positions of the calls in blocks that are not cold.
    hot_calls: Vec<u32>,
}

/// What one walk through the blocks finds.
struct Scan<'a> {
    graph: &'a Graph,
    schedule: &'a Schedule,
    values: &'a Values<'a>,
    lives: Vec<Life>,
    /// The values that have been defined, in order.
    defined: Vec<Val>,
    hot_uses: Vec<(Val, u32)>,
    hot_calls: Vec<u32>,
    /// The first read of a value in each block but its own.
    distant_reads: Vec<(Val, BlockId)>,
    has_undefined_use: bool,

    block: BlockId,
    block_start: u32,
    /// The loops that hold the block, innermost first.
    loops: Vec<RangeInclusive<u32>>,
}

impl Scan<'_> {
    fn visit(&mut self, block: BlockId) {
        let Scan { graph, schedule, values, .. } = *self;
        let is_hot = !schedule.is_cold(block);
        let start = schedule.start(block);
        self.block = block;
        self.block_start = start;
        self.loops.clear();
        self.loops.extend(schedule.loops_around(block));
        for &param in graph[block].params.iter().filter(|&&param| param != Graph::VM) {
            // Even an unused one is written, and must not share its place with another.
            self.define(param, start, start + 1);
        }
        for (position, &value) in (start + 1..).zip(&graph[block].insts) {
            if !values.has_code(value) {
                continue;
            }
            let inst = &graph[value];
            let operands = values.operands(value);
            if let Op::Leave { .. } = inst.op {
                self.read(&operands[..1], position, is_hot);
                self.read(&operands[1..], position, false);
            } else {
                self.read(operands, position, is_hot);
            }
            if inst.ty != Type::Void {
                self.define(value, position, position);
            }
            if is_hot && matches!(inst.op, Op::CallHost(_) | Op::CallEntry | Op::CallSelf) {
                self.hot_calls.push(position);
            }
        }
        self.read(graph[block].end.operands(), schedule.end(block), is_hot);
    }

    fn define(&mut self, value: Val, start: u32, end: u32) {
        let life = &mut self.lives[value.index()];
        life.start = start;
        life.end = end;
        self.defined.push(value);
    }

    #[inline(always)]
    fn read(&mut self, operands: &[Val], position: u32, is_hot: bool) {
        self.values.for_each_read(operands, |value| {
            let life = &mut self.lives[value.index()];
            if life.start == 0 {
                self.has_undefined_use |= value != Graph::VM && !self.graph.is_constant(value);
                return;
            }
            if life.end < self.block_start {
                life.column = 0;
                self.distant_reads.push((value, self.block));
            }
            life.end = position;
            if is_hot {
                self.note_hot_use(value, position);
            }
        });
    }

    #[inline]
    fn note_hot_use(&mut self, value: Val, position: u32) {
        let life = &mut self.lives[value.index()];
        let loop_ends = self.loops.iter().take_while(|positions| life.start < *positions.start());
        self.hot_uses.push((value, position));
        life.use_count += 1;
        life.last_hot_use = life.last_hot_use.max(position);
        for &end in loop_ends.map(RangeInclusive::end) {
            if life.last_hot_use != end {
                self.hot_uses.push((value, end));
                life.use_count += 1;
                life.last_hot_use = life.last_hot_use.max(end);
            }
        }
    }
}

fn columns(words: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.enumerate().flat_map(|(index, mut word)| {
        std::iter::from_fn(move || {
            let bit = (word != 0).then_some(word.trailing_zeros() as usize)?;
            word &= word - 1;
            Some(index * 64 + bit)
        })
    })
}

impl Liveness {
    pub fn new(graph: &Graph, schedule: &Schedule, values: &Values) -> Result<Liveness, BackendError> {
        let unborn = Life { start: 0, end: 0, column: NONE, first_use: 0, use_count: 0, last_hot_use: 0 };
        let positions = schedule.last_position() as usize;
        let mut scan = Scan {
            graph,
            schedule,
            values,
            lives: vec![unborn; graph.insts.len()],
            defined: Vec::with_capacity(positions),
            hot_uses: Vec::with_capacity(positions),
            hot_calls: Vec::new(),
            distant_reads: Vec::with_capacity(positions),
            has_undefined_use: false,
            block: Graph::ENTRY,
            block_start: 0,
            loops: Vec::new(),
        };
        for &block in &schedule.blocks {
            scan.visit(block);
        }
        if scan.has_undefined_use {
            return Err(BackendError::malformed("a use without a definition"));
        }
        let mut liveness = Liveness {
            lives: scan.lives,
            travellers: Vec::new(),
            live_in: Vec::new(),
            row_words: 0,
            hot_uses: Vec::new(),
            hot_calls: scan.hot_calls,
        };
        liveness.sort_hot_uses(&scan.defined, &scan.hot_uses);
        liveness.mark_distant_reads(graph, scan.defined, &scan.distant_reads);
        liveness.flow_backward(graph, schedule);
        liveness.flow_round_loops(schedule);
        Ok(liveness)
    }

    fn sort_hot_uses(&mut self, defined: &[Val], uses: &[(Val, u32)]) {
        let mut total = 0;
        for value in defined {
            let life = &mut self.lives[value.index()];
            life.first_use = total;
            total += std::mem::take(&mut life.use_count);
        }
        self.hot_uses = vec![0; uses.len()];
        for &(value, position) in uses {
            let life = &mut self.lives[value.index()];
            let mut index = (life.first_use + life.use_count) as usize;
            life.use_count += 1;
            // Only the ends of loops come early.
            while index > life.first_use as usize && self.hot_uses[index - 1] > position {
                self.hot_uses[index] = self.hot_uses[index - 1];
                index -= 1;
            }
            self.hot_uses[index] = position;
        }
    }

    fn mark_distant_reads(&mut self, graph: &Graph, defined: Vec<Val>, reads: &[(Val, BlockId)]) {
        self.travellers = defined;
        self.travellers.retain(|value| self.lives[value.index()].column != NONE);
        for (column, value) in (0..).zip(&self.travellers) {
            self.lives[value.index()].column = column;
        }
        self.row_words = self.travellers.len().div_ceil(64);
        self.live_in = vec![0; self.row_words * graph.blocks.len()];
        for &(value, block) in reads {
            let column = self.lives[value.index()].column as usize;
            self.live_in[block.index() * self.row_words + column / 64] |= 1 << (column % 64);
        }
    }

    fn row(&self, block: BlockId) -> Range<usize> {
        block.index() * self.row_words..(block.index() + 1) * self.row_words
    }

    fn live_until(&mut self, column: usize, position: u32) {
        let life = &mut self.lives[self.travellers[column].index()];
        life.end = life.end.max(position);
    }

    /// Along forward edges, a value is live from its definition to each read.
    fn flow_backward(&mut self, graph: &Graph, schedule: &Schedule) {
        // The values that have been live at the end of a later block.
        let mut seen = vec![0_u64; self.row_words];
        // How many are defined before the block.
        let mut earlier = self.travellers.len();
        for &block in schedule.blocks.iter().rev() {
            let (start, end) = (schedule.start(block), schedule.end(block));
            let words = earlier.div_ceil(64);
            while earlier > 0 && self.span(self.travellers[earlier - 1]).0 >= start {
                earlier -= 1;
            }
            let row = self.row(block).start;
            for &next in graph[block].end.successors().iter().filter(|&&next| schedule.start(next) > start) {
                let next = self.row(next).start;
                for (index, seen) in seen[..words].iter_mut().enumerate() {
                    let live = self.live_in[next + index];
                    if live == 0 {
                        continue;
                    }
                    for bit in columns(std::iter::once(live & !*seen)) {
                        self.live_until(index * 64 + bit, end);
                    }
                    *seen |= live;
                    let bits = earlier.saturating_sub(index * 64) as u32;
                    self.live_in[row + index] |= live & !u64::MAX.unbounded_shl(bits);
                }
            }
        }
    }

    /// What is live as a loop starts is live all through it.
    fn flow_round_loops(&mut self, schedule: &Schedule) {
        // Outer loops come first, so an inner header has their values by its turn.
        for &block in &schedule.blocks {
            if let Some(header) = schedule.enclosing(block) {
                for (own, outer) in self.row(block).zip(self.row(header)) {
                    self.live_in[own] |= self.live_in[outer];
                }
            }
            if let Some(positions) = schedule.loop_at(block) {
                for column in columns(self.live_in[self.row(block)].iter().copied()) {
                    let life = &mut self.lives[self.travellers[column].index()];
                    life.end = life.end.max(*positions.end());
                }
            }
        }
    }

    #[inline]
    pub fn is_live_in(&self, block: BlockId, value: Val) -> bool {
        let column = self.lives[value.index()].column;
        column != NONE
            && self.live_in[block.index() * self.row_words + column as usize / 64] >> (column % 64) & 1 != 0
    }

    pub fn live_in(&self, block: BlockId) -> impl Iterator<Item = Val> {
        columns(self.live_in[self.row(block)].iter().copied()).map(|column| self.travellers[column])
    }

    /// The first and the last position at which the value is live. It may be dead between them.
    #[inline]
    pub fn span(&self, value: Val) -> (u32, u32) {
        let life = &self.lives[value.index()];
        (life.start, life.end)
    }

    /// The first hot use at or after a position.
    pub fn next_use(&self, value: Val, position: u32) -> Option<u32> {
        let life = &self.lives[value.index()];
        if life.last_hot_use < position {
            return None;
        }
        let uses = &self.hot_uses[life.first_use as usize..][..life.use_count as usize];
        uses.get(uses.partition_point(|&used| used < position)).copied()
    }

    /// The first hot call after a position.
    pub fn next_call(&self, position: u32) -> Option<u32> {
        self.hot_calls.get(self.hot_calls.partition_point(|&call| call <= position)).copied()
    }

    /// Whether a hot use follows this position.
    pub fn is_used_after(&self, value: Val, position: u32) -> bool {
        self.lives[value.index()].last_hot_use > position
    }
}
