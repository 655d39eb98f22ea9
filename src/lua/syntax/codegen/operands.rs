//! Values on their way into an instruction, and what error messages call them.
//!
//! Lua names a local's slot in the instruction itself, so `x + f()` sees what `f` did to `x`.
//! A captured local keeps that order by being deferred: its cell is read just before the use.

use std::rc::Rc;

use super::Generator;
use super::builder::{Emitted, NEXT_LINE};
use crate::lua::syntax::ast::{ExpressionId, Kind, Literal};
use crate::lua::syntax::prototype::{Instruction, NameKind, Operand, OperandName, Register, Unaligned};
use crate::lua::syntax::symbols::Symbol;

/// An expression whose effects have happened, though its value may not be in a slot yet.
#[derive(Clone, Copy)]
pub struct Deferred {
    pub expression: ExpressionId,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// A local that is not captured, or a held temporary.
    Slot(Register),
    Cell(Register),
    Upvalue(u8),
    Literal,
}

impl Generator<'_, '_> {
    /// Where the value is, if the expression is a variable or a constant.
    pub(super) fn place(&self, id: ExpressionId) -> Option<Place> {
        match self.ast[id].kind {
            Kind::Literal(_) => Some(Place::Literal),
            Kind::Upvalue { index, .. } => Some(Place::Upvalue(index)),
            Kind::Local(declaration) => {
                let variable = self.ast.variable(declaration);
                Some(variable.captured.map_or(Place::Slot(variable.slot), |_| Place::Cell(variable.slot)))
            }
            _ => None,
        }
    }

    /// Evaluates into a new temporary.
    pub(super) fn push(&mut self, id: ExpressionId) -> Emitted<Register> {
        self.evaluate(id, self.code.top())?;
        self.offset = self.ast[id].offset;
        self.code.hold(1)
    }

    pub(super) fn defer(&mut self, expression: ExpressionId) -> Emitted<Deferred> {
        let place = match self.place(expression) {
            None | Some(Place::Upvalue(_)) => Place::Slot(self.push(expression)?),
            Some(place) => place,
        };
        Ok(Deferred { expression, place })
    }

    /// Defers a value that will be indexed. Only then does Lua read an upvalue late.
    pub(super) fn defer_table(&mut self, expression: ExpressionId) -> Emitted<Deferred> {
        match self.place(expression) {
            Some(place) if !self.ast[expression].parenthesized => Ok(Deferred { expression, place }),
            _ => self.defer(expression),
        }
    }

    /// The instruction that puts the value in `result`.
    pub(super) fn load(&mut self, value: Deferred, result: Register) -> Instruction {
        match value.place {
            Place::Slot(source) => Instruction::Move { result, source },
            Place::Cell(cell) => Instruction::GetCell { result, cell },
            Place::Upvalue(upvalue) => Instruction::GetUpvalue { result, upvalue },
            Place::Literal => {
                let literal = self.ast.literal(value.expression).expect("the place says so");
                Instruction::Load { result, value: self.constant(literal) }
            }
        }
    }

    /// Copies the value into a new temporary.
    #[inline(never)]
    pub(super) fn copy(&mut self, value: Deferred, line: u32) -> Emitted<Register> {
        let instruction = self.load(value, self.code.top());
        self.code.emit(instruction, line);
        self.offset = self.ast[value.expression].offset;
        self.code.hold(1)
    }

    /// A slot with the value, for the instruction about to be emitted.
    pub(super) fn slot(&mut self, value: Deferred) -> Emitted<Register> {
        match value.place {
            Place::Slot(slot) => Ok(slot),
            _ => self.copy(value, NEXT_LINE),
        }
    }

    pub(super) fn evaluate_to_slot(&mut self, id: ExpressionId) -> Emitted<Register> {
        let value = self.defer(id)?;
        self.slot(value)
    }

    /// The operands of arithmetic or ordering, of which one may be a number.
    pub(super) fn operand_pair(
        &mut self,
        left: Deferred,
        right: Deferred,
        floats: bool,
    ) -> Emitted<[Operand; 2]> {
        let number = |value: Deferred| match self.ast.literal(value.expression) {
            Some(Literal::Int(value)) => Some(Operand::Int(Unaligned(value))),
            Some(Literal::Float(value)) if floats => Some(Operand::Float(Unaligned(value))),
            _ => None,
        };
        Ok(match (number(left), number(right)) {
            (_, Some(right)) => [Operand::Slot(self.slot(left)?), right],
            (Some(left), None) => [left, Operand::Slot(self.slot(right)?)],
            (None, None) => [Operand::Slot(self.slot(left)?), Operand::Slot(self.slot(right)?)],
        })
    }

    /// Names the next instruction's operand in `slot` after the expression that it came from.
    #[inline(never)]
    pub(super) fn describe(&mut self, slot: Register, id: ExpressionId) {
        match self.ast[id].kind {
            Kind::Local(variable) => self.name_slot(slot, NameKind::Local, self.ast.variable(variable).name),
            Kind::Upvalue { variable, .. } => {
                self.name_slot(slot, NameKind::Upvalue, self.ast.variable(variable).name);
            }
            Kind::Literal(Literal::String(text)) => self.name_slot(slot, NameKind::Constant, text),
            Kind::Index { table, key } => {
                let kind = if self.is_environment(table) { NameKind::Global } else { NameKind::Field };
                match self.ast.literal(key) {
                    Some(Literal::String(name)) => self.name_slot(slot, kind, name),
                    // The indices that fit into one of Lua's own instructions.
                    Some(Literal::Int(0..=255)) => {
                        self.name_slot(slot, NameKind::Field, Symbol::INTEGER_INDEX)
                    }
                    _ => self.name_slot(slot, kind, Symbol::UNKNOWN),
                }
            }
            _ => {}
        }
    }

    pub(super) fn name_slot(&mut self, slot: Register, kind: NameKind, name: Symbol) {
        let text = &self.symbols[name];
        let names = &mut self.code.prototype.names;
        let index = &mut self.out.name_indices[name.index()];
        if !names.get(*index as usize).is_some_and(|known| Rc::ptr_eq(known, text)) {
            *index = names.len() as u32;
            names.push(Rc::clone(text));
        }
        let name = OperandName { at: self.code.here(), slot, kind, name: *index };
        self.code.prototype.operand_names.push(name);
    }

    fn is_environment(&self, id: ExpressionId) -> bool {
        matches!(self.ast[id].kind, Kind::Local(variable) | Kind::Upvalue { variable, .. }
            if self.ast.variable(variable).name == Symbol::ENV)
    }
}
