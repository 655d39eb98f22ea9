//! Recursive descent from tokens to the tree. Every cycle of calls passes through `descend`.
//!
//! Functions on those cycles keep bulky work in `#[inline(never)]` helpers, so that the deepest
//! nesting fits a small Wasm stack.

mod expressions;
mod functions;
mod globals;
mod handover;
mod statements;
mod workspace;

use smallvec::SmallVec;

pub use self::handover::Pace;
use self::workspace::Workspace;
use super::SyntaxError;
use super::ast::{Ast, Declaration, Expression, ExpressionId, Kind, Literal};
use super::codegen::Output;
use super::excerpt::{Excerpt, Folded, Form};
use super::lexer::Lexer;
use super::meter::{Exhausted, Meter};
use super::prototype::Chunk;
use super::scopes::{Scopes, Violation};
use super::symbols::{Symbol, Symbols};
use super::token::{Lexeme, Token};
use crate::host::stack::Descent;
use crate::lua::dialect::{Change, Dialect};

/// Lua's limit on nested statements and expressions.
const MAX_DEPTH: u32 = 200;

/// At most what a token adds to the tree's lists, variables and labels.
const BYTES_PER_TOKEN: usize = 12;

/// The error is boxed to keep the recursive frames small.
type Parsed<T> = Result<T, Box<SyntaxError>>;

/// Gives no chunk if it was eager and has guessed wrong.
pub fn parse(
    excerpt: &Excerpt,
    chunk_name: &str,
    pace: Pace,
    meter: &mut Meter,
) -> Result<Option<Chunk>, SyntaxError> {
    let mut workspace = Workspace::take();
    let Workspace { symbols, scopes, ast, output } = &mut *workspace;
    output.dialect = excerpt.dialect;
    output.is_stripped = excerpt.is_stripped;
    output.burns_fuel = excerpt.burns_fuel;
    let mut lexer = Lexer::with_symbols(excerpt.text, chunk_name, symbols.take().unwrap_or_default());
    start_scopes(scopes, excerpt, &mut lexer.symbols);
    lexer.line = excerpt.line;
    let current = lexer.next_lexeme()?;
    let (last_line, dialect) = (excerpt.line, excerpt.dialect);
    let mut parser = Parser {
        dialect,
        lexer,
        current,
        ahead: None,
        last_line,
        descent: Descent::default(),
        scopes,
        ast,
        output,
        pace,
        meter,
    };
    parser.outermost_function(excerpt).map_err(|error| *error)?;
    if parser.scopes.has_late_capture() {
        return Ok(None);
    }
    let chunk = parser.output.finish();
    *symbols = Some(parser.lexer.symbols);
    workspace.put_back(excerpt);
    Ok(Some(chunk))
}

fn start_scopes(scopes: &mut Scopes, excerpt: &Excerpt, symbols: &mut Symbols) {
    let upvalues: SmallVec<[_; 1]> =
        excerpt.upvalues.iter().map(|name| symbols.intern(name.as_bytes())).collect();
    let constants = excerpt.constants.iter().map(|(name, value)| {
        let literal = match value {
            Folded::Nil => Literal::Nil,
            &Folded::Bool(value) => Literal::Bool(value),
            &Folded::Int(value) => Literal::Int(value),
            &Folded::Float(value) => Literal::Float(value),
            Folded::String(bytes) => Literal::String(symbols.intern(bytes)),
        };
        (symbols.intern(name.as_bytes()), literal)
    });
    scopes.start(&upvalues, &constants.collect::<Vec<_>>(), excerpt.first_line);
    if excerpt.form != Form::Main {
        // The declarations around the function are gone, and it has been checked against them.
        scopes.declare_global(Symbol::ALL_GLOBALS, false);
    }
}

struct Parser<'a, 'm> {
    dialect: Dialect,
    lexer: Lexer<'a>,
    current: Lexeme,
    ahead: Option<Lexeme>,
    /// The line of the token before `current`.
    last_line: u32,
    descent: Descent,
    scopes: &'a mut Scopes,
    ast: &'a mut Ast,
    output: &'a mut Output,
    pace: Pace,
    meter: &'a mut Meter<'m>,
}

impl Parser<'_, '_> {
    fn line(&self) -> u32 {
        self.lexer.line
    }

