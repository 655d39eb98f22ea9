//! Lua 5.4's C API on Trufa, compatible in binary with code that was built against Lua's own headers.
//!
//! As `libtrufa_c`, this crate takes the place of `liblua5.4`. As a Rust crate, it lets an engine load C modules:
//!
//! ```no_run
//! // SAFETY: the scripts are our own, and so are the modules that they load.
//! let lua = trufa::Lua::builder().c_modules(unsafe { trufa_c::shim() }).build()?;
//! let folder: String = lua.load("require('lfs').currentdir()").eval()?;
//! # Ok::<(), trufa::Error>(())
//! ```
//!
//! A module looks for the API's functions in the program, which must therefore export them. In its `build.rs`:
//!
//! ```
//! println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol=lua*");
//! ```
//!
//! # Soundness
//!
//! Only C calls the exported functions, and it promises to keep the rules of Lua's manual. The types of their
//! arguments, such as `Text`, stand for that promise: no Rust code can make one that breaks it.
#![cfg(unix)]
#![warn(missing_docs)]
#![allow(unsafe_code, non_snake_case)]

#[macro_use]
mod export;

mod arguments;
mod auxiliary;
mod buffer;
mod calls;
mod chunks;
mod debug;
mod engine;
mod format;
mod tables;
mod values;

use trufa::lua::raw::foreign::Shim;

unsafe extern "C" {
    static trufa_shim: Shim;
}

/// What [`trufa::Builder::c_modules`] and [`trufa::lua::raw::Engine::allow_c_modules`] take.
///
/// # Safety
/// A script of such an engine can run any machine code in this process. Each module that it loads must be one for
/// Lua 5.4, and keep the rules of the C API. The engine may move between threads only if those modules allow it.
pub unsafe fn shim() -> &'static Shim {
    // SAFETY: `shim.c` defines it with this layout, and it never changes.
    unsafe { &trufa_shim }
}
