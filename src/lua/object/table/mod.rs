//! Tables. A key lives in exactly one of three parts:
//!
//! - the *array*, if it is an integer from 1 to the array's capacity;
//! - a *slot* that the table's shape names, if it is a short string and the table is no dictionary;
//! - the *hash* part otherwise.
//!
//! The array is nil past its length. Without a hash part its last value is not nil, so the length
//! is a border. Setting a slot to nil keeps the shape. A long array of numbers or booleans may be
//! *packed*, without tags.

mod array;
mod border;
mod fields;
mod hash;
pub mod layout;
mod packed;
mod slot_cache;
mod storage;
#[cfg(test)]
mod tests;
mod trace;
mod traversal;

pub use fields::{MAX_SHARED_KEYS, Origin, Stale, metamethod_key, note_field_name};
pub use packed::Packing;
pub use storage::{TableData, Tables};
pub use traversal::{Cursor, Traversals};

use crate::heap::{Gc, Heap, OutOfMemory, Ref, Str, Tag, Value};
use crate::lua::syntax::arithmetic::float_to_int;

/// A Lua table. Its methods are raw: they know no metamethods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Table(pub Gc<TableData>);

impl From<Table> for Value {
    #[inline(always)]
    fn from(table: Table) -> Value {
        table.0.into()
    }
}

impl From<Table> for Ref {
    #[inline(always)]
    fn from(table: Table) -> Ref {
        table.0.into()
    }
}

/// Why a store was not done.
pub enum Refusal {
    NilKey,
    NanKey,
    OutOfMemory,
}

/// A float with an integer's value names that integer's entry.
#[inline(always)]
fn normalized(key: Value) -> Value {
    key.as_float().and_then(float_to_int).map_or(key, Value::int)
}

#[inline(always)]
pub fn short_string(key: Value) -> Option<Gc<Str>> {
    if key.tag() == Tag::STRING { key.get() } else { None }
}

impl Table {
    #[inline(always)]
    pub fn of(value: Value) -> Option<Table> {
        value.get().map(Table)
    }

    #[inline(always)]
    pub fn metatable(self, tables: &Tables) -> Option<Table> {
        Some(self.0.metatable.get()).filter(|&metatable| metatable != tables.no_metatable)
    }

    #[inline(never)]
    pub fn get(self, key: Value) -> Value {
        match short_string(key) {
            Some(key) => self.field(key),
            None => match normalized(key) {
                key if key.tag() == Tag::INT => self.item(key.bits() as i64),
                key => self.hashed(key),
            },
        }
    }

    /// Does the simplest stores to a key that has a value, which no metamethod sees. Says whether it did.
    #[inline(always)]
    pub fn overwrite(self, heap: &mut Heap, tables: &Tables, key: Value, value: Value) -> bool {
        match (short_string(key), key.as_int()) {
            (Some(key), _) => self.overwrite_field(heap, tables, key, value),
            (_, Some(index)) if self.may_be_in_array(index) => value.is_nil() && self.remove_last(index),
            _ if key.tag() == Tag::FLOAT || key.tag() == Tag::LONG_STRING => false,
            _ => self.overwrite_hashed(heap, key, value),
        }
    }

    /// Stores under any key but a short string. Nothing is assumed about such keys.
    #[inline(always)]
    pub fn set_unnamed(self, heap: &mut Heap, key: Value, value: Value) -> Result<(), Refusal> {
        debug_assert!(short_string(key).is_none());
        let stored = match normalized(key) {
            key if key.tag() == Tag::INT => self.set_item(heap, key.bits() as i64, value),
            key if key.is_nil() => return Err(Refusal::NilKey),
            key if key.as_float().is_some_and(f64::is_nan) => return Err(Refusal::NanKey),
            key => self.set_hashed(heap, key, value),
        };
        stored.map_err(|OutOfMemory| Refusal::OutOfMemory)
    }
}
