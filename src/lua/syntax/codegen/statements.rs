//! Blocks, declarations, `if` and the jumps that leave scopes.

use super::assignments::Destination;
use super::builder::{Emitted, NEXT_LINE};
use super::operands::Place;
use super::{Exit, Generator};
use crate::lua::dialect::Change;
use crate::lua::syntax::ast::{
    Arm, Attribute, Block, Declaration, Declarations, ExpressionId, GotoId, LabelId, Statement,
};
use crate::lua::syntax::prototype::{Count, Instruction, NameKind};

impl Generator<'_, '_> {
    pub(super) fn statements(&mut self, block: Block) -> Emitted {
        let statements = &self.ast.statements[block.statements];
        self.nested(|this| statements.iter().try_for_each(|statement| this.statement(statement)))
    }

    pub(super) fn block(&mut self, block: Block) -> Emitted {
        let level = self.code.level();
        self.statements(block)?;
        self.end_scope(level, block.last_line);
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Emitted {
        self.step()?;
        let lists = &self.ast.lists;
        match *statement {
            Statement::Call(call) => self.push_multiple(call, Count::Fixed(0))?,
            Statement::Assign { targets, values, line } => {
                self.assignment(&lists[targets], &lists[values], line)?
            }
            Statement::Define { targets, values, line } => {
                self.definition(&lists[targets], &lists[values], line)?
            }
            Statement::Local { variables, values, line } => {
                self.push_exactly(&lists[values], variables.count, line)?;
                self.mark_closing(variables, line);
                self.start_locals(variables);
            }
            Statement::LocalFunction { variable, function, is_recursive } => {
                self.local_function(variable, function, is_recursive)?;
            }
            Statement::Do(block) => self.block(block)?,
            Statement::If { arms, otherwise } => self.if_statement(&self.ast.arms[arms], otherwise)?,
            Statement::While { condition, body, end_line } => self.while_loop(condition, body, end_line)?,
            Statement::Repeat { body, condition } => self.repeat_loop(body, condition)?,
            Statement::NumericFor(ref header) => self.numeric_for(header)?,
            Statement::GenericFor(ref header) => self.generic_for(header)?,
            Statement::Goto { goto, line } => {
                let exit = self.goto_exit(goto);
                self.leave(exit, line);
            }
            Statement::Label { label, line } => {
                let exit = self.label(label);
                self.end_scope(exit.level, line);
                self.code.give_line(exit.target, line);
                self.code.bind_for_loop(exit.target);
            }
            Statement::Break { line } => self.leave(self.break_exit(), line),
            Statement::Return { values, line } => self.return_values(&lists[values], line)?,
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn mark_closing(&mut self, variables: Declarations, line: u32) {
        for declaration in variables.iter() {
            let variable = self.ast.variable(declaration);
            if variable.attribute == Attribute::Close {
                self.name_slot(variable.slot, NameKind::Local, variable.name);
                self.code.emit(Instruction::MarkClose { slot: variable.slot }, line);
            }
        }
    }

    /// Turns the held temporaries into these variables. A captured one is in its cell by the
    /// time its scope starts.
    #[inline(never)]
    pub(super) fn start_locals(&mut self, variables: Declarations) {
        let variables = variables.iter().map(|declaration| self.ast.variable(declaration));
        for variable in variables.clone().filter(|variable| variable.captured.is_some()) {
            self.code.emit(Instruction::NewCell { slot: variable.slot }, NEXT_LINE);
        }
        for variable in variables {
            let name = self.symbols.name(variable.name).into();
            self.code.start_local(name, variable.attribute == Attribute::Close, variable.captured);
        }
    }

    #[inline(never)]
    fn local_function(
        &mut self,
        variable: Declaration,
        function: ExpressionId,
        is_recursive: bool,
    ) -> Emitted {
        let slot = self.code.top();
        let line = self.ast[function].line;
        let variables = Declarations { first: variable, count: 1 };
        if is_recursive {
            self.push_exactly(&[], 1, line)?;
            self.start_locals(variables);
            return self.assign(Destination::Variable(Place::Cell(slot), variable), function, slot + 1, line);
        }
        self.push(function)?;
        self.start_locals(variables);
        Ok(())
    }

    #[inline(never)]
    fn if_statement(&mut self, arms: &[Arm], otherwise: Option<Block>) -> Emitted {
        let end = self.code.target();
        for (index, arm) in arms.iter().enumerate() {
            self.step()?;
            if let Some(exit) = self.plain_exit(arm) {
                self.branch(arm.condition, true, exit.target)?;
                continue;
            }
            let next = self.code.target();
            self.branch(arm.condition, false, next)?;
            self.block(arm.body)?;
            if self.code.is_reachable() && (index + 1 < arms.len() || otherwise.is_some()) {
                self.code.jump(end, arm.body.last_line);
            }
            self.code.bind(next);
        }
        if let Some(block) = otherwise {
            self.block(block)?;
        }
        self.code.bind(end);
        Ok(())
    }

    /// Where an arm goes, if it does nothing but jump forward, so that its condition can.
    #[inline(never)]
    fn plain_exit(&mut self, arm: &Arm) -> Option<Exit> {
        let exit = match self.ast.statements[arm.body.statements] {
            [Statement::Break { line }]
                if line == self.ast[arm.condition].line || !self.out.dialect.has(Change::PlainConditions) =>
            {
                self.break_exit()
            }
            // Line hooks see a `goto` that has a line of its own.
            [Statement::Goto { goto, line }] if line == self.ast[arm.condition].line => self.goto_exit(goto),
            _ => return None,
        };
        let must_close = self.code.closing_slot(exit.level, self.code.level()).is_some();
        (!must_close && !self.code.is_bound(exit.target)).then_some(exit)
    }

    fn label(&mut self, label: LabelId) -> Exit {
        let target = *self.out.labels[label as usize].get_or_insert_with(|| self.code.target());
        Exit { target, level: self.ast.resolution.label_levels[label as usize] }
    }

    fn goto_exit(&mut self, goto: GotoId) -> Exit {
        self.label(self.ast.resolution.destinations[goto as usize])
    }

    fn break_exit(&self) -> Exit {
        *self.breaks.last().expect("the parser refuses a `break` outside loops")
    }

    /// Jumps out of scopes that go on in the text.
    pub(super) fn leave(&mut self, exit: Exit, line: u32) {
        let must_close = self.code.closing_slot(exit.level, self.code.level()).is_some();
        // Lua closes where a forward jump arrives, which a `__close` sees as its caller's line.
        let closes_on_arrival =
            must_close && !self.code.is_bound(exit.target) && !self.out.dialect.has(Change::ClosingJumps);
        if closes_on_arrival {
            self.code.mark_line(line);
        }
        let first = self.code.here();
        self.close_down_to(exit.level, false, line);
        self.code.jump(exit.target, line);
        if closes_on_arrival {
            self.code.await_line(exit.target, first);
        }
    }

    /// Closes the variables from slot `level` up, innermost first, and keeps them in scope.
    #[inline(never)]
    pub(super) fn close_down_to(&mut self, level: u8, above_open: bool, line: u32) {
        let mut below = self.code.level();
        while let Some(slot) = self.code.closing_slot(level, below) {
            self.code.emit(Instruction::Close { slot, above_open }, line);
            below = slot;
        }
    }

    /// Closes and ends the locals from slot `level` up.
    #[inline(never)]
    pub(super) fn end_scope(&mut self, level: u8, line: u32) {
        while self.code.is_reachable()
            && let Some(slot) = self.code.closing_slot(level, self.code.level())
        {
            self.code.end_locals(slot + 1);
            self.code.emit(Instruction::Close { slot, above_open: false }, line);
            self.code.end_locals(slot);
        }
        self.code.end_locals(level);
    }
}
