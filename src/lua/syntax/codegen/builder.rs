//! Assembles one prototype: slots, jump targets, local ranges and notes.
//!
//! Slots are a stack. An instruction is emitted while its operands are still held and before its
//! result is, so the top of the stack is its `Note::live` and no slot below that is unwritten.

use crate::lua::syntax::instructions::take_exactly;
use crate::lua::syntax::prototype::{Instruction, Label, Local, Note, Prototype, Register, VariableId};

/// Lua's limit.
const MAX_SLOTS: usize = 254;

/// The line of an instruction that Lua would not need. It takes that of the next one, and so
/// stays invisible to line hooks.
pub const NEXT_LINE: u32 = 0;

/// The function needs too many slots or too much of the host's stack, or the meter has refused.
pub struct OutOfRoom;

pub type Emitted<T = ()> = Result<T, OutOfRoom>;

/// A place to jump to. Jumps hold its number until `finish`.
#[derive(Clone, Copy, PartialEq)]
pub struct Target(pub Label);

#[derive(Default)]
struct TargetState {
    position: Option<Label>,
    is_used: bool,
    /// Instructions on the way here that belong to the line of this place.
    awaiting_line: Vec<Label>,
}

#[derive(Default)]
pub struct Builder {
    pub prototype: Prototype,
    pub burns_fuel: bool,
    top: Register,
    /// By slot: the locals in scope, as indices into `Prototype::locals`.
    scope: Vec<usize>,
    targets: Vec<TargetState>,
    /// The temporaries that await a consumer, with the instructions that made them.
    producers: Vec<(Register, Label)>,
    /// Producers whose value is on its way to a target.
    carried: Vec<(Target, Register, Label)>,
    /// The positions of all instructions that may jump, in order.
    jumps: Vec<Label>,
    /// The positions of the decided jumps, in order.
    decided: Vec<Label>,
    is_unreachable: bool,
    /// Where a target was last placed.
    latest_target: Label,
}

impl Builder {
    /// The first free slot.
    pub fn top(&self) -> Register {
        self.top
    }

    /// How many slots the locals in scope take.
    pub fn level(&self) -> u8 {
        self.scope.len() as u8
    }

    pub fn here(&self) -> Label {
        self.prototype.instructions.len() as Label
    }

    /// False only if control surely cannot get here.
    pub fn is_reachable(&self) -> bool {
        !self.is_unreachable
    }

    /// Whether control can only get here from an instruction on this line.
    pub fn is_on_line(&self, line: u32) -> bool {
        self.latest_target != self.here()
            && self.prototype.notes.last().is_some_and(|note| { note.line } == line)
    }

    #[inline]
    pub fn emit(&mut self, mut instruction: Instruction, line: u32) {
        if let Some(&mut target) = destination(&mut instruction) {
            self.targets[target as usize].is_used = true;
            self.jumps.push(self.here());
        }
        self.is_unreachable |= matches!(
            instruction,
            Instruction::Jump { .. }
                | Instruction::LoopBack { .. }
                | Instruction::Return { .. }
                | Instruction::TailCall { .. }
        );
        self.prototype.instructions.push(instruction);
        self.prototype.notes.push(Note { line, live: self.top, to_parent: None });
    }

    /// Emits an instruction that uses up the temporaries from `base` up.
    pub fn consume(&mut self, instruction: Instruction, line: u32, base: Register) {
        let consumer = self.here();
        while let Some((_, producer)) = self.producers.pop_if(|(slot, _)| *slot >= base) {
            let note = &mut self.prototype.notes[producer as usize];
            if note.parent(producer).is_none() {
                note.set_parent(producer, consumer);
            }
        }
        self.emit(instruction, line);
        self.top = base;
    }

    /// Makes the next instruction the consumer of a slot that it cannot free.
    pub fn claim(&mut self, slot: Register) {
        let consumer = self.here();
        for &(_, producer) in self.producers.iter().filter(|(held, _)| *held == slot) {
            self.prototype.notes[producer as usize].set_parent(producer, consumer);
        }
    }

