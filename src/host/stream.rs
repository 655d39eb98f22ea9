/// An open file, pipe or standard stream, by the number that its host gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stream(u32);

impl Stream {
    /// The standard input.
    pub const STDIN: Self = Self(0);
    /// The standard output.
    pub const STDOUT: Self = Self(1);
    /// The standard error.
    pub const STDERR: Self = Self(2);

    /// The numbers 0 to 2 are the standard streams, which are open from the start.
    pub const fn new(id: u32) -> Self {
        Self(id)
    }

    /// Its number.
    pub const fn id(self) -> u32 {
        self.0
    }
}

/// How to open a file: one of the six modes of C's `fopen`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenMode {
    access: Access,
    update: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Access {
    Read,
    Write,
    Append,
}

impl OpenMode {
    /// `r`: the file must exist.
    pub const READ: Self = Self { access: Access::Read, update: false };
    /// `w`: the file is created or emptied.
    pub const WRITE: Self = Self { access: Access::Write, update: false };
    /// `a`: the file is created if need be, and every write goes to its end.
    pub const APPEND: Self = Self { access: Access::Append, update: false };

    /// Adds `+`: both reading and writing.
    pub const fn update(self) -> Self {
        Self { update: true, ..self }
    }

    /// Reads `r`, `w` or `a`, then an optional `+`, then any number of `b`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (mode, rest) = match text {
            [b'r', rest @ ..] => (Self::READ, rest),
            [b'w', rest @ ..] => (Self::WRITE, rest),
            [b'a', rest @ ..] => (Self::APPEND, rest),
            _ => return None,
        };
        let (mode, rest) = rest.strip_prefix(b"+").map_or((mode, rest), |rest| (mode.update(), rest));
        rest.iter().all(|&byte| byte == b'b').then_some(mode)
    }

    /// The mode as `fopen` spells it, without `b`.
    pub fn as_str(self) -> &'static str {
        let text = match self.access {
            Access::Read => "r+",
            Access::Write => "w+",
            Access::Append => "a+",
        };
        if self.update { text } else { &text[..1] }
    }

    /// Whether the file may be read.
    pub fn reads(self) -> bool {
        self.access == Access::Read || self.update
    }

    /// Whether the file may be written.
    pub fn writes(self) -> bool {
        self.access != Access::Read || self.update
    }

    /// Whether every write goes to the end.
    pub fn appends(self) -> bool {
        self.access == Access::Append
    }

    /// Whether a missing file is made.
    pub fn creates(self) -> bool {
        self.access != Access::Read
    }

    /// Whether an existing file is emptied.
    pub fn truncates(self) -> bool {
        self.access == Access::Write
    }
}

/// Which end of a command a stream is joined to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    /// The stream reads the command's standard output.
    Read,
    /// The stream writes the command's standard input.
    Write,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    /// By itself, with this code.
    Exited(i32),
    /// By the signal of this number.
    Signaled(i32),
}
