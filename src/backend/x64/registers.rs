//! Register allocation, done on the way through the code.
//!
//! A live value is in one register or else in its word of the frame. A register is *dirty* while that word
//! lacks its value. When no register is free, the value whose next use is furthest away gives its own up.

use super::Emitter;
use super::assembler::{Operand, Reg};
use super::moves::Place;
use crate::ir::{Graph, Type, Val};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(u32);

impl RegSet {
    /// Without `rsp`, [`VM`] and the scratch registers.
    pub const INTEGERS: RegSet = RegSet(0xffe6);
    pub const FLOATS: RegSet = RegSet(0x7fff_0000);
    pub const ALL: RegSet = RegSet(RegSet::INTEGERS.0 | RegSet::FLOATS.0);
    /// Those that a call leaves as they were: `rbp`, and `r12` to `r15`.
    pub const PRESERVED: RegSet = RegSet(0xf020);

    pub fn for_type(ty: Type) -> RegSet {
        if ty == Type::F64 { RegSet::FLOATS } else { RegSet::INTEGERS }
    }

    pub fn has(self, reg: Reg) -> bool {
        self.0 >> reg.0 & 1 != 0
    }

    pub fn put(&mut self, reg: Reg, is_in: bool) {
        self.0 = self.0 & !(1 << reg.0) | u32::from(is_in) << reg.0;
    }

    pub fn and(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }

    pub fn or(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }

    pub fn without(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg(self.0.trailing_zeros() as u8))
    }

    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let reg = self.first()?;
            self.0 &= self.0 - 1;
            Some(reg)
        })
    }
}

/// Always holds the `vm` parameter.
pub const VM: Reg = Reg::RBX;
/// These hold nothing from one instruction of the graph to the next.
pub const SCRATCH: Reg = Reg::RAX;
pub const FLOAT_SCRATCH: Reg = Reg::XMM15;

/// What the registers hold at one point.
#[derive(Clone)]
pub struct State {
    values: [Val; Reg::COUNT],
    pub occupied: RegSet,
    pub dirty: RegSet,
}

impl State {
    pub const EMPTY: State = State { values: [Graph::VM; Reg::COUNT], occupied: RegSet(0), dirty: RegSet(0) };

    pub fn value(&self, reg: Reg) -> Val {
        self.values[reg.index()]
    }

    pub fn find(&self, value: Val) -> Option<Reg> {
        self.occupied.iter().find(|&reg| self.value(reg) == value)
    }

    pub fn put(&mut self, reg: Reg, value: Val, is_dirty: bool) {
        self.values[reg.index()] = value;
        self.occupied.put(reg, true);
        self.dirty.put(reg, is_dirty);
    }

    pub fn clear(&mut self, reg: Reg) {
        self.occupied.put(reg, false);
        self.dirty.put(reg, false);
    }
}

/// What the allocator knows of one value.
#[derive(Clone, Copy, Default)]
pub struct Tenant {
    reg: Option<Reg>,
    /// The position of its last read in the current block.
    pub last_read: u32,
    /// If it stands for a family, the register that one of them has had.
    family_reg: Option<Reg>,
}

