//! Loading chunks from strings, reader functions and files.

use super::arguments::Arguments;
use super::buffer::Buffer;
use super::protect::{Catcher, KEPT};
use super::steps::return_all;
use super::{Outcome, default_environment, io};
use crate::abi::{CallMode, Count};
use crate::heap::{Str, Value};
use crate::host::{OpenMode, Stream, follows_windows};
use crate::lua::dialect::Change;
use crate::lua::lang::error::Error;
use crate::lua::lang::load::Text;
use crate::lua::lang::{Function, NativeResult, Vm, dump_cache, levels, load, operators};

const BINARY_MARK: u8 = 0x1b;
const ANY_MODE: &[u8] = b"bt";
const UTF16: &str = "it is encoded as UTF-16; save it as UTF-8";

// The frame of `load` with a reader.
const READER: usize = KEPT;
const NAME: usize = KEPT + 1;
const MODE: usize = KEPT + 2;
const ENVIRONMENT: usize = KEPT + 3;
const SOURCE: usize = KEPT + 4;
pub(super) const READER_SLOTS: usize = 5;

/// A function, or the message that says why not.
pub type Loaded = Result<Function, Vec<u8>>;

pub fn load_in(vm: &mut Vm, source: Text, name: &[u8], mode: &[u8], environment: Value) -> Loaded {
    let is_binary = source.bytes().first() == Some(&BINARY_MARK);
    let kind: &[u8] = if is_binary { b"binary" } else { b"text" };
    let mode = if is_binary && !vm.language.library.permissions.binary_chunks { b"t" } else { mode };
    if !mode.contains(&kind[0]) {
        return Err([b"attempt to load a ", kind, b" chunk (mode is '", mode, b"')"].concat());
    }
    if is_binary {
        let shown = match name {
            [b'@' | b'=', rest @ ..] => rest,
            [BINARY_MARK, ..] => b"binary string",
            _ => name,
        };
        return dump_cache::load(vm, source.bytes(), shown, environment);
    }
    // To Lua the name is a C string, and a source text is its own name by default.
    load::load(vm, source, &name[..memchr::memchr(0, name).unwrap_or(name.len())], environment)
}

/// Loads source text that sees the globals.
pub fn load_text(vm: &mut Vm, source: &[u8], name: &[u8]) -> Loaded {
    load_in(vm, Text::Bytes(source), name, ANY_MODE, default_environment(vm))
}

/// Loads what a file might hold.
pub fn load_saved(vm: &mut Vm, source: &[u8], name: &[u8], environment: Value) -> Loaded {
    if is_utf16(source) {
        return Err(format!("cannot load {}: {UTF16}", load::shown_name(name)).into());
    }
    load_in(vm, Text::Bytes(without_preamble(source)), name, ANY_MODE, environment)
}

/// Loads a file that sees the globals. Without a path it is the standard input.
pub fn load_file(vm: &mut Vm, path: Option<&[u8]>) -> Loaded {
    load_file_in(vm, path, ANY_MODE, default_environment(vm))
}

fn load_file_in(vm: &mut Vm, path: Option<&[u8]>, mode: &[u8], environment: Value) -> Loaded {
    read_and_load(vm, path, mode, environment)?
}

/// The outer error is the message for a file that could not be read.
pub fn read_and_load(
    vm: &mut Vm,
    path: Option<&[u8]>,
    mode: &[u8],
    environment: Value,
) -> Result<Loaded, Vec<u8>> {
    let shown = path.unwrap_or(b"stdin");
    let cannot = |action: &str, reason: &str| {
        [b"cannot ", action.as_bytes(), b" ", shown, b": ", reason.as_bytes()].concat()
    };
    let stream = match path {
        Some(path) => vm.host.open(path, OpenMode::READ).map_err(|error| cannot("open", error.message()))?,
        None => Stream::STDIN,
    };
    let bytes = io::read_whole(vm, stream).map_err(|error| cannot("read", error.message()))?;
    if is_utf16(&bytes) {
        return Err(cannot("load", UTF16));
    }
    let name = [if path.is_some() { b"@" } else { b"=" }, shown].concat();
    let chunk = without_preamble(&bytes);
    // A file is read as bytes, since only they tell whether it is a dump.
    if follows_windows(&*vm.host) && path.is_some() && chunk.first() != Some(&BINARY_MARK) {
        return Ok(load_in(vm, Text::Bytes(&io::text_mode::decode(chunk)), &name, mode, environment));
    }
    Ok(load_in(vm, Text::Bytes(chunk), &name, mode, environment))
}

