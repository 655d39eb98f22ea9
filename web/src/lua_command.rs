//! The `trufa` command for Node.

use trufa::host::{Host, Stream};
use trufa::lua::CommandHost;
use wasm_bindgen::prelude::*;

use crate::{command, host};

/// Runs the `trufa` command and returns its exit code. The first word is the program's name.
#[wasm_bindgen(js_name = runCommand)]
pub fn run_command(host: host::HostObject, words: Vec<String>) -> i32 {
    command::run(run_here, host, words)
}

fn run_here(mut host: Box<dyn Host>, arguments: Vec<Vec<u8>>) -> i32 {
    if CommandHost::requested_by(&arguments).is_none() {
        return trufa::lua::run_command(host, arguments);
    }
    // There is nowhere left to report a failure to report.
    let _ = host.write(Stream::STDERR, b"trufa: --host needs the native command, from the crate trufa-cli\n");
    1
}
