//! Function bodies, the statements that declare functions, and the names that functions get.

use super::{Parsed, Parser};
use crate::lua::dialect::Change;
use crate::lua::syntax::SyntaxError;
use crate::lua::syntax::ast::{
    Attribute, Block, Declaration, Declarations, ExpressionId, Extent, Function, FunctionId, Kind, List,
    Literal, Statement,
};
use crate::lua::syntax::codegen::Part;
use crate::lua::syntax::excerpt::{Excerpt, Folded, Form, Origin};
use crate::lua::syntax::meter::Exhausted;
use crate::lua::syntax::scopes::FreeVariables;
use crate::lua::syntax::symbols::Symbol;
use crate::lua::syntax::token::{Keyword, Token};

/// The part of an `Origin` that is small enough for the recursive frames.
#[derive(Clone, Copy)]
struct Text {
    form: Form,
    start: u32,
    end: u32,
    line: u32,
    /// Where its tree begins.
    extent: Extent,
}

impl Parser<'_, '_> {
    pub(super) fn outermost_function(&mut self, excerpt: &Excerpt) -> Parsed<()> {
        if excerpt.form == Form::Main {
            self.scopes.allow_varargs();
            let Some(body) = self.main_statements()? else { return Ok(()) };
            self.expect(Token::Eof)?;
            let end = excerpt.text.len() as u32;
            let text =
                Text { form: Form::Main, start: 0, end, line: excerpt.line, extent: Extent::default() };
            self.finish_function(Declarations { first: 0, count: 0 }, body, [0, 0], text)?;
            return Ok(());
        }
        self.function_text(excerpt.form, excerpt.first_line)?;
        self.expect(Token::Eof)
    }

    pub(super) fn function(&mut self, is_method: bool, line: u32) -> Parsed<ExpressionId> {
        self.scopes.enter_function(line);
        self.function_text(if is_method { Form::Method } else { Form::Function }, line)
    }

    /// From the parameter list to the `end`.
    #[inline(never)]
    fn function_text(&mut self, form: Form, line: u32) -> Parsed<ExpressionId> {
        let mut text =
            Text { form, start: self.current.start, end: 0, line: self.line(), extent: self.ast.extent() };
        let parameters = self.parameters(form == Form::Method)?;
        let statements = self.statements()?.statements;
        let last_line = self.line();
        text.end = self.current.end;
        self.expect_closing(Keyword::End, Keyword::Function, line)?;
        let function =
            self.finish_function(parameters, Block { statements, last_line }, [line, last_line], text)?;
        Ok(self.add(Kind::Function { function, line: last_line }))
    }

    #[inline(never)]
    fn parameters(&mut self, is_method: bool) -> Parsed<Declarations> {
        self.expect(b'(')?;
        if is_method {
            self.declare(Symbol::SELF)?;
        }
        let mut more = !self.at(b')');
        let mut has_table = false;
        while more {
            if self.accept(Token::Dots)? {
                self.scopes.allow_varargs();
                has_table = self.vararg_table()?;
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
        Ok(Declarations { count: parameters.count - u8::from(has_table), ..parameters })
    }

    /// Declares the variable that stands for the further arguments, if the dialect has one.
    fn vararg_table(&mut self) -> Parsed<bool> {
        let is_named = matches!(self.current.token, Token::Name(_));
        if !self.dialect.has(Change::VarargTables) {
            return if is_named {
                Err(self.too_new(self.missing(b')'.into()), Change::VarargTables))
            } else {
                Ok(false)
            };
        }
        let name = if is_named { self.name()? } else { Symbol::VARARG_TABLE };
        let variable = self.declare(name)?;
        self.scopes.variable(variable).attribute = Attribute::Varargs { is_table: false };
        Ok(true)
    }

    #[inline(never)]
    fn finish_function(
        &mut self,
        parameters: Declarations,
        body: Block,
        [first_line, last_line]: [u32; 2],
        text: Text,
    ) -> Parsed<FunctionId> {
        let is_vararg = self.scopes.is_vararg();
        let FreeVariables { upvalues, constants } =
            self.scopes.leave_function().map_err(|violation| self.violated(&violation))?;
        for &constant in &constants {
            let name = self.scopes.variable(constant).name;
            // The prototype gets a copy.
            let bytes = 2 * (size_of::<(Box<str>, Folded)>() + self.lexer.symbols[name].len());
            self.meter.step(bytes).map_err(|Exhausted| SyntaxError::exhausted())?;
        }
        let constants = constants.into_iter().filter_map(|variable| self.folded(variable)).collect();
        let origin = Origin { form: text.form, span: text.start..text.end, line: text.line, constants };
        let has_table = is_vararg && text.form != Form::Main && self.dialect.has(Change::VarargTables);
        let vararg_table = has_table.then_some(parameters.iter().end);
        let function =
            Function { first_line, last_line, parameters, is_vararg, vararg_table, upvalues, body, origin };
        self.hand_over(Part::Function(&function), text.extent)?;
        Ok(self.output.latest_function())
    }

    fn folded(&mut self, variable: Declaration) -> Option<(Box<str>, Folded)> {
        let variable = self.scopes.variable(variable);
        let symbols = &self.lexer.symbols;
        let Attribute::Folded(literal) = variable.attribute else { return None };
        let value = match literal {
            Literal::Nil => Folded::Nil,
            Literal::Bool(value) => Folded::Bool(value),
            Literal::Int(value) => Folded::Int(value),
            Literal::Float(value) => Folded::Float(value),
            Literal::String(symbol) => Folded::String(symbols[symbol].clone()),
        };
        Some((symbols.name(variable.name).into(), value))
    }

    #[inline(never)]
    pub(super) fn function_statement(&mut self, line: u32) -> Parsed<()> {
        let first = self.name()?;
        let mut target = self.variable(first)?;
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
        if self.dialect.has(Change::NewWording) {
            self.check_target(target, Token::Name(first))?;
        }
        let function = self.function(is_method, line)?;
        self.check_target(target, Token::Name(first))?;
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
            let name = &self.lexer.symbols[name];
            self.meter.add(name.len());
            self.output.name_function(function, name);
        }
    }

    pub(super) fn name_function_by_key(&mut self, value: ExpressionId, key: ExpressionId) {
        if let Some(Literal::String(name)) = self.ast.literal(key) {
            self.name_function(value, name);
        }
    }

    pub(super) fn name_functions(&mut self, targets: List<ExpressionId>, values: List<ExpressionId>) {
        for index in 0..self.ast.lists[targets].len().min(self.ast.lists[values].len()) {
            let value = self.ast.lists[values][index];
            if matches!(self.ast[value].kind, Kind::Function { .. }) {
                self.name_function_by_target(value, self.ast.lists[targets][index]);
            }
        }
    }

    #[inline(never)]
    fn name_function_by_target(&mut self, value: ExpressionId, target: ExpressionId) {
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
