//! Packed arrays. A long array of only integers, only floats or only booleans needs no tags, so it takes
//! a half or a sixteenth of the memory, and the collector does not look inside it.
//!
//! To everything else such a table has an empty array and a hash part, which sends all other cases to the
//! methods of [`Table`]. Its positive integer keys are exactly those from 1 to the packed length. Whatever
//! would change that, or store another type, *unpacks* it first. The capacity stays, and with it the
//! positions of a traversal.
//!
//! # Soundness
//!
//! 1. An array's header has a small count other than 0 only if `allocate` made it. It is then followed by a
//!    [`Sizes`], and by room for `capacity` items of the width of its [`Packing`].
//! 2. The length is at most the capacity, and that many items are initialized. `put` and the nodes that
//!    append test the capacity, and write the item with the length.
//! 3. No item is a reference, so any bits make a valid value.
//!
//! The header's count is 0, so to `storage` this is an array without capacity. A [`Packed`] is valid for as
//! long as a slice of an array is.
#![allow(unsafe_code)]

use std::cell::Cell;

use super::Table;
use crate::heap::{Gc, Heap, Kind, Object, OutOfMemory, Tag, Value};
use crate::lua::object::work;

/// What the items of a packed array are. The number is the small count of its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Packing {
    Ints = 1,
    Floats,
    /// Each is its tag's number, in one byte.
    Booleans,
}

impl Packing {
    pub const ALL: [Packing; 3] = [Packing::Ints, Packing::Floats, Packing::Booleans];

