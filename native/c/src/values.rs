//! The stack, and the values on it.

use std::ffi::{c_int, c_void};

use trufa::lua::raw::Type;
use trufa::lua::raw::foreign::{CFunction, Comparison, Index, Leave, Name, Operator, State};

use crate::export::{Output, Text, type_code, type_name};

/// Gives C a string of the engine's, or null.
#[inline(always)]
pub fn give_string(string: Option<&[u8]>, length: Output<usize>) -> Text {
    length.set(string.map_or(0, <[u8]>::len));
    string.map_or(Text::default(), Text::of)
}

#[inline(always)]
fn give_number<T: Default>(number: Option<T>, is_number: Output<c_int>) -> T {
    is_number.set(number.is_some().into());
    number.unwrap_or_default()
}

#[inline(never)]
extern "C" fn convert_to_integer(state: State, index: Index, is_number: Output<c_int>) -> i64 {
    give_number(state.to_integer(index), is_number)
}

#[inline(never)]
extern "C" fn convert_to_number(state: State, index: Index, is_number: Output<c_int>) -> f64 {
    give_number(state.to_number(index), is_number)
}

#[inline(never)]
extern "C" fn convert_to_string(state: State, index: Index, length: Output<usize>) -> Text {
    give_string(state.to_string(index).unwrap_or_default(), length)
}

#[unsafe(no_mangle)]
extern "C" fn lua_typename(_: *mut c_void, code: c_int) -> Text {
    Text::of_name(Some(type_name(code)))
}

export! {
    fn lua_absindex(state, index: Index) -> Index {
        state.absolute(index)
    }

    fn lua_gettop(state) -> Index {
        state.top()
    }

    fn lua_pushvalue(state, index: Index) {
        state.push_value(index);
    }

    fn lua_rotate(state, index: Index, places: c_int) {
        state.rotate(index, places);
    }

    fn lua_copy(state, from: Index, to: Index) {
        state.copy(from, to);
    }

    fn lua_checkstack(state, count: c_int) -> c_int {
        state.reserve(count).into()
    }

    fn lua_xmove(state, to: State, count: c_int) {
        state.move_to(to, count);
    }

    fn lua_type(state, index: Index) -> c_int {
        type_code(state.type_of(index))
    }

    fn lua_isnumber(state, index: Index) -> c_int {
        (state.as_number(index).is_some() || state.to_number(index).is_some()).into()
    }

    fn lua_isstring(state, index: Index) -> c_int {
        matches!(state.type_of(index), Some(Type::String | Type::Number)).into()
    }

    fn lua_iscfunction(state, index: Index) -> c_int {
        state.is_native_function(index).into()
    }

    fn lua_isinteger(state, index: Index) -> c_int {
        state.as_integer(index).is_some().into()
    }

    fn lua_isuserdata(state, index: Index) -> c_int {
        matches!(state.type_of(index), Some(Type::Userdata | Type::LightUserdata)).into()
    }

    fn lua_tonumberx(state, index: Index, is_number: Output<c_int>) -> f64 {
        match state.as_number(index) {
            None => convert_to_number(state, index, is_number),
            number => give_number(number, is_number),
        }
    }

    fn lua_tointegerx(state, index: Index, is_number: Output<c_int>) -> i64 {
        match state.as_integer(index) {
            None => convert_to_integer(state, index, is_number),
            integer => give_number(integer, is_number),
        }
    }

    fn lua_toboolean(state, index: Index) -> c_int {
        state.to_boolean(index).into()
    }

    fn lua_tocfunction(state, index: Index) -> Option<CFunction> {
        state.to_function(index)
    }

    fn lua_touserdata(state, index: Index) -> *mut c_void {
        state.to_userdata(index)
    }

    fn lua_tothread(state, index: Index) -> Option<State> {
        state.to_thread(index)
    }

    fn lua_topointer(state, index: Index) -> *const c_void {
        state.to_pointer(index)
    }

    fn lua_pushnil(state) {
        state.push_nil();
    }

    fn lua_pushnumber(state, value: f64) {
        state.push_number(value);
    }

    fn lua_pushinteger(state, value: i64) {
        state.push_integer(value);
    }

    fn lua_pushboolean(state, value: c_int) {
        state.push_boolean(value != 0);
    }

    fn lua_pushlightuserdata(state, pointer: *const c_void) {
        state.push_pointer(pointer);
    }

    fn lua_pushthread(state) -> c_int {
        state.push_thread().into()
    }

    fn lua_stringtonumber(state, text: Text) -> usize {
        let bytes = text.bytes();
        if state.push_numeral(bytes) { bytes.len() + 1 } else { 0 }
    }
}

export_for_wrapper! {
    fn lua_settop(state, index: Index) {
        state.set_top(index)
    }

    fn lua_toclose(state, index: Index) {
        state.mark_to_close(index)
    }

    fn lua_closeslot(state, index: Index) {
        state.close_slot(index)
    }

    fn lua_tolstring(state, index: Index, length: Output<usize>) -> Text {
        Ok(match state.as_string(index) {
            None => convert_to_string(state, index, length),
            string => give_string(string, length),
        })
    }

    fn lua_pushlstring(state, text: Text, length: usize) -> Text {
        state.push_string(text.with_length(length)).map(Text::of)
    }

    fn lua_pushstring(state, text: Option<Name>) -> Text {
        let Some(text) = text else {
            state.push_nil();
            return Ok(Text::default());
        };
        state.push_name(text).map(Text::of)
    }

    fn lua_pushcclosure(state, function: CFunction, upvalues: c_int) {
        state.push_function(function, upvalues as usize)
    }

    fn lua_newuserdatauv(state, size: usize, user_values: c_int) -> *mut c_void {
        state.new_userdata(size, user_values)
    }

    fn lua_arith(state, operator: Operator) {
        state.arithmetic(operator)
    }

    fn lua_compare(state, a: Index, b: Index, comparison: Comparison) -> c_int {
        state.compare(a, b, comparison).map(c_int::from)
    }

    fn lua_concat(state, count: c_int) {
        state.concatenate(count as usize)
    }

    fn lua_len(state, index: Index) {
        state.push_length(index)
    }
}