    #[inline(never)]
    fn advance(&mut self) -> Parsed<()> {
        let bytes = BYTES_PER_TOKEN + std::mem::take(&mut self.lexer.symbols.new_bytes);
        self.meter.step(bytes).map_err(|Exhausted| SyntaxError::exhausted())?;
        self.last_line = self.line();
        let Some(ahead) = self.ahead.take() else { return self.lexer.read(&mut self.current) };
        self.current = ahead;
        Ok(())
    }

    #[inline(never)]
    fn peek(&mut self) -> Parsed<Token> {
        let ahead = self.ahead.insert(self.current);
        self.lexer.read(ahead)?;
        Ok(ahead.token)
    }

    fn at(&self, token: impl Into<Token>) -> bool {
        self.current.token == token.into()
    }

    fn accept(&mut self, token: impl Into<Token> + Copy) -> Parsed<bool> {
        let found = self.at(token);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn expect(&mut self, token: impl Into<Token> + Copy) -> Parsed<()> {
        if self.at(token) { self.advance() } else { Err(self.missing(token.into())) }
    }

    /// Expects the token that closes the `opener` of `line`.
    #[inline(never)]
    fn expect_closing<T: Into<Token> + Copy>(&mut self, closer: T, opener: T, line: u32) -> Parsed<()> {
        if self.at(closer) || line == self.line() {
            return self.expect(closer);
        }
        let (closer, opener) = (closer.into().expected(), opener.into().expected());
        Err(self.error(&format!("{closer} expected (to close {opener} at line {line})")))
    }

    fn name(&mut self) -> Parsed<Symbol> {
        let Token::Name(name) = self.current.token else { return Err(self.error("<name> expected")) };
        self.advance()?;
        Ok(name)
    }

    fn descend(&mut self) -> Parsed<()> {
        let has_room = self.descent.descend();
        if has_room && self.descent.depth <= MAX_DEPTH { Ok(()) } else { Err(too_deep()) }
    }

    #[inline(never)]
    fn declare(&mut self, name: Symbol) -> Parsed<Declaration> {
        self.scopes.declare(name).map_err(|violation| self.violated(&violation))
    }

    fn add(&mut self, kind: Kind) -> ExpressionId {
        self.meter.add(size_of::<Expression>());
        self.ast.add(Expression {
            kind,
            line: self.last_line,
            offset: self.current.start,
            parenthesized: false,
        })
    }

    /// Notes that Lua would load the expression's value only now.
    fn settle(&mut self, mut id: ExpressionId) {
        loop {
            let expression = &mut self.ast[id];
            (expression.line, expression.offset) = (self.last_line, self.current.start);
            let Kind::Logical { operands, .. } = expression.kind else { return };
            let operands = &self.ast.lists[operands];
            id = operands[operands.len() - 1];
        }
    }

    #[cold]
    #[inline(never)]
    fn error(&self, message: &str) -> Box<SyntaxError> {
        Box::new(self.lexer.error_near(message, &self.current))
    }

    /// An error for a form that a later dialect has.
    #[cold]
    fn too_new(&self, mut error: Box<SyntaxError>, change: Change) -> Box<SyntaxError> {
        error.allowed_in = Some(change.first_in());
        error
    }

    /// An error in what has just been read, which quotes no token.
    #[cold]
    #[inline(never)]
    fn semantic_error(&self, message: &str) -> Box<SyntaxError> {
        let line = if self.dialect.has(Change::NewWording) { self.last_line } else { self.line() };
        Box::new(self.lexer.error_on_line(message, line))
    }

    #[cold]
    #[inline(never)]
    fn missing(&self, token: Token) -> Box<SyntaxError> {
        self.error(&format!("{} expected", token.expected()))
    }

    #[cold]
    #[inline(never)]
    fn violated(&self, violation: &Violation) -> Box<SyntaxError> {
        let message = violation.message(&self.lexer.symbols, self.dialect);
        match violation {
            Violation::Limit { .. } => self.error(&message),
            _ => self.semantic_error(&message),
        }
    }
}

/// Lua's parser counts its levels as C calls, and so names no position.
#[cold]
#[inline(never)]
fn too_deep() -> Box<SyntaxError> {
    Box::new(SyntaxError::new("C stack overflow"))
}
