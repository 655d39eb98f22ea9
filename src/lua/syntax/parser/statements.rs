//! Blocks and statements. Each statement's parser appends to the innermost unfinished block.

use super::globals::continues_declaration;
use super::{Parsed, Parser};
use crate::lua::dialect::Change;
use crate::lua::syntax::SyntaxError;
use crate::lua::syntax::ast::{
    Arm, Attribute, Block, ExpressionId, Kind, List, Literal, Loop, NUMERIC_FOR_STATE, Statement,
};
use crate::lua::syntax::symbols::Symbol;
use crate::lua::syntax::token::{Keyword, Token};

/// A `return` holds fewer values than this.
const MAX_RETURNS: usize = 255;

impl Parser<'_, '_> {
    pub(super) fn at_block_end(&self) -> bool {
        use Keyword::{Else, Elseif, End, Until};
        matches!(self.current.token, Token::Eof | Token::Keyword(Else | Elseif | End | Until))
    }

    /// The statements of a block whose scope the caller looks after.
    pub(super) fn statements(&mut self) -> Parsed<Block> {
        let mark = self.ast.statements.start();
        let mut has_returned = false;
        while !has_returned && !self.at_block_end() {
            has_returned = self.at(Keyword::Return);
            self.nested_statement()?;
        }
        Ok(Block { statements: self.ast.statements.finish(mark), last_line: self.last_line })
    }

    /// A statement, as one level of nesting.
    #[inline(always)]
    pub(super) fn nested_statement(&mut self) -> Parsed<()> {
        self.descend()?;
        self.statement()?;
        self.descent.ascend();
        Ok(())
    }

    fn block(&mut self, is_loop: bool) -> Parsed<Block> {
        self.scopes.enter_block(is_loop);
        let block = self.statements()?;
        self.scopes.leave_block();
        Ok(block)
    }

    pub(super) fn push(&mut self, statement: Statement) -> Parsed<()> {
        // It is copied once its block ends.
        self.meter.add(2 * size_of::<Statement>());
        self.ast.statements.push(statement);
        Ok(())
    }

    fn statement(&mut self) -> Parsed<()> {
        let rest: fn(&mut Self, u32) -> Parsed<()> = match self.current.token {
            Token::Char(b';') => return self.advance(),
            Token::DoubleColon => return self.labels(),
            Token::Name(Symbol::GLOBAL) => return self.global_or_expression(),
            Token::Keyword(Keyword::Break)
                if self.dialect.has(Change::NewWording) && !self.scopes.in_loop() =>
            {
                return Err(self.error("break outside loop"));
            }
            Token::Keyword(Keyword::Break) => Self::break_statement,
            Token::Keyword(Keyword::Do) => Self::do_statement,
            Token::Keyword(Keyword::For) => Self::for_statement,
            Token::Keyword(Keyword::Function) => Self::function_statement,
            Token::Keyword(Keyword::Goto) => Self::goto_statement,
            Token::Keyword(Keyword::If) => Self::if_statement,
            Token::Keyword(Keyword::Local) => Self::local_statement,
            Token::Keyword(Keyword::Repeat) => Self::repeat_statement,
            Token::Keyword(Keyword::Return) => Self::return_statement,
            Token::Keyword(Keyword::While) => Self::while_statement,
            _ => return self.call_or_assignment(),
        };
        let line = self.line();
        self.advance()?;
        rest(self, line)
    }

    fn do_statement(&mut self, line: u32) -> Parsed<()> {
        let block = self.block(false)?;
        self.expect_closing(Keyword::End, Keyword::Do, line)?;
        self.push(Statement::Do(block))
    }

    fn if_statement(&mut self, line: u32) -> Parsed<()> {
        let mark = self.ast.arms.start();
        loop {
            let condition = self.expression()?;
            self.expect(Keyword::Then)?;
            if !self.dialect.has(Change::PlainConditions) {
                self.settle(condition);
            }
            let body = self.block(false)?;
            self.ast.arms.push(Arm { condition, body });
            if !self.accept(Keyword::Elseif)? {
                break;
            }
        }
        let arms = self.ast.arms.finish(mark);
        let otherwise = if self.accept(Keyword::Else)? { Some(self.block(false)?) } else { None };
        self.expect_closing(Keyword::End, Keyword::If, line)?;
        self.push(Statement::If { arms, otherwise })
    }

    fn while_statement(&mut self, line: u32) -> Parsed<()> {
        let condition = self.expression()?;
        self.expect(Keyword::Do)?;
        let body = self.block(true)?;
        self.expect_closing(Keyword::End, Keyword::While, line)?;
        self.push(Statement::While { condition, body, end_line: self.last_line })
    }

