//! Assignments. As in Lua, targets are evaluated first, then values, and stores go right to left.

use super::Generator;
use super::builder::{Emitted, NEXT_LINE};
use super::operands::{Deferred, Place};
use crate::lua::syntax::ast::{Declaration, ExpressionId, Kind, Literal};
use crate::lua::syntax::prototype::{Instruction, Register};

#[derive(Clone, Copy)]
pub enum Destination {
    Variable(Place, Declaration),
    Entry { table: Deferred, key: Deferred },
}

impl Generator<'_, '_> {
    #[inline(never)]
    pub(super) fn assignment(
        &mut self,
        targets: &[ExpressionId],
        values: &[ExpressionId],
        line: u32,
    ) -> Emitted {
        let base = self.code.top();
        if let ([target], [value]) = (targets, values) {
            let destination = self.destination(*target)?;
            return self.assign(destination, *value, base, line);
        }
        let mut destinations = Vec::with_capacity(targets.len());
        for &target in targets {
            let destination = self.destination(target)?;
            if let Destination::Variable(place, _) = destination {
                self.preserve(place, &mut destinations)?;
            }
            destinations.push(destination);
        }
        if let Some((&last, leading)) = values.split_last()
            && let Some(destination) = destinations.pop_if(|_| targets.len() == values.len())
        {
            for &value in leading {
                self.push(value)?;
            }
            self.assign(destination, last, self.code.top(), line)?;
        } else {
            self.push_exactly(values, targets.len() as u8, line)?;
        }
        for (destination, &expression) in destinations.into_iter().zip(targets).rev() {
            let slot = self.code.top() - 1;
            self.store(destination, Deferred { expression, place: Place::Slot(slot) }, slot, line)?;
        }
        self.code.release(base);
        Ok(())
    }

    /// Gives globals their first values.
    #[inline(never)]
    pub(super) fn definition(
        &mut self,
        targets: &[ExpressionId],
        values: &[ExpressionId],
        line: u32,
    ) -> Emitted {
        self.push_exactly(values, targets.len() as u8, line)?;
        for &target in targets.iter().rev() {
            let Kind::Index { key, .. } = self.ast[target].kind else { unreachable!("a global is a field") };
            let Some(Literal::String(name)) = self.ast.literal(key) else {
                unreachable!("its key is its name")
            };
            let (name, old) = (self.string(name), self.push(target)?);
            self.code.consume(Instruction::CheckUndefined { value: old, name }, line, old);
            let (destination, slot) = (self.destination(target)?, old - 1);
            self.store(destination, Deferred { expression: target, place: Place::Slot(slot) }, slot, line)?;
        }
        Ok(())
    }

    fn destination(&mut self, target: ExpressionId) -> Emitted<Destination> {
        match (self.ast[target].kind, self.place(target)) {
            (Kind::Local(variable) | Kind::Upvalue { variable, .. }, Some(place)) => {
                Ok(Destination::Variable(place, variable))
            }
            (Kind::Index { table, key }, _) => {
                let mut table = self.defer_table(table)?;
                let key = self.defer(key)?;
                // Lua waits for the value only where one instruction can reach the entry.
                if matches!(table.place, Place::Upvalue(_)) && self.short_string(key.expression).is_none() {
                    table.place = Place::Slot(self.copy(table, self.ast[target].line)?);
                }
                Ok(Destination::Entry { table, key })
            }
            _ => unreachable!("the parser checked the target"),
        }
    }

    /// Gives earlier targets a copy of a variable that is stored before them: `t[i], i = a, b`.
    fn preserve(&mut self, variable: Place, earlier: &mut [Destination]) -> Emitted {
        let mut copy = None;
        for destination in earlier {
            let Destination::Entry { table, key } = destination else { continue };
            for operand in [table, key].into_iter().filter(|operand| operand.place == variable) {
                let slot = match copy {
                    Some(slot) => slot,
                    None => *copy.insert(self.copy(*operand, NEXT_LINE)?),
                };
                operand.place = Place::Slot(slot);
            }
        }
        Ok(())
    }

    /// Evaluates and stores a value, and frees the temporaries from `base` up.
    pub(super) fn assign(
        &mut self,
        destination: Destination,
        value: ExpressionId,
        base: Register,
        line: u32,
    ) -> Emitted {
        // `function f` stores on its first line, which a line hook must see.
        let has_own_line = matches!(self.ast[value].kind, Kind::Function { line: last, .. } if last != line);
        if let Destination::Variable(Place::Slot(slot), _) = destination
            && !has_own_line
        {
            return self.evaluate(value, slot);
        }
        let value = self.defer(value)?;
        self.store(destination, value, base, line)
    }

    fn store(&mut self, destination: Destination, value: Deferred, base: Register, line: u32) -> Emitted {
        let (place, declaration) = match destination {
            Destination::Entry { table, key } => return self.set_entry(table, key, value, base, line),
            Destination::Variable(place, declaration) => (place, declaration),
        };
        let value = self.slot(value)?;
        let captured = self.ast.variable(declaration).captured;
        let instruction = match (place, captured) {
            (Place::Slot(result), _) => Instruction::Move { result, source: value },
            (Place::Cell(cell), Some(variable)) => Instruction::SetCell { cell, value, variable },
            (Place::Upvalue(upvalue), _) => Instruction::SetUpvalue { upvalue, value },
            _ => unreachable!("not a variable"),
        };
        if let Some(variable) = captured {
            self.out.assigned[variable as usize] = true;
        }
        self.code.consume(instruction, line, base);
        Ok(())
    }
}
