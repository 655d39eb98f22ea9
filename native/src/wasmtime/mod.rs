//! `--host wasmtime`: the engine as a Wasm module, with the modules that it emits in the same store.
//!
//! The one `unsafe` call is `Module::deserialize`, which runs bytes as machine code without checking them.
//! It is sound for bytes that `precompile_module` made, unchanged, and they have two sources:
//!
//! 1. This process has just made them, and they have not left its memory.
//! 2. The cache has them. Its checksum is seeded with a hash of the guest and of all that wasmtime's code
//!    depends on, so a file that is damaged, half written or for another build fails it. The bytes are
//!    checked after they have been read, so a later change to the file cannot reach them.
//!
//! The checksum guards against accidents, not forgery. Whoever can write to the user's cache folder, or to
//! the one that `TRUFA_CACHE` names, is trusted as one who could replace this program is.

mod cache;
mod code;
mod compiler;
mod system;

use std::hash::{Hash, Hasher};

use trufa::host::Host;
use wasmtime::{Caller, Config, Engine, Linker, Memory, Module, Result, Store, Table, format_err};
use xxhash_rust::xxh3::Xxh3;

use cache::Cache;

/// Empty if the Rust that built this command had no Wasm target.
const GUEST: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/guest.wasm"));

const NO_GUEST: &str = "this build has no wasmtime host, as it was built without its guest: \
    run `rustup target add wasm32-unknown-unknown`, then build or install trufa again from its repository";

/// The guest's share of the thread's stack. The rest is for Cranelift, which the guest calls into.
const GUEST_STACK_BYTES: usize = crate::STACK_BYTES / 2;

/// As for a Rust panic, so that a fault of the engine is not taken for a script's error.
const CRASH_EXIT_CODE: i32 = 101;

/// What the guest's imports work on.
struct State {
    system: system::System,
    budget: code::Budget,
    compiler: compiler::Compiler,
    /// Set as soon as the guest is instantiated.
    exports: Option<Exports>,
}

#[derive(Clone, Copy)]
struct Exports {
    memory: Memory,
    table: Table,
}

impl Exports {
    fn of(caller: &Caller<State>) -> Result<Self> {
        caller.data().exports.ok_or_else(|| format_err!("the guest has not started"))
    }
}

/// Runs a command line in the guest, and gives the exit code.
pub fn run_command(host: Box<dyn Host>, arguments: Vec<Vec<u8>>) -> i32 {
    if GUEST.is_empty() {
        eprintln!("trufa: {NO_GUEST}");
        return 1;
    }
    run(system::System::new(host, arguments)).unwrap_or_else(|error| {
        eprintln!("trufa: the wasmtime host failed: {error:#}");
        CRASH_EXIT_CODE
    })
}

fn run(system: system::System) -> Result<i32> {
    // An emitted module is one function, which threads would only slow down.
    let engine = Engine::new(config().parallel_compilation(false))?;
    let mut linker = Linker::new(&engine);
    system::define(&mut linker)?;
    code::define(&mut linker)?;

    let state = State { system, budget: Default::default(), compiler: Default::default(), exports: None };
    let mut store = Store::new(&engine, state);
    let guest = linker.instantiate(&mut store, &load_guest(&engine)?)?;
    let exports =
        guest.get_memory(&mut store, "memory").zip(guest.get_table(&mut store, "__indirect_function_table"));
    store.data_mut().exports = exports.map(|(memory, table)| Exports { memory, table });
    let code = guest.get_typed_func(&mut store, "run_command")?.call(&mut store, ());
    // The process is about to end, which frees thousands of modules faster than the store would.
    std::mem::forget(store);
    code
}

fn config() -> Config {
    let mut config = Config::new();
    config.max_wasm_stack(GUEST_STACK_BYTES).async_stack_size(GUEST_STACK_BYTES);
    config.wasm_branch_hinting(true).generate_address_map(false);
    // Each indirect call would otherwise ask whether its slot has been filled yet.
    config.table_lazy_init(false);
    // Nothing unwinds through Wasm, and registering each module's tables is slow. Windows insists.
    config.native_unwind_info(cfg!(windows));
    config
}

/// The guest's machine code: from the cache if it is there, and else into it.
#[allow(unsafe_code)]
fn load_guest(engine: &Engine) -> Result<Module> {
    let mut key = Xxh3::new();
    (GUEST, engine.precompile_compatibility_hash()).hash(&mut key);
    let cache = Cache::of_user(key.finish());

    // SAFETY: the bytes are what `precompile_module` made, just now or for the user's own cache,
    // whose checksum shows that they have not changed since.
    let load = |compiled: &[u8]| unsafe { Module::deserialize(engine, compiled) };
    if let Some(Ok(module)) = cache.as_ref().and_then(Cache::read).as_deref().map(load) {
        return Ok(module);
    }
    let compiled = Engine::new(&config())?.precompile_module(GUEST)?;
    // Without a cache each start is slow, but no less right.
    let _ = cache.map(|cache| cache.write(&compiled));
    load(&compiled)
}

fn bytes_at(memory: &[u8], address: u32, length: usize) -> Result<&[u8]> {
    let bytes = memory.get(address as usize..).and_then(|rest| rest.get(..length));
    bytes.ok_or_else(|| format_err!("the guest named bytes outside its memory"))
}
