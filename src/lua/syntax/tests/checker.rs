//! Proves the promises of `prototype.rs` by dataflow, without help from the code generator:
//!
//! - every slot below `live` holds a value that was written and has been live ever since;
//! - `live` covers the operands and the locals in scope, and is no higher than some later read needs;
//! - open values go straight to their consumer;
//! - every marked variable is closed once, innermost first, on every way out;
//! - only cell instructions touch cells, only loops jump backward, and jumps are threaded.

use std::ops::Range;

use crate::lua::syntax::Instruction::*;
use crate::lua::syntax::{Capture, Chunk, Count, Instruction, Local, Operand, Prototype, Register};

pub(crate) fn check(chunk: &Chunk) {
    let mut assigned = vec![false; chunk.assigned.len()];
    let mut pending = vec![&chunk.main];
    while let Some(prototype) = pending.pop() {
        let checker = Checker::new(prototype);
        checker.check_shape(&mut assigned);
        checker.check_paths();
        checker.check_live_is_lowest();
        pending.extend(&prototype.children);
    }
    assert_eq!(assigned, chunk.assigned);
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Slots([u128; 2]);

impl Slots {
    fn of(slots: impl IntoIterator<Item = Register>) -> Slots {
        let mut set = Slots::default();
        for slot in slots {
            set.0[usize::from(slot / 128)] |= 1 << (slot % 128);
        }
        set
    }

    fn and(self, other: Slots) -> Slots {
        Slots([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    fn without(self, other: Slots) -> Slots {
        Slots([self.0[0] & !other.0[0], self.0[1] & !other.0[1]])
    }

    fn below(self, end: u8) -> Slots {
        self.without(self.without(Slots::of(0..end)))
    }

    /// One more than the highest slot.
    fn end(self) -> u8 {
        let [low, high] = self.0;
        (if high == 0 { 128 - low.leading_zeros() } else { 256 - high.leading_zeros() }) as u8
    }
}

struct Checker<'a> {
    prototype: &'a Prototype,
    /// By instruction: the locals in scope.
    scopes: Vec<Vec<&'a Local>>,
}

impl<'a> Checker<'a> {
    fn new(prototype: &'a Prototype) -> Self {
        let mut scopes = vec![Vec::new(); prototype.instructions.len()];
        for local in &prototype.locals {
            for scope in &mut scopes[local.start as usize..local.end as usize] {
                assert_eq!(usize::from(local.slot), scope.len(), "locals fill the lowest slots in order");
                scope.push(local);
            }
        }
        Checker { prototype, scopes }
    }

    #[track_caller]
    fn require(&self, holds: bool, at: usize, rule: &str) {
        let (instruction, note) = (&self.prototype.instructions.at(at as u32), self.prototype.notes[at]);
        assert!(holds, "{rule}: at {at}, {instruction:?}, {note:?}");
    }

    fn live(&self, at: usize) -> u8 {
        self.prototype.notes[at].live
    }

    fn reads(&self, at: usize) -> Vec<Register> {
        let up_to = |first: u8, skipped: u8, count| match count {
            Count::Fixed(count) => (first..first + skipped + count).collect(),
            Count::Open => (first..self.live(at).max(first + skipped)).collect(),
        };
        match self.prototype.instructions.at(at as u32) {
            Load { .. } | LoadNils { .. } | LoadData { .. } => vec![],
            GetUpvalue { .. } | GetUpvalueField { .. } => vec![],
            NewTable { .. } | Jump { .. } | LoopBack { .. } | Varargs { .. } | Burn { .. } => vec![],
            Move { source: a, .. } | GetCell { cell: a, .. } | Unary { operand: a, .. } => vec![a],
            NewCell { slot } | MarkClose { slot } | Close { slot, .. } => vec![slot],
            GetVararg { key: a, .. } | UnpackVarargs { first: a, .. } | CheckUndefined { value: a, .. } => {
                vec![a]
            }
            SetUpvalue { value, .. } | SetUpvalueField { value, .. } | Test { value, .. } => vec![value],
            GetField { table, .. } | GetItem { table, .. } | Method { object: table, .. } => vec![table],
            EqualConstant { left, .. } => vec![left],
            SetCell { cell, value, .. } => vec![cell, value],
            SetField { table, value, .. } | SetItem { table, value, .. } => vec![table, value],
            InitField { table, value, .. } => vec![table, value],
            GetIndex { table, key, .. } => vec![table, key],
            SetIndex { table, key, value } => vec![table, key, value],
            Equal { left, right, .. } => vec![left, right],
            Arithmetic { left, right, .. } | Less { left, right, .. } => {
                let slot = |operand| if let Operand::Slot(slot) = operand { Some(slot) } else { None };
                let slots: Vec<_> = [left, right].into_iter().filter_map(slot).collect();
                self.require(!slots.is_empty(), at, "two numbers");
                slots
            }
            Closure { child, .. } => {
                let slot = |source| if let Capture::Slot(slot) = source { Some(slot) } else { None };
                self.prototype.children[child as usize]
                    .upvalues
                    .iter()
                    .filter_map(|up| slot(up.source))
                    .collect()
            }
            Concat { first, count } => (first..first + count).collect(),
            ForPrepare { state, .. } | ForLoop { state, .. } => (state..state + 3).collect(),
            IteratorCall { state, .. } => (state..state + 4).collect(),
            IteratorLoop { state, .. } => vec![state + 4],
            InitItems { table, count, .. } => up_to(table, 1, count),
            Call { function, arguments, .. } | TailCall { function, arguments } => {
                up_to(function, 1, arguments)
            }
            Return { first, count } => up_to(first, 0, count),
        }
    }

    /// The slots written when the instruction jumps, or when it does not.
    fn writes(&self, at: usize, jumps: bool) -> Range<Register> {
        match self.prototype.instructions.at(at as u32) {
            Move { result, .. } | Load { result, .. } | Closure { result, .. } => result..result + 1,
            GetCell { result, .. } | GetUpvalue { result, .. } => result..result + 1,
            GetUpvalueField { result, .. } | GetField { result, .. } => result..result + 1,
            GetIndex { result, .. } | GetItem { result, .. } | NewTable { result, .. } => result..result + 1,
            Arithmetic { result, .. } | Unary { result, .. } | Concat { first: result, .. } => {
                result..result + 1
            }
            Method { result, .. } => result..result + 2,
            LoadData { first, count, .. } => first..first + count,
            LoadNils { first, count } | Varargs { first, count: Count::Fixed(count) } => first..first + count,
            Call { function, results: Count::Fixed(count), .. } => function..function + count,
            IteratorCall { state, results } => state + 4..state + 4 + results,
            ForPrepare { state, .. } if !jumps => state + 3..state + 4,
            ForLoop { state, .. } if jumps => state + 3..state + 4,
            _ => 0..0,
        }
    }

    /// The slots from here up do not survive the instruction.
    fn first_lost(&self, at: usize) -> Register {
        match self.prototype.instructions.at(at as u32) {
            Call { function: first, .. } | Concat { first, .. } => first,
            InitItems { table, .. } => table + 1,
            _ => self.live(at),
        }
    }

    /// Each successor, and whether a jump leads to it.
    fn successors(&self, at: usize) -> impl Iterator<Item = (usize, bool)> {
        let instruction = &self.prototype.instructions.at(at as u32);
        let ends = matches!(instruction, Jump { .. } | LoopBack { .. } | Return { .. } | TailCall { .. });
        (!ends).then_some((at + 1, false)).into_iter().chain(destination(instruction).map(|to| (to, true)))
    }

    fn check_shape(&self, assigned: &mut [bool]) {
        let Prototype { instructions, notes, operand_names, upvalues, frame_size, .. } = self.prototype;
        assert_eq!(instructions.len(), notes.len());
        assert!(operand_names.is_sorted_by_key(|name| name.at));
        for name in operand_names {
            self.require(
                self.reads(name.at as usize).contains(&name.slot),
                name.at as usize,
                "names no operand",
            );
        }
        for (at, instruction) in Vec::from_iter(instructions.iter()).iter().enumerate() {
            let note = notes[at];
            self.require(note.line > 0, at, "no line");
            self.require(
                note.parent(at as u32).is_none_or(|parent| parent as usize > at),
                at,
                "parent comes first",
            );
            self.require(note.live <= *frame_size, at, "live beyond the frame");
            self.require(self.writes(at, false).end <= *frame_size, at, "write beyond the frame");
            self.require(self.scopes[at].len() <= usize::from(note.live), at, "dead local");
            self.require(self.reads(at).iter().all(|&slot| slot < note.live), at, "dead operand");
            if let Some(to) = destination(instruction) {
                let is_loop = matches!(instruction, LoopBack { .. } | ForLoop { .. } | IteratorLoop { .. });
                self.require(to < instructions.len() && is_loop == (to <= at), at, "bad jump");
                let may_chain = is_loop || matches!(instruction, ForPrepare { .. });
                self.require(
                    may_chain || !matches!(instructions.at(to as u32), Jump { .. }),
                    at,
                    "jump to a jump",
                );
            }
            match *instruction {
                SetCell { variable, .. } => assigned[variable as usize] = true,
                SetUpvalue { upvalue, .. } => {
                    assigned[upvalues[usize::from(upvalue)].variable as usize] = true
                }
                _ => {}
            }
            self.check_cells(at);
        }
    }

    fn check_cells(&self, at: usize) {
        let variable =
            |slot: Register| self.scopes[at].get(usize::from(slot)).and_then(|local| local.captured);
        let mut values = self.reads(at);
        match self.prototype.instructions.at(at as u32) {
            GetCell { .. } => self.require(variable(values.remove(0)).is_some(), at, "no cell"),
            SetCell { variable: id, .. } => {
                self.require(variable(values.remove(0)) == Some(id), at, "wrong cell")
            }
            Close { slot, .. } => {
                self.require(
                    self.scopes[at].get(usize::from(slot)).is_some_and(|local| local.closes),
                    at,
                    "cannot close",
                );
                values.clear();
            }
            Closure { child, .. } => {
                for upvalue in &self.prototype.children[child as usize].upvalues {
                    let source = match upvalue.source {
                        Capture::Slot(slot) => variable(slot),
                        Capture::Upvalue(index) => Some(self.prototype.upvalues[usize::from(index)].variable),
                    };
                    self.require(source == Some(upvalue.variable), at, "captures another variable");
                }
                values.clear();
            }
            _ => {}
        }
        let mut touched = values.into_iter().chain(self.writes(at, false));
        self.require(touched.all(|slot| variable(slot).is_none()), at, "cell used as a value");
    }

    /// Walks the reachable code with the variables to close and the start of any open values.
    fn check_paths(&self) {
        let instructions = &self.prototype.instructions;
        self.require(self.live(0) == self.prototype.parameters, 0, "live is not the parameters");
        let mut seen = vec![None; instructions.len()];
        let mut pending = vec![(0, Slots::default(), None)];
        while let Some((at, mut marked, mut open)) = pending.pop() {
            if let Some(earlier) = seen[at].replace((marked, open)) {
                self.require(earlier == (marked, open), at, "paths disagree");
                continue;
            }
            let takes_open = match instructions.at(at as u32) {
                Call { arguments: count, .. } | TailCall { arguments: count, .. } => count == Count::Open,
                Return { count, .. } | InitItems { count, .. } => count == Count::Open,
                Close { above_open, .. } => above_open,
                _ => false,
            };
            self.require(open == takes_open.then_some(self.live(at)), at, "stray open values");
            self.require(marked.end() <= self.live(at), at, "left a scope without closing");
            match instructions.at(at as u32) {
                MarkClose { slot } => marked = marked.and(Slots::of([slot])),
                Close { slot, .. } => {
                    self.require(marked.end() == slot + 1, at, "closes out of order");
                    marked = marked.without(Slots::of([slot]));
                }
                Return { .. } | TailCall { .. } => {
                    self.require(marked.end() == 0, at, "returns without closing")
                }
                Call { function: first, results: Count::Open, .. }
                | Varargs { first, count: Count::Open } => {
                    open = Some(first);
                }
                _ => open = None,
            }
            for (next, jumps) in self.successors(at) {
                self.require(next < instructions.len(), at, "runs off the end");
                let written = self.writes(at, jumps);
                let mut fresh = self.first_lost(at)..self.live(next);
                self.require(fresh.all(|slot| written.contains(&slot)), next, "a live slot holds no value");
                pending.push((next, marked, open));
            }
        }
    }

    /// Backward liveness, in which a local is read wherever it is in scope, and also where it is
    /// declared, as its scope may be empty. `check_paths` has shown that `live` is high enough.
    fn check_live_is_lowest(&self) {
        let mut needed = vec![Slots::default(); self.prototype.instructions.len()];
        let mut declared = needed.clone();
        for local in &self.prototype.locals {
            declared[local.start as usize] = declared[local.start as usize].and(Slots::of([local.slot]));
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for at in (0..needed.len()).rev() {
                let own = match self.prototype.instructions.at(at as u32) {
                    // Threading may carry a value past the declaration that it was meant for.
                    Jump { .. } => Slots::of(0..self.live(at)),
                    _ => Slots::of(self.reads(at)).and(Slots::of(0..self.scopes[at].len() as u8)),
                };
                let slots = self.successors(at).fold(own, |slots, (next, jumps)| {
                    slots.and(needed[next].and(declared[next]).without(Slots::of(self.writes(at, jumps))))
                });
                let slots = slots.below(self.live(at));
                has_changed |= std::mem::replace(&mut needed[at], slots) != slots;
            }
        }
        for (at, slots) in needed.iter().enumerate() {
            self.require(slots.end() == self.live(at), at, "live is not exact");
        }
    }
}

fn destination(instruction: &Instruction) -> Option<usize> {
    match *instruction {
        Jump { to } | LoopBack { to } | Test { to, .. } | Less { to, .. } => Some(to as usize),
        Equal { to, .. } | EqualConstant { to, .. } | ForPrepare { exit: to, .. } => Some(to as usize),
        ForLoop { body, .. } | IteratorLoop { body, .. } => Some(body as usize),
        _ => None,
    }
}
