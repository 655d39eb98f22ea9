//! `collectgarbage`, finalizers, and the end of a program.

use super::arguments::Arguments;
use super::protect::Catcher;
use super::steps::call;
use super::{Coroutine, Native, Outcome, warnings};
use crate::abi::Count;
use crate::heap::{Collection, Str, Value};
use crate::lua::dialect::Change;
use crate::lua::lang::state::Event;
use crate::lua::lang::{Function, NativeResult, Vm, names};
use crate::lua::object::table::{Table, TableData};
use crate::lua::object::userdata::Userdata;
use crate::vm::CoroutineStatus;

/// The least that a step counts for, as in Lua 5.4.
const BASIC_STEP_KILOBYTES: u64 = 8;
/// How much of the heap a step stands for, per byte of its size. Lua's collector has about this pace.
const STEP_FACTOR: u64 = 16;
/// About what a heap holds for each reference.
const BYTES_PER_REFERENCE: u64 = 16;
/// Up to this size a full collection costs little more than the allocation between two young ones.
const SMALL_HEAP_BYTES: usize = 4 << 20;

const PARAMETERS: [(&str, usize); 6] =
    [("minormul", 0), ("majorminor", 1), ("minormajor", 2), ("pause", 3), ("stepmul", 4), ("stepsize", 5)];

pub struct State {
    /// Runs the finalizers that are due.
    pub finalizer: Option<Function>,
    /// Where finalizers were last started and have not ended, unless its run was stopped.
    pub finalizing_in: Option<Coroutine>,
    is_generational: bool,
    pause: i64,
    step_multiplier: i64,
    major_multiplier: i64,
    /// What `param` reads and writes, in the order of `PARAMETERS`.
    parameters: [i64; PARAMETERS.len()],
    /// The bytes that steps have stood for while they waited to start a full collection.
    stepped: u64,
}

impl Default for State {
    fn default() -> State {
        State {
            finalizer: None,
            finalizing_in: None,
            is_generational: true,
            pause: 200,
            step_multiplier: 100,
            major_multiplier: 100,
            parameters: [20, 50, 68, 250, 200, 9600],
            stepped: 0,
        }
    }
}

impl State {
    /// The percentage by which the heap may grow between full collections.
    fn growth(&self) -> u32 {
        let growth = if self.is_generational { self.major_multiplier } else { self.pause - 100 };
        growth.max(0) as u32
    }
}

pub fn is_finalizing(vm: &Vm) -> bool {
    let coroutine = vm.language.library.collector.finalizing_in;
    coroutine.is_some_and(|coroutine| coroutine.status() != CoroutineStatus::Finished)
}

fn state(vm: &mut Vm) -> &mut State {
    &mut vm.language.library.collector
}

pub fn initialize(vm: &mut Vm) {
    state(vm).finalizer = Some(vm.new_native(names::FINALIZER, start_finalizing, &[]));
}

/// The function that runs finalizers, if it should run now.
pub fn pending_call(vm: &Vm) -> Option<Function> {
    let state = &vm.language.library.collector;
    state.finalizer.filter(|_| vm.heap.has_pending_finalizers() && !is_finalizing(vm))
}

fn finalize_then(vm: &mut Vm, then: Native) -> NativeResult {
    match pending_call(vm) {
        Some(finalizer) => Ok(call(vm, [finalizer.into()], 0, then)),
        None => then(vm),
    }
}

/// A script that asks for incremental mode may take a finalizer as the sign that a whole cycle has
/// ended. That is made true while it is cheap.
fn start_finalizing(vm: &mut Vm) -> NativeResult {
    if !state(vm).is_generational && vm.heap.is_automatic() && vm.heap.bytes_in_use() <= SMALL_HEAP_BYTES {
        vm.collect(Collection::Full);
    }
    finalize(vm)
}

fn finalize(vm: &mut Vm) -> NativeResult {
    vm.resize_frame(0);
    vm.push(Catcher::Finalizer.guard());
    while let Some(object) = vm.heap.next_to_finalize() {
        let table = object.downcast::<TableData>().map(|table| Value::from(Table(table)));
        let value = table.or_else(|| object.downcast::<Userdata>().map(Value::from)).unwrap_or_default();
        let method = vm.language.metamethod(value, Event::Gc);
        if !method.is_nil() {
            state(vm).finalizing_in = Some(vm.running());
            vm.push(method);
            vm.push(value);
            return Catcher::Finalizer.call(1, Count::exactly(0), finalize);
        }
    }
    state(vm).finalizing_in = None;
    Ok(Outcome::Return(0))
}

