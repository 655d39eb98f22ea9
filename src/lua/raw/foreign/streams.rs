//! Lua's files as C code sees them: a userdata whose block is a `luaL_Stream`.
//!
//! The library's own files have no block until C code asks for one. The file then becomes a stream of the C library,
//! and from there on is treated like one that C code has made.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use super::state::shared;
use super::stdio::CStream;
use super::{CFunction, State};
use crate::heap::Gc;
use crate::host::Stream;
use crate::lua::lang::{NativeResult, Vm};
use crate::lua::library::io::files::{self, FileId, Handle};
use crate::lua::library::io::{self, SharedFile};
use crate::lua::object::userdata::{Block, Userdata};
use crate::vm::Outcome;

// The words of a `luaL_Stream`, and one more that only the library's own files have.
const FILE: usize = 0;
const CLOSER: usize = 1;
const HOST_STREAM: usize = 2;
const STREAM_BYTES: usize = 2 * size_of::<usize>();

fn words_of<'a>(userdata: Gc<Userdata>) -> Option<&'a [Cell<usize>; 2]> {
    let Block { address, size } = userdata.block.get();
    // SAFETY: a block is aligned, and lasts as long as its userdata.
    (size >= STREAM_BYTES).then(|| unsafe { &*(address as *const [Cell<usize>; 2]) })
}

/// `Some(None)` if it is closed.
pub(super) fn stream_in(userdata: Gc<Userdata>) -> Option<Option<CStream>> {
    let words = words_of(userdata)?;
    let is_open = words[CLOSER].get() != 0 && words[FILE].get() != 0;
    // SAFETY: that is what marks a `luaL_Stream` as open.
    Some(is_open.then(|| unsafe { CStream::at(words[FILE].get()) }))
}

/// For a stream that is open.
pub(super) fn take_closer(userdata: Gc<Userdata>) -> CFunction {
    let address = words_of(userdata).expect("the userdata is a stream")[CLOSER].take();
    // SAFETY: an open stream has a `lua_CFunction` there.
    unsafe { std::mem::transmute::<usize, CFunction>(address) }
}

/// Has a stream of the C library serve for one of the engine's files, and gives its address.
pub(super) fn share(vm: &mut Vm, id: FileId) -> Option<usize> {
    let mut channel = files::channel(vm, id);
    if let Some(shared) = channel.file.shared() {
        return Some(shared.address());
    }
    // What cannot be written is lost, as it would be later.
    let _ = channel.flush();
    let stream = channel.file.stream();
    let descriptor = channel.host.detach(stream)?;
    let shared = match id.is_standard() {
        // SAFETY: the standard streams stay open.
        true => unsafe {
            CStream::at((shared(vm).shim().standard_file)(stream.id() as c_int).expose_provenance())
        },
        false => CStream::open(descriptor)?,
    };
    let address = shared.address();
    let unread = files::channel(vm, id).file.share(Box::new(shared));
    // SAFETY: the stream has just been found open.
    unsafe { CStream::at(address) }.put_back(unread);
    Some(address)
}

impl State {
    /// Gives a userdata a block if it is one of the library's files.
    #[cold]
    pub(super) fn expose_file(self, userdata: Gc<Userdata>) -> *mut c_void {
        let Some(handle) = userdata.payload.downcast_ref::<Handle>() else { return null_mut() };
        let block = Block { address: handle.block.as_ptr().expose_provenance(), size: STREAM_BYTES };
        let vm = self.vm();
        if let Some(id) = handle.id.get() {
            // A file of a host that has no descriptors looks closed to C, and stays the library's.
            let Some(file) = share(vm, id) else { return block.address as *mut c_void };
            let closer: CFunction = if id.is_standard() { refuse_to_close } else { close };
            handle.block[FILE].set(file);
            handle.block[CLOSER].set(closer as usize);
            handle.block[HOST_STREAM].set(files::channel(vm, id).file.stream().id() as usize);
            handle.id.set(None);
            if !id.is_standard() {
                files::give_up(vm, id);
            }
        }
        userdata.block.set(block);
        block.address as *mut c_void
    }

    /// Runs a closer, which is given its file's words. It is called as a C function, and must not leave.
    fn run_closer(self, close: impl FnOnce(&mut Vm, &[Cell<usize>; 3]) -> NativeResult) -> c_int {
        self.select();
        let Some(userdata) = self.at(1).get::<Userdata>() else { return 0 };
        let Some(handle) = userdata.payload.downcast_ref::<Handle>() else { return 0 };
        match close(self.vm(), &handle.block) {
            Ok(Outcome::Return(count)) => count as c_int,
            _ => 0,
        }
    }
}

extern "C" fn refuse_to_close(state: State) -> c_int {
    state.run_closer(|vm, words| {
        words[CLOSER].set(refuse_to_close as CFunction as usize);
        io::refuse_to_close(vm)
    })
}

extern "C" fn close(state: State) -> c_int {
    state.run_closer(|vm, words| {
        words[CLOSER].set(0);
        // SAFETY: a closer is called once, for an open stream.
        let flushed = Box::new(unsafe { CStream::at(words[FILE].take()) }).close();
        let result = match vm.host.close(Stream::new(words[HOST_STREAM].get() as u32)) {
            Ok(None) => flushed.map(|()| None),
            ended => ended,
        };
        io::give_closing(vm, result)
    })
}
