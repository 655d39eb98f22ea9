//! The engine's only way out: files, clocks, output and randomness.
//!
//! A language's library is written once against [`Host`] and then serves a native process, Node, a browser
//! or a sandbox. Streams are unbuffered and carry bytes, as do names and paths; buffering is the library's.

#[cfg(all(target_arch = "wasm32", feature = "js"))]
mod console;
mod error;
#[cfg(not(target_arch = "wasm32"))]
mod interrupt;
mod signals;
pub(crate) mod stack;
mod stream;
#[cfg(not(target_arch = "wasm32"))]
mod system;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io::Write;
use std::time::Duration;

pub use error::HostError;
pub(crate) use signals::with_signals_blocked;
pub use std::io::SeekFrom;
pub use stream::{ExitStatus, OpenMode, Pipe, Stream};
#[cfg(not(target_arch = "wasm32"))]
pub use system::{LineEditor, SystemHost};
#[cfg(unix)]
use unix as os;
#[cfg(windows)]
use windows as os;

/// What an engine may ask of its surroundings.
///
/// Every method has a default that refuses or does nothing, so a sandbox implements only what it grants.
#[allow(unused_variables)]
pub trait Host: Send {
    /// A monotonic clock, from any fixed starting point.
    fn now(&mut self) -> Duration {
        Duration::ZERO
    }

    /// The processor time that the process has used. Without a measure of it, [`Host::now`] stands in.
    fn cpu_time(&mut self) -> Duration {
        self.now()
    }

    /// The time since 1970-01-01 00:00 UTC.
    fn wall_time(&mut self) -> Duration {
        Duration::ZERO
    }

    /// The local time zone at an instant, given in seconds since 1970-01-01 00:00 UTC.
    fn local_zone(&mut self, unix_seconds: i64) -> LocalZone {
        LocalZone::utc()
    }

    /// A seed that differs between runs. It need not be fit for cryptography.
    fn random_seed(&mut self) -> u64 {
        0
    }

    /// Reports one line of the engine's own diagnostics, given without its line break.
    fn log(&mut self, line: &str) {
        // There is nowhere left to report a failure to report.
        let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
    }

    /// The value of an environment variable.
    fn environment(&mut self, name: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// Opens a file.
    fn open(&mut self, path: &[u8], mode: OpenMode) -> Result<Stream, HostError> {
        Err(HostError::refused())
    }

    /// Waits for some bytes and says how many it stored: 0 only at the end, or for an empty buffer.
    fn read(&mut self, stream: Stream, buffer: &mut [u8]) -> Result<usize, HostError> {
        Err(HostError::refused())
    }

    /// Writes all of `bytes`.
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
        Err(HostError::refused())
    }

    /// Moves a stream's position and returns it. A position that is negative as an `i64` is an error.
    fn seek(&mut self, stream: Stream, to: SeekFrom) -> Result<u64, HostError> {
        Err(HostError::refused())
    }

    /// Closes a stream, whose number may then be used again, even after an error.
    /// For a stream from [`Host::spawn`], waits for the command and says how it ended.
    fn close(&mut self, stream: Stream) -> Result<Option<ExitStatus>, HostError> {
        Err(HostError::refused())
    }

    /// Gives up the descriptor of a stream, which C code is to use from now on. Only [`Host::close`] is then left
    /// to do with the stream. `None` if it has no descriptor.
    #[cfg(unix)]
    fn detach(&mut self, stream: Stream) -> Option<std::os::fd::OwnedFd> {
        None
    }

    /// Whether a library should follow Windows' conventions: text has `\r\n` for a line break, and paths have `\`
    /// between folders. Streams still carry their bytes unchanged.
    #[cfg(windows)]
    fn follows_windows(&self) -> bool {
        false
    }

    /// The folder of the running program, where Windows keeps its modules.
    #[cfg(windows)]
    fn program_folder(&mut self) -> Option<Vec<u8>> {
        None
    }

    /// Whether a stream is an interactive terminal.
    fn is_terminal(&mut self, stream: Stream) -> bool {
        false
    }

