//! Guest values: a tag and a 64-bit payload, because languages such as Lua have full 64-bit integers.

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
    pub(crate) bits: u64,
    pub(crate) tag: Tag,
}

impl Value {
    /// Bytes per value, on every target.
    pub const SIZE: i32 = size_of::<Value>() as i32;
    pub(crate) const TAG_OFFSET: i32 = std::mem::offset_of!(Value, tag) as i32;

    /// No value.
    pub const NIL: Value = Value::new(Tag::NIL, 0);
    /// See [`Tag::MISSING`].
    pub const MISSING: Value = Value::new(Tag::MISSING, 0);

    /// A value from its parts. A reference tag needs the address of a live object of its kind.
    #[inline(always)]
    pub const fn new(tag: Tag, bits: u64) -> Value {
        Value { bits, tag }
    }

    /// A boolean.
    #[inline(always)]
    pub const fn bool(value: bool) -> Value {
        Value::new(Tag(Tag::FALSE.0 + value as i32), 0)
    }

    /// An integer.
    #[inline(always)]
    pub const fn int(value: i64) -> Value {
        Value::new(Tag::INT, value as u64)
    }

    /// A float.
    #[inline(always)]
    pub const fn float(value: f64) -> Value {
        Value::new(Tag::FLOAT, value.to_bits())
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
        self.tag.is_reference().then(|| Ref::at(self.bits as usize))
    }

    /// The object, which the caller knows to be a `T`.
    #[inline(always)]
    pub fn cast<T: Object>(self) -> Gc<T> {
        Ref::at(self.bits as usize).cast()
    }

    /// The object, if it is a `T`.
    #[inline(always)]
    pub fn get<T: Object>(self) -> Option<Gc<T>> {
        T::is_in(self).then(|| Ref::at(self.bits as usize).cast())
    }
}

impl<T: Object> From<Gc<T>> for Value {
    #[inline(always)]
    fn from(object: Gc<T>) -> Value {
        Value::new(T::tag(object), object.address() as u64)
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
