//! The four loops. Each has one backward jump, at its end.

use super::builder::{Emitted, Target};
use super::{Exit, Generator};
use crate::lua::dialect::Change;
use crate::lua::syntax::ast::{
    Block, Declarations, ExpressionId, GENERIC_FOR_STATE, Literal, Loop, NUMERIC_FOR_STATE,
};
use crate::lua::syntax::prototype::Instruction;

/// An iterator is called above the state, with two arguments.
const ITERATOR_CALL_SLOTS: u8 = 3;

impl Generator<'_, '_> {
    /// Returns the target of `break`.
    fn enter_loop(&mut self) -> Target {
        let target = self.code.target();
        self.breaks.push(Exit { target, level: self.code.level() });
        target
    }

    fn leave_loop(&mut self, exit: Target, line: u32) {
        self.breaks.pop();
        self.code.give_line(exit, line);
        self.code.bind(exit);
    }

    #[inline(never)]
    pub(super) fn while_loop(&mut self, condition: ExpressionId, body: Block, end_line: u32) -> Emitted {
        let head = self.code.loop_head();
        let exit = self.enter_loop();
        self.branch(condition, false, exit)?;
        self.block(body)?;
        self.code.jump(head, body.last_line);
        self.leave_loop(exit, end_line);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn repeat_loop(&mut self, body: Block, condition: ExpressionId) -> Emitted {
        let level = self.code.level();
        let line = self.ast[condition].line;
        let head = self.code.loop_head();
        let exit = self.enter_loop();
        self.statements(body)?;
        // `until true` makes a block that `break` can leave, and has no test for a line hook to see.
        if !self.ast.literal(condition).is_some_and(Literal::is_true) {
            let finished = self.code.target();
            self.branch(condition, true, finished)?;
            if self.code.closing_slot(level, self.code.level()).is_none() {
                self.code.end_locals(level);
            }
            self.leave(Exit { target: head, level }, line);
            self.code.bind(finished);
        }
        self.end_scope(level, line);
        self.leave_loop(exit, line);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn numeric_for(&mut self, header: &Loop) -> Emitted {
        let state = self.code.top();
        let (hidden, named) = header.variables.split_at(NUMERIC_FOR_STATE);
        for &value in &self.ast.lists[header.values] {
            self.push(value)?;
        }
        self.start_locals(hidden);
        let exit = self.enter_loop();
        self.code.emit(Instruction::ForPrepare { state, exit: exit.0 }, header.do_line);
        let Target(body) = self.for_body(named, header)?;
        self.code.emit(Instruction::ForLoop { state, body }, header.step_line);
        self.leave_loop(exit, header.end_line);
        self.code.end_locals(state);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn generic_for(&mut self, header: &Loop) -> Emitted {
        let state = self.code.top();
        let (hidden, named) = header.variables.split_at(GENERIC_FOR_STATE);
        let values = &self.ast.lists[header.values];
        self.push_exactly(values, hidden.count, self.ast[values[values.len() - 1]].line)?;
        self.code.ensure(ITERATOR_CALL_SLOTS)?;
        self.mark_closing(hidden, header.do_line);
        // From outside the state's scope, a `break` closes the loop's last value itself.
        let outer_exit = self.out.dialect.has(Change::ClosingJumps).then(|| self.enter_loop());
        self.start_locals(hidden);
        let step = self.code.target();
        let inner_exit = outer_exit.is_none().then(|| self.enter_loop());
        self.code.jump(step, header.do_line);
        let Target(body) = self.for_body(named, header)?;
        self.code.bind(step);
        self.code.emit(Instruction::IteratorCall { state, results: named.count }, header.step_line);
        self.code.hold(named.count)?;
        self.code.consume(Instruction::IteratorLoop { state, body }, header.step_line, self.code.level());
        inner_exit.inspect(|&exit| self.leave_loop(exit, header.end_line));
        self.end_scope(state, header.end_line);
        outer_exit.inspect(|&exit| self.leave_loop(exit, header.end_line));
        Ok(())
    }

    /// Returns where the body starts.
    fn for_body(&mut self, variables: Declarations, header: &Loop) -> Emitted<Target> {
        let level = self.code.level();
        let head = self.code.loop_head();
        self.code.reserve(variables.count)?;
        self.start_locals(variables);
        self.block(header.body)?;
        self.code.end_locals(level);
        self.code.burn_since(head, header.step_line);
        Ok(head)
    }
}
