//! Goes through the blocks once, choosing registers and writing code. Cold blocks come last.

use super::assembler::{Assembler, Label, Operand, Reg, Size};
use super::calls::INTEGER_ARGUMENTS;
use super::edges::Detour;
use super::exits;
use super::frame::Frame;
use super::liveness::Liveness;
use super::moves::Place;
use super::opcodes::{ADD, LOAD, SUB, TEST};
use super::registers::{RegSet, SCRATCH, State, Tenant, VM};
use super::schedule::Schedule;
use super::values::Values;
use crate::backend::BackendError;
use crate::ir::{BlockId, End, Graph};

const WORD_BYTES: usize = size_of::<u64>();
/// Room for the pushes, which are known only once the code is.
const PROLOGUE_BYTES: usize = 16;
/// A larger step could pass over the guard at the stack's end.
const PAGE_BYTES: i32 = 4096;
const EXPECTED_BYTES_PER_INSTRUCTION: usize = 10;

pub struct Emitted {
    pub code: Vec<u8>,
    pub entry: usize,
    pub frame_bytes: usize,
    pub exits: Box<exits::Table>,
    pub listing: Option<String>,
}

pub struct Emitter<'a> {
    pub graph: &'a Graph,
    pub schedule: &'a Schedule,
    pub values: &'a Values<'a>,
    pub liveness: &'a Liveness,
    pub frame: &'a Frame,

    pub assembler: Assembler,
    pub entry: Label,
    pub epilogue: Label,
    /// By block.
    pub labels: Vec<Label>,
    pub entry_states: Vec<Option<State>>,
    pub detours: Vec<Detour>,
    pub exits: Box<exits::Table>,

    /// Of the current block.
    pub successors: smallvec::SmallVec<[BlockId; 2]>,
    pub is_cold: bool,
    pub position: u32,
    pub state: State,
    /// By value.
    pub tenants: Vec<Tenant>,
    /// The registers that may be given to values, those that have been, and those that the current
    /// instruction needs.
    pub available: RegSet,
    pub touched: RegSet,
    pub locked: RegSet,
}

pub fn emit(graph: &Graph, keeps_listing: bool) -> Result<Emitted, BackendError> {
    let schedule = &Schedule::new(graph);
    let values = &Values::new(graph, schedule);
    let liveness = &Liveness::new(graph, schedule, values)?;
    let frame = &Frame::new(graph, schedule, values, liveness);
    if frame.word_count > exits::Table::MAX_FRAME_WORDS {
        return Err(BackendError::Refused("the frame is too large".into()));
    }
    let mut assembler =
        Assembler::new(keeps_listing, schedule.last_position() as usize * EXPECTED_BYTES_PER_INSTRUCTION);
    let mut emitter = Emitter {
        graph,
        schedule,
        values,
        liveness,
        frame,
        entry: assembler.label(),
        epilogue: assembler.label(),
        labels: graph.blocks.iter().map(|_| assembler.label()).collect(),
        assembler,
        entry_states: vec![None; graph.blocks.len()],
        detours: Vec::new(),
        exits: Box::default(),
        successors: Default::default(),
        is_cold: false,
        position: 0,
        state: State::EMPTY,
        tenants: vec![Tenant::default(); graph.insts.len()],
        available: RegSet::ALL,
        touched: RegSet::default(),
        locked: RegSet::default(),
    };
    let (cold, hot): (Vec<_>, Vec<_>) = schedule.blocks.iter().partition(|&&block| schedule.is_cold(block));
    emitter.open_frame();
    emitter.blocks(&hot)?;
    let saved = emitter.close_frame();
    emitter.is_cold = true;
    emitter.blocks(&cold)?;
    emitter.emit_detours();
    emitter.emit_exits();

    let mut prologue = Assembler::new(keeps_listing, PROLOGUE_BYTES);
    saved.iter().for_each(|&reg| prologue.push(reg));
    let (code, entry, listing) = emitter.assembler.finish(PROLOGUE_BYTES, prologue, emitter.entry);
    let frame_bytes = (frame.word_count as usize + saved.len() + 1) * WORD_BYTES;
    Ok(Emitted { code, entry, frame_bytes, exits: emitter.exits, listing })
}

