//! Engines that a host in C makes, their options, their libraries and their collectors.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::Write;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use trufa::lua::raw::Type;
use trufa::lua::raw::foreign::{Allocator, Leave, Name, State, Warner};
use trufa::options::Options;

use crate::auxiliary::require;
use crate::export::{Output, Text};
use crate::format::{Arguments, trufa_next_int};

/// Holds the flags that the command takes for its engine.
const OPTIONS_VARIABLE: &str = "TRUFA_OPTIONS";

const VERSION: f64 = 504.0;
/// `LUAL_NUMSIZES`, for 64-bit integers and floats.
const NUMBER_SIZES: usize = 16 * size_of::<i64>() + size_of::<f64>();
/// What `lua_setcstacklimit`, which does nothing in Lua 5.4 either, reports.
const NESTING_LIMIT: c_int = 200;

const LIBRARIES: [&CStr; 10] =
    [c"_G", c"package", c"coroutine", c"table", c"io", c"os", c"string", c"math", c"utf8", c"debug"];

type AllocFunction = unsafe extern "C" fn(*mut c_void, *mut c_void, usize, usize) -> *mut c_void;
type WarnFunction = unsafe extern "C" fn(*mut c_void, *const c_char, c_int);

/// An engine that has options, and so may have something to report if the process ends before it is closed.
struct Reporting {
    main: State,
    process: u32,
    thread: libc::pthread_t,
}

// SAFETY: the state is used only by the thread that has made it.
unsafe impl Send for Reporting {}

fn reporting() -> MutexGuard<'static, Vec<Reporting>> {
    static ENGINES: Mutex<Vec<Reporting>> = Mutex::new(Vec::new());
    ENGINES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The standard library's own identity of a thread is gone by the time that the process exits.
fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no conditions.
    unsafe { libc::pthread_self() }
}

fn report_at_exit(main: State) {
    extern "C" fn report() {
        let is_ours =
            |engine: &&Reporting| (engine.process, engine.thread) == (std::process::id(), this_thread());
        reporting().iter().filter(is_ours).for_each(|engine| engine.main.report());
    }
    static REGISTERED: Once = Once::new();
    // SAFETY: the library is never unloaded.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(report) });
    reporting().push(Reporting { main, process: std::process::id(), thread: this_thread() });
}

fn complain(message: &str) {
    // There is nowhere left to report a failure to report.
    let _ = writeln!(std::io::stderr(), "trufa: {message}");
}

/// `None` if there are none. They can name a file to write, so a program that has gained privileges ignores them.
fn options_from_environment() -> Option<Options> {
    // SAFETY: these have no conditions.
    let is_privileged = unsafe { (libc::getuid(), libc::getgid()) != (libc::geteuid(), libc::getegid()) };
    let text = std::env::var_os(OPTIONS_VARIABLE).filter(|_| !is_privileged)?;
    let text = text.to_string_lossy();
    let mut words = text.split_whitespace();
    let mut options = Options::default();
    while let Some(flag) = words.next() {
        if let Err(error) = options.set_flag_from(flag, || words.next().map(String::from)) {
            complain(&format!("{OPTIONS_VARIABLE}: {error}"));
        }
    }
    Some(options)
}

fn new_engine() -> Option<State> {
    let options = options_from_environment();
    let has_options = options.is_some();
    // SAFETY: C code has asked for it, and keeps the API's rules.
    let made = unsafe { State::new(crate::shim(), options.unwrap_or_default()) };
    let state = made.map_err(|message| complain(&message)).ok()?;
    if has_options {
        report_at_exit(state);
    }
    Some(state)
}

fn close(state: State) -> Result<(), Leave> {
    let main = state.main();
    reporting().retain(|engine| engine.main != main);
    state.close()
}

extern "C" fn report_panic(state: State) -> c_int {
    state.select();
    let message = String::from_utf8_lossy(state.as_string(-1).unwrap_or(b"error object is not a string"));
    let _ = writeln!(std::io::stderr(), "PANIC: unprotected error in call to Lua API ({message})");
    0
}

#[unsafe(no_mangle)]
extern "C" fn luaL_newstate() -> Option<State> {
    new_engine().inspect(|state| _ = state.replace_panic(Some(report_panic)))
}

#[unsafe(no_mangle)]
extern "C" fn lua_newstate(function: AllocFunction, data: *mut c_void) -> Option<State> {
    let state = new_engine()?;
    state.set_warner(Warner { function: None, data });
    if !state.set_allocator(Allocator { function, data }) {
        let _ = close(state);
        return None;
    }
    Some(state)
}

/// Its wrapper cannot look at a state that is gone, so it gives the one that must leave, if any.
#[unsafe(no_mangle)]
extern "C" fn trufa_lua_close(state: State) -> Option<State> {
    state.select();
    let main = state.main();
    close(state).err().map(|_| main)
}

