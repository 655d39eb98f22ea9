//! Lua's standard library.
//!
//! No function here calls guest code. It returns an [`Outcome`](crate::runtime::Outcome) and keeps
//! its state in its frame, whose slots each function lists as constants.

#[macro_use]
pub mod steps;

mod arguments;
mod base;
mod buffer;
pub mod chunks;
pub mod collector;
pub mod coroutine;
pub mod debug;
pub mod foreign;
pub mod interrupt;
mod intrinsics;
pub mod io;
mod math;
mod metatable;
mod os;
mod package;
pub mod permissions;
pub mod protect;
pub mod string;
pub mod table;
pub mod text;
mod utf8;
pub mod warnings;

pub use base::blame_caller;
pub use collector::{collectgarbage, shut_down};
pub use permissions::{Permissions, open};
pub use steps::call;
pub use text::to_text;

use crate::heap::{Gc, OutOfMemory, Trace, Tracer, Value};
use crate::lua::lang::extension::{Library, LibrarySlot, Slot};
use crate::lua::lang::nodes::{Entry, Step};
use crate::lua::lang::{Function, HelperContext, Lua, Node, Vm, operators};
use crate::lua::object::table::Table;
use crate::lua::text::pattern::Matcher;
use crate::lua::text::random::Random;
use crate::vm::{Machine, Moment, Target};

pub type Native = crate::vm::Native<Lua>;
type Outcome = crate::vm::Outcome<Lua>;
pub type Coroutine = Gc<crate::vm::Coroutine<Lua>>;

/// The registry's index of the main coroutine, as in Lua 5.4.
pub const MAIN_COROUTINE: i64 = 1;
pub const GLOBALS: i64 = 2;
/// If the registry has this field, the library ignores the environment's variables.
pub const NO_ENVIRONMENT: &str = "LUA_NOENV";
const LOADED: &str = "_LOADED";

/// What the library keeps within one engine.
#[derive(Default)]
pub struct State {
    unwinder: Option<Function>,
    /// What `pairs` returns.
    next: Option<Function>,
    /// What `ipairs` returns.
    ipairs_step: Option<Function>,
    /// What the iterators of `gmatch` share. The engine keeps a native function's target alive.
    gmatch_step: Option<Gc<Target<Lua>>>,
    pub warns: bool,
    /// Whether the next piece of a warning goes on with one that has begun.
    is_in_warning: bool,
    pub foreign: foreign::State,
    permissions: Permissions,
    interrupter: Option<Function>,
    collector: collector::State,
    files: io::Files,
    /// Absent while a search has it.
    matcher: Option<Box<Matcher>>,
    /// Seeded on first use.
    random: Option<Random>,
    /// The nodes that count hooks have counted one by one, where they might have estimated.
    exactly_counted: u32,
}

impl Trace for State {
    fn trace(&self, tracer: &mut Tracer) {
        for function in
            [self.unwinder, self.next, self.ipairs_step, self.interrupter, self.collector.finalizer]
        {
            tracer.optional(function);
        }
        tracer.optional(self.collector.finalizing_in);
        self.files.trace(tracer);
    }
}

impl Slot for LibrarySlot {
    type State = State;
}

impl Library for State {
    type Intrinsic = intrinsics::Intrinsic;

    fn initialize(vm: &mut Vm) {
        vm.heap.register::<buffer::Parked>();
        vm.heap.register::<string::PausedSearch>();
        vm.language.library.unwinder = Some(vm.new_native("(unwinder)", protect::unwind, &[]));
        vm.language.library.next = Some(vm.new_native("next", base::next, &[]));
        vm.language.library.ipairs_step = Some(vm.new_native("ipairs.step", base::ipairs_step, &[]));
        vm.language.library.gmatch_step =
            Some(vm.new_native("string.gmatch.step", string::gmatch_step, &[]).target);
        collector::initialize(vm);
        interrupt::initialize(vm);
    }

    fn unwinder(&self) -> Option<Function> {
        self.unwinder
    }

    fn pending_call(vm: &Vm) -> Option<Function> {
        let own = interrupt::pending_call(vm).or_else(|| collector::pending_call(vm));
        own.or_else(|| foreign::layer(vm)?.pending_call(vm))
    }

    fn observer(vm: &mut Vm, moment: Moment) -> Option<usize> {
        debug::observer(vm, moment)
    }

    #[inline(always)]
    fn quick_switch(vm: &Vm, function: Function, arguments: &[Value]) -> Option<crate::vm::Switch<Lua>> {
        coroutine::quick_switch(vm, function, arguments)
    }

    #[inline(always)]
    fn entry_iterator(&self) -> Option<Function> {
        self.next
    }

    #[inline(always)]
    fn item_iterator(&self) -> Option<Function> {
        self.ipairs_step
    }

    #[inline(always)]
    fn step_iterator<M: Machine<Lua>>(
        m: &mut M,
        iterator: M::Value,
        first: crate::vm::Slot,
        count: usize,
    ) -> Step<M> {
        string::inline_gmatch_step(m, iterator, first, count)
    }

    fn intrinsic_of(function: Function) -> Option<Self::Intrinsic> {
        intrinsics::of(function)
    }

    fn specialize_intrinsic(
        vm: &mut Vm,
        node: &Node,
        intrinsic: Self::Intrinsic,
        entry: Entry,
    ) -> Option<Entry> {
        intrinsics::specialize(vm, node, intrinsic, entry)
    }

    #[inline(always)]
    fn run_intrinsic<M: Machine<Lua>>(
        m: &mut M,
        node: &Node,
        entry: &Entry,
        intrinsic: Self::Intrinsic,
        count: Option<usize>,
        arguments: [M::Value; 3],
    ) -> Step<M> {
        intrinsics::run(m, node, entry, intrinsic, count, arguments)
    }
}

/// Functions by their names in logs, such as `string.rep`. The part after the dot is the key.
type Functions = [(&'static str, Native)];

fn add_functions(vm: &mut Vm, table: Table, functions: &Functions) -> Result<(), OutOfMemory> {
    for &(name, native) in functions {
        let function = vm.new_native(name, native, &[]);
        table.set_named(vm, name.split_once('.').map_or(name, |(_, key)| key), function)?;
    }
    Ok(())
}

fn new_library(vm: &mut Vm, functions: &Functions) -> Result<Table, OutOfMemory> {
    let table = Table::new(vm);
    add_functions(vm, table, functions)?;
    Ok(table)
}

/// The table that the registry has under a name, which is made if there is none.
fn registered_table(vm: &mut Vm, name: &str) -> Result<Table, OutOfMemory> {
    let registry = vm.language.registry;
    if let Some(table) = Table::of(registry.named(vm, name)) {
        return Ok(table);
    }
    let table = Table::new(vm);
    registry.set_named(vm, name, table)?;
    Ok(table)
}

/// What a chunk sees as its globals by default. A host may have put another table in the registry.
pub fn default_environment(vm: &Vm) -> Value {
    Some(vm.language.registry.item(GLOBALS)).filter(|it| !it.is_nil()).unwrap_or(vm.language.globals.into())
}

/// A string with this content.
#[inline(always)]
pub fn new_string(cx: &mut HelperContext, bytes: &[u8]) -> Result<Value, OutOfMemory> {
    operators::string(cx, bytes).map(Value::from)
}
