//! Tracebacks.

use super::subject;
use crate::heap::{Gc, OutOfMemory, Str};
use crate::lua::dialect::Change;
use crate::lua::lang::levels::{Level, levels};
use crate::lua::lang::{NativeResult, Vm, names, operators};
use crate::lua::library::Coroutine;
use crate::lua::library::arguments::Arguments;
use crate::lua::library::buffer::Buffer;

/// A long traceback shows this many levels from each end, as in Lua 5.4.
const FIRST_LEVELS: usize = 10;
const LAST_LEVELS: usize = 11;

pub fn traceback(vm: &mut Vm) -> NativeResult {
    let message = vm.argument(subject(vm).1);
    if !message.is_nil() && !operators::is_text(message) {
        return vm.give(message);
    }
    let (coroutine, first) = subject(vm);
    let message = vm.optional_bytes(first)?;
    let level = vm.optional_int(first + 1, (coroutine == vm.running()).into())?;
    let text = traceback_from(vm, coroutine, usize::try_from(level).unwrap_or(usize::MAX), message)?;
    vm.give(text)
}

/// The message, and the calls from a level down.
pub fn traceback_from(
    vm: &mut Vm,
    coroutine: Coroutine,
    first: usize,
    message: Option<&[u8]>,
) -> Result<Gc<Str>, OutOfMemory> {
    let count = levels(vm, &coroutine).count().saturating_sub(first);
    // Lua 5.4 counts one level fewer than it skips.
    let skipped = count.saturating_sub(FIRST_LEVELS + LAST_LEVELS + 1);
    let left_out = if skipped > 0 { FIRST_LEVELS..count - LAST_LEVELS } else { 0..0 };
    let mut shown = Vec::new();
    for (number, level) in levels(vm, &coroutine).enumerate() {
        if number.checked_sub(first).is_some_and(|index| !left_out.contains(&index)) {
            shown.push(level);
        }
    }
    let mut out = Buffer::of(vm, b"stack traceback:".to_vec());
    for (index, level) in shown.iter().enumerate() {
        if skipped > 0 && index == FIRST_LEVELS {
            out.append(format!("\n\t...\t(skipping {skipped} levels)").as_bytes())?;
        }
        write_level(vm, &mut out, level)?;
    }
    vm.heap.join(&[message.unwrap_or_default(), if message.is_some() { b"\n" } else { b"" }, &out.0])
}

fn write_level(vm: &mut Vm, out: &mut Buffer, level: &Level) -> Result<(), OutOfMemory> {
    let activation = &level.activation;
    let place = level.place().or(level.is_stripped().then(|| "?: ".into()));
    // No module can hold a closure that was never made.
    let global_name = activation.function().and_then(|function| names::global_name(vm, function.into()));
    let called_as = level.called_as();
    let global_name = global_name.filter(|_| called_as.is_none() || !vm.language.has(Change::NewWording));
    let name = match (global_name, called_as, activation.target().signature()) {
        (Some(name), ..) => [b"function '", &*name, b"'"].concat(),
        (_, Some(name), _) => [name.kind.as_bytes(), b" '", &name.name, b"'"].concat(),
        (.., Some(signature)) if signature.line == 0 => "main chunk".into(),
        (.., Some(signature)) => format!("function <{}:{}>", signature.source, signature.line).into(),
        _ => "?".into(),
    };
    let tail_calls: &[u8] = if activation.is_tail_call() { b"\n\t(...tail calls...)" } else { b"" };
    out.append_all(&[b"\n\t", place.as_deref().unwrap_or("[C]: ").as_bytes(), b"in ", &name, tail_calls])
}
