//! C's `pow` and `exp`, which are the system's if those can be trusted. In Wasm, the standard library's miss the
//! nearest float for one argument in twelve, and MinGW's `pow` misses even `10^-5`. There all of the engine uses a
//! more exact pair.

cfg_select! {
    any(target_arch = "wasm32", all(windows, target_env = "gnu")) => {
        pub use fpmath::{exp, pow};
    }
    _ => {
        #[inline]
        pub fn pow(base: f64, exponent: f64) -> f64 {
            base.powf(exponent)
        }

        #[inline]
        pub fn exp(exponent: f64) -> f64 {
            exponent.exp()
        }
    }
}
