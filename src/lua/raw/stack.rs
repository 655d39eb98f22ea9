//! Moving values about on the stack.

use std::ops::Range;

use super::Context;
use crate::heap::{OutOfMemory, Value};

impl Context<'_> {
    /// `lua_gettop`: how many values there are, and so the index of the next to be pushed. `[-0, +0]`
    #[inline]
    pub fn top(&self) -> usize {
        self.0.language.embedder.stack.len()
    }

    /// `lua_settop`, downwards only: pops any values from this index up. `[-?, +0]`
    #[inline]
    pub fn truncate(&mut self, top: usize) {
        self.state().stack.truncate(top);
    }

    /// `lua_pop`. `[-count, +0]`
    #[inline]
    pub fn pop(&mut self, count: usize) {
        self.truncate(self.first_of(count));
    }

    /// `lua_pushvalue`: pushes a copy of the value at an index. `[-0, +1]`
    pub fn push_value(&mut self, index: usize) {
        self.push(self.at(index));
    }

    /// `lua_insert`: moves the top value to an index, and those from there up by one. `[-1, +1]`
    pub fn insert(&mut self, index: usize) {
        self.state().stack[index..].rotate_right(1);
    }

    /// `lua_remove`, for a range of indices. Those above move down. `[-indices.len(), +0]`
    pub fn remove(&mut self, indices: Range<usize>) {
        self.state().stack.drain(indices);
    }

    /// The index of the lowest of this many values on top.
    #[inline]
    pub(super) fn first_of(&self, count: usize) -> usize {
        self.top().checked_sub(count).expect("the stack has too few values")
    }

    #[inline]
    pub(super) fn at(&self, index: usize) -> Value {
        self.0.language.embedder.stack[index]
    }

    #[inline]
    pub(super) fn push(&mut self, value: impl Into<Value>) {
        self.state().stack.push(value.into());
    }

    /// Pushes an object that has just been made. It stays even if the heap is then over its limit.
    pub(super) fn push_new(&mut self, value: impl Into<Value>) -> Result<(), OutOfMemory> {
        self.push(value);
        self.0.make_room()
    }
}