    /// Makes room in the frame for `count` slots from the top up.
    pub fn ensure(&mut self, count: u8) -> Emitted {
        let size = usize::from(self.top) + usize::from(count);
        if size > MAX_SLOTS {
            return Err(OutOfRoom);
        }
        self.prototype.frame_size = self.prototype.frame_size.max(size as u8);
        Ok(())
    }

    /// Takes slots that are filled by other means than an expression.
    pub fn reserve(&mut self, count: u8) -> Emitted {
        self.ensure(count)?;
        self.top += count;
        Ok(())
    }

    /// Takes the slots that the last instruction filled, and returns the first. Open values
    /// count as none.
    pub fn hold(&mut self, count: u8) -> Emitted<Register> {
        let first = self.top;
        self.producers.push((first, self.here() - 1));
        self.reserve(count)?;
        Ok(first)
    }

    /// Frees the temporaries from `base` up, which nothing consumes.
    pub fn release(&mut self, base: Register) {
        while self.producers.pop_if(|(slot, _)| *slot >= base).is_some() {}
        self.top = base;
    }

    /// Frees the slots from `base` up for the caller, which will hold the value in `base` again.
    pub fn hand_over(&mut self, base: Register) {
        self.top = base;
    }

    pub fn target(&mut self) -> Target {
        self.targets.push(TargetState::default());
        Target(self.targets.len() as Label - 1)
    }

    pub fn is_bound(&self, target: Target) -> bool {
        self.targets[target.0 as usize].position.is_some()
    }

    /// Places a target after all the jumps to it.
    pub fn bind(&mut self, target: Target) {
        let here = self.here();
        let state = &mut self.targets[target.0 as usize];
        state.position = Some(here);
        self.latest_target = here;
        self.is_unreachable &= !state.is_used;
        while let Some((_, slot, producer)) = self.carried.pop_if(|(to, ..)| *to == target) {
            self.producers.push((slot, producer));
        }
    }

    /// Places a target that later code may jump back to.
    pub fn bind_for_loop(&mut self, target: Target) {
        self.bind(target);
        self.is_unreachable = false;
    }

    pub fn loop_head(&mut self) -> Target {
        let head = self.target();
        self.bind_for_loop(head);
        head
    }

    pub fn jump(&mut self, target: Target, line: u32) {
        if self.is_bound(target) {
            self.burn_since(target, line);
            self.emit(Instruction::LoopBack { to: target.0 }, line);
        } else {
            self.emit(Instruction::Jump { to: target.0 }, line);
        }
    }

    /// Pays for a turn of the loop that starts at `head`, and for the jump back.
    pub fn burn_since(&mut self, head: Target, line: u32) {
        if self.burns_fuel {
            let start = self.targets[head.0 as usize].position.expect("a loop's head is bound");
            self.emit(Instruction::Burn { steps: self.here() - start + 2 }, line);
        }
    }

    /// Pays for a call. Gives the place, for [`Builder::settle_burn`].
    pub fn burn_on_entry(&mut self) -> Option<Label> {
        let at = self.burns_fuel.then(|| self.here())?;
        self.emit(Instruction::Burn { steps: 0 }, NEXT_LINE);
        Some(at)
    }

    /// The function is complete, so its size is known.
    pub fn settle_burn(&mut self, at: Label) {
        let steps = self.here();
        self.prototype.instructions.replace(at, Instruction::Burn { steps });
    }

    /// A jump in the place of a test that Lua would run, although its outcome is known. Line hooks must
    /// see it, so no other jump is threaded through it.
    pub fn decided_jump(&mut self, target: Target, line: u32) {
        self.decided.push(self.here());
        self.jump(target, line);
    }

    /// As [`Builder::decided_jump`], for a line that has nothing to do.
    pub fn mark_line(&mut self, line: u32) {
        let next = self.target();
        self.decided_jump(next, line);
        self.bind(next);
    }

    /// The instructions from `first` on get their line from [`Builder::give_line`].
    pub fn await_line(&mut self, target: Target, first: Label) {
        let here = self.here();
        self.targets[target.0 as usize].awaiting_line.extend(first..here);
    }

