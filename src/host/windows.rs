//! What [`SystemHost`](super::SystemHost) does in Windows' own way.
//!
//! # Soundness
//!
//! The system is given only pointers to local values, and handles that are open. Windows runs the handler of Ctrl-C
//! on an ordinary thread of its own, so unlike a signal's handler on Unix it may lock and sleep.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
pub use std::os::windows::io::OwnedHandle as Owned;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use windows_sys::Win32::Foundation::{self as win32, FILETIME};
use windows_sys::Win32::System::IO::CancelIoEx;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};

use super::HostError;

pub fn text(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}

pub fn duplicate(stream: impl AsHandle) -> io::Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}

pub fn shell(command: &[u8]) -> Command {
    let mut shell = Command::new(std::env::var_os("COMSPEC").unwrap_or_else(|| "cmd.exe".into()));
    shell.arg("/C").raw_arg(text(command));
    shell
}

pub fn cpu_time() -> Duration {
    const NANOSECONDS_PER_TICK: u64 = 100;
    let [mut created, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the pointers are to local values, which stay zero if the call fails.
    unsafe { GetProcessTimes(GetCurrentProcess(), &mut created, &mut ended, &mut kernel, &mut user) };
    let ticks = |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    Duration::from_nanos((ticks(kernel) + ticks(user)) * NANOSECONDS_PER_TICK)
}

/// The `errno` and its text that C has on Windows for one of the system's codes.
pub fn error_of(code: u32) -> HostError {
    use win32::*;
    match code {
        ERROR_FILE_NOT_FOUND
        | ERROR_PATH_NOT_FOUND
        | ERROR_INVALID_DRIVE
        | ERROR_BAD_PATHNAME
        | ERROR_BAD_NETPATH
        | ERROR_BAD_NET_NAME
        | ERROR_FILENAME_EXCED_RANGE => HostError::new(2, "No such file or directory"),
        ERROR_OPERATION_ABORTED => HostError::interrupted(),
        ERROR_BAD_FORMAT | ERROR_BAD_EXE_FORMAT => HostError::new(8, "Exec format error"),
        ERROR_INVALID_HANDLE => HostError::bad_stream(),
        ERROR_NOT_ENOUGH_MEMORY | ERROR_OUTOFMEMORY | ERROR_NOT_ENOUGH_QUOTA => {
            HostError::new(12, "Not enough space")
        }
        ERROR_ACCESS_DENIED
        | ERROR_NETWORK_ACCESS_DENIED
        | ERROR_CURRENT_DIRECTORY
        | ERROR_WRITE_PROTECT
        | ERROR_NOT_READY
        | ERROR_SHARING_VIOLATION
        | ERROR_LOCK_VIOLATION
        | ERROR_SEEK_ON_DEVICE => HostError::new(13, "Permission denied"),
        ERROR_FILE_EXISTS | ERROR_ALREADY_EXISTS => HostError::new(17, "File exists"),
        ERROR_NOT_SAME_DEVICE => HostError::new(18, "Improper link"),
        ERROR_TOO_MANY_OPEN_FILES => HostError::new(24, "Too many open files"),
        ERROR_DISK_FULL | ERROR_HANDLE_DISK_FULL => HostError::new(28, "No space left on device"),
        ERROR_BROKEN_PIPE | ERROR_NO_DATA => HostError::new(32, "Broken pipe"),
        ERROR_DIR_NOT_EMPTY => HostError::new(41, "Directory not empty"),
        _ => HostError::invalid_argument(),
    }
}

/// Of a read or a write, which the system denies if the file is not open in that direction.
pub fn transfer_error(error: io::Error) -> HostError {
    let is_denied = error.raw_os_error() == Some(win32::ERROR_ACCESS_DENIED as i32);
    if is_denied { HostError::bad_stream() } else { error.into() }
}

/// The reader and the handler of Ctrl-C each wait for the other at most this many steps.
const MAX_STEPS: u32 = 50;
const STEP: Duration = Duration::from_millis(2);

const CTRL_C_EVENT: u32 = 0;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn SetConsoleCtrlHandler(handler: extern "system" fn(event: u32) -> i32, adds: i32) -> i32;
}

