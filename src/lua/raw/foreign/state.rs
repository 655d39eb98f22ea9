//! What a `lua_State *` points to, and what all of an engine's states share.

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_int, c_void};
use std::ptr::NonNull;

use rustc_hash::{FxHashMap, FxHashSet};

use super::allocator::Account;
use super::calls::Suspension;
use super::functions::Call;
use super::hooks::{HookSetting, NewHooks};
use super::names::Names;
use super::{CFunction, Shim, Warner};
use crate::heap::{Gc, Kind, Object, Trace, Tracer};
use crate::lua::lang::{Function, Lua, NativeResult, Vm};
use crate::lua::library::{Coroutine, MAIN_COROUTINE};
use crate::vm::{Frame, Target};

/// A place on the stack: from 1 up, from -1 down, [`REGISTRY`], or beneath that an upvalue.
pub type Index = c_int;

/// `LUA_REGISTRYINDEX`.
pub const REGISTRY: Index = -1_001_000;

/// A `lua_State *`: one coroutine, as C code sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct State(NonNull<c_void>);

/// What a coroutine keeps once C code has seen it. It never moves.
#[repr(C)]
pub(super) struct Companion {
    /// `lua_getextraspace` is a macro, which looks just before the state.
    extra_space: Cell<usize>,
    head: Head,
}

#[repr(C)]
pub(super) struct Head {
    /// C code reads and clears this.
    pub must_leave: Cell<bool>,
    /// Whether its stack is the one in the engine, and `base` is right. No state is selected while Lua runs.
    pub is_selected: Cell<bool>,
    /// Whether `marked` has anything.
    pub has_marks: Cell<bool>,
    /// The position of index 1.
    pub base: Cell<usize>,
    pub vm: Cell<*mut Vm>,
    pub coroutine: Coroutine,
    /// The positions of the values to be closed, from the bottom up.
    pub marked: RefCell<Vec<usize>>,
    /// Its C functions that a yield has ended, outermost first.
    pub suspensions: RefCell<Vec<Suspension>>,
    pub hook: HookSetting,
    pub new_hooks: NewHooks,
}

impl Object for Companion {
    const KIND: Kind = Kind::of_language(4);

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        tracer.object(this.head.coroutine);
    }
}

/// What an engine keeps for foreign code.
#[derive(Default)]
pub(in crate::lua) struct Shared {
    pub(super) shim: Option<&'static Shim>,
    /// `None` until there is C code in the engine.
    pub(super) natives: Option<Natives>,
    /// Whether a host in C has made the engine, and will close it.
    pub(super) is_hosted: bool,
    pub(super) has_reported: bool,
    /// The innermost C function that is running, or null.
    pub(super) innermost: *const Call,
    /// How the function that is leaving ends.
    pub(super) ending: Option<NativeResult>,
    /// Those without upvalues, by their addresses. As in Lua 5.4, two of one address are equal.
    pub(super) functions: FxHashMap<usize, Function>,
    pub(super) new_hooks: NewHooks,
    /// The names that `lua_getinfo` and its kin have handed out.
    pub(super) lasting: FxHashSet<CString>,
    pub(super) names: Box<Names>,
    pub(super) panic: Option<CFunction>,
    /// `None` for the library's own.
    pub(super) warner: Option<Warner>,
    pub(super) account: Account,
}

/// The native functions that the layer calls, or makes others like.
#[derive(Clone, Copy)]
pub(super) struct Natives {
    pub foreign: Gc<Target<Lua>>,
    pub protector: Function,
    pub poller: Function,
    pub hook_starter: Function,
    pub limiter: Function,
}

// SAFETY: its pointers lead into the engine, or to the frames of the one thread that is running it.
unsafe impl Send for Shared {}

impl Trace for Shared {
    fn trace(&self, tracer: &mut Tracer) {
        let Some(Natives { protector, poller, hook_starter, limiter, .. }) = self.natives else { return };
        let functions =
            [protector, poller, hook_starter, limiter].into_iter().chain(self.functions.values().copied());
        functions.for_each(|function| tracer.object(function));
        self.names.trace(tracer);
        let running = std::iter::successors(self.innermost(), |call| call.outer()).map(|call| call.state);
        running.chain(self.states_with_new_hooks()).for_each(|state| tracer.object(state.coroutine()));
    }
}

