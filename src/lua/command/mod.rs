//! The `trufa` command, on any host. It stands in for `lua`.

mod host;
mod interactive;
mod invocation;
mod limits;
mod session;

pub use host::CommandHost;
use invocation::{Action, Invocation, Refusal, VERSION};

use crate::heap::{OutOfMemory, Value};
use crate::host::{Host, Stream};
use crate::lua::lang::{Lua, Vm};
use crate::lua::library;
use crate::lua::library::{Permissions, io};
use crate::lua::object::table::Table;
use crate::vm::{Bounds, Failure};

const PREFIX: &[u8] = b"trufa: ";
const FAILED: i32 = 1;
/// As for the `timeout` command.
const TIMED_OUT: i32 = 124;

/// Runs a command line, whose first word is the program's name, and gives the exit code.
pub fn run_command(mut host: Box<dyn Host>, arguments: Vec<Vec<u8>>) -> i32 {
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
        invocation.actions.splice(0..0, initial_action(&mut *host));
    }
    let mut vm = Lua::start(host, invocation.options.clone());
    let code = run(&mut vm, invocation, &arguments).unwrap_or_else(|message| {
        report(&mut vm, PREFIX, message.as_bytes());
        FAILED
    });
    io::flush_all(&mut vm);
    vm.finish();
    code
}

/// What `LUA_INIT` asks for.
fn initial_action(host: &mut dyn Host) -> Option<Action> {
    ["LUA_INIT_5_4", "LUA_INIT"].into_iter().find_map(|name| {
        let text = host.environment(name.as_bytes())?;
        Some(match text.strip_prefix(b"@") {
            Some(path) => Action::RunFile(Some(path.into())),
            None => Action::Evaluate(text, format!("={name}").into()),
        })
    })
}

fn run(vm: &mut Vm, invocation: Invocation, words: &[Vec<u8>]) -> Result<i32, String> {
    vm.open_events_file()?;
    prepare(vm, &invocation, words).map_err(|OutOfMemory| "not enough memory")?;
    if invocation.shows_version {
        io::write_standard(vm, Stream::STDOUT, VERSION.as_bytes());
    }
    let session = session::new(vm, invocation.actions);
    let (limits, mut bounds) = (invocation.limits, Bounds::default());
    vm.heap.set_limit(limits.memory.unwrap_or(usize::MAX));
    bounds.deadline = limits.timeout.map(|timeout| vm.host.now().saturating_add(timeout));
    match vm.run_within(session.into(), &[], bounds) {
        Err(Failure::TimedOut) => {
            let seconds = limits.timeout.unwrap_or_default().as_secs_f64();
            report(vm, PREFIX, format!("timed out after {seconds} s").as_bytes());
            Ok(TIMED_OUT)
        }
        Ok(_) => Ok(0),
        Err(Failure::Halted(code)) => Ok(code),
        Err(Failure::Error(error)) => {
            Err(library::to_text(vm, error)
                .map_or_else(|_| "not enough memory".into(), |text| text.to_text()))
        }
        Err(failure) => Err(format!("{failure:?}")),
    }
}

fn prepare(vm: &mut Vm, invocation: &Invocation, words: &[Vec<u8>]) -> Result<(), OutOfMemory> {
    if invocation.ignores_environment {
        vm.language.registry.set_named(vm, library::NO_ENVIRONMENT, Value::bool(true))?;
    }
    library::open(
        vm,
        if invocation.limits.is_sandboxed { Permissions::sandbox() } else { Permissions::ALL },
    )?;
    let arg = Table::new(vm);
    for (index, word) in (-(invocation.script as i64)..).zip(words) {
        let word = library::new_string(vm, word)?;
        arg.set_item(&mut vm.heap, index, word)?;
    }
    vm.language.globals.set_named(vm, "arg", arg)
}

fn report(vm: &mut Vm, prefix: &[u8], message: &[u8]) {
    io::write_standard(vm, Stream::STDERR, &[prefix, message, b"\n"].concat());
}
