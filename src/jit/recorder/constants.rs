//! Finding the objects that a graph names.
//!
//! # Soundness
//!
//! A graph holds an object as an address, so that it can go to the compiler's thread. The recorder makes
//! each `Op::Object` from a live object, and no collection runs while it records, or before the engine has
//! taken [`Recorded::objects`].
#![allow(unsafe_code)]

use super::{Boxed, Recorded, Recorder};
use crate::heap::{Ref, Tag, Value};
use crate::ir::{Op, Val};
use crate::vm::Language;

impl<L: Language> Recorder<'_, L> {
    pub(super) fn object_at(&self, value: Val) -> Option<Ref> {
        let Op::Object(address) = self.graph[value].op else { return None };
        // SAFETY: the object was alive when this recording named it.
        Some(unsafe { Ref::at(address) })
    }

    /// The value, if both of its parts are constants.
    pub(super) fn value_of(&self, value: Boxed) -> Option<Value> {
        let tag = Tag(self.graph.int_of(value.tag)? as i32);
        let bits = self.graph.bits_of(value.bits)?;
        // SAFETY: the parts are those of a real value, or of one that a node has boxed.
        Some(unsafe { Value::from_parts(tag, bits) })
    }
}

impl<L: Language> Recorded<L> {
    /// The objects that the code will name. Ask before the next collection.
    pub fn objects(&self) -> Vec<Ref> {
        // SAFETY: each was alive when it was recorded, and nothing has been collected since.
        self.graph.objects().map(|address| unsafe { Ref::at(address) }).collect()
    }
}
