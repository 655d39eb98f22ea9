//! Operators, suffixes and table constructors.

use super::{Parsed, Parser};
use crate::lua::syntax::ast::{Comparison, ExpressionId, Field, Kind, List, Literal};
use crate::lua::syntax::fold;
use crate::lua::syntax::prototype::{Arithmetic, MAX_SHORT_STRING, UnaryOperator};
use crate::lua::syntax::symbols::Symbol;
use crate::lua::syntax::token::{Keyword, Token};

#[derive(Clone, Copy, PartialEq)]
enum Infix {
    Logical { stop_at: bool },
    Compare(Comparison),
    Concat,
    Arithmetic(Arithmetic),
}

const UNARY_PRECEDENCE: u8 = 11;

/// The operator and its precedence.
fn infix(token: &Token) -> Option<(Infix, u8)> {
    Some(match token {
        Token::Keyword(Keyword::Or) => (Infix::Logical { stop_at: true }, 1),
        Token::Keyword(Keyword::And) => (Infix::Logical { stop_at: false }, 2),
        Token::Equal => (Infix::Compare(Comparison::Equal), 3),
        Token::NotEqual => (Infix::Compare(Comparison::NotEqual), 3),
        Token::Char(b'<') => (Infix::Compare(Comparison::Less), 3),
        Token::LessEqual => (Infix::Compare(Comparison::LessEqual), 3),
        Token::Char(b'>') => (Infix::Compare(Comparison::Greater), 3),
        Token::GreaterEqual => (Infix::Compare(Comparison::GreaterEqual), 3),
        Token::Char(b'|') => (Infix::Arithmetic(Arithmetic::Or), 4),
        Token::Char(b'~') => (Infix::Arithmetic(Arithmetic::Xor), 5),
        Token::Char(b'&') => (Infix::Arithmetic(Arithmetic::And), 6),
        Token::ShiftLeft => (Infix::Arithmetic(Arithmetic::ShiftLeft), 7),
        Token::ShiftRight => (Infix::Arithmetic(Arithmetic::ShiftRight), 7),
        Token::Concat => (Infix::Concat, 8),
        Token::Char(b'+') => (Infix::Arithmetic(Arithmetic::Add), 9),
        Token::Char(b'-') => (Infix::Arithmetic(Arithmetic::Sub), 9),
        Token::Char(b'*') => (Infix::Arithmetic(Arithmetic::Mul), 10),
        Token::Char(b'/') => (Infix::Arithmetic(Arithmetic::Div), 10),
        Token::FloorDiv => (Infix::Arithmetic(Arithmetic::FloorDiv), 10),
        Token::Char(b'%') => (Infix::Arithmetic(Arithmetic::Mod), 10),
        Token::Char(b'^') => (Infix::Arithmetic(Arithmetic::Pow), 12),
        _ => return None,
    })
}

