//! Calling Lua from C, raising errors, and the continuations of C functions that a yield has ended.

use std::ffi::c_int;

use super::functions::{self, ContinuationFunction};
use super::state::main_coroutine;
use super::{Index, State, hooks};
use crate::heap::{Str, Value};
use crate::lua::lang::error::{self, Error};
use crate::lua::lang::{Lua, NativeResult, Vm, levels, work};
use crate::lua::library::Coroutine;
use crate::lua::library::protect::Catcher;
use crate::vm::{Escape, Language, Outcome};

/// The running C function must end at once: see [Leaving](super#leaving).
#[derive(Debug)]
pub struct Leave(());

/// `LUA_OK` and the other status codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[non_exhaustive]
pub enum Status {
    /// `LUA_OK`.
    Ok,
    /// `LUA_YIELD`.
    Yield,
    /// `LUA_ERRRUN`.
    RuntimeError,
    /// `LUA_ERRSYNTAX`.
    SyntaxError,
    /// `LUA_ERRMEM`.
    MemoryError,
    /// `LUA_ERRERR`.
    HandlerError,
    /// `LUA_ERRFILE`.
    FileError,
}

impl Status {
    pub(super) fn of_error(error: Value) -> Status {
        match error.get::<Str>().map(|message| message.bytes()) {
            Some(error::OUT_OF_MEMORY) => Status::MemoryError,
            Some(error::IN_HANDLER) => Status::HandlerError,
            _ => Status::RuntimeError,
        }
    }
}

/// A `lua_KFunction` with its context.
#[derive(Clone, Copy)]
pub struct Continuation {
    /// What goes on in place of a C function.
    pub function: ContinuationFunction,
    /// Its last argument.
    pub context: isize,
}

/// A C function that has ended while its frame goes on.
#[derive(Clone, Copy)]
pub(super) struct Suspension {
    /// That of its frame. The frame's index changes as compiled code beneath it is written back.
    pub base: usize,
    pub continuation: Option<Continuation>,
    /// The position of the values that it is waiting for.
    pub first: usize,
    pub reason: Reason,
}

/// The numbers are those of the results that are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    Yield,
    Call(c_int),
    ProtectedCall(c_int),
}

/// Errors.
impl State {
    #[inline(always)]
    pub(super) fn or_raise<T>(self, result: Result<T, impl Into<Error>>) -> Result<T, Leave> {
        result.map_err(|error| self.raise(error))
    }

    /// An error goes to the innermost C function, whichever coroutine it is raised in.
    #[cold]
    #[inline(never)]
    pub(super) fn raise(self, error: impl Into<Error>) -> Leave {
        if self.is_innermost() {
            return self.leave(Err(error.into()));
        }
        let value = Lua::error_value(self.vm(), error.into());
        if self.shared().innermost().is_none() {
            self.vm().push(value);
        }
        self.leave(Err(Error::value(value)))
    }

    pub(super) fn leave(self, ending: NativeResult) -> Leave {
        self.shared().ending = Some(ending);
        self.head().must_leave.set(true);
        Leave(())
    }

    #[cold]
    pub(super) fn let_escape(self, escape: Escape<Lua>) -> Leave {
        self.leave(match escape {
            Escape::Error(error) => Err(error),
            Escape::Yield(switch) => Ok(Outcome::Switch(switch)),
            // `os.exit` ends a run, and a host in C has none but the process.
            Escape::Halt(code) if self.shared().is_hosted => std::process::exit(code),
            Escape::Halt(code) => Ok(Outcome::Halt(code)),
            Escape::Stop | Escape::Failure => Err(work::given_up()),
        })
    }

    /// `lua_error`.
    pub fn raise_top(self) -> Leave {
        match self.take() {
            error if error::is_out_of_memory(error) => self.raise(crate::heap::OutOfMemory),
            error => self.raise(Error::value(error)),
        }
    }