    #[inline]
    fn of(value: Value) -> Option<Packing> {
        match value.tag() {
            Tag::INT => Some(Packing::Ints),
            Tag::FLOAT => Some(Packing::Floats),
            Tag::FALSE | Tag::TRUE => Some(Packing::Booleans),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn item_bytes(self) -> usize {
        if self == Packing::Booleans { 1 } else { size_of::<u64>() }
    }
}

#[repr(C)]
pub struct Sizes {
    pub(super) length: Cell<u32>,
    pub(super) capacity: u32,
}

impl Object for Sizes {
    const KIND: Kind = Kind::BUFFER;
}

#[derive(Clone, Copy)]
pub(super) struct Packed {
    buffer: Gc<Sizes>,
    packing: Packing,
}

impl Packed {
    fn allocate(heap: &mut Heap, packing: Packing, capacity: usize) -> Result<Packed, OutOfMemory> {
        let sizes = Sizes { length: 0.into(), capacity: u32::try_from(capacity).map_err(|_| OutOfMemory)? };
        let buffer =
            heap.allocate_with_tail(sizes, capacity.checked_mul(packing.item_bytes()).ok_or(OutOfMemory)?)?;
        // SAFETY: the buffer is what this number says (1).
        unsafe { buffer.header().set_small(packing as u8) };
        Ok(Packed { buffer, packing })
    }

    #[inline]
    pub fn length(self) -> usize {
        self.buffer.length.get() as usize
    }

    #[inline]
    pub fn capacity(self) -> usize {
        self.buffer.capacity as usize
    }

    /// The item at a distance from the start.
    #[inline]
    pub fn get(self, position: usize) -> Option<Value> {
        if position >= self.length() {
            return None;
        }
        // SAFETY: the item lies below the length, and has the packing's width (1, 2).
        let (tag, bits) = unsafe {
            match self.packing {
                Packing::Ints => (Tag::INT, self.buffer.tail::<u64>().add(position).read()),
                Packing::Floats => (Tag::FLOAT, self.buffer.tail::<u64>().add(position).read()),
                Packing::Booleans => (Tag::from_number(self.buffer.tail::<u8>().add(position).read()), 0),
            }
        };
        Some(Value::plain(tag, bits))
    }

    /// Overwrites or appends a value that suits the packing.
    #[inline]
    fn put(self, position: usize, value: Value) {
        assert!(position <= self.length() && position < self.capacity());
        // SAFETY: the item lies below the capacity, and has the packing's width (1).
        unsafe {
            match self.packing {
                Packing::Booleans => self.buffer.tail::<u8>().add(position).write(value.tag().number()),
                _ => self.buffer.tail::<u64>().add(position).write(value.bits()),
            }
        }
        self.buffer.length.set(self.length().max(position + 1) as u32);
    }

    fn doubled(self, heap: &mut Heap) -> Result<Packed, OutOfMemory> {
        let larger = Packed::allocate(heap, self.packing, 2 * self.capacity())?;
        let bytes = self.length() * self.packing.item_bytes();
        // SAFETY: the new buffer is the larger one, and its length is set once the items are there.
        unsafe { larger.buffer.tail::<u8>().copy_from_nonoverlapping(self.buffer.tail(), bytes) };
        larger.buffer.length.set(self.length() as u32);
        Ok(larger)
    }
}

impl Table {
    #[inline(always)]
    pub(super) fn packed(self) -> Option<Packed> {
        let header = self.array_header();
        let packing = *Packing::ALL.get(usize::from(header.small()).wrapping_sub(1))?;
        // SAFETY: the header is that of a `Sizes` (1), which the table keeps alive.
        Some(Packed { buffer: unsafe { Gc::at(std::ptr::from_ref(header) as usize) }, packing })
    }

    fn install(self, heap: &mut Heap, packed: Packed) {
        self.set_length(0);
        self.0.array.set(std::ptr::from_ref::<Sizes>(&packed.buffer).cast_mut().cast());
        heap.touch(self);
    }

    /// Packs a full array of at least `min_length` items that is about to grow by this store, if its items
    /// allow. If memory is short, the store will say so.
    #[inline(always)]
    pub fn pack_ahead_of(self, heap: &mut Heap, key: Value, value: Value, min_length: usize) {
        let length = self.items().len();
        if length >= min_length && key == Value::int(length as i64 + 1) && length == self.capacity() {
            _ = self.pack(heap, value);
        }
    }

    #[inline(never)]
    fn pack(self, heap: &mut Heap, next: Value) -> Result<(), OutOfMemory> {
        let Some(packing) = Packing::of(next) else { return Ok(()) };
        let items = self.items();
        // Looking through a large hash part each time could cost more than the array's growth pays for.
        let has_few_keys = self.hash_part().is_none_or(|part| part.entries().len() <= items.len());
        let is_index = |key: Value| key.as_int().is_some_and(|index| index > 0);
        // This store would not grow the array, so it could be repeated.
        let is_hashed = !self.hashed(Value::int(items.len() as i64 + 1)).is_nil();
        if is_hashed
            || !has_few_keys
            || items.iter().any(|item| Packing::of(item.get()) != Some(packing))
            || self.live_hashed().any(|entry| is_index(entry.0))
        {
            return Ok(());
        }
        let packed = Packed::allocate(heap, packing, 2 * items.len())?;
        self.ensure_hash(heap)?;
        items.iter().enumerate().for_each(|(position, item)| packed.put(position, item.get()));
        self.install(heap, packed);
        self.forget_constructor_size();
        Ok(())
    }

    /// Makes [`Table::items`] hold the array's items, if they were packed.
    #[inline]
    pub fn unpack(self, heap: &mut Heap) -> Result<(), OutOfMemory> {
        self.packed().map_or(Ok(()), |packed| self.unpack_from(heap, packed))
    }

    #[cold]
    fn unpack_from(self, heap: &mut Heap, packed: Packed) -> Result<(), OutOfMemory> {
        self.resize_array(heap, packed.capacity())?;
        heap.spend(work::for_slots(packed.length()));
        for (position, item) in self.array()[..packed.length()].iter().enumerate() {
            item.set(packed.get(position).unwrap_or_default());
        }
        self.set_length(packed.length());
        self.forget_constructor_size();
        if self.hash_part().is_some_and(|part| part.is_needless()) {
            self.drop_hash();
        }
        Ok(())
    }

    /// Stores under a positive index.
    pub(super) fn set_packed(
        self,
        heap: &mut Heap,
        mut packed: Packed,
        index: i64,
        value: Value,
    ) -> Result<(), OutOfMemory> {
        let position = usize::try_from(index - 1).unwrap_or(usize::MAX);
        if value.is_nil() && position >= packed.length().saturating_sub(1) {
            packed.buffer.length.set(position.min(packed.length()) as u32);
            return Ok(());
        }
        if position > packed.length() || Packing::of(value) != Some(packed.packing) {
            self.unpack_from(heap, packed)?;
            return self.set_item(heap, index, value);
        }
        if position == packed.capacity() {
            packed = packed.doubled(heap)?;
            self.install(heap, packed);
        }
        packed.put(position, value);
        Ok(())
    }
}