#[unsafe(no_mangle)]
extern "C" fn lua_version(_: *mut c_void) -> f64 {
    VERSION
}

#[unsafe(no_mangle)]
extern "C" fn lua_setcstacklimit(_: *mut c_void, _: u32) -> c_int {
    NESTING_LIMIT
}

/// Another Lua's functions would take a module's calls for their own.
#[unsafe(no_mangle)]
extern "C" fn trufa_is_exported() -> bool {
    // SAFETY: where there is such a symbol, it is a string.
    unsafe {
        let identity = libc::dlsym(libc::RTLD_DEFAULT, c"lua_ident".as_ptr());
        !identity.is_null() && CStr::from_ptr(identity.cast()).to_bytes().starts_with(b"$Trufa")
    }
}

/// `collectgarbage`'s option for a request of `lua_gc`, and how many numbers come with it.
fn collector_option(request: c_int) -> Option<(&'static str, usize)> {
    Some(match request {
        0 => ("stop", 0),
        1 => ("restart", 0),
        2 => ("collect", 0),
        5 => ("step", 1),
        6 => ("setpause", 1),
        7 => ("setstepmul", 1),
        9 => ("isrunning", 0),
        GENERATIONAL => ("generational", 2),
        INCREMENTAL => ("incremental", 3),
        _ => return None,
    })
}

const KILOBYTES: c_int = 3;
const REMAINING_BYTES: c_int = 4;
const GENERATIONAL: c_int = 10;
const INCREMENTAL: c_int = 11;

fn open(state: State, name: &str) -> Result<c_int, Leave> {
    state.open_library(name).map(|()| 1)
}

export! {
    fn lua_getallocf(state, data: Output<*mut c_void>) -> AllocFunction {
        let allocator = state.allocator();
        data.set(allocator.data);
        allocator.function
    }

    fn lua_setallocf(state, function: AllocFunction, data: *mut c_void) {
        state.set_allocator(Allocator { function, data });
    }

    fn lua_setwarnf(state, function: Option<WarnFunction>, data: *mut c_void) {
        state.set_warner(Warner { function, data });
    }
}

export_for_wrapper! {
    fn lua_warning(state, piece: Text, continues: c_int) {
        state.warn(piece.bytes(), continues != 0)
    }

    fn lua_gc(state, request: c_int, arguments: Arguments) -> c_int {
        let (option, count) = match (request, collector_option(request)) {
            (KILOBYTES, _) => return Ok((state.memory_used() / 1024) as c_int),
            (REMAINING_BYTES, _) => return Ok((state.memory_used() % 1024) as c_int),
            (_, None) => return Ok(-1),
            (_, Some(known)) => known,
        };
        let numbers = std::array::from_fn(|index| if index < count { trufa_next_int(arguments) } else { 0 });
        state.control_collector(option, numbers)?;
        let result = match state.type_of(-1) {
            Some(Type::Boolean) => state.to_boolean(-1).into(),
            Some(Type::String) if state.as_string(-1) == Some(b"generational") => GENERATIONAL,
            Some(Type::String) => INCREMENTAL,
            _ => state.as_integer(-1).unwrap_or(-1) as c_int,
        };
        state.drop_values(1);
        Ok(result)
    }

    fn luaL_checkversion_(state, version: f64, number_sizes: usize) {
        match (version, number_sizes) {
            (VERSION, NUMBER_SIZES) => Ok(()),
            (_, NUMBER_SIZES) => {
                let message = format!("version mismatch: app. needs Lua {version:?}, library provides {VERSION:?}");
                Err(state.raise_message(message.as_bytes()))
            }
            _ => Err(state.raise_message(b"core and library have incompatible numeric types")),
        }
    }

    fn luaL_openlibs(state) {
        for name in LIBRARIES {
            require(state, Name::of(name), true, || state.open_library(&name.to_string_lossy()))?;
            state.drop_values(1);
        }
        Ok(())
    }

    fn luaopen_base(state) -> c_int { open(state, "_G") }
    fn luaopen_package(state) -> c_int { open(state, "package") }
    fn luaopen_coroutine(state) -> c_int { open(state, "coroutine") }
    fn luaopen_table(state) -> c_int { open(state, "table") }
    fn luaopen_io(state) -> c_int { open(state, "io") }
    fn luaopen_os(state) -> c_int { open(state, "os") }
    fn luaopen_string(state) -> c_int { open(state, "string") }
    fn luaopen_math(state) -> c_int { open(state, "math") }
    fn luaopen_utf8(state) -> c_int { open(state, "utf8") }
    fn luaopen_debug(state) -> c_int { open(state, "debug") }
}
