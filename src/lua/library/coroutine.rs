//! The `coroutine` library.

use std::ptr::fn_addr_eq;

use super::arguments::Arguments;
use super::base::blame_caller;
use super::protect::Catcher;
use super::steps::return_all;
use super::{Coroutine, Functions, Native, Outcome, debug, new_library, protect};
use crate::heap::{OutOfMemory, Value};
use crate::lua::dialect::Change;
use crate::lua::lang::error::{Error, is_out_of_memory};
use crate::lua::lang::levels::Origin;
use crate::lua::lang::{Function, Lua, NativeResult, Vm};
use crate::lua::object::table::Table;
use crate::vm::CoroutineStatus::{Failed, Normal, Running, Suspended};
use crate::vm::Switch;

const FUNCTIONS: &Functions = &[
    ("coroutine.close", close),
    ("coroutine.create", create),
    ("coroutine.isyieldable", isyieldable),
    ("coroutine.resume", resume),
    ("coroutine.running", running),
    ("coroutine.status", status),
    ("coroutine.wrap", wrap),
    ("coroutine.yield", yield_values),
];

pub fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    new_library(vm, FUNCTIONS)
}

#[inline]
fn check_coroutine(vm: &Vm) -> Result<Coroutine, Error> {
    vm.argument(0).get().ok_or_else(|| vm.wrong_type(0, "thread"))
}

fn status_name(coroutine: Coroutine) -> &'static str {
    match coroutine.status() {
        Suspended => "suspended",
        Running => "running",
        Normal => "normal",
        _ => "dead",
    }
}

#[inline]
fn why_not_resumable(coroutine: Coroutine) -> Option<&'static str> {
    match coroutine.status() {
        Suspended => None,
        Running | Normal => Some("cannot resume non-suspended coroutine"),
        _ => Some("cannot resume dead coroutine"),
    }
}

pub fn new(vm: &mut Vm, function: Value) -> Coroutine {
    let coroutine = vm.new_coroutine(function);
    debug::hooks::pass_on(vm, coroutine);
    coroutine
}

fn create(vm: &mut Vm) -> NativeResult {
    let coroutine = new(vm, vm.check_function(0)?.into());
    vm.give(coroutine)
}

/// The switch that a call of this function makes, if it is one of those that do and it meets no error.
#[inline(always)]
pub fn quick_switch(vm: &Vm, function: Function, arguments: &[Value]) -> Option<Switch<Lua>> {
    let native = function.target.native_function()?;
    let suspended = |value: Value| value.get().filter(|&coroutine| why_not_resumable(coroutine).is_none());
    if fn_addr_eq(native, yield_values as Native) {
        why_not_yieldable(vm).is_none().then(|| yielding(arguments.len()))
    } else if fn_addr_eq(native, resume_wrapped as Native) {
        let coroutine = suspended(function.captures().first()?.get())?;
        Some(resuming_wrapped(coroutine, arguments.len()))
    } else if fn_addr_eq(native, resume as Native) {
        let (coroutine, values) = arguments.split_first()?;
        Some(resuming(suspended(coroutine.read_in_parts())?, values.len()))
    } else {
        None
    }
}

fn resume(vm: &mut Vm) -> NativeResult {
    let coroutine = check_coroutine(vm)?;
    if let Some(reason) = why_not_resumable(coroutine) {
        let reason = vm.heap.intern(reason.as_bytes());
        return vm.give_all([Value::bool(false), reason.into()]);
    }
    Ok(Outcome::Switch(resuming(coroutine, vm.count() - 1)))
}

#[inline(always)]
fn resuming(coroutine: Coroutine, count: usize) -> Switch<Lua> {
    let switch = Switch::resume(coroutine, count, |vm| {
        vm.keep(0, Value::bool(check_coroutine(vm)?.status() != Failed));
        return_all(vm)
    });
    switch.leading_with_true()
}

pub fn resume_or_raise(vm: &mut Vm) -> NativeResult {
    let coroutine = check_coroutine(vm)?;
    if let Some(reason) = why_not_resumable(coroutine) {
        return Err(Error::library(reason));
    }
    Ok(Outcome::Resume(coroutine, vm.count() - 1, |vm| match check_coroutine(vm)?.status() {
        Failed => {
            note_origin(vm, check_coroutine(vm)?);
            Err(Error::value(vm.pop()))
        }
        _ => Ok(Outcome::Return(vm.count() - 1)),
    }))
}

/// For a coroutine that has just failed, and whose error is on top.
fn note_origin(vm: &mut Vm, coroutine: Coroutine) {
    Origin::note(vm, coroutine, vm.at(vm.top() - 1));
}

fn wrap(vm: &mut Vm) -> NativeResult {
    let coroutine = new(vm, vm.check_function(0)?.into());
    let function = vm.new_native("coroutine.wrapped", resume_wrapped, &[coroutine.into()]);
    vm.give(function)
}

#[inline(always)]
fn wrapped(vm: &Vm) -> Coroutine {
    vm.captured(0).get().expect("a wrapper captures its coroutine")
}

fn resume_wrapped(vm: &mut Vm) -> NativeResult {
    let coroutine = wrapped(vm);
    if let Some(reason) = why_not_resumable(coroutine) {
        return Err(Error::library(reason));
    }
    Ok(Outcome::Switch(resuming_wrapped(coroutine, vm.count())))
}

