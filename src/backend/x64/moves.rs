//! Copying values between registers, the frame and constants.

use super::Emitter;
use super::assembler::{Operand, Reg, Size};
use super::opcodes::*;
use super::registers::{FLOAT_SCRATCH, SCRATCH};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Reg(Reg),
    /// Of the frame, counted from the stack pointer.
    Word(u32),
    Constant(u64),
}

impl Place {
    pub fn address(word: u32) -> Operand {
        Operand::Memory(Reg::RSP, word as i32 * size_of::<u64>() as i32)
    }
}

#[derive(Clone, Copy)]
pub struct Move {
    pub to: Place,
    pub from: Place,
}

impl Emitter<'_> {
    /// Copies all 64 bits, and leaves the flags as they are.
    pub(super) fn copy(&mut self, to: Place, from: Place) {
        let assembler = &mut self.assembler;
        match (to, from) {
            _ if to == from => {}
            (Place::Reg(to), Place::Reg(from)) => match (to.is_float(), from.is_float()) {
                (false, false) => assembler.op(LOAD, Size::Full, to, from),
                (true, true) => assembler.vex(FLOAT_COPY, Size::Half, to, None, from),
                (true, false) => assembler.vex(FLOAT_FROM_BITS, Size::Full, to, None, from),
                (false, true) => assembler.vex(FLOAT_TO_BITS, Size::Full, from, None, to),
            },
            (Place::Reg(to), Place::Word(word)) => self.load(to, Size::Full, Place::address(word)),
            (Place::Reg(to), Place::Constant(bits)) if to.is_float() => {
                let data = assembler.data(bits);
                self.load(to, Size::Full, data);
            }
            (Place::Reg(to), Place::Constant(bits)) => assembler.load_constant(to, bits),
            (Place::Word(word), _) => self.store(Place::address(word), Size::Full, from),
            (Place::Constant(_), _) => unreachable!("nothing is copied to a constant"),
        }
    }

    pub(super) fn load(&mut self, to: Reg, size: Size, from: Operand) {
        match size {
            _ if to.is_float() => self.assembler.vex(FLOAT_LOAD, Size::Half, to, None, from),
            Size::Byte => self.assembler.op(LOAD_BYTE, size, to, from),
            _ => self.assembler.op(LOAD, size, to, from),
        }
    }

    pub(super) fn store(&mut self, to: Operand, size: Size, from: Place) {
        let (by_register, by_immediate) =
            if size == Size::Byte { (STORE_BYTE, STORE_IMMEDIATE_BYTE) } else { (STORE, STORE_IMMEDIATE) };
        match from {
            Place::Reg(from) if from.is_float() => {
                self.assembler.vex(FLOAT_STORE, Size::Half, from, None, to)
            }
            Place::Reg(from) => self.assembler.op(by_register, size, from, to),
            Place::Constant(bits) if let Some(immediate) = as_immediate(bits, size) => {
                self.assembler.with_immediate(by_immediate, size, to, (immediate, size));
            }
            _ => {
                self.copy(Place::Reg(SCRATCH), from);
                self.assembler.op(by_register, size, SCRATCH, to);
            }
        }
    }

    /// Makes the moves as if all at once. No two may have the same destination.
    pub(super) fn move_all(&mut self, mut moves: Vec<Move>) {
        moves.retain(|each| each.to != each.from);
        while !moves.is_empty() {
            let is_ready = |each: &Move| moves.iter().all(|other| other.from != each.to);
            if let Some(index) = moves.iter().position(is_ready) {
                let Move { to, from } = moves.swap_remove(index);
                self.copy(to, from);
                continue;
            }
            // Only cycles are left, and setting one value aside opens one of them.
            let saved = moves[0].to;
            self.copy(Place::Reg(FLOAT_SCRATCH), saved);
            for each in moves.iter_mut().filter(|each| each.from == saved) {
                each.from = Place::Reg(FLOAT_SCRATCH);
            }
        }
    }
}

/// The constant as an instruction of this size holds it, if it can.
pub fn as_immediate(bits: u64, size: Size) -> Option<i32> {
    if size == Size::Full { i32::try_from(bits as i64).ok() } else { Some(bits as i32) }
}
