//! Reading by formats, and the iterators of `lines`.

use super::file::{BUFFER_BYTES, Channel, Usage, Want};
use super::files::{FileId, channel};
use super::{files, give_host_error};
use crate::heap::{OutOfMemory, Tag, Value};
use crate::host::{HostError, Stream};
use crate::lua::lang::error::Error;
use crate::lua::lang::{NativeResult, Vm, work};
use crate::lua::library::arguments::Arguments;
use crate::lua::library::buffer::Buffer;
use crate::lua::library::steps::return_nothing;
use crate::lua::library::{Outcome, interrupt};
use crate::lua::text::number::{self, Number};

/// Both as in Lua 5.4.
const MAX_NUMERAL_BYTES: usize = 200;
const MAX_LINES_FORMATS: usize = 250;

enum Failure {
    Host(HostError),
    Guest(Error),
}

impl From<HostError> for Failure {
    fn from(error: HostError) -> Failure {
        Failure::Host(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Guest(error)
    }
}

impl From<OutOfMemory> for Failure {
    fn from(refusal: OutOfMemory) -> Failure {
        Failure::Guest(refusal.into())
    }
}

impl Failure {
    /// For callers that report every failure as the host's.
    fn into_host_error(self) -> HostError {
        match self {
            Failure::Host(error) => error,
            Failure::Guest(_) => HostError::new(12, "Cannot allocate memory"),
        }
    }
}

/// The file, for reading its next piece. A stream may be endless.
#[inline]
fn next_piece(vm: &mut Vm, id: FileId) -> Result<Channel<'_>, Error> {
    work::proceed(vm, 1)?;
    Ok(channel(vm, id))
}

/// Appends up to `limit` bytes.
fn read_bytes(vm: &mut Vm, id: FileId, out: &mut Buffer, mut limit: u64) -> Result<(), Failure> {
    while limit > 0 {
        let mut channel = next_piece(vm, id)?;
        let wanted = limit.min(BUFFER_BYTES as u64) as usize;
        let bytes = channel.peek(Want::Bytes(wanted))?;
        let count = bytes.len().min(wanted);
        if count == 0 {
            break;
        }
        out.append(&bytes[..count])?;
        channel.consume(count);
        vm.spend(work::for_bytes(count));
        limit -= count as u64;
    }
    Ok(())
}

/// Appends a line, and says whether there was one.
fn read_line(vm: &mut Vm, id: FileId, out: &mut Buffer, keeps_break: bool) -> Result<bool, Failure> {
    loop {
        let mut channel = next_piece(vm, id)?;
        let bytes = channel.peek(Want::Line)?;
        if let Some(end) = memchr::memchr(b'\n', bytes) {
            out.append(&bytes[..end + usize::from(keeps_break)])?;
            channel.consume(end + 1);
            return Ok(true);
        }
        let count = bytes.len();
        if count == 0 {
            return Ok(!out.0.is_empty());
        }
        out.append(bytes)?;
        channel.consume(count);
        vm.spend(work::for_bytes(count));
    }
}

fn skip_blanks(vm: &mut Vm, id: FileId) -> Result<(), Failure> {
    while matches!(next_piece(vm, id)?.peek(Want::Look)?, [b' ' | b'\t'..=b'\r', ..]) {
        channel(vm, id).consume(1);
    }
    Ok(())
}

/// Takes the longest text that could begin a numeral.
struct Numeral<'a, 'b> {
    channel: &'a mut Channel<'b>,
    text: &'a mut Vec<u8>,
    is_too_long: bool,
}

impl Numeral<'_, '_> {
    fn take(&mut self, accepts: impl Fn(&u8) -> bool) -> Result<bool, HostError> {
        let Some(&byte) = self.channel.peek(Want::Look)?.first().filter(|byte| accepts(byte)) else {
            return Ok(false);
        };
        self.is_too_long = self.text.len() == MAX_NUMERAL_BYTES;
        if !self.is_too_long {
            self.text.push(byte);
            self.channel.consume(1);
        }
        Ok(!self.is_too_long)
    }

    fn take_one_of(&mut self, bytes: &[u8]) -> Result<bool, HostError> {
        self.take(|byte| bytes.contains(byte))
    }

    /// Says whether there were any.
    fn take_digits(&mut self, is_hex: bool) -> Result<bool, HostError> {
        let before = self.text.len();
        while self.take(if is_hex { u8::is_ascii_hexdigit } else { u8::is_ascii_digit })? {}
        Ok(self.text.len() > before)
    }

    fn read(mut self) -> Result<Option<Number>, HostError> {
        self.take_one_of(b"+-")?;
        let has_zero = self.take_one_of(b"0")?;
        let is_hex = has_zero && self.take_one_of(b"xX")?;
        let mut has_digits = self.take_digits(is_hex)? || has_zero && !is_hex;
        if self.take_one_of(b".")? {
            has_digits |= self.take_digits(is_hex)?;
        }
        if has_digits && self.take_one_of(if is_hex { b"pP" } else { b"eE" })? {
            self.take_one_of(b"+-")?;
            self.take_digits(false)?;
        }
        Ok(number::parse(self.text).filter(|_| !self.is_too_long))
    }
}

#[derive(Clone, Copy)]
enum Format {
    Bytes(u64),
    Line { keeps_break: bool },
    Number,
    All,
}

