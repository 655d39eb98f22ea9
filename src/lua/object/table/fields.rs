//! Short-string keys: shapes, dictionaries, and the assumptions that stores make false.
//!
//! A shared shape fixes the values of the metamethods' keys, so a metatable's shape tells its
//! metamethods whatever its identity. Globals and classes get a shape of their own instead, and
//! each of their keys is taken for a constant until it is overwritten.

use super::layout::COMPILED_METATABLE;
use super::trace::mode_flags;
use super::{Table, Tables};
use crate::heap::{Gc, Heap, OutOfMemory, Shape, Str, Value};
use crate::lua::object::work;

/// Each shared shape lists all of its keys, so longer chains would cost quadratic memory.
pub const MAX_SHARED_KEYS: u32 = 64;
/// Keys are never removed from a shape, so a watched table that is used as a map must give up.
const MAX_OWN_KEYS: u32 = 2048;

/// Where a key comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// It is spelled out in the source.
    Source,
    /// It makes a new shape only if the source spells it as a field's name elsewhere.
    Computed,
}

/// The assumptions that a store has made false. They hang on a shape, and the caller must break them.
#[derive(Clone, Copy)]
#[must_use]
pub enum Stale {
    Nothing,
    /// Any about the key, in the table's own shape.
    Key,
    /// All about this shape, which the table has outgrown.
    Shape(Gc<Shape>),
}

/// A string's flag. Libraries also start the names of plain data with `__`, so that is no sign.
const METAMETHOD_KEY: u8 = 1;
/// A string's flag: some source spells it as a field's name.
const FIELD_NAME: u8 = 2;

/// Interns a key that the language reads in metatables. The caller must keep it alive.
pub fn metamethod_key(heap: &mut Heap, name: &str) -> Gc<Str> {
    let key = heap.intern(name.as_bytes());
    key.header().set_flags(METAMETHOD_KEY);
    key
}

fn is_metamethod_key(key: Gc<Str>) -> bool {
    key.header().flags() & METAMETHOD_KEY != 0
}

/// Lets the key make shapes even where it is computed, as when one object's fields are copied to another.
pub fn note_field_name(key: Gc<Str>) {
    key.header().set_flags(key.header().flags() | FIELD_NAME);
}

fn is_field_name(key: Gc<Str>) -> bool {
    key.header().flags() & FIELD_NAME != 0
}

impl Table {
    /// The value under an interned key.
    #[inline]
    pub fn field(self, key: Gc<Str>) -> Value {
        let shape = self.shape();
        if shape.slot_count() == 0 {
            return self.hashed_field(key);
        }
        shape.slot_of(key).map_or(Value::NIL, |slot| self.slots()[slot as usize].get())
    }

    #[inline(always)]
    pub fn is_dictionary(self, tables: &Tables) -> bool {
        self.shape() == tables.dictionary_shape
    }

    /// Whether [`Table::put_field`] might make an assumption false that still holds.
    #[inline]
    pub fn is_watched(self, key: Gc<Str>) -> bool {
        let shape = self.shape();
        shape.is_own() && (shape.is_watched(Some(key)) || shape.slot_count() >= MAX_OWN_KEYS)
    }

    /// See [`COMPILED_METATABLE`].
    #[inline]
    pub fn is_compiled_metatable(self) -> bool {
        self.0.header().flags() & COMPILED_METATABLE != 0
    }

    /// Fills a slot of a table that still has its constructor's shape.
    pub fn init_field(self, heap: &mut Heap, position: usize, value: Value) {
        self.slots()[position].set(value);
        heap.barrier(self, value);
    }

    /// Replaces a field's value, if that takes no call, no metamethod sees it and nothing relies on it. Says whether it did.
    #[inline(always)]
    pub fn overwrite_field(self, heap: &mut Heap, tables: &Tables, key: Gc<Str>, value: Value) -> bool {
        if key == tables.mode_key {
            return false;
        }
        if self.is_dictionary(tables) {
            return self.overwrite_hashed_field(heap, key, value);
        }
        let Some(slot) = tables.slot_cache.known_plain_slot(self.shape(), key) else { return false };
        if self.slot(slot).get().is_nil() && self.metatable(tables).is_some() {
            return false;
        }
        self.slot(slot).set(value);
        heap.barrier(self, value);
        true
    }

    /// Stores under an interned key. A failure makes no assumption false.
    pub fn put_field(
        self,
        heap: &mut Heap,
        tables: &Tables,
        key: Gc<Str>,
        value: Value,
        origin: Origin,
    ) -> Result<Stale, OutOfMemory> {
        if key == tables.mode_key {
            work::spend_on_reading(heap, value);
            self.0.header().set_flags(mode_flags(value));
        }
        if self.is_dictionary(tables) {
            self.set_hashed(heap, key.into(), value)?;
            return Ok(Stale::Nothing);
        }
        let shape = self.shape();
        let Some(slot) = tables.slot_cache.slot_of(shape, key) else {
            if value.is_nil() {
                return Ok(Stale::Nothing);
            }
            return self.add_field(heap, tables, key, value, origin);
        };
        let old = self.slot(slot).replace(value);
        heap.barrier(self, value);
        if shape.varies(slot) {
            return Ok(Stale::Nothing);
        }
        let is_replaced = if shape.is_own() { !old.is_nil() } else { old != value };
        if is_replaced {
            self.let_vary(heap, slot);
        }
        Ok(if shape.is_own() { Stale::Key } else { Stale::Nothing })
    }

