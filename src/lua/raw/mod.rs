//! The raw API: Lua's C API, in safe Rust. [`Lua`](crate::Lua), the command and the bindings to
//! JavaScript stand on it. It is for writing another such host: to embed Lua, start at `Lua`.
//!
//! ```
//! use trufa::lua::raw::{Bounds, Engine, Permissions};
//!
//! let mut engine = Engine::new(trufa::host::default_host(), Default::default());
//! engine.open(Permissions::sandbox()).unwrap();
//! let mut context = engine.context();
//! context.load(b"return 6 * ...", b"=sum", None, Bounds::default()).unwrap();
//! context.push_integer(7);
//! context.pcall(0, Bounds::default()).unwrap();
//! assert_eq!(context.to_integer(0), Some(42));
//! ```
//!
//! # The stack
//!
//! Values cross on a stack that the collector traces. An engine has one, and an *index* counts from
//! 0 at its bottom, in a callback too. Each function gives its effect as Lua's manual does:
//! `[-2, +1]` pops two values and then pushes one.
//!
//! A function that can give [`OutOfMemory`], or that runs Lua, may collect garbage. It takes
//! `&mut self`, so no string or userdata that has been borrowed from the stack outlives it.
//!
//! # Panics
//!
//! A function panics if an index is at or above [`Context::top`], if a value is not of the type that
//! it asks for, or if a number names no reference or run. The engine stays usable.
//!
//! The [`Host`], the listener and [`Bounds::is_cancelled`] must not panic. If one does during a call,
//! the engine makes no further call, and beneath compiled code the process aborts.

/// Runs the example in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/raw-api.md")]
struct Manual;

mod buffers;
mod builtins;
mod callbacks;
mod chunks;
mod console;
mod contained;
mod failure;
#[cfg(unix)]
pub mod foreign;
mod fuel;
mod members;
mod pointers;
mod program;
mod references;
mod runs;
mod slab;
mod stack;
mod tables;
mod userdata;
mod values;

pub use builtins::Builtin;
pub use callbacks::{Callback, Reply};
pub(crate) use contained::Contained;
pub use failure::{Failure, FailureKind};
pub use fuel::Fuel;
pub(crate) use pointers::{EnginePointer, Strings, Unrooted};
pub use program::{Program, Step};
pub use runs::{Status, StopReason};
pub use tables::{StoreError, TableForm};
pub use values::Item;

pub use crate::heap::OutOfMemory;
pub use crate::lua::lang::levels::Frame;
pub use crate::lua::lang::state::Type;
pub use crate::lua::library::Permissions;
pub use crate::lua::object::numbers::Element;
pub use crate::vm::{Bounds, CoroutineStatus};
use slab::Slab;

use crate::events::{Listener, TimeProfile};
use crate::heap::{Trace, Tracer, Value};
use crate::host::Host;
use crate::lua::lang::extension::{EmbedderSlot, Slot};
use crate::lua::lang::state::Event;
use crate::lua::lang::{Function, Lua, Vm, operators};
use crate::lua::library;
use crate::lua::library::io;
use crate::lua::object::table::Table;
use crate::options::Options;

/// The owner of a Lua state. Dropping it frees every value, and runs no finalizer.
pub struct Engine(Box<Vm>);

/// The use of an engine, by its owner or by a [`Callback`]: the `lua_State *` of a C function.
pub struct Context<'a>(&'a mut Vm);

/// What the raw API keeps within an engine.
#[derive(Default)]
pub(in crate::lua) struct State {
    stack: Vec<Value>,
    references: Slab<references::Reference>,
    /// The callbacks that are running. Neither the `debug` library nor a callback can drop one from here.
    callbacks: Vec<Value>,
    /// By the number of a run.
    stages: Vec<runs::Stage>,
    /// By the number of a run: what the message handler found at its latest error.
    reports: Vec<Option<failure::Report>>,
    buffer_metatable: Option<Table>,
    was_opened: bool,
    /// The engine's count of work at which the library's fuel runs out.
    fuel_end: Option<u64>,
    /// `None` until the engine is opened, and after a panic has unwound a run.
    roots: Option<Roots>,
    #[cfg(unix)]
    foreign: foreign::Shared,
}

#[derive(Clone, Copy)]
struct Roots {
    xpcall: Function,
    handler: Function,
    /// The weak references, by their keys.
    weak: Table,
    /// Held weakly: tables that were lists, with their lengths, where their entries do not show that.
    lists: Table,
}

impl Slot for EmbedderSlot {
    type State = State;
}

impl Trace for State {
    fn trace(&self, tracer: &mut Tracer) {
        for values in [&self.stack, &self.callbacks] {
            values.iter().for_each(|&value| tracer.value(value));
        }
        self.references.iter().for_each(|reference| reference.trace(tracer));
        tracer.optional(self.buffer_metatable);
        #[cfg(unix)]
        self.foreign.trace(tracer);
        if let Some(Roots { xpcall, handler, weak, lists }) = self.roots {
            let roots: [Value; 4] = [xpcall.into(), handler.into(), weak.into(), lists.into()];
            roots.into_iter().for_each(|root| tracer.value(root));
        }
    }
}

