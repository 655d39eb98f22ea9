//! A host whose clock moves only when a test moves it, and which keeps what it is given.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use trufa::host::{ExitStatus, Host, HostError, OpenMode, Stream};

#[derive(Default)]
pub struct World {
    pub clock: Duration,
    /// The unread part of the only file, `test.mini`.
    pub file: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
    pub log: Vec<String>,
}

#[derive(Clone, Default)]
pub struct TestHost(Arc<Mutex<World>>);

impl TestHost {
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }
}

impl Host for TestHost {
    fn now(&mut self) -> Duration {
        self.world().clock
    }

    fn log(&mut self, line: &str) {
        self.world().log.push(line.into());
    }

    fn open(&mut self, path: &[u8], _: OpenMode) -> Result<Stream, HostError> {
        if path == b"test.mini" { Ok(Stream::new(3)) } else { Err(HostError::refused()) }
    }

    fn read(&mut self, _: Stream, buffer: &mut [u8]) -> Result<usize, HostError> {
        let file = &mut self.world().file;
        let count = file.len().min(buffer.len());
        buffer[..count].copy_from_slice(file.drain(..count).as_slice());
        Ok(count)
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
        let World { stdout, stderr, .. } = &mut *self.world();
        (if stream == Stream::STDOUT { stdout } else { stderr }).push_str(str::from_utf8(bytes).unwrap());
        Ok(())
    }

    fn close(&mut self, _: Stream) -> Result<Option<ExitStatus>, HostError> {
        Ok(None)
    }
}
