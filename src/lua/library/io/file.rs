//! A host's stream with buffers, much like C's `FILE`.

use crate::host::{ExitStatus, Host, HostError, SeekFrom, Stream};

/// Large enough that calls to the host cost little beside the copying.
pub const BUFFER_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Buffering {
    None,
    Line,
    Full,
}

/// Of the two buffers, at most one has anything in it.
pub struct File {
    stream: Stream,
    is_writable: bool,
    /// Until the first write, which asks whether the stream is a terminal.
    buffering: Option<Buffering>,
    output: Vec<u8>,
    input: Vec<u8>,
    /// The part of `input` that has not been read.
    unread: std::ops::Range<usize>,
}

impl File {
    pub fn new(stream: Stream, is_writable: bool) -> File {
        let buffering = (stream == Stream::STDERR).then_some(Buffering::None);
        File { stream, is_writable, buffering, output: Vec::new(), input: Vec::new(), unread: 0..0 }
    }
}

/// A file with the host that it belongs to.
pub struct Channel<'a> {
    pub file: &'a mut File,
    pub host: &'a mut dyn Host,
}

impl Channel<'_> {
    #[inline]
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), HostError> {
        let file = &mut *self.file;
        let fits = !file.output.is_empty() && file.output.len() + bytes.len() <= BUFFER_BYTES;
        if fits && file.buffering == Some(Buffering::Full) {
            file.output.extend_from_slice(bytes);
            return Ok(());
        }
        self.write_slowly(bytes)
    }

    fn write_slowly(&mut self, bytes: &[u8]) -> Result<(), HostError> {
        if !self.file.is_writable {
            return Err(HostError::bad_stream());
        }
        if !self.file.unread.is_empty() {
            self.seek(SeekFrom::Current(0))?;
        }
        let stream = self.file.stream;
        let usual = || if self.host.is_terminal(stream) { Buffering::Line } else { Buffering::Full };
        let buffering = *self.file.buffering.get_or_insert_with(usual);
        if self.file.output.len() + bytes.len() > BUFFER_BYTES {
            self.flush()?;
        }
        if buffering == Buffering::None || bytes.len() > BUFFER_BYTES {
            return self.host.write(stream, bytes);
        }
        self.file.output.extend_from_slice(bytes);
        if buffering == Buffering::Line && bytes.contains(&b'\n') { self.flush() } else { Ok(()) }
    }

    /// What cannot be written is lost, as in C.
    #[inline]
    pub fn flush(&mut self) -> Result<(), HostError> {
        if self.file.output.is_empty() {
            return Ok(());
        }
        let result = self.host.write(self.file.stream, &self.file.output);
        self.file.output.clear();
        result
    }

    pub fn set_buffering(&mut self, buffering: Buffering) -> Result<(), HostError> {
        self.file.buffering = Some(buffering);
        self.flush()
    }

    pub fn seek(&mut self, to: SeekFrom) -> Result<u64, HostError> {
        self.flush()?;
        let to = match to {
            SeekFrom::Current(offset) => {
                SeekFrom::Current(offset.saturating_sub(self.file.unread.len() as i64))
            }
            _ => to,
        };
        let position = self.host.seek(self.file.stream, to)?;
        self.file.unread = 0..0;
        Ok(position)
    }

    pub fn close(&mut self) -> Result<Option<ExitStatus>, HostError> {
        let flushed = self.flush();
        let status = self.host.close(self.file.stream)?;
        // How a command ended says more than its refusal to read.
        if status.is_some() { Ok(status) } else { flushed.map(|()| None) }
    }

    /// The next bytes, which are none only at the end. They stay until they are consumed.
    #[inline]
    pub fn peek(&mut self) -> Result<&[u8], HostError> {
        if self.file.unread.is_empty() {
            self.flush()?;
            self.file.input.resize(BUFFER_BYTES, 0);
            self.file.unread = 0..self.host.read(self.file.stream, &mut self.file.input)?;
        }
        Ok(&self.file.input[self.file.unread.clone()])
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.file.unread.start += count;
    }
}