    fn repeat_statement(&mut self, line: u32) -> Parsed<()> {
        self.scopes.enter_block(true);
        let body = self.statements()?;
        self.expect_closing(Keyword::Until, Keyword::Repeat, line)?;
        let condition = self.expression()?;
        self.scopes.leave_block();
        self.push(Statement::Repeat { body, condition })
    }

    fn for_statement(&mut self, line: u32) -> Parsed<()> {
        self.scopes.enter_block(false);
        let is_numeric = self.loop_variables()?;
        let variables = self.scopes.upcoming();
        let step_line = if is_numeric { line } else { self.line() };
        let values = if is_numeric { self.loop_range()? } else { self.expression_list()? };
        self.expect(Keyword::Do)?;
        let do_line = self.last_line;
        self.scopes.activate(variables.count);
        let body = self.block(true)?;
        self.expect_closing(Keyword::End, Keyword::For, line)?;
        self.scopes.leave_block();
        let header = Loop { variables, values, body, do_line, step_line, end_line: self.last_line };
        self.push(if is_numeric { Statement::NumericFor(header) } else { Statement::GenericFor(header) })
    }

    /// Reads up to the `=` or `in`, and returns whether the loop is numeric.
    #[inline(never)]
    fn loop_variables(&mut self) -> Parsed<bool> {
        let first = self.name()?;
        let is_numeric = self.at(b'=');
        if !is_numeric && !self.at(b',') && !self.at(Keyword::In) {
            return Err(self.error("'=' or 'in' expected"));
        }
        // The state's slot for the control value is the one that Lua 5.5 does without.
        let control = if is_numeric { 0 } else { NUMERIC_FOR_STATE - 1 };
        for slot in 0..NUMERIC_FOR_STATE {
            let is_unlisted = slot == control && self.dialect.has(Change::ShortLoopState);
            self.declare(if is_unlisted { Symbol::UNLISTED } else { Symbol::FOR_STATE })?;
        }
        if !is_numeric {
            let closing = self.declare(Symbol::FOR_STATE)?;
            self.scopes.variable(closing).attribute = Attribute::Close;
        }
        let first = self.declare(first)?;
        if self.dialect.has(Change::ReadOnlyLoopVariables) {
            self.scopes.variable(first).attribute = Attribute::Const;
        }
        if is_numeric {
            self.advance()?;
            return Ok(true);
        }
        while self.accept(b',')? {
            let name = self.name()?;
            self.declare(name)?;
        }
        self.expect(Keyword::In)?;
        Ok(false)
    }

    #[inline(never)]
    fn loop_range(&mut self) -> Parsed<List<ExpressionId>> {
        let start = self.expression()?;
        self.expect(b',')?;
        let limit = self.expression()?;
        let step =
            if self.accept(b',')? { self.expression()? } else { self.add(Kind::Literal(Literal::Int(1))) };
        Ok(self.ast.lists.add([start, limit, step]))
    }

    fn break_statement(&mut self, line: u32) -> Parsed<()> {
        self.scopes.add_break(line);
        self.push(Statement::Break { line })
    }

    fn goto_statement(&mut self, _: u32) -> Parsed<()> {
        let line = self.line();
        let name = self.name()?;
        let goto = self.scopes.add_goto(name, line);
        self.push(Statement::Goto { goto, line })
    }

    /// A run of labels and empty statements.
    #[inline(never)]
    fn labels(&mut self) -> Parsed<()> {
        let mut names = Vec::new();
        loop {
            let line = self.line();
            if self.accept(Token::DoubleColon)? {
                names.push((self.name()?, line));
                self.expect(Token::DoubleColon)?;
            } else if !self.accept(b';')? {
                break;
            }
        }
        // The condition after `until` still sees the block's variables.
        let ends_block = self.at_block_end() && !self.at(Keyword::Until);
        let label =
            self.scopes.add_labels(&names, ends_block).map_err(|violation| self.violated(&violation))?;
        self.push(Statement::Label { label, line: self.last_line })
    }

    fn return_statement(&mut self, _: u32) -> Parsed<()> {
        let is_bare = self.at_block_end() || self.at(b';');
        let values = if is_bare { self.ast.lists.add([]) } else { self.expression_list()? };
        if self.dialect.has(Change::NewWording) && self.ast.lists[values].len() == MAX_RETURNS {
            return Err(self.violated(&self.scopes.excess("returns", MAX_RETURNS)));
        }
        let line = self.last_line;
        self.accept(b';')?;
        self.push(Statement::Return { values, line })
    }

