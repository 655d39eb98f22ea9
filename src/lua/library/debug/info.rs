//! `debug.getinfo`.

use super::{find_level, hooks, reveal_in_subject, subject};
use crate::heap::{OutOfMemory, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::names::{self, Name};
use crate::lua::lang::{Function, NativeResult, Vm, work};
use crate::lua::library::arguments::Arguments;
use crate::lua::library::new_string;
use crate::lua::object::table::Table;

/// A function, and what its frame adds if it is running.
struct Activation {
    function: Function,
    line: Option<u32>,
    name: Option<Name>,
    is_tail_call: bool,
    transfers: [Value; 2],
}

pub fn getinfo(vm: &mut Vm) -> NativeResult {
    let first = subject(vm).1;
    if vm.optional_bytes(first + 1)?.is_some_and(|options| options.starts_with(b">")) {
        return Err(Error::argument(first + 1, "invalid option '>'"));
    }
    match vm.argument(first).get() {
        Some(function) => describe(
            vm,
            Activation {
                function,
                line: None,
                name: None,
                is_tail_call: false,
                transfers: [Value::int(0); 2],
            },
        ),
        None => reveal_in_subject(vm, vm.check_int(first)?, describe_level),
    }
}

fn describe_level(vm: &mut Vm) -> NativeResult {
    let (coroutine, first) = subject(vm);
    let Some(index) = find_level(vm, coroutine, vm.check_int(first)?) else { return vm.give(Value::NIL) };
    let activation = vm.with_thread(coroutine, |thread| {
        let frame = &thread.frames()[index];
        Activation {
            function: thread.function_of(frame),
            line: names::line_of(frame),
            name: names::called_as(thread, index),
            is_tail_call: frame.is_tail_call(),
            transfers: hooks::transfers(thread, index),
        }
    });
    describe(vm, activation)
}

fn describe(vm: &mut Vm, activation: Activation) -> NativeResult {
    let (index, info) = (subject(vm).1 + 1, Table::new(vm));
    let Activation { function, line, name, is_tail_call, transfers } = activation;
    let prototype = function.target.get().body().map(|body| &body.prototype);
    for option in vm.optional_bytes(index)?.unwrap_or(b"flnSrtu") {
        work::proceed(vm, 1)?;
        let fields: &[(&str, Value)] = match option {
            b'S' => &source_fields(vm, function)?,
            b'l' => &[("currentline", Value::int(line.map_or(-1, i64::from)))],
            b'u' => &[
                ("nups", Value::int(function.captures().len() as i64)),
                ("nparams", Value::int(prototype.map_or(0, |prototype| prototype.parameters.into()))),
                ("isvararg", Value::bool(prototype.is_none_or(|prototype| prototype.is_vararg))),
            ],
            b'n' => &[
                ("name", name.as_ref().map_or(Ok(Value::NIL), |name| new_string(vm, &name.name))?),
                ("namewhat", new_string(vm, name.as_ref().map_or("", |name| name.kind).as_bytes())?),
            ],
            b'r' => &[("ftransfer", transfers[0]), ("ntransfer", transfers[1])],
            b't' => &[("istailcall", Value::bool(is_tail_call))],
            b'L' => &[("activelines", active_lines(vm, function)?)],
            b'f' => &[("func", function.into())],
            _ => return Err(Error::argument(index, "invalid option")),
        };
        fields.iter().try_for_each(|&(name, value)| info.set_named(vm, name, value))?;
    }
    vm.give(info)
}

fn source_fields(vm: &mut Vm, function: Function) -> Result<[(&'static str, Value); 5], OutOfMemory> {
    let target = function.target;
    let (source, short, lines, what) = match target.body().zip(target.signature()) {
        Some((body, signature)) => {
            let lines = [body.prototype.first_line, body.prototype.last_line].map(i64::from);
            (body.chunk.name, &*signature.source, lines, if lines[0] == 0 { "main" } else { "Lua" })
        }
        None => (vm.heap.intern(b"=[C]"), "[C]", [-1, -1], "C"),
    };
    Ok([
        ("source", source.into()),
        ("short_src", new_string(vm, short.as_bytes())?),
        ("linedefined", Value::int(lines[0])),
        ("lastlinedefined", Value::int(lines[1])),
        ("what", new_string(vm, what.as_bytes())?),
    ])
}

fn active_lines(vm: &mut Vm, function: Function) -> Result<Value, OutOfMemory> {
    let Some(body) = function.target.get().body() else { return Ok(Value::NIL) };
    let lines = Table::new(vm);
    let notes = if body.prototype.is_stripped { &[][..] } else { &body.prototype.notes };
    vm.spend(notes.len() as u32);
    notes.iter().try_for_each(|note| lines.set_item(&mut vm.heap, note.line.into(), Value::bool(true)))?;
    Ok(lines.into())
}
