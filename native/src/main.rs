//! The `trufa` command: Lua on the native engine or inside wasmtime, with the process's own files
//! and environment.

mod line_editor;
mod luarocks;
#[cfg(feature = "wasmtime")]
mod wasmtime;

use trufa::host::{Host, SystemHost};
use trufa::lua::CommandHost;
use trufa::lua::raw::Engine;

/// The engine needs up to 2 MB, and C modules more. Some systems give the main thread less.
const STACK_BYTES: usize = 7 << 20;

fn main() -> std::io::Result<()> {
    // Rust ignores SIGPIPE, so a script that prints into a closed pipe would never stop.
    sigpipe::reset();
    let arguments = std::env::args_os().map(|argument| argument.into_encoded_bytes()).collect();
    let host = Box::new(SystemHost::new().with_editor(line_editor::Editor::default()));
    if main_stack_suffices() {
        std::process::exit(run_command(host, arguments));
    }
    let engine = std::thread::Builder::new()
        .name("trufa".to_owned())
        .stack_size(STACK_BYTES)
        .spawn(|| run_command(host, arguments))?;
    std::process::exit(engine.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

/// C modules expect the main thread, which is the one that signals interrupt.
fn main_stack_suffices() -> bool {
    cfg_select! {
        unix => {
            let limit = rustix::process::getrlimit(rustix::process::Resource::Stack);
            limit.current.is_none_or(|bytes| bytes >= STACK_BYTES as u64)
        }
        _ => { false }
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn allow_c_modules(engine: &mut Engine) {
    // SAFETY: as with `lua`, whoever runs a script lets it do all that they can. A sandbox has no way to load any.
    engine.allow_c_modules(unsafe { trufa_c::shim() });
}

#[cfg(not(unix))]
fn allow_c_modules(_: &mut Engine) {}

fn run_command(host: Box<dyn Host>, arguments: Vec<Vec<u8>>) -> i32 {
    if arguments.get(1..).is_some_and(|words| words == [luarocks::FLAG]) {
        return luarocks::set_up();
    }
    match CommandHost::requested_by(&arguments) {
        None | Some(CommandHost::Native) => trufa::lua::run_command_with(host, arguments, &allow_c_modules),
        #[cfg(feature = "wasmtime")]
        Some(CommandHost::Wasmtime) => wasmtime::run_command(host, arguments),
        #[cfg(not(feature = "wasmtime"))]
        Some(CommandHost::Wasmtime) => {
            eprintln!("trufa: this build has no wasmtime host: build it again with the `wasmtime` feature");
            1
        }
    }
}
