//! The guest's end.

use std::time::Duration;

use serde::Deserialize;
use trufa::host::{EditedLine, ExitStatus, Host, HostError, LocalZone, OpenMode, Pipe, SeekFrom, Stream};

use crate::wire::{Error, Line, Request, Status};

/// Reads and writes cross in pieces, so that a huge string needs no copy of its own size.
const MAX_PIECE_BYTES: usize = 1 << 16;

/// A host in another address space.
pub struct Remote {
    exchange: fn(&mut Vec<u8>),
    message: Vec<u8>,
}

impl Remote {
    /// `exchange` replaces a request with what [`answer`](crate::answer) makes of it.
    pub fn new(exchange: fn(&mut Vec<u8>)) -> Self {
        Self { exchange, message: Vec::new() }
    }

    /// The words of the command line.
    pub fn arguments(&mut self) -> Vec<Vec<u8>> {
        self.ask(Request::Arguments)
    }

    fn ask<'a, T: Deserialize<'a>>(&'a mut self, request: Request) -> T {
        self.message.clear();
        let buffer = std::mem::take(&mut self.message);
        self.message = postcard::to_extend(&request, buffer).expect("a vector takes any request");
        (self.exchange)(&mut self.message);
        postcard::from_bytes(&self.message).expect("both ends agree on the reply's type")
    }

    fn attempt<'a, T: Deserialize<'a>>(&'a mut self, request: Request) -> Result<T, HostError> {
        Ok(self.ask::<Result<T, Error>>(request)?)
    }
}

// A method left to its default would quietly differ from the native host.
#[deny(clippy::missing_trait_methods)]
impl Host for Remote {
    fn now(&mut self) -> Duration {
        self.ask(Request::Now)
    }

    fn cpu_time(&mut self) -> Duration {
        self.ask(Request::CpuTime)
    }

    fn wall_time(&mut self) -> Duration {
        self.ask(Request::WallTime)
    }

    fn local_zone(&mut self, unix_seconds: i64) -> LocalZone {
        let (offset, is_daylight_saving, name): (_, _, &str) = self.ask(Request::LocalZone { unix_seconds });
        LocalZone::new(offset, is_daylight_saving, name)
    }

    fn random_seed(&mut self) -> u64 {
        self.ask(Request::RandomSeed)
    }

    fn log(&mut self, line: &str) {
        self.ask(Request::Log { line })
    }

    fn environment(&mut self, name: &[u8]) -> Option<Vec<u8>> {
        self.ask(Request::Environment { name })
    }

    fn open(&mut self, path: &[u8], mode: OpenMode) -> Result<Stream, HostError> {
        self.attempt(Request::Open { path, mode: mode.as_str() }).map(Stream::new)
    }

    fn read(&mut self, stream: Stream, buffer: &mut [u8]) -> Result<usize, HostError> {
        let limit = buffer.len().min(MAX_PIECE_BYTES);
        let bytes: &[u8] = self.attempt(Request::Read { stream: stream.id(), limit })?;
        buffer[..bytes.len()].copy_from_slice(bytes);
        Ok(bytes.len())
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
        // An empty write still finds out whether the stream is open.
        let mut pieces = bytes.chunks(MAX_PIECE_BYTES).chain(bytes.is_empty().then_some(bytes));
        pieces.try_for_each(|bytes| self.attempt(Request::Write { stream: stream.id(), bytes }))
    }

    fn seek(&mut self, stream: Stream, to: SeekFrom) -> Result<u64, HostError> {
        self.attempt(Request::Seek { stream: stream.id(), to })
    }

    fn close(&mut self, stream: Stream) -> Result<Option<ExitStatus>, HostError> {
        Ok(self.attempt::<Option<Status>>(Request::Close { stream: stream.id() })?.map(Into::into))
    }

    fn is_terminal(&mut self, stream: Stream) -> bool {
        self.ask(Request::IsTerminal { stream: stream.id() })
    }

    fn edit_line(&mut self, prompt: &[u8]) -> Option<EditedLine> {
        self.ask::<Option<Line>>(Request::EditLine { prompt }).map(|Line(line)| line)
    }

    fn add_history(&mut self, statement: &[u8]) {
        self.ask(Request::AddHistory { statement })
    }

    fn set_completions(&mut self, names: &str) {
        self.ask(Request::SetCompletions { names })
    }

    /// A descriptor would mean nothing at this end.
    #[cfg(unix)]
    fn detach(&mut self, _: Stream) -> Option<std::os::fd::OwnedFd> {
        None
    }

    /// A guest is the same on every system.
    #[cfg(windows)]
    fn follows_windows(&self) -> bool {
        false
    }

    #[cfg(windows)]
    fn program_folder(&mut self) -> Option<Vec<u8>> {
        None
    }

    fn catch_interrupt(&mut self, catches: bool) {
        self.ask(Request::CatchInterrupt { catches })
    }

    fn is_interrupted(&self) -> bool {
        Self::new(self.exchange).ask(Request::IsInterrupted)
    }

    fn temporary_file(&mut self) -> Result<Stream, HostError> {
        self.attempt(Request::TemporaryFile).map(Stream::new)
    }

    fn temporary_name(&mut self) -> Result<Vec<u8>, HostError> {
        self.attempt(Request::TemporaryName)
    }

    fn remove(&mut self, path: &[u8]) -> Result<(), HostError> {
        self.attempt(Request::Remove { path })
    }

    fn rename(&mut self, from: &[u8], to: &[u8]) -> Result<(), HostError> {
        self.attempt(Request::Rename { from, to })
    }

    fn has_shell(&mut self) -> bool {
        self.ask(Request::HasShell)
    }

    fn execute(&mut self, command: &[u8]) -> Result<ExitStatus, HostError> {
        self.attempt::<Status>(Request::Execute { command }).map(Into::into)
    }

    fn spawn(&mut self, command: &[u8], pipe: Pipe) -> Result<Stream, HostError> {
        self.attempt(Request::Spawn { command, writes: pipe == Pipe::Write }).map(Stream::new)
    }
}
