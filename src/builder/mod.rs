//! Builds a function's nodes from a tree of syntax, for a language that has no code generator of its own.

pub mod basic;
mod flatten;
mod syntax;

pub use flatten::BuildError;
pub use syntax::Syntax;
