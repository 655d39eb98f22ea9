//! Calls, by the System V convention.

use super::Emitter;
use super::assembler::{Reg, Size};
use super::moves::{Move, Place};
use super::opcodes::{CALL, LOAD};
use super::registers::{RegSet, SCRATCH};
use crate::ir::{Graph, Op, Type, Val};

pub const INTEGER_ARGUMENTS: [Reg; 6] = [Reg::RDI, Reg::RSI, Reg::RDX, Reg::RCX, Reg::R8, Reg::R9];
const FLOAT_ARGUMENTS: u8 = 8;
/// Holds an entry's address, as it is no argument's register.
const CALLEE: Reg = Reg::R11;

/// Where each of these arguments goes.
fn places(graph: &Graph, arguments: &[Val]) -> impl Iterator<Item = Place> {
    let mut integers = INTEGER_ARGUMENTS.into_iter();
    let mut floats = (0..FLOAT_ARGUMENTS).map(|index| Reg(Reg::XMM0.0 + index));
    let mut words = 0;
    arguments.iter().map(move |&argument| {
        let reg = if graph[argument].ty == Type::F64 { floats.next() } else { integers.next() };
        reg.map(Place::Reg).unwrap_or_else(|| {
            words += 1;
            Place::Word(words - 1)
        })
    })
}

/// How many words of the stack an instruction passes arguments in.
#[inline]
pub fn stack_arguments(graph: &Graph, inst: Val) -> usize {
    if !matches!(graph[inst].op, Op::CallHost(_)) || graph[inst].args.len() <= INTEGER_ARGUMENTS.len() {
        return 0;
    }
    places(graph, &graph[inst].args).filter(|place| matches!(place, Place::Word(_))).count()
}

impl Emitter<'_> {
    pub(super) fn call(&mut self, value: Val) {
        let graph = self.graph;
        let inst = &graph[value];
        let (entry, arguments) = inst.args.split_at(usize::from(matches!(inst.op, Op::CallEntry)));
        let destinations = entry.iter().map(|_| Place::Reg(CALLEE)).chain(places(graph, arguments));
        let sources = inst.args.iter().map(|&argument| self.place_of(argument));
        let moves = destinations.zip(sources).map(|(to, from)| Move { to, from }).collect();
        self.save_across_call();
        self.move_all(moves);
        self.release_dead(&inst.args);
        match inst.op {
            Op::CallHost(function) => self.call_address(graph[function].address),
            Op::CallSelf => self.assembler.call(self.entry),
            _ => self.assembler.unary(CALL, Size::Half, CALLEE),
        }
        if inst.ty == Type::Void || self.dies_here(value) {
            return;
        }
        let result = self.result(value);
        match inst.ty {
            Type::F64 => self.copy(Place::Reg(result), Place::Reg(Reg::XMM0)),
            ty => self.assembler.op(LOAD, super::size_of_type(ty), result, Reg::RAX),
        }
    }

    pub(super) fn call_address(&mut self, address: usize) {
        self.assembler.load_constant(SCRATCH, address as u64);
        self.assembler.unary(CALL, Size::Half, SCRATCH);
    }

    /// Empties the registers that a call may overwrite. It overwrites none that held a value itself.
    fn save_across_call(&mut self) {
        for reg in self.state.occupied.without(RegSet::PRESERVED).iter() {
            let value = self.state.value(reg);
            if self.dies_here(value) {
                self.release(reg);
            } else if !self.is_cold && self.liveness.is_used_after(value, self.position) {
                self.evacuate(reg, RegSet::PRESERVED.without(self.state.occupied));
            } else {
                self.spill(reg);
            }
        }
    }
}
