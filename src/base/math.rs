//! C's `pow` and `exp`. Natively they are the system's. In Wasm, the standard library's miss the nearest
//! float for one argument in twelve, so all of the engine uses a more exact pair.

#[cfg(target_arch = "wasm32")]
pub use fpmath::{exp, pow};

#[cfg(not(target_arch = "wasm32"))]
#[inline]
pub fn pow(base: f64, exponent: f64) -> f64 {
    base.powf(exponent)
}

#[cfg(not(target_arch = "wasm32"))]
#[inline]
pub fn exp(exponent: f64) -> f64 {
    exponent.exp()
}
