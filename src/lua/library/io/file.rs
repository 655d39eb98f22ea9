//! A host's stream with buffers, much like C's `FILE`.

use super::text_mode;
use crate::host::{ExitStatus, Host, HostError, SeekFrom, Stream, follows_windows};

/// Large enough that calls to the host cost little beside the copying.
pub const BUFFER_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Buffering {
    None,
    Line,
    Full,
}

/// What a file was opened for.
#[derive(Clone, Copy)]
pub struct Usage {
    pub is_writable: bool,
    /// Only Windows treats text in a way of its own.
    pub is_text: bool,
}

impl Usage {
    pub const READ_BYTES: Usage = Usage { is_writable: false, is_text: false };

    /// By a mode such as `rb`.
    pub fn of(mode: &[u8], is_writable: bool) -> Usage {
        Usage { is_writable, is_text: cfg!(windows) && !mode.ends_with(b"b") }
    }
}

/// How much a reader is sure to consume.
#[derive(Clone, Copy, PartialEq)]
pub enum Want {
    /// It only looks at the next byte, and may then consume that.
    Look,
    Bytes(usize),
    Line,
}

/// A `FILE` of the C library. C code uses it too, so nothing may wait in the engine's own buffers.
pub trait SharedFile: Send {
    /// Reads no more than is wanted, and for [`Want::Look`] consumes nothing.
    fn read(&self, want: Want, buffer: &mut [u8]) -> Result<usize, HostError>;
    fn write(&self, bytes: &[u8]) -> Result<(), HostError>;
    fn flush(&self) -> Result<(), HostError>;
    fn seek(&self, to: SeekFrom) -> Result<u64, HostError>;
    fn set_buffering(&self, buffering: Buffering) -> Result<(), HostError>;
    fn close(self: Box<Self>) -> Result<(), HostError>;
    /// The `FILE *`.
    #[cfg(unix)]
    fn address(&self) -> usize;
}

/// Of the two buffers, at most one has anything in it.
pub struct File {
    stream: Stream,
    usage: Usage,
    /// Until the first write, which asks whether the stream is a terminal.
    buffering: Option<Buffering>,
    output: Vec<u8>,
    input: Vec<u8>,
    /// The part of `input` that has not been read.
    unread: std::ops::Range<usize>,
    /// What takes the place of the stream and the buffers.
    shared: Option<Box<dyn SharedFile>>,
    /// Whether the latest byte of a shared file was only looked at.
    has_looked: bool,
}

impl File {
    pub fn new(stream: Stream, usage: Usage) -> File {
        let buffering = (stream == Stream::STDERR).then_some(Buffering::None);
        File {
            stream,
            usage,
            buffering,
            output: Vec::new(),
            input: Vec::new(),
            unread: 0..0,
            shared: None,
            has_looked: false,
        }
    }

    #[inline(always)]
    pub fn shared(&self) -> Option<&dyn SharedFile> {
        self.shared.as_deref().filter(|_| cfg!(unix))
    }

    /// Has a C stream serve from now on. Its output must have been flushed. Gives what had been read ahead.
    pub fn share(&mut self, shared: Box<dyn SharedFile>) -> &[u8] {
        if let Some(buffering @ (Buffering::None | Buffering::Line)) = self.buffering {
            // The stream works without it.
            let _ = shared.set_buffering(buffering);
        }
        self.shared = Some(shared);
        &self.input[std::mem::take(&mut self.unread)]
    }

    fn peek_shared(&mut self, want: Want) -> Result<&[u8], HostError> {
        let shared = self.shared.as_ref().expect("the file is shared");
        self.input.resize(BUFFER_BYTES, 0);
        self.has_looked = want == Want::Look;
        let count = shared.read(want, &mut self.input)?;
        Ok(&self.input[..count])
    }

    #[cfg(unix)]
    pub fn stream(&self) -> Stream {
        self.stream
    }
}

/// A file with the host that it belongs to.
pub struct Channel<'a> {
    pub file: &'a mut File,
    pub host: &'a mut dyn Host,
}

impl Channel<'_> {
    #[inline(always)]
    fn is_in_text_mode(&self) -> bool {
        self.file.usage.is_text && follows_windows(self.host)
    }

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
        if let Some(shared) = self.file.shared() {
            return shared.write(bytes);
        }
        if !self.file.usage.is_writable {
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
            return send(self.is_in_text_mode(), self.host, stream, bytes);
        }
        self.file.output.extend_from_slice(bytes);
        if buffering == Buffering::Line && bytes.contains(&b'\n') { self.flush() } else { Ok(()) }
    }

    /// What cannot be written is lost, as in C.
    #[inline]
    pub fn flush(&mut self) -> Result<(), HostError> {
        if self.file.output.is_empty() {
            return self.file.shared().map_or(Ok(()), SharedFile::flush);
        }
        let result = send(self.is_in_text_mode(), self.host, self.file.stream, &self.file.output);
        self.file.output.clear();
        result
    }

    pub fn set_buffering(&mut self, buffering: Buffering) -> Result<(), HostError> {
        if let Some(shared) = self.file.shared() {
            return shared.set_buffering(buffering);
        }
        self.file.buffering = Some(buffering);
        self.flush()
    }

    pub fn seek(&mut self, to: SeekFrom) -> Result<u64, HostError> {
        if let Some(shared) = self.file.shared() {
            return shared.seek(to);
        }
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
        let flushed = match self.file.shared.take().filter(|_| cfg!(unix)) {
            Some(shared) => shared.close(),
            None => self.flush(),
        };
        let status = self.host.close(self.file.stream)?;
        // How a command ended says more than its refusal to read.
        if status.is_some() { Ok(status) } else { flushed.map(|()| None) }
    }

    /// The next bytes, which are none only at the end. They stay until they are consumed.
    #[inline]
    pub fn peek(&mut self, want: Want) -> Result<&[u8], HostError> {
        if self.file.unread.is_empty() {
            if self.file.shared().is_some() {
                return self.file.peek_shared(want);
            }
            self.flush()?;
            self.file.input.resize(BUFFER_BYTES, 0);
            self.file.unread = 0..self.host.read(self.file.stream, &mut self.file.input)?;
        }
        if self.is_in_text_mode() {
            return self.peek_text(want);
        }
        Ok(&self.file.input[self.file.unread.clone()])
    }

    fn peek_text(&mut self, want: Want) -> Result<&[u8], HostError> {
        let File { input, unread, stream, .. } = &mut *self.file;
        // Only the next byte tells whether this begins a line break.
        if input[unread.clone()] == *b"\r" {
            input[0] = b'\r';
            *unread = 0..1;
            unread.end += self.host.read(*stream, &mut input[1..])?;
        }
        Ok(text_mode::decode_start(&input[unread.clone()], want))
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        match self.file.shared() {
            // The byte is in the stream's buffer, so this cannot fail.
            Some(shared) if self.file.has_looked => _ = shared.read(Want::Bytes(1), &mut [0]),
            Some(_) => {}
            None if self.is_in_text_mode() => {
                let is_break = self.file.input[self.file.unread.clone()].starts_with(text_mode::BREAK);
                self.file.unread.start += if is_break { count * text_mode::BREAK.len() } else { count };
            }
            None => self.file.unread.start += count,
        }
    }
}

#[inline(always)]
fn send(is_in_text_mode: bool, host: &mut dyn Host, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
    if !is_in_text_mode {
        return host.write(stream, bytes);
    }
    // In pieces, so that a huge string needs no copy of its own size.
    bytes.chunks(BUFFER_BYTES).try_for_each(|piece| host.write(stream, &text_mode::encode(piece)))
}
