//! Strings that C code names by their addresses.
//!
//! Most are literals, which come again and again. Comparing one with the string that its address last stood for is
//! quicker than measuring and hashing it.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use super::State;
use crate::heap::{Gc, OutOfMemory, Str, Tracer};
use crate::lua::lang::operators;

/// A prime, as literals are aligned in no one way.
const CACHED: usize = 127;

/// A `const char *` that is not null, and leads to a string which ends in a zero.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Name(NonNull<c_char>);

impl Name {
    /// For a string that lasts.
    pub fn of(name: &'static CStr) -> Name {
        Name(NonNull::from(name).cast())
    }

    /// Up to its zero.
    #[inline]
    pub fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: only C code makes any other, which lasts for as long as its call.
        unsafe { CStr::from_ptr(self.0.as_ptr()) }.to_bytes()
    }
}

/// Short strings, by the addresses that they last came from.
pub(super) struct Names([Option<Gc<Str>>; CACHED]);

impl Default for Names {
    fn default() -> Names {
        Names([None; CACHED])
    }
}

impl Names {
    pub fn trace(&self, tracer: &mut Tracer) {
        self.0.iter().for_each(|&string| tracer.optional(string));
    }
}

impl State {
    /// Nothing need keep it alive.
    #[inline(always)]
    pub(super) fn string_of(self, name: Name) -> Result<Gc<Str>, OutOfMemory> {
        let slot = name.0.addr().get() as u32 as usize % CACHED;
        // SAFETY: both end in a zero.
        let is_same =
            |string: &Gc<Str>| unsafe { libc::strcmp(string.bytes().as_ptr().cast(), name.0.as_ptr()) } == 0;
        self.shared().names.0[slot].filter(is_same).map_or_else(|| self.make_string(name, slot), Ok)
    }

    #[inline(never)]
    fn make_string(self, name: Name, slot: usize) -> Result<Gc<Str>, OutOfMemory> {
        let string = operators::string(self.vm(), name.bytes())?;
        self.shared().names.0[slot] = Some(string).filter(|string| string.is_short());
        Ok(string)
    }
}
