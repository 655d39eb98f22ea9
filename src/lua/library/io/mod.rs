//! The `io` library.

pub mod file;
pub mod files;
mod read;
pub mod text_mode;

pub use file::SharedFile;
pub use files::{Files, end_printed_line, flush_all, flush_output, write_standard};
pub use read::{prompt_for_line, read_whole};

use file::{Buffering, Usage};
use files::{Direction, FileId, channel};

use super::arguments::Arguments;
use super::buffer::Buffer;
use super::steps::{return_all, return_nothing};
use super::{Functions, Native, Outcome, add_functions, foreign, new_library, new_string, registered_table};
use crate::abi::{CallMode, Count};
use crate::heap::{OutOfMemory, Str, Value};
use crate::host::{ExitStatus, HostError, OpenMode, Pipe, SeekFrom, Stream};
use crate::lua::dialect::Change;
use crate::lua::lang::error::Error;
use crate::lua::lang::{NativeResult, Vm, operators, work};
use crate::lua::object::table::Table;
use crate::lua::text::{format, number};

const TYPE_NAME: &str = "FILE*";

/// What a request to the system counts as. One that takes a millisecond then still polls often.
pub(super) const SYSTEM_CALL_UNITS: u32 = 500;

const FUNCTIONS: &Functions = &[
    ("io.close", close_default),
    ("io.flush", |vm| default_file(vm, Direction::Output).and_then(|(_, id)| flush(vm, id))),
    ("io.input", |vm| choose_default(vm, Direction::Input)),
    ("io.lines", lines_of_path),
    ("io.open", open_path),
    ("io.output", |vm| choose_default(vm, Direction::Output)),
    ("io.popen", popen),
    ("io.read", |vm| default_file(vm, Direction::Input).and_then(|(_, id)| read::read(vm, id, 0))),
    ("io.tmpfile", tmpfile),
    ("io.type", type_of),
    ("io.write", |vm| default_file(vm, Direction::Output).and_then(|(handle, id)| write(vm, handle, id, 0))),
];

const METHODS: &Functions = &[
    ("file.close", close),
    ("file.flush", |vm| check_open(vm).and_then(|id| flush(vm, id))),
    ("file.lines", lines),
    ("file.read", |vm| check_open(vm).and_then(|id| read::read(vm, id, 1))),
    ("file.seek", seek),
    ("file.setvbuf", setvbuf),
    ("file.write", |vm| check_open(vm).and_then(|id| write(vm, vm.argument(0), id, 1))),
];

const METAMETHODS: &Functions = &[("file.__gc", dispose), ("file.__tostring", describe)];

pub(super) fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let (io, methods) = (new_library(vm, FUNCTIONS)?, new_library(vm, METHODS)?);
    let metatable = registered_table(vm, TYPE_NAME)?;
    add_functions(vm, metatable, METAMETHODS)?;
    let name = vm.heap.intern(TYPE_NAME.as_bytes());
    let dispose = metatable.named(vm, "__gc");
    metatable.set_named(vm, "__close", dispose)?;
    metatable.set_named(vm, "__index", methods)?;
    metatable.set_named(vm, "__name", name)?;
    vm.language.library.files.metatable = Some(metatable);
    for (name, stream) in [("stdin", Stream::STDIN), ("stdout", Stream::STDOUT), ("stderr", Stream::STDERR)] {
        let handle = files::new_handle(vm, FileId::of(stream));
        io.set_named(vm, name, handle)?;
    }
    vm.language.library.files.defaults = [io.named(vm, "stdin"), io.named(vm, "stdout")];
    Ok(io)
}

/// Returns nil, a message and the error's number.
pub fn give_host_error(vm: &mut Vm, error: &HostError, path: Option<&[u8]>) -> NativeResult {
    vm.spend(SYSTEM_CALL_UNITS);
    let prefix = path.map(|path| [path, b": "].concat()).unwrap_or_default();
    let message = vm.heap.join(&[&prefix, error.message().as_bytes()])?;
    vm.give_all([Value::NIL, message.into(), Value::int(error.code().into())])
}

/// Returns true, or the error.
pub(super) fn give_success(vm: &mut Vm, result: Result<(), HostError>, path: Option<&[u8]>) -> NativeResult {
    vm.spend(SYSTEM_CALL_UNITS);
    match result {
        Ok(()) => vm.give(Value::bool(true)),
        Err(error) => give_host_error(vm, &error, path),
    }
}

pub(super) fn give_exit_status(vm: &mut Vm, status: ExitStatus) -> NativeResult {
    vm.check_bounds();
    let (how, code): (&[u8], _) = match status {
        ExitStatus::Exited(code) => (b"exit", code),
        ExitStatus::Signaled(signal) => (b"signal", signal),
    };
    let success = if status == ExitStatus::Exited(0) { Value::bool(true) } else { Value::NIL };
    let how = new_string(vm, how)?;
    vm.give_all([success, how, Value::int(code.into())])
}

