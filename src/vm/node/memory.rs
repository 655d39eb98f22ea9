//! Object layouts, as machines see them.

use std::marker::PhantomData;

use crate::base::AliasClass;
use crate::heap::{Header, Value};

/// The type of a [`Field`] that holds a pointer.
pub enum Address {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for u8 {}
    impl Sealed for u32 {}
    impl Sealed for i64 {}
}

/// The types of [`Field`]s that hold integers: `u8`, `u32` and `i64`.
pub trait Integer: sealed::Sealed + Copy + Into<i64> {
    #[doc(hidden)]
    fn truncate(value: i64) -> Self;
}

impl Integer for u8 {
    #[inline(always)]
    fn truncate(value: i64) -> u8 {
        value as u8
    }
}

impl Integer for u32 {
    #[inline(always)]
    fn truncate(value: i64) -> u32 {
        value as u32
    }
}

impl Integer for i64 {
    #[inline(always)]
    fn truncate(value: i64) -> i64 {
        value
    }
}

/// A `T` at a fixed distance from a pointer.
pub struct Field<T> {
    pub(crate) offset: i32,
    pub(crate) class: AliasClass,
    content: PhantomData<T>,
}

impl<T> Field<T> {
    /// The field `offset` bytes from the pointer.
    pub const fn at(offset: i32, class: AliasClass) -> Field<T> {
        Field { offset, class, content: PhantomData }
    }

    /// A field of an object's Rust type, from its `offset_of!`.
    pub const fn of_object(offset: usize, class: AliasClass) -> Field<T> {
        Field::at(Header::SIZE + offset as i32, class)
    }

    /// The same field `bytes` further on.
    pub const fn plus(self, bytes: i32) -> Field<T> {
        Field::at(self.offset + bytes, self.class)
    }
}

impl Field<Value> {
    /// A value of a [`ValueArray`](crate::heap::ValueArray), from [`Machine::array_item`](super::Machine::array_item).
    pub const ITEM: Field<Value> = Field::at(Header::SIZE, AliasClass::ARRAY);
    pub(crate) const STACK: Field<Value> = Field::at(0, AliasClass::STACK);
}

impl Field<u32> {
    /// An object's [`Header::count()`].
    pub const fn count(class: AliasClass) -> Field<u32> {
        Field::at(Header::COUNT_OFFSET, class)
    }
}

impl Field<u8> {
    /// An object's [`Header::flags()`].
    pub const fn flags(class: AliasClass) -> Field<u8> {
        Field::at(Header::FLAGS_OFFSET, class)
    }

    /// An object's [`Header::small()`].
    pub const fn small(class: AliasClass) -> Field<u8> {
        Field::at(Header::SMALL_OFFSET, class)
    }
}

impl<T> Clone for Field<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Field<T> {}
