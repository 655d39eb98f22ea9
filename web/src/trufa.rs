//! The `trufa` command as a WebAssembly module for Node.
#![cfg(target_arch = "wasm32")]

mod command;
mod host;

use wasm_bindgen::prelude::*;

/// Runs the `trufa` command and returns its exit code. The first word is the program's name.
#[wasm_bindgen(js_name = runCommand)]
pub fn run_command(host: host::HostObject, words: Vec<String>) -> i32 {
    command::run(trufa::lua::run_command, host, words)
}
