use std::borrow::Cow;
use std::{fmt, io};

/// A failed request to the host, as C would report it. It displays as its message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostError {
    code: i32,
    message: Cow<'static, str>,
}

impl HostError {
    /// `code` is an `errno` value and `message` is `strerror`'s text for it.
    pub fn new(code: i32, message: impl Into<Cow<'static, str>>) -> Self {
        Self { code, message: message.into() }
    }

    /// `EPERM`: the host does not grant this.
    pub fn refused() -> Self {
        Self::new(1, "Operation not permitted")
    }

    /// `EINTR`: a Ctrl-C has ended the wait.
    pub fn interrupted() -> Self {
        Self::new(4, "Interrupted system call")
    }

    /// `EBADF`: the stream is not open, or not open in this direction.
    pub fn bad_stream() -> Self {
        Self::new(9, "Bad file descriptor")
    }

    /// `EINVAL`.
    pub fn invalid_argument() -> Self {
        Self::new(22, "Invalid argument")
    }

    /// The `errno` value.
    pub fn code(&self) -> i32 {
        self.code
    }

    /// Text such as `No such file or directory`.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl From<io::Error> for HostError {
    fn from(error: io::Error) -> Self {
        const EIO: i32 = 5;
        #[cfg(windows)]
        if let Some(code) = error.raw_os_error() {
            return super::windows::error_of(code as u32);
        }
        let text = error.to_string();
        match error.raw_os_error() {
            Some(code) => Self::new(code, text.trim_end_matches(&format!(" (os error {code})")).to_owned()),
            None if error.kind() == io::ErrorKind::InvalidInput => Self::invalid_argument(),
            None => Self::new(EIO, text),
        }
    }
}

impl fmt::Display for HostError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for HostError {}
