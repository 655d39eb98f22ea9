//! Function bodies, the statements that declare functions, and the names that functions get.

use super::{Parsed, Parser};
use crate::lua::syntax::ast::{
    Block, Declarations, ExpressionId, Function, FunctionId, Kind, Literal, Statement,
};
use crate::lua::syntax::symbols::Symbol;
use crate::lua::syntax::token::{Keyword, Token};

impl Parser<'_> {
    pub(super) fn main_function(&mut self) -> Parsed<()> {
        let body = self.statements()?;
        if !self.at(Token::Eof) {
            return Err(self.missing(Token::Eof));
        }
        self.finish_function(Declarations { first: 0, count: 0 }, body, 0, 0)?;
        Ok(())
    }

    /// From the parameter list to the `end`.
    #[inline(never)]
    pub(super) fn function(&mut self, is_method: bool, line: u32) -> Parsed<ExpressionId> {
        self.scopes.enter_function(line);
        let parameters = self.parameters(is_method)?;
        let statements = self.statements()?.statements;
        let last_line = self.line();
        self.expect_closing(Keyword::End, Keyword::Function, line)?;
        let function = self.finish_function(parameters, Block { statements, last_line }, line, last_line)?;
        Ok(self.add(Kind::Function { function, line: last_line }))
    }

    #[inline(never)]
    fn parameters(&mut self, is_method: bool) -> Parsed<Declarations> {
        self.expect(b'(')?;
        if is_method {
            self.declare(Symbol::SELF)?;
        }
        let mut more = !self.at(b')');
        while more {
            if self.accept(Token::Dots)? {
                self.scopes.allow_varargs();
                break;
            }
            let Token::Name(name) = self.current.token else {
                return Err(self.error("<name> or '...' expected"));
            };
            self.advance()?;
            self.declare(name)?;
            more = self.accept(b',')?;
        }
        self.expect(b')')?;
        let parameters = self.scopes.upcoming();
        self.scopes.activate(parameters.count);
        Ok(parameters)
    }

    #[inline(never)]
    fn finish_function(
        &mut self,
        parameters: Declarations,
        body: Block,
        first_line: u32,
        last_line: u32,
    ) -> Parsed<FunctionId> {
        let is_vararg = self.scopes.is_vararg();
        let upvalues = self.scopes.leave_function().map_err(|violation| self.violated(&violation))?;
        let function = Function { name: None, first_line, last_line, parameters, is_vararg, upvalues, body };
        self.ast.functions.push(function);
        Ok(self.ast.functions.len() as FunctionId - 1)
    }

    #[inline(never)]
    pub(super) fn function_statement(&mut self, line: u32) -> Parsed<()> {
        let first = self.name()?;
        let variable = self.variable(first)?;
        let mut target = variable;
        let mut full_name = self.lexer.symbols[first].to_vec();
        let mut is_method = false;
        while !is_method && let Token::Char(separator @ (b'.' | b':')) = self.current.token {
            is_method = separator == b':';
            self.advance()?;
            let name = self.name()?;
            target = self.add_field(target, name);
            full_name.push(separator);
            full_name.extend_from_slice(&self.lexer.symbols[name]);
        }
        let function = self.function(is_method, line)?;
        if target == variable {
            self.check_writable(first)?;
        }
        let full_name = self.lexer.symbols.intern(&full_name);
        self.name_function(function, full_name);
        let (targets, values) = (self.ast.lists.add([target]), self.ast.lists.add([function]));
        self.push(Statement::Assign { targets, values, line })
    }

    #[inline(never)]
    pub(super) fn local_function(&mut self) -> Parsed<()> {
        let name = self.name()?;
        let variable = self.declare(name)?;
        self.scopes.activate(1);
        let function = self.function(false, self.line())?;
        self.name_function(function, name);
        let is_recursive = self.scopes.variable(variable).captured.is_some();
        self.push(Statement::LocalFunction { variable, function, is_recursive })
    }

    /// Does nothing unless `value` is a function expression.
    pub(super) fn name_function(&mut self, value: ExpressionId, name: Symbol) {
        if let Kind::Function { function, .. } = self.ast[value].kind {
            self.ast.functions[function as usize].name = Some(name);
        }
    }

    pub(super) fn name_function_by_key(&mut self, value: ExpressionId, key: ExpressionId) {
        if let Some(Literal::String(name)) = self.ast.literal(key) {
            self.name_function(value, name);
        }
    }

    pub(super) fn name_function_by_target(&mut self, value: ExpressionId, target: ExpressionId) {
        match self.ast[target].kind {
            Kind::Local(variable) | Kind::Upvalue { variable, .. } => {
                let name = self.scopes.variable(variable).name;
                self.name_function(value, name);
            }
            Kind::Index { key, .. } => self.name_function_by_key(value, key),
            _ => {}
        }
    }
}
