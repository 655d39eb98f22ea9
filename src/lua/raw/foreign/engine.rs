//! An engine as a whole: making and closing one, its libraries, its chunks and its collector.

use std::ffi::c_int;

use super::layer::{self, Layer};
use super::state::{main_coroutine, shared};
use super::{Leave, Shim, State, Status, streams};
use crate::heap::{OutOfMemory, Value};
use crate::host::{Stream, SystemHost};
use crate::lua::lang::error::OUT_OF_MEMORY;
use crate::lua::lang::load::Text;
use crate::lua::lang::{Function, Vm, dump};
use crate::lua::library::chunks::{self, Loaded};
use crate::lua::library::io::files::FileId;
use crate::lua::library::{GLOBALS, Native, collector, default_environment, io, permissions, steps};
use crate::lua::raw::Engine;
use crate::options::Options;
use crate::vm::CoroutineStatus;

impl Engine {
    /// Lets `require` and `package.loadlib` load C modules, if the permissions allow files. A script can then
    /// run any code in this process.
    pub fn allow_c_modules(&mut self, shim: &'static Shim) {
        shared(&mut self.0).shim = Some(shim);
        self.0.language.library.foreign.layer = Some(&Layer);
    }
}

fn prepare_for_host(vm: &mut Vm) -> Result<(), OutOfMemory> {
    shared(vm).is_hosted = true;
    layer::activate(vm)?;
    streams::share(vm, FileId::of(Stream::STDIN));
    collector::set_mode(vm, false);
    vm.language.registry.set_item(&mut vm.heap, GLOBALS, vm.language.globals.into())
}

/// The engine.
impl State {
    /// `luaL_newstate`. The error is a message.
    ///
    /// # Safety
    /// The caller makes [the module's promises](super#soundness).
    pub unsafe fn new(shim: &'static Shim, options: Options) -> Result<State, String> {
        let mut engine = Engine::new(Box::new(SystemHost::new()), options);
        engine.allow_c_modules(shim);
        engine.0.open_events_file()?;
        prepare_for_host(&mut engine.0).map_err(|OutOfMemory| "not enough memory")?;
        let vm = Box::leak(engine.0);
        let state = State::of(vm, main_coroutine(vm).expect("an active engine has a main coroutine"));
        state.select();
        state.vm().set_running_status(CoroutineStatus::Running);
        Ok(state)
    }

    /// The state of its engine's main coroutine.
    pub fn main(self) -> State {
        main_coroutine(self.vm()).map_or(self, |main| State::of(self.vm(), main))
    }

    /// `lua_close`. An engine that is running, or that Rust has made, is not freed.
    pub fn close(self) -> Result<(), Leave> {
        let main = self.main();
        main.select();
        main.close_thread()?;
        let finalize: Native = |vm| collector::finalize_all_then(vm, steps::return_nothing);
        main.call_with(&[main.vm().new_native("(close)", finalize, &[]).into()], 0)?;
        main.report();
        if main.shared().is_hosted && main.shared().innermost().is_none() {
            // SAFETY: it is the box that `State::new` has leaked, and no state of it is used again.
            unsafe { Box::from_raw(main.head().vm.get()) }.join_compiler();
        }
        Ok(())
    }

    /// Flushes the files, and reports the events that are due at the end, once. It need not be selected.
    pub fn report(self) {
        io::flush_all(self.vm());
        if !std::mem::replace(&mut self.shared().has_reported, true) {
            self.vm().finish();
        }
    }

    /// Pushes one of the standard libraries, as its `luaopen_` function does. That of the basic functions is `_G`.
    pub fn open_library(self, name: &str) -> Result<(), Leave> {
        let library = self.or_raise(permissions::make_library(self.vm(), name))?;
        self.push_new(library)
    }

    /// `luaL_loadbufferx`.
    pub fn load(self, source: &[u8], name: &[u8], mode: &[u8]) -> Result<Status, Leave> {
        let environment = default_environment(self.vm());
        self.push_loaded(chunks::load_in(self.vm(), Text::Bytes(source), name, mode, environment))
    }

    /// `luaL_loadfilex`.
    pub fn load_file(self, path: Option<&[u8]>, mode: &[u8]) -> Result<Status, Leave> {
        let environment = default_environment(self.vm());
        match chunks::read_and_load(self.vm(), path, mode, environment) {
            Ok(loaded) => self.push_loaded(loaded),
            Err(message) => self.push_string(&message).map(|_| Status::FileError),
        }
    }

    fn push_loaded(self, loaded: Loaded) -> Result<Status, Leave> {
        match loaded {
            Ok(function) => self.push_new(function).map(|()| Status::Ok),
            Err(message) => {
                self.push_string(&message)?;
                Ok(if message == OUT_OF_MEMORY { Status::MemoryError } else { Status::SyntaxError })
            }
        }
    }

    /// What `lua_dump` writes for the value on top, if that is a Lua function.
    pub fn dump(self, strip: bool) -> Option<Vec<u8>> {
        let function: Function = self.at(-1).get()?;
        Some(dump::write(function.target.body()?, strip))
    }

    /// `LUA_GCCOUNT`, in bytes.
    pub fn memory_used(self) -> usize {
        self.vm().heap.bytes_in_use()
    }

    /// Pushes the result of `collectgarbage`, for one of its options and its numbers.
    pub fn control_collector(self, option: &str, numbers: [c_int; 3]) -> Result<(), Leave> {
        // A function of its own, so that it has a name that tracebacks and hooks leave out.
        let control: Native = |vm| collector::collectgarbage(std::hint::black_box(vm));
        let function = self.vm().new_native("(collector)", control, &[]).into();
        let option = self.vm().heap.intern(option.as_bytes()).into();
        let [first, second, third] = numbers.map(|number| Value::int(number.into()));
        self.call_with(&[function, option, first, second, third], 1)
    }
}
