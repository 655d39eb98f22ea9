//! Declarations of globals. As in a standard build of Lua 5.5, `global` is a keyword only where one of them starts.

use super::{Parsed, Parser};
use crate::lua::dialect::Change;
use crate::lua::syntax::ast::{Attribute, ExpressionId, List, Statement};
use crate::lua::syntax::symbols::Symbol;
use crate::lua::syntax::token::{Keyword, Token};

/// Whether this can follow `global` in a declaration. It can follow no variable of that name.
pub(super) fn continues_declaration(token: Token) -> bool {
    matches!(token, Token::Name(_) | Token::Char(b'<' | b'*') | Token::Keyword(Keyword::Function))
}

impl Parser<'_, '_> {
    /// A statement that starts with the word `global`.
    #[inline(never)]
    pub(super) fn global_or_expression(&mut self) -> Parsed<()> {
        let line = self.line();
        if !self.dialect.has(Change::GlobalDeclarations) || !continues_declaration(self.peek()?) {
            return self.call_or_assignment();
        }
        self.advance()?;
        if self.accept(Keyword::Function)? {
            return self.global_function(line);
        }
        let is_read_only = self.global_attribute()?;
        if self.accept(b'*')? {
            self.scopes.declare_global(Symbol::ALL_GLOBALS, is_read_only);
            return Ok(());
        }
        self.global_names(is_read_only)
    }

    /// Says whether there is one, which can only be `<const>`.
    fn global_attribute(&mut self) -> Parsed<bool> {
        match self.attribute()? {
            Some(Attribute::Close) => Err(self.semantic_error("global variables cannot be to-be-closed")),
            attribute => Ok(attribute.is_some()),
        }
    }

    fn global_names(&mut self, are_read_only: bool) -> Parsed<()> {
        let mut names = Vec::new();
        while names.is_empty() || self.accept(b',')? {
            let name = self.name()?;
            names.push((name, self.global_attribute()? || are_read_only));
        }
        if self.accept(b'=')? {
            let (line, depth, mark) = (self.line(), self.descent.depth, self.ast.lists.start());
            for &(name, _) in &names {
                let target = self.global(name)?;
                self.ast.lists.push(target);
                // As in an assignment, each target counts as a level.
                self.descend()?;
            }
            let targets = self.ast.lists.finish(mark);
            let values = self.expression_list()?;
            self.descent.depth = depth;
            self.define_globals(targets, values, line)?;
        }
        names.into_iter().for_each(|(name, is_read_only)| self.scopes.declare_global(name, is_read_only));
        Ok(())
    }

    fn global_function(&mut self, line: u32) -> Parsed<()> {
        let name = self.name()?;
        self.scopes.declare_global(name, false);
        let target = self.global(name)?;
        let function = self.function(false, self.line())?;
        let (targets, values) = (self.ast.lists.add([target]), self.ast.lists.add([function]));
        self.define_globals(targets, values, line)
    }

    fn define_globals(
        &mut self,
        targets: List<ExpressionId>,
        values: List<ExpressionId>,
        line: u32,
    ) -> Parsed<()> {
        self.name_functions(targets, values);
        self.push(Statement::Define { targets, values, line })
    }

    /// The field of `_ENV` with this name.
    pub(super) fn global(&mut self, name: Symbol) -> Parsed<ExpressionId> {
        let Some(environment) = self.resolve(Symbol::ENV)? else {
            let name = self.lexer.symbols.name(name);
            return Err(self.semantic_error(&format!("_ENV is global when accessing variable '{name}'")));
        };
        self.scopes.require_table(environment);
        let environment = self.add(environment);
        Ok(self.add_field(environment, name))
    }
}
