//! What the library asks of the layer that runs *foreign* functions, which are those written in C.

use super::io::SharedFile;
use super::{Coroutine, Native};
use crate::heap::{Gc, Value};
use crate::host::Stream;
use crate::lua::dialect::Change;
use crate::lua::lang::error::Error;
use crate::lua::lang::{Function, Lua, Vm};
use crate::lua::object::userdata::Userdata;
use crate::vm::Target;

/// The name of the one target that all foreign functions share.
pub const FUNCTION_NAME: &str = "C function";

/// Why a library gave no function, with the system's message.
#[cfg_attr(not(unix), allow(dead_code))]
pub enum LoadError {
    /// The engine loads none.
    Refused(&'static str),
    Library(Vec<u8>),
    Symbol(Vec<u8>),
}

impl LoadError {
    pub fn into_message(self) -> Vec<u8> {
        match self {
            LoadError::Refused(reason) => reason.into(),
            LoadError::Library(message) | LoadError::Symbol(message) => message,
        }
    }
}

pub trait Foreign: Sync {
    /// The function that a shared library has under this name. For `*`, it only makes the library's names global.
    fn load(&self, vm: &mut Vm, path: &[u8], symbol: &[u8]) -> Result<Value, LoadError>;

    /// A function that should run now, between two nodes.
    fn pending_call(&self, vm: &Vm) -> Option<Function>;

    /// The stack positions, from one up, that C code has marked to be closed. They are marked no longer.
    fn take_marked(&self, coroutine: Coroutine, from: usize) -> Vec<usize>;

    /// Calls the running coroutine's foreign hook. Its arguments are the event's name and the line.
    fn hook(&self) -> Native;

    /// Gives a new coroutine the running one's foreign hook.
    fn pass_hook_to(&self, vm: &mut Vm, coroutine: Coroutine);

    /// Gives a piece of a warning to the host's function, and says whether there is one.
    fn warn(&self, vm: &mut Vm, piece: &[u8], continues: bool) -> Result<bool, Error>;

    /// The C stream in place of one that has just been opened, if all are to be such.
    fn share(&self, vm: &mut Vm, stream: Stream) -> Option<Box<dyn SharedFile>>;

    /// The C stream in a userdata that has the files' metatable: `Some(None)` if it is closed.
    fn stream_in(&self, userdata: Gc<Userdata>) -> Option<Option<Box<dyn SharedFile>>>;

    /// Marks such a stream as closed, and gives the function that closes it.
    fn take_closer(&self, vm: &mut Vm, userdata: Gc<Userdata>) -> Function;
}

#[derive(Default)]
pub struct State {
    pub layer: Option<&'static dyn Foreign>,
    /// Whether compiled code must write its frames back before each foreign call. It cannot do so during one,
    /// and some program has asked for the variables of a call beneath one.
    pub needs_frames: bool,
}

/// The layer, if this engine has one. Where none can, all that asks for it is compiled away.
#[inline(always)]
pub fn layer(vm: &Vm) -> Option<&'static dyn Foreign> {
    vm.language.library.foreign.layer.filter(|_| cfg!(unix))
}

pub fn is_foreign(target: &Target<Lua>) -> bool {
    cfg!(unix) && target.body().is_none() && target.name() == FUNCTION_NAME
}

/// What a guest sees as a function's upvalues. A foreign function keeps its address after them.
pub fn upvalue_count(function: Function) -> usize {
    function.captures().len() - usize::from(is_foreign(&function.target))
}

/// See [`Foreign::load`].
pub fn load(vm: &mut Vm, path: &[u8], symbol: &[u8]) -> Result<Value, LoadError> {
    const REFUSAL: &str = cfg_select! {
        target_arch = "wasm32" => { "C modules are not supported in WebAssembly: only the native engine loads them" }
        unix => { "C modules are not supported by this engine: its host has not allowed them" }
        _ => { "C modules are not supported on this system" }
    };
    if vm.language.has(Change::OtherCApi) {
        return Err(LoadError::Refused(
            "C modules are not supported under Lua 5.5: Trufa has the C API of Lua 5.4",
        ));
    }
    layer(vm).ok_or(LoadError::Refused(REFUSAL))?.load(vm, path, symbol)
}
