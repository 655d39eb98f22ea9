//! The Rust API. The crate's root exports it.
//!
//! A [`Lua`] and its handles share the engine under a reentrant lock. Each operation takes a
//! `Stack`, which holds that lock, and works through the layer that JavaScript's bindings use too.

mod builder;
mod callback;
mod chunk;
mod collections;
mod convert;
mod coroutine;
mod engine;
mod error;
mod function;
mod future;
mod interrupter;
mod members;
mod modules;
mod multi;
mod object;
mod scope;
#[cfg(feature = "serde")]
mod serde;
mod shared;
mod stack;
mod string;
mod table;
mod userdata;
mod value;

#[cfg(feature = "serde")]
pub use self::serde::Serde;
pub use super::embed::Frame;
pub use builder::{Builder, Library};
pub use chunk::Chunk;
pub use convert::{FromLua, IntoLua};
pub use coroutine::{Coroutine, CoroutineStatus};
pub use engine::Lua;
pub use error::{Error, ErrorKind, Result};
pub use function::Function;
pub use future::Call;
pub use interrupter::Interrupter;
pub use members::Members;
pub use multi::{FromLuaMulti, IntoLuaMulti, MultiValue, Variadic};
pub use scope::Scope;
pub use shared::MaybeSend;
pub use string::LuaString;
pub use table::Table;
pub use userdata::{AnyUserData, UserData};
pub use value::Value;