    /// Stops taking a slot's value for a constant. In an own shape, what was assumed of its key is then false.
    pub fn let_vary(self, heap: &mut Heap, slot: u32) {
        let shape = self.shape();
        if shape.is_own() {
            shape.let_vary(slot);
        } else {
            let loosened = shape.loosened(heap, slot);
            self.reshape(heap, loosened);
        }
    }

    /// Whether a slot is nil although it is taken for a constant, as when a collection has cleared it.
    pub fn is_cleared_constant(self, slot: u32) -> bool {
        self.slots()[slot as usize].get().is_nil() && !self.shape().varies(slot)
    }

    /// The shared shape that adding a key spelled in the source leads to, unless shapes have multiplied.
    pub fn successor(self, heap: &mut Heap, key: Gc<Str>, value: Value) -> Option<Gc<Shape>> {
        let shape = self.shape();
        let constant = Some(value).filter(|_| is_metamethod_key(key));
        if shape.is_prolific() {
            return shape.known_successor(key);
        }
        let known = if constant.is_none() { shape.known_successor(key) } else { None };
        known.or_else(|| Some(shape.successor(heap, key, constant)))
    }

    fn add_field(
        self,
        heap: &mut Heap,
        tables: &Tables,
        key: Gc<Str>,
        value: Value,
        origin: Origin,
    ) -> Result<Stale, OutOfMemory> {
        let shape = self.shape();
        let count = shape.slot_count();
        if shape.is_own() && count < MAX_OWN_KEYS {
            self.stage_slots(heap, count as usize, &[value])?;
            shape.push(heap, key);
            tables.slot_cache.forget(shape, key);
            heap.barrier(self, value);
            return Ok(Stale::Key);
        }
        let next = match origin {
            _ if count >= MAX_SHARED_KEYS => None,
            Origin::Computed if !is_field_name(key) => shape.known_successor(key),
            _ => self.successor(heap, key, value),
        };
        let Some(next) = next else {
            self.become_dictionary(heap, tables)?;
            // This cannot fail for a table that had slots, as an own shape that is full has.
            self.add_hashed(heap, key.into(), value)?;
            return Ok(if shape.is_own() { Stale::Shape(shape) } else { Stale::Nothing });
        };
        self.stage_slots(heap, count as usize, &[value])?;
        self.reshape(heap, next);
        Ok(Stale::Nothing)
    }

    /// Moves any slots to the hash part, and then leaves room there for one more key.
    fn become_dictionary(self, heap: &mut Heap, tables: &Tables) -> Result<(), OutOfMemory> {
        let shape = self.shape();
        if shape.slot_count() > 0 {
            let fields =
                (0..).zip(self.slots()).map(|(slot, value)| (shape.key_of(slot).into(), value.get()));
            self.prepend_hashed(heap, fields, 1)?;
        }
        self.reshape(heap, tables.dictionary_shape);
        self.release_slots();
        Ok(())
    }

    /// Gives the table a shape of its own if it can have one, and says whether it has.
    /// Every entry keeps its position, since a traversal may be under way.
    pub fn take_own_shape(self, heap: &mut Heap, tables: &Tables) -> bool {
        let shape = self.shape();
        if shape.is_own() {
            return true;
        }
        let mut keys: Vec<_> = (0..shape.slot_count()).map(|slot| shape.key_of(slot)).collect();
        if let Some(part) = self.hash_part().filter(|_| self.is_dictionary(tables)) {
            let entries = part.entries();
            keys.extend(
                entries
                    .iter()
                    .take(MAX_OWN_KEYS as usize / 2)
                    .map_while(|entry| super::short_string(entry.key())),
            );
            let values: Vec<_> = entries.iter().take(keys.len()).map(|entry| entry.value()).collect();
            // A packed array needs its hash part.
            let can_move = keys.len() == entries.len() && self.packed().is_none();
            if !can_move || self.stage_slots(heap, 0, &values).is_err() {
                return false;
            }
            self.drop_hash();
        }
        let shape = heap.own_shape(keys);
        self.reshape(heap, shape);
        true
    }

    /// Changes the metatable, and nothing else: see `operators::set_metatable`. Says whether it is
    /// another one, which makes false what was assumed of the table's place in a chain of metatables.
    #[inline]
    #[must_use]
    pub fn replace_metatable(self, heap: &mut Heap, tables: &Tables, metatable: Option<Table>) -> bool {
        let metatable = metatable.unwrap_or(tables.no_metatable);
        let old = self.0.metatable.replace(metatable);
        if old != metatable {
            heap.touch(self);
        }
        old != metatable
    }
}