fn prefix(token: &Token) -> Option<UnaryOperator> {
    match token {
        Token::Keyword(Keyword::Not) => Some(UnaryOperator::Not),
        Token::Char(b'-') => Some(UnaryOperator::Negate),
        Token::Char(b'~') => Some(UnaryOperator::BitNot),
        Token::Char(b'#') => Some(UnaryOperator::Length),
        _ => None,
    }
}

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Parsed<ExpressionId> {
        self.expression_above(0)
    }

    pub(super) fn expression_list(&mut self) -> Parsed<List<ExpressionId>> {
        let mark = self.ast.lists.start();
        loop {
            let item = self.expression()?;
            self.ast.lists.push(item);
            if !self.accept(b',')? {
                return Ok(self.ast.lists.finish(mark));
            }
            self.settle(item);
        }
    }

    /// An expression whose operators all have a precedence above `floor`.
    fn expression_above(&mut self, floor: u8) -> Parsed<ExpressionId> {
        self.descend()?;
        let mut left = match prefix(&self.current.token) {
            Some(operator) => {
                let line = self.line();
                self.advance()?;
                let operand = self.expression_above(UNARY_PRECEDENCE)?;
                self.add_unary(operator, operand, line)
            }
            None => self.operand()?,
        };
        while let Some((operator, precedence)) = infix(&self.current.token)
            && precedence > floor
        {
            left = self.operation(operator, precedence, left)?;
        }
        self.descent.ascend();
        Ok(left)
    }

    #[inline(never)]
    fn add_unary(&mut self, operator: UnaryOperator, operand: ExpressionId, line: u32) -> ExpressionId {
        let folded = self.ast.literal(operand).and_then(|literal| fold::unary(operator, literal));
        self.add(folded.map_or(Kind::Unary { operator, operand, line }, Kind::Literal))
    }

    #[inline(never)]
    fn operation(&mut self, operator: Infix, precedence: u8, left: ExpressionId) -> Parsed<ExpressionId> {
        if let Infix::Logical { stop_at } = operator {
            return self.logical(stop_at, precedence, left);
        }
        let line = self.line();
        self.advance()?;
        self.settle(left);
        let binds_right = matches!(operator, Infix::Concat | Infix::Arithmetic(Arithmetic::Pow));
        let right = self.expression_above(precedence - u8::from(binds_right))?;
        let kind = match operator {
            Infix::Arithmetic(operator) => {
                let literals = self.ast.literal(left).zip(self.ast.literal(right));
                let folded = literals.and_then(|(left, right)| fold::arithmetic(operator, left, right));
                folded.map_or(Kind::Arithmetic { operator, left, right, line }, Kind::Literal)
            }
            Infix::Compare(operator) => Kind::Compare { operator, left, right, line: self.last_line },
            _ => Kind::Concat { left, right, line },
        };
        Ok(self.add(kind))
    }

    /// A whole run of `and` or of `or`, without the constants that cannot stop it.
    fn logical(&mut self, stop_at: bool, precedence: u8, mut operand: ExpressionId) -> Parsed<ExpressionId> {
        let mark = self.ast.lists.start();
        while self.accept(if stop_at { Keyword::Or } else { Keyword::And })? {
            self.settle(operand);
            if self.ast.literal(operand).is_none_or(|literal| literal.is_true() == stop_at) {
                self.ast.lists.push(operand);
            }
            operand = self.expression_above(precedence)?;
        }
        if self.ast.lists.start() == mark {
            // Like parentheses, the operator leaves a call one value.
            self.ast[operand].parenthesized = true;
            return Ok(operand);
        }
        self.ast.lists.push(operand);
        let operands = self.ast.lists.finish(mark);
        Ok(self.add(Kind::Logical { stop_at, operands }))
    }

    fn operand(&mut self) -> Parsed<ExpressionId> {
        let kind = match self.current.token {
            Token::Int(value) => Kind::Literal(Literal::Int(value)),
            Token::Float(value) => Kind::Literal(Literal::Float(value)),
            Token::String(symbol) => Kind::Literal(Literal::String(symbol)),
            Token::Keyword(Keyword::Nil) => Kind::Literal(Literal::Nil),
            Token::Keyword(Keyword::True) => Kind::Literal(Literal::Bool(true)),
            Token::Keyword(Keyword::False) => Kind::Literal(Literal::Bool(false)),
            Token::Dots if self.scopes.is_vararg() => Kind::Varargs,
            Token::Dots => return Err(self.error("cannot use '...' outside a vararg function")),
            Token::Char(b'{') => return self.table(),
            Token::Keyword(Keyword::Function) => {
                self.advance()?;
                return self.function(false, self.line());
            }
            _ => return self.suffixed(),
        };
        self.advance()?;
        Ok(self.add(kind))
    }

    /// A name or parenthesis with its indices and calls.
    #[inline(never)]
    pub(super) fn suffixed(&mut self) -> Parsed<ExpressionId> {
        let mut left = self.primary()?;
        loop {
            left = match self.current.token {
                Token::Char(b'.') => {
                    self.advance()?;
                    let name = self.name()?;
                    self.add_field(left, name)
                }
                Token::Char(b'[') => {
                    let key = self.bracketed()?;
                    self.add(Kind::Index { table: left, key })
                }
                Token::Char(b':') => {
                    self.advance()?;
                    let name = self.name()?;
                    self.settle(left);
                    self.call(left, Some(name))?
                }
                Token::Char(b'(' | b'{') | Token::String(_) => self.call(left, None)?,
                _ => return Ok(left),
            };
        }
    }

    fn primary(&mut self) -> Parsed<ExpressionId> {
        let line = self.line();
        if let Token::Name(name) = self.current.token {
            self.advance()?;
            return self.variable(name);
        }
        if !self.accept(b'(')? {
            return Err(self.error("unexpected symbol"));
        }
        let inner = self.expression()?;
        self.expect_closing(b')', b'(', line)?;
        self.settle(inner);
        self.ast[inner].parenthesized = true;
        Ok(inner)
    }

    #[inline(never)]
    pub(super) fn variable(&mut self, name: Symbol) -> Parsed<ExpressionId> {
        let Some(kind) = self.resolve(name)? else { return self.global(name) };
        if !matches!((kind, self.current.token), (Kind::Local(_), Token::Char(b'.' | b'['))) {
            self.scopes.require_table(kind);
        }
        Ok(self.add(kind))
    }

    #[inline]
    pub(super) fn resolve(&mut self, name: Symbol) -> Parsed<Option<Kind>> {
        self.scopes.resolve(name).map_err(|violation| self.violated(&violation))
    }

    #[inline]
    fn add_key(&mut self, name: Symbol) -> ExpressionId {
        self.ast.known_key(name).unwrap_or_else(|| self.add_new_key(name))
    }

    #[inline(never)]
    fn add_new_key(&mut self, name: Symbol) -> ExpressionId {
        let literal = self.add(Kind::Literal(Literal::String(name)));
        // A long one is loaded into a slot, where its place in the source matters.
        if self.lexer.symbols[name].len() <= MAX_SHORT_STRING {
            self.ast.note_key(name, literal);
        }
        literal
    }

    pub(super) fn add_field(&mut self, table: ExpressionId, name: Symbol) -> ExpressionId {
        let key = self.add_key(name);
        self.add(Kind::Index { table, key })
    }

    fn bracketed(&mut self) -> Parsed<ExpressionId> {
        self.advance()?;
        let key = self.expression()?;
        self.expect(b']')?;
        Ok(key)
    }

    fn call(&mut self, callee: ExpressionId, method: Option<Symbol>) -> Parsed<ExpressionId> {
        let line = self.line();
        let arguments = match self.current.token {
            Token::Char(b'(') => {
                self.advance()?;
                let arguments = if self.at(b')') { self.ast.lists.add([]) } else { self.expression_list()? };
                self.expect_closing(b')', b'(', line)?;
                if let Some(&last) = self.ast.lists[arguments].last() {
                    self.settle(last);
                }
                arguments
            }
            Token::Char(b'{') | Token::String(_) => {
                let argument = self.operand()?;
                self.ast.lists.add([argument])
            }
            _ => return Err(self.error("function arguments expected")),
        };
        Ok(self.add(Kind::Call { callee, method, arguments, line }))
    }

    #[inline(never)]
    fn table(&mut self) -> Parsed<ExpressionId> {
        let first_line = self.last_line;
        let line = self.line();
        self.advance()?;
        let mark = self.ast.fields.start();
        let mut last_item = None;
        while !self.at(b'}') {
            let key = self.field_key()?;
            let value = self.expression()?;
            self.ast.fields.push(Field { key, value });
            if let Some(key) = key {
                self.name_function_by_key(value, key);
            }
            last_item = key.is_none().then_some(value);
            if !self.accept(b',')? && !self.accept(b';')? {
                break;
            }
            if key.is_none() {
                self.settle(value);
            }
        }
        self.expect_closing(b'}', b'{', line)?;
        if let Some(item) = last_item {
            self.settle(item);
        }
        let fields = self.ast.fields.finish(mark);
        Ok(self.add(Kind::Table { fields, first_line, last_line: self.last_line }))
    }

    fn field_key(&mut self) -> Parsed<Option<ExpressionId>> {
        let token = self.current.token;
        let key = match token {
            Token::Char(b'[') => self.bracketed()?,
            Token::Name(name) if self.peek()? == Token::Char(b'=') => {
                self.advance()?;
                self.add_key(name)
            }
            _ => return Ok(None),
        };
        self.expect(b'=')?;
        Ok(Some(key))
    }
}
