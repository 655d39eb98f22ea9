//! Protected calls, and the unwinder that brings errors to them.
//!
//! A protected frame holds a [`Guard`], then its catcher's own slots, then the values that it has
//! yet to close, outermost first. An error in a `__close` comes back to the same frame.

use super::arguments::Arguments;
use super::steps::call;
use super::{Coroutine, Native, Outcome, chunks, collector, coroutine, foreign};
use crate::abi::{After, CallMode, Count};
use crate::heap::{Tag, Value, Variable};
use crate::lua::dialect::Change;
use crate::lua::lang::nodes::{Entry, Op, Step};
use crate::lua::lang::state::Event;
use crate::lua::lang::{Function, Lua, NativeResult, Node, Vm, names};
use crate::vm::{Frame, Machine, Thread, Wrapper};

const GUARD: usize = 0;
/// The first of the catcher's own slots.
pub const KEPT: usize = 1;

/// What a protected frame is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Catcher {
    Pcall,
    /// Keeps the handler.
    Xpcall,
    /// `load`, calling its reader.
    Reader,
    Finalizer,
    /// Closes a coroutine's variables, within it.
    Coroutine,
    /// Closes the main coroutine's variables, and keeps the exit code.
    Exit,
    /// Closes the running coroutine's variables, and then ends it.
    Itself,
}

impl Catcher {
    const ALL: [Catcher; 7] =
        [Self::Pcall, Self::Xpcall, Self::Reader, Self::Finalizer, Self::Coroutine, Self::Exit, Self::Itself];

    /// The frame's size without values to close.
    fn slots(self) -> usize {
        KEPT + match self {
            Self::Pcall | Self::Finalizer | Self::Coroutine | Self::Itself => 0,
            Self::Xpcall | Self::Exit => 1,
            Self::Reader => chunks::READER_SLOTS,
        }
    }

    #[inline]
    fn mode(self) -> CallMode {
        let mode = CallMode::PLAIN.protected();
        if matches!(self, Self::Pcall | Self::Xpcall) { mode } else { mode.unyielding() }
    }

    /// The value for the frame's first slot.
    #[inline]
    pub fn guard(self) -> Value {
        Guard { catcher: self, has_failed: false, pending: 0 }.into()
    }

    /// Makes the protected call of the value under these arguments.
    #[inline]
    pub fn call(self, arguments: usize, results: Count, then: Native) -> NativeResult {
        Ok(Outcome::Call { arguments, results, mode: self.mode(), then })
    }

    /// Describes `pcall` or `xpcall` for those who call through it and lay out its frame themselves.
    #[inline]
    pub fn wrapper(self, function: Function) -> Wrapper<Lua> {
        let then = if self == Self::Pcall { succeed::<GUARD> } else { succeed::<KEPT> };
        Wrapper::new(function, self.slots(), self.mode(), Value::bool(true), then)
    }

    /// Goes on once everything is closed.
    fn finish(self, vm: &mut Vm, error: Option<Value>) -> NativeResult {
        match self {
            Self::Pcall | Self::Xpcall => vm.give_all([Value::bool(false), error.unwrap_or_default()]),
            Self::Reader => vm.give_all([Value::NIL, error.unwrap_or_default()]),
            Self::Finalizer => collector::finalizer_failed(vm, error.unwrap_or_default()),
            Self::Coroutine => coroutine::give_verdict(vm, error),
            Self::Exit => collector::shut_down(vm, vm.kept_int(KEPT) as i32),
            Self::Itself => Ok(error.map_or(Outcome::Finish, |error| {
                vm.push(error);
                Outcome::Fail
            })),
        }
    }
}

#[derive(Clone, Copy)]
struct Guard {
    catcher: Catcher,
    has_failed: bool,
    /// How many values are left to close.
    pending: usize,
}

impl Guard {
    fn of(value: Value) -> Guard {
        let bits = value.bits();
        Guard {
            catcher: Catcher::ALL[bits as usize & 7],
            has_failed: bits & 8 != 0,
            pending: (bits >> 4) as usize,
        }
    }
}

impl From<Guard> for Value {
    #[inline]
    fn from(guard: Guard) -> Value {
        Value::int(guard.catcher as i64 | i64::from(guard.has_failed) << 3 | (guard.pending as i64) << 4)
    }
}

pub fn pcall(vm: &mut Vm) -> NativeResult {
    vm.check_any(0)?;
    vm.insert(vm.frame().base(), Catcher::Pcall.guard());
    Catcher::Pcall.call(vm.count() - 2, Count::OPEN, succeed::<GUARD>)
}

pub fn xpcall(vm: &mut Vm) -> NativeResult {
    vm.check_function(1)?;
    vm.arguments_mut().swap(0, 1);
    vm.insert(vm.frame().base(), Catcher::Xpcall.guard());
    Catcher::Xpcall.call(vm.count() - 3, Count::OPEN, succeed::<KEPT>)
}

/// Makes the slots the protected frame's: its guard, any handler, the callee and its arguments.
pub fn inline_protected_call<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    entry: &Entry,
    callee: M::Value,
    handler: Option<M::Value>,
    arguments: usize,
) -> Step<M> {
    let callee = m.expect(callee, Tag::FUNCTION)?;
    let handler = handler.map(|handler| m.expect(handler, Tag::FUNCTION)).transpose()?;
    let catcher = if handler.is_some() { Catcher::Xpcall } else { Catcher::Pcall };
    let first = node.a.slot();
    let old_callee = first + 1 + usize::from(handler.is_some());
    for slot in (1..=arguments).rev().map(|offset| old_callee + offset) {
        let argument = m.get(slot);
        m.set(slot + 1, argument);
    }
    let (function, guard) = (m.value(entry.value), m.value(catcher.guard()));
    m.set(first, function);
    m.set(first + 1 + GUARD, guard);
    if let Some(handler) = handler {
        m.set(first + 1 + KEPT, handler);
    }
    m.set(old_callee + 1, callee);
    let after = if node.op == Op::TailCall { After::Return } else { After::Next };
    m.call_through(node, catcher.wrapper(entry.value.cast()), first, arguments, node.c.count(), after)
}

