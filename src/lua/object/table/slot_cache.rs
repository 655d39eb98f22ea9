//! Remembers where shapes keep keys, for the lookups that no inline cache covers: those of megamorphic
//! nodes, of computed keys and of metamethods. A hit reads neither the shape nor the key.

use std::cell::Cell;

use super::{Table, Tables, short_string};
use crate::heap::{Collection, Gc, Shape, Str, Survivors, Tag, Value};

const ENTRIES: usize = 4096;
/// Stands for the slot of a key that a shape lacks.
const ABSENT: u32 = u32::MAX;

/// It keeps nothing alive.
#[derive(Clone, Copy, Default)]
struct Entry {
    shape: Option<Gc<Shape>>,
    key: Option<Gc<Str>>,
    slot: u32,
    /// Whether the shape is shared and lets the slot vary, so that nothing relies on its value.
    is_plain: bool,
}

pub struct SlotCache {
    entries: Box<[Cell<Entry>; ENTRIES]>,
    /// Whether an entry was made since the last collection. No other can name a young object.
    has_new_entry: Cell<bool>,
}

impl SlotCache {
    pub fn new() -> SlotCache {
        let entries = vec![Cell::default(); ENTRIES].into_boxed_slice();
        let entries = entries.try_into().unwrap_or_else(|_| unreachable!("it was made with this length"));
        SlotCache { entries, has_new_entry: false.into() }
    }

    pub fn clear_weak(&self, survivors: &Survivors) {
        let has_new_entry = self.has_new_entry.take();
        if survivors.collection == Collection::Young && !has_new_entry {
            return;
        }
        for place in self.entries.iter() {
            if let Entry { shape: Some(shape), key: Some(key), .. } = place.get()
                && !(survivors.has(shape) && survivors.has(key))
            {
                place.set(Entry::default());
            }
        }
    }

    /// For an own shape that gains the key. It never moves or loses one.
    pub(super) fn forget(&self, shape: Gc<Shape>, key: Gc<Str>) {
        self.place(shape, key).set(Entry::default());
    }

    #[inline(always)]
    fn place(&self, shape: Gc<Shape>, key: Gc<Str>) -> &Cell<Entry> {
        let mixed = ((shape.address() ^ key.address() << 3) as u32).wrapping_mul(0x9e37_79b9);
        &self.entries[(mixed >> (u32::BITS - ENTRIES.ilog2())) as usize]
    }

    #[inline(always)]
    fn entry(&self, shape: Gc<Shape>, key: Gc<Str>) -> Option<Entry> {
        let entry = self.place(shape, key).get();
        (entry.shape == Some(shape) && entry.key == Some(key)).then_some(entry)
    }

    /// The slot or `ABSENT`, if the cache knows which.
    #[inline(always)]
    fn known_slot(&self, shape: Gc<Shape>, key: Gc<Str>) -> Option<u32> {
        Some(self.entry(shape, key)?.slot)
    }

    /// The key's slot, if the cache knows that a plain store may change it.
    #[inline(always)]
    pub(super) fn known_plain_slot(&self, shape: Gc<Shape>, key: Gc<Str>) -> Option<u32> {
        self.entry(shape, key).filter(|entry| entry.is_plain).map(|entry| entry.slot)
    }

    #[inline(always)]
    pub(super) fn slot_of(&self, shape: Gc<Shape>, key: Gc<Str>) -> Option<u32> {
        let slot = match self.known_slot(shape, key) {
            Some(slot) => slot,
            None => self.fill(shape, key),
        };
        (slot != ABSENT).then_some(slot)
    }

    #[inline(never)]
    fn fill(&self, shape: Gc<Shape>, key: Gc<Str>) -> u32 {
        let slot = shape.slot_of(key).unwrap_or(ABSENT);
        let is_plain = slot != ABSENT && !shape.is_own() && shape.varies(slot);
        self.place(shape, key).set(Entry { shape: Some(shape), key: Some(key), slot, is_plain });
        self.has_new_entry.set(true);
        slot
    }
}

impl Table {
    /// As [`Table::field`], through the cache.
    #[inline(always)]
    pub fn find_field(self, tables: &Tables, key: Gc<Str>) -> Value {
        if self.is_dictionary(tables) {
            return self.hashed_field(key);
        }
        match tables.slot_cache.slot_of(self.shape(), key) {
            Some(slot) => self.slot(slot).get(),
            None => Value::NIL,
        }
    }

    /// As [`Table::field`], if that takes no call.
    #[inline(always)]
    pub fn find_field_at_once(self, tables: &Tables, key: Gc<Str>) -> Option<Value> {
        if self.is_dictionary(tables) {
            return Some(self.hashed_field(key));
        }
        match tables.slot_cache.known_slot(self.shape(), key)? {
            ABSENT => Some(Value::NIL),
            slot => Some(self.slot(slot).get()),
        }
    }

    /// As [`Table::get`], if that takes no call.
    #[inline(always)]
    pub fn find_at_once(self, tables: &Tables, key: Value) -> Option<Value> {
        match short_string(key) {
            Some(key) => self.find_field_at_once(tables, key),
            None if key.tag() == Tag::FLOAT || key.tag() == Tag::LONG_STRING => None,
            None if key.tag() == Tag::INT && self.may_be_in_array(key.bits() as i64) => None,
            None => Some(self.hashed_by_identity(key)),
        }
    }

    /// As [`Table::get`], through the cache.
    #[inline(always)]
    pub fn find(self, tables: &Tables, key: Value) -> Value {
        match short_string(key) {
            Some(key) => self.find_field(tables, key),
            None => self.get(key),
        }
    }
}
