//! What the Rust API and the bindings to JavaScript stand on. It is not a stable interface.
//!
//! Values cross on a stack that the collector traces, so a binding never holds a pointer into the
//! heap. Any function here that makes an object may collect.

mod builtins;
mod callbacks;
mod failure;
mod members;
mod runs;
mod slab;
mod values;

pub use builtins::Builtin;
pub use callbacks::{Callback, Reply};
pub use failure::{Failure, FailureKind, Frame};
pub use runs::Status;
pub use values::{Item, TableForm};

pub use crate::lua::library::{Permissions, Permissions as Grants};
use slab::Slab;

use crate::events::Listener;
use crate::heap::{OutOfMemory, Trace, Tracer, Value};
use crate::host::Host;
use crate::lua::lang::extension::{EmbedderSlot, Slot};
use crate::lua::lang::state::Event;
use crate::lua::lang::{Function, Lua, Vm, operators};
use crate::lua::library;
use crate::lua::library::io;
use crate::lua::object::table::Table;
use crate::options::Options;

/// A Lua engine for an embedder.
pub struct Engine(pub(super) Box<Vm>);

/// The use of an engine, by its owner or by a [`Callback`].
pub struct Context<'a>(pub(super) &'a mut Vm);

/// What the embedder keeps within an engine.
#[derive(Default)]
pub(in crate::lua) struct State {
    stack: Vec<Value>,
    held: Slab<Value>,
    /// By the number of a run: what the message handler found at its latest error.
    reports: Vec<Option<failure::Report>>,
    roots: Option<Roots>,
}

#[derive(Clone, Copy)]
struct Roots {
    xpcall: Function,
    handler: Function,
    /// The embedder's own values by their numbers, held weakly.
    foreign: Table,
    /// Held weakly: tables that were lists, with their lengths, where their entries do not show that.
    lists: Table,
}

impl Slot for EmbedderSlot {
    type State = State;
}

impl Trace for State {
    fn trace(&self, tracer: &mut Tracer) {
        self.stack.iter().chain(self.held.iter()).for_each(|&value| tracer.value(value));
        if let Some(Roots { xpcall, handler, foreign, lists }) = self.roots {
            let roots: [Value; 4] = [xpcall.into(), handler.into(), foreign.into(), lists.into()];
            roots.into_iter().for_each(|root| tracer.value(root));
        }
    }
}

fn weak_table(vm: &mut Vm, mode: &[u8]) -> Result<Table, OutOfMemory> {
    let (table, metatable, mode) = (Table::new(vm), Table::new(vm), vm.heap.intern(mode));
    metatable.set_named(vm, Event::Mode.key(), mode)?;
    operators::set_metatable(vm, table.into(), Some(metatable));
    Ok(table)
}

impl Engine {
    /// The error is a message.
    pub fn new(host: Box<dyn Host>, options: Options, grants: Grants) -> Result<Engine, String> {
        let mut vm = Lua::start(host, options);
        vm.open_events_file()?;
        Engine::prepare(&mut vm, grants).map_err(|OutOfMemory| "not enough memory")?;
        Ok(Engine(vm))
    }

    fn prepare(vm: &mut Vm, grants: Grants) -> Result<(), OutOfMemory> {
        vm.heap.register::<callbacks::Owner>();
        library::open(vm, grants)?;
        vm.language.embedder.roots = Some(Roots {
            xpcall: vm.new_native("xpcall", library::protect::xpcall, &[]),
            handler: vm.new_native("message handler", failure::record, &[]),
            foreign: weak_table(vm, b"v")?,
            lists: weak_table(vm, b"k")?,
        });
        Ok(())
    }

    pub fn set_listener(&mut self, listener: Listener) {
        self.0.set_listener(listener);
    }

    pub fn context(&mut self) -> Context<'_> {
        Context(&mut self.0)
    }

    /// Flushes the files, and reports the events that are due at the end.
    pub fn finish(&mut self) {
        io::flush_all(&mut self.0);
        self.0.finish();
    }
}

impl Context<'_> {
    /// The bytes in use, garbage that has not been collected included.
    pub fn memory_used(&self) -> usize {
        self.0.heap.bytes_in_use()
    }

    pub fn set_memory_limit(&mut self, bytes: usize) {
        self.0.heap.set_limit(bytes);
    }

    #[inline]
    fn state(&mut self) -> &mut State {
        &mut self.0.language.embedder
    }

    #[inline]
    fn roots(&self) -> Roots {
        self.0.language.embedder.roots.expect("an engine has its roots from the start")
    }
}
