//! The `os` library.

mod calendar;
mod strftime;
mod time;

use super::arguments::Arguments;
use super::protect::Catcher;
use super::{Coroutine, Functions, MAIN_COROUTINE, Outcome, interrupt, io, new_library, protect};
use crate::heap::{OutOfMemory, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::{NativeResult, Vm};
use crate::lua::object::table::Table;

const FUNCTIONS: &Functions = &[
    ("os.clock", clock),
    ("os.date", time::date),
    ("os.difftime", |vm| {
        vm.give(Value::float((i128::from(vm.check_int(0)?) - i128::from(vm.check_int(1)?)) as f64))
    }),
    ("os.execute", execute),
    ("os.exit", exit),
    ("os.getenv", getenv),
    ("os.remove", remove),
    ("os.rename", rename),
    ("os.setlocale", setlocale),
    ("os.time", time::time),
    ("os.tmpname", tmpname),
];

pub fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    new_library(vm, FUNCTIONS)
}

fn clock(vm: &mut Vm) -> NativeResult {
    let time = vm.host.cpu_time();
    vm.give(Value::float(time.as_micros() as u64 as f64 / 1e6))
}

fn execute(vm: &mut Vm) -> NativeResult {
    let Some(command) = vm.optional_bytes(0)? else {
        let has_shell = vm.host.has_shell();
        return vm.give(Value::bool(has_shell));
    };
    io::flush_output(vm);
    interrupt::check(vm)?;
    let result = vm.host.execute(command);
    // As with C's `system`, a Ctrl-C while the command runs is for the command alone.
    if vm.host.is_interrupted() {
        vm.host.catch_interrupt(true);
    }
    match result {
        Ok(status) => io::give_exit_status(vm, status),
        Err(error) => io::give_host_error(vm, &error, None),
    }
}

fn exit(vm: &mut Vm) -> NativeResult {
    let code = match vm.argument(0).tag() {
        Tag::TRUE => 0,
        Tag::FALSE => 1,
        _ => vm.optional_int(0, 0)?,
    };
    if !vm.argument(1).is_truthy() {
        return Ok(Outcome::Halt(code as i32));
    }
    vm.resize_frame(0);
    vm.push(Catcher::Exit.guard());
    vm.push(Value::int(code));
    Ok(Outcome::Inspect(usize::MAX, |vm| {
        let main: Coroutine = vm.language.registry.item(MAIN_COROUTINE).get().unwrap_or(vm.running());
        let pending = protect::take_values_to_close(vm, main, 0);
        pending.into_iter().for_each(|value| vm.push(value));
        protect::close_all(vm, Catcher::Exit, None)
    }))
}

fn getenv(vm: &mut Vm) -> NativeResult {
    let name = vm.check_bytes(0)?;
    match vm.host.environment(name) {
        Some(value) => vm.give_bytes(&value),
        None => vm.give(Value::NIL),
    }
}

fn remove(vm: &mut Vm) -> NativeResult {
    let path = vm.check_bytes(0)?;
    let result = vm.host.remove(path);
    io::give_success(vm, result, Some(path))
}

fn rename(vm: &mut Vm) -> NativeResult {
    let (from, to) = (vm.check_bytes(0)?, vm.check_bytes(1)?);
    let result = vm.host.rename(from, to);
    io::give_success(vm, result, None)
}

/// Only the C locale exists, so that a program behaves alike on every host.
fn setlocale(vm: &mut Vm) -> NativeResult {
    let locale = vm.optional_bytes(0)?;
    vm.check_option(
        1,
        Some("all"),
        &["all", "collate", "ctype", "monetary", "numeric", "time"].map(|name| (name, ())),
    )?;
    if matches!(locale, None | Some(b"" | b"C" | b"POSIX")) {
        vm.give_bytes(b"C")
    } else {
        vm.give(Value::NIL)
    }
}

fn tmpname(vm: &mut Vm) -> NativeResult {
    vm.spend(io::SYSTEM_CALL_UNITS);
    let name =
        vm.host.temporary_name().map_err(|_| Error::library("unable to generate a unique filename"))?;
    vm.give_bytes(&name)
}
