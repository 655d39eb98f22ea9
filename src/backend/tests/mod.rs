//! Runs graphs on the back end of the target being built.

#![allow(unsafe_code)]

#[cfg(any(
    all(feature = "cranelift", not(target_arch = "wasm32")),
    all(feature = "wasm", target_arch = "wasm32")
))]
mod cases;
#[cfg(any(feature = "cranelift", feature = "wasm"))]
pub(super) mod graphs;
#[cfg(any(
    all(feature = "cranelift", not(target_arch = "wasm32")),
    all(feature = "wasm", target_arch = "wasm32")
))]
mod reference;
