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
use crate::lua::syntax::{self, Instruction, Prototype};
use crate::vm::{Frame, Thread};

const TEMPORARY: &str = "(temporary)";
const NATIVE_SLOT: &str = "(C temporary)";

/// A name and a stack position.
type Local<'a> = (&'a str, usize);

/// Negative numbers count the further arguments.
fn locate(thread: &Thread<Lua>, index: usize, number: i64) -> Option<Local<'_>> {
    let frame = &thread.frames()[index];
    let place = names::instruction_of(frame);
    if number < 0 {
        let position = frame.varargs().nth(zero_based(number.saturating_neg()))?;
        return place
            .is_none_or(|(prototype, _)| !prototype.has_vararg_table)
            .then_some(("(vararg)", position));
    }
    let slot =
        place.map_or(zero_based(number), |(prototype, at)| slot_listed_as(prototype, at, zero_based(number)));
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

/// The slot with this index among those that a guest knows of.
fn slot_listed_as(prototype: &Prototype, at: u32, index: usize) -> usize {
    let unlisted: Vec<_> =
        prototype.locals_at(at).filter(|local| &*local.name == syntax::Local::UNLISTED).collect();
    unlisted
        .iter()
        .rev()
        .fold(index, |slot, local| slot.saturating_add((usize::from(local.slot) <= slot).into()))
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

/// A variable, or another slot of a frame.
pub struct Place {
    pub name: String,
    coroutine: Coroutine,
    position: usize,
}

impl Place {
    /// By the index of a coroutine's frame, and the number that a guest knows it by.
    pub fn find(vm: &mut Vm, coroutine: Coroutine, index: usize, number: i64) -> Option<Place> {
        let length = vm.with_thread(coroutine, |thread| thread.frames()[index].target().nodes().len());
        vm.spend(work::for_slots(length));
        let (place, is_half_built) = vm.with_thread(coroutine, |thread| {
            let (name, position) =
                locate(thread, index, number).filter(|local| local.1 < thread.values().len())?;
            Some((
                Place { name: name.to_owned(), coroutine, position },
                awaits_fields(&thread.frames()[index], position),
            ))
        })?;
        if is_half_built {
            vm.break_assumption(vm.language.constructors_unseen, || "debug.getlocal".into());
        }
        Some(place)
    }

    fn slot(&self, vm: &mut Vm) -> Value {
        vm.with_thread(self.coroutine, |thread| thread.values()[self.position])
    }

    pub fn read(&self, vm: &mut Vm) -> Value {
        visible(self.slot(vm))
    }

    /// Says whether it could be written.
    pub fn write(&self, vm: &mut Vm, value: Value) -> bool {
        let old = self.slot(vm);
        // A native function relies on what it keeps in its frame. A table may be under construction, and a
        // constructor's nodes do not check it again.
        if self.name == NATIVE_SLOT || self.name == TEMPORARY && Table::of(old).is_some() {
            return false;
        }
        match old.get() {
            Some(cell) => write_cell(vm, cell, value, "debug.setlocal"),
            None => vm.with_thread(self.coroutine, |thread| thread.values_mut()[self.position] = value),
        }
        true
    }
}

/// The local that the arguments name.
fn check_local(vm: &mut Vm) -> Result<Option<Place>, Error> {
    let (coroutine, first) = subject(vm);
    let (level, number) = (vm.check_int(first)?, vm.check_int(first + 1)?);
    let level = find_level(vm, level).ok_or_else(|| Error::argument(first, "level out of range"))?;
    let index = level.activation.frame_index();
    let index =
        index.ok_or_else(|| Error::argument(first, "level is compiled code beneath a host's function"))?;
    Ok(Place::find(vm, coroutine, index, number))
}

pub fn getlocal(vm: &mut Vm) -> NativeResult {
    let first = subject(vm).1;
    let number = vm.check_int(first + 1)?;
    if let Some(function) = vm.argument(first).get() {
        return match parameter_name(&function, number) {
            Some(name) => vm.give_bytes(name.as_bytes()),
            None => vm.give(Value::NIL),
        };
    }
    with_frame(vm, vm.check_int(first)?, |vm| {
        let Some(place) = check_local(vm)? else { return vm.give(Value::NIL) };
        let name = new_string(vm, place.name.as_bytes())?;
        let value = place.read(vm);
        vm.give_all([name, value])
    })
}

pub fn parameter_name(function: &Function, number: i64) -> Option<&str> {
    let prototype = &function.target.body().filter(|body| !body.prototype.is_stripped)?.prototype;
    Some(&prototype.locals[..prototype.parameters.into()].get(zero_based(number))?.name)
}

pub fn setlocal(vm: &mut Vm) -> NativeResult {
    with_frame(vm, vm.check_int(subject(vm).1)?, |vm| {
        let place = check_local(vm)?;
        let value = vm.check_any(subject(vm).1 + 2)?;
        match place.filter(|place| place.write(vm, value)) {
            Some(place) => vm.give_bytes(place.name.as_bytes()),
            None => vm.give(Value::NIL),
        }
    })
}
