//! Expressions with one value.
//!
//! A `result` is either a local or the first free slot, which the caller holds afterwards.
//! A local is written last on every path, so the expression may still read its old value.

use super::Generator;
use super::builder::Emitted;
use super::operands::{Deferred, Place};
use crate::lua::syntax::ast::{ExpressionId, Field, FunctionId, Kind};
use crate::lua::syntax::prototype::{Arithmetic, Count, Instruction, Operand, Register, UnaryOperator};

impl Generator<'_, '_> {
    pub(super) fn evaluate(&mut self, id: ExpressionId, result: Register) -> Emitted {
        self.step()?;
        self.nested(|this| match this.ast[id].kind {
            Kind::Index { .. } | Kind::Call { .. } | Kind::Arithmetic { .. } | Kind::Compare { .. } => {
                this.chain(id, result)
            }
            Kind::Logical { stop_at, operands } => this.logical(stop_at, &this.ast.lists[operands], result),
            Kind::Unary { operator, operand, line } => this.unary(operator, operand, line, result),
            Kind::Concat { .. } => {
                this.concat(id)?;
                this.deliver(id, result)
            }
            Kind::Table { fields, first_line, last_line } => {
                if !this.takes_data() || this.load_data(&[Field { key: None, value: id }]) == 0 {
                    this.table(&this.ast.fields[fields], first_line, last_line)?;
                }
                this.deliver(id, result)
            }
            Kind::Varargs if this.vararg_table.is_some() => {
                this.varargs(Count::Fixed(1), this.ast[id].line)?;
                this.deliver(id, result)
            }
            _ => {
                this.leaf(id, result);
                Ok(())
            }
        })
    }

    #[inline(never)]
    fn leaf(&mut self, expression: ExpressionId, result: Register) {
        let line = self.ast[expression].line;
        match (self.ast[expression].kind, self.place(expression)) {
            (Kind::Function { function, line }, _) => self.closure(function, result, line),
            (_, Some(place)) => {
                let instruction = self.load(Deferred { expression, place }, result);
                self.code.emit(instruction, line);
            }
            (_, None) => self.code.emit(Instruction::Varargs { first: result, count: Count::Fixed(1) }, line),
        }
    }

    fn closure(&mut self, function: FunctionId, result: Register, line: u32) {
        let children = &mut self.code.prototype.children;
        let child = children.len() as u32;
        children.push(self.out.prototypes[function as usize].clone());
        self.code.emit(Instruction::Closure { result, child }, line);
    }

    /// Moves a value that could only be made in the first free slot to `result`.
    #[inline(never)]
    fn deliver(&mut self, id: ExpressionId, result: Register) -> Emitted {
        if result != self.code.top() {
            let source = self.code.hold(1)?;
            self.code.consume(Instruction::Move { result, source }, self.ast[id].line, source);
        }
        Ok(())
    }

    /// Evaluates `a.b(c) + d < e` and the like in a loop, from the innermost link out.
    #[inline(never)]
    fn chain(&mut self, last: ExpressionId, result: Register) -> Emitted {
        let (mut link, mut first) = (last, last);
        while let Some(previous) = self.ast[first].kind.previous_link() {
            self.out.links.push(first);
            (link, first) = (first, previous);
        }
        let base = self.code.top();
        let is_indexed = matches!(self.ast[link].kind, Kind::Index { .. });
        let mut left = if is_indexed { self.defer_table(first)? } else { self.defer(first)? };
        while let Some(link) = self.out.links.pop()
            && link != last
        {
            self.link(link, left, base, base)?;
            self.offset = self.ast[link].offset;
            left = Deferred { expression: link, place: Place::Slot(self.code.hold(1)?) };
        }
        self.link(last, left, base, result)
    }

    /// One operation on the value of the previous link. Frees the temporaries from `base` up.
    fn link(&mut self, id: ExpressionId, left: Deferred, base: Register, result: Register) -> Emitted {
        self.step()?;
        match self.ast[id].kind {
            Kind::Index { table, key } => {
                let key = self.defer(key)?;
                if self.is_bare_varargs(table) {
                    return self.get_vararg(key, result, base, self.ast[id].line);
                }
                self.get_entry(left, key, result, base, self.ast[id].line)
            }
            Kind::Arithmetic { operator, right, line, .. } => {
                let right = self.defer(right)?;
                self.arithmetic(operator, [left, right], result, base, line)
            }
            Kind::Compare { line, .. } => {
                let if_false = self.code.target();
                self.compare(id, left, base, false, if_false)?;
                self.load_outcome(true, if_false, result, line)
            }
            _ => {
                self.call(id, left, base, Some(Count::Fixed(1)))?;
                self.deliver(id, result)
            }
        }
    }

    #[inline(never)]
    fn arithmetic(
        &mut self,
        operator: Arithmetic,
        values: [Deferred; 2],
        result: Register,
        base: Register,
        line: u32,
    ) -> Emitted {
        use Arithmetic::{And, Or, ShiftLeft, ShiftRight, Xor};
        let is_bitwise = matches!(operator, And | Or | Xor | ShiftLeft | ShiftRight);
        let operands = self.operand_pair(values[0], values[1], !is_bitwise)?;
        for (operand, value) in operands.into_iter().zip(values) {
            if let Operand::Slot(slot) = operand {
                self.describe(slot, value.expression);
            }
        }
        let [left, right] = operands;
        self.code.consume(Instruction::Arithmetic { operator, result, left, right }, line, base);
        Ok(())
    }

    #[inline(never)]
    fn unary(&mut self, operator: UnaryOperator, id: ExpressionId, line: u32, result: Register) -> Emitted {
        if operator == UnaryOperator::Not
            && matches!(self.ast[id].kind, Kind::Compare { .. } | Kind::Logical { .. })
        {
            let if_false = self.code.target();
            let line = self.ast[id].line;
            self.branch(id, false, if_false)?;
            return self.load_outcome(false, if_false, result, line);
        }
        let base = self.code.top();
        let operand = self.evaluate_to_slot(id)?;
        if operator != UnaryOperator::Not {
            self.describe(operand, id);
        }
        self.code.consume(Instruction::Unary { operator, result, operand }, line, base);
        Ok(())
    }

    /// Joins a whole run of `..` with one instruction, into the first free slot.
    #[inline(never)]
    fn concat(&mut self, id: ExpressionId) -> Emitted {
        let first = self.code.top();
        let (mut rest, mut last_line) = (id, 0);
        while let Kind::Concat { left, right, line } = self.ast[rest].kind {
            self.push(left)?;
            (rest, last_line) = (right, line);
        }
        let last = self.push(rest)?;
        self.describe(last, rest);
        let (mut rest, mut slot) = (id, first);
        while let Kind::Concat { left, right, .. } = self.ast[rest].kind {
            self.describe(slot, left);
            (rest, slot) = (right, slot + 1);
        }
        self.code.consume(Instruction::Concat { first, count: last - first + 1 }, last_line, first);
        Ok(())
    }
}
