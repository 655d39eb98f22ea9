//! Lua as one WebAssembly module, for the package's API and for Node's command. On other targets this crate is empty.
#![cfg(target_arch = "wasm32")]

mod allocator;
mod command;
mod engine;
mod host;
mod lua_command;
mod reentry;
