//! What [`SystemHost`](super::SystemHost) does in Unix's own way.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
pub use std::os::fd::OwnedFd as Owned;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use super::HostError;

pub fn text(bytes: &[u8]) -> OsString {
    OsString::from_vec(bytes.to_vec())
}

pub fn duplicate(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

pub fn shell(command: &[u8]) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.arg0("sh").arg("-c").arg(text(command));
    shell
}

pub fn cpu_time() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    time.try_into().unwrap_or_default()
}

/// Of a read or a write.
pub fn transfer_error(error: io::Error) -> HostError {
    error.into()
}

/// Ends a wait for input at a Ctrl-C. It gets a byte for each signal, which any thread may have received.
#[derive(Debug)]
pub struct Alarm(UnixStream);

impl Alarm {
    /// A Ctrl-C ends the process if the flag is set, and else sets it.
    pub fn install(is_fatal: Arc<AtomicBool>) -> io::Result<Alarm> {
        flag::register_conditional_default(SIGINT, is_fatal.clone())?;
        flag::register(SIGINT, is_fatal)?;
        let (alarm, ringer) = UnixStream::pair()?;
        signal_hook::low_level::pipe::register(SIGINT, ringer)?;
        Ok(Alarm(alarm))
    }

    /// `None` once a Ctrl-C has been caught.
    pub fn read(
        &self,
        mut file: &File,
        buffer: &mut [u8],
        is_caught: impl Fn() -> bool,
    ) -> Option<io::Result<usize>> {
        while !is_caught() {
            let mut sources = [PollFd::new(file, PollFlags::IN), PollFd::new(&self.0, PollFlags::IN)];
            match poll(&mut sources, None) {
                Err(rustix::io::Errno::INTR) => {}
                Ok(_) if sources[0].revents().is_empty() => _ = (&self.0).read(&mut [0]),
                _ => break,
            }
        }
        (!is_caught()).then(|| file.read(buffer))
    }
}
