//! The package's Lua engine as a WebAssembly module. On other targets this crate is empty.
#![cfg(target_arch = "wasm32")]

mod engine;
mod host;
mod reentry;
