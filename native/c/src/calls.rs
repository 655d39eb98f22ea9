//! Calls, errors and coroutines.

use std::ffi::{c_int, c_void};

use trufa::lua::raw::foreign::{CFunction, Continuation, Index, Leave, State};

use crate::export::Output;

/// A `lua_KFunction`, which may be null.
type KFunction = Option<unsafe extern "C" fn(State, c_int, isize) -> c_int>;

#[inline(always)]
fn continuation(function: KFunction, context: isize) -> Option<Continuation> {
    function.map(|function| Continuation { function, context })
}

/// For a wrapper whose function has left: its jump buffer. Without one it is null, and `panic` is what to call.
#[unsafe(no_mangle)]
extern "C" fn trufa_catcher(state: State, panic: Output<Option<CFunction>>) -> *mut c_void {
    state.catcher().map_err(|function| panic.set(function)).unwrap_or_default()
}

export! {
    fn lua_status(state) -> c_int {
        state.status() as c_int
    }

    fn lua_isyieldable(state) -> c_int {
        state.can_yield().into()
    }

    fn lua_atpanic(state, function: Option<CFunction>) -> Option<CFunction> {
        state.replace_panic(function)
    }
}

export_for_wrapper! {
    fn lua_callk(state, arguments: c_int, results: c_int, context: isize, then: KFunction) {
        state.call(arguments, results, continuation(then, context))
    }

    fn lua_pcallk(state, arguments: c_int, results: c_int, handler: Index, context: isize, then: KFunction) -> c_int {
        Ok(state.protected_call(arguments, results, handler, continuation(then, context))? as c_int)
    }

    fn lua_error(state) -> c_int {
        Err(state.raise_top())
    }

    fn lua_newthread(state) -> Option<State> {
        state.new_thread().map(Some)
    }

    fn lua_yieldk(state, count: c_int, context: isize, then: KFunction) -> c_int {
        Err(state.suspend(count, continuation(then, context)))
    }

    fn lua_resume(state, _from: Option<State>, arguments: c_int, results: Output<c_int>) -> c_int {
        let (status, count) = state.resume(arguments)?;
        results.set(count);
        Ok(status as c_int)
    }

    fn lua_closethread(state, _from: Option<State>) -> c_int {
        Ok(state.close_thread()? as c_int)
    }

    fn lua_resetthread(state) -> c_int {
        Ok(state.close_thread()? as c_int)
    }
}