    /// `luaL_error`, for a message that is complete.
    pub fn raise_message(self, message: &[u8]) -> Leave {
        self.raise(Error::library(message))
    }

    /// `luaL_argerror`.
    pub fn reject(self, argument: Index, problem: &[u8]) -> Leave {
        self.raise(Error::argument((argument as isize - 1).cast_unsigned(), problem))
    }

    /// What `luaL_where` pushes.
    pub fn place_of(self, level: c_int) -> String {
        usize::try_from(level).map_or_else(|_| String::new(), |level| levels::position(self.vm(), level))
    }
}

/// Calls. A negative number of results stands for all.
impl State {
    /// Whether the innermost C function runs in its coroutine.
    #[inline(always)]
    pub(super) fn is_innermost(self) -> bool {
        self.shared().innermost().is_some_and(|call| call.state == self)
    }

    pub(super) fn is_main(self) -> bool {
        main_coroutine(self.vm()) == Some(self.coroutine())
    }

    /// The coroutine that counts as running: that of the innermost C function, or else the main one.
    #[inline(always)]
    pub(super) fn runner(self) -> Coroutine {
        match self.shared().innermost() {
            Some(call) => call.state.coroutine(),
            None => main_coroutine(self.vm()).unwrap_or(self.coroutine()),
        }
    }

    /// Runs Lua in its coroutine. Afterwards it is selected again, unless something has escaped.
    #[inline(always)]
    fn run_lua<T>(
        self,
        run: impl FnOnce(&mut Vm) -> Result<T, Box<Escape<Lua>>>,
    ) -> Result<T, Box<Escape<Lua>>> {
        let (base, runner) = (self.head().base.get(), self.runner());
        let vm = self.vm();
        self.deselect();
        if self.shared().has_new_hooks() {
            hooks::start_new(vm);
        }
        let visit = (runner != self.coroutine()).then(|| vm.start_visit(runner));
        let result = run(vm);
        if let Some(visit) = visit {
            vm.end_visit(visit);
        }
        let result = result?;
        self.head().base.set(base);
        self.head().is_selected.set(true);
        Ok(result)
    }

    #[inline(always)]
    fn may_yield(self, continuation: Option<Continuation>) -> bool {
        continuation.is_some() && self.is_innermost() && self.can_yield()
    }

    /// `lua_callk`.
    #[inline(always)]
    pub fn call(
        self,
        arguments: c_int,
        results: c_int,
        continuation: Option<Continuation>,
    ) -> Result<(), Leave> {
        if !self.is_innermost() {
            return self.call_from_outside(arguments, results);
        }
        let function = self.position(-1 - arguments);
        let (base, may_yield) = (self.head().base.get(), self.may_yield(continuation));
        let called = self.run_lua(
            #[inline(always)]
            |vm| vm.call_now(function, may_yield),
        );
        if let Err(escape) = called {
            let reason = Reason::Call(results);
            return Err(self.suspend_for(*escape, Suspension { base, continuation, first: function, reason }));
        }
        adjust(self.vm(), function, results);
        Ok(())
    }

    /// No C function of this coroutine could let an error pass, so it is caught, and raised again.
    #[inline(never)]
    fn call_from_outside(self, arguments: c_int, results: c_int) -> Result<(), Leave> {
        match self.protected_call(arguments, results, 0, None)? {
            Status::Ok => Ok(()),
            _ => Err(self.raise_top()),
        }
    }

