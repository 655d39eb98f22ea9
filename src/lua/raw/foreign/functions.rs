//! C functions as Lua values, and the way into C code and back.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

use smallvec::SmallVec;

use super::state::{shared, turn_to};
use super::{Hook, Index, Leave, Record, State};
use crate::abi::{CallMode, Count};
use crate::heap::{Tag, Value};
use crate::lua::lang::{Function, NativeResult, Vm};
use crate::lua::library::{Native, foreign};
use crate::vm::Outcome;

/// A `lua_CFunction`.
pub type CFunction = unsafe extern "C" fn(State) -> c_int;
pub(super) type ContinuationFunction = unsafe extern "C" fn(State, c_int, isize) -> c_int;
pub(super) type WarnFunction = unsafe extern "C" fn(*mut c_void, *const c_char, c_int);

/// Where a shim's function stores the address of its jump buffer.
type Catcher = *mut *mut c_void;

/// What only C can do. A shim is defined in C, as a structure of these functions in this order.
///
/// The first four each store the address of a jump buffer, call a function with the arguments that they are given,
/// and give its result or 0. If the function jumps to that buffer instead, they give -1.
#[repr(C)]
pub struct Shim {
    pub(super) call: unsafe extern "C" fn(State, CFunction, Catcher) -> c_int,
    pub(super) go_on: unsafe extern "C" fn(State, c_int, isize, ContinuationFunction, Catcher) -> c_int,
    pub(super) hook: unsafe extern "C" fn(State, *mut Record, Hook, Catcher) -> c_int,
    pub(super) warn: unsafe extern "C" fn(*mut c_void, *const c_char, c_int, WarnFunction, Catcher) -> c_int,
    /// `stdin`, `stdout` or `stderr`, by its descriptor.
    pub(super) standard_file: unsafe extern "C" fn(c_int) -> *mut c_void,
    /// Whether a shared library that is loaded now finds the C API in this program.
    pub(super) is_exported: unsafe extern "C" fn() -> bool,
}

/// A C function that is running. It lies in the frame of the Rust function that has called it.
pub(super) struct Call {
    outer: *const Call,
    pub state: State,
    pub catcher: Cell<*mut c_void>,
}

impl Call {
    pub fn outer(&self) -> Option<&Call> {
        // SAFETY: an outer call outlasts this one.
        unsafe { self.outer.as_ref() }
    }
}

/// Runs C code in the top frame, through one of the shim's functions, and gives its number of results. If the code
/// has left by a jump, the error is how the frame must end.
#[inline(always)]
pub(super) fn enter(
    vm: &mut Vm,
    through: impl FnOnce(&Shim, State, Catcher) -> c_int,
) -> Result<(State, usize), NativeResult> {
    let state = State::of(vm, vm.running());
    let shim = shared(vm).shim();
    let call = Call { outer: shared(vm).innermost, state, catcher: Cell::new(null_mut()) };
    shared(vm).innermost = &call;
    state.head().base.set(vm.frame().base());
    state.head().is_selected.set(true);
    // C code reaches the engine only by this borrow.
    state.head().vm.set(vm);

    let count = through(shim, state, call.catcher.as_ptr());

    shared(vm).innermost = call.outer;
    if !state.head().is_selected.replace(false) {
        turn_to(vm, state.coroutine());
    }
    match count {
        0.. => Ok((state, (count as usize).min(vm.top() - state.head().base.get()))),
        _ => shared(vm).ending.take().map_or(Ok((state, 0)), Err),
    }
}

/// As [`enter`], for code whose results are the frame's.
#[inline(always)]
pub(super) fn run(vm: &mut Vm, through: impl FnOnce(&Shim, State, Catcher) -> c_int) -> NativeResult {
    let was_hooked = vm.thread().observation().is_some();
    let (state, count) = match enter(vm, through) {
        Ok(returned) => returned,
        Err(ending) => return ending,
    };
    let has_new_hook = shared(vm).has_new_hooks() || !was_hooked && vm.thread().observation().is_some();
    if !has_new_hook && !state.head().has_marks.get() {
        return Ok(Outcome::Return(count));
    }
    vm.push(Value::int(count as i64));
    if !has_new_hook {
        return close_and_return(vm);
    }
    // Its callers may be compiled, and no hook would see them.
    Ok(Outcome::Inspect(usize::MAX, |vm| {
        super::hooks::start_new(vm);
        vm.with_thread(vm.running(), |thread| thread.observe_new_frames());
        close_and_return(vm)
    }))
}

