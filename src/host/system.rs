//! The host of a native process, which grants all that the operating system does.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, IsTerminal, Read, Seek, SeekFrom, Write};
use std::process::{self, Child, Stdio};
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::interrupt::Interrupt;
use super::{EditedLine, ExitStatus, Host, HostError, LocalZone, OpenMode, Pipe, Stream, os};

const STANDARD_STREAMS: usize = 3;

/// The process's own files, environment, clocks and shell.
pub struct SystemHost {
    start: Instant,
    /// Indexed by stream number. The standard streams are duplicates, which escape Rust's buffers.
    streams: Vec<Option<OpenStream>>,
    /// Installed on first use, since most programs that embed an engine have their own plans for Ctrl-C.
    interrupt: Option<Interrupt>,
    line_editor: Option<Box<dyn LineEditor>>,
}

/// Serves the methods of [`Host`] that have these names. A function serves for the first alone.
#[allow(unused_variables)]
pub trait LineEditor: Send {
    /// See [`Host::edit_line`].
    fn edit_line(&mut self, prompt: &[u8]) -> Option<EditedLine>;

    /// See [`Host::add_history`].
    fn add_history(&mut self, statement: &[u8]) {}

    /// See [`Host::set_completions`].
    fn set_completions(&mut self, names: &str) {}
}

impl<F: FnMut(&[u8]) -> Option<EditedLine> + Send> LineEditor for F {
    fn edit_line(&mut self, prompt: &[u8]) -> Option<EditedLine> {
        self(prompt)
    }
}

#[derive(Debug)]
struct OpenStream {
    /// `None` once it has been detached.
    file: Option<File>,
    child: Option<Child>,
}

impl SystemHost {
    /// A host with the process's standard streams open.
    pub fn new() -> Self {
        let standard: [_; STANDARD_STREAMS] =
            [os::duplicate(io::stdin()), os::duplicate(io::stdout()), os::duplicate(io::stderr())];
        let streams = standard.map(|file| Some(OpenStream { file: file.ok(), child: None })).into();
        Self { start: Instant::now(), streams, interrupt: None, line_editor: None }
    }

    /// Gives the host a function for [`Host::edit_line`].
    pub fn with_line_editor(self, editor: impl FnMut(&[u8]) -> Option<EditedLine> + Send + 'static) -> Self {
        self.with_editor(editor)
    }

    /// Gives the host a line editor that may also keep a history, and complete names.
    pub fn with_editor(self, editor: impl LineEditor + 'static) -> Self {
        Self { line_editor: Some(Box::new(editor)), ..self }
    }

    fn add(&mut self, file: File, child: Option<Child>) -> Stream {
        let free = (STANDARD_STREAMS..self.streams.len()).find(|&id| self.streams[id].is_none());
        let id = free.unwrap_or_else(|| {
            self.streams.push(None);
            self.streams.len() - 1
        });
        self.streams[id] = Some(OpenStream { file: Some(file), child });
        Stream::new(id as u32)
    }

    fn file(&self, stream: Stream) -> Result<&File, HostError> {
        let open = self.streams.get(stream.id() as usize).and_then(Option::as_ref);
        open.and_then(|open| open.file.as_ref()).ok_or_else(HostError::bad_stream)
    }
}

impl Default for SystemHost {
    fn default() -> Self {
        Self::new()
    }
}

impl Host for SystemHost {
    fn now(&mut self) -> Duration {
        self.start.elapsed()
    }

    fn cpu_time(&mut self) -> Duration {
        os::cpu_time()
    }

