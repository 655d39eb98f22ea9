//! The interactive loop. The host may have a line editor for it.

use super::report;
use super::session::{call_protected, failure, next_action};
use crate::heap::OutOfMemory;
use crate::host::{EditedLine, Stream};
use crate::lua::lang::{NativeResult, Vm};
use crate::lua::library;
use crate::lua::library::chunks::{Loaded, load_text};
use crate::lua::library::io;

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
fn read_line(vm: &mut Vm, global: &str, default: &[u8]) -> Result<EditedLine, OutOfMemory> {
    let custom = vm.language.globals.named(vm, global);
    let prompt = if custom.is_nil() { default } else { library::to_text(vm, custom)?.bytes() };
    io::flush_output(vm);
    Ok(vm.host.edit_line(prompt).unwrap_or_else(|| {
        io::prompt_for_line(vm, Stream::STDOUT, prompt).map_or(EditedLine::End, EditedLine::Entered)
    }))
}

/// An expression, or as many lines as make a statement. `None` at the end of the input.
fn read_chunk(vm: &mut Vm) -> Result<Option<Loaded>, OutOfMemory> {
    loop {
        let source = match read_line(vm, "_PROMPT", b"> ")? {
            EditedLine::Entered(line) => line,
            EditedLine::Cancelled => continue,
            EditedLine::End => return Ok(None),
        };
        if let Some(loaded) = complete(vm, source)? {
            return Ok(Some(loaded));
        }
    }
}

/// Asks for more lines while a statement is unfinished. `None` if the user gives it up.
fn complete(vm: &mut Vm, mut source: Vec<u8>) -> Result<Option<Loaded>, OutOfMemory> {
    // As in Lua 5.2, `=` stands for `return`.
    if let Some(rest) = source.strip_prefix(b"=") {
        source = [b"return ", rest].concat();
    }
    if let Ok(chunk) = load_text(vm, &[b"return ", &*source, b";"].concat(), CHUNK_NAME) {
        return Ok(Some(Ok(chunk)));
    }
    loop {
        let loaded = load_text(vm, &source, CHUNK_NAME);
        if !loaded.as_ref().is_err_and(|message| message.ends_with(b"<eof>")) {
            return Ok(Some(loaded));
        }
        match read_line(vm, "_PROMPT2", b">> ")? {
            EditedLine::Entered(line) => source.extend([b"\n", &*line].concat()),
            EditedLine::Cancelled => return Ok(None),
            EditedLine::End => return Ok(Some(loaded)),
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
