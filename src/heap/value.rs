//! Guest values.
//!
//! A value is 16 bytes on every target: a 64-bit *payload*, and a *tag* that says what the payload means.
//!
//! ```text
//!  0                       8           12          16
//!  +-----------------------+-----------+-----------+
//!  | payload               | tag       | (padding) |
//!  +-----------------------+-----------+-----------+
//!    42                      INT
//!    the bits of 0.5         FLOAT
//!    0                       NIL, FALSE or TRUE
//!    an object's address     STRING, FUNCTION, …
//! ```
//!
//! Many engines pack a value into 8 bytes by hiding everything else in a float's unused bit patterns.
//! That has no room for Lua's 64-bit integers. Two separate parts also suit the compiler, which treats
//! each as an IR value of its own: a known type is a constant tag, and an unboxed number is the payload.
//!
//! The tags are ordered so that the common questions take one comparison. Nil and false come first, so
//! any greater tag is true. Those from [`Tag::FIRST_REFERENCE`] up are *references*, which the collector
//! follows. Zeroed memory reads as nil.
//!
//! # Soundness
//!
//! The one invariant is that a reference's payload is the address of an object of the tag's kind. The
//! fields are private, [`Value::plain`] refuses reference tags, and `From<Gc<T>>` takes both parts from
//! an object. Only [`Value::from_parts`], which is `unsafe`, and the deprecated [`Value::new`] could break it.
//! Whether that object is still alive is the matter of `object.rs`.
#![allow(unsafe_code)]

use std::fmt;

use super::{Gc, Object, Ref};

/// Says what a value's payload means. Tags from [`Tag::FIRST_REFERENCE`] up hold heap objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Tag(pub(crate) i32);

impl Tag {
    /// No value. Zeroed memory reads as nil.
    pub const NIL: Tag = Tag(0);
    /// With nil, the values that [`Value::is_truthy`] rejects.
    pub const FALSE: Tag = Tag(1);
    /// One above `FALSE`, so that a comparison's result becomes a tag by addition.
    pub const TRUE: Tag = Tag(2);
    /// A signed 64-bit integer.
    pub const INT: Tag = Tag(3);
    /// A 64-bit float.
    pub const FLOAT: Tag = Tag(4);
    /// An address that the collector ignores.
    pub const LIGHT: Tag = Tag(5);
    /// Never a guest's value: marks a helper's refusal, or a vacated entry.
    pub const MISSING: Tag = Tag(7);
    /// The lowest tag that the collector follows.
    pub const FIRST_REFERENCE: Tag = Tag(8);
    /// An interned [`Str`](super::Str): equal contents mean equal payloads.
    pub const STRING: Tag = Tag(8);
    /// A [`Str`](super::Str) too long to intern. Differs from `STRING` in its lowest bit alone.
    pub const LONG_STRING: Tag = Tag(9);
    /// A [`Function`](crate::runtime::Function).
    pub const FUNCTION: Tag = Tag(10);
    /// A [`Coroutine`](crate::runtime::Coroutine).
    pub const COROUTINE: Tag = Tag(11);
    /// A [`Variable`](super::Variable).
    pub const CELL: Tag = Tag(12);
    /// Any other object, never shown to a guest.
    pub const INTERNAL: Tag = Tag(13);

    /// A language's own reference tag, numbered from 0.
    pub const fn of_language(number: u8) -> Tag {
        Tag(16 + number as i32)
    }

    /// Whether the payload is a heap object.
    #[inline(always)]
    pub const fn is_reference(self) -> bool {
        self.0 >= Tag::FIRST_REFERENCE.0
    }

    /// A small number, for packing a tag into a node or an index.
    #[inline(always)]
    pub const fn number(self) -> u8 {
        self.0 as u8
    }

    /// The inverse of [`Tag::number`].
    #[inline(always)]
    pub const fn from_number(number: u8) -> Tag {
        Tag(number as i32)
    }
}

/// A guest value. `==` compares tag and payload, so it is identity, not any language's equality.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Value {
    bits: u64,
    tag: Tag,
}

impl Value {
    /// Bytes per value, on every target.
    pub const SIZE: i32 = size_of::<Value>() as i32;
    pub(crate) const TAG_OFFSET: i32 = std::mem::offset_of!(Value, tag) as i32;

