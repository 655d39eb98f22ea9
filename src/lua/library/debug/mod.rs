//! The `debug` library.

mod console;
mod hooks;
mod info;
mod locals;
mod traceback;
mod upvalues;

pub use hooks::observer;
pub use traceback::traceback_from;

use super::arguments::Arguments;
use super::metatable::check_metatable;
use super::{Coroutine, Functions, Native, Outcome, new_library};
use crate::heap::{Gc, OutOfMemory, Value};
use crate::lua::lang::{NativeResult, Vm, names, operators, work};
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
    ("debug.setcstacklimit", |vm| vm.check_int(0).and_then(|_| vm.give(Value::int(NESTING_LIMIT)))),
    ("debug.sethook", hooks::sethook),
    ("debug.setlocal", locals::setlocal),
    ("debug.setmetatable", setmetatable),
    ("debug.setupvalue", upvalues::setupvalue),
    ("debug.setuservalue", setuservalue),
    ("debug.traceback", traceback::traceback),
    ("debug.upvalueid", upvalues::upvalueid),
    ("debug.upvaluejoin", upvalues::upvaluejoin),
];

pub(super) fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    new_library(vm, FUNCTIONS)
}

/// Goes on once the running coroutine's frame at this level is visible, and its caller too.
pub(super) fn reveal(vm: &Vm, level: i64, then: Native) -> Outcome {
    let (frames, level) = (vm.thread().frames().len(), usize::try_from(level).unwrap_or(0));
    vm.spend(work::for_slots(level.min(frames)));
    // Hidden frames lie between the levels. Writing frames back can only push them deeper.
    let depth =
        names::frame_at(vm.thread(), level).map_or(frames.saturating_add(level), |index| frames - index);
    Outcome::Inspect(depth, then)
}

/// The coroutine that a function's optional first argument names, and the next argument's index.
fn subject(vm: &Vm) -> (Coroutine, usize) {
    vm.argument(0).get().map_or((vm.reveal_running(), 0), |coroutine| (coroutine, 1))
}

/// As [`reveal`], for the function's [`subject`].
fn reveal_in_subject(vm: &mut Vm, level: i64, then: Native) -> NativeResult {
    match subject(vm).0.status() {
        CoroutineStatus::Running => Ok(reveal(vm, level, then)),
        CoroutineStatus::Normal => Ok(Outcome::Inspect(usize::MAX, then)),
        _ => then(vm),
    }
}

/// The index of the frame at a level.
fn find_level(vm: &mut Vm, coroutine: Coroutine, level: i64) -> Option<usize> {
    let level = usize::try_from(level).ok()?;
    let frames = vm.with_thread(coroutine, |thread| thread.frames().len());
    vm.spend(work::for_slots(level.min(frames)));
    vm.with_thread(coroutine, |thread| names::frame_at(thread, level))
}

/// The index, from 0, of what a guest counts from 1.
fn zero_based(number: i64) -> usize {
    usize::try_from(number.wrapping_sub(1)).unwrap_or(usize::MAX)
}

fn setmetatable(vm: &mut Vm) -> NativeResult {
    operators::set_metatable(vm, vm.argument(0), check_metatable(vm)?);
    vm.give(vm.argument(0))
}

fn getuservalue(vm: &mut Vm) -> NativeResult {
    let index = zero_based(vm.optional_int(1, 1)?);
    match vm.argument(0).get::<Userdata>().and_then(|userdata| userdata.get().user_values.get(index)) {
        Some(value) => vm.give_all([value.get(), Value::bool(true)]),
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