    /// Shows a prompt and lets the user edit a line of the standard input. `None` without an editor.
    fn edit_line(&mut self, prompt: &[u8]) -> Option<EditedLine> {
        None
    }

    /// Gives the line editor a statement that the user has entered, which may have several lines.
    fn add_history(&mut self, statement: &[u8]) {}

    /// Gives the line editor all that Tab may complete from now on: a line for each name, such as `string.rep`.
    fn set_completions(&mut self, names: &str) {}

    /// Says whether to catch the next Ctrl-C, which otherwise ends the process, and forgets a caught one.
    fn catch_interrupt(&mut self, catches: bool) {}

    /// Whether a Ctrl-C has been caught. Polls ask, so it must be quick. While it is so, reading
    /// the standard input fails with [`HostError::interrupted`].
    fn is_interrupted(&self) -> bool {
        false
    }

    /// Opens a new file for reading and writing, which is removed once it is closed.
    fn temporary_file(&mut self) -> Result<Stream, HostError> {
        Err(HostError::refused())
    }

    /// Creates an empty file under a fresh name and returns its path. The caller removes it.
    fn temporary_name(&mut self) -> Result<Vec<u8>, HostError> {
        Err(HostError::refused())
    }

    /// Removes a file or an empty folder.
    fn remove(&mut self, path: &[u8]) -> Result<(), HostError> {
        Err(HostError::refused())
    }

    /// Renames a file or a folder.
    fn rename(&mut self, from: &[u8], to: &[u8]) -> Result<(), HostError> {
        Err(HostError::refused())
    }

    /// Whether [`Host::execute`] and [`Host::spawn`] have a shell to run commands in.
    fn has_shell(&mut self) -> bool {
        false
    }

    /// Runs a shell command on the standard streams and waits for it.
    fn execute(&mut self, command: &[u8]) -> Result<ExitStatus, HostError> {
        Err(HostError::refused())
    }

    /// Starts a shell command with its output or its input joined to the returned stream.
    fn spawn(&mut self, command: &[u8], pipe: Pipe) -> Result<Stream, HostError> {
        Err(HostError::refused())
    }
}

/// [`Host::follows_windows`] on any system, so that code for Windows is checked everywhere and costs nothing.
#[cfg(feature = "lua")]
#[inline(always)]
pub(crate) fn follows_windows(_host: &dyn Host) -> bool {
    cfg_select! {
        windows => { _host.follows_windows() }
        _ => { false }
    }
}

/// Grants nothing.
pub(crate) struct NoHost;

impl Host for NoHost {}

/// The process, or in JavaScript its clocks and its console. Elsewhere in WebAssembly it grants nothing.
pub fn default_host() -> Box<dyn Host> {
    cfg_select! {
        not(target_arch = "wasm32") => { Box::new(SystemHost::new()) }
        feature = "js" => { Box::new(console::ConsoleHost::default()) }
        _ => { Box::new(NoHost) }
    }
}

/// What the user gave a line editor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EditedLine {
    /// Without the last line break.
    Entered(Vec<u8>),
    /// Ctrl-C.
    Cancelled,
    /// The input has ended.
    End,
}

/// A time zone's rule at one instant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalZone {
    offset: i32,
    is_daylight_saving: bool,
    abbreviation: String,
}

impl LocalZone {
    /// `offset` is in seconds east of UTC.
    pub fn new(offset: i32, is_daylight_saving: bool, abbreviation: impl Into<String>) -> Self {
        Self { offset, is_daylight_saving, abbreviation: abbreviation.into() }
    }

    /// The zone of a host that knows none.
    pub fn utc() -> Self {
        Self::new(0, false, "UTC")
    }

    /// The seconds to add to UTC to get local time, daylight saving included.
    pub fn offset(&self) -> i32 {
        self.offset
    }

    /// Whether daylight saving is in force.
    pub fn is_daylight_saving(&self) -> bool {
        self.is_daylight_saving
    }

    /// A short name such as `CET`.
    pub fn abbreviation(&self) -> &str {
        &self.abbreviation
    }
}
