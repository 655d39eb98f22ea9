//! What the library asks of foreign code: loading it, and calling its hooks and its function for warnings.

use std::ffi::{CStr, CString, c_void};

use super::functions::{self, WarnFunction};
use super::state::{Companion, Natives, main_coroutine, shared};
use super::stdio::CStream;
use super::{CFunction, Leave, State, allocator, hooks, streams};
use crate::heap::{Gc, OutOfMemory, Str, Value};
use crate::host::Stream;
use crate::lua::lang::error::Error;
use crate::lua::lang::{Function, Vm, work};
use crate::lua::library::foreign::{FUNCTION_NAME, Foreign, LoadError};
use crate::lua::library::io::SharedFile;
use crate::lua::library::io::files::FileId;
use crate::lua::library::{Coroutine, MAIN_COROUTINE, Native, new_string, steps, warnings};
use crate::lua::object::userdata::Userdata;
use crate::vm::Outcome;

const NOT_EXPORTED: &str = "C modules are not supported by this program: it must be linked with \
    -Wl,--export-dynamic-symbol=lua*";

/// A `lua_WarnFunction` with its first argument.
#[derive(Clone, Copy)]
pub struct Warner {
    /// Without one, warnings are dropped.
    pub function: Option<WarnFunction>,
    /// Its first argument.
    pub data: *mut c_void,
}

pub(super) struct Layer;

/// Prepares an engine for its first C code.
pub(super) fn activate(vm: &mut Vm) -> Result<(), OutOfMemory> {
    if shared(vm).natives.is_some() {
        return Ok(());
    }
    vm.heap.register::<Companion>();
    if main_coroutine(vm).is_none() {
        let main = vm.new_idle_root();
        vm.language.registry.set_item(&mut vm.heap, MAIN_COROUTINE, main.into())?;
    }
    let natives = Natives {
        foreign: vm.new_native(FUNCTION_NAME, functions::CALL, &[]).target,
        protector: vm.new_native("(protected call)", |_| unreachable!("its frame is laid out for it"), &[]),
        poller: vm.new_native("(poll)", |_| Ok(Outcome::Poll(steps::return_nothing)), &[]),
        hook_starter: vm.new_native("(new hook)", hooks::start_at_poll, &[]),
        limiter: vm.new_native("(new limit)", allocator::change_limit, &[]),
    };
    shared(vm).natives = Some(natives);
    // What C code prints must come in its turn.
    for stream in [Stream::STDOUT, Stream::STDERR] {
        streams::share(vm, FileId::of(stream));
    }
    Ok(())
}

fn loader_message() -> Vec<u8> {
    // SAFETY: the call before this one has failed, so there is a message, which is copied at once.
    unsafe {
        libc::dlerror().as_ref().map_or(Vec::new(), |message| CStr::from_ptr(message).to_bytes().into())
    }
}

fn up_to_zero(bytes: &[u8]) -> CString {
    CString::new(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]).unwrap_or_default()
}

impl Foreign for Layer {
    /// A library is never unloaded, as its threads and handlers may outlive the engine.
    fn load(&self, vm: &mut Vm, path: &[u8], symbol: &[u8]) -> Result<Value, LoadError> {
        // SAFETY: it has no conditions.
        if !unsafe { (shared(vm).shim().is_exported)() } {
            return Err(LoadError::Refused(NOT_EXPORTED));
        }
        activate(vm).map_err(|OutOfMemory| LoadError::Refused("not enough memory"))?;
        let is_global = symbol.starts_with(b"*");
        let flags = libc::RTLD_NOW | if is_global { libc::RTLD_GLOBAL } else { libc::RTLD_LOCAL };
        // SAFETY: the host has allowed its scripts to run any C code.
        let library = unsafe { libc::dlopen(up_to_zero(path).as_ptr(), flags) };
        if library.is_null() {
            return Err(LoadError::Library(loader_message()));
        }
        if is_global {
            return Ok(Value::bool(true));
        }
        // SAFETY: likewise, and the script says that this is a `lua_CFunction`.
        let function = unsafe {
            std::mem::transmute::<*mut c_void, Option<CFunction>>(libc::dlsym(
                library,
                up_to_zero(symbol).as_ptr(),
            ))
        };
        let function = function.ok_or_else(|| LoadError::Symbol(loader_message()))?;
        Ok(functions::new_function(vm, function, &[]).into())
    }

    fn pending_call(&self, vm: &Vm) -> Option<Function> {
        let shared = &vm.language.embedder.foreign;
        let natives = shared.natives?;
        if shared.has_new_hooks() {
            return Some(natives.hook_starter);
        }
        shared.account.follow(vm).then_some(natives.limiter)
    }

    fn take_marked(&self, coroutine: Coroutine, from: usize) -> Vec<usize> {
        State::existing(coroutine)
            .map_or(Vec::new(), |state| std::iter::from_fn(|| state.take_mark(from)).collect())
    }

    fn hook(&self) -> Native {
        hooks::call
    }

    fn pass_hook_to(&self, vm: &mut Vm, coroutine: Coroutine) {
        hooks::pass_on(vm, coroutine);
    }

    fn warn(&self, vm: &mut Vm, piece: &[u8], continues: bool) -> Result<bool, Error> {
        let Some(Warner { function, data }) = shared(vm).warner else { return Ok(false) };
        let Some(function) = function else { return Ok(true) };
        let piece = up_to_zero(piece);
        // SAFETY: the function was given as a `lua_WarnFunction`, with this data.
        let entered = functions::enter(vm, |shim, _, catcher| unsafe {
            (shim.warn)(data, piece.as_ptr(), continues.into(), function, catcher)
        });
        entered.map(|_| true).map_err(|ending| ending.err().unwrap_or_else(work::given_up))
    }

    /// A host in C may end the process without closing the engine, and counts on the C library to flush.
    fn share(&self, vm: &mut Vm, stream: Stream) -> Option<Box<dyn SharedFile>> {
        let descriptor = shared(vm).is_hosted.then(|| vm.host.detach(stream))??;
        Some(Box::new(CStream::open(descriptor)?))
    }

    fn stream_in(&self, userdata: Gc<Userdata>) -> Option<Option<Box<dyn SharedFile>>> {
        Some(streams::stream_in(userdata)?.map(|stream| Box::new(stream) as _))
    }

    fn take_closer(&self, vm: &mut Vm, userdata: Gc<Userdata>) -> Function {
        functions::new_function(vm, streams::take_closer(userdata), &[])
    }
}

/// Warnings.
impl State {
    /// `lua_setwarnf`.
    pub fn set_warner(self, warner: Warner) {
        self.shared().warner = Some(warner);
    }

    /// `lua_warning`.
    pub fn warn(self, piece: &[u8], continues: bool) -> Result<(), Leave> {
        let warn: Native = |vm| {
            let piece = vm.argument(0).cast::<Str>().bytes();
            warnings::emit_piece(vm, piece, vm.argument(1).is_truthy())?;
            Ok(Outcome::Return(0))
        };
        let function = self.vm().new_native("(warning)", warn, &[]);
        let piece = self.or_raise(new_string(self.vm(), piece))?;
        self.call_with(&[function.into(), piece, Value::bool(continues)], 0)
    }
}
