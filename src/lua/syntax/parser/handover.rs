//! Handing parts of the tree to the code generator, so that the whole never exists at once.
//!
//! A function is complete at its `end`. A long main function also goes in batches of statements,
//! on the guess that no later function captures a local that is not captured by then. If one does,
//! the text is compiled once more without guessing.

use super::{Parsed, Parser, too_deep};
use crate::lua::dialect::Change;
use crate::lua::syntax::SyntaxError;
use crate::lua::syntax::ast::{Block, Extent};
use crate::lua::syntax::codegen::{Failure, Part};
use crate::lua::syntax::scopes::Violation;
use crate::lua::syntax::token::Keyword;

/// A batch's tree takes a megabyte or two. Hardly any handwritten main function is as long.
const EXPRESSIONS_PER_BATCH: usize = 1 << 15;

/// When the main function's statements are handed over.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// In batches.
    Eager,
    /// At its end.
    Patient,
}

impl Parser<'_, '_> {
    /// The main function's statements that have not been handed over, or none after a wrong guess.
    pub(super) fn main_statements(&mut self) -> Parsed<Option<Block>> {
        let mark = self.ast.statements.start();
        let mut has_returned = false;
        while !has_returned && !self.at_block_end() {
            if self.has_batch() {
                let statements = self.ast.statements.finish(mark);
                self.hand_over(Part::MainStatements(statements), Extent::default())?;
                self.scopes.commit();
            }
            has_returned = self.at(Keyword::Return);
            self.nested_statement()?;
            if self.scopes.has_late_capture() {
                return Ok(None);
            }
        }
        Ok(Some(Block { statements: self.ast.statements.finish(mark), last_line: self.last_line }))
    }

    fn has_batch(&self) -> bool {
        let is_long = self.ast.expressions.len() >= EXPRESSIONS_PER_BATCH;
        is_long && self.pace == Pace::Eager && !self.scopes.has_unresolved_jump()
    }

    /// Generates a part's code, and forgets its tree, which began at `start`.
    pub(super) fn hand_over(&mut self, part: Part, start: Extent) -> Parsed<()> {
        let line = if let Part::Function(function) = part { function.first_line } else { 0 };
        std::mem::swap(&mut self.ast.resolution, &mut self.scopes.resolution);
        let outcome = self.output.add(part, self.ast, &self.lexer.symbols, self.meter);
        std::mem::swap(&mut self.ast.resolution, &mut self.scopes.resolution);
        let before = self.ast.metered_bytes();
        self.ast.truncate(start);
        self.meter.release(before - self.ast.metered_bytes());
        outcome.map_err(|failure| self.refusal(failure, line))
    }

    /// `line` is where the function starts.
    #[cold]
    #[inline(never)]
    fn refusal(&self, failure: Failure, line: u32) -> Box<SyntaxError> {
        Box::new(match failure {
            Failure::TooDeep => return too_deep(),
            Failure::Exhausted => SyntaxError::exhausted(),
            Failure::TooManySlots(offset) if self.dialect.has(Change::NewWording) => {
                let excess = Violation::Limit { what: "registers", limit: u8::MAX.into(), line };
                self.lexer.error_at_offset(&excess.message(&self.lexer.symbols, self.dialect), offset)
            }
            Failure::TooManySlots(offset) => {
                self.lexer.error_at_offset("function or expression needs too many registers", offset)
            }
        })
    }
}