    /// No value.
    pub const NIL: Value = Value { tag: Tag::NIL, bits: 0 };
    /// See [`Tag::MISSING`].
    pub const MISSING: Value = Value { tag: Tag::MISSING, bits: 0 };

    /// A value from its parts. A reference tag needs the address of a live object of its kind.
    #[deprecated(note = "it can forge a pointer: use `Value::plain`, `Value::from` or `Value::from_parts`")]
    #[inline(always)]
    pub const fn new(tag: Tag, bits: u64) -> Value {
        Value { bits, tag }
    }

    /// A value that is no reference, such as a [`Tag::LIGHT`] one.
    ///
    /// # Panics
    /// If the tag is that of a reference.
    #[inline(always)]
    pub const fn plain(tag: Tag, bits: u64) -> Value {
        assert!(!tag.is_reference());
        Value { bits, tag }
    }

    /// Any value, from its parts.
    ///
    /// # Safety
    /// With a reference tag, the payload must be the address of a live object of the tag's kind.
    #[inline(always)]
    pub const unsafe fn from_parts(tag: Tag, bits: u64) -> Value {
        Value { bits, tag }
    }

    /// A copy that is read part by part. One wide load would stall on the two narrow stores that
    /// have just written the value.
    #[inline(always)]
    pub(crate) const fn read_in_parts(&self) -> Value {
        Value { bits: self.bits, tag: self.tag }
    }

    /// A boolean.
    #[inline(always)]
    pub const fn bool(value: bool) -> Value {
        Value { tag: Tag(Tag::FALSE.0 + value as i32), bits: 0 }
    }

    /// An integer.
    #[inline(always)]
    pub const fn int(value: i64) -> Value {
        Value { tag: Tag::INT, bits: value as u64 }
    }

    /// A float.
    #[inline(always)]
    pub const fn float(value: f64) -> Value {
        Value { tag: Tag::FLOAT, bits: value.to_bits() }
    }

    /// What the payload means.
    #[inline(always)]
    pub const fn tag(self) -> Tag {
        self.tag
    }

    /// The payload.
    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// Whether this is nil.
    #[inline(always)]
    pub const fn is_nil(self) -> bool {
        self.tag.0 == Tag::NIL.0
    }

    /// Whether this is neither nil nor false.
    #[inline(always)]
    pub const fn is_truthy(self) -> bool {
        self.tag.0 > Tag::FALSE.0
    }

    /// The integer, if this is one.
    #[inline(always)]
    pub fn as_int(self) -> Option<i64> {
        (self.tag == Tag::INT).then_some(self.bits as i64)
    }

    /// The float, if this is one.
    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        (self.tag == Tag::FLOAT).then_some(f64::from_bits(self.bits))
    }

    /// The object, if this refers to one.
    #[inline(always)]
    pub fn as_ref(self) -> Option<Ref> {
        // SAFETY: a reference's payload is an object's address.
        self.tag.is_reference().then(|| unsafe { Ref::at(self.bits as usize) })
    }

    /// The object, which the caller knows to be a `T`.
    ///
    /// # Panics
    /// If it is none.
    #[inline(always)]
    pub fn cast<T: Object>(self) -> Gc<T> {
        self.get().unwrap_or_else(|| self.cast_by_kind())
    }

    /// A node may have boxed an object under another tag than its type's.
    #[cold]
    fn cast_by_kind<T: Object>(self) -> Gc<T> {
        self.as_ref().and_then(Ref::downcast).expect("the value is no object of that type")
    }

    /// The object, if it is a `T`.
    #[inline(always)]
    pub fn get<T: Object>(self) -> Option<Gc<T>> {
        // SAFETY: the tag, or for an internal object its kind, has just shown it to be a `T`.
        T::is_in(self).then(|| unsafe { Gc::at(self.bits as usize) })
    }
}

impl<T: Object> From<Gc<T>> for Value {
    #[inline(always)]
    fn from(object: Gc<T>) -> Value {
        Value { tag: T::tag(object), bits: object.address() as u64 }
    }
}

impl Default for Value {
    fn default() -> Value {
        Value::NIL
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value({}, {:#x})", self.tag.0, self.bits)
    }
}
