//! Calls, returns and the lists of values that they pass.

use super::Generator;
use super::builder::{Emitted, NEXT_LINE};
use super::operands::{Deferred, Place};
use crate::lua::dialect::Change;
use crate::lua::syntax::ast::{ExpressionId, Kind, Literal};
use crate::lua::syntax::prototype::{Constant, Count, Instruction, NameKind, Register};
use crate::lua::syntax::symbols::Symbol;

impl Generator<'_, '_> {
    /// Calls `callee` from the slot `base`, and holds no result. No `results` means a tail call.
    #[inline(never)]
    pub(super) fn call(
        &mut self,
        id: ExpressionId,
        callee: Deferred,
        base: Register,
        results: Option<Count>,
    ) -> Emitted {
        let Kind::Call { method, arguments, line, .. } = self.ast[id].kind else {
            unreachable!("not a call")
        };
        match method {
            Some(name) => self.method(callee, name, base)?,
            None => self.move_to_base(callee, base)?,
        }
        let arguments = self.push_all(&self.ast.lists[arguments], base + 1)?;
        match method {
            Some(name)
                if self.out.dialect.has(Change::NewWording)
                    && !(self.is_short(name) && self.is_early(name)) =>
            {
                self.name_slot(base, NameKind::Field, name)
            }
            Some(name) => self.name_slot(base, NameKind::Method, name),
            None => self.describe(base, callee.expression),
        }
        let instruction = match results {
            Some(results) => Instruction::Call { function: base, arguments, results },
            None => Instruction::TailCall { function: base, arguments },
        };
        self.code.consume(instruction, line, base);
        Ok(())
    }

    fn move_to_base(&mut self, value: Deferred, base: Register) -> Emitted {
        if value.place != Place::Slot(base) {
            self.copy(value, self.ast[value.expression].line)?;
        }
        Ok(())
    }

    /// Holds the method in `base` and the object above it.
    #[inline(never)]
    fn method(&mut self, receiver: Deferred, name: Symbol, base: Register) -> Emitted {
        let line = self.ast[receiver.expression].line;
        if self.is_short(name) {
            let object = self.slot(receiver)?;
            let key = self.field_name(name);
            self.describe(object, receiver.expression);
            self.code.consume(Instruction::Method { result: base, object, key }, line, base);
        } else {
            self.move_to_base(receiver, base)?;
            let table = self.copy(Deferred { place: Place::Slot(base), ..receiver }, NEXT_LINE)?;
            let value = self.constant(Literal::String(name));
            self.code.emit(Instruction::Load { result: table + 1, value }, NEXT_LINE);
            let key = self.code.hold(1)?;
            self.describe(table, receiver.expression);
            self.code.consume(Instruction::GetIndex { result: base, table, key }, line, base);
        }
        self.code.hold(2)?;
        Ok(())
    }

    /// Evaluates a call or `...` to `count` held values.
    pub(super) fn push_multiple(&mut self, id: ExpressionId, count: Count) -> Emitted {
        let first = self.code.top();
        if let Kind::Call { callee, .. } = self.ast[id].kind {
            let callee = self.defer(callee)?;
            self.nested(|this| this.call(id, callee, first, Some(count)))?;
        } else {
            self.varargs(count, self.ast[id].line)?;
        }
        self.offset = self.ast[id].offset;
        self.code.ensure(1)?;
        match count {
            Count::Fixed(0) => {}
            Count::Fixed(count) => _ = self.code.hold(count)?,
            Count::Open => _ = self.code.hold(0)?,
        }
        Ok(())
    }

    /// Evaluates a list to all its values, and counts the values from `first` up.
    fn push_all(&mut self, values: &[ExpressionId], first: Register) -> Emitted<Count> {
        for (index, &value) in values.iter().enumerate() {
            if index + 1 == values.len() && self.ast.is_multiple(value) {
                self.push_multiple(value, Count::Open)?;
                return Ok(Count::Open);
            }
            self.push(value)?;
        }
        Ok(Count::Fixed(self.code.top() - first))
    }

    /// Evaluates a list to exactly `wanted` held values.
    pub(super) fn push_exactly(&mut self, values: &[ExpressionId], wanted: u8, line: u32) -> Emitted {
        let mut missing = wanted;
        for (index, &value) in values.iter().enumerate() {
            if index + 1 == values.len() && self.ast.is_multiple(value) {
                return self.push_multiple(value, Count::Fixed(missing));
            }
            let slot = self.push(value)?;
            match missing {
                0 => self.code.release(slot),
                _ => missing -= 1,
            }
        }
        let first = self.code.top();
        match missing {
            0 => return Ok(()),
            1 => self.code.emit(Instruction::Load { result: first, value: Constant::Nil }, line),
            count => self.code.emit(Instruction::LoadNils { first, count }, line),
        }
        self.code.hold(missing)?;
        Ok(())
    }

    pub(super) fn return_values(&mut self, values: &[ExpressionId], line: u32) -> Emitted {
        let base = self.code.top();
        let (first, count) = match *values {
            [value] if self.code.closing_slot(0, base).is_none() => match self.ast[value].kind {
                Kind::Call { callee, .. } if self.ast.is_multiple(value) => {
                    let callee = self.defer(callee)?;
                    return self.call(value, callee, base, None);
                }
                Kind::Local(_) => (self.evaluate_to_slot(value)?, Count::Fixed(1)),
                _ => (base, self.push_all(values, base)?),
            },
            _ => (base, self.push_all(values, base)?),
        };
        self.close_down_to(0, count == Count::Open, line);
        self.code.consume(Instruction::Return { first, count }, line, base);
        Ok(())
    }
}
