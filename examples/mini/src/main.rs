//! The `mini` command, with the process's own files.

use trufa::host::SystemHost;

/// The engine needs more than some systems give the main thread.
const STACK_BYTES: usize = 8 << 20;

fn main() -> std::io::Result<()> {
    let arguments = std::env::args_os().map(|argument| argument.into_encoded_bytes()).collect();
    let engine = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(|| mini::run_command(Box::new(SystemHost::new()), arguments))?;
    std::process::exit(engine.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}
