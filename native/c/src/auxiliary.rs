//! What the auxiliary library has for metatables, modules and the results of system calls.

use std::ffi::c_int;
use std::io;

use trufa::host::HostError;
use trufa::lua::raw::Type;
use trufa::lua::raw::foreign::{CFunction, Index, Leave, Name, REGISTRY, State};

use crate::export::{List, Output, Text};
use crate::values::give_string;

/// A `luaL_Reg`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Registration {
    name: Option<Name>,
    function: Option<CFunction>,
}

/// Removes the value beneath the top one.
pub fn drop_second(state: State) {
    state.copy(-1, -2);
    state.drop_values(1);
}

/// Pushes a field of the value's metatable, unless it is nil.
pub fn push_metafield(state: State, index: Index, name: Name) -> Result<Type, Leave> {
    if !state.get_metatable(index) {
        return Ok(Type::Nil);
    }
    state.push_name(name)?;
    let kind = state.raw_get(-2);
    drop_second(state);
    state.drop_values((kind == Type::Nil).into());
    Ok(kind)
}

/// Pushes the result of a metamethod, and says whether there is one.
fn call_metamethod(state: State, index: Index, name: Name) -> Result<bool, Leave> {
    let index = state.absolute(index);
    let is_there = push_metafield(state, index, name)? != Type::Nil;
    if is_there {
        state.push_value(index);
        state.call(1, 1, None)?;
    }
    Ok(is_there)
}

/// Replaces the value on top by a new table, which becomes a field of another.
fn replace_by_field(state: State, table: Index, name: Name) -> Result<(), Leave> {
    state.drop_values(1);
    state.new_table(0)?;
    state.push_value(-1);
    state.set_field(table, name)
}

/// Pushes a field that is made a table if it is none, and says whether it was one.
fn push_subtable(state: State, table: Index, name: Name) -> Result<bool, Leave> {
    let table = state.absolute(table);
    let was_there = state.get_field(table, name)? == Type::Table;
    if !was_there {
        replace_by_field(state, table, name)?;
    }
    Ok(was_there)
}

/// Pushes a module, which `open` pushes unless it has been loaded.
pub fn require(
    state: State,
    name: Name,
    is_global: bool,
    open: impl FnOnce() -> Result<(), Leave>,
) -> Result<(), Leave> {
    push_subtable(state, REGISTRY, Name::of(c"_LOADED"))?;
    let loaded = state.top();
    state.get_field(loaded, name)?;
    if !state.to_boolean(-1) {
        state.drop_values(1);
        open()?;
        state.push_value(-1);
        state.set_field(loaded, name)?;
    }
    drop_second(state);
    if is_global {
        state.push_value(-1);
        state.set_global(name)?;
    }
    Ok(())
}

/// Pushes nil, a message and the number of the C library's latest error.
fn push_system_error(state: State, error: io::Error, path: Option<&[u8]>) -> Result<c_int, Leave> {
    let error = HostError::from(error);
    let reason = if error.code() == 0 { "(no extra info)" } else { error.message() };
    let prefix = path.map(|path| [path, b": "].concat()).unwrap_or_default();
    state.push_nil();
    state.push_string(&[&prefix, reason.as_bytes()].concat())?;
    state.push_integer(error.code().into());
    Ok(3)
}

export_for_wrapper! {
    fn luaL_getmetafield(state, index: Index, name: Name) -> c_int {
        Ok(push_metafield(state, index, name)? as c_int)
    }

    fn luaL_callmeta(state, index: Index, name: Name) -> c_int {
        call_metamethod(state, index, name).map(c_int::from)
    }

    fn luaL_tolstring(state, index: Index, length: Output<usize>) -> Text {
        if !call_metamethod(state, index, Name::of(c"__tostring"))? {
            state.push_text_of(index)?;
        }
        let text = state.to_string(-1)?.ok_or_else(|| state.raise_message(b"'__tostring' must return a string"))?;
        Ok(give_string(Some(text), length))
    }

    fn luaL_len(state, index: Index) -> i64 {
        state.push_length(index)?;
        let length = state.to_integer(-1).ok_or_else(|| state.raise_message(b"object length is not an integer"))?;
        state.drop_values(1);
        Ok(length)
    }

    fn luaL_newmetatable(state, name: Name) -> c_int {
        let is_new = state.get_field(REGISTRY, name)? == Type::Nil;
        if is_new {
            replace_by_field(state, REGISTRY, name)?;
            state.push_name(name)?;
            state.set_field(-2, Name::of(c"__name"))?;
        }
        Ok(is_new.into())
    }

    fn luaL_setmetatable(state, name: Name) {
        state.get_field(REGISTRY, name)?;
        state.set_metatable(-2);
        Ok(())
    }

    fn luaL_getsubtable(state, table: Index, name: Name) -> c_int {
        push_subtable(state, table, name).map(c_int::from)
    }

    fn luaL_setfuncs(state, registrations: List<Registration>, upvalues: c_int) {
        let table = state.top() - upvalues;
        for Registration { name, function } in registrations.until(|it| it.name.is_none()) {
            let name = name.expect("the list has not ended");
            match function {
                Some(function) => {
                    (1..=upvalues).for_each(|number| state.push_value(table + number));
                    state.push_function(function, upvalues as usize)?;
                }
                None => state.push_boolean(false),
            }
            state.set_field(table, name)?;
        }
        state.set_top(table)
    }

    fn luaL_requiref(state, name: Name, opener: CFunction, is_global: c_int) {
        require(state, name, is_global != 0, || {
            state.push_function(opener, 0)?;
            state.push_name(name)?;
            state.call(1, 1, None)
        })
    }

    fn luaL_fileresult(state, has_succeeded: c_int, path: Text) -> c_int {
        if has_succeeded == 0 {
            return push_system_error(state, io::Error::last_os_error(), path.optional());
        }
        state.push_boolean(true);
        Ok(1)
    }

    fn luaL_execresult(state, status: c_int) -> c_int {
        let error = io::Error::last_os_error();
        let (how, code): (&[u8], _) = match status {
            _ if status != 0 && error.raw_os_error() != Some(0) => return push_system_error(state, error, None),
            _ if libc::WIFEXITED(status) => (b"exit", libc::WEXITSTATUS(status)),
            _ if libc::WIFSIGNALED(status) => (b"signal", libc::WTERMSIG(status)),
            _ => (b"exit", status),
        };
        if status == 0 { state.push_boolean(true) } else { state.push_nil() }
        state.push_string(how)?;
        state.push_integer(code.into());
        Ok(3)
    }
}
