//! Lua 5.4. It uses only what a language in another crate could use, and knows no back end.

pub(crate) mod api;
mod command;
mod dump;
#[doc(hidden)]
pub mod embed;
mod error;
mod library;
mod load;
mod names;
mod nodes;
mod operators;
mod state;
mod syntax;
mod table;
mod text;
mod userdata;
mod work;

pub use command::{CommandHost, run_command};

use state::Lua;

type Vm = crate::vm::Vm<Lua>;
type Function = crate::heap::Gc<crate::vm::Function<Lua>>;
type Node = crate::vm::Node<Lua>;
type NativeResult = crate::vm::NativeResult<Lua>;
