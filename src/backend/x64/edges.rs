//! Jumps and branches. The first edge into a block decides what its registers hold, and each later one
//! moves its values to match.

use super::Emitter;
use super::assembler::{Condition, Label};
use super::moves::{Move, Place};
use super::registers::{RegSet, State};
use crate::ir::{BlockId, Val};

/// A loop starts with this many registers of each kind free, for what it computes.
const WORKING_REGISTERS: u32 = 3;

/// The moves of a taken branch, which come after all blocks.
pub struct Detour {
    label: Label,
    moves: Vec<Move>,
    to: BlockId,
}

impl Emitter<'_> {
    /// `next` is the block whose code follows.
    pub(super) fn jump(&mut self, to: BlockId, arguments: &[Val], next: Option<BlockId>) {
        let moves = self.moves_into(to, arguments);
        self.go(moves, to, next);
    }

    pub(super) fn branch(&mut self, condition: Condition, yes: BlockId, no: BlockId, next: Option<BlockId>) {
        let falls_to_yes = next == Some(yes) || next != Some(no) && self.schedule.is_cold(no);
        let (condition, taken, other) =
            if falls_to_yes { (condition.negated(), no, yes) } else { (condition, yes, no) };
        let moves = self.moves_into(taken, &[]);
        let mut label = self.labels[taken.index()];
        if !moves.is_empty() {
            label = self.assembler.label();
            self.detours.push(Detour { label, moves, to: taken });
        }
        self.assembler.jump_if(condition, label);
        self.jump(other, &[], next);
    }

    pub(super) fn emit_detours(&mut self) {
        for Detour { label, moves, to } in std::mem::take(&mut self.detours) {
            self.assembler.bind(label);
            self.go(moves, to, None);
        }
    }

    fn go(&mut self, moves: Vec<Move>, to: BlockId, next: Option<BlockId>) {
        self.move_all(moves);
        if next != Some(to) {
            self.assembler.jump(self.labels[to.index()]);
        }
    }

    fn moves_into(&mut self, to: BlockId, arguments: &[Val]) -> Vec<Move> {
        let mut moves = Vec::new();
        if self.entry_states[to.index()].is_none() {
            self.entry_states[to.index()] = Some(self.choose_state(to, arguments));
            if arguments.is_empty() && self.schedule.loop_at(to).is_none() {
                return moves;
            }
        }
        let wanted = self.entry_states[to.index()].as_ref().expect("it has been chosen");
        let mut add = |to: Place, from: Place| {
            if to != from {
                moves.push(Move { to, from });
            }
        };
        for reg in self.state.dirty.iter() {
            let value = self.state.value(reg);
            let stays = wanted.dirty.has(reg) && wanted.value(reg) == value;
            if !stays
                && self.liveness.is_live_in(to, value)
                && !wanted.find(value).is_some_and(|reg| wanted.dirty.has(reg))
            {
                add(self.home_of(value), Place::Reg(reg));
            }
        }
        for reg in wanted.occupied.iter() {
            let value = wanted.value(reg);
            let is_there = self.state.occupied.has(reg) && self.state.value(reg) == value;
            if !is_there && self.liveness.is_live_in(to, value) {
                add(Place::Reg(reg), self.place_of(value));
            }
        }
        for (&param, &argument) in self.graph[to].params.iter().zip(arguments) {
            match wanted.find(param) {
                Some(reg) => add(Place::Reg(reg), self.place_of(argument)),
                None if self.is_at_home_of(param, argument) => {}
                None => add(self.home_of(param), self.place_of(argument)),
            }
        }
        moves
    }

    /// Whether the parameter's word of the frame holds the argument already.
    fn is_at_home_of(&self, param: Val, argument: Val) -> bool {
        let argument = self.values.original(argument);
        let is_stored = match self.reg_of(argument) {
            Some(reg) => self.state.occupied.has(reg) && !self.state.dirty.has(reg),
            None => true,
        };
        is_stored && !self.graph.is_constant(argument) && self.home_of(argument) == self.home_of(param)
    }

    fn choose_state(&mut self, to: BlockId, arguments: &[Val]) -> State {
        let state = match self.schedule.loop_at(to) {
            Some(positions) => self.state_for_loop(to, arguments, *positions.end()),
            None => self.state_for_join(to, arguments),
        };
        self.touched = self.touched.or(state.occupied);
        for &param in &self.graph[to].params {
            if let Some(reg) = state.find(param) {
                self.note_family_reg(param, reg);
            }
        }
        state
    }

    /// Leaves each value where it is.
    fn state_for_join(&self, to: BlockId, arguments: &[Val]) -> State {
        let mut state = self.state.clone();
        for reg in self.state.occupied.iter() {
            if !self.liveness.is_live_in(to, self.state.value(reg)) {
                state.clear(reg);
            }
        }
        let mut homeless = Vec::new();
        for (&param, &argument) in self.graph[to].params.iter().zip(arguments) {
            match self.reg_of(argument) {
                Some(reg) if self.available.without(state.occupied).has(reg) => state.put(reg, param, true),
                None if self.is_at_home_of(param, argument) => {}
                _ => homeless.push(param),
            }
        }
        let start = self.schedule.start(to);
        for param in homeless.into_iter().filter(|&param| self.liveness.is_used_after(param, start)) {
            if let Some(reg) = self.choose(param, start, self.available.without(state.occupied)) {
                state.put(reg, param, true);
            }
        }
        state
    }

    /// Gives registers to what the loop uses first. All that comes from outside is stored before the loop, so
    /// that spilling it within costs nothing.
    fn state_for_loop(&self, header: BlockId, arguments: &[Val], end: u32) -> State {
        let start = self.schedule.start(header);
        let params = self.graph[header].params.iter().copied().zip(arguments.iter().copied());
        let outsiders = self.liveness.live_in(header).map(|value| (value, value));
        let mut wanted: Vec<(u32, Val, Val)> = params
            .chain(outsiders)
            .filter_map(|(value, source)| Some((self.liveness.next_use(value, start)?, value, source)))
            .filter(|wanted| wanted.0 <= end)
            .collect();
        wanted.sort_unstable();
        let first_call = self.liveness.next_call(start).filter(|&call| call <= end);
        let mut state = State::EMPTY;
        for (first_use, value, source) in wanted {
            let mut free = self.available.and(RegSet::for_type(self.graph[value].ty)).without(state.occupied);
            if free.len() <= WORKING_REGISTERS {
                continue;
            }
            if let Some(call) = first_call.filter(|&call| self.liveness.is_used_after(value, call)) {
                let preserved = free.and(RegSet::PRESERVED);
                if preserved.len() > 0 || first_use > call {
                    free = preserved;
                }
            }
            let current = self.reg_of(source).filter(|&reg| free.has(reg));
            // A register that another value is in now is taken last, as that one may want to stay there.
            let chosen = current.or_else(|| self.choose(value, start, free.without(self.state.occupied)));
            if let Some(reg) = chosen.or_else(|| self.choose(value, start, free)) {
                state.put(reg, value, value != source);
            }
        }
        state
    }
}
