//! The `trufa` command as a module for wasmtime. On other targets this crate is empty.
//!
//! `../src/wasmtime` supplies its imports: these two, and those of the engine's back end.
//!
//! Calling an import is `unsafe`, since the host can write anywhere in this module's memory. The two calls
//! are sound by this contract, whose other side is `../src/wasmtime/system.rs`:
//!
//! 1. `send` only reads the bytes that it is shown, and keeps no pointer to them.
//! 2. `receive` writes the reply to the latest `send`, which has exactly the length that `send` gave.
//! 3. Neither calls back into this module, which has one thread. So nothing comes between the two, and
//!    nothing else touches the buffer meanwhile.
//!
//! `exchange` is the only caller. It owns the buffer, and gives it that length before `receive` writes.
#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code)]

use trufa::host::Host;
use trufa_protocol::Remote;

#[link(wasm_import_module = "trufa:host")]
unsafe extern "C" {
    /// Reads a request, and gives the length of its reply.
    fn send(request: *const u8, length: usize) -> usize;
    /// Writes the latest reply.
    fn receive(reply: *mut u8);
}

fn exchange(message: &mut Vec<u8>) {
    // SAFETY: the host only reads the bytes of `message` (1).
    let length = unsafe { send(message.as_ptr(), message.len()) };
    message.resize(length, 0);
    // SAFETY: the host writes the `length` bytes that it announced (2 and 3).
    unsafe { receive(message.as_mut_ptr()) }
}

/// Runs the command and returns its exit code.
// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn run_command() -> i32 {
    std::panic::set_hook(Box::new(|panic| Remote::new(exchange).log(&panic.to_string())));
    let mut host = Remote::new(exchange);
    let arguments = host.arguments();
    trufa::lua::run_command(Box::new(host), arguments)
}
