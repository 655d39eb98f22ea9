//! Line editing and history for the interactive loop.

use std::io::{self, IsTerminal};

use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};
use trufa::host::EditedLine;

/// A function for `SystemHost::with_line_editor`. It edits only where a person is typing.
pub fn new() -> impl FnMut(&[u8]) -> Option<EditedLine> + Send {
    let mut editor = None;
    move |prompt| {
        if editor.is_none() && io::stdin().is_terminal() && io::stdout().is_terminal() {
            // Without the check, the prompt would erase output that has no last line break.
            let config = Config::builder().auto_add_history(true).check_cursor_position(true).build();
            editor = DefaultEditor::with_config(config).ok();
        }
        loop {
            return Some(match editor.as_mut()?.readline(&*String::from_utf8_lossy(prompt)) {
                Ok(line) => EditedLine::Entered(line.into_bytes()),
                Err(ReadlineError::Interrupted) => EditedLine::Cancelled,
                Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    eprintln!("the line is not UTF-8: spell other bytes as escapes, such as \\xe9");
                    continue;
                }
                Err(_) => EditedLine::End,
            });
        }
    }
}