/// The first argument, which may be a closed file.
#[inline]
fn check_file(vm: &mut Vm) -> Result<Option<FileId>, Error> {
    files::id_of(vm, vm.argument(0)).ok_or_else(|| vm.wrong_type(0, TYPE_NAME))
}

#[inline]
fn check_open(vm: &mut Vm) -> Result<FileId, Error> {
    check_file(vm)?.ok_or_else(|| Error::library("attempt to use a closed file"))
}

#[inline]
fn default_handle(vm: &Vm, direction: Direction) -> Value {
    vm.language.library.files.defaults[direction as usize]
}

#[inline]
fn default_file(vm: &mut Vm, direction: Direction) -> Result<(Value, FileId), Error> {
    let handle = default_handle(vm, direction);
    let closed =
        || Error::library(format!("default {} file is closed", ["input", "output"][direction as usize]));
    Ok((handle, files::id_of(vm, handle).flatten().ok_or_else(closed)?))
}

fn choose_default(vm: &mut Vm, direction: Direction) -> NativeResult {
    if !vm.argument(0).is_nil() {
        vm.language.library.files.defaults[direction as usize] = match operators::is_text(vm.argument(0)) {
            true => open_or_raise(vm, [OpenMode::READ, OpenMode::WRITE][direction as usize])?,
            false => check_open(vm).map(|_| vm.argument(0))?,
        };
    }
    vm.give(default_handle(vm, direction))
}

/// Opens the path in the first argument.
fn open_or_raise(vm: &mut Vm, mode: OpenMode) -> Result<Value, Error> {
    let path = vm.check_bytes(0)?;
    let is_permitted = vm.language.library.permissions.files;
    match if is_permitted { vm.host.open(path, mode) } else { Err(HostError::refused()) } {
        Ok(stream) => Ok(files::adopt(vm, stream, Usage::of(b"", mode.writes()))),
        Err(error) => Err(Error::library(
            [b"cannot open file '", path, b"' (", error.message().as_bytes(), b")"].concat(),
        )),
    }
}

fn give_opened(
    vm: &mut Vm,
    opened: Result<Stream, HostError>,
    usage: Usage,
    path: Option<&[u8]>,
) -> NativeResult {
    match opened.map(|stream| files::adopt(vm, stream, usage)) {
        Ok(handle) => vm.give(handle),
        Err(error) => give_host_error(vm, &error, path),
    }
}

fn open_path(vm: &mut Vm) -> NativeResult {
    let path = vm.check_bytes(0)?;
    let letters = vm.optional_bytes(1)?.unwrap_or(b"r");
    let mode = OpenMode::parse(letters).ok_or_else(|| Error::argument(1, "invalid mode"))?;
    let opened = vm.host.open(path, mode);
    give_opened(vm, opened, Usage::of(letters, mode.writes()), Some(path))
}

fn popen(vm: &mut Vm) -> NativeResult {
    let command = vm.check_bytes(0)?;
    let letters = vm.optional_bytes(1)?.unwrap_or(b"r");
    let direction = match letters {
        [direction @ .., b'b' | b't'] if cfg!(windows) => direction,
        _ => letters,
    };
    let pipe = match direction {
        b"r" => Pipe::Read,
        b"w" => Pipe::Write,
        _ => return Err(Error::argument(1, "invalid mode")),
    };
    flush_all(vm);
    let opened = vm.host.spawn(command, pipe);
    give_opened(vm, opened, Usage::of(letters, pipe == Pipe::Write), Some(command))
}

fn tmpfile(vm: &mut Vm) -> NativeResult {
    let opened = vm.host.temporary_file();
    give_opened(vm, opened, Usage::of(b"w+b", true), None)
}

fn close_default(vm: &mut Vm) -> NativeResult {
    if vm.count() == 0 {
        vm.push(default_handle(vm, Direction::Output));
    }
    close(vm)
}

fn close(vm: &mut Vm) -> NativeResult {
    let id = check_open(vm)?;
    close_file(vm, vm.argument(0), id, return_all)
}

/// Goes on with the results as the frame's only values.
fn close_file(vm: &mut Vm, handle: Value, id: FileId, then: Native) -> NativeResult {
    let userdata = handle.get().expect("a file is a userdata");
    vm.resize_frame(0);
    if let Some(foreign) = foreign::layer(vm).filter(|_| id == FileId::BORROWED) {
        let closer = foreign.take_closer(vm, userdata);
        vm.push(closer);
        vm.push(handle);
        return Ok(Outcome::Call {
            arguments: 1,
            results: Count::OPEN,
            mode: CallMode::PLAIN.unyielding(),
            then,
        });
    }
    if id.is_standard() {
        refuse_to_close(vm)?;
    } else {
        // A command may write as it ends.
        flush_output(vm);
        let result = files::close(vm, userdata, id);
        give_closing(vm, result)?;
    }
    then(vm)
}

pub fn refuse_to_close(vm: &mut Vm) -> NativeResult {
    vm.give_failure(b"cannot close standard file")
}

