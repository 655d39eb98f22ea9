//! Where each value is still needed, and where it would best be in a register.

use super::schedule::Schedule;
use super::values::Values;
use crate::backend::BackendError;
use crate::ir::{BlockId, Graph, Op, Val};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Life {
    home: Option<BlockId>,
    /// The positions of its definition, and of the last point at which it is live.
    start: u32,
    end: u32,
    /// Its column in `live_in`, if it is read outside its own block.
    column: u32,
    /// The last block in which such a read was noted.
    last_reader: Option<BlockId>,
    /// Its first index in `hot_uses`.
    first_use: u32,
    last_hot_use: u32,
}

pub struct Liveness {
    lives: Vec<Life>,
    /// The value of each column.
    travellers: Vec<Val>,
    /// A row of bits for each block: the values that are live as it starts, without its parameters.
    live_in: Vec<u64>,
    row_words: usize,
    /// The reads that a register would speed up, sorted by value and then by position. Exits and cold blocks
    /// read a value wherever it is. What a loop reads from outside counts as read at the loop's end too.
    hot_uses: Vec<(Val, u32)>,
    /// The positions of the calls in blocks that are not cold.
    hot_calls: Vec<u32>,
    /// Reads outside the defining block, to be followed back to it.
    distant_reads: Vec<(Val, BlockId)>,
    has_undefined_use: bool,
}

impl Liveness {
    pub fn new(graph: &Graph, schedule: &Schedule, values: &Values) -> Result<Liveness, BackendError> {
        let unborn = Life {
            home: None,
            start: 0,
            end: 0,
            column: NONE,
            last_reader: None,
            first_use: NONE,
            last_hot_use: 0,
        };
        let mut liveness = Liveness {
            lives: vec![unborn; graph.insts.len()],
            travellers: Vec::new(),
            live_in: Vec::new(),
            row_words: 0,
            hot_uses: Vec::new(),
            hot_calls: Vec::new(),
            distant_reads: Vec::new(),
            has_undefined_use: false,
        };
        for &block in &schedule.blocks {
            liveness.scan(graph, schedule, values, block);
        }
        if liveness.has_undefined_use {
            return Err(BackendError::malformed("a use without a definition"));
        }
        liveness.follow_distant_reads(graph, schedule);
        liveness
            .hot_uses
            .sort_unstable_by_key(|&(value, position)| u64::from(value.0) << 32 | u64::from(position));
        for (index, &(value, _)) in liveness.hot_uses.iter().enumerate().rev() {
            liveness.lives[value.index()].first_use = index as u32;
        }
        Ok(liveness)
    }

    fn scan(&mut self, graph: &Graph, schedule: &Schedule, values: &Values, block: BlockId) {
        let is_hot = !schedule.is_cold(block);
        let start = schedule.start(block);
        let read = |liveness: &mut Self, operands: &[Val], position: u32, is_hot: bool| {
            values.for_each_read(operands, |value| {
                if value == Graph::VM || graph.is_constant(value) {
                    return;
                }
                liveness.note_read(value, block, position);
                if is_hot {
                    liveness.note_hot_use(schedule, value, block, position);
                }
            });
        };
        for &param in &graph[block].params {
            // Even an unused one is written, and must not share its place with another.
            self.define(param, block, start, start + 1);
        }
        for (position, &value) in (start + 1..).zip(&graph[block].insts) {
            if !values.has_code(value) {
                continue;
            }
            let inst = &graph[value];
            let hot_operands = if matches!(inst.op, Op::Leave { .. }) { 1 } else { inst.args.len() };
            read(self, &inst.args[..hot_operands], position, is_hot);
            read(self, &inst.args[hot_operands..], position, false);
            self.define(value, block, position, position);
            if is_hot && matches!(inst.op, Op::CallHost(_) | Op::CallEntry | Op::CallSelf) {
                self.hot_calls.push(position);
            }
        }
        read(self, graph[block].end.operands(), schedule.end(block), is_hot);
    }

    fn define(&mut self, value: Val, block: BlockId, start: u32, end: u32) {
        let life = &mut self.lives[value.index()];
        life.home = Some(block);
        life.start = start;
        life.end = end;
    }

    #[inline]
    fn note_read(&mut self, value: Val, block: BlockId, position: u32) {
        let life = &mut self.lives[value.index()];
        life.end = life.end.max(position);
        if life.home == Some(block) || life.last_reader.replace(block) == Some(block) {
            return;
        }
        self.has_undefined_use |= life.home.is_none();
        if life.column == NONE {
            life.column = self.travellers.len() as u32;
            self.travellers.push(value);
        }
        self.distant_reads.push((value, block));
    }

    fn note_hot_use(&mut self, schedule: &Schedule, value: Val, block: BlockId, position: u32) {
        let life = &mut self.lives[value.index()];
        self.hot_uses.push((value, position));
        life.last_hot_use = life.last_hot_use.max(position);
        if life.home == Some(block) {
            return;
        }
        for positions in schedule.loops_around(block).take_while(|positions| life.start < *positions.start())
        {
            self.hot_uses.push((value, *positions.end()));
            life.last_hot_use = life.last_hot_use.max(*positions.end());
        }
    }

    /// A value is live on every path from its definition to a read.
    fn follow_distant_reads(&mut self, graph: &Graph, schedule: &Schedule) {
        self.row_words = self.travellers.len().div_ceil(64);
        self.live_in = vec![0; self.row_words * graph.blocks.len()];
        while let Some((value, block)) = self.distant_reads.pop() {
            let life = &mut self.lives[value.index()];
            let word = &mut self.live_in[block.index() * self.row_words + life.column as usize / 64];
            let bit = 1 << (life.column % 64);
            if *word & bit != 0 {
                continue;
            }
            *word |= bit;
            for &from in schedule.cfg.predecessors(block) {
                life.end = life.end.max(schedule.end(from));
                if life.home != Some(from) {
                    self.distant_reads.push((value, from));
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
        self.travellers.iter().copied().filter(move |&value| self.is_live_in(block, value))
    }

    /// The first and the last position at which the value is live. It may be dead between them.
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
        let uses = self.hot_uses.get(life.first_use as usize..)?;
        uses.iter().map(|used| used.1).find(|&used| used >= position)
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
