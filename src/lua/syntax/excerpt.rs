//! One function of a chunk as source text that compiles alone, which is what a dump holds.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;

use super::SyntaxError;
use super::lexer::Lexer;
use super::token::Token;
use crate::lua::dialect::Dialect;

/// What a function's text is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Form {
    /// Statements.
    #[default]
    Main,
    /// From the parameter list to the `end`.
    Function,
    /// Likewise, with `self` implied.
    Method,
}

/// The value of a `<const>` variable that takes no slot.
#[derive(Clone, Debug, PartialEq)]
pub enum Folded {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Rc<[u8]>),
}

/// Where a function lies in the text that it was compiled from.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub form: Form,
    pub span: Range<u32>,
    /// The line on which the span starts.
    pub line: u32,
    /// The folded variables of enclosing functions that it uses.
    pub constants: Vec<(Box<str>, Folded)>,
}

/// A function's text, and what its free names mean.
pub struct Excerpt<'a> {
    pub dialect: Dialect,
    pub form: Form,
    pub text: &'a [u8],
    /// The line on which the text starts.
    pub line: u32,
    /// The line of the declaration, which may be an earlier one.
    pub first_line: u32,
    pub upvalues: SmallVec<[Cow<'a, str>; 1]>,
    pub constants: Vec<(Box<str>, Folded)>,
    /// See `Prototype::is_stripped`.
    pub is_stripped: bool,
    /// Whether its code gets `Instruction::Burn`. A dump does not say.
    pub burns_fuel: bool,
}

impl Excerpt<'_> {
    pub fn of_main(text: &[u8], dialect: Dialect) -> Excerpt<'_> {
        Excerpt {
            dialect,
            form: Form::Main,
            text,
            line: 1,
            first_line: 0,
            upvalues: ["_ENV".into()].into(),
            constants: Vec::new(),
            is_stripped: false,
            burns_fuel: false,
        }
    }
}

/// The same tokens on the same lines, without comments or indentation.
pub fn without_comments(text: &[u8]) -> Result<Vec<u8>, SyntaxError> {
    let mut lexer = Lexer::new(text, "?");
    let mut out = Vec::new();
    let mut previous_end = 0;
    loop {
        let line = lexer.line;
        lexer.skip_blanks_and_comments()?;
        let breaks = (lexer.line - line) as usize;
        let lexeme = lexer.next_lexeme()?;
        if lexeme.token == Token::Eof {
            return Ok(out);
        }
        out.resize(out.len() + breaks, b'\n');
        if breaks == 0 && lexeme.start > previous_end {
            out.push(b' ');
        }
        out.extend_from_slice(&text[lexeme.start as usize..lexeme.end as usize]);
        previous_end = lexeme.end;
    }
}
