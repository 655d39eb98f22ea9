//! The front end's lists, kept from one short text to the next. Allocating them afresh would be
//! much of the work of loading an expression.

use std::cell::Cell;

use crate::lua::syntax::ast::Ast;
use crate::lua::syntax::codegen::Output;
use crate::lua::syntax::excerpt::Excerpt;
use crate::lua::syntax::scopes::Scopes;
use crate::lua::syntax::symbols::Symbols;

/// No limit counts what is kept, and a text of this length leaves some hundred kilobytes at most.
const MAX_TEXT_BYTES: usize = 1024;

thread_local! {
    static SPARE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

#[derive(Default)]
pub struct Workspace {
    /// The lexer has them while it runs.
    pub symbols: Option<Symbols>,
    pub scopes: Scopes,
    pub ast: Ast,
    pub output: Output,
}

impl Workspace {
    /// An empty one. A finalizer may ask while the thread's own variables are being dropped.
    pub fn take() -> Box<Workspace> {
        SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default()
    }

    /// Takes one in which this excerpt has been compiled to the end, which has emptied the tree and the output.
    pub fn put_back(mut self: Box<Self>, excerpt: &Excerpt) {
        if excerpt.text.len() > MAX_TEXT_BYTES || !excerpt.constants.is_empty() {
            return;
        }
        self.symbols.iter_mut().for_each(Symbols::clear);
        self.scopes.clear();
        // The text of a dumped function leaves its own expression behind.
        self.ast.expressions.clear();
        _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }
}
