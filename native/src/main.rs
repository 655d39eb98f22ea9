//! The `trufa` command: Lua on the native engine or inside wasmtime, with the process's own files
//! and environment.

mod line_editor;
#[cfg(feature = "wasmtime")]
mod wasmtime;

use trufa::host::{Host, SystemHost};
use trufa::lua::CommandHost;

/// The engine needs up to 2 MB, which is more than some systems give the main thread.
const STACK_BYTES: usize = 16 << 20;

fn main() -> std::io::Result<()> {
    // Rust ignores SIGPIPE, so a script that prints into a closed pipe would never stop.
    sigpipe::reset();
    let arguments = std::env::args_os().map(|argument| argument.into_encoded_bytes()).collect();
    let host = Box::new(SystemHost::new().with_line_editor(line_editor::new()));
    let engine = std::thread::Builder::new()
        .name("trufa".to_owned())
        .stack_size(STACK_BYTES)
        .spawn(|| run_command(host, arguments))?;
    std::process::exit(engine.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

fn run_command(host: Box<dyn Host>, arguments: Vec<Vec<u8>>) -> i32 {
    match CommandHost::requested_by(&arguments) {
        None | Some(CommandHost::Native) => trufa::lua::run_command(host, arguments),
        #[cfg(feature = "wasmtime")]
        Some(CommandHost::Wasmtime) => wasmtime::run_command(host, arguments),
        #[cfg(not(feature = "wasmtime"))]
        Some(CommandHost::Wasmtime) => {
            eprintln!("trufa: this build has no wasmtime host: build it again with the `wasmtime` feature");
            1
        }
    }
}