impl Shared {
    #[inline(always)]
    pub(super) fn shim(&self) -> &'static Shim {
        self.shim.expect("the engine allows C code")
    }

    #[inline(always)]
    pub(super) fn natives(&self) -> Natives {
        self.natives.expect("there is C code in the engine")
    }

    #[inline(always)]
    pub(super) fn innermost(&self) -> Option<&Call> {
        // SAFETY: a call takes itself off the list before its frame ends, and no jump passes that.
        unsafe { self.innermost.as_ref() }
    }
}

#[inline(always)]
pub(super) fn shared(vm: &mut Vm) -> &mut Shared {
    &mut vm.language.embedder.foreign
}

pub(super) fn main_coroutine(vm: &Vm) -> Option<Coroutine> {
    vm.language.registry.item(MAIN_COROUTINE).get()
}

impl State {
    /// The coroutine's state, if it has one yet.
    #[inline(always)]
    pub(super) fn existing(coroutine: Coroutine) -> Option<State> {
        let companion = coroutine.companion.get()?.downcast::<Companion>()?;
        Some(State(NonNull::from(&companion.head).cast()))
    }

    #[inline(always)]
    pub(super) fn of(vm: &mut Vm, coroutine: Coroutine) -> State {
        State::existing(coroutine).unwrap_or_else(|| State::make(vm, coroutine))
    }

    #[cold]
    fn make(vm: &mut Vm, coroutine: Coroutine) -> State {
        let mains = main_coroutine(vm).and_then(|main| main.companion.get()?.downcast::<Companion>());
        let head = Head {
            must_leave: false.into(),
            is_selected: false.into(),
            has_marks: false.into(),
            base: 0.into(),
            vm: std::ptr::from_mut(vm).into(),
            coroutine,
            marked: RefCell::default(),
            suspensions: RefCell::default(),
            hook: HookSetting::default(),
            new_hooks: shared(vm).new_hooks.clone(),
        };
        let extra_space = mains.map_or(0, |mains| mains.extra_space.get()).into();
        let companion = vm.heap.allocate(Companion { extra_space, head });
        coroutine.companion.set(Some(companion.into()));
        // C code may keep the state of a run's root, which must then serve no other run.
        coroutine.is_known.set(true);
        vm.heap.touch(coroutine);
        State(NonNull::from(&companion.head).cast())
    }

    pub(super) fn of_head(head: *mut Head) -> Option<State> {
        NonNull::new(head.cast()).map(State)
    }

    #[inline(always)]
    pub(super) fn head<'a>(self) -> &'a Head {
        // SAFETY: its coroutine is alive, and keeps it.
        unsafe { self.0.cast().as_ref() }
    }

    #[inline(always)]
    pub(super) fn coroutine(self) -> Coroutine {
        self.head().coroutine
    }

    /// The borrow must end before the next is taken, or Lua or C code runs.
    #[inline(always)]
    pub(super) fn vm<'a>(self) -> &'a mut Vm {
        // SAFETY: while C code has control, the engine is reached only through its states.
        unsafe { &mut *self.head().vm.get() }
    }

    #[inline(always)]
    pub(super) fn shared<'a>(self) -> &'a mut Shared {
        shared(self.vm())
    }

    /// Whether [`State::select`] has nothing to do.
    #[inline(always)]
    pub fn is_selected(self) -> bool {
        self.head().is_selected.get()
    }

    /// Makes it the state that the other methods may be called on.
    #[inline]
    pub fn select(self) {
        if !self.is_selected() {
            turn_to(self.vm(), self.coroutine());
            self.select_running();
        }
    }

    /// As [`State::select`], when its stack is in the engine and no state is selected.
    #[inline(always)]
    pub(super) fn select_running(self) {
        self.head().base.set(self.vm().thread().frames().last().map_or(0, Frame::base));
        self.head().is_selected.set(true);
    }

    /// For a selected state, before Lua runs.
    #[inline(always)]
    pub(super) fn deselect(self) {
        self.head().is_selected.set(false);
    }
}

/// Puts a coroutine's stack into the engine, and leaves no state selected.
pub(super) fn turn_to(vm: &mut Vm, coroutine: Coroutine) {
    if let Some(selected) = vm.running_if_any().and_then(State::existing) {
        selected.deselect();
    }
    vm.turn_to_stack_of(coroutine);
}
