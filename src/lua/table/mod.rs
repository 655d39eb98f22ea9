//! Tables. A key lives in exactly one of three parts:
//!
//! - the *array*, if it is an integer from 1 to the array's capacity;
//! - a *slot* that the table's shape names, if it is a short string and the table is no dictionary;
//! - the *hash* part otherwise.
//!
//! The array is nil past its length. Without a hash part its last value is not nil, so the length
//! is a border. Setting a slot to nil keeps the shape.

mod array;
mod fields;
mod hash;
pub mod layout;
mod storage;
#[cfg(test)]
mod tests;
mod trace;

pub use fields::{MAX_SHARED_KEYS, Origin};
pub use storage::{TableData, Tables};

use super::error::Error;
use super::syntax::arithmetic::float_to_int;
use super::{Lua, Vm, work};
use crate::heap::{Gc, OutOfMemory, Ref, Str, Tag, Value};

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

/// A float with an integer's value names that integer's entry.
#[inline(always)]
fn normalized(key: Value) -> Value {
    key.as_float().and_then(float_to_int).map_or(key, Value::int)
}

#[inline(always)]
fn short_string(key: Value) -> Option<Gc<Str>> {
    key.get().filter(|_| key.tag() == Tag::STRING)
}

impl Table {
    #[inline(always)]
    pub fn of(value: Value) -> Option<Table> {
        value.get().map(Table)
    }

    pub fn new(vm: &mut Vm) -> Table {
        vm.language.tables.empty(&mut vm.heap)
    }

    /// A table with these values at the indices from 1.
    pub fn list(vm: &mut Vm, values: &[Value]) -> Result<Table, OutOfMemory> {
        let table = Table::new(vm);
        table.set_items(vm, 0, values)?;
        Ok(table)
    }

    #[inline(always)]
    pub fn metatable(self, lua: &Lua) -> Option<Table> {
        Some(self.0.metatable.get()).filter(|&metatable| metatable != lua.tables.no_metatable)
    }

    #[inline]
    pub fn get(self, key: Value) -> Value {
        match short_string(key) {
            Some(key) => self.field(key),
            None => match normalized(key) {
                key if key.tag() == Tag::INT => self.item(key.bits() as i64),
                key => self.hashed(key),
            },
        }
    }

    /// Fails for a nil or NaN key, and when memory runs out.
    #[inline]
    pub fn set(self, vm: &mut Vm, key: Value, value: Value) -> Result<(), Error> {
        if let Some(key) = short_string(key) {
            return Ok(self.store_field(vm, key, value, Origin::Computed)?);
        }
        match normalized(key) {
            key if key.tag() == Tag::INT => self.set_item(vm, key.bits() as i64, value)?,
            key if key.is_nil() => return Err(Error::runtime("table index is nil")),
            key if key.as_float().is_some_and(f64::is_nan) => {
                return Err(Error::runtime("table index is NaN"));
            }
            key => self.set_hashed(vm, key, value)?,
        }
        Ok(())
    }

    /// The value under a name of at most 40 bytes.
    pub fn named(self, vm: &mut Vm, name: &str) -> Value {
        self.field(vm.heap.intern(name.as_bytes()))
    }

    /// Sets the value under a name of at most 40 bytes.
    pub fn set_named(self, vm: &mut Vm, name: &str, value: impl Into<Value>) -> Result<(), OutOfMemory> {
        let key = vm.heap.intern(name.as_bytes());
        self.store_field(vm, key, value.into(), Origin::Source)
    }

    /// The first entry at or after a position, with the position after it. Positions run through
    /// the array, the slots and the hash part, and only adding a key changes them.
    #[inline]
    pub fn entry_from(self, position: usize) -> Option<(usize, Value, Value)> {
        let (items, slots, after_array) = (self.items(), self.slots(), self.capacity());
        if let Some(index) = (position..items.len()).find(|&index| !items[index].get().is_nil()) {
            return Some((index + 1, Value::int(index as i64 + 1), items[index].get()));
        }
        if let Some(slot) =
            (position.saturating_sub(after_array)..slots.len()).find(|&slot| !slots[slot].get().is_nil())
        {
            return Some((
                after_array + slot + 1,
                self.shape().key_of(slot as u32).into(),
                slots[slot].get(),
            ));
        }
        let after_slots = after_array + slots.len();
        let (index, entry) = self.hash_part()?.live_entry_from(position.saturating_sub(after_slots))?;
        Some((after_slots + index + 1, entry.key(), entry.value()))
    }

    /// As [`Table::entry_from`], and counts the empty positions that it passes as work.
    #[inline]
    pub fn visit_from(self, vm: &Vm, position: usize) -> Option<(usize, Value, Value)> {
        let entry = self.entry_from(position);
        let end = entry.map_or_else(|| self.end_position(), |entry| entry.0);
        let units = work::for_slots(end.saturating_sub(position));
        if units > 0 {
            vm.spend(units);
        }
        entry
    }

    /// The position after all entries.
    pub fn end_position(self) -> usize {
        self.capacity() + self.slots().len() + self.hash_part().map_or(0, |part| part.entries().len())
    }

    /// The position after a key's entry, for `next`. Nil gives the first; `None` means no such key.
    pub fn position_after(self, key: Value) -> Option<usize> {
        let key = normalized(key);
        if key.is_nil() {
            return Some(0);
        }
        if key.tag() == Tag::INT && key.bits().wrapping_sub(1) < self.capacity() as u64 {
            return Some(key.bits() as usize);
        }
        match short_string(key).and_then(|key| self.shape().slot_of(key)) {
            Some(slot) => Some(self.capacity() + slot as usize + 1),
            None => Some(self.capacity() + self.slots().len() + self.hash_part()?.position_of(key)? + 1),
        }
    }
}
