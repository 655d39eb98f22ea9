//! The Rust API. The crate's root exports it.
//!
//! A [`Lua`] and its handles share the engine under a reentrant lock. Each operation takes a
//! `Stack`, which holds that lock, and works through the [raw API](super::raw).
//!
//! Each group of modules below uses only the groups before it, and the modules of a group do not use
//! each other. The one exception is marked. `tests/layers.test.js` reads the groups from here.

mod hosted;
mod signal;
mod variadic;

// A cycle: an engine remembers errors, an error has a value, a value has a handle, and a handle has its engine.
mod engine;
mod error;
mod handle;
mod shared;
mod value;

mod interrupter;
mod stack;

mod convert;
mod object;

mod borrowed;
mod buffer;
mod collections;
mod multi;
mod string;

mod app_data;
mod call;
#[cfg(feature = "serde")]
mod serde;

mod callback;
mod limits;
mod profile;

mod builder;
mod future;

mod chunk;
mod coroutine;
mod function;

mod members;
mod table;

mod modules;
mod userdata;

mod scope;

#[cfg(feature = "serde")]
pub use self::serde::Serde;
pub use super::raw::{Element, Frame};
pub use borrowed::{UserDataRef, UserDataRefMut};
pub use buffer::Buffer;
pub use builder::{Builder, Library};
pub use chunk::Chunk;
pub use convert::{FromLua, IntoLua};
pub use coroutine::CoroutineStatus;
pub use engine::Lua;
pub use error::{Error, ErrorKind, Result};
pub use future::Call;
pub use hosted::MaybeSend;
pub use interrupter::Interrupter;
pub use members::{Members, UserData};
pub use multi::{FromLuaMulti, IntoLuaMulti};
pub use scope::Scope;
pub use value::{AnyUserData, Coroutine, Function, LuaString, MultiValue, Table, Value};
pub use variadic::Variadic;