#[inline(always)]
fn resuming_wrapped(coroutine: Coroutine, count: usize) -> Switch<Lua> {
    Switch::resume(coroutine, count, |vm| match wrapped(vm) {
        coroutine if coroutine.status() == Failed => {
            note_origin(vm, coroutine);
            close_then(vm, coroutine, |vm| match vm.pop() {
                error if is_out_of_memory(error) => Err(OutOfMemory.into()),
                error => Err(blame_caller(error)),
            })
        }
        _ => return_all(vm),
    })
}

#[inline(always)]
pub fn why_not_yieldable(vm: &Vm) -> Option<&'static str> {
    if !vm.running().has_resumer() {
        Some("attempt to yield from outside a coroutine")
    } else if !vm.thread().can_yield() {
        Some("attempt to yield across a C-call boundary")
    } else {
        None
    }
}

fn yield_values(vm: &mut Vm) -> NativeResult {
    match why_not_yieldable(vm) {
        Some(reason) => Err(Error::runtime(reason)),
        None => Ok(Outcome::Switch(yielding(vm.count()))),
    }
}

#[inline(always)]
fn yielding(count: usize) -> Switch<Lua> {
    Switch::suspend(count, return_all)
}

fn isyieldable(vm: &mut Vm) -> NativeResult {
    let coroutine = if vm.count() == 0 { vm.running() } else { check_coroutine(vm)? };
    let can_yield = can_yield(vm, coroutine);
    vm.give(Value::bool(can_yield))
}

pub fn can_yield(vm: &mut Vm, coroutine: Coroutine) -> bool {
    let is_main = matches!(coroutine.status(), Running | Normal) && !coroutine.has_resumer();
    !is_main && vm.with_thread(coroutine, |thread| thread.can_yield())
}

fn running(vm: &mut Vm) -> NativeResult {
    vm.give_all([vm.reveal_running().into(), Value::bool(!vm.running().has_resumer())])
}

pub fn status(vm: &mut Vm) -> NativeResult {
    vm.give_bytes(status_name(check_coroutine(vm)?).as_bytes())
}

fn close(vm: &mut Vm) -> NativeResult {
    let may_close_itself = vm.language.has(Change::SelfClosingCoroutines);
    let coroutine = if may_close_itself && vm.count() == 0 { vm.running() } else { check_coroutine(vm)? };
    match coroutine.status() {
        Running if may_close_itself && coroutine.has_resumer() => {
            Ok(Outcome::Inspect(usize::MAX, close_itself))
        }
        Running if may_close_itself => Err(Error::library("cannot close main thread")),
        Running | Normal => {
            Err(Error::library(format!("cannot close a {} coroutine", status_name(coroutine))))
        }
        _ => {
            vm.resize_frame(1);
            close_then(vm, coroutine, |vm| match vm.count() - 1 {
                // A variable's metamethod has closed it once more, so it has given no verdict.
                0 => give_verdict(vm, None),
                1 if check_coroutine(vm)?.status() == Failed => give_verdict(vm, Some(vm.argument(1))),
                count => Ok(Outcome::Return(count)),
            })
        }
    }
}

fn close_itself(vm: &mut Vm) -> NativeResult {
    let pending = protect::take_values_to_close(vm, vm.running(), 0);
    vm.resize_frame(0);
    vm.push(Catcher::Itself.guard());
    pending.into_iter().for_each(|value| vm.push(value));
    protect::close_all(vm, Catcher::Itself, None)
}

/// Ends a coroutine, and pushes `true`, or `false` and an error. Its variables are closed within
/// it, where their metamethods expect to run.
fn close_then(vm: &mut Vm, coroutine: Coroutine, then: Native) -> NativeResult {
    let top = vm.with_thread(coroutine, |thread| thread.values().last().copied());
    let pending = protect::take_values_to_close(vm, coroutine, 0);
    let error = top.filter(|_| coroutine.status() == Failed);
    if pending.is_empty() {
        vm.restart(coroutine, None);
        give_verdict(vm, error)?;
        return then(vm);
    }
    let closer = vm.new_native("(closer)", close_within, &[]);
    vm.restart(coroutine, Some(closer.into()));
    let count = push_for_closer(vm, pending, error);
    Ok(Outcome::Resume(coroutine, count, then))
}

/// Pushes the arguments of [`close_within`], and gives their number.
pub fn push_for_closer(vm: &mut Vm, pending: Vec<Value>, error: Option<Value>) -> usize {
    let first = vm.top();
    vm.push(Catcher::Coroutine.guard());
    pending.into_iter().for_each(|value| vm.push(value));
    vm.push(error.unwrap_or_default());
    vm.push(Value::bool(error.is_some()));
    vm.top() - first
}

/// Closes a coroutine's variables within it, and returns as `coroutine.close` does.
pub fn close_within(vm: &mut Vm) -> NativeResult {
    let has_failed = vm.pop().is_truthy();
    let error = vm.pop();
    protect::close_all(vm, Catcher::Coroutine, has_failed.then_some(error))
}

pub fn give_verdict(vm: &mut Vm, error: Option<Value>) -> NativeResult {
    match error {
        Some(error) => vm.give_all([Value::bool(false), error]),
        None => vm.give(Value::bool(true)),
    }
}
