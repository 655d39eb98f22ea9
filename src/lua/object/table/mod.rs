//! Tables. A key lives in exactly one of three parts:
//!
//! - the *array*, if it is an integer from 1 to the array's capacity;
//! - a *slot* that the table's shape names, if it is a short string and the table is no dictionary;
//! - the *hash* part otherwise.
//!
//! The array is nil past its length. Without a hash part its last value is not nil, so the length
//! is a border. Setting a slot to nil keeps the shape.

mod array;
mod border;
mod fields;
mod hash;
pub mod layout;
mod storage;
#[cfg(test)]
mod tests;
mod trace;
mod traversal;

pub use fields::{MAX_SHARED_KEYS, Origin};
pub use storage::{TableData, Tables};
pub use traversal::{Cursor, Traversals};

use crate::heap::{Gc, OutOfMemory, Ref, Str, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::{Lua, Vm};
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
}
