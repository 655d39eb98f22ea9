//! Carries the [`Host`](trufa::host::Host) trait from wasmtime's guest to the native process.
//!
//! [`Remote`] turns each call into a request, and [`answer`] makes that call on a real host. Both
//! ends are always built together, so the format has no versions.

mod answer;
mod remote;
mod wire;

pub use answer::answer;
pub use remote::Remote;
