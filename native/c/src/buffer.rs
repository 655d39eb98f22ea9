//! `luaL_Buffer`. It keeps one value on the stack, which is a userdata once its own room no longer does.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use trufa::lua::raw::foreign::{Index, Leave, State};

use crate::auxiliary::drop_second;
use crate::export::Text;

/// `LUAL_BUFFERSIZE`.
const OWN_BYTES: usize = 16 * size_of::<usize>() * size_of::<f64>();

/// Macros read and write the first three fields.
#[repr(C)]
struct Fields {
    bytes: *mut u8,
    capacity: usize,
    length: usize,
    state: State,
    own: MaybeUninit<[u8; OWN_BYTES]>,
}

/// A `luaL_Buffer *`. It points into itself, so it is never borrowed whole.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Buffer(*mut Fields);

impl Buffer {
    fn start(self, state: State) {
        // SAFETY: C code has passed room for the fields.
        unsafe {
            (*self.0).bytes = (&raw mut (*self.0).own).cast();
            (*self.0).capacity = OWN_BYTES;
            (*self.0).length = 0;
            (*self.0).state = state;
        }
        state.push_pointer(self.0.cast::<c_void>());
    }

    #[inline(always)]
    fn content<'a>(self) -> &'a [u8] {
        // SAFETY: it has been started, and that many bytes have been written.
        unsafe { std::slice::from_raw_parts((*self.0).bytes, (*self.0).length) }
    }

    /// Makes room for more bytes, and gives their place. Its value is at `own`, which is negative.
    #[inline(always)]
    fn reserve(self, state: State, more: usize, own: Index) -> Result<*mut u8, Leave> {
        // SAFETY: it has been started, and its length is within its capacity.
        unsafe {
            if (*self.0).capacity - (*self.0).length < more {
                self.grow(state, more, own)?;
            }
            Ok((*self.0).bytes.add((*self.0).length))
        }
    }

    #[cold]
    fn grow(self, state: State, more: usize, own: Index) -> Result<(), Leave> {
        let content = self.content();
        let needed =
            content.len().checked_add(more).ok_or_else(|| state.raise_message(b"buffer too large"))?;
        let capacity = needed.max(2 * content.len());
        let bytes = state.new_userdata(capacity, 0)?.cast::<u8>();
        // SAFETY: the new block has room, and the old one is still on the stack.
        unsafe {
            bytes.copy_from_nonoverlapping(content.as_ptr(), content.len());
            (*self.0).bytes = bytes;
            (*self.0).capacity = capacity;
        }
        state.copy(-1, own - 1);
        state.drop_values(1);
        Ok(())
    }

    /// For bytes that have been written after its content.
    #[inline(always)]
    fn lengthen(self, count: usize) {
        // SAFETY: it has been started.
        unsafe { (*self.0).length += count };
    }

    #[inline(always)]
    fn append(self, state: State, bytes: &[u8], own: Index) -> Result<(), Leave> {
        let place = self.reserve(state, bytes.len(), own)?;
        // SAFETY: there is room there.
        unsafe { place.copy_from(bytes.as_ptr(), bytes.len()) };
        self.lengthen(bytes.len());
        Ok(())
    }

    fn finish(self, state: State) -> Result<(), Leave> {
        state.push_string(self.content())?;
        drop_second(state);
        Ok(())
    }
}

fn replace_all(text: Text, old: Text, new: Text) -> Vec<u8> {
    let (text, old) = (text.bytes(), old.bytes());
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    for at in memchr::memmem::find_iter(text, old).take_while(|_| !old.is_empty()) {
        out.extend_from_slice(&text[copied..at]);
        out.extend_from_slice(new.bytes());
        copied = at + old.len();
    }
    out.extend_from_slice(&text[copied..]);
    out
}

export! {
    fn luaL_buffinit(state, buffer: Buffer) {
        buffer.start(state);
    }
}

// Where C code passes only the buffer, the wrapper passes its state too.
export_for_wrapper! {
    fn luaL_buffinitsize(state, buffer: Buffer, size: usize) -> *mut u8 {
        buffer.start(state);
        buffer.reserve(state, size, -1)
    }

    fn luaL_prepbuffsize(state, buffer: Buffer, size: usize) -> *mut u8 {
        buffer.reserve(state, size, -1)
    }

    fn luaL_addlstring(state, buffer: Buffer, text: Text, length: usize) {
        buffer.append(state, text.with_length(length), -1)
    }

    fn luaL_addstring(state, buffer: Buffer, text: Text) {
        buffer.append(state, text.bytes(), -1)
    }

    fn luaL_addvalue(state, buffer: Buffer) {
        buffer.append(state, state.to_string(-1)?.unwrap_or_default(), -2)?;
        state.drop_values(1);
        Ok(())
    }

    fn luaL_addgsub(state, buffer: Buffer, text: Text, old: Text, new: Text) {
        buffer.append(state, &replace_all(text, old, new), -1)
    }

    fn luaL_pushresult(state, buffer: Buffer) {
        buffer.finish(state)
    }

    fn luaL_pushresultsize(state, buffer: Buffer, size: usize) {
        buffer.lengthen(size);
        buffer.finish(state)
    }

    fn luaL_gsub(state, text: Text, old: Text, new: Text) -> Text {
        state.push_string(&replace_all(text, old, new)).map(Text::of)
    }
}