fn weak_table(vm: &mut Vm, mode: &[u8]) -> Result<Table, OutOfMemory> {
    let table = Table::new(vm);
    let metatable = Table::new(vm);
    let mode = vm.heap.intern(mode);
    metatable.set_named(vm, Event::Mode.key(), mode)?;
    operators::set_metatable(vm, table.into(), Some(metatable));
    Ok(table)
}

impl Engine {
    /// `lua_newstate`. Until [`Engine::open`] it has no globals, and a call panics.
    pub fn new(host: Box<dyn Host>, options: Options) -> Engine {
        let mut vm = Lua::start(host, options);
        vm.heap.register::<callbacks::Owner>();
        Engine(vm)
    }

    /// Has [`Engine::open`] ignore `LUA_PATH` and its kin, as the registry's `LUA_NOENV` does.
    pub fn ignore_environment(&mut self) -> Result<(), OutOfMemory> {
        let registry = self.0.language.registry;
        registry.set_named(&mut self.0, library::NO_ENVIRONMENT, Value::bool(true))
    }

    /// `luaL_openlibs`. It also creates the events file, if the options name one. The error is a message.
    ///
    /// # Panics
    /// If it has been called before.
    pub fn open(&mut self, permissions: Permissions) -> Result<(), String> {
        assert!(!self.0.language.embedder.was_opened, "an engine is opened once");
        self.0.language.embedder.was_opened = true;
        self.0.open_events_file()?;
        Engine::open_libraries(&mut self.0, permissions).map_err(|OutOfMemory| "not enough memory".into())
    }

    fn open_libraries(vm: &mut Vm, permissions: Permissions) -> Result<(), OutOfMemory> {
        library::open(vm, permissions)?;
        vm.language.embedder.roots = Some(Roots {
            xpcall: vm.new_native("xpcall", library::protect::xpcall, &[]),
            handler: vm.new_native("message handler", failure::record, &[]),
            weak: weak_table(vm, b"v")?,
            lists: weak_table(vm, b"k")?,
        });
        Ok(())
    }

    /// Has each event of the JIT sent to a listener.
    pub fn set_listener(&mut self, listener: Listener) {
        self.0.set_listener(listener);
    }

    /// The way to its stack.
    #[inline]
    pub fn context(&mut self) -> Context<'_> {
        Context(&mut self.0)
    }

    /// Flushes the files, and reports the events that are due at the end. `lua_close` is a call of
    /// [`Builtin::ShutDown`], then this, and then dropping the engine.
    pub fn finish(&mut self) {
        io::flush_all(&mut self.0);
        self.0.finish();
    }
}

impl Context<'_> {
    /// Starts the profiler, unless it is on.
    pub fn start_profile(&mut self) {
        self.0.start_profile();
    }

    /// Stops the profiler, and gives what it has found. `None` if it was not on.
    pub fn stop_profile(&mut self) -> Option<TimeProfile> {
        self.0.stop_profile()
    }

    /// `lua_gc` with `LUA_GCCOUNT`, in bytes. Garbage that has not been collected counts.
    pub fn memory_used(&self) -> usize {
        self.0.heap.bytes_in_use()
    }

    /// Refuses memory past this many bytes, as a `lua_Alloc` could.
    pub fn set_memory_limit(&mut self, bytes: usize) {
        self.0.heap.set_limit(bytes);
    }

    /// Says how much of the host's own memory the userdata and callbacks keep alive, in all. The collector keeps
    /// pace with that, but the memory limit does not count it.
    pub fn set_host_bytes(&mut self, bytes: u64) {
        self.0.heap.set_host_bytes(bytes);
    }

    /// Whether there is work for [`Context::compile_for`].
    pub fn has_compiler_work(&self) -> bool {
        self.0.has_compiler_work()
    }

    /// Compiles for about this long, if anything waits for that. Where there are no threads, a host that
    /// calls this while it is idle takes the work out of its runs.
    pub fn compile_for(&mut self, time: std::time::Duration) {
        self.0.compile_for(time);
    }

    /// The engine's files and clocks. [`Bounds`] are on the clock of [`Host::now`].
    #[inline]
    pub fn host(&mut self) -> &mut dyn Host {
        &mut *self.0.host
    }

    #[inline]
    fn state(&mut self) -> &mut State {
        &mut self.0.language.embedder
    }

    #[inline]
    fn assert_usable(&self) {
        self.roots();
    }

    #[inline]
    fn roots(&self) -> Roots {
        self.0.language.embedder.roots.expect("the engine is not open, or a call has panicked")
    }
}
