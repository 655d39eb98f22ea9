//! The debug interface.

use std::ffi::{c_int, c_void};

use trufa::lua::raw::foreign::{Hook, Index, Leave, Record, State};

use crate::export::Text;

/// It selects nothing, since a signal handler may call it.
#[unsafe(no_mangle)]
extern "C" fn lua_sethook(state: State, hook: Option<Hook>, mask: c_int, count: c_int) {
    state.set_hook(hook, mask, count);
}

export! {
    fn lua_gethook(state) -> Option<Hook> {
        state.hook().0
    }

    fn lua_gethookmask(state) -> c_int {
        state.hook().1
    }

    fn lua_gethookcount(state) -> c_int {
        state.hook().2
    }

    fn lua_getstack(state, level: c_int, record: &mut Record) -> c_int {
        state.find_level(level, record).into()
    }

    fn lua_getlocal(state, record: Option<&Record>, number: c_int) -> Text {
        Text::of_name(state.get_local(record, number))
    }

    fn lua_setlocal(state, record: &Record, number: c_int) -> Text {
        Text::of_name(state.set_local(record, number))
    }

    fn lua_getupvalue(state, function: Index, number: c_int) -> Text {
        Text::of_name(state.get_upvalue(function, number))
    }

    fn lua_setupvalue(state, function: Index, number: c_int) -> Text {
        Text::of_name(state.set_upvalue(function, number))
    }

    fn lua_upvalueid(state, function: Index, number: c_int) -> *const c_void {
        state.upvalue_identity(function, number) as *const c_void
    }

    fn lua_upvaluejoin(state, function: Index, number: c_int, source: Index, source_number: c_int) {
        state.join_upvalues((function, number), (source, source_number));
    }
}

export_for_wrapper! {
    fn lua_getinfo(state, options: Text, record: &mut Record) -> c_int {
        state.describe(options.bytes(), record).map(c_int::from)
    }

    fn luaL_traceback(state, of: State, message: Text, level: c_int) {
        state.push_traceback(of, message.optional(), level)
    }

    fn luaL_where(state, level: c_int) {
        state.push_string(state.place_of(level).as_bytes()).map(drop)
    }
}
