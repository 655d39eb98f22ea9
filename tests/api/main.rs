//! The Rust API, as an embedder sees it.
#![cfg(feature = "lua")]

mod awaiting;
mod errors;
mod functions;
mod limits;
mod raw;
mod runaways;
mod scopes;
#[cfg(feature = "serde")]
mod serde;
mod sharing;
mod small_stacks;
mod support;
mod userdata;
mod values;
