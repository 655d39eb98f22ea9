//! Trufa is a runtime for dynamic languages. A language's author writes self-specializing nodes,
//! once, and gets an interpreter and an optimizing compiler that work natively and inside
//! WebAssembly. Lua 5.4 is built on it, behind the default feature `lua`.
//!
//! To embed Lua, start at `Lua`. A language of your own implements [`node::Language`], defines its
//! nodes with [`nodes!`] over [`node::Machine`], and runs on a [`runtime::Vm`].
#![warn(missing_docs)]

mod backend;
pub mod events;
pub mod heap;
pub mod host;
pub mod inlining;
mod ir;
#[cfg(feature = "lua")]
pub mod lua;
pub mod node;
pub mod options;
pub mod runtime;

#[cfg(feature = "lua")]
pub use lua::api::*;
