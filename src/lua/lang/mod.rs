//! The language: its state within an engine, its operators and errors, loading, and its nodes.

pub mod chain;
pub mod dump;
pub mod dump_cache;
pub mod error;
pub mod extension;
pub mod levels;
pub mod load;
pub mod names;
pub mod nodes;
pub mod operators;
pub mod state;
mod tables;
pub mod work;

pub use state::Lua;

pub type Vm = crate::vm::Vm<Lua>;
pub type Function = crate::heap::Gc<crate::vm::Function<Lua>>;
pub type Node = crate::vm::Node<Lua>;
pub type NativeResult = crate::vm::NativeResult<Lua>;
pub type HelperContext = crate::vm::HelperContext<Lua>;
