//! The `trufa` command as a module for wasmtime. On other targets this crate is empty.
//!
//! `../src/wasmtime` supplies its imports: these two, and those of the engine's back end.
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
    // SAFETY: the host only reads the bytes of `message`.
    let length = unsafe { send(message.as_ptr(), message.len()) };
    message.resize(length, 0);
    // SAFETY: the host writes the `length` bytes that it announced.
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
