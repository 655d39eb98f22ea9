//! The `debug` library.

mod console;
pub mod hooks;
pub mod info;
pub mod locals;
mod traceback;
pub mod upvalues;

pub use hooks::observer;
pub use traceback::traceback_from;

use super::arguments::Arguments;
use super::metatable::check_metatable;
use super::{Coroutine, Functions, Native, Outcome, add_functions, foreign, new_library};
use crate::heap::{Gc, OutOfMemory, Value};
use crate::lua::dialect::Change;
use crate::lua::lang::levels::{self, Level};
use crate::lua::lang::{NativeResult, Vm, operators};
use crate::lua::object::table::Table;
use crate::lua::object::userdata::Userdata;
use crate::vm::CoroutineStatus;

/// What `setcstacklimit`, which does nothing in Lua 5.4 either, reports.
const NESTING_LIMIT: i64 = 200;

const FUNCTIONS: &Functions = &[
    ("debug.debug", console::debug),
    ("debug.gethook", hooks::gethook),
    ("debug.getinfo", info::getinfo),
    ("debug.getlocal", locals::getlocal),
    ("debug.getmetatable", |vm| {
        vm.give(vm.language.metatable(vm.check_any(0)?).map_or(Value::NIL, Value::from))
    }),
    ("debug.getregistry", |vm| vm.give(vm.language.registry)),
    ("debug.getupvalue", upvalues::getupvalue),
    ("debug.getuservalue", getuservalue),
    ("debug.sethook", hooks::sethook),
    ("debug.setlocal", locals::setlocal),
    ("debug.setmetatable", setmetatable),
    ("debug.setupvalue", upvalues::setupvalue),
    ("debug.setuservalue", setuservalue),
    ("debug.traceback", traceback::traceback),
    ("debug.upvalueid", upvalues::upvalueid),
    ("debug.upvaluejoin", upvalues::upvaluejoin),
];

const LEFTOVERS: &Functions =
    &[("debug.setcstacklimit", |vm| vm.check_int(0).and_then(|_| vm.give(Value::int(NESTING_LIMIT))))];

pub(super) fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let debug = new_library(vm, FUNCTIONS)?;
    if !vm.language.has(Change::NoLeftovers) {
        add_functions(vm, debug, LEFTOVERS)?;
    }
    Ok(debug)
}

/// The coroutine that a function's optional first argument names, and the next argument's index.
fn subject(vm: &Vm) -> (Coroutine, usize) {
    vm.argument(0).get().map_or((vm.reveal_running(), 0), |coroutine| (coroutine, 1))
}

/// A level of the function's [`subject`].
fn find_level(vm: &Vm, number: i64) -> Option<Level> {
    levels::level(vm, subject(vm).0, usize::try_from(number).ok()?)
}

/// Goes on once a level of the function's [`subject`], and all above it, have frames. That
/// deoptimizes any that are compiled, so it is only for what needs their values.
fn with_frame(vm: &mut Vm, number: i64, then: Native) -> NativeResult {
    note_need_of_frame(vm, subject(vm).0, usize::try_from(number).unwrap_or(0));
    match (subject(vm).0.status(), find_level(vm, number)) {
        (CoroutineStatus::Running, Some(level)) => Ok(Outcome::Inspect(level.depth, then)),
        (CoroutineStatus::Normal, Some(_)) => Ok(Outcome::Inspect(usize::MAX, then)),
        _ => then(vm),
    }
}

/// Compiled code beneath a foreign function cannot be given frames. So once a program has asked for one there,
/// which it mostly first does before anything is compiled, they are written back ahead of each foreign call.
pub fn note_need_of_frame(vm: &mut Vm, coroutine: Coroutine, number: usize) {
    if foreign::layer(vm).is_none() {
        return;
    }
    let is_foreign = |level: Level| foreign::is_foreign(level.activation.target());
    let is_beneath =
        coroutine != vm.running() && coroutine.status() == CoroutineStatus::Normal && vm.is_reentered()
            || levels::levels(vm, &coroutine).take(number).any(is_foreign);
    vm.language.library.foreign.needs_frames |= is_beneath;
}

/// The index, from 0, of what a guest counts from 1.
pub fn zero_based(number: i64) -> usize {
    usize::try_from(number.wrapping_sub(1)).unwrap_or(usize::MAX)
}

fn setmetatable(vm: &mut Vm) -> NativeResult {
    operators::set_metatable(vm, vm.argument(0), check_metatable(vm)?);
    vm.give(vm.argument(0))
}

fn getuservalue(vm: &mut Vm) -> NativeResult {
    let index = zero_based(vm.optional_int(1, 1)?);
    match vm.argument(0).get::<Userdata>().and_then(|userdata| Some(userdata.user_values.get(index)?.get())) {
        Some(value) => vm.give_all([value, Value::bool(true)]),
        None => vm.give(Value::NIL),
    }
}

fn setuservalue(vm: &mut Vm) -> NativeResult {
    let index = zero_based(vm.optional_int(2, 1)?);
    let userdata: Gc<Userdata> = vm.argument(0).get().ok_or_else(|| vm.wrong_type(0, "userdata"))?;
    let value = vm.check_any(1)?;
    let Some(slot) = userdata.user_values.get(index) else { return vm.give(Value::NIL) };
    slot.set(value);
    vm.heap.touch(userdata);
    vm.give(userdata)
}
