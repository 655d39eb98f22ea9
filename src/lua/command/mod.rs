//! The `trufa` command, on any host. It stands in for `lua`.

mod completion;
mod host;
mod interactive;
mod invocation;
mod limits;
mod session;

pub use host::CommandHost;
use invocation::{Action, Invocation, Refusal, version};
use session::Session;

use crate::host::{Host, Stream};
use crate::lua::raw::{Bounds, Context, Dialect, Engine, FailureKind, OutOfMemory, Permissions};

const PREFIX: &[u8] = b"trufa: ";
const FAILED: i32 = 1;
/// As for the `timeout` command.
const TIMED_OUT: i32 = 124;

/// Runs a command line, whose first word is the program's name, and gives the exit code.
pub fn run_command(host: Box<dyn Host>, arguments: Vec<Vec<u8>>) -> i32 {
    run_command_with(host, arguments, &|_| {})
}

/// As [`run_command`], where `prepare` is given the engine before it is opened, as to allow C modules.
pub fn run_command_with(
    mut host: Box<dyn Host>,
    arguments: Vec<Vec<u8>>,
    prepare: &dyn Fn(&mut Engine),
) -> i32 {
    let mut invocation = match Invocation::parse(&arguments, host.is_terminal(Stream::STDIN)) {
        Ok(invocation) => invocation,
        Err(Refusal::Answer(text)) => {
            return host.write(Stream::STDOUT, text.as_bytes()).map_or(FAILED, |()| 0);
        }
        Err(Refusal::Error(line)) => {
            // There is nowhere left to report a failure to report.
            let _ = host.write(Stream::STDERR, &[PREFIX, line.as_bytes(), b"\n"].concat());
            return FAILED;
        }
    };
    if !invocation.ignores_environment && !invocation.limits.is_sandboxed {
        invocation.actions.splice(0..0, initial_action(&mut *host, invocation.dialect));
    }
    let mut engine = Engine::new(host, invocation.options.clone());
    engine.set_dialect(invocation.dialect);
    prepare(&mut engine);
    let code = run(&mut engine, invocation, &arguments).unwrap_or_else(|message| {
        report(&mut engine.context(), PREFIX, message.as_bytes());
        FAILED
    });
    engine.finish();
    code
}

/// What `LUA_INIT` asks for.
fn initial_action(host: &mut dyn Host, dialect: Dialect) -> Option<Action> {
    [&dialect.variable("LUA_INIT"), "LUA_INIT"].into_iter().find_map(|name| {
        let text = host.environment(name.as_bytes())?;
        Some(match text.strip_prefix(b"@") {
            Some(path) => Action::RunFile(Some(path.into())),
            None => Action::Evaluate(text, format!("={name}").into()),
        })
    })
}

fn run(engine: &mut Engine, invocation: Invocation, words: &[Vec<u8>]) -> Result<i32, String> {
    let limits = invocation.limits;
    let no_memory = |OutOfMemory| "not enough memory";
    if invocation.ignores_environment {
        engine.ignore_environment().map_err(no_memory)?;
    }
    engine.open(if limits.is_sandboxed { Permissions::sandbox() } else { Permissions::ALL })?;
    let context = &mut engine.context();
    define_arg(context, words, invocation.script).map_err(no_memory)?;
    if invocation.shows_version {
        context.write_output(version(invocation.dialect).as_bytes());
    }
    context.set_memory_limit(limits.memory.unwrap_or(usize::MAX));
    let deadline = limits.timeout.map(|timeout| context.host().now().saturating_add(timeout));
    match context.run_program(Session::new(invocation.actions), Bounds { deadline, ..Bounds::default() }) {
        Ok(code) => Ok(code),
        Err(failure) if failure.kind == FailureKind::TimedOut => {
            let seconds = limits.timeout.unwrap_or_default().as_secs_f64();
            report(context, PREFIX, format!("timed out after {seconds} s").as_bytes());
            Ok(TIMED_OUT)
        }
        Err(failure) => Err(failure.message),
    }
}

/// Puts the words into the global `arg`, with the script's at 0.
fn define_arg(context: &mut Context, words: &[Vec<u8>], script: usize) -> Result<(), OutOfMemory> {
    let globals = context.top();
    context.push_globals();
    context.push_string(b"arg")?;
    let arg = context.top();
    context.new_table()?;
    for (index, word) in (-(script as i64)..).zip(words) {
        context.push_integer(index);
        context.push_string(word)?;
        context.raw_set(arg).map_err(|_| OutOfMemory)?;
    }
    context.raw_set_field(globals).map_err(|_| OutOfMemory)?;
    context.pop(1);
    Ok(())
}

/// Pushes a global, whatever the metatable of the globals.
fn push_global(context: &mut Context, name: &str) -> Result<(), OutOfMemory> {
    let globals = context.top();
    context.push_globals();
    context.raw_get_field(globals, name)?;
    context.remove(globals..globals + 1);
    Ok(())
}

fn report(context: &mut Context, prefix: &[u8], message: &[u8]) {
    context.write_error(&[prefix, message, b"\n"].concat());
}
