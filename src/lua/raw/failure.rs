//! What a host learns of a run that failed.

use crate::heap::{Str, Value};
use crate::lua::dialect::Dialect;
use crate::lua::lang::error::OUT_OF_MEMORY;
use crate::lua::lang::levels::{self, Frame};
use crate::lua::lang::load::shown_name;
use crate::lua::lang::state::{Event, Type};
use crate::lua::lang::{NativeResult, Vm, operators};
use crate::lua::library;
use crate::vm::{self, Run};

/// The status code of a [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// `LUA_ERRSYNTAX`.
    Syntax,
    /// `LUA_ERRRUN`. It is also what `os.exit` gives.
    Runtime,
    /// `LUA_ERRMEM`.
    Memory,
    /// The host cancelled the run.
    Interrupted,
    /// The run's deadline passed.
    TimedOut,
    /// The engine's [`Fuel`](super::Fuel) ran out.
    OutOfFuel,
}

/// Why a chunk did not load, or a call did not return.
#[derive(Debug)]
#[non_exhaustive]
pub struct Failure {
    /// What went wrong.
    pub kind: FailureKind,
    /// The error's text, or what its `__tostring` gave.
    pub message: String,
    /// Whether a value was raised.
    pub has_value: bool,
    /// The Lua functions that were running, innermost first.
    pub frames: Vec<Frame>,
}

#[derive(Default)]
pub(super) struct Report {
    /// What the error's `__tostring` gave.
    text: Option<String>,
    frames: Vec<Frame>,
    /// How a float is shown.
    dialect: Dialect,
}

impl Failure {
    /// `frames` are those that the run has left, which are none after an error that was handled.
    pub(super) fn new(reason: vm::Failure, report: Report, frames: Vec<Frame>) -> Failure {
        let (kind, message) = match reason {
            vm::Failure::Error(error) => return Failure::of_error(error, report),
            vm::Failure::Halted(code) => {
                (FailureKind::Runtime, format!("the script exited with code {code}"))
            }
            vm::Failure::TimedOut => (FailureKind::TimedOut, "timed out".into()),
            vm::Failure::OutOfFuel => (FailureKind::OutOfFuel, "the budget is spent".into()),
            vm::Failure::Cancelled => (FailureKind::Interrupted, "aborted".into()),
            _ => {
                (FailureKind::Runtime, "stack overflow (too many nested calls from the host into Lua)".into())
            }
        };
        Failure { kind, message, has_value: false, frames }
    }

    /// For what has left no frames.
    pub(super) fn of_reason(reason: vm::Failure) -> Failure {
        Failure::new(reason, Report::default(), Vec::new())
    }

    fn of_error(error: Value, Report { text, frames, dialect }: Report) -> Failure {
        let mut bytes = Vec::new();
        let message = match operators::write_text(&mut bytes, error, dialect) {
            true => String::from_utf8_lossy(&bytes).into(),
            false => {
                text.unwrap_or_else(|| format!("(error object is a {} value)", Type::of(error.tag()).name()))
            }
        };
        Failure {
            kind: if bytes == OUT_OF_MEMORY { FailureKind::Memory } else { FailureKind::Runtime },
            message,
            has_value: true,
            frames,
        }
    }

    pub(super) fn of_loading(message: &[u8], chunk_name: &[u8]) -> Failure {
        let kind = if message == OUT_OF_MEMORY { FailureKind::Memory } else { FailureKind::Syntax };
        let message = String::from_utf8_lossy(message).into_owned();
        let source = shown_name(chunk_name).to_string();
        let line = message.strip_prefix(&source).and_then(|rest| rest.split(':').nth(1)?.parse().ok());
        let frames = line.map(|line| Frame { name: "main".into(), source, line }).into_iter().collect();
        Failure { kind, message, has_value: false, frames }
    }
}

/// The message handler. It leaves the error as it is.
pub(super) fn record(vm: &mut Vm) -> NativeResult {
    fn finish(vm: &mut Vm) -> NativeResult {
        let text = vm.argument(1).get::<Str>().map(|text| text.to_text());
        let frames = levels::frames_of_error(vm, vm.running(), vm.argument(0));
        let run = vm.current_run().map_or(0, Run::number) as usize;
        let reports = &mut vm.language.embedder.reports;
        reports.resize_with(reports.len().max(run + 1), || None);
        reports[run] = Some(Report { text, frames, dialect: vm.language.dialect });
        vm.give(vm.argument(0))
    }
    let error = vm.argument(0);
    match vm.language.metamethod(error, Event::ToString) {
        method if method.is_nil() || operators::is_text(error) => finish(vm),
        method => Ok(library::call(vm, [method, error], 1, finish)),
    }
}