impl Emitter<'_> {
    fn frame_bytes(&self) -> i32 {
        self.frame.word_count as i32 * WORD_BYTES as i32
    }

    fn open_frame(&mut self) {
        self.assembler.reserve(PROLOGUE_BYTES);
        for page in 1..=self.frame_bytes() / PAGE_BYTES {
            self.assembler.op(TEST, Size::Half, SCRATCH, Operand::Memory(Reg::RSP, -page * PAGE_BYTES));
        }
        self.arithmetic(SUB, Size::Full, Reg::RSP.into(), self.frame_bytes());
        let [vm, frame, argc, ..] = INTEGER_ARGUMENTS;
        self.copy(Place::Reg(VM), Place::Reg(vm));
        let mut state = State::EMPTY;
        for (reg, param) in [(frame, Graph::FRAME), (argc, Graph::ARGC)] {
            // The caller need not have cleared the high half.
            self.assembler.op(LOAD, Size::Half, reg, reg);
            state.put(reg, param, true);
            self.touched.put(reg, true);
        }
        self.entry_states[Graph::ENTRY.index()] = Some(state);
    }

    /// Gives the registers that the prologue must push. The cold blocks make do with those.
    fn close_frame(&mut self) -> Vec<Reg> {
        self.available = self.available.without(RegSet::PRESERVED.without(self.touched));
        let mut saved: Vec<Reg> = self.available.and(RegSet::PRESERVED).iter().chain([VM]).collect();
        // With the return address, an odd number of them aligns the stack.
        saved.extend(saved.len().is_multiple_of(2).then_some(Reg::RCX));
        self.assembler.bind(self.epilogue);
        self.arithmetic(ADD, Size::Full, Reg::RSP.into(), self.frame_bytes());
        saved.iter().rev().for_each(|&reg| self.assembler.pop(reg));
        self.assembler.ret();
        saved
    }

    fn blocks(&mut self, blocks: &[BlockId]) -> Result<(), BackendError> {
        for (index, &block) in blocks.iter().enumerate() {
            self.begin_block(block);
            self.block_body(block)?;
            self.end_block(block, blocks.get(index + 1).copied())?;
        }
        Ok(())
    }

    fn begin_block(&mut self, id: BlockId) {
        let block = &self.graph[id];
        self.assembler.bind(self.labels[id.index()]);
        self.successors = block.end.successors();
        self.position = self.schedule.start(id);
        let state = self.entry_states[id.index()].clone().expect("an earlier block leads here");
        self.set_state(state);

        let (values, tenants) = (self.values, &mut self.tenants);
        let mut read = |operands: &[_], position| {
            values.for_each_read(operands, |value| tenants[value.index()].last_read = position);
        };
        read(&block.params, self.position);
        for (position, &value) in (self.position + 1..).zip(&block.insts) {
            if values.has_code(value) {
                read(values.operands(value), position);
                read(&[value], position);
            }
        }
        read(block.end.operands(), self.schedule.end(id));
        self.release_dead(&block.params);
    }

    fn block_body(&mut self, id: BlockId) -> Result<(), BackendError> {
        let graph = self.graph;
        for &value in &graph[id].insts {
            self.position += 1;
            if self.values.has_code(value) {
                self.locked = RegSet::default();
                self.instruction(value)?;
                self.release_dead(self.values.operands(value));
                self.release_if_dead(value);
            }
        }
        Ok(())
    }

    /// `next` is the block whose code follows.
    fn end_block(&mut self, id: BlockId, next: Option<BlockId>) -> Result<(), BackendError> {
        self.position += 1;
        self.locked = RegSet::default();
        match self.graph[id].end {
            End::Jump(to, ref arguments) => self.jump(to, arguments, next),
            End::Branch(condition, yes, no) => {
                let condition = self.condition(condition)?;
                self.branch(condition, yes, no, next);
            }
            End::Return(status) => {
                self.copy(Place::Reg(Reg::RAX), self.place_of(status));
                if next.is_some() || self.is_cold {
                    self.assembler.jump(self.epilogue);
                }
            }
            End::Open | End::Exit(_) => {
                return Err(BackendError::malformed("a block without a machine-level end"));
            }
        }
        Ok(())
    }
}