/// Returns `true` in the last slot before the results, and those.
fn succeed<const SLOT: usize>(vm: &mut Vm) -> NativeResult {
    vm.keep(SLOT, Value::bool(true));
    Ok(Outcome::Return(vm.count() - SLOT))
}

/// The nearest protected frame's index and base.
fn nearest_protected(vm: &Vm) -> Option<(usize, usize)> {
    let frames = vm.thread().frames();
    frames.iter().rposition(Frame::is_protected).map(|index| (index, frames[index].base()))
}

/// Gets each error's value, on top of the frame that raised it. An error in the handler comes here
/// again and calls the handler again, until the nesting limit ends that.
pub(super) fn unwind(vm: &mut Vm) -> NativeResult {
    let skips_handler = std::mem::take(&mut vm.language.skips_handler);
    let Some((_, base)) = nearest_protected(vm) else {
        let error = take_error(vm);
        vm.push(error);
        return Ok(Outcome::Fail);
    };
    if Guard::of(vm.at(base + GUARD)).catcher == Catcher::Xpcall && !skips_handler {
        return Ok(call(vm, [vm.at(base + KEPT), vm.argument(0)], 1, catch));
    }
    catch(vm)
}

/// Pops an error that any handler is done with.
fn take_error(vm: &mut Vm) -> Value {
    match vm.pop() {
        error if error.is_nil() && vm.language.has(Change::NoNilErrors) => {
            vm.heap.intern(b"<no error object>").into()
        }
        error => error,
    }
}

/// Drops frames, and goes on as the protected one. The error is on top.
fn catch(vm: &mut Vm) -> NativeResult {
    let (index, base) = nearest_protected(vm).expect("the unwinder has found a protected frame");
    let error = take_error(vm);
    vm.language.error_origin = None;
    let guard = Guard::of(vm.at(base + GUARD));
    let pending = take_values_to_close(vm, vm.running(), index + 1);
    vm.drop_frames_above(index);
    vm.resize_frame(guard.catcher.slots() + guard.pending);
    pending.into_iter().for_each(|value| vm.push(value));
    close_all(vm, guard.catcher, Some(error))
}

/// Closes the values above the catcher's own slots, from the top down.
pub fn close_all(vm: &mut Vm, catcher: Catcher, error: Option<Value>) -> NativeResult {
    let Some(pending) = vm.count().checked_sub(catcher.slots() + 1) else { return catcher.finish(vm, error) };
    vm.keep(GUARD, Guard { catcher, has_failed: error.is_some(), pending });
    let value = vm.pop();
    let arguments = if error.is_none() && vm.language.has(Change::BareClose) { 1 } else { 2 };
    let error = error.unwrap_or_default();
    for &pushed in &[error, vm.language.metamethod(value, Event::Close), value, error][..2 + arguments] {
        vm.push(pushed);
    }
    catcher.call(arguments, Count::exactly(0), |vm| {
        let error = vm.pop();
        let guard = Guard::of(vm.argument(GUARD));
        close_all(vm, guard.catcher, guard.has_failed.then_some(error))
    })
}

/// What a guest may see of a slot, which can hold a cell or the engine's own state.
pub fn visible(slot: Value) -> Value {
    let value = slot.get::<Variable>().map_or(slot, |cell| cell.value.get());
    if matches!(value.tag(), Tag::NIL | Tag::MISSING | Tag::INTERNAL) { Value::NIL } else { value }
}

/// The stack positions of what the frames from `first` up have yet to close, outermost first.
fn closing_positions(thread: &Thread<Lua>, first: usize) -> Vec<usize> {
    let mut positions = Vec::new();
    for frame in thread.frames()[first..].iter().rev() {
        if frame.is_protected() {
            // It may be in the midst of closing what an error has left to it.
            let guard = Guard::of(thread.values()[frame.base() + GUARD]);
            let lowest = frame.base() + guard.catcher.slots();
            positions.extend((lowest..lowest + guard.pending).rev());
        } else if let Some((prototype, at)) =
            names::instruction_of(frame).filter(|place| place.0.has_closing_local)
        {
            let closing = prototype.locals_at(at).filter(|local| local.closes);
            positions.extend(closing.map(|local| frame.base() + usize::from(local.slot)));
        }
    }
    positions.reverse();
    positions
}

/// The values that a coroutine's frames from `first` up have yet to close, outermost first. The frames stay, but
/// will not close them again.
pub fn take_values_to_close(vm: &mut Vm, coroutine: Coroutine, first: usize) -> Vec<Value> {
    let foreign = foreign::layer(vm);
    vm.with_thread(coroutine, |thread| {
        let mut positions = closing_positions(thread, first);
        if let Some(foreign) = foreign {
            let lowest = if first == 0 { 0 } else { thread.frames()[first].base() };
            positions.extend(foreign.take_marked(coroutine, lowest));
            crate::base::sort(&mut positions);
        }
        let slots = thread.values_mut();
        let values = positions.into_iter().filter_map(|position| slots.get_mut(position).map(std::mem::take));
        values.map(visible).filter(|value| value.is_truthy()).collect()
    })
}