    fn local_statement(&mut self, _: u32) -> Parsed<()> {
        if self.accept(Keyword::Function)? {
            return self.local_function();
        }
        self.local_names()?;
        let mut variables = self.scopes.upcoming();
        let count = variables.count;
        let mut values = if self.accept(b'=')? { self.expression_list()? } else { self.ast.lists.add([]) };
        for (index, variable) in variables.iter().enumerate().take(self.ast.lists[values].len()) {
            let name = self.scopes.variable(variable).name;
            self.name_function(self.ast.lists[values][index], name);
        }
        // As in Lua, only the last variable of a balanced declaration can be folded.
        let last = self.scopes.variable(variables.iter().end - 1);
        if last.attribute == Attribute::Const
            && self.ast.lists[values].len() == usize::from(count)
            && let Some(literal) = self.ast.literal(self.ast.lists[values][usize::from(count) - 1])
        {
            last.attribute = Attribute::Folded(literal);
            variables.count -= 1;
            values = values.without_last();
        }
        self.scopes.activate(count);
        self.push(Statement::Local { variables, values, line: self.last_line })
    }

    #[inline(never)]
    fn local_names(&mut self) -> Parsed<()> {
        if self.at(b'<') && !self.dialect.has(Change::LeadingAttributes) {
            return Err(self.too_new(self.error("<name> expected"), Change::LeadingAttributes));
        }
        let default = self.attribute()?.unwrap_or(Attribute::Plain);
        let mut has_close = false;
        loop {
            let name = self.name()?;
            let variable = self.declare(name)?;
            let attribute = self.attribute()?.unwrap_or(default);
            if attribute == Attribute::Close && std::mem::replace(&mut has_close, true) {
                return Err(self.semantic_error("multiple to-be-closed variables in local list"));
            }
            self.scopes.variable(variable).attribute = attribute;
            if !self.accept(b',')? {
                return Ok(());
            }
        }
    }

    pub(super) fn attribute(&mut self) -> Parsed<Option<Attribute>> {
        if !self.accept(b'<')? {
            return Ok(None);
        }
        let name = self.name()?;
        self.expect(b'>')?;
        match self.lexer.symbols.name(name).as_str() {
            "const" => Ok(Some(Attribute::Const)),
            "close" => Ok(Some(Attribute::Close)),
            other => Err(self.semantic_error(&format!("unknown attribute '{other}'"))),
        }
    }

    #[inline(never)]
    pub(super) fn call_or_assignment(&mut self) -> Parsed<()> {
        let mut first = self.current.token;
        let mut target = self.suffixed()?;
        if !self.at(b'=') && !self.at(b',') {
            let is_call = self.ast.is_multiple(target) && matches!(self.ast[target].kind, Kind::Call { .. });
            return if is_call {
                self.push(Statement::Call(target))
            } else {
                Err(self.no_statement(target, first))
            };
        }
        let mark = self.ast.lists.start();
        let depth = self.descent.depth;
        loop {
            self.check_target(target, first)?;
            self.ast.lists.push(target);
            if !self.accept(b',')? {
                break;
            }
            first = self.current.token;
            target = self.suffixed()?;
            // Lua counts a level for each target, which also bounds the search for conflicts.
            self.descend()?;
        }
        let targets = self.ast.lists.finish(mark);
        self.expect(b'=')?;
        let values = self.expression_list()?;
        self.descent.depth = depth;
        self.name_functions(targets, values);
        self.push(Statement::Assign { targets, values, line: self.last_line })
    }

    #[cold]
    fn no_statement(&self, expression: ExpressionId, first: Token) -> Box<SyntaxError> {
        let error = self.error("syntax error");
        let is_word_global =
            first == Token::Name(Symbol::GLOBAL) && self.is_global_named(expression, Symbol::GLOBAL);
        match is_word_global && continues_declaration(self.current.token) {
            true => self.too_new(error, Change::GlobalDeclarations),
            false => error,
        }
    }

    /// For an expression that starts with this name: whether that is a global, and all of it.
    fn is_global_named(&self, expression: ExpressionId, name: Symbol) -> bool {
        let Kind::Index { table, key } = self.ast[expression].kind else { return false };
        let is_variable = !matches!(self.ast[table].kind, Kind::Index { .. } | Kind::Call { .. });
        is_variable && self.scopes.is_global(name) && self.ast.literal(key) == Some(Literal::String(name))
    }

    pub(super) fn check_target(&mut self, target: ExpressionId, first: Token) -> Parsed<()> {
        match (self.ast[target].kind, first) {
            (_, Token::Name(name)) if self.is_global_named(target, name) => self.check_writable(name),
            (Kind::Index { table, .. }, _) if !self.ast[target].parenthesized => {
                self.scopes.require_table(self.ast[table].kind);
                Ok(())
            }
            (Kind::Local(_) | Kind::Upvalue { .. } | Kind::Literal(_), Token::Name(name)) => {
                self.check_writable(name)
            }
            _ => Err(self.error("syntax error")),
        }
    }

    #[inline(never)]
    fn check_writable(&self, name: Symbol) -> Parsed<()> {
        if !self.scopes.is_read_only(name) {
            return Ok(());
        }
        let name = self.lexer.symbols.name(name);
        Err(self.semantic_error(&format!("attempt to assign to const variable '{name}'")))
    }
}