    /// `lua_pcallk`.
    #[inline(always)]
    pub fn protected_call(
        self,
        arguments: c_int,
        results: c_int,
        handler: Index,
        continuation: Option<Continuation>,
    ) -> Result<Status, Leave> {
        let function = self.position(-1 - arguments);
        let (base, may_yield) = (self.head().base.get(), self.may_yield(continuation));
        let protector = self.shared().natives().protector;
        let catcher = if handler == 0 { Catcher::Pcall } else { Catcher::Xpcall };
        match handler {
            0 => self.vm().insert_all(function, [protector.into(), catcher.guard()]),
            _ => self.vm().insert_all(function, [protector.into(), catcher.guard(), self.at(handler)]),
        }
        let called = self.run_lua(
            #[inline(always)]
            |vm| vm.call_now_through(catcher.wrapper(protector), function, may_yield),
        );
        let suspension =
            Suspension { base, continuation, first: function, reason: Reason::ProtectedCall(results) };
        let verdict = called.map_err(|escape| self.suspend_for(*escape, suspension))?;
        // As in Lua 5.4, an error goes to the continuation if the call could have yielded.
        if may_yield && !self.vm().at(verdict).is_truthy() {
            self.note(suspension);
            return Err(self.leave(Ok(Outcome::Inspect(0, go_on))));
        }
        Ok(take_verdict(self.vm(), verdict, function, results))
    }

    #[cold]
    fn suspend_for(self, escape: Escape<Lua>, suspension: Suspension) -> Leave {
        if matches!(escape, Escape::Yield(_)) {
            // The functions that it has called may have yielded too, and have been noted first.
            let mut suspensions = self.head().suspensions.borrow_mut();
            let place =
                suspensions.iter().rposition(|outer| outer.base < suspension.base).map_or(0, |at| at + 1);
            suspensions.insert(place, suspension);
            self.vm().continue_at(suspension.base, go_on);
        }
        self.let_escape(escape)
    }

    /// For the top frame.
    pub(super) fn note(self, suspension: Suspension) {
        self.take_suspension(suspension.base);
        self.head().suspensions.borrow_mut().push(suspension);
    }

    /// Also drops those of higher frames, which an error has ended.
    fn take_suspension(self, base: usize) -> Option<Suspension> {
        let mut suspensions = self.head().suspensions.borrow_mut();
        std::iter::from_fn(|| suspensions.pop_if(|suspension| suspension.base >= base)).last()
    }

    /// Where Lua 5.4's collector could run: lets the engine poll, and runs finalizers.
    #[inline(always)]
    pub(super) fn poll_if_due(self) -> Result<(), Leave> {
        if self.vm().is_poll_due() { self.poll() } else { Ok(()) }
    }

    #[cold]
    fn poll(self) -> Result<(), Leave> {
        self.call_with(&[self.shared().natives().poller.into()], 0)
    }
}

#[inline(always)]
fn adjust(vm: &mut Vm, first: usize, results: c_int) {
    if results >= 0 && vm.top() != first + results as usize {
        vm.resize_to(first + results as usize);
    }
}

/// Takes the first of the values that a protected call has given, and moves the others down to `first`.
#[inline(always)]
fn take_verdict(vm: &mut Vm, verdict: usize, first: usize, results: c_int) -> Status {
    let has_returned = vm.at(verdict).is_truthy();
    vm.move_down(verdict + 1, first);
    if !has_returned {
        return Status::of_error(vm.at(first));
    }
    adjust(vm, first, results);
    Status::Ok
}

/// Where the frame of a suspended C function goes on.
pub(super) fn go_on(vm: &mut Vm) -> NativeResult {
    let state = State::of(vm, vm.running());
    let suspension = state.take_suspension(vm.frame().base());
    let Suspension { continuation, first, reason, .. } = suspension.expect("the function was suspended");
    let Some(Continuation { function, context }) = continuation else {
        vm.push(Value::int((vm.top() - first) as i64));
        return functions::close_and_return(vm);
    };
    let mut status = Status::Yield;
    match reason {
        Reason::Yield => {}
        Reason::Call(results) => adjust(vm, first, results),
        Reason::ProtectedCall(results) => match take_verdict(vm, first, first, results) {
            Status::Ok => {}
            error => status = error,
        },
    }
    // SAFETY: the function was given as a `lua_KFunction`.
    functions::run(vm, |shim, state, catcher| unsafe {
        (shim.go_on)(state, status as c_int, context, function, catcher)
    })
}
