//! Tests of the language, and of the runtime's life cycle as a language in another crate sees it.

mod command;
mod host;
mod lifecycle;
mod optimizations;
mod trees;
