//! The messages. The engine's own types cross as their parts.

use serde::{Deserialize, Serialize};
use trufa::host::{EditedLine, ExitStatus, HostError, SeekFrom};

/// One call of the `Host` method of the same name. The reply is that method's result.
#[derive(Serialize, Deserialize)]
pub enum Request<'a> {
    /// The command line, which is no part of `Host`.
    Arguments,
    Now,
    CpuTime,
    WallTime,
    LocalZone {
        unix_seconds: i64,
    },
    RandomSeed,
    Log {
        line: &'a str,
    },
    Environment {
        name: &'a [u8],
    },
    Open {
        path: &'a [u8],
        mode: &'a str,
    },
    Read {
        stream: u32,
        limit: usize,
    },
    Write {
        stream: u32,
        bytes: &'a [u8],
    },
    Seek {
        stream: u32,
        #[serde(with = "Position")]
        to: SeekFrom,
    },
    Close {
        stream: u32,
    },
    IsTerminal {
        stream: u32,
    },
    EditLine {
        prompt: &'a [u8],
    },
    AddHistory {
        statement: &'a [u8],
    },
    SetCompletions {
        names: &'a str,
    },
    CatchInterrupt {
        catches: bool,
    },
    IsInterrupted,
    TemporaryFile,
    TemporaryName,
    Remove {
        path: &'a [u8],
    },
    Rename {
        from: &'a [u8],
        to: &'a [u8],
    },
    HasShell,
    Execute {
        command: &'a [u8],
    },
    Spawn {
        command: &'a [u8],
        writes: bool,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SeekFrom")]
enum Position {
    Start(u64),
    End(i64),
    Current(i64),
}

#[derive(Serialize, Deserialize)]
pub struct Line(#[serde(with = "LineParts")] pub EditedLine);

#[derive(Serialize, Deserialize)]
#[serde(remote = "EditedLine")]
enum LineParts {
    Entered(Vec<u8>),
    Cancelled,
    End,
}

#[derive(Serialize, Deserialize)]
pub enum Status {
    Exited(i32),
    Signaled(i32),
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        match status {
            ExitStatus::Exited(code) => Self::Exited(code),
            ExitStatus::Signaled(signal) => Self::Signaled(signal),
        }
    }
}

impl From<Status> for ExitStatus {
    fn from(status: Status) -> Self {
        match status {
            Status::Exited(code) => Self::Exited(code),
            Status::Signaled(signal) => Self::Signaled(signal),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Error(i32, String);

impl From<HostError> for Error {
    fn from(error: HostError) -> Self {
        Self(error.code(), error.message().to_owned())
    }
}

impl From<Error> for HostError {
    fn from(Error(code, message): Error) -> Self {
        Self::new(code, message)
    }
}
