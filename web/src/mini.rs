//! Mini, the second language, as a WebAssembly module for its command and the playground.
#![cfg(target_arch = "wasm32")]

mod command;
mod host;

use wasm_bindgen::prelude::*;

/// Runs the `mini` command and returns its exit code. The first word is the program's name.
#[wasm_bindgen(js_name = runCommand)]
pub fn run_command(host: host::HostObject, words: Vec<String>) -> i32 {
    command::run(mini::run_command, host, words)
}