pub fn give_closing(vm: &mut Vm, result: Result<Option<ExitStatus>, HostError>) -> NativeResult {
    match result {
        Ok(Some(status)) => give_exit_status(vm, status),
        result => give_success(vm, result.map(drop), None),
    }
}

fn dispose(vm: &mut Vm) -> NativeResult {
    match check_file(vm)? {
        Some(id) => close_file(vm, vm.argument(0), id, return_nothing),
        None => return_nothing(vm),
    }
}

fn describe(vm: &mut Vm) -> NativeResult {
    let mut text = b"file (".to_vec();
    match check_file(vm)? {
        Some(_) => format::write_address(&mut text, vm.argument(0).bits()),
        None => text.extend_from_slice(b"closed"),
    }
    text.push(b')');
    vm.give_bytes(&text)
}

fn type_of(vm: &mut Vm) -> NativeResult {
    match files::id_of(vm, vm.check_any(0)?) {
        Some(Some(_)) => vm.give_bytes(b"file"),
        Some(None) => vm.give_bytes(b"closed file"),
        None => vm.give(Value::NIL),
    }
}

fn flush(vm: &mut Vm, id: FileId) -> NativeResult {
    let result = channel(vm, id).flush();
    give_success(vm, result, None)
}

fn lines(vm: &mut Vm) -> NativeResult {
    check_open(vm)?;
    let iterator = read::new_iterator(vm, false)?;
    vm.give(iterator)
}

fn lines_of_path(vm: &mut Vm) -> NativeResult {
    vm.resize_frame(vm.count().max(1));
    if vm.argument(0).is_nil() {
        vm.keep(0, default_handle(vm, Direction::Input));
        return lines(vm);
    }
    let handle = open_or_raise(vm, OpenMode::READ)?;
    vm.keep(0, handle);
    let iterator = read::new_iterator(vm, true)?;
    vm.give_all([iterator, Value::NIL, Value::NIL, handle])
}

fn seek(vm: &mut Vm) -> NativeResult {
    type Whence = fn(i64) -> SeekFrom;
    const OPTIONS: &[(&str, Whence)] = &[
        ("set", |offset| SeekFrom::Start(offset as u64)),
        ("cur", SeekFrom::Current),
        ("end", SeekFrom::End),
    ];
    let id = check_open(vm)?;
    let whence = vm.check_option(1, Some("cur"), OPTIONS)?;
    let offset = vm.optional_int(2, 0)?;
    match channel(vm, id).seek(whence(offset)) {
        Ok(position) => vm.give(Value::int(position as i64)),
        Err(error) => give_host_error(vm, &error, None),
    }
}

fn setvbuf(vm: &mut Vm) -> NativeResult {
    const OPTIONS: &[(&str, Buffering)] =
        &[("no", Buffering::None), ("full", Buffering::Full), ("line", Buffering::Line)];
    let id = check_open(vm)?;
    let buffering = vm.check_option(1, None, OPTIONS)?;
    let _size = vm.optional_int(2, 0)?;
    let result = channel(vm, id).set_buffering(buffering);
    give_success(vm, result, None)
}

/// Writes the arguments from `first` up.
fn write(vm: &mut Vm, handle: Value, id: FileId, first: usize) -> NativeResult {
    let mut written = 0;
    for index in first..vm.count() {
        let value = vm.argument(index);
        work::proceed_with(vm, value)?;
        let result = match value.get::<Str>() {
            Some(string) => channel(vm, id).write(string.bytes()).map(|()| string.bytes().len()),
            None => write_number(vm, id, index)?,
        };
        match result {
            Ok(count) => written += count as i64,
            Err(error) => return give_write_error(vm, &error, written),
        }
    }
    vm.give(handle)
}

fn give_write_error(vm: &mut Vm, error: &HostError, written: i64) -> NativeResult {
    let outcome = give_host_error(vm, error, None)?;
    if !vm.language.has(Change::CountedWrites) {
        return Ok(outcome);
    }
    vm.push(Value::int(written));
    Ok(Outcome::Return(4))
}

/// Gives the number of bytes.
fn write_number(vm: &mut Vm, id: FileId, index: usize) -> Result<Result<usize, HostError>, Error> {
    let value = vm.argument(index);
    let mut text = Buffer::new(vm);
    match (value.as_int(), value.as_float()) {
        (Some(int), _) => number::write_int(&mut text.0, int),
        (_, Some(float)) => number::write_float(&mut text.0, float, vm.language.dialect),
        _ => return Err(vm.wrong_type(index, "string")),
    }
    // Unlike `tostring`, Lua 5.4 does not mark a float that looks like an integer here.
    let bytes =
        text.0.strip_suffix(b".0").filter(|_| !vm.language.has(Change::CountedWrites)).unwrap_or(&text.0);
    let result = channel(vm, id).write(bytes).map(|()| bytes.len());
    text.release(vm);
    Ok(result)
}
