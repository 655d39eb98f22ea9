//! The front end: Lua source in, prototypes out.
//!
//! The parser builds a tree with resolved variables, so that the code generator knows which
//! locals are captured before it meets their declarations. It hands each function over as that ends,
//! and then forgets its tree. Both passes take linear time, and both
//! recurse only where the source nests, which the parser limits.

pub mod arithmetic;
mod ast;
mod codegen;
mod excerpt;
mod fold;
mod instructions;
mod lexer;
mod meter;
mod parser;
mod prototype;
mod scopes;
mod symbols;
#[cfg(test)]
pub(crate) mod tests;
mod token;

pub use excerpt::{Excerpt, Folded, Form, without_comments};
pub use prototype::*;

use crate::lua::dialect::Dialect;
use meter::Meter;
use parser::Pace;

/// Keeps offsets, lines and node numbers within 32 bits.
pub const MAX_SOURCE_BYTES: usize = 1 << 30;

/// Why a source text was refused.
#[derive(Debug, PartialEq)]
pub struct SyntaxError {
    /// Complete, and worded as by Lua. It quotes the source, so it need not be UTF-8.
    pub message: Vec<u8>,
    /// A later dialect that has the form which was refused.
    pub allowed_in: Option<Dialect>,
}

impl SyntaxError {
    fn new(message: impl Into<Vec<u8>>) -> SyntaxError {
        SyntaxError { message: message.into(), allowed_in: None }
    }

    #[cold]
    fn exhausted() -> SyntaxError {
        SyntaxError::new(crate::lua::text::OUT_OF_MEMORY)
    }
}

/// Compiles a text without byte order mark or `#!` line. Messages call it `chunk_name`.
///
/// Now and then it tells `may_go_on` how many steps it has taken since, and about how many bytes it
/// holds, those of the nodes to come included. A refusal gives the error `not enough memory`.
pub fn compile(
    excerpt: &Excerpt,
    chunk_name: &str,
    may_go_on: &mut dyn FnMut(u32, usize) -> bool,
) -> Result<Chunk, SyntaxError> {
    let source = excerpt.text;
    if source.len() > MAX_SOURCE_BYTES {
        return Err(SyntaxError::new(format!("{chunk_name}: chunk is too large")));
    }
    if let Some(chunk) = parser::parse(excerpt, chunk_name, Pace::Eager, &mut Meter::new(may_go_on))? {
        return Ok(chunk);
    }
    let chunk = parser::parse(excerpt, chunk_name, Pace::Patient, &mut Meter::new(may_go_on))?;
    Ok(chunk.expect("a patient parser makes no guess"))
}
