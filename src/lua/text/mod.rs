//! The text handling of Lua's library, on bytes and plain Rust values.
//!
//! Nothing here knows the engine. Results are the same on every host: those of Lua 5.4 on 64-bit Linux
//! in the C locale. Error messages are bytes, as they may quote guest text.

mod decimal;
pub mod format;
pub mod number;
pub mod pack;
pub mod pattern;
pub mod random;
pub mod utf8;

/// The message that tells a memory error, wherever it arises.
pub const OUT_OF_MEMORY: &[u8] = b"not enough memory";