impl Emitter<'_> {
    pub(super) fn set_state(&mut self, state: State) {
        for reg in self.state.occupied.iter() {
            self.tenants[self.state.value(reg).index()].reg = None;
        }
        for reg in state.occupied.iter() {
            self.tenants[state.value(reg).index()].reg = Some(reg);
        }
        self.tenants[Graph::VM.index()].reg = Some(VM);
        self.state = state;
    }

    #[inline]
    pub(super) fn reg_of(&self, value: Val) -> Option<Reg> {
        self.tenants[self.values.original(value).index()].reg
    }

    #[inline]
    pub(super) fn place_of(&self, value: Val) -> Place {
        let value = self.values.original(value);
        match (self.tenants[value.index()].reg, self.graph.bits_of(value)) {
            (Some(reg), _) => Place::Reg(reg),
            (None, Some(bits)) => Place::Constant(bits),
            (None, None) => self.home_of(value),
        }
    }

    pub(super) fn home_of(&self, value: Val) -> Place {
        Place::Word(self.frame.word(value))
    }

    /// Whether nothing after the current instruction reads the value.
    #[inline]
    pub(super) fn dies_here(&self, value: Val) -> bool {
        let value = self.values.original(value);
        value != Graph::VM
            && self.tenants[value.index()].last_read <= self.position
            && !self.successors.iter().any(|&next| self.liveness.is_live_in(next, value))
    }

    pub(super) fn assign(&mut self, reg: Reg, value: Val, is_dirty: bool) {
        self.state.put(reg, value, is_dirty);
        self.tenants[value.index()].reg = Some(reg);
        self.locked.put(reg, true);
        self.touched.put(reg, true);
    }

    /// Frees a register without saving its value.
    pub(super) fn release(&mut self, reg: Reg) {
        self.tenants[self.state.value(reg).index()].reg = None;
        self.state.clear(reg);
        self.locked.put(reg, false);
    }

    /// Frees the registers of the values that these operands are the last to read.
    pub(super) fn release_dead(&mut self, operands: &[Val]) {
        let values = self.values;
        values.for_each_read(operands, |value| self.release_if_dead(value));
    }

    /// The value must be an original.
    #[inline]
    pub(super) fn release_if_dead(&mut self, value: Val) {
        let tenant = self.tenants[value.index()];
        if let Some(reg) = tenant.reg
            && tenant.last_read <= self.position
            && self.dies_here(value)
        {
            self.release(reg);
        }
    }

    pub(super) fn spill(&mut self, reg: Reg) {
        if self.state.dirty.has(reg) {
            self.copy(self.home_of(self.state.value(reg)), Place::Reg(reg));
        }
        self.release(reg);
    }

    pub(super) fn family_reg(&self, value: Val) -> Option<Reg> {
        self.tenants[self.frame.family(value).index()].family_reg
    }

    pub(super) fn note_family_reg(&mut self, value: Val, reg: Reg) {
        self.tenants[self.frame.family(value).index()].family_reg = Some(reg);
    }

    /// Whether the value will be wanted again after the next call.
    pub(super) fn outlives_call(&self, value: Val, position: u32) -> bool {
        // Most values are used up at once, and then there is no need to look for the call.
        self.liveness.is_used_after(value, position + 1)
            && self.liveness.next_call(position).is_some_and(|call| self.liveness.is_used_after(value, call))
    }

    /// The best of the free registers for a value that gets one at this position.
    pub(super) fn choose(&self, value: Val, position: u32, free: RegSet) -> Option<Reg> {
        let free = free.and(RegSet::for_type(self.graph[value].ty)).and(self.available);
        if let Some(reg) = self.family_reg(value).filter(|&reg| free.has(reg)) {
            return Some(reg);
        }
        // A preserved register costs the function a push and a pop.
        let (preserved, other) =
            (free.and(RegSet::PRESERVED).first(), free.without(RegSet::PRESERVED).first());
        if preserved.is_some() && (other.is_none() || self.outlives_call(value, position)) {
            preserved
        } else {
            other
        }
    }

    /// Finds a register for the value, and spills another value if it must.
    fn make_room(&mut self, value: Val) -> Reg {
        let unlocked = self.available.without(self.locked);
        if let Some(reg) = self.choose(value, self.position, unlocked.without(self.state.occupied)) {
            return reg;
        }
        let next_use = |reg: &Reg| {
            let next = self.liveness.next_use(self.state.value(*reg), self.position);
            (next.unwrap_or(u32::MAX), !self.state.dirty.has(*reg))
        };
        let victim = unlocked.and(RegSet::for_type(self.graph[value].ty)).iter().max_by_key(next_use);
        let victim = victim.expect("an instruction locks only a few registers");
        self.spill(victim);
        victim
    }

    /// Loads the value if it is in no register. That stays locked until the instruction ends.
    pub(super) fn in_register(&mut self, value: Val) -> Reg {
        let value = self.values.original(value);
        if let Some(reg) = self.reg_of(value) {
            self.locked.put(reg, true);
            return reg;
        }
        let reg = self.make_room(value);
        self.copy(Place::Reg(reg), self.place_of(value));
        self.assign(reg, value, false);
        reg
    }

    /// The value where it is, but for an integer constant, which is loaded.
    pub(super) fn operand(&mut self, value: Val) -> Operand {
        match self.place_of(value) {
            Place::Word(word) => Place::address(word),
            Place::Constant(bits) if self.graph[value].ty == Type::F64 => self.assembler.data(bits),
            _ => self.in_register(value).into(),
        }
    }

    /// A register for the result of an instruction that reads all of its operands before it writes.
    pub(super) fn result(&mut self, value: Val) -> Reg {
        let graph = self.graph;
        self.release_dead(&graph[value].args);
        self.distinct_result(value)
    }

    /// A register that holds none of the operands.
    pub(super) fn distinct_result(&mut self, value: Val) -> Reg {
        let reg = self.make_room(value);
        self.assign(reg, value, true);
        reg
    }

    /// A register for a result that starts as a copy of `first`.
    pub(super) fn result_over(&mut self, value: Val, first: Val) -> Reg {
        let from = self.place_of(first);
        if let Place::Reg(reg) = from {
            if self.dies_here(first) {
                self.release(reg);
                self.assign(reg, value, true);
                return reg;
            }
            self.locked.put(reg, true);
        }
        let reg = self.distinct_result(value);
        self.copy(Place::Reg(reg), from);
        reg
    }

    /// Empties a register that an instruction overwrites, and locks it.
    pub(super) fn claim(&mut self, reg: Reg) {
        if self.state.occupied.has(reg) {
            let free = self.available.without(self.state.occupied).without(self.locked);
            self.evacuate(reg, free);
        }
        self.locked.put(reg, true);
    }

    /// Moves a register's value to one of these, or else spills it.
    pub(super) fn evacuate(&mut self, reg: Reg, free: RegSet) {
        let value = self.state.value(reg);
        let Some(refuge) = self.choose(value, self.position, free) else { return self.spill(reg) };
        let is_dirty = self.state.dirty.has(reg);
        self.copy(Place::Reg(refuge), Place::Reg(reg));
        self.release(reg);
        self.assign(refuge, value, is_dirty);
    }
}
