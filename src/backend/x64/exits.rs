//! Exits. One has no code to store its values. It has a row in a table, which says where they are.
//!
//! A failing guard jumps to a stub that names its row. Code that all stubs share then saves the registers
//! just under the frame, and calls `gather`. So a row is a list of words of the host's stack.
//!
//! # Soundness
//!
//! Only that shared code calls `gather`. It passes the table that was made along with it, which its
//! `Executable` owns, a row of that table, and the stack pointer from which the row counts. The `vm` is an
//! engine, as only lowering makes `Op::Leave`, and lowering refuses more values than the engine has room for.
#![allow(unsafe_code)]

use std::ops::Range;

use super::Emitter;
use super::assembler::{Condition, Label, Reg, Size};
use super::calls::INTEGER_ARGUMENTS;
use super::moves::Place;
use super::opcodes::{ADD, SUB};
use super::registers::{SCRATCH, VM};
use crate::abi::{Layout, Status};
use crate::ir::Val;

const SAVED_BYTES: i32 = (Reg::COUNT * size_of::<u64>()) as i32;

struct Row {
    label: Label,
    code: u32,
    exit: u32,
    words: Range<usize>,
}

#[derive(Default)]
pub struct Table {
    rows: Vec<Row>,
    /// A register's number, or `Reg::COUNT` more than a word of the frame.
    words: Vec<u16>,
}

impl Table {
    /// The largest frame whose words a row can name.
    pub const MAX_FRAME_WORDS: u32 = u16::MAX as u32 - Reg::COUNT as u32;
}

extern "C" fn gather(row: u32, table: &Table, stack: *const u64, vm: *mut u8) -> i32 {
    let row = &table.rows[row as usize];
    // SAFETY: the words lie in the saved registers and the frame, and the engine has these fields.
    unsafe {
        let values = vm.offset(Layout::EXIT_VALUES as isize).cast::<u64>();
        for (index, &word) in table.words[row.words.clone()].iter().enumerate() {
            values.add(index).write(stack.add(word.into()).read());
        }
        vm.offset(Layout::CODE as isize).cast::<u32>().write(row.code);
        vm.offset(Layout::EXIT as isize).cast::<u32>().write(row.exit);
    }
    Status::EXIT
}

impl Emitter<'_> {
    pub(super) fn leave_if(&mut self, condition: Condition, code: u32, exit: u32, values: &[Val]) {
        let start = self.exits.words.len();
        for &value in values {
            let word = match self.place_of(value) {
                Place::Reg(reg) => reg.index(),
                Place::Word(word) => Reg::COUNT + word as usize,
                Place::Constant(_) => unreachable!("lowering keeps constants in its own table"),
            };
            self.exits.words.push(word as u16);
        }
        let Table { rows, words } = &mut *self.exits;
        // Guards that share an exit mostly follow each other.
        if rows.last().is_some_and(|last| last.exit == exit && words[last.words.clone()] == words[start..]) {
            words.truncate(start);
        } else {
            rows.push(Row { label: self.assembler.label(), code, exit, words: start..words.len() });
        }
        self.assembler.jump_if(condition, rows[rows.len() - 1].label);
    }

    pub(super) fn emit_exits(&mut self) {
        if self.exits.rows.is_empty() {
            return;
        }
        let shared = self.assembler.label();
        for (index, row) in (0..).zip(&self.exits.rows) {
            self.assembler.bind(row.label);
            self.assembler.load_constant(SCRATCH, index);
            self.assembler.jump(shared);
        }
        self.assembler.bind(shared);
        self.arithmetic(SUB, Size::Full, Reg::RSP.into(), SAVED_BYTES);
        for reg in self.touched.iter().chain([VM]) {
            self.copy(Place::Word(reg.0.into()), Place::Reg(reg));
        }
        let table = Place::Constant(std::ptr::from_ref(&*self.exits) as u64);
        let arguments = [Place::Reg(SCRATCH), table, Place::Reg(Reg::RSP), Place::Reg(VM)];
        for (reg, argument) in INTEGER_ARGUMENTS.into_iter().zip(arguments) {
            self.copy(Place::Reg(reg), argument);
        }
        self.call_address(gather as *const () as usize);
        self.arithmetic(ADD, Size::Full, Reg::RSP.into(), SAVED_BYTES);
        self.assembler.jump(self.epilogue);
        self.exits.words.shrink_to_fit();
    }
}
