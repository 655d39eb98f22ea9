//! Runs graphs on each back end of the target being built.

#![allow(unsafe_code)]

#[cfg(any(
    all(feature = "cranelift", not(target_arch = "wasm32")),
    all(feature = "wasm", target_arch = "wasm32")
))]
#[path = "."]
mod direct {
    const GENERATOR: crate::options::CodeGenerator = crate::options::CodeGenerator::Direct;
    mod cases;
}
#[cfg(all(feature = "cranelift", target_arch = "x86_64"))]
#[path = "."]
#[allow(clippy::duplicate_mod)]
mod cranelift {
    const GENERATOR: crate::options::CodeGenerator = crate::options::CodeGenerator::Cranelift;
    mod cases;
}
#[cfg(any(feature = "cranelift", feature = "wasm"))]
pub(super) mod graphs;
#[cfg(any(
    all(feature = "cranelift", not(target_arch = "wasm32")),
    all(feature = "wasm", target_arch = "wasm32")
))]
mod reference;
