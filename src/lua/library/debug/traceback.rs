//! Tracebacks.

use super::{reveal_in_subject, subject};
use crate::heap::{Gc, OutOfMemory, Str};
use crate::lua::lang::{NativeResult, Vm, names, operators, work};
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
    reveal_in_subject(vm, i32::MAX.into(), |vm| {
        let (coroutine, first) = subject(vm);
        let (message, level) =
            (vm.optional_bytes(first)?, vm.optional_int(first + 1, (coroutine == vm.running()).into())?);
        let text = traceback_from(vm, coroutine, usize::try_from(level).unwrap_or(usize::MAX), message)?;
        vm.give(text)
    })
}

/// The message, and the frames from a level down. They must be visible.
pub fn traceback_from(
    vm: &mut Vm,
    coroutine: Coroutine,
    level: usize,
    message: Option<&[u8]>,
) -> Result<Gc<Str>, OutOfMemory> {
    let depth = vm.with_thread(coroutine, |thread| thread.frames().len());
    vm.spend(work::for_slots(depth));
    let frames: Vec<usize> = vm.with_thread(coroutine, |thread| names::levels(thread).skip(level).collect());
    let mut out = Buffer::of(vm, b"stack traceback:".to_vec());
    let mut rest = &frames[..];
    // Lua 5.4 counts one level fewer than it skips.
    if let Some(skipped @ 1..) = frames.len().checked_sub(FIRST_LEVELS + LAST_LEVELS + 1) {
        frames[..FIRST_LEVELS].iter().try_for_each(|&index| write_frame(vm, &mut out, coroutine, index))?;
        out.append(format!("\n\t...\t(skipping {skipped} levels)").as_bytes())?;
        rest = &frames[frames.len() - LAST_LEVELS..];
    }
    rest.iter().try_for_each(|&index| write_frame(vm, &mut out, coroutine, index))?;
    vm.heap.join(&[message.unwrap_or_default(), if message.is_some() { b"\n" } else { b"" }, &out.0])
}

fn write_frame(vm: &mut Vm, out: &mut Buffer, coroutine: Coroutine, index: usize) -> Result<(), OutOfMemory> {
    let (function, place, called_as, is_tail_call) = vm.with_thread(coroutine, |thread| {
        let frame = &thread.frames()[index];
        (
            thread.function_of(frame),
            names::place_of(frame).or(names::is_stripped(frame).then(|| "?: ".into())),
            names::called_as(thread, index),
            frame.is_tail_call(),
        )
    });
    let name = match (names::global_name(vm, function.into()), called_as, function.target.signature()) {
        (Some(name), ..) => [b"function '", &*name, b"'"].concat(),
        (_, Some(name), _) => [name.kind.as_bytes(), b" '", &name.name, b"'"].concat(),
        (.., Some(signature)) if signature.line == 0 => "main chunk".into(),
        (.., Some(signature)) => format!("function <{}:{}>", signature.source, signature.line).into(),
        _ => "?".into(),
    };
    let tail_calls: &[u8] = if is_tail_call { b"\n\t(...tail calls...)" } else { b"" };
    out.append_all(&[b"\n\t", place.as_deref().unwrap_or("[C]: ").as_bytes(), b"in ", &name, tail_calls])
}