pub fn finalizer_failed(vm: &mut Vm, error: Value) -> NativeResult {
    let message = error.get::<Str>().map_or(&b"error object is not a string"[..], |message| message.bytes());
    // A host's function may collect while it is given the message.
    vm.push(error);
    warnings::emit(vm, &[b"error in ", b"__gc", b" (", message, b")"])?;
    finalize(vm)
}

/// Runs every finalizer, and then ends the run with this code.
pub fn shut_down(vm: &mut Vm, code: i32) -> NativeResult {
    vm.push(Value::int(code.into()));
    finalize_all_then(vm, |vm| Ok(Outcome::Halt(vm.pop().bits() as i32)))
}

pub fn finalize_all_then(vm: &mut Vm, then: Native) -> NativeResult {
    // Objects that the last finalizers make are not finalized, or this might never end.
    vm.heap.set_automatic(false);
    vm.heap.finalize_all();
    state(vm).finalizing_in = None;
    finalize_then(vm, then)
}

pub fn collectgarbage(vm: &mut Vm) -> NativeResult {
    const OPTIONS: &[(&str, Native)] = &[
        ("collect", collect),
        ("count", |vm| vm.give(Value::float(vm.heap.bytes_in_use() as f64 / 1024.0))),
        ("step", step),
        ("stop", |vm| set_running(vm, false)),
        ("restart", |vm| set_running(vm, true)),
        ("isrunning", |vm| vm.give(Value::bool(vm.heap.is_automatic()))),
    ];
    const OLD_SETTINGS: &[(&str, Native)] = &[
        ("setpause", |vm| set_parameter(vm, |state| &mut state.pause)),
        ("setstepmul", |vm| set_parameter(vm, |state| &mut state.step_multiplier)),
        ("incremental", incremental),
        ("generational", generational),
    ];
    const NEW_SETTINGS: &[(&str, Native)] = &[
        ("param", parameter),
        ("incremental", |vm| give_former_mode(vm, false)),
        ("generational", |vm| give_former_mode(vm, true)),
    ];
    let settings = if vm.language.has(Change::CollectorParameters) { NEW_SETTINGS } else { OLD_SETTINGS };
    let option =
        vm.check_option(0, Some("collect"), OPTIONS).or_else(|_| vm.check_option(0, None, settings))?;
    if is_finalizing(vm) {
        return vm.give(Value::NIL);
    }
    if !vm.language.no_late_mode.holds() {
        // Waiting compiled frames may still hold the fields of tables that have become weak.
        return Ok(Outcome::Inspect(usize::MAX, option));
    }
    option(vm)
}

fn collect_and_give(vm: &mut Vm, collection: Collection, result: Value) -> NativeResult {
    vm.collect(collection);
    give_after_finalizers(vm, result)
}

fn give_after_finalizers(vm: &mut Vm, result: Value) -> NativeResult {
    vm.check_bounds();
    vm.push(result);
    finalize_then(vm, super::steps::return_top)
}

fn collect(vm: &mut Vm) -> NativeResult {
    state(vm).stepped = 0;
    collect_and_give(vm, Collection::Full, Value::int(0))
}

fn step(vm: &mut Vm) -> NativeResult {
    let size = vm.optional_int(1, 0)?.max(0) as u64;
    let kilobytes = if vm.language.has(Change::CollectorParameters) { size.div_ceil(1024) } else { size };
    // A script's cycles are the full collections, so a step that ends a young one goes on.
    if vm.heap.collection_under_way() == Some(Collection::Young) {
        vm.collect_in_part(references_of_step(kilobytes));
    }
    let is_between_collections = vm.heap.collection_under_way().is_none();
    if is_between_collections && kilobytes == 0 && state(vm).is_generational {
        let is_full = makes_full_collection_due(vm, BASIC_STEP_KILOBYTES);
        let collection = if is_full { Collection::Full } else { Collection::Young };
        return collect_and_give(vm, collection, Value::bool(is_full));
    }
    // A script that has stopped the collector relies on its steps alone, so those never wait.
    let may_wait = is_between_collections && kilobytes > 0 && vm.heap.is_automatic();
    if may_wait && !makes_full_collection_due(vm, kilobytes) {
        return vm.give(Value::bool(false));
    }
    let ends_cycle = vm.collect_in_part(references_of_step(kilobytes));
    give_after_finalizers(vm, Value::bool(ends_cycle))
}

