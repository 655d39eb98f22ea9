//! The text handling of Lua's library, on bytes and plain Rust values.
//!
//! Nothing here knows the engine. Results are the same on every host: those of Lua 5.4 on 64-bit Linux
//! in the C locale.

mod decimal;
pub mod number;
