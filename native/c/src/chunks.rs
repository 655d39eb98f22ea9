//! Loading and dumping. `shim.c` calls the readers and writers, since those may raise errors.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};

use trufa::lua::raw::foreign::{CFunction, Leave, REGISTRY, State, Status};

use crate::export::{Output, Text};
use crate::tables::new_reference;

/// The engine refuses a longer text, so an endless reader need not be asked for more.
const MAX_SOURCE_BYTES: usize = 1 << 30;

/// `shim.c` knows the first two fields.
#[repr(C)]
struct Reading {
    reader: *const c_void,
    data: *mut c_void,
    source: RefCell<Vec<u8>>,
}

unsafe extern "C" {
    /// Pops a pointer to a `Reading`, and calls its reader until that is done.
    fn trufa_read_all(state: State) -> c_int;
}

/// Says whether to go on reading.
#[unsafe(no_mangle)]
extern "C" fn trufa_take_piece(reading: &Reading, piece: Text, length: usize) -> bool {
    let mut source = reading.source.borrow_mut();
    source.extend_from_slice(piece.with_length(length));
    source.len() <= MAX_SOURCE_BYTES
}

fn mode_or_any<'a>(mode: Text) -> &'a [u8] {
    mode.optional().unwrap_or(b"bt")
}

fn load(state: State, source: &[u8], name: Text, mode: Text) -> Result<c_int, Leave> {
    Ok(state.load(source, name.optional().unwrap_or(b"?"), mode_or_any(mode))? as c_int)
}

export_for_wrapper! {
    /// The reader runs in a protected call, where it finds copies of the caller's values at their indices.
    fn lua_load(state, reader: *const c_void, data: *mut c_void, name: Text, mode: Text) -> c_int {
        let reading = Reading { reader, data, source: RefCell::default() };
        let count = state.top();
        state.push_function(trufa_read_all as CFunction, 0)?;
        (1..=count).for_each(|index| state.push_value(index));
        state.push_pointer(std::ptr::from_ref(&reading).cast());
        match state.protected_call(count + 1, 0, 0, None)? {
            Status::Ok => load(state, &reading.source.borrow(), name, mode),
            error => Ok(error as c_int),
        }
    }

    fn luaL_loadbufferx(state, source: Text, length: usize, name: Text, mode: Text) -> c_int {
        load(state, source.with_length(length), name, mode)
    }

    fn luaL_loadstring(state, source: Text) -> c_int {
        load(state, source.bytes(), source, Text::default())
    }

    fn luaL_loadfilex(state, path: Text, mode: Text) -> c_int {
        Ok(state.load_file(path.optional(), mode_or_any(mode))? as c_int)
    }

    /// Gives the dump, which a reference in the registry keeps while it is written, or null if there is none.
    fn lua_dump(state, strip: c_int, length: Output<usize>, reference: Output<c_int>) -> Text {
        let Some(dump) = state.dump(strip != 0) else { return Ok(Text::default()) };
        let kept = state.push_string(&dump)?;
        length.set(kept.len());
        reference.set(new_reference(state, REGISTRY)?);
        Ok(Text::of(kept))
    }
}
