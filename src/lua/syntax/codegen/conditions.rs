//! Comparisons, `and`, `or` and `not`: as jumps, and as values where one is needed.

use super::Generator;
use super::builder::{Emitted, Target};
use super::operands::Deferred;
use crate::lua::syntax::ast::{Comparison, ExpressionId, Kind, Literal};
use crate::lua::syntax::fold;
use crate::lua::syntax::prototype::{Constant, Instruction, Register, UnaryOperator};

impl Generator<'_, '_> {
    /// Jumps to `to` if the expression's truth is `when`.
    pub(super) fn branch(&mut self, mut id: ExpressionId, mut when: bool, to: Target) -> Emitted {
        let base = self.code.top();
        let line = self.ast[id].line;
        while let Kind::Unary { operator: UnaryOperator::Not, operand, .. } = self.ast[id].kind {
            (id, when) = (operand, !when);
        }
        match self.ast[id].kind {
            Kind::Literal(literal) if literal.is_true() == when => self.code.decided_jump(to, line),
            Kind::Literal(_) => {}
            Kind::Compare { left, .. } => {
                let left = self.defer(left)?;
                self.compare(id, left, base, when, to)?;
            }
            Kind::Logical { stop_at, operands } => {
                let (last, leading) = split_last(&self.ast.lists[operands]);
                let after = self.code.target();
                for &operand in leading {
                    let target = if stop_at == when { to } else { after };
                    self.nested(|this| this.branch(operand, stop_at, target))?;
                }
                self.nested(|this| this.branch(last, when, to))?;
                self.code.bind(after);
            }
            _ => {
                let value = self.evaluate_to_slot(id)?;
                self.code.consume(Instruction::Test { value, when, to: to.0 }, line, base);
            }
        }
        Ok(())
    }

    /// The rest of `branch` for a comparison. Frees the temporaries from `base` up.
    pub(super) fn compare(
        &mut self,
        id: ExpressionId,
        left: Deferred,
        base: Register,
        when: bool,
        to: Target,
    ) -> Emitted {
        let Kind::Compare { operator, right, line, .. } = self.ast[id].kind else {
            unreachable!("not a comparison")
        };
        let right = self.defer(right)?;
        let literals = self.ast.literal(left.expression).zip(self.ast.literal(right.expression));
        match literals.and_then(|(left, right)| fold::comparison(operator, left, right)) {
            Some(outcome) if outcome == when => self.code.decided_jump(to, line),
            Some(_) => self.code.mark_line(line),
            None => {
                let instruction = self.comparison(operator, left, right, when, to)?;
                self.code.consume(instruction, line, base);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn comparison(
        &mut self,
        operator: Comparison,
        left: Deferred,
        right: Deferred,
        when: bool,
        Target(to): Target,
    ) -> Emitted<Instruction> {
        use Comparison::{Equal, Greater, GreaterEqual, LessEqual, NotEqual};
        if let Equal | NotEqual = operator {
            let when = when == (operator == Equal);
            for (value, other) in [(left, right), (right, left)] {
                if let Some(right) = self.comparable_constant(other.expression) {
                    return Ok(Instruction::EqualConstant { left: self.slot(value)?, right, when, to });
                }
            }
            return Ok(Instruction::Equal { left: self.slot(left)?, right: self.slot(right)?, when, to });
        }
        let [left, right] = self.operand_pair(left, right, true)?;
        let (left, right) = if let Greater | GreaterEqual = operator { (right, left) } else { (left, right) };
        Ok(Instruction::Less {
            or_equal: matches!(operator, LessEqual | GreaterEqual),
            left,
            right,
            when,
            to,
        })
    }

    fn comparable_constant(&mut self, id: ExpressionId) -> Option<Constant> {
        match self.ast.literal(id)? {
            Literal::String(symbol) if !self.is_short(symbol) => None,
            literal => Some(self.constant(literal)),
        }
    }

    /// After a branch to `taken`: loads `fallen` where it fell through, and else the opposite.
    #[inline(never)]
    pub(super) fn load_outcome(
        &mut self,
        fallen: bool,
        taken: Target,
        result: Register,
        line: u32,
    ) -> Emitted {
        let done = self.code.target();
        self.leave_with(Literal::Bool(fallen), result, done, line)?;
        self.code.bind(taken);
        self.code.emit(Instruction::Load { result, value: Constant::Bool(!fallen) }, line);
        self.code.bind(done);
        Ok(())
    }

    #[inline(never)]
    fn leave_with(&mut self, literal: Literal, result: Register, done: Target, line: u32) -> Emitted {
        let value = self.constant(literal);
        self.code.emit(Instruction::Load { result, value }, line);
        self.code.jump_with(result, done, line)
    }

    /// The value of a run of `and` or of `or`.
    #[inline(never)]
    pub(super) fn logical(&mut self, stop_at: bool, operands: &[ExpressionId], result: Register) -> Emitted {
        let (last, leading) = split_last(operands);
        let done = self.code.target();
        for &operand in leading {
            self.leave_if(operand, stop_at, result, done)?;
        }
        self.evaluate(last, result)?;
        self.code.bind(done);
        Ok(())
    }

    /// If the expression's truth is `when`, jumps to `done` with its value in `result`.
    /// Otherwise a local `result` keeps its value.
    fn leave_if(&mut self, id: ExpressionId, when: bool, result: Register, done: Target) -> Emitted {
        let line = self.ast[id].line;
        let after = self.code.target();
        match self.ast[id].kind {
            Kind::Literal(literal) if literal.is_true() == when => {
                self.leave_with(literal, result, done, line)?
            }
            Kind::Literal(_) => {}
            Kind::Logical { stop_at, operands } => {
                let (last, leading) = split_last(&self.ast.lists[operands]);
                for &operand in leading {
                    if stop_at == when {
                        self.nested(|this| this.leave_if(operand, when, result, done))?;
                    } else {
                        self.branch(operand, stop_at, after)?;
                    }
                }
                self.nested(|this| this.leave_if(last, when, result, done))?;
            }
            Kind::Compare { .. } | Kind::Unary { operator: UnaryOperator::Not, .. } => {
                self.branch(id, !when, after)?;
                self.leave_with(Literal::Bool(when), result, done, line)?;
            }
            _ => {
                let base = self.code.top();
                let value = if result == base { self.push(id)? } else { self.evaluate_to_slot(id)? };
                if value == result {
                    self.code.consume(Instruction::Test { value, when, to: done.0 }, line, base);
                } else {
                    self.code.emit(Instruction::Test { value, when: !when, to: after.0 }, line);
                    self.code.consume(Instruction::Move { result, source: value }, line, base);
                    self.code.jump(done, line);
                }
            }
        }
        self.code.bind(after);
        Ok(())
    }
}

fn split_last(operands: &[ExpressionId]) -> (ExpressionId, &[ExpressionId]) {
    let (&last, leading) = operands.split_last().expect("a logical operator has operands");
    (last, leading)
}
