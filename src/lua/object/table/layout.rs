//! A table's fields, as machines see them.

use std::mem::offset_of;

use super::TableData;
use super::packed::Sizes;
use crate::base::{AliasClass, Effects};
use crate::heap::{Gc, Header, Value};
use crate::vm::{Address, Field};

/// Everything in the table object itself; offsets tell the fields apart.
const HEAD: AliasClass = AliasClass::of_language(0);
const SLOT_VALUES: AliasClass = AliasClass::of_language(1);
const ITEMS: AliasClass = AliasClass::of_language(2);
pub const METATABLES: AliasClass = AliasClass::of_language(3);
pub const SCRATCH: AliasClass = AliasClass::of_language(4);
const PACKED: AliasClass = AliasClass::of_language(5);
pub const FUEL: AliasClass = AliasClass::of_language(6);
/// The items of numeric buffers.
pub const NUMBERS: AliasClass = AliasClass::of_language(7);

pub const SHAPE: Field<Address> = Field::of_object(offset_of!(TableData, shape), HEAD);
pub const METATABLE: Field<Address> = Field::of_object(offset_of!(TableData, metatable), METATABLES);
pub const SLOTS: Field<Address> = Field::of_object(offset_of!(TableData, slots), HEAD);
pub const ARRAY: Field<Address> = Field::of_object(offset_of!(TableData, array), HEAD);
pub const HASH: Field<Address> = Field::of_object(offset_of!(TableData, hash), HEAD);
pub const LENGTH: Field<u32> = Field::count(HEAD);
pub const SLOT_CAPACITY: Field<u8> = Field::small(HEAD);
pub const FLAGS: Field<u8> = Field::flags(HEAD);

// The flags mirror the table's `__mode` field, which spares the collector a lookup per table.
pub(super) const WEAK_KEYS: u8 = 1;
pub(super) const WEAK_VALUES: u8 = 2;
/// Compiled code has made the table a metatable, and it has had no `__mode` since.
pub const COMPILED_METATABLE: u8 = 4;

/// Where the inline slots begin.
pub const SIZE: i32 = Gc::<TableData>::TAIL_OFFSET;

/// From an array's first item.
pub const CAPACITY: Field<u32> = Field::count(AliasClass::IMMUTABLE).plus(-Header::SIZE);
/// From an array's first item: the part of its header that holds its kind.
pub const ARRAY_KIND: Field<u32> = Field::at(-Header::SIZE, AliasClass::IMMUTABLE);
/// From a pointer to an item.
pub const ITEM: Field<Value> = Field::at(0, ITEMS);

/// From an array's first item: its [`Packing`](super::Packing), or 0. The next four are of a packed array.
pub const PACKING: Field<u8> = Field::small(AliasClass::IMMUTABLE).plus(-Header::SIZE);
pub const PACKED_LENGTH: Field<u32> = Field::at(offset_of!(Sizes, length) as i32, PACKED);
pub const PACKED_CAPACITY: Field<u32> = Field::at(offset_of!(Sizes, capacity) as i32, AliasClass::IMMUTABLE);
/// From the array, moved on by the bytes of the earlier items.
pub const PACKED_NUMBER: Field<i64> = Field::at(size_of::<Sizes>() as i32, PACKED);
pub const PACKED_BOOLEAN: Field<u8> = Field::at(size_of::<Sizes>() as i32, PACKED);

/// From the first slot.
#[inline(always)]
pub const fn slot(index: u32) -> Field<Value> {
    Field::at(index as i32 * Value::SIZE, SLOT_VALUES)
}

/// What storing under any key may change.
pub const STORING: Effects = Effects::READS.writing(HEAD).writing(SLOT_VALUES).writing(ITEMS).writing(PACKED);