/// All that have been installed, each with its flag.
static ALARMS: Mutex<Vec<(Alarm, Arc<AtomicBool>)>> = Mutex::new(Vec::new());

/// An event that this does not claim ends the process.
extern "system" fn handle_event(event: u32) -> i32 {
    if event != CTRL_C_EVENT {
        return 0;
    }
    for (alarm, is_fatal) in ALARMS.lock().unwrap_or_else(PoisonError::into_inner).iter() {
        if is_fatal.swap(true, Ordering::SeqCst) {
            return 0;
        }
        alarm.ring();
    }
    1
}

/// Ends a wait for input at a Ctrl-C. It holds the handle that is being read.
#[derive(Clone, Debug, Default)]
pub struct Alarm(Arc<Mutex<Option<usize>>>);

impl Alarm {
    /// A Ctrl-C ends the process if the flag is set, and else sets it.
    pub fn install(is_fatal: Arc<AtomicBool>) -> io::Result<Alarm> {
        let mut alarms = ALARMS.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the handler has the type that the system calls, and may run on any thread.
        if alarms.is_empty() && unsafe { SetConsoleCtrlHandler(handle_event, 1) } == 0 {
            return Err(io::Error::last_os_error());
        }
        let alarm = Alarm::default();
        alarms.push((alarm.clone(), is_fatal));
        Ok(alarm)
    }

    fn reading(&self) -> MutexGuard<'_, Option<usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Tries again if there is nothing to cancel, as the reader may be just about to begin.
    fn ring(&self) {
        for _ in 0..MAX_STEPS {
            let reading = self.reading();
            let Some(handle) = *reading else { return };
            // SAFETY: the reader keeps the handle open until it has taken it back, under the lock.
            if unsafe { CancelIoEx(handle as _, std::ptr::null()) } != 0 {
                return;
            }
            drop(reading);
            std::thread::sleep(STEP);
        }
    }

    /// `None` once a Ctrl-C has been caught.
    pub fn read(
        &self,
        mut file: &File,
        buffer: &mut [u8],
        is_caught: impl Fn() -> bool,
    ) -> Option<io::Result<usize>> {
        *self.reading() = Some(file.as_raw_handle() as usize);
        let result = (!is_caught()).then(|| file.read(buffer));
        *self.reading() = None;
        if matches!(result, Some(Ok(1..))) {
            return result;
        }
        // A console ends the read by itself, as if the input had ended, and only then starts the handler.
        let patience = if file.is_terminal() { MAX_STEPS } else { 0 };
        (0..patience).take_while(|_| !is_caught()).for_each(|_| std::thread::sleep(STEP));
        result.filter(|_| !is_caught())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::host::interrupt::Interrupt;

    #[test]
    fn ctrl_c_ends_a_read_and_loses_no_input() {
        let (reader, mut writer) = io::pipe().unwrap();
        let (file, mut buffer) = (File::from(Owned::from(reader)), [0; 8]);
        let mut interrupt = Interrupt::install().unwrap();
        interrupt.set_catching(true);
        let user = std::thread::spawn(|| {
            std::thread::sleep(Duration::from_millis(200));
            assert_eq!(handle_event(CTRL_C_EVENT), 1);
        });
        assert!(interrupt.read(&file, &mut buffer).is_none());
        user.join().unwrap();
        assert_eq!(handle_event(CTRL_C_EVENT), 0, "a second one ends the process");

        interrupt.set_catching(true);
        writer.write_all(b"later").unwrap();
        assert_eq!(interrupt.read(&file, &mut buffer).unwrap().unwrap(), 5);
        drop(writer);
        assert_eq!(interrupt.read(&file, &mut buffer).unwrap().unwrap(), 0);
    }
}
