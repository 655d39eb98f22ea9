//! The constants that nodes hold.
//!
//! # Soundness
//!
//! A node keeps a constant as bare bits, so that the interpreter needs no load to reach it.
//! `NodeSpec::constant` and `NodeSpec::object` take those bits from a real value, and the function's tree
//! keeps its object alive for as long as the node. What remains is that a kind of node reads its data in
//! the way that it was built. Like the guards before its loads, that is a part of a language's contract.
#![allow(unsafe_code)]

use super::Node;
use crate::heap::{Gc, Object, Tag, Value};
use crate::vm::Language;

impl<L: Language> Node<L> {
    /// What [`NodeSpec::constant`](super::NodeSpec::constant) set.
    #[inline(always)]
    pub fn constant(&self) -> Value {
        // SAFETY: these are the parts of the value that the node was built with.
        unsafe { Value::from_parts(Tag::from_number(self.c.number() as u8), self.data()) }
    }

    /// What [`NodeSpec::object`](super::NodeSpec::object) set, which must be a `T`.
    #[inline(always)]
    pub fn object<T: Object>(&self) -> Gc<T> {
        // SAFETY: this is the address of the object that the node was built with.
        unsafe { Gc::at(self.data() as usize) }
    }

    /// [`Node::object`] as a value with the tag `T::TAG`. So a string must be a short one.
    #[inline(always)]
    pub fn object_value<T: Object>(&self) -> Value {
        // SAFETY: as for `object`.
        unsafe { Value::from_parts(T::TAG, self.data()) }
    }
}
