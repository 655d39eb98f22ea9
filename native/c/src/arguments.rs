//! Checking a C function's arguments.

use std::ffi::{c_int, c_void};

use trufa::lua::raw::Type;
use trufa::lua::raw::foreign::{Index, Leave, Name, State};

use crate::auxiliary::push_metafield;
use crate::export::{List, Output, Text, type_code, type_name};
use crate::values::give_string;

/// `X expected, got Y`.
#[cold]
fn wrong_type(state: State, index: Index, expected: &[u8]) -> Leave {
    let kind = state.type_of(index);
    let name = push_metafield(state, index, Name::of(c"__name")).ok().filter(|&kind| kind == Type::String);
    let found = match name.and_then(|_| state.as_string(-1)) {
        Some(name) => name,
        None if kind == Some(Type::LightUserdata) => b"light userdata",
        None => type_name(type_code(kind)).to_bytes(),
    };
    state.reject(index, &[expected, b" expected, got ", found].concat())
}

#[inline(always)]
fn is_absent(state: State, index: Index) -> bool {
    matches!(state.type_of(index), None | Some(Type::Nil))
}

#[inline(never)]
extern "C" fn convert_to_integer(state: State, index: Index) -> i64 {
    state.to_integer(index).unwrap_or_else(|| {
        match state.to_number(index) {
            Some(_) => state.reject(index, b"number has no integer representation"),
            None => wrong_type(state, index, b"number"),
        };
        0
    })
}

#[inline(never)]
extern "C" fn convert_to_number(state: State, index: Index) -> f64 {
    state.to_number(index).ok_or_else(|| wrong_type(state, index, b"number")).unwrap_or_default()
}

fn check_string<'a>(state: State, index: Index) -> Result<&'a [u8], Leave> {
    state.to_string(index)?.ok_or_else(|| wrong_type(state, index, b"string"))
}

#[inline(never)]
extern "C" fn convert_to_string(state: State, index: Index, length: Output<usize>) -> Text {
    give_string(check_string(state, index).ok(), length)
}

#[inline(always)]
fn integer(state: State, index: Index) -> i64 {
    state.as_integer(index).unwrap_or_else(|| convert_to_integer(state, index))
}

#[inline(always)]
fn number(state: State, index: Index) -> f64 {
    state.as_number(index).unwrap_or_else(|| convert_to_number(state, index))
}

#[inline(always)]
fn string(state: State, index: Index, length: Output<usize>) -> Text {
    match state.as_string(index) {
        None => convert_to_string(state, index, length),
        string => give_string(string, length),
    }
}

#[inline(always)]
fn userdata(state: State, index: Index, name: Name) -> Option<*mut c_void> {
    let is_of_type = state.has_registered_metatable(index, name);
    is_of_type.then(|| state.to_userdata(index)).filter(|block| !block.is_null())
}

export_for_wrapper! {
    fn luaL_argerror(state, index: Index, problem: Text) -> c_int {
        Err(state.reject(index, problem.bytes()))
    }

    fn luaL_typeerror(state, index: Index, expected: Text) -> c_int {
        Err(wrong_type(state, index, expected.bytes()))
    }

    fn luaL_checkany(state, index: Index) {
        state.type_of(index).map(drop).ok_or_else(|| state.reject(index, b"value expected"))
    }

    fn luaL_checktype(state, index: Index, code: c_int) {
        match type_code(state.type_of(index)) == code {
            true => Ok(()),
            false => Err(wrong_type(state, index, type_name(code).to_bytes())),
        }
    }

    fn luaL_checkinteger(state, index: Index) -> i64 {
        Ok(integer(state, index))
    }

    fn luaL_optinteger(state, index: Index, default: i64) -> i64 {
        Ok(if is_absent(state, index) { default } else { integer(state, index) })
    }

    fn luaL_checknumber(state, index: Index) -> f64 {
        Ok(number(state, index))
    }

    fn luaL_optnumber(state, index: Index, default: f64) -> f64 {
        Ok(if is_absent(state, index) { default } else { number(state, index) })
    }

    fn luaL_checklstring(state, index: Index, length: Output<usize>) -> Text {
        Ok(string(state, index, length))
    }

    fn luaL_optlstring(state, index: Index, default: Text, length: Output<usize>) -> Text {
        Ok(if is_absent(state, index) { give_string(default.optional(), length) } else { string(state, index, length) })
    }

    fn luaL_checkoption(state, index: Index, default: Text, options: List<Text>) -> c_int {
        let name = match default.optional().filter(|_| is_absent(state, index)) {
            Some(default) => default,
            None => check_string(state, index)?,
        };
        let found = options.until(|option| option.optional().is_none()).position(|option| option.bytes() == name);
        let invalid = || state.reject(index, &[b"invalid option '", name, b"'"].concat());
        Ok(found.ok_or_else(invalid)? as c_int)
    }

    fn luaL_testudata(state, index: Index, name: Name) -> *mut c_void {
        Ok(userdata(state, index, name).unwrap_or_default())
    }

    fn luaL_checkudata(state, index: Index, name: Name) -> *mut c_void {
        userdata(state, index, name).ok_or_else(|| wrong_type(state, index, name.bytes()))
    }

    fn luaL_checkstack(state, count: c_int, purpose: Text) {
        match purpose {
            _ if state.reserve(count) => Ok(()),
            _ if purpose.optional().is_none() => Err(state.raise_message(b"stack overflow")),
            _ => Err(state.raise_message(&[b"stack overflow (", purpose.bytes(), b")"].concat())),
        }
    }
}
