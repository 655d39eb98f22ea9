//! Reading chunks at a prompt. The host may have a line editor for it.

use super::{completion, push_global, report};
use crate::host::{EditedLine, Stream};
use crate::lua::raw::{Context, Dialect, OutOfMemory};

const CHUNK_NAME: &[u8] = b"=stdin";

/// Whether a chunk has been pushed, or else the message that says why not.
type Loaded = Result<(), Vec<u8>>;

/// An expression, or as many lines as make a statement. `None` at the end of the input.
pub fn read_chunk(context: &mut Context) -> Result<Option<Loaded>, OutOfMemory> {
    if context.host().is_terminal(Stream::STDIN) {
        let names = completion::names(context)?;
        context.host().set_completions(&names);
    }
    loop {
        let mut source = match read_line(context, "_PROMPT", b"> ")? {
            EditedLine::Entered(line) => line,
            EditedLine::Cancelled => continue,
            EditedLine::End => return Ok(None),
        };
        let loaded = complete(context, &mut source)?;
        context.host().add_history(&source);
        if let Some(loaded) = loaded {
            return Ok(Some(loaded));
        }
    }
}

/// The global of this name can replace the prompt.
fn read_line(context: &mut Context, global: &str, default: &[u8]) -> Result<EditedLine, OutOfMemory> {
    let custom = context.top();
    push_global(context, global)?;
    let prompt = if context.is_nil(custom) { default.to_vec() } else { context.describe(custom)? };
    context.pop(1);
    Ok(context.read_line(&prompt))
}

/// Asks for more lines while a statement is unfinished. `None` if the user gives it up.
fn complete(context: &mut Context, source: &mut Vec<u8>) -> Result<Option<Loaded>, OutOfMemory> {
    // As in Lua 5.2, `=` stands for `return`.
    let is_original = context.dialect() == Dialect::Lua54;
    if let Some(rest) = source.strip_prefix(b"=").filter(|_| is_original) {
        *source = [b"return ", rest].concat();
    }
    let expression = context.load_buffer(&[b"return ", &**source, b";"].concat(), CHUNK_NAME);
    if expression.is_ok() {
        return Ok(Some(expression));
    }
    let first_word = source.trim_ascii_start().split(u8::is_ascii_whitespace).next();
    if first_word == Some(b"local") && !is_original {
        report(context, b"", b"warning: locals do not survive across lines in interactive mode");
    }
    loop {
        let loaded = context.load_buffer(source, CHUNK_NAME);
        if !loaded.as_ref().is_err_and(|message| message.ends_with(b"<eof>")) {
            return Ok(Some(loaded));
        }
        match read_line(context, "_PROMPT2", b">> ")? {
            EditedLine::Entered(line) => source.extend([b"\n", &*line].concat()),
            EditedLine::Cancelled => return Ok(None),
            EditedLine::End => return Ok(Some(loaded)),
        }
    }
}