/// The number of results is on top of them.
pub(super) fn close_and_return(vm: &mut Vm) -> NativeResult {
    let state = State::of(vm, vm.running());
    if state.push_next_closing(vm.frame().base()) {
        let results = Count::exactly(0);
        return Ok(Outcome::Call { arguments: 2, results, mode: CallMode::PLAIN, then: close_and_return });
    }
    Ok(Outcome::Return(vm.pop().bits() as usize))
}

/// What each foreign function runs.
pub(super) const CALL: Native = |vm| {
    if vm.language.library.foreign.needs_frames {
        return Ok(Outcome::Inspect(usize::MAX, call));
    }
    call(vm)
};

#[inline(always)]
fn call(vm: &mut Vm) -> NativeResult {
    let function = address_in(vm.running_function());
    // SAFETY: the function was pushed as a `lua_CFunction`.
    let result = run(vm, |shim, state, catcher| unsafe { (shim.call)(state, function, catcher) });
    vm.sample_after_host();
    result
}

/// For a foreign function.
#[inline(always)]
fn address_in(function: Function) -> CFunction {
    let address = function.captures().last().expect("a foreign function captures its address").get();
    // SAFETY: `new_function` has stored a function's address there, which no upvalue's number reaches.
    unsafe { std::mem::transmute::<usize, CFunction>(address.bits() as usize) }
}

pub(super) fn new_function(vm: &mut Vm, function: CFunction, upvalues: &[Value]) -> Function {
    let address = function as usize;
    if let Some(&known) = upvalues.is_empty().then(|| shared(vm).functions.get(&address)).flatten() {
        return known;
    }
    let mut captures = SmallVec::<[Value; 4]>::from_slice(upvalues);
    captures.push(Value::plain(Tag::LIGHT, address as u64));
    let target = shared(vm).natives().foreign;
    let function = vm.new_function(target, &captures);
    if upvalues.is_empty() {
        shared(vm).functions.insert(address, function);
    }
    function
}

/// C functions.
impl State {
    /// `lua_pushcclosure`.
    #[inline]
    pub fn push_function(self, function: CFunction, upvalues: usize) -> Result<(), Leave> {
        let values = self.vm().thread().values();
        let values = SmallVec::<[Value; 4]>::from_slice(&values[values.len() - upvalues..]);
        let function = new_function(self.vm(), function, &values);
        self.drop_values(upvalues);
        self.push(function);
        if upvalues == 0 { Ok(()) } else { self.poll_if_due() }
    }

    /// `lua_iscfunction`, which is also true of the library's functions.
    pub fn is_native_function(self, index: Index) -> bool {
        self.at(index).get().is_some_and(|function: Function| function.target.body().is_none())
    }

    /// `lua_tocfunction`, for a function that C code has made.
    pub fn to_function(self, index: Index) -> Option<CFunction> {
        self.at(index)
            .get()
            .filter(|function: &Function| foreign::is_foreign(&function.target))
            .map(address_in)
    }

    /// After [`Leave`]: the jump buffer of the innermost C function. Without one, gives the function of
    /// `lua_atpanic`, if any. The error is then on top of the stack, and nothing can go on.
    pub fn catcher(self) -> Result<*mut c_void, Option<CFunction>> {
        let shared = self.shared();
        shared.innermost().map(|call| call.catcher.get()).ok_or(shared.panic)
    }

    /// `lua_atpanic`.
    pub fn replace_panic(self, function: Option<CFunction>) -> Option<CFunction> {
        std::mem::replace(&mut self.shared().panic, function)
    }
}