fn references_of_step(kilobytes: u64) -> usize {
    let kilobytes = if kilobytes == 0 { BASIC_STEP_KILOBYTES } else { kilobytes };
    let references = kilobytes.saturating_mul(1024 * STEP_FACTOR / BYTES_PER_REFERENCE);
    references.try_into().unwrap_or(usize::MAX)
}

/// Counts a step as that much allocation, as Lua does, and says whether steps alone have grown the heap enough.
fn makes_full_collection_due(vm: &mut Vm, kilobytes: u64) -> bool {
    let stepped = state(vm).stepped.saturating_add(kilobytes.saturating_mul(1024));
    let is_due = stepped >= vm.heap.bytes_in_use() as u64 / 100 * u64::from(state(vm).growth());
    state(vm).stepped = if is_due { 0 } else { stepped };
    is_due
}

fn set_running(vm: &mut Vm, running: bool) -> NativeResult {
    vm.heap.set_automatic(running);
    vm.give(Value::int(0))
}

/// Lua keeps a quarter of each parameter in a byte, which scripts can see.
fn as_stored(parameter: i64) -> i64 {
    i64::from((parameter as i32 / 4) as u8) * 4
}

fn set_parameter(vm: &mut Vm, parameter: fn(&mut State) -> &mut i64) -> NativeResult {
    let value = as_stored(vm.optional_int(1, 0)?);
    let previous = std::mem::replace(parameter(state(vm)), value);
    set_pace(vm);
    vm.give(Value::int(previous))
}

fn incremental(vm: &mut Vm) -> NativeResult {
    let (pause, step_multiplier, _) =
        (vm.optional_int(1, 0)?, vm.optional_int(2, 0)?, vm.optional_int(3, 0)?);
    if pause != 0 {
        state(vm).pause = as_stored(pause);
    }
    if step_multiplier != 0 {
        state(vm).step_multiplier = as_stored(step_multiplier);
    }
    give_former_mode(vm, false)
}

fn generational(vm: &mut Vm) -> NativeResult {
    vm.optional_int(1, 0)?;
    let major_multiplier = vm.optional_int(2, 0)?;
    if major_multiplier != 0 {
        state(vm).major_multiplier = as_stored(major_multiplier);
    }
    give_former_mode(vm, true)
}

fn give_former_mode(vm: &mut Vm, is_generational: bool) -> NativeResult {
    let former = set_mode(vm, is_generational);
    vm.give_bytes(former)
}

/// Lua 5.5 keeps five significant bits of a parameter's 128ths, which scripts can see.
fn as_rounded(percentage: i32) -> i64 {
    const LARGEST: u64 = 0x1f << 14;
    let parts = (percentage as u64 * 128).div_ceil(100).min(LARGEST);
    let dropped = (u64::BITS - parts.leading_zeros()).saturating_sub(5);
    ((parts >> dropped << dropped) * 100 / 128) as i64
}

fn parameter(vm: &mut Vm) -> NativeResult {
    let (index, value) = (vm.check_option(1, None, &PARAMETERS)?, vm.optional_int(2, -1)? as i32);
    let state = state(vm);
    let previous = state.parameters[index];
    if value >= 0 {
        state.parameters[index] = as_rounded(value);
        let [_, _, major_multiplier, pause, step_multiplier, _] = state.parameters;
        // A multiplier of 0 stands for no limit.
        let or_largest = |multiplier| if multiplier == 0 { as_rounded(i32::MAX) } else { multiplier };
        state.pause = pause;
        state.step_multiplier = or_largest(step_multiplier) / 2;
        state.major_multiplier = or_largest(major_multiplier);
        set_pace(vm);
    }
    vm.give(Value::int(previous))
}

/// Gives the name of the former mode.
pub fn set_mode(vm: &mut Vm, is_generational: bool) -> &'static [u8] {
    let was_generational = std::mem::replace(&mut state(vm).is_generational, is_generational);
    set_pace(vm);
    if was_generational { b"generational" } else { b"incremental" }
}

fn set_pace(vm: &mut Vm) {
    let state = &vm.language.library.collector;
    let speed = if state.is_generational { 100 } else { state.step_multiplier };
    vm.heap.set_pace(state.growth(), speed as u32);
}
