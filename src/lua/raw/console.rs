//! The standard streams, through the same buffers as `print` and `io.read`.

use super::Context;
use crate::host::{EditedLine, Stream};
use crate::lua::library::io;

/// The console. Each of these is `[-0, +0]`.
impl Context<'_> {
    /// `lua_writestring`. As `print` does, it ignores a failure.
    pub fn write_output(&mut self, bytes: &[u8]) {
        io::write_standard(self.0, Stream::STDOUT, bytes);
    }

    /// `lua_writestringerror`. It ignores a failure.
    pub fn write_error(&mut self, bytes: &[u8]) {
        io::write_standard(self.0, Stream::STDERR, bytes);
    }

    /// `lua_readline`: shows a prompt and reads a line, with the host's line editor if it has one.
    pub fn read_line(&mut self, prompt: &[u8]) -> EditedLine {
        io::flush_output(self.0);
        self.0.host.edit_line(prompt).unwrap_or_else(|| {
            io::prompt_for_line(self.0, Stream::STDOUT, prompt).map_or(EditedLine::End, EditedLine::Entered)
        })
    }

    /// `lua_warning` with `"@on"` or `"@off"`. Warnings are off at first.
    pub fn set_warnings(&mut self, are_on: bool) {
        self.0.language.library.warns = are_on;
    }
}
