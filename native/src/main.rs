//! The `trufa` command: Lua on the native engine, with the process's own files and environment.

mod line_editor;

use trufa::host::SystemHost;

/// The engine needs up to 2 MB, which is more than some systems give the main thread.
const STACK_BYTES: usize = 8 << 20;

fn main() -> std::io::Result<()> {
    // Rust ignores SIGPIPE, so a script that prints into a closed pipe would never stop.
    sigpipe::reset();
    let arguments = std::env::args_os().map(|argument| argument.into_encoded_bytes()).collect();
    let engine =
        std::thread::Builder::new().name("trufa".to_owned()).stack_size(STACK_BYTES).spawn(|| {
            trufa::lua::run_command(
                Box::new(SystemHost::new().with_line_editor(line_editor::new())),
                arguments,
            )
        })?;
    std::process::exit(engine.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}
