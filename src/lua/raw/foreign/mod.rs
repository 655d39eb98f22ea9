//! The raw API for *foreign* code, which is written in C. The crate `trufa-c` exports Lua's C API with it, and is
//! what a program should use.
//!
//! A [`State`] is a `lua_State *`. Where a [`Context`](super::Context) has one stack and calls in a new
//! coroutine, a state works on its coroutine's own stack, counts indices as C does, and calls Lua beneath the
//! running C function. Each method names its counterpart, and has that one's effect on the stack.
//!
//! # Leaving
//!
//! Lua's C API ends a C function by a jump when it raises an error or yields. No jump may cross a Rust frame. So
//! a method that would jump notes why, sets the first byte of its state, and gives [`Leave`]. Its caller returns
//! to C code, which sees that byte and jumps to the [`Shim`]'s function that called the C function.
//!
//! # Soundness
//!
//! Only `unsafe` code, or C, can get a state. It promises to keep the rules of Lua's manual, and these:
//!
//! - A state is used only while its coroutine is alive, by the thread that has the engine, while that is not
//!   running Lua. The engine is then reached only through states, so each method may borrow it uniquely.
//! - [`State::select`] comes before any other method, and again after the use of another state.
//! - After [`Leave`], no method is called but [`State::catcher`].
//! - A string is read only while the engine keeps it.
#![allow(unsafe_code)]

mod allocator;
mod calls;
mod debug;
mod engine;
mod functions;
mod hooks;
mod layer;
mod names;
mod operators;
mod stack;
mod state;
mod stdio;
mod streams;
mod tables;
mod threads;
mod values;

pub use allocator::Allocator;
pub use calls::{Continuation, Leave, Status};
pub use debug::Record;
pub use functions::{CFunction, Shim};
pub use hooks::Hook;
pub use layer::Warner;
pub use names::Name;
pub use operators::{Comparison, Operator};
pub(super) use state::Shared;
pub use state::{Index, REGISTRY, State};
