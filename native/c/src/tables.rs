//! Tables, metatables, user values and references.

use std::ffi::{c_int, c_void};

use trufa::lua::raw::Type;
use trufa::lua::raw::foreign::{Index, Leave, Name, State};

use crate::export::type_code;

/// `LUA_REFNIL`.
const NIL_REFERENCE: c_int = -1;
/// Where a table of references keeps the first free one, as in Lua 5.4. Each free one holds the next, and 0 ends them.
const FREE_LIST: i64 = 3;

#[inline(always)]
fn code(kind: Type) -> c_int {
    kind as c_int
}

/// Pops an integer.
fn take_reference(state: State) -> i64 {
    let reference = state.as_integer(-1).unwrap_or(0);
    state.drop_values(1);
    reference
}

/// Pops a value into a table, and gives its key.
pub fn new_reference(state: State, table: Index) -> Result<c_int, Leave> {
    if state.type_of(-1) == Some(Type::Nil) {
        state.drop_values(1);
        return Ok(NIL_REFERENCE);
    }
    let table = state.absolute(table);
    state.raw_get_item(table, FREE_LIST);
    let free = take_reference(state);
    match free {
        0 => state.push_integer(0),
        _ => _ = state.raw_get_item(table, free),
    }
    state.raw_set_item(table, FREE_LIST)?;
    let reference = if free == 0 { state.raw_length(table) as i64 + 1 } else { free };
    state.raw_set_item(table, reference)?;
    Ok(reference as c_int)
}

export! {
    fn lua_rawget(state, table: Index) -> c_int {
        code(state.raw_get(table))
    }

    fn lua_rawgeti(state, table: Index, position: i64) -> c_int {
        code(state.raw_get_item(table, position))
    }

    fn lua_rawgetp(state, table: Index, key: *const c_void) -> c_int {
        let table = state.absolute(table);
        state.push_pointer(key);
        code(state.raw_get(table))
    }

    fn lua_rawlen(state, index: Index) -> u64 {
        state.raw_length(index)
    }

    fn lua_rawequal(state, a: Index, b: Index) -> c_int {
        state.raw_equal(a, b).into()
    }

    fn lua_getmetatable(state, index: Index) -> c_int {
        state.get_metatable(index).into()
    }

    fn lua_setmetatable(state, index: Index) -> c_int {
        state.set_metatable(index);
        1
    }

    fn lua_getiuservalue(state, index: Index, number: c_int) -> c_int {
        type_code(state.get_user_value(index, number))
    }

    fn lua_setiuservalue(state, index: Index, number: c_int) -> c_int {
        state.set_user_value(index, number).into()
    }
}

export_for_wrapper! {
    fn lua_createtable(state, items: c_int, _fields: c_int) {
        state.new_table(items)
    }

    fn lua_getglobal(state, name: Name) -> c_int {
        state.get_global(name).map(code)
    }

    fn lua_gettable(state, index: Index) -> c_int {
        state.get_table(index).map(code)
    }

    fn lua_getfield(state, index: Index, name: Name) -> c_int {
        state.get_field(index, name).map(code)
    }

    fn lua_geti(state, index: Index, position: i64) -> c_int {
        state.get_item(index, position).map(code)
    }

    fn lua_setglobal(state, name: Name) {
        state.set_global(name)
    }

    fn lua_settable(state, index: Index) {
        state.set_table(index)
    }

    fn lua_setfield(state, index: Index, name: Name) {
        state.set_field(index, name)
    }

    fn lua_seti(state, index: Index, position: i64) {
        state.set_item(index, position)
    }

    fn lua_rawset(state, table: Index) {
        state.raw_set(table)
    }

    fn lua_rawseti(state, table: Index, position: i64) {
        state.raw_set_item(table, position)
    }

    fn lua_rawsetp(state, table: Index, key: *const c_void) {
        let table = state.absolute(table);
        state.push_pointer(key);
        state.rotate(-2, 1);
        state.raw_set(table)
    }

    fn lua_next(state, table: Index) -> c_int {
        state.next(table).map(c_int::from)
    }

    fn luaL_ref(state, table: Index) -> c_int {
        new_reference(state, table)
    }

    fn luaL_unref(state, table: Index, reference: c_int) {
        if reference < 0 {
            return Ok(());
        }
        let table = state.absolute(table);
        state.raw_get_item(table, FREE_LIST);
        state.raw_set_item(table, reference.into())?;
        state.push_integer(reference.into());
        state.raw_set_item(table, FREE_LIST)
    }
}