fn check_format(vm: &mut Vm, index: usize) -> Result<Format, Error> {
    if matches!(vm.argument(index).tag(), Tag::INT | Tag::FLOAT) {
        // Lua takes a negative count for a huge one, and asks for that much memory.
        return Ok(Format::Bytes(vm.check_int(index)?.try_into().map_err(|_| OutOfMemory)?));
    }
    let text = vm.check_bytes(index)?;
    match text.strip_prefix(b"*").unwrap_or(text).first() {
        Some(b'l') => Ok(Format::Line { keeps_break: false }),
        Some(b'L') => Ok(Format::Line { keeps_break: true }),
        Some(b'n') => Ok(Format::Number),
        Some(b'a') => Ok(Format::All),
        _ => Err(Error::argument(index, "invalid format")),
    }
}

/// Nil if there is no such thing to read.
fn read_value(vm: &mut Vm, id: FileId, format: Format) -> Result<Value, Failure> {
    let mut out = Buffer::new(vm);
    let is_found = match format {
        Format::Bytes(0) => !next_piece(vm, id)?.peek(Want::Look)?.is_empty(),
        Format::Bytes(count) => read_bytes(vm, id, &mut out, count).map(|()| !out.0.is_empty())?,
        Format::Line { keeps_break } => read_line(vm, id, &mut out, keeps_break)?,
        Format::All => read_bytes(vm, id, &mut out, u64::MAX).map(|()| true)?,
        Format::Number => {
            skip_blanks(vm, id)?;
            let number =
                Numeral { channel: &mut channel(vm, id), text: &mut out.0, is_too_long: false }.read()?;
            out.release(vm);
            return Ok(match number {
                Some(Number::Int(int)) => Value::int(int),
                Some(Number::Float(float)) => Value::float(float),
                None => Value::NIL,
            });
        }
    };
    Ok(if is_found { out.finish(vm)? } else { Value::NIL })
}

/// Pushes a value for each format from `first` up, as far as the first nil. Gives how many.
fn push_values(vm: &mut Vm, id: FileId, first: usize) -> Result<usize, Failure> {
    let end = vm.count().max(first);
    vm.check_room(end - first + 1, "too many arguments")?;
    for index in first..end.max(first + 1) {
        let format =
            if end == first { Format::Line { keeps_break: false } } else { check_format(vm, index)? };
        let value = read_value(vm, id, format)?;
        vm.push(value);
        if value.is_nil() {
            break;
        }
    }
    Ok(vm.count() - end)
}

/// Returns what the formats from `first` up read.
pub fn read(vm: &mut Vm, id: FileId, first: usize) -> NativeResult {
    match push_values(vm, id, first) {
        Ok(count) => Ok(Outcome::Return(count)),
        Err(Failure::Host(error)) => interrupt::check(vm).and_then(|()| give_host_error(vm, &error, None)),
        Err(Failure::Guest(error)) => Err(error),
    }
}

/// An iterator over the file in the frame's first slot, by the formats in the others.
pub fn new_iterator(vm: &mut Vm, closes_at_end: bool) -> Result<Value, Error> {
    if vm.count() > 1 + MAX_LINES_FORMATS {
        return Err(Error::argument(1 + MAX_LINES_FORMATS, "too many arguments"));
    }
    let captures = [&[Value::bool(closes_at_end)], vm.arguments()].concat();
    Ok(vm.new_native("io.lines.step", step, &captures).into())
}

fn step(vm: &mut Vm) -> NativeResult {
    let closes_at_end = vm.captured(0).is_truthy();
    let handle = vm.captured(1);
    let id = files::id_of(vm, handle).flatten().ok_or_else(|| Error::library("file is already closed"))?;
    vm.resize_frame(0);
    vm.running_function().captures()[1..].iter().for_each(|value| vm.push(value.get()));
    match push_values(vm, id, 1) {
        Ok(count) if !vm.at(vm.top() - count).is_nil() => Ok(Outcome::Return(count)),
        Ok(_) if closes_at_end => super::close_file(vm, handle, id, return_nothing),
        Ok(_) => Ok(Outcome::Return(0)),
        Err(Failure::Host(error)) => interrupt::check(vm).and(Err(Error::library(error.message()))),
        Err(Failure::Guest(error)) => Err(error),
    }
}

/// The rest of the standard input, or all of a stream that has just been opened, which it closes.
pub fn read_whole(vm: &mut Vm, stream: Stream) -> Result<Vec<u8>, HostError> {
    let mut out = Buffer::of(vm, Vec::new());
    let result = if stream == Stream::STDIN {
        read_bytes(vm, FileId::of(stream), &mut out, u64::MAX)
    } else {
        let id = files::add(vm, stream, Usage::READ_BYTES);
        let result = read_bytes(vm, id, &mut out, u64::MAX);
        files::remove(vm, id)?;
        result
    };
    result.map(|()| out.0).map_err(Failure::into_host_error)
}

/// Shows a prompt and reads a line of the standard input. `None` at its end, or if it fails.
pub fn prompt_for_line(vm: &mut Vm, prompt_on: Stream, prompt: &[u8]) -> Option<Vec<u8>> {
    files::write_standard(vm, prompt_on, prompt);
    let mut line = Buffer::of(vm, Vec::new());
    read_line(vm, FileId::of(Stream::STDIN), &mut line, false).ok()?.then_some(line.0)
}
