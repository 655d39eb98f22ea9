//! `debug.getinfo`.

use super::{find_level, hooks, subject, with_frame};
use crate::heap::{Gc, OutOfMemory, Value};
use crate::lua::dialect::Change;
use crate::lua::lang::error::Error;
use crate::lua::lang::levels::Level;
use crate::lua::lang::{Function, Lua, NativeResult, Vm, work};
use crate::lua::library::arguments::Arguments;
use crate::lua::library::{foreign, new_string};
use crate::lua::object::table::Table;
use crate::vm::Target;

pub fn getinfo(vm: &mut Vm) -> NativeResult {
    let first = subject(vm).1;
    if vm.optional_bytes(first + 1)?.is_some_and(|options| options.starts_with(b">")) {
        return Err(Error::argument(first + 1, "invalid option '>'"));
    }
    match vm.argument(first).get() {
        Some::<Function>(function) => describe(vm, function.target, Some(function), None),
        None => describe_level(vm, false),
    }
}

/// `has_frames` says whether compiled code has written back all that it can.
fn describe_level(vm: &mut Vm, has_frames: bool) -> NativeResult {
    let first = subject(vm).1;
    let number = vm.check_int(first)?;
    let Some(level) = find_level(vm, number) else { return vm.give(Value::NIL) };
    let function = level.activation.function();
    // A closure that compiled code has done without is made only if the guest asks for it.
    let is_unmade = function.is_none() && !has_frames;
    let hides_arguments =
        !has_frames && level.activation.frame_index().is_none() && vm.language.has(Change::CountedCallChains);
    let mut asks_for = |option| {
        Ok::<_, Error>(vm.optional_bytes(first + 1)?.is_none_or(|options| options.contains(&option)))
    };
    if is_unmade && asks_for(b'f')? || hides_arguments && asks_for(b't')? {
        return with_frame(vm, number, |vm| describe_level(vm, true));
    }
    describe(vm, *level.activation.target(), function, Some(level))
}

fn describe(
    vm: &mut Vm,
    target: Gc<Target<Lua>>,
    function: Option<Function>,
    level: Option<Level>,
) -> NativeResult {
    let (coroutine, first) = subject(vm);
    let index = first + 1;
    let prototype = target.body().map(|body| &body.prototype);
    let line = level.and_then(|level| level.line());
    let name = level.and_then(|level| level.called_as());
    let is_tail_call = level.is_some_and(|level| level.activation.is_tail_call());
    let transfers = match level.and_then(|level| level.activation.frame_index()) {
        Some(frame) => vm.with_thread(coroutine, |thread| hooks::transfers(thread, frame)),
        None => [Value::int(0); 2],
    };
    let upvalues = match function {
        Some(function) => foreign::upvalue_count(function),
        None => prototype.map_or(0, |prototype| prototype.upvalues.len()),
    };
    let info = Table::new(vm);
    for option in vm.optional_bytes(index)?.unwrap_or(b"flnSrtu") {
        work::proceed(vm, 1)?;
        let fields: &[(&str, Value)] = match option {
            b'S' => &source_fields(vm, &target)?,
            b'l' => &[("currentline", Value::int(line.map_or(-1, i64::from)))],
            b'u' => &[
                ("nups", Value::int(upvalues as i64)),
                ("nparams", Value::int(prototype.map_or(0, |prototype| prototype.parameters.into()))),
                ("isvararg", Value::bool(prototype.is_none_or(|prototype| prototype.is_vararg))),
            ],
            b'n' => &[
                ("name", name.as_ref().map_or(Ok(Value::NIL), |name| new_string(vm, &name.name))?),
                ("namewhat", new_string(vm, name.as_ref().map_or("", |name| name.kind).as_bytes())?),
            ],
            b'r' => &[("ftransfer", transfers[0]), ("ntransfer", transfers[1])],
            b't' if vm.language.has(Change::CountedCallChains) => {
                let extra = level.map_or(0, |level| level.extra_arguments(vm, coroutine));
                &[("istailcall", Value::bool(is_tail_call)), ("extraargs", Value::int(extra as i64))]
            }
            b't' => &[("istailcall", Value::bool(is_tail_call))],
            b'L' => &[("activelines", active_lines(vm, &target)?)],
            b'f' => &[("func", function.map_or(Value::NIL, Value::from))],
            _ => return Err(Error::argument(index, "invalid option")),
        };
        fields.iter().try_for_each(|&(name, value)| info.set_named(vm, name, value))?;
    }
    vm.give(info)
}

fn source_fields(vm: &mut Vm, target: &Target<Lua>) -> Result<[(&'static str, Value); 5], OutOfMemory> {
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

pub fn active_lines(vm: &mut Vm, target: &Target<Lua>) -> Result<Value, OutOfMemory> {
    let Some(body) = target.body() else { return Ok(Value::NIL) };
    let lines = Table::new(vm);
    let notes = if body.prototype.is_stripped { &[][..] } else { &body.prototype.notes };
    vm.spend(notes.len() as u32);
    notes.iter().try_for_each(|note| lines.set_item(&mut vm.heap, note.line.into(), Value::bool(true)))?;
    Ok(lines.into())
}
