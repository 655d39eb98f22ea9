//! Files that are streams of the C library.

use std::ffi::{CString, c_int};
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};

use libc::FILE;

use crate::host::{HostError, OpenMode, SeekFrom};
use crate::lua::library::io::file::{BUFFER_BYTES, Buffering, SharedFile, Want};

unsafe extern "C" {
    fn flockfile(file: *mut FILE);
    fn funlockfile(file: *mut FILE);
    fn getc_unlocked(file: *mut FILE) -> c_int;
}

/// An open stream. Dropping it does not close it.
pub(super) struct CStream(*mut FILE);

// SAFETY: the C library locks a stream for each operation.
unsafe impl Send for CStream {}

fn check(has_succeeded: bool) -> Result<(), HostError> {
    if has_succeeded { Ok(()) } else { Err(std::io::Error::last_os_error().into()) }
}

impl CStream {
    /// # Safety
    /// The stream must be open for as long as this is used.
    pub unsafe fn at(address: usize) -> CStream {
        CStream(address as *mut FILE)
    }

    /// A stream that can do what the descriptor can.
    pub fn open(descriptor: OwnedFd) -> Option<CStream> {
        // SAFETY: the descriptor is open.
        let flags = unsafe { libc::fcntl(descriptor.as_raw_fd(), libc::F_GETFL) };
        let writing = if flags & libc::O_APPEND != 0 { OpenMode::APPEND } else { OpenMode::WRITE };
        let mode = match flags & libc::O_ACCMODE {
            libc::O_RDONLY => OpenMode::READ,
            libc::O_WRONLY => writing,
            _ => writing.update(),
        };
        let mode = CString::new(mode.as_str()).ok()?;
        // SAFETY: the stream takes the descriptor over.
        let file = unsafe { libc::fdopen(descriptor.into_raw_fd(), mode.as_ptr()) };
        (!file.is_null()).then_some(CStream(file))
    }

    /// Has these bytes read next.
    pub fn put_back(&self, bytes: &[u8]) {
        for &byte in bytes.iter().rev() {
            // SAFETY: the stream is open.
            unsafe { libc::ungetc(byte.into(), self.0) };
        }
    }

    /// Stops after a line break.
    fn read_line(&self, buffer: &mut [u8]) -> usize {
        let mut count = 0;
        // SAFETY: the stream is open, and locked while it is read.
        unsafe {
            flockfile(self.0);
            while count < buffer.len()
                && let Ok(byte) = u8::try_from(getc_unlocked(self.0))
            {
                buffer[count] = byte;
                count += 1;
                if byte == b'\n' {
                    break;
                }
            }
            funlockfile(self.0);
        }
        count
    }
}

impl SharedFile for CStream {
    fn read(&self, want: Want, buffer: &mut [u8]) -> Result<usize, HostError> {
        // SAFETY: the stream is open.
        unsafe { libc::clearerr(self.0) };
        let count = match want {
            // SAFETY: likewise, and the buffer has room.
            Want::Bytes(count) => unsafe {
                libc::fread(buffer.as_mut_ptr().cast(), 1, count.min(buffer.len()), self.0)
            },
            Want::Line => self.read_line(buffer),
            Want::Look => {
                let count = self.read_line(&mut buffer[..1]);
                self.put_back(&buffer[..count]);
                count
            }
        };
        // SAFETY: the stream is open.
        check(count > 0 || unsafe { libc::ferror(self.0) } == 0)?;
        Ok(count)
    }

    fn write(&self, bytes: &[u8]) -> Result<(), HostError> {
        // SAFETY: the stream is open.
        check(unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), self.0) } == bytes.len())
    }

    fn flush(&self) -> Result<(), HostError> {
        // SAFETY: the stream is open.
        check(unsafe { libc::fflush(self.0) } == 0)
    }

    fn seek(&self, to: SeekFrom) -> Result<u64, HostError> {
        let (offset, whence) = match to {
            SeekFrom::Start(offset) => (offset.cast_signed(), libc::SEEK_SET),
            SeekFrom::Current(offset) => (offset, libc::SEEK_CUR),
            SeekFrom::End(offset) => (offset, libc::SEEK_END),
        };
        // SAFETY: the stream is open.
        check(unsafe { libc::fseeko(self.0, offset as libc::off_t, whence) } == 0)?;
        // SAFETY: likewise.
        Ok(unsafe { libc::ftello(self.0) } as u64)
    }

    fn set_buffering(&self, buffering: Buffering) -> Result<(), HostError> {
        let mode = match buffering {
            Buffering::None => libc::_IONBF,
            Buffering::Line => libc::_IOLBF,
            Buffering::Full => libc::_IOFBF,
        };
        // SAFETY: the stream is open, and keeps a buffer of its own.
        check(unsafe { libc::setvbuf(self.0, std::ptr::null_mut(), mode, BUFFER_BYTES) } == 0)
    }

    fn close(self: Box<Self>) -> Result<(), HostError> {
        // SAFETY: the stream is open, and its file is marked as closed.
        check(unsafe { libc::fclose(self.0) } == 0)
    }

    fn address(&self) -> usize {
        self.0.expose_provenance()
    }
}
