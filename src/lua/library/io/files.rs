//! An engine's open files, and the userdata that name them. The engine owns the files, so that it
//! can flush them all however a program ends.

use std::cell::Cell;

use super::file::{BUFFER_BYTES, Channel, File, Usage};
use crate::heap::{Gc, Trace, Tracer, Value};
use crate::host::{ExitStatus, HostError, Stream};
use crate::lua::lang::{Vm, operators};
use crate::lua::library::foreign;
use crate::lua::object::table::Table;
use crate::lua::object::userdata::Userdata;

/// An index into the open files.
#[derive(Clone, Copy, PartialEq)]
pub struct FileId(usize);

impl FileId {
    const STDOUT: FileId = FileId(1);

    /// Stands for the C stream of the latest userdata that has one, which the engine does not own.
    pub const BORROWED: FileId = FileId(3);

    /// Of a standard stream.
    pub fn of(stream: Stream) -> FileId {
        FileId(stream.id() as usize)
    }

    pub fn is_standard(self) -> bool {
        self.0 <= Stream::STDERR.id() as usize
    }
}

/// A file userdata's payload.
pub struct Handle {
    /// `None` once it is closed, or C code has taken it over.
    pub id: Cell<Option<FileId>>,
    /// Room for the userdata's block, which it gets when C code first asks.
    #[cfg(unix)]
    pub block: [Cell<usize>; 3],
}

#[derive(Clone, Copy)]
pub enum Direction {
    Input,
    Output,
}

pub struct Files {
    open: Vec<Option<File>>,
    pub(super) metatable: Option<Table>,
    /// By [`Direction`].
    pub(super) defaults: [Value; 2],
}

impl Default for Files {
    fn default() -> Files {
        let standard = [Stream::STDIN, Stream::STDOUT, Stream::STDERR];
        let file = |stream| Some(File::new(stream, Usage::of(b"", stream != Stream::STDIN)));
        let mut open: Vec<_> = standard.map(file).into();
        open.push(Some(File::new(Stream::new(u32::MAX), Usage::READ_BYTES)));
        Files { open, metatable: None, defaults: [Value::NIL; 2] }
    }
}

impl Trace for Files {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.optional(self.metatable);
        self.defaults.iter().for_each(|&file| tracer.value(file));
    }
}

#[inline]
fn channel_as_is(vm: &mut Vm, id: FileId) -> Channel<'_> {
    let file = vm.language.library.files.open[id.0].as_mut().expect("an id names an open file");
    Channel { file, host: &mut *vm.host }
}

/// Lua 5.4 flushes after each `print`. Flushing before the other standard streams are used keeps
/// prompts ahead of input and messages in order, at a fraction of the cost.
#[inline]
pub fn channel(vm: &mut Vm, id: FileId) -> Channel<'_> {
    if id.is_standard() && id != FileId::STDOUT {
        flush_output(vm);
    }
    channel_as_is(vm, id)
}

/// Flushes the standard output, for one who could do nothing about a failure.
#[inline]
pub fn flush_output(vm: &mut Vm) {
    let _ = channel_as_is(vm, FileId::STDOUT).flush();
}

/// Flushes every file, for one who could do nothing about a failure.
pub fn flush_all(vm: &mut Vm) {
    for (index, file) in vm.language.library.files.open.iter_mut().enumerate() {
        let is_for_output = index != 0 && FileId(index) != FileId::BORROWED;
        if let Some(file) = file.as_mut().filter(|_| is_for_output) {
            let _ = Channel { file, host: &mut *vm.host }.flush();
        }
    }
}

/// Ends a line of `print`. C code may write past the stream that it shares, so that is flushed as in Lua 5.4.
#[inline]
pub fn end_printed_line(vm: &mut Vm) {
    let mut channel = channel_as_is(vm, FileId::STDOUT);
    let _ = channel.write(b"\n");
    if channel.file.shared().is_some() {
        let _ = channel.flush();
    }
}

/// Writes to a standard stream. Like `print` in Lua 5.4, it ignores a failure.
#[inline]
pub fn write_standard(vm: &mut Vm, stream: Stream, bytes: &[u8]) {
    let _ = channel(vm, FileId::of(stream)).write(bytes);
}

pub fn new_handle(vm: &mut Vm, id: FileId) -> Value {
    let handle = Handle {
        id: Some(id).into(),
        #[cfg(unix)]
        block: Default::default(),
    };
    let handle = vm.heap.allocate(Userdata::new(handle, 0)).into();
    operators::set_metatable(vm, handle, vm.language.library.files.metatable);
    handle
}

/// Takes in a stream that has just been opened.
pub fn add(vm: &mut Vm, stream: Stream, usage: Usage) -> FileId {
    vm.spend(super::SYSTEM_CALL_UNITS);
    let open = &mut vm.language.library.files.open;
    let index = open.iter().position(Option::is_none).unwrap_or(open.len());
    open.resize_with(open.len().max(index + 1), || None);
    open[index] = Some(File::new(stream, usage));
    FileId(index)
}

/// The userdata for a stream that has just been opened.
pub fn adopt(vm: &mut Vm, stream: Stream, usage: Usage) -> Value {
    let id = add(vm, stream, usage);
    if let Some(shared) = foreign::layer(vm).and_then(|foreign| foreign.share(vm, stream)) {
        channel_as_is(vm, id).file.share(shared);
    }
    // So that forgotten files are collected before the host runs out of them.
    vm.heap.charge(BUFFER_BYTES);
    new_handle(vm, id)
}

/// `None` if the value is no file, and `Some(None)` if it is a closed one.
#[inline]
pub fn id_of(vm: &mut Vm, value: Value) -> Option<Option<FileId>> {
    let userdata = value.get::<Userdata>()?;
    if userdata.block.get().address != 0 {
        return borrow(vm, userdata);
    }
    userdata.payload.downcast_ref::<Handle>().map(|handle| handle.id.get())
}

/// As [`id_of`], for a userdata that C code has made or taken over.
#[inline(never)]
fn borrow(vm: &mut Vm, userdata: Gc<Userdata>) -> Option<Option<FileId>> {
    let is_file = userdata.metatable.get()? == vm.language.library.files.metatable?;
    let shared = foreign::layer(vm).filter(|_| is_file)?.stream_in(userdata)?;
    Some(shared.map(|shared| {
        channel_as_is(vm, FileId::BORROWED).file.share(shared);
        FileId::BORROWED
    }))
}

/// Takes a file from the engine without closing it.
#[cfg(unix)]
pub fn give_up(vm: &mut Vm, id: FileId) {
    vm.language.library.files.open[id.0] = None;
}

pub fn close(vm: &mut Vm, handle: Gc<Userdata>, id: FileId) -> Result<Option<ExitStatus>, HostError> {
    if let Some(handle) = handle.payload.downcast_ref::<Handle>() {
        handle.id.set(None);
    }
    remove(vm, id)
}

/// Closes a file that no userdata names.
pub fn remove(vm: &mut Vm, id: FileId) -> Result<Option<ExitStatus>, HostError> {
    let result = channel(vm, id).close();
    vm.language.library.files.open[id.0] = None;
    result
}
