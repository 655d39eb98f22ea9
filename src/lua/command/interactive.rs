//! The interactive loop, without line editing.

use super::report;
use super::session::{call_protected, failure, next_action};
use crate::heap::OutOfMemory;
use crate::host::Stream;
use crate::lua::library::chunks::{Loaded, load_text};
use crate::lua::library::{self, io};
use crate::lua::{NativeResult, Vm};

const CHUNK_NAME: &[u8] = b"=stdin";

/// Reads and runs chunks until the input ends.
pub fn prompt(vm: &mut Vm) -> NativeResult {
    vm.resize_frame(0);
    while let Some(loaded) = read_chunk(vm)? {
        match loaded {
            Ok(chunk) => return call_protected(vm, chunk.into(), &[], show_results),
            Err(message) => report(vm, b"", &message),
        }
    }
    io::write_standard(vm, Stream::STDOUT, b"\n");
    next_action(vm)
}

/// The global of this name can replace the prompt.
fn read_line(vm: &mut Vm, global: &str, default: &[u8]) -> Result<Option<Vec<u8>>, OutOfMemory> {
    let custom = vm.language.globals.named(vm, global);
    let prompt = if custom.is_nil() { default } else { library::to_text(vm, custom)?.bytes() };
    Ok(io::prompt_for_line(vm, Stream::STDOUT, prompt))
}

/// An expression, or as many lines as make a statement. `None` at the end of the input.
fn read_chunk(vm: &mut Vm) -> Result<Option<Loaded>, OutOfMemory> {
    let Some(mut source) = read_line(vm, "_PROMPT", b"> ")? else { return Ok(None) };
    let expression = [b"return ", source.strip_prefix(b"=").unwrap_or(&source), b";"].concat();
    if let Ok(chunk) = load_text(vm, &expression, CHUNK_NAME) {
        return Ok(Some(Ok(chunk)));
    }
    loop {
        let loaded = load_text(vm, &source, CHUNK_NAME);
        let is_incomplete = loaded.as_ref().is_err_and(|message| message.ends_with(b"<eof>"));
        match if is_incomplete { read_line(vm, "_PROMPT2", b">> ")? } else { None } {
            Some(line) => source.extend([b"\n", &*line].concat()),
            None => return Ok(Some(loaded)),
        }
    }
}

fn show_results(vm: &mut Vm) -> NativeResult {
    if let Some(message) = failure(vm, 0)? {
        report(vm, b"", message);
        return prompt(vm);
    }
    let (results, print) = (vm.arguments()[1..].to_vec(), vm.language.globals.named(vm, "print"));
    if results.is_empty() {
        return prompt(vm);
    }
    vm.resize_frame(0);
    call_protected(vm, print, &results, |vm| {
        if let Some(message) = failure(vm, 0)? {
            report(vm, b"", &[b"error calling 'print' (", message, b")"].concat());
        }
        prompt(vm)
    })
}
