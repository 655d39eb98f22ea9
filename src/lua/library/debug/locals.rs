//! `debug.getlocal` and `debug.setlocal`.

use super::upvalues::write_cell;
use super::{find_level, subject, with_frame, zero_based};
use crate::heap::Value;
use crate::lua::lang::error::Error;
use crate::lua::lang::{Function, Lua, NativeResult, Vm, names, work};
use crate::lua::library::arguments::Arguments;
use crate::lua::library::protect::visible;
use crate::lua::library::{Coroutine, new_string};
use crate::lua::object::table::Table;
use crate::lua::syntax::Instruction;
use crate::vm::{Frame, Thread};

const TEMPORARY: &str = "(temporary)";
const NATIVE_SLOT: &str = "(C temporary)";

/// A name and a stack position.
type Local<'a> = (&'a str, usize);

/// Negative numbers count the further arguments.
fn locate(thread: &Thread<Lua>, index: usize, number: i64) -> Option<Local<'_>> {
    let frame = &thread.frames()[index];
    let slot = zero_based(number);
    if number < 0 {
        return frame
            .varargs()
            .nth(zero_based(number.saturating_neg()))
            .map(|position| ("(vararg)", position));
    }
    let place = names::instruction_of(frame);
    let declared = place
        .and_then(|(prototype, at)| prototype.locals_at(at).find(|local| usize::from(local.slot) == slot));
    if let Some(local) = declared {
        let name =
            if place.is_some_and(|(prototype, _)| prototype.is_stripped) { TEMPORARY } else { &local.name };
        return Some((name, frame.base() + usize::from(local.slot)));
    }
    // The temporaries end at the function that this frame is calling.
    let end = thread.frames().get(index + 1).map_or(thread.values().len(), |callee| {
        match callee.target().signature() {
            Some(signature) if signature.is_vararg => callee.varargs().start - signature.parameters - 1,
            _ => callee.base() - 1,
        }
    });
    (frame.base()..end)
        .nth(slot)
        .map(|position| (if place.is_some() { TEMPORARY } else { NATIVE_SLOT }, position))
}

/// Whether a constructor has yet to fill fields of the table at this stack position.
fn awaits_fields(frame: &Frame<Lua>, position: usize) -> bool {
    let Some((prototype, at)) = names::instruction_of(frame) else { return false };
    let is_it = |slot: u8| frame.base() + usize::from(slot) == position;
    let instructions = &prototype.instructions;
    let verdict = (at..instructions.len() as u32).find_map(|at| match instructions.at(at) {
        Instruction::InitField { table, .. } if is_it(table) => Some(true),
        Instruction::NewTable { result, .. } if is_it(result) => Some(false),
        _ => None,
    });
    verdict == Some(true)
}

/// The local that the arguments name.
fn check_local(vm: &mut Vm) -> Result<(Coroutine, Option<(String, usize)>), Error> {
    let (coroutine, first) = subject(vm);
    let (level, number) = (vm.check_int(first)?, vm.check_int(first + 1)?);
    let index = find_level(vm, level)
        .and_then(|level| level.activation.frame_index())
        .ok_or_else(|| Error::argument(first, "level out of range"))?;
    let length = vm.with_thread(coroutine, |thread| thread.frames()[index].target().nodes().len());
    vm.spend(work::for_slots(length));
    let (local, is_half_built) = vm.with_thread(coroutine, |thread| {
        let local = locate(thread, index, number).filter(|local| local.1 < thread.values().len());
        let is_half_built = local.is_some_and(|local| awaits_fields(&thread.frames()[index], local.1));
        (local.map(|(name, position)| (name.to_owned(), position)), is_half_built)
    });
    if is_half_built {
        vm.break_assumption(vm.language.constructors_unseen, || "debug.getlocal".into());
    }
    Ok((coroutine, local))
}

pub fn getlocal(vm: &mut Vm) -> NativeResult {
    let first = subject(vm).1;
    let number = vm.check_int(first + 1)?;
    if let Some(function) = vm.argument(first).get() {
        return give_parameter_name(vm, function, number);
    }
    with_frame(vm, vm.check_int(first)?, |vm| {
        let (coroutine, Some((name, position))) = check_local(vm)? else { return vm.give(Value::NIL) };
        let name = new_string(vm, name.as_bytes())?;
        let slot = vm.with_thread(coroutine, |thread| thread.values()[position]);
        vm.give_all([name, visible(slot)])
    })
}

fn give_parameter_name(vm: &mut Vm, function: Function, number: i64) -> NativeResult {
    let prototype = function.target.body().map(|body| &body.prototype);
    match prototype
        .filter(|prototype| !prototype.is_stripped)
        .and_then(|prototype| prototype.locals[..prototype.parameters.into()].get(zero_based(number)))
    {
        Some(parameter) => vm.give_bytes(parameter.name.as_bytes()),
        None => vm.give(Value::NIL),
    }
}

pub fn setlocal(vm: &mut Vm) -> NativeResult {
    with_frame(vm, vm.check_int(subject(vm).1)?, |vm| {
        let (coroutine, local) = check_local(vm)?;
        let value = vm.check_any(subject(vm).1 + 2)?;
        // A native function relies on what it keeps in its frame.
        let Some((name, position)) = local.filter(|local| local.0 != NATIVE_SLOT) else {
            return vm.give(Value::NIL);
        };
        let old = vm.with_thread(coroutine, |thread| thread.values()[position]);
        // It may be under construction, and a constructor's nodes do not check it again.
        if name == TEMPORARY && Table::of(old).is_some() {
            return vm.give(Value::NIL);
        }
        match old.get() {
            Some(cell) => write_cell(vm, cell, value, "debug.setlocal"),
            None => vm.with_thread(coroutine, |thread| thread.values_mut()[position] = value),
        }
        vm.give_bytes(name.as_bytes())
    })
}
