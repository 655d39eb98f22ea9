//! What keeps a value alive for the host.
//!
//! A handle has a reference to its value, and a copy of the value itself, to save looking it up. The copy
//! is valid for as long as the handle lives:
//!
//! 1. **The reference and the copy are of one value, in the engine of `lua`.** [`Handle::new`] makes them
//!    together, under that engine's lock, and nothing changes either.
//! 2. **The reference lasts as long as the handle.** Its number is private, no script can reach the table
//!    of references, and only the last clone's destructor releases it.
//! 3. **The handle keeps `Shared` alive**, and with it the engine, or else the memory of the engine's strings.
//!
//! So pushing the copy is valid in that engine, which [`Handle::push_onto`] checks, and a lock exists only
//! while its engine is open. Reading a string's bytes is valid always, and needs no lock since they never change.
#![allow(unsafe_code)]

use std::sync::Arc;

use super::Lua;
use super::shared::{Lock, Released};
use crate::lua::raw::Unrooted;

#[derive(Clone)]
pub struct Handle(Arc<Root>);

struct Root {
    lua: Lua,
    reference: u32,
    value: Unrooted,
}

impl Drop for Root {
    fn drop(&mut self) {
        self.lua.shared.release(Released::Reference(self.reference));
    }
}

impl Handle {
    /// For the value at an index of a stack. The lock must be that of `lua`.
    pub(super) fn new(lua: &Lua, lock: &Lock, index: usize) -> Handle {
        assert!(lock.is_of(&lua.shared));
        let reference = lock.with(|context| context.new_ref(index));
        let value = lock.with(|context| context.to_unrooted(index));
        Handle(Arc::new(Root { lua: lua.borrowed(), reference, value }))
    }

    #[inline]
    pub(super) fn lua(&self) -> &Lua {
        &self.0.lua
    }

    /// Pushes the value if the lock is that of its engine, and says whether it is.
    #[inline(always)]
    pub(super) fn push_onto(&self, lock: &Lock) -> bool {
        let is_own = lock.is_of(&self.lua().shared);
        if is_own {
            // SAFETY: the value is this engine's (invariant 1), and its reference keeps it alive (2).
            lock.with(|context| unsafe { context.push_unrooted(self.0.value) });
        }
        is_own
    }

    /// The bytes of a string.
    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        // SAFETY: the result borrows the handle, which keeps the string's memory (invariants 2 and 3).
        unsafe { self.0.value.bytes() }.expect("the value is a string")
    }
}

impl PartialEq for Handle {
    fn eq(&self, other: &Handle) -> bool {
        self.0.value == other.0.value && self.lua().is(other.lua())
    }
}

impl std::fmt::Debug for Handle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.value.fmt(f)
    }
}