/// By its byte order mark, or by the zeros beside two ASCII characters.
fn is_utf16(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..128, 0, 1..128, 0, ..] | [0, 1..128, 0, 1..128, ..]
    )
}

/// Skips a byte order mark and a `#` line. The line break stays, to keep the line numbers.
fn without_preamble(bytes: &[u8]) -> &[u8] {
    let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    if !text.starts_with(b"#") {
        return text;
    }
    let rest = &text[memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())..];
    match rest {
        [_, BINARY_MARK, ..] => &rest[1..],
        [b'\r', b'\n', BINARY_MARK, ..] => &rest[2..],
        _ => rest,
    }
}

fn give_loaded(vm: &mut Vm, loaded: Loaded) -> NativeResult {
    match loaded {
        Ok(function) => vm.give(function),
        Err(message) => vm.give_failure(&message),
    }
}

/// An explicit nil is an environment too.
fn environment_at(vm: &Vm, index: usize) -> Value {
    vm.arguments().get(index).copied().unwrap_or(default_environment(vm))
}

/// Lua 5.5 keeps the mode `B` for its C API.
fn optional_mode<'a>(vm: &mut Vm, index: usize) -> Result<Option<&'a [u8]>, Error> {
    match vm.optional_bytes(index)? {
        Some(mode) if mode.contains(&b'B') && vm.language.has(Change::OtherCApi) => {
            Err(Error::argument(index, "invalid mode"))
        }
        mode => Ok(mode),
    }
}

pub(super) fn load(vm: &mut Vm) -> NativeResult {
    let mode = optional_mode(vm, 2)?;
    let name = vm.optional_bytes(1)?;
    let environment = environment_at(vm, 3);
    if operators::is_text(vm.argument(0)) {
        let source = vm.check_bytes(0)?;
        let text = vm.argument(0).get().map_or(Text::Bytes(source), Text::String);
        let loaded = load_in(vm, text, name.unwrap_or(source), mode.unwrap_or(ANY_MODE), environment);
        return give_loaded(vm, loaded);
    }
    vm.check_function(0)?;
    vm.resize_frame(3);
    vm.insert(vm.frame().base(), Catcher::Reader.guard());
    vm.resize_frame(KEPT + READER_SLOTS);
    vm.keep(ENVIRONMENT, environment);
    call_reader(vm)
}

fn call_reader(vm: &mut Vm) -> NativeResult {
    vm.push(vm.argument(READER));
    Catcher::Reader.call(0, Count::exactly(1), take_piece)
}

fn take_piece(vm: &mut Vm) -> NativeResult {
    let piece = vm.pop();
    let mut source = Buffer::unpark(vm, SOURCE);
    if piece.is_nil() || piece.get::<Str>().is_some_and(|piece| piece.bytes().is_empty()) {
        let (name, mode) =
            (vm.optional_bytes(NAME)?.unwrap_or(b"=(load)"), vm.optional_bytes(MODE)?.unwrap_or(ANY_MODE));
        let loaded = load_in(vm, Text::Bytes(&source.0), name, mode, vm.argument(ENVIRONMENT));
        return give_loaded(vm, loaded);
    }
    match source.append_text(piece) {
        Ok(true) => source.park(vm, SOURCE),
        Ok(false) => {
            let message = levels::position(vm, 1) + "reader function must return a string";
            return vm.give_failure(message.as_bytes());
        }
        Err(_) => return vm.give_failure(b"not enough memory"),
    }
    call_reader(vm)
}

pub(super) fn loadfile(vm: &mut Vm) -> NativeResult {
    let (path, mode) = (vm.optional_bytes(0)?, optional_mode(vm, 1)?);
    let loaded = load_file_in(vm, path, mode.unwrap_or(ANY_MODE), environment_at(vm, 2));
    give_loaded(vm, loaded)
}

pub(super) fn dofile(vm: &mut Vm) -> NativeResult {
    let path = vm.optional_bytes(0)?;
    let function = load_file(vm, path).map_err(Error::runtime)?;
    vm.resize_frame(0);
    vm.push(function);
    Ok(Outcome::Call { arguments: 0, results: Count::OPEN, mode: CallMode::PLAIN, then: return_all })
}
