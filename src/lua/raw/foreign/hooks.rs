//! Hooks that are written in C.
//!
//! `lua_sethook` may be called from a signal handler or another thread. So it only stores a setting and puts its
//! state on a list. The setting takes effect at the next poll, or when control next passes from C to Lua.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicUsize};

use super::state::{Head, Shared, shared};
use super::{Record, State, functions};
use crate::heap::Str;
use crate::lua::lang::{NativeResult, Vm};
use crate::lua::library::Coroutine;
use crate::lua::library::debug::hooks::{self, CALL, COUNT, FOREIGN, LINE, RETURN};
use crate::vm::Outcome;

/// A `lua_Hook`.
pub type Hook = unsafe extern "C" fn(State, *mut Record);

/// The library's events, in the order of their bits in C's masks.
const EVENTS: [u32; 4] = [CALL, RETURN, LINE, COUNT];
/// The library's names, in the order of `LUA_HOOKCALL` and its kin.
const NAMES: [&[u8]; 5] = [b"call", b"return", b"line", b"count", b"tail call"];

#[derive(Default)]
pub(super) struct HookSetting {
    /// The address of a [`Hook`], or 0.
    function: AtomicUsize,
    mask: AtomicI32,
    count: AtomicI32,
    /// Whether its state is on the list.
    is_new: AtomicBool,
    next: AtomicPtr<Head>,
}

/// The first of the states whose hooks have been set, and are yet to take effect. It lies outside the engine, which
/// may be borrowed when a hook is set.
#[derive(Clone, Default)]
pub(super) struct NewHooks(Arc<AtomicPtr<Head>>);

impl HookSetting {
    fn function(&self) -> Option<Hook> {
        // SAFETY: only a hook's address or 0 is stored there.
        unsafe { std::mem::transmute::<usize, Option<Hook>>(self.function.load(Relaxed)) }
    }
}

/// What `lua_gethook` gives for a hook of `debug.sethook`. Setting it brings that hook back.
/// A function may have several addresses, and a static holds one.
static HOOK_IN_LUA: Hook = {
    #[inline(never)]
    extern "C" fn do_nothing(_: State, _: *mut Record) {}
    do_nothing
};

impl Shared {
    #[inline(always)]
    pub(super) fn has_new_hooks(&self) -> bool {
        !self.new_hooks.0.load(Relaxed).is_null()
    }

    pub(super) fn states_with_new_hooks(&self) -> impl Iterator<Item = State> {
        let next = |state: &State| State::of_head(state.head().hook.next.load(Acquire));
        std::iter::successors(State::of_head(self.new_hooks.0.load(Acquire)), next)
    }
}

/// Hooks.
impl State {
    /// `lua_sethook`. It may be called at any time, on a state that is not selected too.
    pub fn set_hook(self, hook: Option<Hook>, mask: c_int, count: c_int) {
        let setting = &self.head().hook;
        let hook = hook.filter(|_| mask != 0);
        setting.function.store(hook.map_or(0, |hook| hook as usize), Relaxed);
        setting.mask.store(if hook.is_some() { mask } else { 0 }, Relaxed);
        setting.count.store(count, Relaxed);
        if setting.is_new.swap(true, Release) {
            return;
        }
        let _ = self.head().new_hooks.0.fetch_update(Release, Relaxed, |first| {
            setting.next.store(first, Relaxed);
            Some(std::ptr::from_ref(self.head()).cast_mut())
        });
    }

    /// `lua_gethook`, `lua_gethookmask` and `lua_gethookcount`.
    pub fn hook(self) -> (Option<Hook>, c_int, c_int) {
        let setting = &self.head().hook;
        if setting.is_new.load(Acquire) {
            return (setting.function(), setting.mask.load(Relaxed), setting.count.load(Relaxed));
        }
        let (events, count) = hooks::settings(self.vm(), self.coroutine());
        let mask = (0..).zip(EVENTS).filter(|(_, event)| events & event != 0).map(|(bit, _)| 1 << bit).sum();
        match events {
            0 => (None, 0, setting.count.load(Relaxed)),
            _ if events & FOREIGN != 0 => (setting.function(), mask, setting.count.load(Relaxed)),
            _ => (Some(HOOK_IN_LUA), mask, count as c_int),
        }
    }
}

/// Has the settings on the list take effect.
#[inline(never)]
pub(super) fn start_new(vm: &mut Vm) {
    if !shared(vm).has_new_hooks() {
        return;
    }
    let mut next = State::of_head(shared(vm).new_hooks.0.swap(null_mut(), Acquire));
    while let Some(state) = next {
        let setting = &state.head().hook;
        next = State::of_head(setting.next.load(Relaxed));
        setting.is_new.swap(false, Acquire);
        let mask = setting.mask.load(Relaxed);
        let events: u32 =
            (0..).zip(EVENTS).filter(|(bit, _)| mask & 1 << bit != 0).map(|(_, event)| event).sum();
        let count = if events & COUNT != 0 { setting.count.load(Relaxed).max(0) as u32 } else { 0 };
        let is_foreign = events != 0 && setting.function.load(Relaxed) != HOOK_IN_LUA as usize;
        hooks::observe(vm, state.coroutine(), events | if is_foreign { FOREIGN } else { 0 }, count);
    }
}

/// The pending call for settings that were made while Lua was running.
pub(super) fn start_at_poll(_: &mut Vm) -> NativeResult {
    Ok(Outcome::Inspect(usize::MAX, |vm| {
        start_new(vm);
        Ok(Outcome::Return(0))
    }))
}

pub(super) fn pass_on(vm: &mut Vm, coroutine: Coroutine) {
    let (events, count) = hooks::settings(vm, vm.running());
    if events & FOREIGN == 0 {
        return;
    }
    let from = &State::of(vm, vm.running()).head().hook;
    let to = &State::of(vm, coroutine).head().hook;
    to.function.store(from.function.load(Relaxed), Relaxed);
    to.count.store(from.count.load(Relaxed), Relaxed);
    hooks::observe(vm, coroutine, events, count);
}

/// Its arguments are the event's name and the line.
pub(super) fn call(vm: &mut Vm) -> NativeResult {
    let name = vm.argument(0).cast::<Str>().bytes();
    let event = NAMES.iter().position(|&known| known == name).expect("the library names the event");
    let line = vm.argument(1).as_int().unwrap_or(-1);
    vm.resize_frame(0);
    let Some(hook) = State::of(vm, vm.running()).head().hook.function() else {
        return Ok(Outcome::Return(0));
    };
    let mut record = Record::for_hook(vm, event as c_int, line as c_int);
    // SAFETY: the function was given as a `lua_Hook`.
    functions::run(vm, |shim, state, catcher| unsafe { (shim.hook)(state, &mut record, hook, catcher) })
}
