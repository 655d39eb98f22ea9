//! Values that the host keeps off the stack.

use super::Context;
use crate::heap::{OutOfMemory, Tracer, Value};

pub(super) struct Reference {
    pub value: Value,
    is_provisional: bool,
}

impl Reference {
    pub fn trace(&self, tracer: &mut Tracer) {
        if self.is_provisional { tracer.provisional(self.value) } else { tracer.value(self.value) }
    }
}

/// References. No script can reach them, not even through the registry.
impl Context<'_> {
    /// `luaL_ref`, for the value at an index: keeps it alive under a number. `[-0, +0]`
    pub fn new_ref(&mut self, index: usize) -> u32 {
        let value = self.at(index);
        self.state().references.insert(Reference { value, is_provisional: false })
    }

    /// Says whether a reference may only be waiting for the host's own collector. The memory limit does not count
    /// what nothing but such references keep alive, up to 128 MB or as much as the limit. `[-0, +0]`
    pub fn set_provisional(&mut self, reference: u32, is_provisional: bool) {
        self.state().references.get(reference).is_provisional = is_provisional;
    }

    /// `lua_rawgeti` on the registry: pushes a reference's value. `[-0, +1]`
    pub fn push_ref(&mut self, reference: u32) {
        let value = self.state().references.get(reference).value;
        self.push(value);
    }

    /// `luaL_unref`. A later reference may get the same number. `[-0, +0]`
    pub fn unref(&mut self, reference: u32) {
        self.state().references.remove(reference);
    }

    /// `lua_rawseti` on a weak table: files the value at an index under a key of the host's choice,
    /// without keeping it alive. `[-0, +0]`
    pub fn set_weak_ref(&mut self, key: i64, index: usize) -> Result<(), OutOfMemory> {
        let weak = self.roots().weak;
        let value = self.at(index);
        self.0.within_limit(|vm| weak.set_item(&mut vm.heap, key, value))
    }

    /// `lua_rawgeti` on that table: pushes the value if it still lives, and says so. `[-0, +1]` or nothing.
    pub fn push_weak_ref(&mut self, key: i64) -> bool {
        let value = self.roots().weak.item(key);
        if !value.is_nil() {
            self.push(value);
        }
        !value.is_nil()
    }
}