    pub fn give_line(&mut self, target: Target, line: u32) {
        for at in std::mem::take(&mut self.targets[target.0 as usize].awaiting_line) {
            self.prototype.notes[at as usize].line = line;
        }
    }

    /// Jumps with the value that the last instruction put in `result`, a local or the top slot.
    pub fn jump_with(&mut self, result: Register, target: Target, line: u32) -> Emitted {
        let top = self.top;
        if result == top {
            self.carried.push((target, result, self.here() - 1));
            self.reserve(1)?;
        }
        self.jump(target, line);
        self.top = top;
        Ok(())
    }

    /// Turns the lowest temporary into a local.
    pub fn start_local(&mut self, name: Box<str>, closes: bool, captured: Option<VariableId>) {
        let slot = self.level();
        let start = self.here();
        self.producers.clear();
        let outer = self.scope.last().map(|&index| index as u32);
        self.scope.push(self.prototype.locals.len());
        self.prototype.locals.push(Local { name, slot, start, end: start, closes, captured, outer });
        self.prototype.has_closing_local |= closes;
    }

    /// Ends the locals from slot `level` up, without closing any.
    pub fn end_locals(&mut self, level: u8) {
        let end = self.here();
        for local in self.scope.drain(usize::from(level)..) {
            self.prototype.locals[local].end = end;
        }
        self.top = level;
    }

    /// The innermost variable to close among the slots `level..below`.
    pub fn closing_slot(&self, level: u8, below: u8) -> Option<Register> {
        (level..below).rev().find(|&slot| self.prototype.locals[self.scope[usize::from(slot)]].closes)
    }

    /// Resolves and threads the jumps. Going backward, a forward jump finds later ones final.
    /// The builder is then ready for another function.
    pub fn finish(&mut self) -> Prototype {
        self.end_locals(0);
        let notes = &mut self.prototype.notes;
        for at in (0..notes.len()).rev() {
            if notes[at].line == NEXT_LINE {
                notes[at].line = notes[at + 1].line;
            }
        }
        while let Some(at) = self.jumps.pop() {
            self.resolve(at);
        }
        self.targets.clear();
        self.producers.clear();
        self.carried.clear();
        self.decided.clear();
        self.is_unreachable = false;
        self.latest_target = 0;
        let built = &mut self.prototype;
        Prototype {
            frame_size: std::mem::take(&mut built.frame_size),
            has_closing_local: std::mem::take(&mut built.has_closing_local),
            instructions: built.instructions.take(),
            notes: take_exactly(&mut built.notes),
            data: take_exactly(&mut built.data),
            locals: take_exactly(&mut built.locals),
            operand_names: take_exactly(&mut built.operand_names),
            names: take_exactly(&mut built.names),
            children: take_exactly(&mut built.children),
            ..Prototype::default()
        }
    }

    fn resolve(&mut self, at: Label) {
        let instructions = &mut self.prototype.instructions;
        let mut jump = instructions.at(at);
        // A numeric loop's exit marks its end, so it stays put.
        let may_thread = !matches!(jump, Instruction::ForPrepare { .. });
        let to = destination(&mut jump).expect("it may jump");
        *to = self.targets[*to as usize].position.expect("the parser resolved every jump");
        if may_thread
            && *to > at
            && self.decided.binary_search(to).is_err()
            && let Instruction::Jump { to: further } = instructions.at(*to)
        {
            *to = further;
        }
        instructions.replace(at, jump);
    }
}

fn destination(instruction: &mut Instruction) -> Option<&mut Label> {
    match instruction {
        Instruction::Jump { to }
        | Instruction::LoopBack { to }
        | Instruction::Test { to, .. }
        | Instruction::Equal { to, .. }
        | Instruction::EqualConstant { to, .. }
        | Instruction::Less { to, .. }
        | Instruction::ForPrepare { exit: to, .. }
        | Instruction::ForLoop { body: to, .. }
        | Instruction::IteratorLoop { body: to, .. } => Some(to),
        _ => None,
    }
}