    fn wall_time(&mut self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn local_zone(&mut self, unix_seconds: i64) -> LocalZone {
        let Ok(zone) = TimeZone::try_system() else { return LocalZone::utc() };
        let nearest = if unix_seconds < 0 { Timestamp::MIN } else { Timestamp::MAX };
        let rule = zone.to_offset_info(Timestamp::from_second(unix_seconds).unwrap_or(nearest));
        LocalZone::new(rule.offset().seconds(), rule.dst().is_dst(), rule.abbreviation())
    }

    fn random_seed(&mut self) -> u64 {
        RandomState::new().hash_one(())
    }

    fn environment(&mut self, name: &[u8]) -> Option<Vec<u8>> {
        std::env::var_os(os::text(name)).map(|value| value.into_encoded_bytes())
    }

    fn open(&mut self, path: &[u8], mode: OpenMode) -> Result<Stream, HostError> {
        let mut file = File::options()
            .read(mode.reads())
            .write(mode.writes())
            .append(mode.appends())
            .create(mode.creates())
            .truncate(mode.truncates())
            .open(os::text(path))?;
        if mode == OpenMode::APPEND {
            // `fopen` starts at the end. A pipe has none, which is no failure.
            let _ = file.seek(SeekFrom::End(0));
        }
        Ok(self.add(file, None))
    }

    fn read(&mut self, stream: Stream, buffer: &mut [u8]) -> Result<usize, HostError> {
        let mut file = self.file(stream)?;
        loop {
            let result = match self.interrupt.as_ref().filter(|_| stream == Stream::STDIN) {
                Some(interrupt) => interrupt.read(file, buffer).ok_or_else(HostError::interrupted)?,
                None => file.read(buffer),
            };
            if !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {
                return result.map_err(os::transfer_error);
            }
        }
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
        self.file(stream)?.write_all(bytes).map_err(os::transfer_error)
    }

    fn seek(&mut self, stream: Stream, to: SeekFrom) -> Result<u64, HostError> {
        Ok(self.file(stream)?.seek(to)?)
    }

    fn close(&mut self, stream: Stream) -> Result<Option<ExitStatus>, HostError> {
        let open = self.streams.get_mut(stream.id() as usize).and_then(Option::take);
        let OpenStream { file, child } = open.ok_or_else(HostError::bad_stream)?;
        // A command may be waiting for the end of its input.
        drop(file);
        Ok(child.map(|mut child| child.wait()).transpose()?.map(exit_status))
    }

    #[cfg(unix)]
    fn detach(&mut self, stream: Stream) -> Option<std::os::fd::OwnedFd> {
        Some(self.streams.get_mut(stream.id() as usize)?.as_mut()?.file.take()?.into())
    }

    #[cfg(windows)]
    fn follows_windows(&self) -> bool {
        true
    }

    #[cfg(windows)]
    fn program_folder(&mut self) -> Option<Vec<u8>> {
        Some(std::env::current_exe().ok()?.parent()?.as_os_str().as_encoded_bytes().to_vec())
    }

    fn is_terminal(&mut self, stream: Stream) -> bool {
        self.file(stream).is_ok_and(|file| file.is_terminal())
    }

    fn edit_line(&mut self, prompt: &[u8]) -> Option<EditedLine> {
        self.line_editor.as_mut()?.edit_line(prompt)
    }

    fn add_history(&mut self, statement: &[u8]) {
        if let Some(editor) = &mut self.line_editor {
            editor.add_history(statement);
        }
    }

    fn set_completions(&mut self, names: &str) {
        if let Some(editor) = &mut self.line_editor {
            editor.set_completions(names);
        }
    }

    fn catch_interrupt(&mut self, catches: bool) {
        if catches && self.interrupt.is_none() {
            // Without a handler, Ctrl-C still ends the process.
            self.interrupt = Interrupt::install().ok();
        }
        if let Some(interrupt) = &mut self.interrupt {
            interrupt.set_catching(catches);
        }
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.as_ref().is_some_and(Interrupt::is_caught)
    }

    fn temporary_file(&mut self) -> Result<Stream, HostError> {
        Ok(self.add(tempfile::tempfile()?, None))
    }

    fn temporary_name(&mut self) -> Result<Vec<u8>, HostError> {
        let file = tempfile::Builder::new().prefix("trufa_").disable_cleanup(true).tempfile()?;
        Ok(file.path().as_os_str().as_encoded_bytes().to_vec())
    }

    fn remove(&mut self, path: &[u8]) -> Result<(), HostError> {
        let path = os::text(path);
        let is_folder = fs::symlink_metadata(&path).is_ok_and(|metadata| metadata.is_dir());
        Ok(if is_folder { fs::remove_dir(path) } else { fs::remove_file(path) }?)
    }

    fn rename(&mut self, from: &[u8], to: &[u8]) -> Result<(), HostError> {
        Ok(fs::rename(os::text(from), os::text(to))?)
    }

    fn has_shell(&mut self) -> bool {
        self.execute(b"exit 0") == Ok(ExitStatus::Exited(0))
    }

    fn execute(&mut self, command: &[u8]) -> Result<ExitStatus, HostError> {
        Ok(exit_status(os::shell(command).status()?))
    }

    fn spawn(&mut self, command: &[u8], pipe: Pipe) -> Result<Stream, HostError> {
        let (reader, writer) = io::pipe()?;
        let mut shell = os::shell(command);
        let ours = match pipe {
            Pipe::Read => {
                shell.stdout(Stdio::from(writer));
                os::Owned::from(reader)
            }
            Pipe::Write => {
                shell.stdin(Stdio::from(reader));
                os::Owned::from(writer)
            }
        };
        let child = shell.spawn()?;
        Ok(self.add(ours.into(), Some(child)))
    }
}

fn exit_status(status: process::ExitStatus) -> ExitStatus {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return ExitStatus::Signaled(signal);
    }
    ExitStatus::Exited(status.code().unwrap_or(-1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_all(host: &mut SystemHost, stream: Stream) -> Vec<u8> {
        let (mut bytes, mut buffer) = (Vec::new(), [0; 4]);
        while let count @ 1.. = host.read(stream, &mut buffer).unwrap() {
            bytes.extend(&buffer[..count]);
        }
        bytes
    }

    #[test]
    fn files_follow_their_modes() {
        let mut host = SystemHost::new();
        let path = host.temporary_name().unwrap();
        for (mode, bytes) in [("w", "lost"), ("wb", "one"), ("a", " two"), ("r+b", "O")] {
            let file = host.open(&path, OpenMode::parse(mode.as_bytes()).unwrap()).unwrap();
            host.write(file, bytes.as_bytes()).unwrap();
            assert_eq!(host.close(file), Ok(None));
        }
        let file = host.open(&path, OpenMode::READ).unwrap();
        assert_eq!(read_all(&mut host, file), b"One two");
        assert_eq!(host.seek(file, SeekFrom::End(-3)), Ok(4));
        assert_eq!(host.seek(file, SeekFrom::Start(u64::MAX)), Err(HostError::invalid_argument()));
        assert_eq!(host.write(file, b"x"), Err(HostError::bad_stream()));
        host.close(file).unwrap();
        assert_eq!(host.close(file), Err(HostError::bad_stream()));
        host.remove(&path).unwrap();
        assert_eq!(host.open(&path, OpenMode::READ), Err(HostError::new(2, "No such file or directory")));
    }

    #[test]
    fn malformed_modes_are_refused() {
        for mode in ["", "b", "rw", "rb+", "r++"] {
            assert_eq!(OpenMode::parse(mode.as_bytes()), None, "{mode}");
        }
    }

    #[test]
    #[cfg(unix)]
    fn commands_report_how_they_ended() {
        let mut host = SystemHost::new();
        assert_eq!(host.execute(b"kill -9 $$"), Ok(ExitStatus::Signaled(9)));
        let output = host.spawn(b"echo hello; exit 3", Pipe::Read).unwrap();
        assert_eq!(read_all(&mut host, output), b"hello\n");
        assert_eq!(host.close(output), Ok(Some(ExitStatus::Exited(3))));
        let input = host.spawn(b"exit $(cat)", Pipe::Write).unwrap();
        host.write(input, b"7").unwrap();
        assert_eq!(host.close(input), Ok(Some(ExitStatus::Exited(7))));
    }
}
