//! Functions with a variable number of arguments, and the formats of `lua_pushfstring`.

use std::ffi::{c_int, c_long, c_void};
use std::io::Write;

use trufa::lua::raw::foreign::{Leave, State};

use crate::export::Text;

/// A pointer to a `va_list`. Reading one as another type than it has is C code's own fault, as with `printf`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Arguments(*mut c_void);

unsafe extern "C" {
    pub safe fn trufa_next_int(arguments: Arguments) -> c_int;
    safe fn trufa_next_long(arguments: Arguments) -> c_long;
    safe fn trufa_next_integer(arguments: Arguments) -> i64;
    safe fn trufa_next_number(arguments: Arguments) -> f64;
    safe fn trufa_next_pointer(arguments: Arguments) -> *const c_void;
    safe fn trufa_next_text(arguments: Arguments) -> Text;
}

/// The error is the letter of a conversion that there is not.
fn format(format: &[u8], arguments: Arguments) -> Result<Vec<u8>, u8> {
    let mut out = Vec::with_capacity(2 * format.len());
    let mut bytes = format.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte != b'%' {
            out.push(byte);
            continue;
        }
        match bytes.next().unwrap_or(0) {
            b'%' => out.push(b'%'),
            b'c' => out.push(trufa_next_int(arguments) as u8),
            b's' => out.extend_from_slice(trufa_next_text(arguments).optional().unwrap_or(b"(null)")),
            b'd' => _ = write!(out, "{}", trufa_next_int(arguments)),
            b'I' => _ = write!(out, "{}", trufa_next_integer(arguments)),
            b'f' => State::write_number(&mut out, trufa_next_number(arguments)),
            b'U' => State::write_code_point(&mut out, trufa_next_long(arguments) as u32),
            b'p' => match trufa_next_pointer(arguments) {
                pointer if pointer.is_null() => out.extend_from_slice(b"(nil)"),
                pointer => _ = write!(out, "{pointer:p}"),
            },
            other => return Err(other),
        }
    }
    Ok(out)
}

fn format_or_raise(state: State, text: Text, arguments: Arguments) -> Result<Vec<u8>, Leave> {
    format(text.bytes(), arguments).map_err(|letter| {
        let message = [b"invalid conversion '%", &[letter][..], b"' to 'lua_pushfstring'"].concat();
        state.push_string(&message).err().unwrap_or_else(|| state.raise_top())
    })
}

export_for_wrapper! {
    fn lua_pushvfstring(state, text: Text, arguments: Arguments) -> Text {
        state.push_string(&format_or_raise(state, text, arguments)?).map(Text::of)
    }

    fn luaL_error(state, text: Text, arguments: Arguments) {
        Err(state.raise_message(&format_or_raise(state, text, arguments)?))
    }
}
