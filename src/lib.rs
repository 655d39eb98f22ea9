//! Trufa is a runtime for dynamic languages. A language's author writes self-specializing nodes,
//! once, and gets an interpreter and an optimizing compiler that work natively and inside
//! WebAssembly. Lua 5.4 is built on it, behind the default feature `lua`.
//!
//! To embed Lua, start at `Lua`. A language of your own implements [`node::Language`], defines its
//! nodes with [`nodes!`] over [`node::Machine`], and runs on a [`runtime::Vm`].
#![warn(missing_docs)]

// Each of these uses only those before it, as docs/architecture.md describes.
mod base;

pub mod heap;
pub mod host;
pub mod options;

pub mod inlining;

pub mod events;

mod abi;

mod ir;

mod backend;

mod compiler;

mod vm;

mod builder;
mod jit;

mod exec;

// What a language's author needs of those.
pub mod node;
pub mod runtime;

#[cfg(feature = "lua")]
pub mod lua;

#[cfg(feature = "lua")]
pub use lua::api::*;
